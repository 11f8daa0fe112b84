"""The cases of each suite, and how a case becomes a problem to solve."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import StandardScaler, scale

from benchmarks import datasets

SKLEARN, LIBSVM = "scikit-learn", "LIBSVM"
INTELEX_F32, INTELEX_F64 = "intelex f32", "intelex f64"
SLOW = (SKLEARN, LIBSVM)


@dataclass(frozen=True)
class Problem:
    """What a contender is given: a model's name, its settings, and rows to fit and predict."""

    model: str
    settings: dict
    x: Any
    y: np.ndarray
    x_test: Any

    @property
    def is_regression(self):
        return self.model.endswith("SVR")

    @cached_property
    def gamma(self):
        """The gamma given, or else scikit-learn's "scale"."""
        x = self.x
        variance = x.multiply(x).mean() - x.mean() ** 2 if sparse.issparse(x) else x.var()
        return self.settings.get("gamma", 1 / (x.shape[1] * variance))


@dataclass(frozen=True)
class Case:
    name: str
    data: str
    rows: int
    model: str = "SVC"
    settings: dict = field(default_factory=dict)
    raw: bool = False
    test_rows: int = 5000
    peers: tuple = (SKLEARN, LIBSVM, INTELEX_F32, INTELEX_F64)
    #: Peers that take many seconds here, and at least twice as long as the fastest.
    slow: tuple = ()

    def describe(self):
        settings = (f"{name}={value}" for name, value in self.settings.items())
        return ", ".join([self.model, *settings])

    def problem(self, folder):
        x, y = datasets.read(self.data, folder)
        order = np.random.default_rng(0).permutation(len(y))
        train, test = order[: self.rows], order[self.rows :][: self.test_rows]
        x, y, x_test = x[train].astype(float), y[train], x[test].astype(float)
        if sparse.issparse(x):
            x, x_test = x.sorted_indices(), x_test.sorted_indices()
        elif not self.raw:
            scaler = StandardScaler().fit(x)
            x, x_test = scaler.transform(x), scaler.transform(x_test)
        if self.model.endswith("SVR"):
            y = scale(y.astype(float))
        if self.settings.get("kernel") == "precomputed":
            x, x_test = rbf_kernel(x), rbf_kernel(x_test, x)
        return Problem(self.model, self.settings, x, y, x_test)


C10 = {"C": 10}
PRECOMPUTED = {"C": 10, "kernel": "precomputed"}

SUITES = {
    "dense": [
        Case("pendigits", "pendigits", 7494, settings=C10),
        Case("usps", "usps", 6000, settings=C10),
        Case("usps-poly", "usps", 6000, settings={"C": 10, "kernel": "poly", "coef0": 1}),
        Case("magic", "magic", 15_000, settings={"C": 1}),
        Case("magic-c1000", "magic", 15_000, settings={"C": 1000}, slow=SLOW),
        Case("ijcnn1", "ijcnn1", 45_000, settings={"C": 32, "gamma": 2}, raw=True),
        Case("covtype", "covtype", 45_000, settings=C10, slow=SLOW),
        Case("skin", "skin_nonskin", 200_000, settings=C10),
        Case("fashion", "Fashion-MNIST", 10_000, settings=C10, slow=(LIBSVM,)),
        Case("fashion2", "Fashion-MNIST/2", 30_000, settings=C10, slow=SLOW),
    ],
    "family": [
        Case("a9a", "a9a", 30_000, settings={"C": 1}, slow=SLOW),
        Case("news20", "news20", 11_314, settings=C10, slow=SLOW),
        Case("magic-nu", "magic", 15_000, "NuSVC", {"nu": 0.35}),
        Case("cal_housing", "cal_housing", 18_000, "SVR", C10),
        Case("cpusmall", "cpusmall", 7000, "NuSVR", C10),
        Case("mammography", "mammography", 10_000, "OneClassSVM", {"nu": 0.05}, peers=SLOW),
        Case("covtype-oneclass", "covtype", 45_000, "OneClassSVM", {"nu": 0.1}, peers=SLOW),
    ],
    "precomputed": [
        Case("magic-gram", "magic", 8000, settings=PRECOMPUTED, test_rows=2000, peers=(SKLEARN,)),
        Case("usps-gram", "usps", 6000, settings=PRECOMPUTED, peers=(SKLEARN,)),
    ],
    "small": [
        Case("iris", "iris", 149, test_rows=1, peers=(SKLEARN,)),
    ],
}
