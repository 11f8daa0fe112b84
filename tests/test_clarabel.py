"""Each formulation against its textbook dual, solved by an interior-point method."""

from dataclasses import dataclass

import clarabel
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.metrics.pairwise import pairwise_kernels

from tests.support import outputs, problem
from widestreet import SVC, SVDD, SVR, NuSVC, NuSVR, OneClassSVM

C, NU, EPSILON = 2.3, 0.37, 0.15
# The polynomial's values reach 10,000, so f64 cannot vouch for a much smaller gap.
TOL = 1e-8
KERNELS = {
    "linear": {},
    "poly": {"degree": 3, "gamma": 0.3, "coef0": 1},
    "rbf": {"gamma": 0.4},
    "laplacian": {"gamma": 0.4},
    "chi2": {"gamma": 0.4},
}


def solve(gram, p, bound, sums):
    """Minimise ½βᵀKβ - pᵀβ with each β between 0 and its bound, and (mask, total) sums.

    Returns β and the multiplier of each sum.
    """
    masks, totals = zip(*sums, strict=True)
    identity = np.eye(len(p))
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-10
    solution = clarabel.DefaultSolver(
        sparse.triu(gram, format="csc"),
        -p,
        sparse.csc_matrix(np.vstack([*masks, identity, -identity])),
        np.concatenate([totals, np.maximum(bound, 0), -np.minimum(bound, 0)]),
        [clarabel.ZeroConeT(len(sums)), clarabel.NonnegativeConeT(2 * len(p))],
        settings,
    ).solve()
    assert str(solution.status) in ("Solved", "AlmostSolved")
    return np.array(solution.x), solution.z[: len(sums)]


@dataclass
class Optimum:
    """The function Σ beta·K(x, row) + intercept, and the linear term of the dual objective."""

    beta: np.ndarray
    intercept: float
    linear_term: object


def c_svc(gram, y, weights):
    signs = 2.0 * y - 1
    beta, (intercept,) = solve(gram, signs, C * weights * signs, [(np.ones(len(y)), 0)])
    return Optimum(beta, intercept, lambda beta: signs @ beta)


def nu_svc(gram, y, weights):
    total = NU * weights.sum() / 2
    sums = [(y == 1, total), (y == 0, -total)]
    beta, (upper, lower) = solve(gram, np.zeros(len(y)), weights * (2 * y - 1), sums)
    margin = (lower - upper) / 2
    return Optimum(beta / margin, (upper + lower) / 2 / margin, lambda _beta: 0)


def tube(gram, y, weights, epsilon, sums):
    p = np.concatenate([y - epsilon, y + epsilon])
    beta, multipliers = solve(np.tile(gram, (2, 2)), p, C * np.r_[weights, -weights], sums)
    beta = beta.reshape(2, -1).sum(axis=0)
    return Optimum(beta, np.mean(multipliers), lambda beta: y @ beta - epsilon * abs(beta).sum())


def epsilon_svr(gram, y, weights):
    return tube(gram, y, weights, EPSILON, [(np.ones(2 * len(y)), 0)])


def nu_svr(gram, y, weights):
    above, total = np.repeat([True, False], len(y)), C * NU * weights.sum() / 2
    return tube(gram, y, weights, 0, [(above, total), (~above, -total)])


def one_class(gram, y, weights):
    sums = [(np.ones(len(y)), NU * weights.sum())]
    beta, (intercept,) = solve(gram, np.zeros(len(y)), weights, sums)
    return Optimum(beta, intercept, lambda _beta: 0)


FORMULATIONS = {
    SVC: (c_svc, {"C": C}),
    NuSVC: (nu_svc, {"nu": NU}),
    SVR: (epsilon_svr, {"C": C, "epsilon": EPSILON}),
    NuSVR: (nu_svr, {"C": C, "nu": NU}),
    OneClassSVM: (one_class, {"nu": NU}),
}


@pytest.fixture(params=KERNELS)
def kernel(request):
    return request.param


@pytest.fixture(params=["unweighted", "weighted"])
def weights(request):
    return (
        np.random.default_rng(1).uniform(0.2, 3, 60) if request.param == "weighted" else np.ones(60)
    )


def fit(estimator, kernel, weights, **settings):
    """Return our β and outputs on new rows, the targets, and the Gram matrix of all rows."""
    x, y, x_test = problem(estimator, rows=len(weights), classes=2)
    x, x_test = abs(x + 3), abs(x_test + 3)  # The chi-squared kernel takes no negative values.
    model = estimator(kernel=kernel, tol=TOL, **KERNELS[kernel], **settings).fit(x, y, weights)
    beta = np.zeros(len(y))
    beta[model.support_] = model.dual_coef_[0]
    gram = pairwise_kernels(np.vstack([x, x_test]), metric=kernel, **KERNELS[kernel])
    return beta, outputs(model, x_test), y, gram


@pytest.mark.parametrize("estimator", FORMULATIONS)
def test_objective_and_predictions(estimator, kernel, weights):
    formulation, settings = FORMULATIONS[estimator]
    beta, predicted, y, all_gram = fit(estimator, kernel, weights, **settings)
    gram, test_gram = np.split(all_gram[:, : len(y)], [len(y)])
    optimum = formulation(gram, y, weights)

    def objective(beta):
        return beta @ gram @ beta / 2 - optimum.linear_term(beta)

    assert objective(beta) == pytest.approx(objective(optimum.beta), rel=1e-6)
    assert_allclose(predicted, test_gram @ optimum.beta + optimum.intercept, rtol=1e-5, atol=1e-5)


def test_smallest_ball(kernel, weights):
    beta, predicted, y, all_gram = fit(SVDD, kernel, weights, nu=NU)
    gram, test_gram = np.split(all_gram[:, : len(y)], [len(y)])
    norms, test_norms = np.split(all_gram.diagonal(), [len(y)])
    bound = weights / (NU * weights.sum())
    centre, (multiplier,) = solve(gram, norms / 2, bound, [(np.ones(len(y)), 1)])

    def objective(beta):
        return beta @ gram @ beta - norms @ beta

    assert objective(beta / beta.sum()) == pytest.approx(objective(centre), rel=1e-6)
    radius2_less_distance2 = 2 * (test_gram @ centre + multiplier) - test_norms
    assert_allclose(predicted, radius2_less_distance2, rtol=1e-5, atol=1e-5)
