"""Ctrl-C. Time is the process's own CPU time, which other work on the machine doesn't change."""

import signal
import time

import numpy as np
import pytest

from tests.support import noise
from widestreet import SVC, AutoSVC

pytestmark = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a CPU timer")


def assert_stops(call, threads=1, after=0.1):
    """Raise KeyboardInterrupt as Ctrl-C does, and allow each thread another 0.2 s."""
    handler = signal.signal(signal.SIGPROF, signal.default_int_handler)
    started = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, after)
    try:
        with pytest.raises(KeyboardInterrupt):
            call()
        assert time.process_time() - started < after + 0.2 * threads
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler)


@pytest.fixture(scope="module")
def slow():
    return noise(100_000, features=50)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_fit_stops(estimator, n_jobs, slow):
    assert_stops(lambda: estimator(n_jobs=n_jobs).fit(*slow), n_jobs)


def test_a_fit_of_many_classes_stops():
    x, _ = noise(6000)
    assert_stops(lambda: SVC(n_jobs=2).fit(x, np.arange(6000) % 2000), threads=2)


def test_a_prediction_stops(slow):
    x, y = slow
    model = SVC(n_jobs=1).fit(x[:3000], y[:3000])
    assert_stops(lambda: model.decision_function(np.broadcast_to(x[0], (1_000_000, 50))))


def test_the_automatic_model_stops():
    model, (x, y) = AutoSVC(n_jobs=1), noise(3000)
    assert_stops(lambda: model.fit(x, y))
    assert not hasattr(model, "best_estimator_")
