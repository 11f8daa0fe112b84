"""Every parameter of the kernel estimators: the values it may take, and what it means."""

import inspect
import textwrap
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, NamedTuple, TypeVar

from sklearn.utils._param_validation import Interval, StrOptions, make_constraint

_Estimator = TypeVar("_Estimator", bound=type[Any])

KERNELS = {"linear", "poly", "rbf", "sigmoid", "laplacian", "chi2", "precomputed"}
POSITIVE = Interval(Real, 0, None, closed="neither")
_NOT_NEGATIVE = Interval(Real, 0, None, closed="left")
_POSITIVE_OR_INFINITE = Interval(Real, 0, None, closed="right")


class Parameter(NamedTuple):
    constraints: list[Any]
    kind: str
    meaning: str


_PARAMETERS = {
    "C": Parameter(
        [_POSITIVE_OR_INFINITE],
        "float",
        "The price of a violation; lower values regularise more. For SVC, infinity is the hard "
        "margin.",
    ),
    "nu": Parameter(
        [Interval(Real, 0, 1, closed="right")],
        "float in (0, 1]",
        "At most this share of the rows are violations, and at least this share support vectors.",
    ),
    "epsilon": Parameter([_NOT_NEGATIVE], "float", "Errors up to this size cost nothing."),
    "kernel": Parameter(
        [StrOptions(KERNELS), callable],
        "{'rbf', 'linear', 'poly', 'sigmoid', 'laplacian', 'chi2', 'precomputed'} or callable",
        "The similarity of two rows. A callable gets two batches of rows and returns the matrix of "
        "their kernel values.",
    ),
    "degree": Parameter(
        [Interval(Integral, 0, 2**31, closed="left")], "int", "The power of the 'poly' kernel."
    ),
    "gamma": Parameter(
        [StrOptions({"scale", "auto"}), _NOT_NEGATIVE],
        "{'scale', 'auto'} or float",
        "The kernel's scale factor. 'auto' is 1 / n_features; 'scale' divides that by the weighted "
        "variance of X (for 'laplacian' and 'chi2', by its standard deviation).",
    ),
    "coef0": Parameter(
        [Interval(Real, None, None, closed="neither")],
        "float",
        "The constant in the 'poly' and 'sigmoid' kernels.",
    ),
    "shrinking": Parameter(["boolean"], "bool", "Has no effect: the solver picks its active set."),
    "probability": Parameter(
        ["boolean"],
        "bool",
        "Calibrate by cross-validation, for predict_proba. predict then gives the likeliest class.",
    ),
    "tol": Parameter([POSITIVE], "float", "The violation of the KKT conditions at which to stop."),
    "cache_size": Parameter(
        [POSITIVE, None],
        "float or None",
        "A hard bound on the kernel cache, in MiB. None is a third of the available memory.",
    ),
    "class_weight": Parameter(
        [StrOptions({"balanced"}), dict, None],
        "dict, 'balanced' or None",
        "A factor on the weights of each class's rows. 'balanced' gives each class the same total.",
    ),
    "verbose": Parameter(["verbose"], "bool", "Show a progress bar."),
    "max_iter": Parameter(
        [Interval(Integral, -1, 2**63, closed="left")],
        "int",
        "Stop with a warning after this many iterations. -1 is no limit.",
    ),
    "decision_function_shape": Parameter(
        [StrOptions({"ovr", "ovo"})],
        "{'ovr', 'ovo'}",
        "Whether decision_function has a column for each class or for each pair of classes.",
    ),
    "break_ties": Parameter(
        ["boolean"], "bool", "Settle a tied vote by the decision values, not for the first class."
    ),
    "random_state": Parameter(
        ["random_state"], "int, RandomState or None", "Seeds the folds of probability=True."
    ),
    "n_jobs": Parameter(
        [
            Interval(Integral, None, -1, closed="right"),
            Interval(Integral, 1, None, closed="left"),
            None,
        ],
        "int or None",
        "The number of threads. None and -1 are all usable cores, within the limit that "
        "OMP_NUM_THREADS or a joblib worker sets; -2 is all but one.",
    ),
    "max_time": Parameter(
        [_POSITIVE_OR_INFINITE, None],
        "float or None",
        "Stop with a warning and the best model so far after this many seconds.",
    ),
    "warm_start": Parameter(["boolean"], "bool", "Start from the solution of the previous fit."),
}


def with_own_parameters(own: dict[str, Parameter]) -> Callable[[_Estimator], _Estimator]:
    """Give an estimator the constraints and documentation of its constructor's parameters.

    Those in `own` are new, or mean something else than for the kernel estimators.
    """

    def decorate(cls: _Estimator) -> _Estimator:
        constraints, sections = {}, ["Parameters\n----------"]
        for name, argument in inspect.signature(cls).parameters.items():
            allowed, kind, meaning = (_PARAMETERS | own)[name]
            constraints[name] = allowed
            body = textwrap.fill(meaning, 88, initial_indent="    ", subsequent_indent="    ")
            sections.append(f"{name} : {kind}, default={argument.default!r}\n{body}\n")
        cls._parameter_constraints = constraints
        cls._parameter_checks = {
            name: [make_constraint(constraint).is_satisfied_by for constraint in allowed]
            for name, allowed in constraints.items()
        }
        cls.__doc__ = inspect.cleandoc(cls.__doc__ or "") + "\n\n" + "\n".join(sections)
        return cls

    return decorate


def with_parameters(cls: _Estimator) -> _Estimator:
    """Like `with_own_parameters`, for a kernel estimator."""
    return with_own_parameters({})(cls)


def checked_parameters(estimator: Any) -> dict[str, Any]:
    """The estimator's parameters by name.

    scikit-learn's validation takes longer than a small fit, so it only runs to word the error.
    """
    checks = estimator._parameter_checks
    params = {name: value for name, value in vars(estimator).items() if name in checks}
    for name, value in params.items():
        for is_satisfied_by in checks[name]:
            if is_satisfied_by(value):
                break
        else:
            estimator._validate_params()
    return params
