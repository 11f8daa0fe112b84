"""Each library behind one interface. A contender imports its library in its own process only."""

import ctypes
import importlib
import logging
import os
import timeit
from functools import partial

import numpy as np
from scipy import sparse

from benchmarks.cases import INTELEX_F32, INTELEX_F64, LIBSVM, SKLEARN

OURS, OURS_AVX2 = "widestreet", "widestreet AVX2"
PEER_CACHE_MB = 4096


class Estimator:
    """A library with scikit-learn's interface."""

    def __init__(self, problem, module, dtype=None, **extra_settings):
        model = getattr(importlib.import_module(module), problem.model)
        self.model = model(**problem.settings, **extra_settings)
        dtype = dtype or problem.x.dtype
        self.x, self.x_test = problem.x.astype(dtype), problem.x_test.astype(dtype)
        self.y, self.weights = problem.y, problem.weights

    def fit(self):
        self.model.fit(self.x, self.y, sample_weight=self.weights)

    def predict(self, method="predict"):
        return getattr(self.model, method)(self.x_test)

    def conversion(self, _stage):
        return 0


class Libsvm:
    """LIBSVM's C functions. Its Python conversion of the rows is timed apart."""

    TYPES = ("SVC", "NuSVC", "OneClassSVM", "SVR", "NuSVR")
    KERNELS = ("linear", "poly", "rbf", "sigmoid")

    def __init__(self, problem):
        from libsvm import svm

        self.svm = svm
        unlabelled = np.zeros(problem.x_test.shape[0])
        self.rows = {"fit": (problem.y, problem.x), "predict": (unlabelled, problem.x_test)}
        given = {"kernel": "rbf", "C": 1, "nu": 0.5, "coef0": 0, "degree": 3} | problem.settings
        weights = "".join(f" -w{label} {it}" for label, it in problem.class_weights.items())
        self.parameters = svm.svm_parameter(
            f"-q -m {PEER_CACHE_MB} -s {self.TYPES.index(problem.model)}"
            f" -t {self.KERNELS.index(given['kernel'])} -g {problem.gamma} -d {given['degree']}"
            f" -c {given['C']} -n {given['nu']} -r {given['coef0']}"
            f" -b {given.get('probability', False):d}{weights}"
        )
        self.train, self.test = self.convert("fit"), self.convert("predict")
        svm.libsvm.svm_set_print_string_function(self.parameters.print_func)

    def fit(self):
        fitted = self.svm.libsvm.svm_train(self.train, self.parameters)
        self.model = self.svm.toPyModel(fitted)

    def convert(self, stage):
        y, x = self.rows[stage]
        return self.svm.svm_problem(y, sparse.csr_matrix(x, dtype=float))

    def conversion(self, stage):
        """The seconds that it takes to convert the rows for "fit" or "predict"."""
        return timeit.timeit(partial(self.convert, stage), number=1)

    def predict(self, _method="predict"):
        predict, model = self.svm.libsvm.svm_predict, ctypes.pointer(self.model)
        return np.array([predict(model, row) for row in self.test.x[: self.test.l]])


class FellBackError(RuntimeError):
    """intelex has no solver of its own for a problem."""


class RefuseFallback(logging.Handler):
    """Fails when intelex logs that it handed a call over to scikit-learn."""

    def emit(self, record):
        if "running accelerated version" not in record.getMessage():
            raise FellBackError(record.getMessage())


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
