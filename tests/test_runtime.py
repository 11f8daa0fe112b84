"""Threads, processes, signals and memory."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pytest
from benchmarks import memory, race
from benchmarks.cases import Problem
from numpy.testing import assert_array_equal

from tests.support import noise, outputs, problem
from widestreet import SVC

needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
needs_cores = pytest.mark.skipif(joblib.cpu_count() < 2, reason="needs two cores")


def thread_times():
    tasks = Path("/proc/self/task").iterdir()
    return {task.name: int((task / "schedstat").read_text().split()[0]) for task in tasks}


def busy_threads(**settings):
    """Count the threads that do a fair share of a fit's work."""
    x, y = noise(8000)
    before = thread_times()
    SVC(**settings).fit(x, y)
    spent = [total - before.get(thread, 0) for thread, total in thread_times().items()]
    return sum(share > max(spent) / 8 for share in spent)


def in_child(start_method, function):
    with multiprocessing.get_context(start_method).Pool(1) as pool:
        return pool.apply_async(function).get(timeout=60)


@pytest.fixture
def no_thread_limit(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)


@needs_proc
@needs_cores
@pytest.mark.usefixtures("no_thread_limit")
class TestThreadLimits:
    def test_the_default_uses_several_cores(self):
        assert busy_threads() >= 2

    def test_n_jobs(self):
        assert busy_threads(n_jobs=1) == 1

    def test_omp_num_threads(self, monkeypatch):
        monkeypatch.setenv("OMP_NUM_THREADS", "1")
        assert in_child("spawn", busy_threads) == 1

    def test_joblib_workers(self):
        with joblib.parallel_config("loky", inner_max_num_threads=1):
            assert joblib.Parallel(2)([joblib.delayed(busy_threads)()]) == [1]

    def test_a_child_forked_after_a_fit_uses_several_cores(self):
        busy_threads()
        assert in_child("fork", busy_threads) >= 2


@pytest.mark.parametrize("features", [5, 100])
def test_threads_and_cache_do_not_change_the_model(estimator, features):
    x, y, x_test = problem(estimator, rows=3000, features=features)
    alone, shared = estimator(n_jobs=1, cache_size=4).fit(x, y), estimator(n_jobs=2).fit(x, y)
    assert_array_equal(alone.dual_coef_, shared.dual_coef_)
    assert_array_equal(outputs(alone, x_test), outputs(shared, x_test))


def test_seeded_fits_in_several_threads_are_identical():
    x, y, x_test = problem(SVC, rows=1000)

    def probabilities(seed):
        return SVC(probability=True, random_state=seed).fit(x, y).predict_proba(x_test)

    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(probabilities, [7] * 4):
            assert_array_equal(result, probabilities(7))
    assert not np.array_equal(probabilities(7), probabilities(8))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_fit_releases_the_gil():
    with ThreadPoolExecutor(1) as pool:
        ticks = [time.perf_counter()]
        fit = pool.submit(SVC(C=1e4, max_time=0.8).fit, *noise(20_000))
        while not fit.done():
            time.sleep(0.005)
            ticks.append(time.perf_counter())
    assert fit.result().fit_status_ == 1
    assert np.diff(ticks).max() < 0.3


def stops_promptly(call):
    """A busy machine may delay any one attempt."""
    return any(seconds_to_stop(call) < 0.2 for _ in range(3))


def seconds_to_stop(call):
    """Press Ctrl-C during a call, and return how long it then ran on."""
    pressed = []

    def press():
        pressed.append(time.perf_counter())
        os.kill(os.getpid(), signal.SIGINT)

    timer = threading.Timer(0.4, press)
    # A test run in the background inherits SIGINT as ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            call()
        return time.perf_counter() - pressed[0]
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, handler)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_a_fit(estimator, n_jobs):
    x, y = noise(100_000, features=50)
    assert stops_promptly(lambda: estimator(n_jobs=n_jobs).fit(x, y))


def test_ctrl_c_stops_a_fit_of_many_classes():
    x, _ = noise(6000)
    assert stops_promptly(lambda: SVC().fit(x, np.arange(6000) % 2000))


def test_ctrl_c_stops_a_prediction():
    model = SVC(n_jobs=1).fit(*noise(6000))
    x, _ = noise(1_000_000)
    assert stops_promptly(lambda: model.decision_function(x))


@needs_proc
def test_cache_size_bounds_the_memory():
    x, y = noise(10_000, features=128)  # Its kernel matrix takes 400 MB in f32.
    used = race.isolated(memory.measure, Problem("SVC", {"C": 10}, x, y, x[:1]), 16)
    assert used.peak_mb <= used.bound_mb < 70
