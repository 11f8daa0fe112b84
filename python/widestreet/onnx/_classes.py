"""From a classifier's decision values to its winners, scores and probabilities."""

from itertools import combinations
from typing import Any

import numpy as np

from ._graph import Value

_MIN_PAIRWISE = 1e-7


def first_largest(scores: Value) -> Value:
    return scores.apply("ArgMax", axis=1, keepdims=0)


def pairwise(values: Value, estimator: Any, raw_scores: bool) -> tuple[Value, Value]:
    """Each row's class as a position, and a column for each class, for a kernel classifier."""
    model, k = estimator._model, len(estimator.classes_)
    first, second = (np.eye(k)[list(side)] for side in zip(*combinations(range(k), 2), strict=True))
    scores = (-values).beside(values)
    if k > 2:
        totals = values @ (second - first)
        squashed = totals / ((totals.apply("Abs") + 1.0) * 3.0)
        scores = (values > 0.0) @ (second - first) + first.sum(axis=0) + squashed

    order = model.libsvm_order()
    probabilities = None
    if model.is_calibrated():
        slopes, offsets = np.array(model.sigmoids()).T
        probabilities = _couple(
            (values * slopes + offsets).apply("Sigmoid"), model.class_weights() > 0
        )
    if probabilities is not None and model.answers_likeliest():
        winners = first_largest(probabilities)
    elif estimator._breaks_ties(estimator._kernel_fit):
        winners = first_largest(scores)
    else:
        # A value of 0 goes to the later class in this order, and a tie to the earliest.
        ranks = np.argsort(range(k) if order is None else order).astype(np.float64)
        signs = np.sign((second - first) @ ranks)
        toward_later = (second - first) * signs[:, None]
        votes = (values * signs >= 0.0) @ toward_later + (toward_later < 0).sum(axis=0, dtype=float)
        winners = first_largest(votes - ranks / k)
    if probabilities is None or raw_scores:
        return winners, scores
    if order is not None and k > 2:
        raise ValueError(
            "this model came from LIBSVM or scikit-learn, whose rough probabilities for three or "
            "more classes can't be exported; pass options={'raw_scores': True}"
        )
    return winners, probabilities


def _couple(later: Value, has_weight: Any) -> Value:
    """The library's coupling: p ∝ (Q + 11ᵀ)⁻¹1, by Gauss–Jordan elimination."""
    k = len(has_weight)
    if k == 2:
        return (1.0 - later).beside(later)
    later, n_pairs = later.clip(_MIN_PAIRWISE, 1 - _MIN_PAIRWISE), k * (k - 1) // 2
    places = np.full((k, k), 2 * n_pairs)
    places[np.triu_indices(k, 1)] = np.arange(n_pairs)
    places.T[np.triu_indices(k, 1)] = n_pairs + np.arange(n_pairs)
    both = later.beside(1.0 - later, later.sum(1) * 0.0)
    # At [i, j], the probabilities that i loses to j and that it wins.
    loses, wins = both.take(places, 1), both.take(places.T, 1)
    q = (loses * loses).sum(2) * np.eye(k) - loses * wins
    # A column of zeros is added, and then 1 to everything.
    system = q @ np.eye(k, k + 1) + 1.0
    for pivot in range(k):
        row = system.take([pivot], 1)
        factors = system.take([pivot], 2) - np.eye(k)[:, [pivot]]
        system = system - factors * (row / row.take([pivot], 2))
    shares = system.take(k, 2).apply("Max", 0.0) * has_weight.astype(np.float64)
    return shares / shares.sum(1)


def against_rest(values: Value, estimator: Any, raw_scores: bool) -> tuple[Value, Value]:
    """The same as `pairwise`, for a linear classifier."""
    scores = values if len(estimator.classes_) > 2 else (-values).beside(values)
    winners = first_largest(scores)
    if raw_scores or not hasattr(estimator, "predict_proba"):
        return winners, scores
    if estimator.loss == "log_loss":
        softplus = ((-scores.apply("Abs")).apply("Exp") + 1.0).apply("Log")
        return winners, (scores.apply("Min", 0.0) - softplus).apply("Softmax", axis=1)
    shares = scores.clip(-1, 1) + 1.0
    shares = shares + (1.0 - (shares.sum(1) > 0.0))
    return winners, shares / shares.sum(1)
