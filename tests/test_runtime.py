"""Threads and processes."""

import multiprocessing
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.datasets import dump_svmlight_file
from threadpoolctl import threadpool_limits

from tests.support import noise, outputs, printed_by, problem
from widestreet import SVC, LinearSVC, OneClassSVM, SGDClassifier, SGDOneClassSVM, load

needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
needs_cores = pytest.mark.skipif(joblib.cpu_count() < 2, reason="needs two cores")


def thread_times():
    tasks = Path("/proc/self/task").iterdir()
    return {task.name: int((task / "schedstat").read_text().split()[0]) for task in tasks}


def busy_threads(**settings):
    """Count the threads that do a fair share of a fit's work."""
    x, y = noise(6000)
    before = thread_times()
    SVC(**settings).fit(x, y)
    spent = [total - before.get(thread, 0) for thread, total in thread_times().items()]
    return sum(share > max(spent) / 8 for share in spent)


def uses_several_cores():
    """On a busy machine a thread may get too few turns in one short fit."""
    return any(busy_threads() >= 2 for _ in range(20))


def in_forked_child(function):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(function).get(timeout=60)


@pytest.fixture
def no_thread_limit(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)


@needs_proc
@needs_cores
@pytest.mark.usefixtures("no_thread_limit")
class TestThreadLimits:
    def test_the_default_uses_several_cores(self):
        assert uses_several_cores()

    def test_n_jobs(self):
        assert busy_threads(n_jobs=1) == 1

    def test_omp_num_threads(self, monkeypatch):
        monkeypatch.setenv("OMP_NUM_THREADS", "1")
        assert busy_threads() == 1

    def test_threadpoolctl(self):
        with threadpool_limits(1):
            assert busy_threads() == 1
        with threadpool_limits(1, user_api="blas"):
            assert uses_several_cores()

    def test_threadpoolctl_before_any_estimator_is_imported(self):
        code = """
import widestreet, threadpoolctl
with threadpoolctl.threadpool_limits(1):
    print(widestreet._native.default_threads())
print(widestreet._native.default_threads() > 1)
"""
        assert printed_by(code) == ["1", "True"]

    def test_joblib_workers(self):
        with joblib.parallel_config("loky", inner_max_num_threads=1):
            assert joblib.Parallel(2)([joblib.delayed(busy_threads)()]) == [1]

    def test_a_child_forked_after_a_fit_uses_several_cores(self):
        busy_threads()
        assert in_forked_child(uses_several_cores)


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


def ran_beside(call, native_name):
    """Whether another thread could run while `call` was inside the native function of this name."""
    inside, seen, done = [False], threading.Event(), threading.Event()

    def trace(frame, event, function):
        if event.startswith("c_") and function.__name__ == native_name:
            inside[0] = event == "c_call"

    def watch():
        while not done.wait(0.001):
            if inside[0]:
                seen.set()

    watcher, interval = threading.Thread(target=watch), sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Only a thread that gives up the GIL loses it.
    watcher.start()
    sys.setprofile(trace)
    try:
        return any((call(), seen.is_set())[1] for _ in range(200))
    finally:
        sys.setprofile(None)
        done.set()
        watcher.join()
        sys.setswitchinterval(interval)


@pytest.mark.parametrize(
    ("model", "fit", "predict"),
    [(SVC(), "fit", "predict"), (SGDClassifier(), "fit_sgd", "linear_winners")],
    ids=["kernel", "linear"],
)
def test_the_gil_is_released(model, fit, predict):
    (x, y), (rows, _) = noise(1000), noise(20_000)
    assert ran_beside(lambda: model.fit(x, y), fit)
    assert ran_beside(lambda: model.predict(rows), predict)
    assert not ran_beside(lambda: sorted(range(20_000)), "sorted")


@needs_proc
def test_a_forked_child_opens_a_file_that_is_parsed_on_threads(run):
    dump_svmlight_file(*noise(100), "rows", zero_based=False)
    run("svm-train rows model")
    assert load("model").n_features_in_ == 20
    assert in_forked_child(partial(load, "model")).n_features_in_ == 20


def test_many_threads_share_a_first_prediction(estimator):
    x, y, _ = problem(estimator, rows=600)
    fitted = estimator().fit(x, y)
    expected, start = (fitted.predict(x), outputs(fitted, x)), threading.Barrier(6)

    def predict(model):
        start.wait()
        return model.predict(x), outputs(model, x)

    with ThreadPoolExecutor(6) as pool:
        for _ in range(3):
            unpacked = pickle.loads(pickle.dumps(fitted))
            for result in pool.map(predict, [unpacked] * 6):
                assert all(map(np.array_equal, result, expected))


@pytest.mark.parametrize("estimator", [SVC, OneClassSVM, LinearSVC, SGDClassifier, SGDOneClassSVM])
def test_a_prediction_is_of_one_fit_while_another_thread_refits(estimator):
    x, y, _ = problem(SVC)
    model = estimator(random_state=0) if "SGD" in estimator.__name__ else estimator()

    class RefitsWhenRead:
        """Has the other fit end at the worst moment: within the prediction."""

        def __array__(self, dtype=None, copy=None):
            model.fit(x + 3, np.array(["a", "b"])[y % 2])
            return x

    for method in ("predict", "decision_function"):
        expected = getattr(model.fit(x, y), method)(x)
        assert_array_equal(getattr(model, method)(RefitsWhenRead()), expected)
        assert not np.array_equal(getattr(model, method)(x), expected)


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)


def test_a_fit_in_a_daemon_thread_holds_up_neither_predictions_nor_the_exit():
    done = run_python("""if True:
        import threading, time
        import numpy as np
        from widestreet import load, SVC
        x = np.random.default_rng(0).normal(size=(300_000, 4))
        model = SVC().fit(x[:500], x[:500, 0] > 0)
        endless = SVC(C=1e9, tol=1e-9).fit
        fit = threading.Thread(target=endless, args=(x, np.arange(len(x)) % 9), daemon=True)
        started = time.process_time()
        fit.start()
        while time.process_time() < started + 0.3:
            time.sleep(0.01)
        print(len(model.predict(x[:20_000])), fit.is_alive())
    """)
    assert (done.returncode, done.stdout, done.stderr) == (0, "20000 True\n", "")


def test_indices_that_change_under_a_fit_give_an_ordinary_error():
    x, y = noise(100)
    rows = sparse.csr_array(x)

    class SpoilsTheRows:
        """The progress bar is drawn while the fit runs."""

        def isatty(self):
            return True

        def write(self, text):
            if text == "\r":
                rows.indices[:] = 10**9

        def flush(self):
            pass

    endless = SGDClassifier(tol=None, max_iter=10**9, verbose=1)
    with redirect_stderr(SpoilsTheRows()), pytest.raises(RuntimeError, match="another thread"):
        endless.fit(rows, y)
