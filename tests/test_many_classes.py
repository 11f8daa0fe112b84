"""Thousands of classes in little memory get an error, and the process lives."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")

SCRIPT = """
import resource, warnings
import numpy as np
from widestreet import SVC, LinearSVC, NuSVC, NystroemSVC, SGDClassifier

def refused(work):
    try:
        work()
    except MemoryError as error:
        return "not enough memory" in str(error)

def leave(spare):
    with open("/proc/self/statm") as sizes:
        limit = int(sizes.read().split()[0]) * resource.getpagesize() + spare
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))

warnings.simplefilter("ignore")
x, y = np.random.default_rng(0).normal(size=(20_000, 2)), np.arange(20_000) % 2000
wide, tall = np.tile(x[:2000], 5000), np.tile(x, (50, 1))
kernel, linear = (kind(n_jobs=1).fit(x[:100], y[:100]) for kind in (SVC, LinearSVC))
hundreds = SVC(n_jobs=1).fit(x[:480], y[:480])
leave(400_000_000)

for model in (
    SVC(),
    SVC(kernel="linear"),
    NuSVC(probability=True),
    NystroemSVC(),
    LinearSVC(multi_class="crammer_singer"),
):
    assert refused(lambda: model.set_params(n_jobs=1).fit(x, y)), model
for model in (LinearSVC(n_jobs=1), SGDClassifier(n_jobs=1)):
    assert refused(lambda: model.fit(wide, y[:2000])), model
for model in (linear, kernel):
    assert refused(lambda: model.decision_function(tall)), model
assert refused(lambda: kernel.set_params(decision_function_shape="ovo").decision_function(x))
assert len(kernel.predict(x[:100])) == 100
leave(10_000_000)
assert refused(lambda: hundreds.predict(x[:1]))
"""


def test_fits_and_predictions_that_need_more_memory_than_is_left_are_refused():
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
