"""A trial is one job that we and our peers are timed on. Its result has a line per interface."""

import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

import numpy as np

from benchmarks.cases import Problem, describe
from benchmarks.sweep.data import Data

PYTHON, RUST, COMMAND = "Python", "Rust", "command"
#: A call is repeated until it has used this many seconds or this many runs; the best run counts.
REPEAT_SECONDS, REPEAT_RUNS = 0.25, 300
#: A peer may take this multiple of our time, or the first of these seconds if that is longer. After
#: the second, it is stopped at the smaller multiple.
PATIENCE, LEAST_PATIENCE, WAITS = 12, 4, (0.5, 2)
LIBRARIES = ["widestreet._classifiers", "sklearn.svm", "sklearnex.svm", "libsvm.svm"]


@dataclass(frozen=True)
class Programs:
    widestreet: Path
    #: The example that times the Rust library.
    refit: Path
    #: The folders that hold LIBSVM's and LIBLINEAR's programs.
    libsvm: Path
    liblinear: Path


@dataclass(frozen=True)
class Ours:
    """Our time for each interface, and what was wrong with our answer."""

    seconds: dict[str, float]
    faults: list[str] = field(default_factory=list)
    #: The multiply-adds that a kernel model calls for.
    arithmetic: float | None = None


@dataclass(frozen=True)
class Peer:
    name: str
    seconds: float
    #: Whether its time is a lower bound: it was stopped then, or it missed the optimum.
    is_bound: bool = False
    #: The time to convert the input, which its callers pay in Python but not in C.
    conversion: float = 0
    #: What a Python program must import to do the job. That counts against our command.
    module: str | None = None

    def through(self, interface):
        if interface == COMMAND and self.module:
            return self.seconds + import_time(self.module)
        return self.seconds + self.conversion * (interface == PYTHON)


@dataclass(frozen=True)
class Trial:
    """Subclasses give `ours`, `peer_names` and `peer`, which each run in a process of their own."""

    name: str
    data: Data
    model: str = "SVC"
    settings: dict = field(default_factory=dict)
    has_weights: bool = False

    job = "fit"

    def describe(self):
        return describe(self.model, self.settings) + ", weights" * self.has_weights

    def problem(self, seed):
        x, y, x_test = self.data.draw(seed, self.model.endswith(("SVR", "Regressor")))
        weights = np.random.default_rng(seed).lognormal(size=len(y)) if self.has_weights else None
        return Problem(self.model, self.settings, x, y, x_test, weights)

    def ours(self, problem, programs) -> Ours:
        raise NotImplementedError

    def peer_names(self):
        raise NotImplementedError

    def peer(self, name, problem, programs, limit) -> Peer | None:
        raise NotImplementedError

    def race_peers(self, problem, programs, ours):
        """Each peer has only as long as the fastest so far took."""
        peers, slowest = [], max(ours.seconds.values())
        limit = min(PATIENCE * slowest, max(LEAST_PATIENCE * slowest, WAITS[1]))
        for name in self.peer_names():
            wait = max(limit, WAITS[0])
            try:
                peer = isolated(self.peer, name, problem, programs, wait)
            except TimeoutError:
                peer = Peer(name, wait, is_bound=True)
            if peer:
                peers.append(peer)
                limit = min(limit, peer.through(PYTHON))
        return peers


def best_time(call, limit=0):
    """Return the best time and the result. A first call that passes `limit` ends the process."""
    times = []
    signal.setitimer(signal.ITIMER_REAL, limit)
    while sum(times) < REPEAT_SECONDS and len(times) < REPEAT_RUNS:
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
        signal.setitimer(signal.ITIMER_REAL, 0)
    return min(times), result


def command_time(programs, *arguments):
    """Return the best time of our command, as a whole process, and its output."""
    command = [programs.widestreet, *arguments]
    return best_time(partial(subprocess.check_output, command, stderr=subprocess.PIPE))


@cache
def import_time(module):
    command = [sys.executable, "-c", f"import {module}"]
    start = partial(subprocess.run, command, check=True)
    # The first may wait for the disk, and leaves the bytecode that an ordinary install has.
    start(env=os.environ | {"PYTHONDONTWRITEBYTECODE": ""})
    return best_time(start)[0]


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def isolated(function, *arguments):
    """Call a function in a process of its own, and raise TimeoutError if its timer ends it."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([*LIBRARIES, "benchmarks.sweep.cases"])
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=send_result, args=(sender, function, arguments))
    process.start()
    sender.close()
    try:
        return receiver.recv()
    except EOFError:
        process.join()
        error = TimeoutError if process.exitcode == -signal.SIGALRM else RuntimeError
        raise error(f"the process ended with {process.exitcode}") from None
    finally:
        process.join()


def send_result(sender, function, arguments):
    warnings.simplefilter("ignore")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Some peers print, and the table goes there.
    sender.send(function(*arguments))
