"""Any fitted model on the blocks of a collection."""

from typing import Any

import cloudpickle
import dask.array as da
import numpy as np
from dask.delayed import delayed
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from ._blocks import check_collection, in_row_blocks, is_dask_frame, row_blocks


def predict(model: Any, X: Any, method: str = "predict") -> Any:
    """A lazy Dask array of what `model`'s `method` gives for each row of an array or frame.

    The model is any fitted estimator or pipeline, and is used as it is now. It is sent to each
    worker once. One row of `X` is computed at once if a made-up row won't tell the result's type.
    """
    check_collection(X, "X", (2,))
    check_is_fitted(model)
    X = in_row_blocks(X)
    example = X._meta_nonempty if is_dask_frame(X) else np.ones((1, X.shape[1]))
    try:
        nothing = np.asarray(getattr(model, method)(example))[:0]
    except ValueError:
        # The model may know only certain values; if the fault is the columns', it comes again.
        row = X.head(1, npartitions=-1) if is_dask_frame(X) else _first_row(X)
        nothing = np.asarray(getattr(model, method)(row))[:0]
    frozen = delayed(cloudpickle.loads)(cloudpickle.dumps(model))
    lengths = [np.nan] * X.npartitions if is_dask_frame(X) else X.chunks[0]
    results = [
        da.from_delayed(
            delayed(_apply)(frozen, method, block, nothing),
            (length, *nothing.shape[1:]),
            meta=nothing,
        )
        for block, length in zip(row_blocks(X), lengths, strict=True)
    ]
    return da.concatenate(results)


def _first_row(array: Any) -> Any:
    blocks = (block.compute() for block in row_blocks(array))
    return next((block[:1] for block in blocks if block.shape[0]), array._meta)


def _apply(model: Any, method: str, block: Any, nothing: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(getattr(model, method)(block)) if block.shape[0] else nothing
