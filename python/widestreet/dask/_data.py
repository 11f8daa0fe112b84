"""The user's collections as partitions on the workers, each with its own targets and weights."""

import hashlib
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import dask
import numpy as np
from dask.delayed import delayed
from numpy.typing import NDArray

from .._features import as_vector, check_features, feature_names
from .._partitions import Partition, errors_located, row_by_row
from .._targets import check_targets, distinct_labels
from ._blocks import check_collection, in_row_blocks, is_dask_frame, is_lazy_number, row_blocks


class Dataset(NamedTuple):
    partitions: list[Any]
    """Delayed, and already under way."""
    n_rows: int
    feature_names: NDArray[Any] | None
    label_names: NDArray[Any] | None


class _Outline(NamedTuple):
    """What the client must know of one block."""

    length: int
    order: bytes
    members: bytes
    """Digests of a frame's index as it is, and sorted."""
    labels: NDArray[Any] | None


def distribute(estimator: Any, X: Any, y: Any, weights: Any, has_classes: bool) -> Dataset:
    """Compute `X` once, and bring the targets and weights of each block's rows to it."""
    if is_lazy_number(weights):
        weights = weights.compute()
    given = {"X": X, "y": y if dask.is_dask_collection(y) else check_targets(estimator, y)}
    if dask.is_dask_collection(weights) or np.ndim(weights):
        given["sample_weight"] = weights
    lazy = {name: it for name, it in given.items() if dask.is_dask_collection(it)}
    for name, collection in lazy.items():
        check_collection(collection, name, (2,) if name == "X" else (1, 2))
    lazy = dict(zip(lazy, dask.persist(*map(in_row_blocks, lazy.values())), strict=True))
    blocks = {
        name: row_blocks(lazy[name]) if name in lazy else [np.asarray(given[name])]
        for name in given
    }
    (outlines,) = dask.compute(
        {
            name: [
                (delayed(_outline) if name in lazy else _outline)(
                    block, f"in block {number} of {name}", has_classes and name == "y"
                )
                for number, block in enumerate(blocks[name])
            ]
            for name in given
        }
    )
    labels = [block.labels for block in outlines["y"] if block.labels is not None]
    names = distinct_labels(np.concatenate(labels)) if labels else None
    targets = _aligned("y", blocks["y"], outlines)
    if "sample_weight" in given:
        weights = _aligned("sample_weight", blocks["sample_weight"], outlines)
    else:
        weights = [weights] * len(targets)
    partitions = [
        delayed(_partition)(*parts, names, number)
        for number, parts in enumerate(zip(blocks["X"], targets, weights, strict=True))
        if outlines["X"][number].length
    ]
    return Dataset(
        list(dask.persist(*partitions)),
        sum(block.length for block in outlines["X"]),
        feature_names(X._meta) if is_dask_frame(X) else None,
        names,
    )


def _outline(block: Any, place: str, has_classes: bool) -> _Outline:
    index, labels = (b"", b""), None
    if hasattr(block, "iloc"):
        from pandas.util import hash_pandas_object

        hashes = hash_pandas_object(block.index).to_numpy()
        index = hashlib.sha256(hashes.data).digest(), hashlib.sha256(np.sort(hashes).data).digest()
    if has_classes and block.shape[0]:
        with errors_located(place):
            labels = distinct_labels(_column(block))
    return _Outline(block.shape[0], *index, labels)


def _aligned(name: str, blocks: list[Any], outlines: dict[str, list[_Outline]]) -> list[Any]:
    """For each block of X, the pieces of `blocks` at the same positions."""
    own, wanted = (
        np.cumsum([0, *(block.length for block in outlines[key])]).tolist() for key in (name, "X")
    )
    if own[-1] != wanted[-1]:
        raise ValueError(f"X has {wanted[-1]} rows, but {name} has {own[-1]}")
    for ours, theirs in zip(outlines[name], outlines["X"], strict=False):
        if ours.members == theirs.members and ours.order != theirs.order:
            raise ValueError(
                f"X and {name} have the same rows in different orders; if they come from a "
                "shuffled frame, persist that before taking them from it"
            )

    def pieces(start: int, end: int) -> list[Any]:
        first, last = np.searchsorted(own, start, "right") - 1, np.searchsorted(own, end, "left")
        return [
            (delayed(_piece) if dask.is_dask_collection(blocks[number]) else _piece)(
                blocks[number], max(start - own[number], 0), end - own[number]
            )
            for number in range(first, last)
            if own[number] < own[number + 1]
        ]

    return [pieces(start, end) for start, end in pairwise(wanted)]


def _column(block: Any) -> NDArray[Any]:
    return check_targets(None, np.asarray(block))


def _piece(block: Any, start: int, end: int) -> NDArray[Any]:
    return _column(block)[start:end]


def _partition(
    block: Any,
    targets: Sequence[NDArray[Any]],
    weights: Sequence[NDArray[Any]] | float | None,
    label_names: NDArray[Any] | None,
    number: int,
) -> tuple[int, Partition]:
    with errors_located(f"in block {number}"):
        features, y = row_by_row(check_features(None, block)), np.concatenate(targets)
        if label_names is None:
            y = as_vector(y, np.float64)
        else:
            y = as_vector(label_names.searchsorted(y), np.int64)
        if isinstance(weights, Sequence):
            return number, Partition(features, y, as_vector(np.concatenate(weights), np.float64))
        shared = None if weights is None else np.full(len(y), weights, dtype=np.float64)
        return number, Partition(features, y, shared)
