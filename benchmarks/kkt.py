"""Recomputes a fitted model's KKT violation in f64, from its public attributes alone.

Every formulation minimises ½βᵀKβ - pᵀβ with lo ≤ β ≤ hi and a fixed sum of β (in the nu forms,
one sum for each sign). With the residual r = p - Kβ, the violation among the variables of one sum
is max{r : β < hi} - min{r : β > lo}. That is the figure that LIBSVM compares with `tol`.
"""

from itertools import combinations

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import pairwise_kernels

BLOCK_ROWS = 500
#: The relative rounding allowed when comparing a variable with a bound, or a sum with its total.
ROUNDING = 1e-9


def violation(problem, model):
    """Return the largest violation over all class pairs; infinite if β isn't even feasible."""
    coefficients = model.dual_coef_
    coefficients = coefficients.toarray() if sparse.issparse(coefficients) else coefficients
    if problem.model.endswith("SVC"):
        return classifier_violation(problem, model, coefficients)
    beta = np.zeros(len(problem.y))
    beta[model.support_] = coefficients[0]
    outputs = kernel_times(problem, model, beta)
    if problem.is_regression:
        return regressor_violation(problem, model, beta, outputs)
    return gap(beta, -outputs, 0, 1, total=model.nu * len(beta))


def violation_of_weights(problem, model):
    """The same for two classes and the linear kernel, measured with the model's own weights."""
    beta = np.zeros(len(problem.y))
    beta[model.support_] = model.dual_coef_[0]
    signs = np.where(problem.y == model.classes_[1], 1.0, -1.0)
    bounds = np.sort([np.zeros_like(signs), model.C * signs], axis=0)
    return gap(beta, signs - problem.x @ model.coef_[0], *bounds, total=0)


def gap(beta, residual, lo, hi, total):
    slack = ROUNDING * (hi - lo)
    in_box = np.all((lo - slack <= beta) & (beta <= hi + slack))
    if not in_box or abs(beta.sum() - total) > ROUNDING * np.abs(beta).sum():
        return np.inf
    may_rise, may_fall = residual[beta < hi - slack], residual[beta > lo + slack]
    return max(may_rise.max(initial=-np.inf) - may_fall.min(initial=np.inf), 0)


def kernel_times(problem, model, beta):
    """Return Kβ, where β is zero outside the model's support."""
    beta = beta[model.support_]
    if model.kernel == "precomputed":
        return problem.x[:, model.support_] @ beta
    vectors = problem.x[model.support_]
    kernel = {"gamma": problem.gamma, "degree": model.degree, "coef0": model.coef0}
    blocks = (problem.x[row : row + BLOCK_ROWS] for row in range(0, len(problem.y), BLOCK_ROWS))
    return np.concatenate(
        [
            pairwise_kernels(block, vectors, model.kernel, filter_params=True, **kernel) @ beta
            for block in blocks
        ]
    )


def classifier_violation(problem, model, coefficients):
    classes = np.searchsorted(model.classes_, problem.y)
    pairs = list(combinations(range(len(model.classes_)), 2))
    if len(pairs) == 1:
        coefficients = -coefficients  # Only with two classes is the second one the positive one.
    betas = np.zeros((len(classes), len(pairs)))
    for pair, (first, second) in enumerate(pairs):
        for own, row in ((first, second - 1), (second, first)):
            vectors = classes[model.support_] == own
            betas[model.support_[vectors], pair] = coefficients[row, vectors]
    outputs = kernel_times(problem, model, betas)

    pair_violation = nu_pair_violation if problem.model == "NuSVC" else c_pair_violation
    violations = []
    for pair, (first, second) in enumerate(pairs):
        rows = np.isin(classes, (first, second))
        signs = np.where(classes[rows] == first, 1.0, -1.0)
        violations.append(pair_violation(model, signs, betas[rows, pair], outputs[rows, pair]))
    return max(violations)


def c_pair_violation(model, signs, beta, outputs):
    bound = signs * model.C
    return gap(beta, signs - outputs, np.minimum(bound, 0), np.maximum(bound, 0), total=0)


def nu_pair_violation(model, signs, beta, outputs):
    # The model holds β divided by the margin. LIBSVM solves with |β| ≤ 1 and Σ|β| = nu · rows.
    total = model.nu * len(beta) / 2
    margin = 2 * total / np.abs(beta).sum()
    beta, residual, positive = margin * beta, -margin * outputs, signs > 0
    return max(
        gap(beta[positive], residual[positive], 0, 1, total),
        gap(beta[~positive], residual[~positive], -1, 0, -total),
    )


def regressor_violation(problem, model, beta, outputs):
    above, below, error = np.maximum(beta, 0), np.minimum(beta, 0), problem.y - outputs
    if problem.model == "NuSVR":
        total = model.C * model.nu * len(beta) / 2
        return max(gap(above, error, 0, model.C, total), gap(below, error, -model.C, 0, -total))
    lo = np.repeat([0, -model.C], len(beta))
    residual = np.concatenate([error - model.epsilon, error + model.epsilon])
    return gap(np.concatenate([above, below]), residual, lo, lo + model.C, total=0)
