"""Leaks, copies and the bound on the cache."""

import contextlib
import ctypes
import gc
import pickle
import platform
import sys
from pathlib import Path

import numpy as np
import pytest
from benchmarks import memory, race
from benchmarks.cases import Problem
from scipy import sparse

from tests.support import EVERY_ESTIMATOR, noise, printed_by, quick
from widestreet import SVC, AutoSVC, LinearSVC, SGDClassifier

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="asks glibc and /proc")


class Mallinfo(ctypes.Structure):
    _fields_ = (("counts", ctypes.c_size_t * 10),)


def bytes_in_use():
    """What malloc has handed out, from its heaps and as mappings, and Python's small objects."""
    gc.collect()
    getattr(sys, "_clear_internal_caches", sys._clear_type_cache)()
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = Mallinfo
    counts = mallinfo().counts
    return counts[7] + counts[4] + 16 * sys.getallocatedblocks()


def leaks(work, repeats=25):
    """Whether each repeat keeps even one object. Caches fill, so any flat stretch clears it."""
    gc.freeze()  # Or each collection would visit all that other tests have made.
    try:
        for _ in range(20):
            before = bytes_in_use()
            for _ in range(repeats):
                work()
            if bytes_in_use() - before < 8 * repeats:
                return False
        return True
    finally:
        gc.unfreeze()


def test_a_leak_of_one_object_is_seen():
    kept = []
    assert leaks(lambda: kept.append(object()))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("estimator", EVERY_ESTIMATOR)
def test_nothing_leaks(estimator):
    model, x, y = quick(estimator)
    model.set_params(n_jobs=1)  # Each thread's cache in malloc takes thousands of fits to fill.

    def work():
        # New arrays each time, so that a reference that is kept to one shows.
        pickle.loads(pickle.dumps(model.fit(x.copy(), y.copy()))).predict(x.copy())
        for fail in (lambda bad: model.fit(bad, y), model.predict):
            with contextlib.suppress(ValueError):
                fail(x * np.inf)
                pytest.fail("an infinity was accepted")

    assert not leaks(work)


def status_bytes(field):
    return 1024 * int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0])


def peak_growth(work):
    """The most bytes by which the process grows during `work`."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = status_bytes("VmRSS")
    work()
    return status_bytes("VmHWM") - before


FORMS = {"f64": np.asarray, "f32": np.float32, "CSR": sparse.csr_array}


@pytest.fixture(scope="module")
def large():
    x = np.random.default_rng(0).random((40_000, 200)) - 0.5
    return x, x[:, 0] > 0


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("form", FORMS)
def test_row_major_input_is_not_copied(form, large):
    x, y = FORMS[form](large[0]), large[1]
    # The smallest copy would be the values in f32.
    limit, kernel = 4 * large[0].size / 2, SVC(n_jobs=1).fit(large[0][:50], y[:50])
    for linear in (LinearSVC(max_iter=1, n_jobs=2), SGDClassifier(max_iter=1, n_jobs=2)):
        assert peak_growth(lambda it=linear: it.fit(x, y).predict(x)) < limit
    assert peak_growth(lambda: kernel.predict(x)) < limit
    assert peak_growth(lambda: x.astype(np.float32)) > limit


def test_cache_size_bounds_the_memory():
    x, y = noise(5000, features=128)  # Its kernel matrix takes 100 MB in f32.
    used = race.isolated(memory.measure, Problem("SVC", {"C": 1}, x, y, x[:1]), 16)
    assert used.peak_mb <= used.bound_mb < 45


@pytest.mark.parametrize(("limit", "field"), [("RLIMIT_AS", "VmSize"), ("RLIMIT_DATA", "VmData")])
def test_the_default_cache_keeps_to_the_limits_of_the_process(limit, field):
    code = f"""
import resource
from tests.support import noise
from tests.test_memory import peak_growth, status_bytes
from widestreet import SVC

x, y = noise(9000, features=128)  # Its kernel matrix takes 324 MB in f32.
SVC().fit(x[:2000], y[:2000])
resource.setrlimit(resource.{limit}, (status_bytes("{field}") + (240 << 20), -1))
print(peak_growth(lambda: SVC().fit(x, y)) >> 20)
"""
    assert int(*printed_by(code)) < 150


def test_only_a_worker_process_takes_a_share_of_the_memory():
    code = """
import sys
from unittest.mock import Mock
from joblib import Parallel, delayed

def shares():
    sys.argv = ["widestreet"]  # Which puts off the import of the module that decides.
    from widestreet import _native
    _native.share_memory = Mock()
    from widestreet import SVC
    return _native.share_memory.call_count

print(*Parallel(2)([delayed(shares)()]), shares())
"""
    assert printed_by(code) == ["1", "0"]


@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_a_tiny_pair_of_classes_takes_little_memory():
    k, model = 300, SVC(n_jobs=1)
    x, y = noise(k, features=2)[0], np.arange(k)
    model.fit(x[:9], y[:9])
    assert peak_growth(lambda: model.fit(x, y)) < 600 * k * (k - 1) / 2


@pytest.mark.filterwarnings("ignore:AutoSVC. the budget ran out")
def test_the_automatic_model_keeps_no_value_for_each_row_and_pair_of_classes():
    k, n_rows = 120, 6000
    x, y = noise(n_rows, features=2)[0], np.arange(n_rows) % k
    model = AutoSVC(n_jobs=1, budget=1e-3, cache_size=10)
    values_of_a_fold = 8 * (n_rows // 5) * k * (k - 1) // 2
    assert peak_growth(lambda: model.fit(x, y)) < values_of_a_fold
