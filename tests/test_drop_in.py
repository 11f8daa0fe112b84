"""Code that was written for scikit-learn, and the tools around it."""

import inspect
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import linear_model, preprocessing, svm
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import BaggingClassifier
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

import widestreet
from tests.support import EVERY_ESTIMATOR, IRIS_X, IRIS_Y, dense, outputs, printed_by, problem
from widestreet import SVC, SVR, LinearSVC, NuSVC, NystroemSVC, SGDClassifier, load, save

CLASSIFIERS = [
    SVC(),
    SVC(kernel="linear"),
    SVC(probability=True, random_state=0),
    NuSVC(nu=0.1, break_ties=True),
    NystroemSVC(n_components=500),
    LinearSVC(),
    LinearSVC(multi_class="crammer_singer"),
    SGDClassifier(random_state=0, shuffle=False),
    SGDClassifier(loss="log_loss", average=True, shuffle=False, alpha=0.01),
]


@pytest.mark.parametrize("weighted", [[0, 2, 3], [1, 3], [0, 1], [0], [2]], ids=str)
@pytest.mark.parametrize("model", CLASSIFIERS, ids=repr)
def test_a_class_without_weight_stays_and_is_never_predicted(model, weighted, tmp_path):
    x, y, x_test = problem(SVC, classes=4)
    x_test = np.vstack([x_test, 100 * x_test])
    kept, names = np.isin(y, weighted), np.array(list("abcd"))
    model = clone(model).fit(x, names[y], sample_weight=kept.astype(float))
    assert_array_equal(model.classes_, names)

    expected = names[weighted * len(x_test)]
    if len(weighted) > 1:
        without = clone(model).fit(x[kept], names[y[kept]])
        expected = without.predict(x_test)
    assert_array_equal(model.predict(x_test), expected)
    values = model.decision_function(x_test)
    assert values.shape == (len(x_test), 4)
    assert np.isin(values.argmax(axis=1), weighted).all()
    if getattr(model, "probability", False):
        probabilities = model.predict_proba(x_test)[:, weighted]
        alone = without.predict_proba(x_test) if len(weighted) > 1 else 1
        assert_allclose(probabilities, alone, atol=1e-4)

    save(model, tmp_path / "model")
    for restored in (load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(restored.classes_, names)
        assert_array_equal(restored.predict(x_test), expected)
        assert_array_equal(restored.decision_function(x_test), values)


@pytest.mark.parametrize("kernel", ["precomputed", lambda left, right: left @ right.T])
def test_one_weighted_class_with_the_users_kernel(kernel):
    x = IRIS_X @ IRIS_X.T if kernel == "precomputed" else IRIS_X
    assert set(SVC(kernel=kernel).fit(x, IRIS_Y, (IRIS_Y == 1) * 1.0).predict(x)) == {1}


@pytest.mark.parametrize("classifier", [SVC, LinearSVC, SGDClassifier])
def test_a_warm_start_follows_the_classes_that_have_weight(classifier):
    x, y = np.tile(np.eye(3), (10, 1)), np.tile([4, 5, 6], 10)
    model = classifier(warm_start=True, random_state=0)
    for weighted in ([4, 5, 6], [5, 6], [4], [4, 6], [4, 5, 6]):
        predicted = model.fit(x, y, sample_weight=np.isin(y, weighted) * 1.0).predict(x)
        assert set(predicted) == set(weighted)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("member", [LinearSVC(), SGDClassifier(), SVC()], ids=repr)
def test_bagging_with_a_class_of_four_rows(member, n_classes):
    x, y = load_breast_cancer(return_X_y=True)
    x, y = preprocessing.scale(x), y * (n_classes - 2)
    y[:4] = n_classes - 1
    bag = BaggingClassifier(member, n_estimators=12, max_samples=0.3, random_state=0).fit(x, y)
    assert any(rows.min() >= 4 for rows in bag.estimators_samples_), "each drew a rare row"
    assert bag.decision_function(x).shape == ((569,) if n_classes == 2 else (569, 3))
    assert bag.score(x, y) > 0.95


@pytest.mark.parametrize("steps", [None, 500.0])
@pytest.mark.parametrize(
    ("name", "shape"),
    [("SGDRegressor", (4,)), ("SGDClassifier", (1, 4)), ("SGDClassifier", (3, 4))],
)
def test_partial_fit_goes_on_from_weights_that_were_set(name, shape, steps):
    n_functions = len(np.empty(shape).reshape(-1, 4))
    x, y, _ = problem(SVC, classes=max(n_functions, 2))
    ours, theirs = (getattr(it, name)(shuffle=False) for it in (widestreet, linear_model))
    for model in (ours, theirs):
        model.coef_, model.intercept_ = np.full(shape, 5.0), np.full(n_functions, -2.0)
        if steps:
            model.t_ = steps
        model.partial_fit(x, y, **({"classes": np.unique(y)} if len(shape) == 2 else {}))
    assert_allclose(ours.coef_, theirs.coef_)
    assert_allclose(ours.intercept_, theirs.intercept_)
    assert ours.t_ == theirs.t_


def test_a_novelty_detector_goes_on_from_weights_that_were_set():
    model = widestreet.SGDOneClassSVM(learning_rate="constant", eta0=1e-9)
    model.coef_, model.offset_ = np.full(4, 5.0), np.array([2.0])
    model.partial_fit(IRIS_X)
    assert_allclose([*model.coef_, *model.offset_], [5, 5, 5, 5, 2], rtol=1e-5)


@pytest.mark.parametrize("name", ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM", "LinearSVC"])
def test_sklearns_own_parameters_are_taken(name):
    model = getattr(widestreet, name)(**getattr(svm, name)().get_params()).fit(IRIS_X, IRIS_Y)
    assert_array_equal(model.predict(IRIS_X), type(model)().fit(IRIS_X, IRIS_Y).predict(IRIS_X))
    assert not hasattr(model, "predict_proba")


def test_deprecated_means_no_probabilities():
    model = SVC(probability="deprecated").fit(IRIS_X, IRIS_Y > 0)
    assert model.probA_.size == 0
    assert not widestreet.Thresholded(model, 99).predict(IRIS_X).any()


@pytest.mark.parametrize(
    ("parent", "settings", "classes"),
    [(LinearSVC, {}, 2), (SGDClassifier, {}, 3), (SVC, {"break_ties": True}, 3)],
)
def test_predict_follows_a_subclass_s_decision_function(parent, settings, classes):
    class Contrary(parent):
        def decision_function(self, X):
            return -super().decision_function(X)

    x, y, _ = problem(SVC, classes=classes)
    model = Contrary(**settings).fit(x, y)
    values = parent.decision_function(model, x)
    assert_array_equal(model.predict(x), values < 0 if classes == 2 else values.argmin(axis=1))


SAVED = [
    make_pipeline(StandardScaler(), SVC()),
    make_pipeline(StandardScaler(with_mean=False), "passthrough", SVR()),
    make_pipeline(StandardScaler(with_std=False), LinearSVC()),
    make_pipeline(MinMaxScaler((-1, 3)), make_pipeline(MaxAbsScaler(), SVC())),
    make_pipeline(RobustScaler(), SVC(probability=True)),
    make_pipeline(RobustScaler(with_centering=False), widestreet.SVRCV({"C": [1, 2]})),
    widestreet.SVCCV({"C": [1, 2]}),
    widestreet.LinearSVCCV({"C": [1, 2]}, scale=False),
    GridSearchCV(make_pipeline(StandardScaler(), SVC()), {"svc__C": [1, 2]}),
]


@pytest.mark.parametrize("model", SAVED)
def test_pipelines_and_searches_predict_the_same_after_saving(model, tmp_path):
    x = np.column_stack([IRIS_X * [1, 1000, 0.01, 1] + 50, np.full(150, 7.0)])
    save(model.fit(x, IRIS_Y), tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert_allclose(loaded.predict(x + 0.001), model.predict(x + 0.001), atol=1e-9)
    assert_allclose(outputs(loaded, x + 0.001), outputs(model, x + 0.001), atol=1e-9)


def test_a_converted_pipeline_is_saved_with_its_columns(tmp_path):
    x, y = load_breast_cancer(return_X_y=True, as_frame=True)
    theirs = make_pipeline(StandardScaler(), svm.SVC()).fit(x, y)
    save(widestreet.from_sklearn(theirs), tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert_array_equal(loaded.feature_names_in_, x.columns)
    assert_allclose(loaded.decision_function(x), theirs.decision_function(x), atol=1e-9)


def test_a_scaler_that_clips_is_not_saved(tmp_path):
    with pytest.raises(ValueError, match="clip=True"):
        save(make_pipeline(MinMaxScaler(clip=True), SVC()).fit(IRIS_X, IRIS_Y), tmp_path / "model")


@pytest.mark.parametrize("first", ["", "import skl2onnx"])
def test_skl2onnx_converts_patched_classes(first):
    pytest.importorskip("onnxruntime")
    printed_by(f"""
{first}
import widestreet
widestreet.patch_sklearn()
import numpy as np, onnxruntime, skl2onnx
from sklearn import datasets, svm
x, y = datasets.load_iris(return_X_y=True)
x = x.astype("float32")
for model in svm.SVC(), svm.NuSVC(probability=True), svm.SVR(), svm.OneClassSVM(), svm.LinearSVC():
    graph = skl2onnx.to_onnx(model.fit(x + 0.01, y), x[:1]).SerializeToString()
    found = onnxruntime.InferenceSession(graph).run(None, {{"X": x}})[0]
    np.testing.assert_allclose(found.ravel(), model.predict(x), atol=1e-4)
""")


def test_intels_extension_inherits_from_sklearn_after_patching(tmp_path):
    (tmp_path / "sklearnex").mkdir()
    (tmp_path / "sklearnex/__init__.py").touch()
    (tmp_path / "sklearnex/svm.py").write_text(
        "from sklearn import svm\nclass SVC(svm.SVC): checks = svm.SVC._parameter_constraints"
    )
    code = f"""
import sys, widestreet
sys.path.insert(0, {str(tmp_path)!r})
widestreet.patch_sklearn()
import sklearn.svm, sklearnex.svm
print(sklearn.svm.SVC is widestreet.SVC, issubclass(sklearnex.svm.SVC, widestreet.SVC))
"""
    assert printed_by(code) == ["True", "False"]


@pytest.mark.parametrize("estimator", EVERY_ESTIMATOR)
def test_editors_find_the_source_and_the_signature(estimator):
    name = estimator.__name__
    assert f"class {name}(" in inspect.getsource(estimator)
    jedi = pytest.importorskip("jedi")
    script = jedi.Script(
        f"from widestreet import {name}\n{name}(", environment=jedi.InterpreterEnvironment()
    )
    (signature,) = script.get_signatures()
    assert [it.name for it in signature.params] == list(inspect.signature(estimator).parameters)


@pytest.mark.parametrize(
    "search",
    [widestreet.LinearSVCCV(), widestreet.LinearSVRCV(), widestreet.SVCCV(kernel="linear")],
    ids=repr,
)
def test_features_are_selected_by_a_search_whatever_their_units(search):
    x = np.random.default_rng(0).normal(size=(100, 4))
    y, x = (x[:, 1] - x[:, 3] > 0) * 1, x * [0.001, 1000, 1, 1]
    search.set_params(param_grid={"C": [0.1, 1]})
    for selector in (RFE(search), SelectFromModel(search)):
        assert selector.fit(x, y).get_support(indices=True).tolist() == [1, 3]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_standardizing_is_undone(form):
    x = np.column_stack([IRIS_X * 1000, IRIS_Y == 1, np.full(150, 7)])
    scaler = widestreet.Standardizer().fit(form(x))
    assert_allclose(dense(scaler.inverse_transform(scaler.transform(form(x)))), x)


@pytest.mark.parametrize(
    ("kernel", "settings"),
    [("sigmoid", {"gamma": 0.5, "coef0": 0}), ("poly", {"gamma": 0.5, "coef0": -1, "degree": 3})],
)
def test_an_indefinite_kernel_ends_at_a_kkt_point(kernel, settings):
    x, y, _ = problem(SVC, rows=300, classes=2)
    model = SVC(kernel=kernel, **settings).fit(x, y)
    gram = pairwise_kernels(x, metric=kernel, **settings)
    assert np.linalg.eigvalsh(gram).min() < -1
    signs, coefficients = 2 * y - 1, np.zeros(len(y))
    coefficients[model.support_] = model.dual_coef_[0]
    alpha, margins = signs * coefficients, signs * (gram @ coefficients + model.intercept_)
    assert 0 <= alpha.min() <= alpha.max() <= 1
    assert abs(coefficients.sum()) < 1e-9
    assert margins[alpha < 1].min() >= 1 - model.tol
    assert margins[alpha > 0].max() <= 1 + model.tol


def test_probabilities_change_no_prediction():
    x, y, x_test = problem(SVC, rows=24, classes=8)
    for break_ties in (False, True):
        plain, calibrated = (
            SVC(probability=it, break_ties=break_ties, random_state=0).fit(x, y)
            for it in (False, True)
        )
        assert_array_equal(calibrated.predict(x_test), plain.predict(x_test))
        assert (calibrated.predict_proba(x_test).argmax(axis=1) != plain.predict(x_test)).any()
