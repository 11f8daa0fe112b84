"""Every parameter of the kernel estimators: the values it may take, and what it means."""

from ._allowed import (
    BOOLEAN,
    CALLABLE,
    FINITE,
    NONE,
    NOT_NEGATIVE,
    POSITIVE,
    POSITIVE_OR_INFINITE,
    SEED,
    Allowed,
    instance,
    integer,
    number,
    one_of,
)
from ._estimator import Parameter

KERNELS = one_of("rbf", "linear", "poly", "sigmoid", "laplacian", "chi2", "precomputed")
_INTEGER = integer(-(2**63))
_JOBS = Allowed("a nonzero integer", lambda jobs: _INTEGER.accepts(jobs) and jobs != 0)

PARAMETERS = {
    "C": Parameter(
        POSITIVE_OR_INFINITE,
        "The price of a violation; lower values regularise more. For SVC, infinity is the hard "
        "margin.",
    ),
    "nu": Parameter(
        number(0, 1, "(]"),
        "At most this share of the rows are violations, and at least this share support vectors.",
    ),
    "epsilon": Parameter(NOT_NEGATIVE, "Errors up to this size cost nothing."),
    "kernel": Parameter(
        KERNELS | CALLABLE,
        "The similarity of two rows. A callable gets two batches of rows and returns the matrix of "
        "their kernel values.",
    ),
    "degree": Parameter(integer(0, 2**31 - 1), "The power of the 'poly' kernel."),
    "gamma": Parameter(
        one_of("scale", "auto") | NOT_NEGATIVE,
        "The kernel's scale factor. 'auto' is 1 / n_features; 'scale' divides that by the weighted "
        "variance of X (for 'laplacian' and 'chi2', by its standard deviation).",
    ),
    "coef0": Parameter(FINITE, "The constant in the 'poly' and 'sigmoid' kernels."),
    "shrinking": Parameter(BOOLEAN, "Has no effect: the solver picks its active set."),
    "probability": Parameter(
        BOOLEAN | one_of("deprecated"),
        "Calibrate by cross-validation, for predict_proba. It doesn't change predict. "
        "'deprecated' is scikit-learn's default, and means False.",
    ),
    "tol": Parameter(POSITIVE, "The violation of the KKT conditions at which to stop."),
    "cache_size": Parameter(
        POSITIVE | NONE,
        "A hard bound on the kernel cache, in MiB. None is a third of the available memory.",
    ),
    "class_weight": Parameter(
        instance("a dict", dict) | one_of("balanced") | NONE,
        "A factor on the weights of each class's rows. 'balanced' gives each class the same total.",
    ),
    "verbose": Parameter(BOOLEAN | integer(0), "Show a progress bar."),
    "max_iter": Parameter(
        integer(-1), "Stop with a warning after this many iterations. -1 is no limit."
    ),
    "decision_function_shape": Parameter(
        one_of("ovr", "ovo"),
        "Whether decision_function has a column for each class or for each pair of classes.",
    ),
    "break_ties": Parameter(
        BOOLEAN, "Settle a tied vote by the decision values, not for the first class."
    ),
    "random_state": Parameter(SEED, "Seeds the folds of probability=True."),
    "n_jobs": Parameter(
        _JOBS | NONE,
        "The number of threads. None and -1 are all usable cores, within the limit that "
        "OMP_NUM_THREADS or a joblib worker sets; -2 is all but one.",
    ),
    "max_time": Parameter(
        POSITIVE_OR_INFINITE | NONE,
        "Stop with a warning and the best model so far after this many seconds.",
    ),
    "warm_start": Parameter(BOOLEAN, "Start from the solution of the previous fit."),
}


def wants_probabilities(estimator: object) -> bool:
    """Whether it has ``probability=True``. scikit-learn's word for False is true in Python."""
    return getattr(estimator, "probability", False) not in (False, "deprecated")
