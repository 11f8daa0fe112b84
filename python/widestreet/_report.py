"""How a fit is going, and how it ended."""

import sys
import time
import warnings
from types import TracebackType
from typing import NamedTuple, Self


class Report(NamedTuple):
    """How a solve ended. For several classes it covers all pairs together."""

    status: str
    """``"converged"``, ``"iteration_limit"``, ``"time_limit"`` or ``"stalled"``."""
    iterations: int
    objective: float
    """The value of the dual problem, which the solver minimises; for a linear one, the primal."""
    gap: float
    """An upper bound on the violation of the KKT conditions, in the units of ``tol``; for a linear
    estimator, on the relative duality gap."""
    message: str
    """What happened and, unless the solver converged, what to change."""
    solver: str = "unknown"
    """``"smo"``, ``"newton"``, ``"coordinate_descent"``, ``"proximal_newton"`` or ``"sgd"``;
    ``"mixed"`` if the classes needed different ones, and ``"unknown"`` if a file doesn't say."""


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the line that called into this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("widestreet."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


class ProgressBar:
    """A line that is redrawn in a terminal or notebook. A log gets only the summary."""

    WIDTH = 30

    def __init__(self, title: str) -> None:
        in_notebook = "ipykernel" in sys.modules
        # Notebooks show the error stream as an alarm.
        self._stream = sys.stdout if in_notebook else sys.stderr
        self._redraws = in_notebook or (self._stream is not None and self._stream.isatty())
        self._title = title
        self._started = time.perf_counter()
        self._drawn = ""

    def __enter__(self) -> Self:
        self.show(0.0)
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if self._drawn:
            print(file=self._stream, flush=True)

    def show(self, done: float) -> None:
        if self._redraws:
            self._draw(done, "")

    def finish(self, report: Report) -> None:
        status = report.status.replace("_", " ")
        self.end(f"{status} after {report.iterations:,} iterations")

    def end(self, summary: str) -> None:
        self._draw(1.0, f", {summary}")

    def _draw(self, done: float, summary: str) -> None:
        bar = "#" * int(done * self.WIDTH)
        seconds = time.perf_counter() - self._started
        line = f"{self._title} [{bar:-<{self.WIDTH}}] {done:4.0%} {seconds:.1f} s{summary}"
        print("\r" if self._drawn else "", line, sep="", end="", file=self._stream, flush=True)
        self._drawn = line
