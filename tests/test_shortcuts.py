"""What we do ourselves, for speed, where scikit-learn has a way: it must come to the same."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn import linear_model, svm
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import ConvergenceWarning, UndefinedMetricWarning
from sklearn.metrics import accuracy_score, r2_score

from tests.support import EVERY_ESTIMATOR, needs_recent_sklearn, problem, quick
from widestreet import SVC, SVR, LinearSVC, SGDClassifier, l1_min_c


@pytest.mark.parametrize("estimator", EVERY_ESTIMATOR)
def test_every_parameter_refuses_a_wrong_type_and_takes_its_default(estimator):
    model, x, y = quick(estimator)
    for name, default in estimator().get_params().items():
        assert estimator._allowed[name].accepts(default), name
        for wrong in (object(), np.nan, 1j):
            message = f"The '{name}' parameter of {estimator.__name__} must be .+ Got .+ instead"
            for method in {"fit", "partial_fit"} & set(dir(estimator)):
                with pytest.raises(ValueError, match=message) as raised:
                    getattr(clone(model).set_params(**{name: wrong}), method)(x, y)
                assert isinstance(raised.value, TypeError)


TWINS = {
    cls: getattr(module, cls.__name__)
    for cls in EVERY_ESTIMATOR
    for module in (svm, linear_model)
    if hasattr(module, cls.__name__)
}


@pytest.mark.parametrize("estimator", TWINS)
@needs_recent_sklearn
def test_a_value_that_sklearn_refuses_is_refused(estimator):
    theirs, (model, x, y) = TWINS[estimator], quick(estimator)
    ours_alone = {("max_iter", -1), ("cache_size", None)}
    for parameter in theirs().get_params():
        for value in (-np.inf, -2, -1, -1e-9, 0, 0.5, 1, 1 + 1e-9, 2**32, np.inf, "x", None):
            try:
                theirs(**{parameter: value})._validate_params()
            except ValueError:
                if (parameter, value) not in ours_alone:
                    with pytest.raises(ValueError, match=f"'{parameter}' parameter"):
                        clone(model).set_params(**{parameter: value}).fit(x, y)


def test_l1_min_c_checks_its_arguments():
    x, y, _ = problem(SVC)
    for name, value in {"loss": "hinge", "intercept_scaling": 0, "fit_intercept": 2}.items():
        with pytest.raises(ValueError, match=f"'{name}' parameter"):
            l1_min_c(x, y, **{name: value})


@pytest.mark.parametrize("estimator", EVERY_ESTIMATOR)
def test_get_params(estimator):
    assert [*estimator().get_params().items()] == [*BaseEstimator.get_params(estimator()).items()]


def test_a_clone_copies_mutable_parameters_and_keeps_requests():
    model = SVC(class_weight={0: 2})
    assert clone(model).class_weight == model.class_weight
    assert clone(model).class_weight is not model.class_weight
    with sklearn.config_context(enable_metadata_routing=True):
        twin = clone(SVC().set_score_request(sample_weight="other"))
        assert twin.get_metadata_routing().score.requests == {"sample_weight": "other"}


def test_a_subclass_has_its_own_parameters():
    class Narrow(SVC):
        def __init__(self, width=1.0):
            super().__init__(gamma=1 / width)
            self.width = width

    model = clone(Narrow(4.0))
    assert model.get_params() == {"width": 4.0}
    assert model.fit(*problem(SVC)[:2]).gamma_ == 0.25


ROWS = 40
SPOILERS = {
    "as it is": lambda y: y,
    "list": np.ndarray.tolist,
    "pandas": pd.Series,
    "categories": lambda y: pd.Series(y, dtype="category"),
    "polars": pl.Series,
    "column": lambda y: y[:, None],
    "short": lambda y: y[1:],
    "constant": lambda y: y[:1].repeat(ROWS),
    "objects": lambda y: y.astype(object),
    "text": lambda y: y.astype(str),
    "booleans": lambda y: y == y[0],
    "fractions": lambda y: np.arange(ROWS) / 3,
    "NaN": lambda y: np.r_[np.nan, np.ones(ROWS - 1)],
}
WEIGHTS = [None, np.arange(ROWS), np.zeros(ROWS), np.arange(ROWS) - 3.0, np.ones(3), [0.5] * ROWS]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("spoil", SPOILERS.values(), ids=SPOILERS)
@pytest.mark.parametrize("names", [None, [3, 4, 9], [1.0, 2.0, 3.0], ["a", "b", "c"]], ids=str)
def test_score(names, spoil):
    estimator, metric = (SVC, accuracy_score) if names else (SVR, r2_score)
    x, y, _ = problem(estimator, ROWS)
    y = np.array(names)[y] if names else y
    model, y = estimator().fit(x, y), spoil(y)
    for weights in WEIGHTS:
        try:
            expected = metric(y, model.predict(x), sample_weight=weights)
        except Exception as error:
            with pytest.raises(type(error)):
                model.score(x, y, weights)
        else:
            score = model.score(x, y, weights)
            assert score == pytest.approx(expected, rel=1e-13, nan_ok=True)
            assert type(score) is float


def test_r2_of_one_row_is_undefined():
    x, y, _ = problem(SVR)
    with pytest.warns(UndefinedMetricWarning):
        assert np.isnan(SVR().fit(x, y).score(x[:1], y[:1]))


@pytest.mark.parametrize("columns", [[0, 1, 2, 3], [0.5, 1, 2, 3], ["a", 1, 2, 3], list("abcd")])
def test_column_names(columns):
    x, y, _ = problem(SVC)
    frame = pd.DataFrame(x, columns=columns)
    if columns[:2] == ["a", 1]:
        with pytest.raises(TypeError, match="string names"):
            SVC().fit(frame, y)
    else:
        names = getattr(SGDClassifier().fit(frame, y), "feature_names_in_", [])
        assert list(names) == (columns if columns[0] == "a" else [])


@pytest.mark.parametrize("model", [SVC(max_iter=1), SGDClassifier(max_iter=1)], ids=str)
def test_a_warning_points_at_the_callers_line(model):
    with pytest.warns(ConvergenceWarning) as caught:
        model.fit(*problem(SVC, rows=300)[:2])
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("form", [np.float32, sparse.csr_matrix, sparse.coo_array])
def test_a_few_sparse_rows_read_only_their_weights(form, classes):
    rng = np.random.default_rng(0)
    rows, model = np.zeros((3, 20_000)), LinearSVC().fit(*problem(SVC, classes=classes)[:2])
    rows[0, [5, 70]], rows[2, [70, 19_999]] = [1, 2], [3, 4]
    weights = rng.integers(9, size=(len(model.coef_), 20_000)).astype(float)
    model.coef_, model.n_features_in_ = form(weights), 20_000
    expected = rows @ weights.T + model.intercept_
    assert_array_equal(model.decision_function(sparse.csr_array(rows)), expected.squeeze())
    rows[2, 70] = np.nan
    with pytest.raises(ValueError, match="row 2, column 70"):
        model.predict(sparse.csr_array(rows))
