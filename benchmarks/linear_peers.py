"""The linear peers. Each gives a fit at a chosen tolerance for every solver that suits a problem.

A fit returns a function that reads its weights, so that reading them isn't timed. The weights
have a row for each function, which ends with the intercept.
"""

import os
import warnings
from functools import partial

import numpy as np
from scipy import sparse

from benchmarks.cases import SKLEARN

LIBLINEAR, SNAPML = "LIBLINEAR", "Snap ML"
CORES = os.cpu_count()


def loss_of(problem):
    if problem.settings.get("penalty") == "l1":
        return "l1"
    default = "epsilon_insensitive" if problem.is_regression else "squared_hinge"
    return problem.settings.get("loss", default)


def weights_of(model):
    return np.column_stack([np.atleast_2d(model.coef_), np.ravel(model.intercept_)])


def sklearn_fits(problem):
    from sklearn import svm

    def fit(dual, tol):
        model = getattr(svm, problem.model)(**problem.settings, dual=dual, tol=tol, random_state=0)
        with warnings.catch_warnings(action="ignore"):
            return partial(weights_of, model.fit(problem.x, problem.y))

    duals = {"squared_hinge": [False, True], "l1": [False]}.get(loss_of(problem), [True])
    return [partial(fit, dual) for dual in duals]


def liblinear_fits(problem):
    """Its C function, on one core and on all. Its conversion of the rows isn't timed."""
    from liblinear import liblinear

    rows = liblinear.problem(problem.y, sparse.csr_matrix(problem.x), bias=1)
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
        parameters = liblinear.parameter(options + (f" -m {cores}" if cores > 1 else ""))
        liblinear.liblinear.set_print_string_function(parameters.print_func)
        return partial(read, liblinear.toPyModel(liblinear.liblinear.train(rows, parameters)))

    solvers = {"squared_hinge": [2, 1], "hinge": [3], "l1": [5]}.get(loss_of(problem))
    if solvers is None:
        return [partial(fit, 13, 1)]  # Its regression solver has no threads.
    return [partial(fit, solver, cores) for solver in solvers for cores in (CORES, 1)]


def snapml_fits(problem):
    """It has neither the L1 penalty nor regression, and its weights are read for two classes."""
    from snapml import SupportVectorMachine

    def fit(tol):
        model = SupportVectorMachine(
            loss=loss_of(problem),
            regularizer=1 / problem.settings.get("C", 1),
            fit_intercept=True,
            n_jobs=CORES,
            tol=tol,
        )
        with warnings.catch_warnings(action="ignore"):
            return partial(weights_of, model.fit(problem.x, problem.y))

    is_offered = "hinge" in loss_of(problem) and len(np.unique(problem.y)) == 2
    return [fit] if is_offered else []


PEERS = {LIBLINEAR: liblinear_fits, SKLEARN: sklearn_fits, SNAPML: snapml_fits}
