"""Race an exact fit of a million rows against scikit-learn's of a tenth as many. Linux only.

The exit status is 1 if the optimality conditions fail on a sample of the rows.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn import svm
from sklearn.metrics.pairwise import rbf_kernel

import widestreet
from benchmarks import kkt, race
from benchmarks.memory import status_mb
from benchmarks.report import duration, markdown
from benchmarks.scaling import generate, read

#: Rows to check, among the free support vectors, the others, and the rest.
SAMPLED = 1500


def sampled_violation(model, x, y):
    """Return the violation of the KKT conditions on a sample of rows, recomputed in f64."""
    beta, signs = np.zeros(len(y)), 2.0 * y - 1
    beta[model.support_] = model.dual_coef_[0]
    if abs(beta.sum()) > kkt.ROUNDING * abs(beta).sum() or not np.all(
        abs(signs * beta - 0.5) <= 0.5
    ):
        return np.inf
    kinds = np.digitize(abs(beta), [kkt.ROUNDING, 1 - kkt.ROUNDING])
    shuffled = np.random.default_rng(0).permutation(len(y))
    rows = np.concatenate([shuffled[kinds[shuffled] == kind][:SAMPLED] for kind in range(3)])
    gamma, vectors = 1 / (x.shape[1] * x.var()), x[model.support_]
    blocks = np.array_split(x[rows], len(rows) // 100)
    outputs = np.concatenate([rbf_kernel(b, vectors, gamma) @ model.dual_coef_[0] for b in blocks])
    bounds = np.minimum(signs[rows], 0), np.maximum(signs[rows], 0)
    return kkt.gap(beta[rows], signs[rows] - outputs, *bounds, total=beta[rows].sum())


def fit(folder, rows, is_ours):
    x, y = read(folder, slice(rows))
    model = widestreet.SVC() if is_ours else svm.SVC(cache_size=4000)
    started = time.perf_counter()
    model.fit(x, y)
    seconds, peak = time.perf_counter() - started, status_mb("VmHWM")
    violation = sampled_violation(model, x, y) / model.tol if is_ours else None
    return seconds, peak, len(model.support_), violation


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.exact_large", description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    table, violations = [], []
    with tempfile.TemporaryDirectory() as folder:
        race.isolated(generate, Path(folder), rows)
        for is_ours, count in [(True, rows // 10), (True, rows), (False, rows // 10)]:
            seconds, peak, support, violation = race.isolated(fit, Path(folder), count, is_ours)
            violations += [violation] * is_ours
            table.append(
                {
                    "Library": "widestreet" if is_ours else "scikit-learn",
                    "Rows": f"{count:,}",
                    "Fit": duration(seconds),
                    "The process's peak": f"{peak:,.0f} MB",
                    "Support vectors": f"{support:,}",
                    "KKT / tol": f"{violation:.2f}" if is_ours else "",
                }
            )
    print(markdown(table))
    if max(violations) > 1:
        sys.exit("The optimality conditions don't hold")


if __name__ == "__main__":
    main()
