"""The SGD estimators against scikit-learn's, and where they differ from those on purpose."""

import inspect
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import linear_model
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

import widestreet
from tests.support import needs_recent_sklearn
from widestreet import SGDClassifier, SGDOneClassSVM, SGDRegressor, load, save

SGD_ESTIMATORS = [SGDClassifier, SGDRegressor, SGDOneClassSVM]
REGRESSION_LOSSES = ["squared_error", "huber", "epsilon_insensitive", "squared_epsilon_insensitive"]
CLASS_LOSSES = ["hinge", "squared_hinge", "perceptron", "log_loss", "modified_huber"]
FORMS = [np.asarray, sparse.csr_array]
# Their features are near 100, where the default rate diverges; scikit-learn returns that as a fit.
DIVERGENT_CHECKS = ["check_fit_idempotent", "check_fit_check_is_fitted", "check_n_features_in"]

every_estimator = pytest.mark.parametrize("sgd", SGD_ESTIMATORS)


def data(sgd, n_classes=3):
    random = np.random.default_rng(0)
    x = random.normal(size=(400, 8)) * (random.random((400, 8)) < 0.6)
    scores = x @ random.normal(size=(8, n_classes)) + random.normal(size=(400, n_classes))
    if sgd is SGDOneClassSVM:
        return abs(x), None
    return x, scores.argmax(axis=1) if sgd is SGDClassifier else scores[:, 0] + 1


def values(model, x):
    return getattr(model, "decision_function", model.predict)(x)


def assert_same_fit(sgd, x, y, weights=None, **params):
    theirs = getattr(linear_model, sgd.__name__)(random_state=3, **params)
    ours = sgd(random_state=3, **params)
    for model in (ours, theirs):
        model.fit(x, y, sample_weight=weights)
    assert (ours.n_iter_, ours.t_) == (theirs.n_iter_, theirs.t_)
    assert ours.coef_.shape == theirs.coef_.shape
    assert_allclose(values(ours, x), values(theirs, x), atol=1e-8)
    return ours, theirs


@every_estimator
@pytest.mark.parametrize("n_classes", [2, 3])
@needs_recent_sklearn
def test_the_defaults_give_sklearns_model_after_as_many_epochs(sgd, n_classes):
    assert_same_fit(sgd, *data(sgd, n_classes))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("penalty", ["l2", "l1", "elasticnet", None])
@pytest.mark.parametrize(
    ("sgd", "loss"),
    [(SGDClassifier, loss) for loss in CLASS_LOSSES + REGRESSION_LOSSES]
    + [(SGDRegressor, loss) for loss in REGRESSION_LOSSES],
)
@needs_recent_sklearn
def test_every_loss_and_penalty_is_sklearns(sgd, loss, penalty, form):
    x, y = data(sgd)
    params = {"alpha": 0.01, "learning_rate": "invscaling", "max_iter": 4, "tol": None}
    assert_same_fit(sgd, form(x), y, 1 + abs(x[:, 0]), loss=loss, penalty=penalty, **params)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("average", [False, True, 700])
@pytest.mark.parametrize("rate", ["optimal", "constant", "invscaling", "pa1", "pa2"])
@needs_recent_sklearn
def test_every_schedule_and_average_is_sklearns(rate, average, form):
    params = {"learning_rate": rate, "average": average, "power_t": 0.4, "max_iter": 3, "tol": None}
    for sgd, own in (
        (SGDClassifier, {"alpha": 0.01, "class_weight": {0: 2, 2: 0.5}}),
        (SGDRegressor, {"alpha": 0.01, "loss": "epsilon_insensitive"}),
    ):
        x, y = data(sgd)
        assert_same_fit(sgd, form(x), y, **params, **own)


@every_estimator
@needs_recent_sklearn
def test_the_adaptive_schedule_is_sklearns(sgd):
    assert_same_fit(sgd, *data(sgd, 2), learning_rate="adaptive", eta0=0.0123)


@pytest.mark.parametrize("loss", ["log_loss", "modified_huber"])
@pytest.mark.parametrize("n_classes", [2, 3])
@needs_recent_sklearn
def test_probabilities_are_sklearns(loss, n_classes):
    x, y = data(SGDClassifier, n_classes)
    ours, theirs = assert_same_fit(SGDClassifier, x, y, loss=loss, alpha=0.1)
    assert_allclose(ours.predict_proba(x), theirs.predict_proba(x), atol=1e-8)


def test_batches_give_sklearns_average():
    x, y = data(SGDRegressor)
    models = [cls(random_state=0, average=150) for cls in (SGDRegressor, linear_model.SGDRegressor)]
    for model in models:
        for rows in np.split(np.arange(400), [1, 100, 250]):
            model.partial_fit(x[rows], y[rows])
    assert_allclose(*(model.predict(x) for model in models), atol=1e-8)


def test_batches_give_sklearns_classifier():
    x, y = data(SGDClassifier)
    y = np.array(["b", "c", "a"])[y]
    params = {"random_state": 0, "alpha": 0.01}
    models = SGDClassifier(**params), linear_model.SGDClassifier(**params)
    for model in models:
        for rows in np.split(np.arange(400), [1, 100, 250]):
            model.partial_fit(x[rows], y[rows], classes=np.unique(y))
    assert_allclose(*(model.decision_function(x) for model in models), atol=1e-8)
    with pytest.raises(ValueError, match="not among the classes"):
        models[0].partial_fit(x[:1], ["d"])


