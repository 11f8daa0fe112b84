"""Kernel SVMs whose time is linear in the rows."""

from typing import Any

import numpy as np

from ._allowed import NOT_NEGATIVE, POSITIVE, SEED, integer, one_of
from ._classifiers import KernelClassifier
from ._estimator import Parameter, public
from ._kernel_base import KernelMachine
from ._parameters import PARAMETERS
from ._regressors import KernelRegressor
from ._seeds import draw_seed

_PARAMETERS = PARAMETERS | {
    "n_components": Parameter(
        integer(1, 2**14),
        "The number of landmarks: rows, drawn evenly from the classes, that become the support "
        "vectors. More are slower and closer to the exact model, which they give if they are all.",
    ),
    "C": Parameter(POSITIVE, "The price of a violation; lower values regularise more."),
    "kernel": Parameter(
        one_of("rbf", "linear", "poly", "laplacian", "chi2"), "The similarity of two rows."
    ),
    "coef0": Parameter(NOT_NEGATIVE, "The constant in the 'poly' kernel."),
    "tol": Parameter(
        POSITIVE,
        "Stop when the objective is provably within this share of the best that the landmarks "
        "allow.",
    ),
    "random_state": Parameter(SEED, "Seeds the choice of landmarks."),
}


class NystroemMachine(KernelMachine):
    """A kernel estimator that the linear solver fits."""

    _gap_name = "relative duality gap"

    def _checked_parameters(self) -> dict[str, Any]:
        params = super()._checked_parameters()
        seed = draw_seed(params["random_state"])
        return params | {"seed": seed, "probability": False, "warm_start": False}

    def _fits_in_partitions(self, params: dict[str, Any]) -> bool:
        return True


@public(_PARAMETERS)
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


@public(_PARAMETERS)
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
