"""The linear peers. Each gives a fit at a chosen tolerance for every solver that suits a problem.

A fit returns a function that reads its weights, so that reading them isn't timed. The weights
have a row for each function, which ends with the intercept.
"""

import os
import warnings
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from benchmarks.cases import SKLEARN

LIBLINEAR, SNAPML = "LIBLINEAR", "Snap ML"
#: How far above the optimum we, and a peer, may end.
OUR_EXCESS, PEER_EXCESS = 1e-4, 1e-3
TOLERANCES = (3, 1, 0.3, 0.1, 0.03, 0.01, 3e-3, 1e-3, 3e-4, 1e-4, 1e-5, 1e-6)
#: LIBLINEAR's solvers for each loss, and those of them that have threads.
SOLVERS = {
    "squared_hinge": [2, 1],
    "hinge": [3],
    "l1": [5],
    "crammer_singer": [4],
    "epsilon_insensitive": [13],
    "squared_epsilon_insensitive": [11, 12],
}
THREADED = {1, 2, 3, 5, 11}


@dataclass(frozen=True)
class Attempt:
    seconds: float
    #: How far the objective is above the optimum, relative to it.
    excess: float

    def rank(self):
        """Those that come close enough by their time, and then the others by how close."""
        return (0, self.seconds) if self.excess <= PEER_EXCESS else (1, self.excess)


def count_cores():
    return len(os.sched_getaffinity(0))


def loss_of(problem):
    if problem.settings.get("penalty") == "l1":
        return "l1"
    default = "epsilon_insensitive" if problem.is_regression else "squared_hinge"
    return problem.settings.get("multi_class") or problem.settings.get("loss", default)


def objective(problem, weights):
    """The penalty plus C times the loss, over all functions. The intercept is penalised."""
    values, y = problem.x @ weights[:, :-1].T + weights[:, -1], problem.y[:, None]
    loss = loss_of(problem)
    if problem.is_regression:
        violations = np.maximum(0, abs(y - values) - problem.settings.get("epsilon", 0))
    else:
        is_own = y == np.unique(y)[-len(weights) :]
        violations = np.maximum(0, 1 - np.where(is_own, values, -values))
        if loss == "crammer_singer":
            violations = (values + ~is_own - values[is_own][:, None]).max(axis=1, keepdims=True)
    penalty = abs(weights).sum() if loss == "l1" else (weights**2).sum() / 2
    losses = (violations ** (2 if loss.startswith(("squared", "l1")) else 1)).sum(axis=1)
    return float(penalty + problem.settings.get("C", 1) * (problem.row_weights @ losses))


def weights_of(model):
    return np.column_stack([np.atleast_2d(model.coef_), np.ravel(model.intercept_)])


def sklearn_fits(problem):
    from sklearn import svm

    def fit(dual, tol):
        model = getattr(svm, problem.model)(**problem.settings, dual=dual, tol=tol, random_state=0)
        with warnings.catch_warnings(action="ignore"):
            return partial(weights_of, model.fit(problem.x, problem.y, problem.weights))

    loss = loss_of(problem)
    duals = [False] * loss.startswith(("squared", "l1")) + [True] * (loss != "l1")
    return [partial(fit, dual) for dual in duals]


def liblinear_fits(problem):
    """Its C function, on one core and on all. Its conversion of the rows isn't timed."""
    from liblinear import liblinear

    if problem.weights is not None:
        return []
    rows = liblinear.problem(problem.y, sparse.csr_matrix(problem.x, dtype=float), bias=1)
    given = {"C": 1, "epsilon": 0} | problem.settings

    def read(model):
        count = model.get_nr_class() if model.get_nr_class() > 2 else 1
        weights = np.ctypeslib.as_array(model.w, (rows.n, count)).T.copy()
        if problem.is_regression:
            return weights
        order = np.argsort(model.get_labels())
        return weights[order] if count > 1 else weights * (1 if order[0] else -1)

    def fit(solver, cores, tol):
        options = f"-q -s {solver} -c {given['C']} -p {given['epsilon']} -e {tol}"
        options += "".join(f" -w{label} {it}" for label, it in problem.class_weights.items())
        parameters = liblinear.parameter(options + (f" -m {cores}" if cores > 1 else ""))
        liblinear.liblinear.set_print_string_function(parameters.print_func)
        return partial(read, liblinear.toPyModel(liblinear.liblinear.train(rows, parameters)))

    return [
        partial(fit, solver, cores)
        for solver in SOLVERS[loss_of(problem)]
        for cores in sorted({count_cores() if solver in THREADED else 1, 1}, reverse=True)
    ]


def snapml_fits(problem):
    """It has neither the L1 penalty nor regression, and its weights are read for two classes."""
    from snapml import SupportVectorMachine

    def fit(tol):
        model = SupportVectorMachine(
            loss=loss_of(problem),
            regularizer=1 / problem.settings.get("C", 1),
            fit_intercept=True,
            class_weight=problem.settings.get("class_weight"),
            n_jobs=count_cores(),
            tol=tol,
        )
        with warnings.catch_warnings(action="ignore"):
            return partial(weights_of, model.fit(problem.x, problem.y))

    is_offered = "hinge" in loss_of(problem) and len(np.unique(problem.y)) == 2
    return [fit] if is_offered and problem.weights is None else []


PEERS = {LIBLINEAR: liblinear_fits, SKLEARN: sklearn_fits, SNAPML: snapml_fits}
