"""Race widestreet's searches against GridSearchCV, on all cores and the same five folds.

"grid" runs one grid everywhere. "automatic" runs our automatic search against LIBSVM's usual grid
in scikit-learn, and compares their test accuracy; each takes minutes. Markdown tables go
to standard output, and the exit status is 1 if our scores fall short.
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
from joblib.externals.loky import get_reusable_executor
from scipy.stats import gmean
from sklearn import svm
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.preprocessing import StandardScaler

import widestreet
from benchmarks import datasets, race
from benchmarks.report import duration, markdown

GRID = {"C": [0.1, 1, 10, 100, 1000], "gamma": [0.003, 0.01, 0.03, 0.1, 0.3]}
USUAL_GRID = {"C": 2.0 ** np.arange(-5, 16, 2), "gamma": 2.0 ** np.arange(-15, 4, 2)}
SETS = {"magic": 2000, "pendigits": 3000, "ijcnn1": 3000, "covtype": 2000, "mammography": 3000}
#: The library, its precision and GridSearchCV's processes. intelex has threads of its own.
PEERS = [("scikit-learn", "float64", -1)]
PEERS += [("intelex", dtype, jobs) for dtype in ("float32", "float64") for jobs in (-1, 1)]
DIFFERENCE = "Largest difference in a mean score"
MAX_SCORE_DIFFERENCE, MAX_ACCURACY_LOSS = 0.002, 0.003


def rows(name, folder, count):
    """Return standardised training rows and their labels, and the same for 5,000 test rows."""
    x, y = datasets.read(name, folder)
    train, test = np.split(np.random.default_rng(0).permutation(len(y))[: count + 5000], [count])
    scaler = StandardScaler().fit(x[train])
    return (scaler.transform(x[train]), y[train]), (scaler.transform(x[test]), y[test])


def ours(grid, train):
    search = widestreet.SVCCV(grid, cv=StratifiedKFold(5), scale=False)
    return race.best_time(lambda: search.fit(*train))


def theirs(peer, grid, train):
    library, dtype, jobs = peer
    module = svm
    if library == "intelex":
        from sklearnex import svm as module
    x, y = train[0].astype(dtype), train[1]
    estimator = module.SVC(cache_size=4000)
    # The worker processes start before the clock does.
    GridSearchCV(estimator, {"C": [1, 2]}, n_jobs=jobs).fit(x[:500], y[:500])
    started = time.perf_counter()
    search = GridSearchCV(estimator, grid, cv=StratifiedKFold(5), n_jobs=jobs).fit(x, y)
    seconds = time.perf_counter() - started
    # Idle workers would keep this process from ending.
    get_reusable_executor().shutdown()
    return seconds, search


def mean_scores(contender, *arguments):
    seconds, search = contender(*arguments)
    return seconds, search.cv_results_["mean_test_score"]


def race_grid(folder):
    train, _ = rows("magic", folder, 5000)
    seconds, scores = race.isolated(mean_scores, ours, GRID, train)
    table = [{"Search": "widestreet", "Time": duration(seconds), "Speed-up": "", DIFFERENCE: ""}]
    differences = []
    for peer in PEERS:
        peer_seconds, peer_scores = race.isolated(mean_scores, theirs, peer, GRID, train)
        differences.append(np.abs(scores - peer_scores).max())
        table.append(
            {
                "Search": "{}, {}, n_jobs={}".format(*peer),
                "Time": duration(peer_seconds),
                "Speed-up": f"{peer_seconds / seconds:.1f}×",
                DIFFERENCE: f"{differences[-1]:.4f}",
            }
        )
    print(markdown(table), end="\n\n", flush=True)
    return differences[0] <= MAX_SCORE_DIFFERENCE


def race_automatic(folder):
    table, ratios, losses = [], [], []
    for name, count in SETS.items():
        train, test = rows(name, folder, count)
        runs = [
            race.isolated(ours, None, train),
            race.isolated(theirs, PEERS[0], USUAL_GRID, train),
        ]
        seconds, accuracies = [run[0] for run in runs], [run[1].score(*test) for run in runs]
        ratios.append(seconds[1] / seconds[0])
        losses.append(accuracies[1] - accuracies[0])
        table.append(
            {
                "Data": name,
                "Rows": f"{count:,}",
                "Automatic": duration(seconds[0]),
                "Grid": duration(seconds[1]),
                "Speed-up": f"{ratios[-1]:.0f}×",
                "Automatic's accuracy": f"{accuracies[0]:.2%}",
                "Less the grid's": f"{-100 * losses[-1]:+.2f}",
            }
        )
        print(*table[-1].values(), file=sys.stderr, flush=True)
    means = {
        "Speed-up": f"{gmean(ratios):.0f}×",
        "Less the grid's": f"{-100 * np.mean(losses):+.2f}",
    }
    print(markdown([*table, {"Data": "Mean"} | means]))
    return np.mean(losses) <= MAX_ACCURACY_LOSS


def main():
    races = {"grid": race_grid, "automatic": race_automatic}
    parser = argparse.ArgumentParser("python -m benchmarks.tuning", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds libsvm/ and tables/")
    parser.add_argument("--only", nargs="+", choices=races, default=races)
    arguments = parser.parse_args()
    if failed := [name for name in arguments.only if not races[name](arguments.data)]:
        sys.exit(f"Our scores fall short in: {', '.join(failed)}")


if __name__ == "__main__":
    main()
