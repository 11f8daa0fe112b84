"""Each library behind one interface. A contender imports its library in its own process only."""

import ctypes
import importlib
import logging
import os
from functools import partial

import numpy as np
from scipy import sparse

from benchmarks.cases import INTELEX_F32, INTELEX_F64, LIBSVM, SKLEARN

OURS, OURS_AVX2 = "widestreet", "widestreet AVX2"
PEER_CACHE_MB = 4096


class Estimator:
    """A library with scikit-learn's interface."""

    def __init__(self, problem, module, dtype=np.float64, **extra_settings):
        model = getattr(importlib.import_module(module), problem.model)
        self.model = model(**problem.settings, **extra_settings)
        self.x, self.x_test = problem.x.astype(dtype), problem.x_test.astype(dtype)
        self.y = problem.y

    def fit(self):
        self.model.fit(self.x, self.y)

    def predict(self):
        return self.model.predict(self.x_test)


class Libsvm:
    """LIBSVM's C functions. Its slow Python conversion of the rows is left out of the times."""

    TYPES = ("SVC", "NuSVC", "OneClassSVM", "SVR", "NuSVR")
    KERNELS = ("linear", "poly", "rbf", "sigmoid")

    def __init__(self, problem):
        from libsvm import svm

        self.svm = svm
        self.train = svm.svm_problem(problem.y, sparse.csr_matrix(problem.x))
        unlabelled = np.zeros(problem.x_test.shape[0])
        self.test = svm.svm_problem(unlabelled, sparse.csr_matrix(problem.x_test))
        given = {"kernel": "rbf", "C": 1, "nu": 0.5, "coef0": 0} | problem.settings
        self.parameters = svm.svm_parameter(
            f"-q -m {PEER_CACHE_MB} -s {self.TYPES.index(problem.model)}"
            f" -t {self.KERNELS.index(given['kernel'])} -g {problem.gamma}"
            f" -c {given['C']} -n {given['nu']} -r {given['coef0']}"
        )
        svm.libsvm.svm_set_print_string_function(self.parameters.print_func)

    def fit(self):
        fitted = self.svm.libsvm.svm_train(self.train, self.parameters)
        self.model = self.svm.toPyModel(fitted)

    def predict(self):
        predict, model = self.svm.libsvm.svm_predict, ctypes.pointer(self.model)
        return np.array([predict(model, row) for row in self.test.x[: self.test.l]])


class RefuseFallback(logging.Handler):
    """Fails when intelex logs that it handed a call over to scikit-learn."""

    def emit(self, record):
        if "running accelerated version" not in record.getMessage():
            raise RuntimeError(f"intelex did not run its own solver: {record.getMessage()}")


def intelex(problem, dtype):
    contender = Estimator(problem, "sklearnex.svm", dtype, cache_size=PEER_CACHE_MB)
    logger = logging.getLogger("sklearnex")
    logger.handlers = [RefuseFallback()]
    logger.setLevel(logging.INFO)
    return contender


def ours_on_avx2(problem):
    os.environ["WIDESTREET_SIMD"] = "avx2"
    return Estimator(problem, "widestreet")


CONTENDERS = {
    OURS: partial(Estimator, module="widestreet"),
    OURS_AVX2: ours_on_avx2,
    SKLEARN: partial(Estimator, module="sklearn.svm", cache_size=PEER_CACHE_MB),
    LIBSVM: Libsvm,
    INTELEX_F32: partial(intelex, dtype=np.float32),
    INTELEX_F64: partial(intelex, dtype=np.float64),
}
