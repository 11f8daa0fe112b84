"""How near a time comes to what this machine's arithmetic allows."""

import timeit
from functools import cache

import numpy as np
from scipy import sparse

#: The multiply-adds that turn a sum over the features into a kernel value, and use it.
FINISH = 8
SIDE = 2048


@cache
def rate():
    """The multiply-adds per second of NumPy's f32 matrix product, on all cores."""
    matrix = np.ones((SIDE, SIDE), np.float32)
    other = matrix.copy()
    return SIDE**3 / min(timeit.repeat(lambda: matrix @ other, number=1, repeat=8))


def per_value(problem):
    """The multiply-adds of one kernel value. Only the columns that two sparse rows share count."""
    x = problem.x
    if problem.settings.get("kernel") == "precomputed":
        return 1
    if sparse.issparse(x):
        return FINISH + ((np.bincount(x.indices) / x.shape[0]) ** 2).sum()
    return FINISH + x.shape[1]


def of_fit(problem, model):
    """The multiply-adds that it takes just to check the answer: each support vector meets each row
    of each of its class pairs once.
    """
    values = len(model.support_) * len(problem.y)
    if len(getattr(model, "classes_", ())) > 2:
        sizes = np.unique(problem.y, return_counts=True)[1]
        is_used = sparse.csr_matrix(model.dual_coef_).toarray() != 0
        by_class = np.split(is_used, np.cumsum(model.n_support_)[:-1], axis=1)
        values = sum(
            sizes[own] * used.shape[1] + np.delete(sizes, own) @ used.sum(axis=1)
            for own, used in enumerate(by_class)
        )
    return values * per_value(problem)


def of_prediction(problem, model):
    return len(model.support_) * problem.x_test.shape[0] * per_value(problem)


def share(multiply_adds, seconds):
    return f"{multiply_adds / seconds / rate():.0%}"
