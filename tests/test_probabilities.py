"""`probability=True`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.datasets import load_digits, load_iris
from sklearn.metrics import log_loss

from tests.support import CLASSIFIERS, IRIS_X, IRIS_Y, noise, problem
from widestreet import SVC

BINARY = {
    "two points": (np.array([[-1.0], [1.0]]), np.array([0, 1])),
    "noise": noise(60, features=3),
    "more noise": noise(200, features=30),
    "iris": (IRIS_X[50:], IRIS_Y[50:]),
}


def calibrated(classifier=SVC, seed=0, **settings):
    return classifier(probability=True, random_state=seed, **settings)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("data", BINARY.values(), ids=BINARY)
@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_a_binary_probability_rises_with_the_score(classifier, data, seed):
    x, y = data
    model = calibrated(classifier, seed).fit(x, y)
    probabilities = model.predict_proba(x)
    assert np.all(np.diff(probabilities[model.decision_function(x).argsort(), 1]) >= 0)
    assert_array_equal(model.predict(x), classifier().fit(x, y).predict(x))


def test_two_points_are_told_apart():
    x, y = BINARY["two points"]
    assert_array_equal(calibrated().fit(x, y).predict(x), y)


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_multiclass_probabilities_are_a_distribution(classifier):
    x, y, _ = problem(classifier, rows=200, classes=5)
    model = calibrated(classifier).fit(x, y)
    probabilities = model.predict_proba(x)
    assert probabilities.min() > 0
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_allclose(model.predict_log_proba(x), np.log(probabilities))
    assert_array_equal(model.predict(x), classifier().fit(x, y).predict(x))


@pytest.mark.parametrize("classes", [2, 3])
def test_probabilities_approach_the_true_posterior(classes):
    rng = np.random.default_rng(0)
    centres = 1.5 * np.eye(classes)
    y = rng.integers(classes, size=2000)
    x = centres[y] + rng.normal(size=(len(y), classes))
    estimated = calibrated(kernel="linear").fit(x, y).predict_proba(x)
    assert abs(estimated - softmax(x @ centres.T, axis=1)).mean() < 0.025


def test_a_rows_own_label_does_not_leak_into_its_held_out_score():
    x, y = noise(600)
    model = calibrated(C=100, gamma=0.2).fit(x, y)
    assert_array_equal(model.decision_function(x) > 0, y)
    assert abs(model.predict_proba(x) - 0.5).mean() < 0.2


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize(
    ("sample_weight", "class_weight", "share"), [(4, 1, 0.8), (1, 4, 0.5), (4, 0.25, 0.8)]
)
def test_calibration_uses_the_sample_weights_alone(sample_weight, class_weight, share, kernel):
    x, y = noise(600)
    model = calibrated(kernel=kernel, class_weight={1: class_weight})
    model.fit(x, y, np.where(y, sample_weight, 1))
    x_new = np.random.default_rng(1).normal(size=x.shape)
    assert model.predict_proba(x_new)[:, 1].mean() == pytest.approx(share, abs=0.05)


@pytest.mark.parametrize("shares", [[0.98, 0.02], [0.9, 0.08, 0.02]], ids=["two", "three"])
def test_balanced_classes_keep_their_real_probabilities(shares):
    rng = np.random.default_rng(0)
    y = rng.choice(len(shares), size=6000, p=shares)
    centres = 1.2 * np.eye(len(shares))
    x = centres[y] + rng.normal(size=(len(y), len(shares)))
    found = calibrated(class_weight="balanced").fit(x[:2000], y[:2000]).predict_proba(x[2000:])
    assert_allclose(found.mean(axis=0), np.bincount(y[:2000]) / 2000, rtol=0.25)
    ideal = softmax(x[2000:] @ centres.T + np.log(shares), axis=1)
    assert log_loss(y[2000:], found) < 1.25 * log_loss(y[2000:], ideal)


def test_integer_weights_soften_the_labels_as_copies_do_and_shares_as_ones_do():
    x, y = np.array([[-1.0], [1.0]]), [0, 1]
    for weight, copies in [(1, 1), (8, 8), (0.5, 1)]:
        found = calibrated(C=100).fit(x, y, [weight] * 2).predict_proba(x)[1, 1]
        assert found == pytest.approx((copies + 1) / (copies + 2), abs=1e-4)


@pytest.mark.parametrize("each", [2, 3])
@pytest.mark.parametrize("load", [load_digits, load_iris])
def test_the_likeliest_class_is_as_accurate_as_the_votes_on_few_rows(load, each):
    x, y = load(return_X_y=True)
    few = np.concatenate([np.flatnonzero(y == label)[:each] for label in np.unique(y)])
    found = calibrated().fit(x[few], y[few]).predict_proba(x)
    assert np.mean(found.argmax(axis=1) == y) > SVC().fit(x[few], y[few]).score(x, y) - 0.03
    assert log_loss(y, found) < 0.5 * np.log(found.shape[1])


def test_calibration_leaves_the_decision_values_alone():
    plain, with_probabilities = SVC().fit(IRIS_X, IRIS_Y), calibrated().fit(IRIS_X, IRIS_Y)
    assert_array_equal(
        with_probabilities.decision_function(IRIS_X), plain.decision_function(IRIS_X)
    )