def test_the_curve_holds_the_exact_objective_after_each_epoch():
    x, y = data(SGDRegressor)
    model = SGDRegressor(penalty="elasticnet", alpha=0.1, tol=None, random_state=0, average=True)
    curve = clone(model).set_params(max_iter=4, record_objective=True).fit(x, y).objective_curve_
    for epochs, recorded in enumerate(curve, 1):
        w = model.set_params(max_iter=epochs).fit(x, y).coef_
        penalty = 0.15 * abs(w).sum() + 0.85 * w @ w / 2
        assert recorded == pytest.approx(np.mean((model.predict(x) - y) ** 2) / 2 + 0.1 * penalty)
    assert len(curve) == 4


def test_divergence_is_an_error_that_leaves_the_last_fit_in_place():
    x, y = data(SGDRegressor)
    model = SGDRegressor().fit(x, y)
    before = model.predict(x)
    for fit in (model.fit, model.partial_fit):
        with pytest.raises(ValueError, match="scale the features, or lower the learning rate"):
            fit(x * 1000, y)
    assert_array_equal(model.predict(x), before)


def test_the_optimal_schedule_is_stable_with_a_squared_loss():
    x, y = data(SGDRegressor)
    best = linear_model.Ridge(alpha=0.01 * len(y)).fit(x, y)
    model = SGDRegressor(learning_rate="optimal", alpha=0.01, tol=None, random_state=0).fit(x, y)
    assert_allclose(model.coef_, best.coef_, atol=0.01)
    x, y = data(SGDClassifier)
    assert abs(SGDClassifier(loss="squared_hinge", random_state=0).fit(x, y).coef_).max() < 10


def test_a_warm_start_keeps_a_class_without_weight():
    x, y = np.tile(np.eye(3), (10, 1)), np.tile([4, 5, 6], 10)
    model = SGDClassifier(class_weight={4: 0}, warm_start=True, random_state=0)
    assert model.fit(x, y).fit(x, y).classes_.tolist() == [4, 5, 6]
    assert model.predict(x[1:3]).tolist() == [5, 6]


def test_running_out_of_epochs_warns():
    with pytest.warns(ConvergenceWarning, match="iteration limit"):
        model = SGDClassifier(max_iter=3).fit(*data(SGDClassifier))
    assert model.n_iter_ == 3


@every_estimator
@pytest.mark.parametrize("average", [False, True, 20])
def test_a_model_comes_back_and_learns_on(sgd, average, tmp_path):
    x, y = data(sgd)
    model = sgd(average=average, learning_rate="invscaling", eta0=0.02, power_t=0.3).fit(x, y)
    save(model, tmp_path / "model")
    for restored in (load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert type(restored) is sgd
        assert restored.get_params() == model.get_params()
        assert_array_equal(values(restored, x), values(model, x))
        assert not np.array_equal(restored.partial_fit(x, y).coef_, model.coef_)


@every_estimator
def test_a_saved_model_goes_on_with_its_schedule(sgd, tmp_path):
    x, y = data(sgd)
    model = sgd(shuffle=False, max_iter=5, tol=None).fit(x, y)
    save(model, tmp_path / "model")
    restored = load(tmp_path / "model")
    assert restored.t_ == model.t_ == 5 * len(x) + 1
    assert_array_equal(restored.partial_fit(x, y).coef_, model.partial_fit(x, y).coef_)


def test_a_saved_mean_keeps_its_weight(tmp_path):
    x, y = data(SGDRegressor)
    model = SGDRegressor(average=11, max_iter=5, tol=None, random_state=0).fit(x, y)
    save(model, tmp_path / "model")
    row = x[:1], y[:1] + 10
    last = load(tmp_path / "model").set_params(average=False)
    step = last.partial_fit(*row).coef_ - model.coef_
    mean = load(tmp_path / "model").partial_fit(*row).coef_
    assert_allclose(mean, model.coef_ + step / (5 * len(x) - 10 + 1), rtol=1e-12)


@every_estimator
@needs_recent_sklearn
def test_parameters_and_defaults_are_sklearns(sgd):
    ours, theirs = (
        {name: it.default for name, it in inspect.signature(cls).parameters.items()}
        for cls in (sgd, getattr(linear_model, sgd.__name__))
    )
    assert ours == theirs | {"n_jobs": None, "record_objective": False}


def test_patching_swaps_the_classes_and_unpatching_restores_them():
    def current():
        return [getattr(linear_model, sgd.__name__) for sgd in SGD_ESTIMATORS]

    originals = current()
    try:
        widestreet.patch_sklearn()
        assert current() == SGD_ESTIMATORS
    finally:
        widestreet.unpatch_sklearn()
    assert current() == originals != SGD_ESTIMATORS


def exempt_checks(_model):
    reason = "as in scikit-learn, one step of double size isn't two steps"
    return {
        f"check_sample_weight_equivalence_on_{form}_data": reason for form in ("dense", "sparse")
    }


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks([sgd() for sgd in SGD_ESTIMATORS], expected_failed_checks=exempt_checks)
def test_common_check(estimator, check):
    if isinstance(estimator, SGDRegressor) and check.func.__name__ in DIVERGENT_CHECKS:
        estimator = clone(estimator).set_params(eta0=1e-5)
    check(estimator)


@every_estimator
def test_column_names_are_checked(sgd):
    check_dataframe_column_names_consistency(sgd.__name__, sgd())
