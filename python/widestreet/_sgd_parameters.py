"""The parameters of the SGD estimators, where they differ from the other estimators'."""

from ._allowed import BOOLEAN, FINITE, NONE, NOT_NEGATIVE, POSITIVE, SEED, integer, number, one_of
from ._estimator import Parameter
from ._parameters import PARAMETERS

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


ONE_CLASS = PARAMETERS | {
    "fit_intercept": Parameter(BOOLEAN, "Whether to learn the constant term."),
    "max_iter": Parameter(integer(1), "The most epochs of fit; partial_fit runs one."),
    "tol": Parameter(
        NOT_NEGATIVE | NONE,
        "The least improvement over the best epoch that counts as progress. None runs all epochs.",
    ),
    "shuffle": Parameter(BOOLEAN, "Take the rows in a new order in each epoch."),
    "random_state": Parameter(SEED, "Seeds all random choices of rows."),
    "learning_rate": Parameter(one_of(*_SCHEDULES), _RATES),
    "eta0": Parameter(POSITIVE, "The first rate of every schedule but 'optimal'."),
    "power_t": Parameter(FINITE, "The power in 'invscaling'."),
    "average": Parameter(
        BOOLEAN | integer(1),
        "Predict with the mean of the weights after each step; with a number, from that step on.",
    ),
    "record_objective": Parameter(
        BOOLEAN, "Keep the exact objective after each epoch in objective_curve_."
    ),
}

REGRESSOR = ONE_CLASS | {
    "loss": Parameter(one_of(*_REGRESSION_LOSSES), "The cost of an error."),
    "penalty": Parameter(
        one_of("l2", "l1", "elasticnet") | NONE,
        "The cost of the weights. 'l1' and 'elasticnet' make some of them zero.",
    ),
    "alpha": Parameter(NOT_NEGATIVE, "The factor on the penalty: 1 / (C * n_samples)."),
    "l1_ratio": Parameter(number(0, 1, "[]") | NONE, "The share of L1 in 'elasticnet'."),
    "epsilon": Parameter(
        NOT_NEGATIVE,
        "The error past which 'huber' is linear, or up to which the insensitive losses are zero.",
    ),
    "learning_rate": Parameter(
        one_of(*_SCHEDULES, "pa1", "pa2"),
        f"{_RATES} 'pa1' and 'pa2' take passive-aggressive steps, which eta0 limits.",
    ),
    "early_stopping": Parameter(
        BOOLEAN, "Measure progress by the score of rows that are held out."
    ),
    "validation_fraction": Parameter(
        number(0, 1), "The share of the rows that early stopping holds out."
    ),
    "n_iter_no_change": Parameter(
        integer(1), "The number of epochs in a row without progress that ends the fit."
    ),
}

CLASSIFIER = REGRESSOR | {
    "loss": Parameter(
        one_of(*_CLASS_LOSSES, *_REGRESSION_LOSSES),
        "The cost of an error. 'hinge' makes a linear SVM; 'log_loss' and 'modified_huber' give "
        "probabilities.",
    ),
}
