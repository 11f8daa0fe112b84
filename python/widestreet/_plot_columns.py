"""The columns of an array or a data frame, and made-up rows in the same form."""

from collections.abc import Container
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from . import _native
from ._features import is_frame

MOST_COLUMNS = 5000


class Columns:
    """Some rows of `X`, column by column. Those at `categorical` positions count as text.

    Attributes
    ----------
    names : list of str
    numbers : dict
        For the position of each numeric column, its cells as floats; NaN is missing.
    table : tuple
        The numbers and the text, as the library takes them.
    held : list
        Each column's median or mode, at which a slice holds it.
    """

    def __init__(self, X: Any, categorical: Container[int]) -> None:
        if X.shape[1] > MOST_COLUMNS:
            raise ValueError(f"a plot takes up to {MOST_COLUMNS} columns, but X has {X.shape[1]}")
        self._like = X
        if is_frame(X):
            self.names = [str(name) for name in X.columns]
            cells = [X[name].to_numpy() for name in X.columns]
            is_numeric = [_is_numeric(X[name].dtype) for name in X.columns]
        else:
            self.names = [f"x{position}" for position in range(X.shape[1])]
            cells = list((X.toarray() if sp.issparse(X) else X).T)
            is_numeric = [
                all(isinstance(cell, int | float) for cell in column.tolist()) for column in cells
            ]
        self.numbers = {
            position: np.asarray(column, dtype=np.float64)
            for position, column in enumerate(cells)
            if is_numeric[position] and position not in categorical
        }
        if not self.numbers:
            raise ValueError("X has no numeric column to draw over")
        # A category may be any object, so the library gets a spelling of it.
        text = {
            position: [None if is_missing(cell) else repr(cell) for cell in column.tolist()]
            for position, column in enumerate(cells)
            if position not in self.numbers
        }
        self.table = (np.column_stack(list(self.numbers.values())), list(text.items()))
        self.held = [
            value if isinstance(value, float) else cells[at].tolist()[text[at].index(value)]
            for at, value in enumerate(_native.held_values(*self.table))
        ]

    def rows_with(self, axes: dict[int, NDArray[np.float64]]) -> Any:
        """Rows of the slice that have these cells in the columns of its `axes`."""
        n_rows = len(next(iter(axes.values())))
        cells = [axes.get(at, np.full(n_rows, value)) for at, value in enumerate(self.held)]
        if is_frame(self._like):
            return type(self._like)(dict(zip(self._like.columns, cells, strict=True)))
        is_mixed = len(self.numbers) < len(cells)
        rows = np.array(cells, dtype=object if is_mixed else np.float64).T
        return sp.csr_array(rows) if sp.issparse(self._like) else rows

    def position(self, column: int | str) -> int:
        """Where the numeric column with this name or position is."""
        position = self.names.index(column) if column in self.names else column
        if not isinstance(position, int | np.integer) or position not in self.numbers:
            known = [self.names[position] for position in self.numbers]
            raise ValueError(f"X has no numeric column {column!r}; it has {known}")
        return int(position)


def take(X: Any, rows: NDArray[np.intp]) -> Any:
    """These rows of an array, a sparse matrix or a pandas or polars frame."""
    return X.iloc[rows] if hasattr(X, "iloc") else X[rows]


def is_missing(cell: Any) -> bool:
    # NaN differs from itself, and the comparison of pandas's NA is NA.
    return cell is None or str(cell == cell) != "True"


def _is_numeric(dtype: Any) -> bool:
    # The first is a polars type; those of NumPy and pandas have a kind.
    return bool(dtype.is_numeric() if hasattr(dtype, "is_numeric") else dtype.kind in "iuf")
