"""The solver's questions as tasks.

A task's result depends on its arguments alone, among which is the last one's. So if a worker is
lost, Dask repeats its partitions' tasks elsewhere, and the fit goes on with the same numbers.
"""

from typing import Any

import dask
from dask.delayed import delayed

from .._features import as_vector
from .._partitions import NO_NUMBERS, Answer, Numbers, Partition, add_answers, errors_located

# The answers that one task, or the client, adds up.
_FAN_IN = 8

_Step = tuple[Answer, Numbers]


class Cluster:
    """Partitions on the workers, with the latest step of each."""

    def __init__(self, partitions: list[Any], n_jobs: int) -> None:
        self._partitions = partitions
        self._n_jobs = n_jobs
        self._steps: list[Any] = []
        self.round_trips = 0
        self.bytes_moved = 0
        """The questions to all partitions, and their answers."""

    def ask(self, question: Numbers, needs_notes: bool) -> Answer:
        """Put a question to all partitions, in one round trip."""
        earlier = self._steps if needs_notes else [None] * len(self._partitions)
        steps = [
            delayed(_step)(partition, last, question, self._n_jobs)
            for partition, last in zip(self._partitions, earlier, strict=True)
        ]
        # Only answers may travel, so they are taken out where their notes are.
        answers = [delayed(_answer_of)(step) for step in steps]
        while len(answers) > _FAN_IN:
            starts = range(0, len(answers), _FAN_IN)
            answers = [delayed(_add)(*answers[start : start + _FAN_IN]) for start in starts]
        self._steps, answers = dask.persist(steps, answers, optimize_graph=False)
        answer, size = _add(*dask.compute(*answers, optimize_graph=False))
        self.round_trips += 1
        self.bytes_moved += size + len(steps) * question.nbytes
        return Answer(as_vector(answer.sums, float), answer.records)


def _step(
    numbered: tuple[int, Partition], last: _Step | None, question: Numbers, n_jobs: int
) -> _Step:
    number, partition = numbered
    with errors_located(f"in block {number}"):
        return partition.answer(question, NO_NUMBERS if last is None else last[1], n_jobs)


def _answer_of(step: _Step) -> tuple[Answer, int]:
    return step[0], step[0].sums.nbytes + step[0].records.nbytes


def _add(*sized: tuple[Answer, int]) -> tuple[Answer, int]:
    return add_answers(answer for answer, _ in sized), sum(size for _, size in sized)
