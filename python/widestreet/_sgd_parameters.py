"""The parameters of the SGD estimators, where they differ from the other estimators'."""

from numbers import Integral, Real

from sklearn.utils._param_validation import Interval, StrOptions

from ._parameters import POSITIVE, Parameter

_NOT_NEGATIVE = Interval(Real, 0, None, closed="left")
_COUNT = Interval(Integral, 1, 2**63, closed="left")
_SCHEDULES = ["optimal", "constant", "invscaling", "adaptive"]
_REGRESSION_LOSSES = [
    "squared_error",
    "huber",
    "epsilon_insensitive",
    "squared_epsilon_insensitive",
]
_CLASS_LOSSES = ["hinge", "squared_hinge", "perceptron", "log_loss", "modified_huber"]
_RATES = (
    "The rate of step t. 'optimal' is 1 / (alpha (t - 1) + alpha^0.25), 'constant' is eta0 and "
    "'invscaling' is eta0 / t^power_t. 'adaptive' is eta0, divided by 5 whenever progress ends."
)


def _choice(names: list[str], meaning: str) -> Parameter:
    return Parameter([StrOptions(set(names))], "{" + ", ".join(map(repr, names)) + "}", meaning)


ONE_CLASS = {
    "fit_intercept": Parameter(["boolean"], "bool", "Whether to learn the constant term."),
    "max_iter": Parameter([_COUNT], "int", "The most epochs of fit; partial_fit runs one."),
    "tol": Parameter(
        [_NOT_NEGATIVE, None],
        "float or None",
        "The least improvement over the best epoch that counts as progress. None runs all epochs.",
    ),
    "shuffle": Parameter(["boolean"], "bool", "Take the rows in a new order in each epoch."),
    "random_state": Parameter(
        ["random_state"], "int, RandomState or None", "Seeds all random choices of rows."
    ),
    "learning_rate": _choice(_SCHEDULES, _RATES),
    "eta0": Parameter([POSITIVE], "float", "The first rate of every schedule but 'optimal'."),
    "power_t": Parameter(
        [Interval(Real, None, None, closed="neither")], "float", "The power in 'invscaling'."
    ),
    "average": Parameter(
        ["boolean", _COUNT],
        "bool or int",
        "Predict with the mean of the weights after each step; with a number, from that step on.",
    ),
    "record_objective": Parameter(
        ["boolean"], "bool", "Keep the exact objective after each epoch in objective_curve_."
    ),
}

REGRESSOR = ONE_CLASS | {
    "loss": _choice(_REGRESSION_LOSSES, "The cost of an error."),
    "penalty": Parameter(
        [StrOptions({"l2", "l1", "elasticnet"}), None],
        "{'l2', 'l1', 'elasticnet'} or None",
        "The cost of the weights. 'l1' and 'elasticnet' make some of them zero.",
    ),
    "alpha": Parameter([_NOT_NEGATIVE], "float", "The factor on the penalty: 1 / (C * n_samples)."),
    "l1_ratio": Parameter(
        [Interval(Real, 0, 1, closed="both"), None],
        "float in [0, 1] or None",
        "The share of L1 in 'elasticnet'.",
    ),
    "epsilon": Parameter(
        [_NOT_NEGATIVE],
        "float",
        "The error past which 'huber' is linear, or up to which the insensitive losses are zero.",
    ),
    "learning_rate": _choice(
        [*_SCHEDULES, "pa1", "pa2"],
        f"{_RATES} 'pa1' and 'pa2' take passive-aggressive steps, which eta0 limits.",
    ),
    "early_stopping": Parameter(
        ["boolean"], "bool", "Measure progress by the score of rows that are held out."
    ),
    "validation_fraction": Parameter(
        [Interval(Real, 0, 1, closed="neither")],
        "float in (0, 1)",
        "The share of the rows that early stopping holds out.",
    ),
    "n_iter_no_change": Parameter(
        [_COUNT], "int", "The number of epochs in a row without progress that ends the fit."
    ),
}

CLASSIFIER = REGRESSOR | {
    "loss": _choice(
        _CLASS_LOSSES + _REGRESSION_LOSSES,
        "The cost of an error. 'hinge' makes a linear SVM; 'log_loss' and 'modified_huber' give "
        "probabilities.",
    ),
}
