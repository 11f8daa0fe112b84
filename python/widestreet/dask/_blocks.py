"""Dask's collections as lists of blocks of whole rows."""

from typing import Any

import dask.array as da
import numpy as np
from dask.base import is_dask_collection


def is_dask_frame(collection: Any) -> bool:
    """Whether a collection is a frame or a series, rather than an array."""
    return not isinstance(collection, da.Array)


def is_lazy_number(value: Any) -> bool:
    """Whether `value` is, say, the sum of an array or a series."""
    return hasattr(value, "_meta") and is_dask_collection(value) and np.ndim(value._meta) == 0


def check_collection(collection: Any, name: str, dimensions: tuple[int, ...]) -> None:
    """Refuse all but an array, frame or series with one of these numbers of `dimensions`."""
    # The class is asked, since a delayed value has every attribute.
    if not (is_dask_collection(collection) and hasattr(type(collection), "ndim")):
        raise TypeError(
            f"{name} must be a Dask array or frame, but is a {type(collection).__name__}; "
            "dask.array.from_array and from_delayed make an array"
        )
    if collection.ndim not in dimensions:
        wanted = "two dimensions" if dimensions[0] == 2 else "one dimension"
        raise ValueError(f"{name} must have {wanted}, but has {collection.ndim}")


def in_row_blocks(collection: Any) -> Any:
    """The same collection, split along its first axis alone."""
    if is_dask_frame(collection) or all(count == 1 for count in collection.numblocks[1:]):
        return collection
    return collection.rechunk(dict.fromkeys(range(1, collection.ndim), -1))


def row_blocks(collection: Any) -> list[Any]:
    """A delayed value for each block of a collection that is in row blocks."""
    blocks = collection.to_delayed()
    return list(blocks if is_dask_frame(collection) else blocks.ravel())
