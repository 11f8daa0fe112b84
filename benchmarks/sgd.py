"""Race widestreet's SGD against scikit-learn's: the time of an epoch, the objective, prediction.

Both run equally many epochs from the same seeds, on all cores. Long steps can magnify rounding
until two runs part ways, so objectives are compared over several seeds. A Markdown table goes to
standard output, and the exit status is 1 if our objective is worse by three standard errors.
"""

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn import linear_model
from sklearn.preprocessing import scale

import widestreet
from benchmarks import race
from benchmarks.cases import Case
from benchmarks.report import duration

EPOCHS, SEEDS = 20, 8
ROUNDING = 1e-9
LOSSES = {
    "hinge": lambda y, p: np.maximum(0, 1 - y * p),
    "log_loss": lambda y, p: np.logaddexp(0, -y * p),
    "squared_error": lambda y, p: (p - y) ** 2 / 2,
}


@dataclass(frozen=True)
class SgdCase(Case):
    model: str = "SGDClassifier"
    dtype: type = np.float64


CASES = [
    SgdCase("magic", "magic", 15_000),
    SgdCase("covtype2", "covtype/2", 45_000),
    SgdCase("covtype2-f32", "covtype/2", 45_000, dtype=np.float32),
    SgdCase("covtype2-log", "covtype/2", 45_000, settings={"loss": "log_loss"}),
    SgdCase("covtype2-average", "covtype/2", 45_000, settings={"average": True}),
    SgdCase("covtype2-l1", "covtype/2", 45_000, settings={"penalty": "l1"}),
    SgdCase("covtype", "covtype", 45_000),
    SgdCase("usps", "usps", 6000),
    SgdCase("cal_housing", "cal_housing", 18_000, "SGDRegressor", {"eta0": 1e-4}),
    SgdCase("mammography", "mammography", 10_000, "SGDOneClassSVM", raw=True),
    SgdCase("a9a", "a9a", 30_000),
    SgdCase("news2", "news20/2", 15_000),
    SgdCase("news2-elastic", "news20/2", 15_000, settings={"penalty": "elasticnet"}),
    SgdCase("news20", "news20", 15_000),
]


def objective(model, x, y):
    """The mean loss plus the penalty, summed over the decision functions, in f64."""
    weights = np.atleast_2d(model.coef_).astype(float)
    products, squares = x @ weights.T, (weights**2).sum() / 2
    if hasattr(model, "offset_"):
        offset = model.offset_[0]
        return np.maximum(0, offset - products).mean() + model.nu * (squares + 1 - offset)
    targets = y[:, None]
    if hasattr(model, "classes_"):
        targets = np.where(targets == model.classes_[-len(weights) :], 1, -1)
    loss = LOSSES[model.loss](targets, products + model.intercept_).mean(axis=0).sum()
    l1 = {"l2": 0, "l1": 1, "elasticnet": model.l1_ratio}[model.penalty]
    return loss + model.alpha * (l1 * abs(weights).sum() + (1 - l1) * squares)


def run(is_ours, case, problem):
    x, x_test = problem.x.astype(case.dtype), problem.x_test.astype(case.dtype)
    y = scale(problem.y) if case.model == "SGDRegressor" else problem.y
    model = getattr(widestreet if is_ours else linear_model, case.model)(
        max_iter=EPOCHS, tol=None, random_state=0, **case.settings
    )
    if not is_ours and case.model == "SGDClassifier":
        model.set_params(n_jobs=-1)
    fit, _ = race.best_time(lambda: model.fit(x, y))
    predict, _ = race.best_time(lambda: model.predict(x_test))
    models = (model.set_params(random_state=seed).fit(x, y) for seed in range(SEEDS))
    return fit / EPOCHS, predict, np.array([objective(it, problem.x, y) for it in models])


def main():
    names = [case.name for case in CASES]
    parser = argparse.ArgumentParser("python -m benchmarks.sgd", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds libsvm/ and tables/")
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    arguments = parser.parse_args()
    print(
        "| Data | Model | Epoch | scikit-learn | Speed-up | Objective over scikit-learn's "
        "| Predict | Speed-up |\n|---|---|--:|--:|--:|--:|--:|--:|"
    )
    worse = []
    for case in (case for case in CASES if case.name in arguments.only):
        problem = case.problem(arguments.data)
        ours, theirs = (race.isolated(run, is_ours, case, problem) for is_ours in (True, False))
        speed_ups, ratios = np.divide(theirs[:2], ours[:2]), ours[2] / theirs[2]
        ratio, error = ratios.mean(), ratios.std(ddof=1) / SEEDS**0.5
        data = f"{case.data}{', f32' if case.dtype == np.float32 else ''}"
        print(
            f"| {data} | {case.describe()} | {duration(ours[0])} | {duration(theirs[0])} "
            f"| {speed_ups[0]:.1f} | {ratio:.3f} ± {error:.3f} "
            f"| {duration(ours[1])} | {speed_ups[1]:.1f} |",
            flush=True,
        )
        if ratio > 1 + 3 * error + ROUNDING:
            worse.append(case.name)
    if worse:
        sys.exit(f"The objective is worse than scikit-learn's on {', '.join(worse)}")


if __name__ == "__main__":
    main()
