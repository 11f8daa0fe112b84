"""Every form of the same numbers gives the same model, and is left as it was."""

import copy
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from tests.support import TIGHT, outputs, problem
from widestreet import SVC, SVR, LinearSVR, SGDRegressor

COLUMNS = ["a", "b", "c", "d"]


def read_only(x):
    x = x.copy()
    x.flags.writeable = False
    return x


def unaligned(x):
    return np.frombuffer(b"\0" + x.tobytes(), offset=1).reshape(x.shape)


def in_records(x):
    """Strides that are no multiple of a number's size."""
    records = np.zeros(x.shape, dtype=[("value", "f8"), ("flag", "u1")])
    records["value"] = x
    return records["value"]


def big_endian_csr(x):
    matrix = sparse.csr_array(x)
    matrix.data, matrix.indices = matrix.data.astype(">f8"), matrix.indices.astype(">i4")
    return matrix


def csr_int64(x):
    matrix = sparse.csr_array(x)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    return matrix


def csr_of_columns(x, columns):
    """Store the given columns of every row, in that order and zeros included."""
    starts = np.arange(len(x) + 1) * len(columns)
    values = x[:, columns] / np.bincount(columns)[columns]
    return sparse.csr_array((values.ravel(), np.tile(columns, len(x)), starts), shape=x.shape)


FORMS = {
    "f32": lambda x: x.astype(np.float32),
    "integers": lambda x: x.astype(np.int16),
    "big-endian": lambda x: x.astype(">f8"),
    "lists": np.ndarray.tolist,
    "Fortran": np.asfortranarray,
    "strided": lambda x: x.repeat(2, axis=0).repeat(3, axis=1)[::2, ::3],
    "reversed": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
    "read-only": read_only,
    "a record's field": in_records,
    "big-endian CSR": big_endian_csr,
    "unaligned": unaligned,
    "pandas": lambda x: pd.DataFrame(x, columns=COLUMNS),
    "polars": lambda x: pl.DataFrame(x, schema=COLUMNS),
    "CSR matrix": sparse.csr_matrix,
    "CSR f32": lambda x: sparse.csr_array(x, dtype=np.float32),
    "CSR int64": csr_int64,
    "CSR unsorted": lambda x: csr_of_columns(x, [2, 0, 3, 1]),
    "CSR duplicates": lambda x: csr_of_columns(x, [0, 1, 1, 2, 3]),
    **{name: getattr(sparse, f"{name}_array") for name in ("bsr", "coo", "csc", "dok", "lil")},
}


def whole_number_problem(estimator):
    """Return a problem that every form holds exactly."""
    x, y, x_test = problem(estimator)
    return np.round(3 * x) + 0.0, y, np.round(3 * x_test) + 0.0


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_form_gives_the_same_model(estimator, form):
    x, y, x_test = whole_number_problem(estimator)
    expected = outputs(estimator(tol=TIGHT).fit(x, y), x_test)
    got = outputs(estimator(tol=TIGHT).fit(form(x), y), form(x_test))
    assert_allclose(got, expected, atol=1e-5 if form is FORMS["f32"] else 1e-7)


@pytest.mark.parametrize("name", ["CSR int64", "CSR unsorted", "CSR duplicates"])
def test_the_callers_matrix_is_not_changed(name):
    x, y, _ = whole_number_problem(SVC)
    matrix = FORMS[name](x)
    before = copy.deepcopy(matrix)
    SVC().fit(matrix, y).predict(matrix)
    for part in ("data", "indices", "indptr"):
        assert_array_equal(getattr(matrix, part), getattr(before, part), strict=True)


@pytest.mark.parametrize("estimator", [SVR, LinearSVR, SGDRegressor])
def test_the_arguments_may_share_memory(estimator):
    x = abs(problem(SVR)[0].T.copy().T)
    settings = {} if estimator is SVR else {"random_state": 0}
    shared = estimator(**settings).fit(x, x[:, 0], sample_weight=x[:, 0])
    apart = estimator(**settings).fit(x, x[:, 0].copy(), sample_weight=x[:, 0].copy())
    one_value = np.broadcast_to(x[0, 0], x.shape)
    assert_array_equal(shared.predict(one_value), apart.predict(one_value.copy()))


def test_a_model_does_not_borrow_the_callers_rows(estimator):
    x, y, x_test = problem(estimator)
    model = estimator().fit(x, y)
    before = outputs(model, x_test)
    x[:] = 0
    assert_array_equal(outputs(model, x_test), before)


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "laplacian", "chi2"])
@pytest.mark.parametrize("fitted_on", [np.asarray, sparse.csr_array])
def test_a_model_predicts_on_dense_and_sparse_rows(estimator, fitted_on, kernel):
    x, y, x_test = problem(estimator, features=12)
    model = estimator(kernel=kernel).fit(fitted_on(x.clip(0)), y)
    x_test = x_test.clip(0)
    assert_allclose(outputs(model, sparse.csr_array(x_test)), outputs(model, x_test), atol=1e-11)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_huge_feature_index_costs_nothing(estimator, kernel):
    def spread(x):
        narrow = sparse.csr_array(x + 1)
        columns = narrow.indices.astype(np.int64) * 500_000_000
        return sparse.csr_array(
            (narrow.data, columns, narrow.indptr), shape=(len(x), 2_000_000_000)
        )

    x, y, x_test = problem(estimator)
    settings = {"kernel": kernel, "gamma": 0.3, "tol": TIGHT}
    wide = estimator(**settings).fit(spread(x), y)
    expected = outputs(estimator(**settings).fit(x + 1, y), x_test + 1)
    assert_allclose(outputs(wide, spread(x_test)), expected, atol=1e-7)
    assert len(pickle.dumps(wide)) < 100_000


def test_outputs_do_not_depend_on_the_batch(estimator):
    x, y, _ = problem(estimator, rows=1000)
    model = estimator().fit(x, y)
    singly = np.concatenate([outputs(model, row[None]) for row in x[:40]])
    assert_array_equal(singly, outputs(model, x)[:40])


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_frames_give_their_feature_names(estimator, library):
    x, y, _ = problem(estimator)
    frame = FORMS[library](x)
    model = estimator().fit(frame, y)
    assert list(model.feature_names_in_) == COLUMNS
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame[COLUMNS[::-1]])


@pytest.mark.parametrize("names", [["b", "a"], [True, False], [2.0, -7.0], [2**40, -5]], ids=str)
def test_labels_come_back_as_given(names):
    x, y, _ = problem(SVC, classes=2)
    names = np.array(names)
    assert_array_equal(
        SVC().fit(x, names[y]).predict(x), names[SVC().fit(x, y).predict(x)], strict=True
    )
