"""Rows in partitions, which answer the solver's questions; and a ``numpy.memmap`` as such."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from . import _native
from ._features import as_vector, to_native

Message: TypeAlias = NDArray[np.uint8]
"""A question, an answer or notes, which only the library reads."""
NO_NOTES: Message = np.empty(0, np.uint8)

# A mapped array is read in blocks if it has this many values, of which a block has that many.
_MIN_MAPPED_VALUES = 1 << 23
_BLOCK_VALUES = 1 << 21
# Next to a row of this many bytes, what a fit in place holds for it is little.
_WIDE_ROW_BYTES = 2048


Ask: TypeAlias = Callable[[Message, bool], Message]
"""Puts a question to all partitions. Its flag says whether they need their notes."""


class Partition(NamedTuple):
    """Checked features in the layout that is read in place, with their native targets."""

    features: Any
    targets: NDArray[Any]
    weights: NDArray[np.float64] | None

    def answer(
        self, question: Message, notes: Message, n_jobs: int | None
    ) -> tuple[Message, Message]:
        """The answer, and the notes for the next question."""
        # An array that has crossed the network may not be aligned.
        weights = None if self.weights is None else as_vector(self.weights, np.float64)
        answer, new_notes = _native.answer(
            to_native(self.features),
            as_vector(self.targets, self.targets.dtype),
            weights,
            question,
            notes,
            n_jobs,
        )
        return answer, notes if new_notes is None else new_notes


def row_by_row(features: Any) -> Any:
    """Checked features as floats, with each row's values side by side and in order."""
    if not sp.issparse(features):
        return as_vector(features, np.float32 if features.dtype == np.float32 else np.float64)
    if not features.has_canonical_format:
        features = features.astype(np.float64)
        features.sum_duplicates()
    return features


@contextmanager
def errors_located(place: str) -> Iterator[None]:
    """Say where the rows are that an error numbers from zero."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None


def is_read_in_blocks(X: Any) -> bool:
    """Whether `X` is a large mapped array that a fit in place would copy or much add to."""
    if not (isinstance(X, np.memmap) and X.ndim == 2 and X.size >= _MIN_MAPPED_VALUES):
        return False
    is_native = X.dtype in (np.float32, np.float64) and X.flags.aligned and X.flags.c_contiguous
    return not is_native or X.strides[0] < _WIDE_ROW_BYTES


@contextmanager
def mapped_blocks(whole: Partition, n_jobs: int | None) -> Iterator[Ask]:
    """Ask blocks of `whole` in turn. Only one is in memory at a time: the notes are on disk."""
    n_rows, n_columns = whole.features.shape
    for name, values in (("targets", whole.targets), ("weights", whole.weights)):
        if values is not None and len(values) != n_rows:
            raise ValueError(f"expected {n_rows} {name}, one for each row, but got {len(values)}")
    length = _BLOCK_VALUES // (n_columns + 8) + 1

    def ask_block(start: int, question: Message, needs_notes: bool) -> Message:
        rows = slice(start, start + length)
        weights = None if whole.weights is None else whole.weights[rows]
        block = Partition(row_by_row(whole.features[rows]), whole.targets[rows], weights)
        notes = spill.read(start) if needs_notes else NO_NOTES
        with errors_located(f"counting from row {start}"):
            answer, new_notes = block.answer(question, notes, n_jobs)
        if new_notes is not notes:
            spill.write(start, new_notes)
        return answer

    def ask(question: Message, needs_notes: bool) -> Message:
        starts = range(0, n_rows, length)
        return _native.add_answers(ask_block(start, question, needs_notes) for start in starts)

    # The file has no name, so nothing is left of it however the process ends.
    with tempfile.TemporaryFile() as file:
        spill = _SpillFile(file)
        yield ask


class _SpillFile:
    """The latest notes of each block, in one file."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._end = file, 0
        self._places: dict[int, tuple[int, int, int]] = {}
        """A block's offset, room and size, in bytes."""

    def write(self, block: int, notes: Message) -> None:
        offset, room, _ = self._places.get(block, (0, 0, 0))
        if notes.nbytes > room:
            offset, room = self._end, notes.nbytes
            self._end += room
        self._places[block] = offset, room, notes.nbytes
        self._file.seek(offset)
        self._file.write(notes.data)

    def read(self, block: int) -> Message:
        offset, _, size = self._places[block]
        self._file.seek(offset)
        return np.frombuffer(self._file.read(size), np.uint8)
