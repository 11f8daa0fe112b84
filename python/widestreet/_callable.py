"""Kernels that are Python functions, over rows that may be any objects."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.utils import _safe_indexing

from ._features import as_vector

KernelFunction = Callable[[Any, Any], Any]

_VALUES_PER_BLOCK = 1 << 20
# K(x, x) is the diagonal of a square block, of which the rest is wasted.
_ROWS_PER_DIAGONAL_BLOCK = 64


class Rows:
    """A sequence, array, sparse matrix or data frame whose rows are picked by number."""

    def __init__(self, X: Any) -> None:
        if isinstance(X, str | bytes) or not (hasattr(X, "__len__") or hasattr(X, "shape")):
            raise TypeError(f"X must be a sequence of rows, but is a {type(X).__name__}")
        self.data = X.tocsr() if sp.issparse(X) else X
        self.shape: tuple[int, ...] = tuple(X.shape) if hasattr(X, "shape") else (len(X),)
        if not self.shape or not self.shape[0]:
            raise ValueError("the data has no rows")

    def take(self, numbers: NDArray[np.int64]) -> Any:
        if isinstance(self.data, np.ndarray):
            return self.data[numbers]
        return _safe_indexing(self.data, numbers)


def evaluate(function: KernelFunction, left: Any, right: Any, shape: tuple[int, int]) -> Any:
    """The kernel values of two batches of rows, as a dense array of the given shape."""
    values = function(left, right)
    block = as_vector(values.toarray() if sp.issparse(values) else values, np.float64)
    if block.shape != shape:
        raise ValueError(
            f"the kernel function returned shape {block.shape} for {shape[0]} and {shape[1]} rows; "
            f"it must return {shape}"
        )
    if not np.isfinite(block).all():
        raise ValueError("the kernel function returned NaN or infinity")
    return block


def by_row_number(function: KernelFunction, rows: Rows) -> KernelFunction:
    """`function` as a kernel on the numbers of `rows`."""

    def kernel(left: NDArray[np.int64], right: NDArray[np.int64]) -> Any:
        return evaluate(function, rows.take(left), rows.take(right), (len(left), len(right)))

    if rows.shape[0] ** 2 > _VALUES_PER_BLOCK:
        return kernel
    # One call is much faster than the solver's several small ones for each pair of classes.
    everything = np.arange(rows.shape[0], dtype=np.int64)
    table = kernel(everything, everything)
    return lambda left, right: table[left[:, np.newaxis], right]


class SupportKernel(NamedTuple):
    """A kernel function and the support rows that a fitted model applies it to."""

    function: KernelFunction
    support_rows: Any
    n_support: int
    needs_diagonal: bool

    def blocks(self, X: Any) -> Iterator[NDArray[np.float64]]:
        """For runs of rows, the values with each support row and then, if needed, with itself."""
        rows = Rows(X)
        length = max(1, _VALUES_PER_BLOCK // max(1, self.n_support))
        if self.needs_diagonal:
            length = min(length, _ROWS_PER_DIAGONAL_BLOCK)
        for start in range(0, rows.shape[0], length):
            numbers = np.arange(start, min(start + length, rows.shape[0]), dtype=np.int64)
            yield self._block(rows.take(numbers), len(numbers))

    def _block(self, batch: Any, n_rows: int) -> NDArray[np.float64]:
        block = np.empty((n_rows, 0))
        if self.n_support:
            block = evaluate(self.function, batch, self.support_rows, (n_rows, self.n_support))
        if self.needs_diagonal:
            diagonal = evaluate(self.function, batch, batch, (n_rows, n_rows)).diagonal()
            block = np.column_stack([block, diagonal])
        return block
