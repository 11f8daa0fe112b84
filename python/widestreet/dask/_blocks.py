"""Dask's collections as lists of blocks of whole rows."""

from typing import Any

import dask.array as da


def is_frame(collection: Any) -> bool:
    """Whether a collection is a frame or a series, rather than an array."""
    return not isinstance(collection, da.Array)


def in_row_blocks(collection: Any) -> Any:
    """The same collection, split along its first axis alone."""
    if is_frame(collection) or all(count == 1 for count in collection.numblocks[1:]):
        return collection
    return collection.rechunk(dict.fromkeys(range(1, collection.ndim), -1))


def row_blocks(collection: Any) -> list[Any]:
    """A delayed value for each block of a collection that is in row blocks."""
    blocks = collection.to_delayed()
    return list(blocks if is_frame(collection) else blocks.ravel())
