"""scikit-learn's fitted models, converted."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import linear_model, svm
from sklearn.base import clone, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import widestreet
from tests.commands import rows
from tests.support import dense

pytestmark = pytest.mark.filterwarnings("ignore:The `probability` parameter:FutureWarning")

MODELS = [
    svm.SVC(C=100, gamma=2, class_weight={"class 7": 2}),
    svm.SVC(kernel="linear", decision_function_shape="ovo"),
    svm.SVC(C=100, gamma=2, break_ties=True),
    svm.NuSVC(kernel="poly", coef0=1, gamma="auto"),
    svm.SVR(kernel="sigmoid", gamma=0.05),
    svm.SVR(epsilon=100),
    svm.NuSVR(),
    svm.OneClassSVM(nu=0.2),
    svm.LinearSVC(class_weight={"class 7": 2}),
    svm.LinearSVC(multi_class="crammer_singer", fit_intercept=False, max_iter=100_000),
    svm.LinearSVR(max_iter=100_000),
    linear_model.SGDClassifier(loss="log_loss", class_weight={"class 7": 2}, random_state=0),
    linear_model.SGDRegressor(average=True, random_state=0),
    linear_model.SGDOneClassSVM(random_state=0),
]
METHODS = ["decision_function", "score_samples", "predict_proba"]


# scikit-learn 1.6 gives Crammer and Singer's solver an arbitrary `n_iter_`, and may warn of it.
@pytest.mark.filterwarnings("ignore:Liblinear failed to converge")
@pytest.mark.parametrize(("classes", "layout"), [(2, np.asarray), (4, sparse.csr_array)])
@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_a_converted_model_predicts_the_same(model, classes, layout, tmp_path):
    x, y = rows(150, 0 if is_regressor(model) else classes)
    y = y if is_regressor(model) else np.char.add("class ", y.astype(str))
    new = layout(rows(1000, 0, seed=1)[0])
    if getattr(model, "epsilon", 0) == 100:
        # scikit-learn can't fit sparse rows without support vectors.
        layout, new = np.asarray, dense(new)
    theirs = clone(model).fit(layout(x), y)
    ours = pickle.loads(pickle.dumps(widestreet.from_sklearn(theirs)))

    assert type(ours) is getattr(widestreet, type(theirs).__name__)
    if is_regressor(model):
        assert_allclose(ours.predict(new), theirs.predict(new), rtol=0, atol=1e-10)
    else:
        assert_array_equal(ours.predict(new), theirs.predict(new))
    for name in (name for name in METHODS if hasattr(theirs, name)):
        assert_allclose(getattr(ours, name)(new), getattr(theirs, name)(new), rtol=0, atol=1e-9)
    for name in (name for name in ("support_", "dual_coef_", "coef_") if hasattr(theirs, name)):
        assert_allclose(dense(getattr(ours, name)), dense(getattr(theirs, name)), atol=1e-12)
    widestreet.save(ours, tmp_path / "model")
    assert_array_equal(widestreet.load(tmp_path / "model").predict(new), ours.predict(new))
    clone(ours).fit(x, y)


@pytest.mark.parametrize("classes", [2, 4])
def test_a_calibrated_model_still_votes(classes):
    (x, y), (new, _) = rows(150, classes), rows(1000, 0, seed=1)
    theirs = svm.SVC(probability=True, random_state=0).fit(x, y)
    ours = widestreet.from_sklearn(theirs)
    assert_array_equal(ours.predict(new), theirs.predict(new))
    # For two classes scikit-learn only comes near the sigmoid, by the iteration that more need.
    atol = 0.01 if classes == 2 else 1e-10
    assert_allclose(ours.predict_proba(new), theirs.predict_proba(new), rtol=0, atol=atol)


def test_a_calibrated_model_still_breaks_ties(tmp_path):
    (x, y), (new, _) = rows(150, 4), rows(3000, 0, seed=1)
    theirs = svm.SVC(C=100, gamma=2, probability=True, random_state=0).fit(x, y)
    by_votes, expected = theirs.predict(new), theirs.set_params(break_ties=True).predict(new)
    assert (by_votes != expected).any()
    ours = widestreet.from_sklearn(theirs)
    assert_array_equal(ours.predict(new), expected)
    widestreet.save(ours, tmp_path / "model")
    assert_array_equal(widestreet.load(tmp_path / "model").predict(new), expected)


def test_a_precomputed_kernel_and_a_pipeline_on_a_frame():
    (x, y), (new, _) = rows(80, 3), rows(50, 0, seed=1)
    theirs = svm.SVC(kernel="precomputed").fit(x @ x.T, y)
    assert_array_equal(
        widestreet.from_sklearn(theirs).predict(new @ x.T), theirs.predict(new @ x.T)
    )

    x, new = (pd.DataFrame(it, columns=list("abcdef")) for it in (x, new))
    theirs = make_pipeline(StandardScaler(), svm.SVC()).set_output(transform="pandas").fit(x, y)
    ours = widestreet.from_sklearn(theirs)
    assert isinstance(ours[-1], widestreet.SVC)
    assert isinstance(theirs[-1], svm.SVC)
    assert list(ours[-1].feature_names_in_) == list("abcdef")
    assert_array_equal(ours.predict(new), theirs.predict(new))


def test_what_cant_be_converted_is_refused():
    x, y = rows(30, 2)
    with pytest.raises(NotFittedError):
        widestreet.from_sklearn(svm.SVC())
    with pytest.raises(TypeError, match="LogisticRegression"):
        widestreet.from_sklearn(linear_model.LogisticRegression().fit(x, y))
    with pytest.raises(ValueError, match="callable kernel"):
        widestreet.from_sklearn(svm.SVC(kernel=lambda a, b: a @ b.T).fit(x, y))
    x, y = rows(60, 3)
    with pytest.raises(ValueError, match="a weight of 0"):
        widestreet.from_sklearn(svm.SVC().fit(x, y, sample_weight=y != y[0]))
