"""Kernel SVMs whose time is linear in the rows."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions

from ._base import KernelMachine
from ._classifiers import KernelClassifier
from ._parameters import POSITIVE, Parameter, with_own_parameters
from ._regressors import KernelRegressor

_PARAMETERS = {
    "n_components": Parameter(
        [Interval(Integral, 1, 2**14, closed="both")],
        "int",
        "The number of landmarks: rows, drawn evenly from the classes, that become the support "
        "vectors. More are slower and closer to the exact model, which they give if they are all.",
    ),
    "C": Parameter([POSITIVE], "float", "The price of a violation; lower values regularise more."),
    "kernel": Parameter(
        [StrOptions({"rbf", "linear", "poly", "laplacian", "chi2"})],
        "{'rbf', 'linear', 'poly', 'laplacian', 'chi2'}",
        "The similarity of two rows.",
    ),
    "coef0": Parameter(
        [Interval(Real, 0, None, closed="left")],
        "float",
        "The constant in the 'poly' kernel.",
    ),
    "tol": Parameter(
        [POSITIVE],
        "float",
        "Stop when the objective is provably within this share of the best that the landmarks "
        "allow.",
    ),
    "random_state": Parameter(
        ["random_state"], "int, RandomState or None", "Seeds the choice of landmarks."
    ),
}


class NystroemMachine(KernelMachine):
    """A kernel estimator that the linear solver fits."""

    _gap_name = "relative duality gap"

    def _checked_parameters(self) -> dict[str, Any]:
        params = super()._checked_parameters()
        seed = check_random_state(params["random_state"]).randint(2**31 - 1)
        return params | {"seed": seed, "probability": False, "warm_start": False}

    def _fits_in_partitions(self, params: dict[str, Any]) -> bool:
        return True


@with_own_parameters(_PARAMETERS)
class NystroemSVC(NystroemMachine, KernelClassifier):
    """An approximate `SVC`: the best one whose support vectors are ``n_components`` given rows."""

    _formulation = "NystroemSVC"
    probability = False

    def __init__(
        self,
        *,
        n_components: int = 1000,
        C: float = 1.0,
        kernel: str = "rbf",
        degree: int = 3,
        gamma: str | float = "scale",
        coef0: float = 0.0,
        tol: float = 1e-4,
        cache_size: float | None = None,
        class_weight: dict[Any, float] | str | None = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
        max_time: float | None = None,
    ) -> None:
        self._store_parameters(locals())


@with_own_parameters(_PARAMETERS)
class NystroemSVR(NystroemMachine, KernelRegressor):
    """An approximate `SVR`: the best one whose support vectors are ``n_components`` given rows."""

    _formulation = "NystroemSVR"

    def __init__(
        self,
        *,
        n_components: int = 1000,
        kernel: str = "rbf",
        degree: int = 3,
        gamma: str | float = "scale",
        coef0: float = 0.0,
        tol: float = 1e-4,
        C: float = 1.0,
        epsilon: float = 0.1,
        cache_size: float | None = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
        max_time: float | None = None,
    ) -> None:
        self._store_parameters(locals())
