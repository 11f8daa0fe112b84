"""The solver's questions as tasks.

A task's result depends on its arguments alone, among which is the last one's. So if a worker is
lost, Dask repeats its partitions' tasks elsewhere, and the fit goes on with the same numbers.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any
from uuid import uuid4

import dask
from dask.delayed import delayed
from dask.utils import funcname

from .. import _native
from .._partitions import NO_NOTES, Message, Partition, errors_located

# The answers that one task, or the client, adds up.
_FAN_IN = 8

_Step = tuple[Message, Message]
"""A partition's answer and notes."""


class Cluster:
    """Partitions on the workers, with the latest step of each."""

    def __init__(self, partitions: list[Any], n_jobs: int) -> None:
        """Take persisted, delayed partitions."""
        # Futures need one message where a delayed value needs two, and latency is most of a trip.
        held = [partition.dask[partition.key] for partition in partitions]
        self._client = getattr(held[0], "client", None) if held else None
        self._partitions = held if self._client else dask.compute(*partitions)
        self._n_jobs = n_jobs
        self._steps: Sequence[Any] = []
        self.round_trips = 0
        self.bytes_moved = 0
        """The questions to all partitions, and their answers."""

    def ask(self, question: Message, needs_notes: bool) -> Message:
        """Put a question to all partitions, in one round trip."""
        count = len(self._partitions)
        earlier = self._steps if needs_notes else [None] * count
        step = partial(_step, question=question, n_jobs=self._n_jobs)
        self._steps = self._map(step, self._partitions, earlier)
        # Only answers may travel, so they are taken out where their notes are.
        answers = self._map(_answer_of, self._steps)
        while len(answers) > _FAN_IN:
            starts = range(0, len(answers), _FAN_IN)
            answers = self._map(_add, [answers[start : start + _FAN_IN] for start in starts])
        answer, size = _add(self._client.gather(answers) if self._client else answers)
        self.round_trips += 1
        self.bytes_moved += size + count * question.nbytes
        return answer

    def abandon(self) -> None:
        """Free the workers' memory, which the traceback of a failed fit would hold on to."""
        if self._client:
            self._client.cancel(self._partitions)

    def _map(self, function: Callable[..., Any], *arguments: Sequence[Any]) -> list[Any]:
        """Futures or, without a client, values."""
        if self._client:
            # The tasks form a group of their own. Dask takes a group that has outgrown its inputs
            # for the start of a graph, and deals it out with no regard to where the rows are.
            group = f"{funcname(function)}-{uuid4().hex}"
            keys = [(group, number) for number in range(len(arguments[0]))]
            return list(self._client.map(function, *arguments, key=keys))
        calls = (delayed(partial(function, *row))() for row in zip(*arguments, strict=True))
        return list(dask.compute(*calls))


def _step(
    numbered: tuple[int, Partition], last: _Step | None, question: Message, n_jobs: int
) -> _Step:
    number, partition = numbered
    with errors_located(f"in block {number}"):
        return partition.answer(question, NO_NOTES if last is None else last[1], n_jobs)


def _answer_of(step: _Step) -> tuple[Message, int]:
    return step[0], step[0].nbytes


def _add(sized: list[tuple[Message, int]]) -> tuple[Message, int]:
    return _native.add_answers(answer for answer, _ in sized), sum(size for _, size in sized)
