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
    weights = problem.row_weights
    return gap(beta, -outputs, 0, weights, total=model.nu * weights.sum())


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


def kernel_times(problem, model, beta, chosen=slice(None)):
    """Return Kβ over the `chosen` ones of the model's support vectors."""
    support = model.support_[chosen]
    beta = beta[support]
    if model.kernel == "precomputed":
        return problem.x[:, support] @ beta
    x = problem.x.astype(float, copy=False)
    vectors = x[support]
    kernel = {"gamma": problem.gamma, "degree": model.degree, "coef0": model.coef0}
    blocks = (x[row : row + BLOCK_ROWS] for row in range(0, len(problem.y), BLOCK_ROWS))
    return np.concatenate(
        [
            pairwise_kernels(block, vectors, model.kernel, filter_params=True, **kernel) @ beta
            for block in blocks
        ]
    )


def classifier_violation(problem, model, coefficients):
    classes, weights = np.searchsorted(model.classes_, problem.y), problem.row_weights
    n_classes = len(model.classes_)
    if n_classes == 2:
        coefficients = -coefficients  # Only with two classes is the second one the positive one.
    members = [np.flatnonzero(classes == own) for own in range(n_classes)]
    betas = np.zeros((n_classes - 1, len(classes)))
    betas[:, model.support_] = coefficients
    # What the support vectors of each class add to each row's output, against each other class.
    owners = classes[model.support_]
    shares = [kernel_times(problem, model, betas.T, owners == own) for own in range(n_classes)]

    pair_violation = nu_pair_violation if problem.model == "NuSVC" else c_pair_violation
    violations = []
    for first, second in combinations(range(n_classes), 2):
        rows = np.concatenate([members[first], members[second]])
        is_first = classes[rows] == first
        beta = np.where(is_first, betas[second - 1, rows], betas[first, rows])
        outputs = shares[first][rows, second - 1] + shares[second][rows, first]
        violations.append(pair_violation(model, (2 * is_first - 1) * weights[rows], beta, outputs))
    return max(violations)


def c_pair_violation(model, signed_weights, beta, outputs):
    bound, residual = signed_weights * model.C, np.sign(signed_weights) - outputs
    return gap(beta, residual, np.minimum(bound, 0), np.maximum(bound, 0), total=0)


def nu_pair_violation(model, signed_weights, beta, outputs):
    # The model holds β divided by the margin. LIBSVM solves with |β| ≤ 1 and Σ|β| = nu · rows.
    total = model.nu * abs(signed_weights).sum() / 2
    margin = 2 * total / np.abs(beta).sum()
    beta, residual, positive = margin * beta, -margin * outputs, signed_weights > 0
    return max(
        gap(beta[positive], residual[positive], 0, signed_weights[positive], total),
        gap(beta[~positive], residual[~positive], signed_weights[~positive], 0, -total),
    )


def regressor_violation(problem, model, beta, outputs):
    above, below, error = np.maximum(beta, 0), np.minimum(beta, 0), problem.y - outputs
    bound = model.C * problem.row_weights
    if problem.model == "NuSVR":
        total = model.nu * bound.sum() / 2
        return max(gap(above, error, 0, bound, total), gap(below, error, -bound, 0, -total))
    lo, hi = np.append(0 * bound, -bound), np.append(bound, 0 * bound)
    residual = np.concatenate([error - model.epsilon, error + model.epsilon])
    return gap(np.concatenate([above, below]), residual, lo, hi, total=0)
