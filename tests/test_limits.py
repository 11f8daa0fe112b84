"""Input past a limit is refused, and a save that fails loses nothing."""

import subprocess
import sys

import numpy as np
import pytest
from scipy.sparse import csr_array

import widestreet as ws


@pytest.mark.filterwarnings("ignore:The number of unique classes")
@pytest.mark.parametrize(
    "classifier",
    [ws.SVC(), ws.NuSVC(), ws.LinearSVC(), ws.SGDClassifier(), ws.SVCCV()],
    ids=lambda classifier: type(classifier).__name__,
)
def test_a_class_for_each_row_is_refused(classifier):
    x = np.random.default_rng(0).normal(size=(50_000, 2))
    with pytest.raises(ValueError, match=r"[45]0000 classes, and the limit is 2000"):
        classifier.fit(x, np.arange(len(x)))


def test_the_largest_index_suits_a_kernel_and_is_refused_for_weights():
    width = 2**63 - 1
    x = csr_array(([1.0, 2.0], [5, width - 1], [0, 1, 2]), shape=(2, width))
    assert ws.SVC().fit(x, [0, 1]).predict(x).tolist() == [0, 1]
    for linear in (ws.LinearSVC(), ws.LinearSVR(), ws.SGDClassifier()):
        with pytest.raises(ValueError, match="the limit is 134217728"):
            linear.fit(x, [0, 1])


SAVE_WITH_LITTLE_ROOM = """
import resource, signal, sys, widestreet
model = widestreet.load(sys.argv[1])
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
try:
    widestreet.save(model, sys.argv[1])
except OSError as error:
    print(error, flush=True)
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
widestreet.save(model, sys.argv[1])
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it has no limit on the size of files")
def test_a_full_disk_or_a_kill_in_the_middle_of_saving_leaves_the_old_model(tmp_path):
    path = tmp_path / "model"
    ws.save(ws.SVC().fit([[0.0], [1.0]], [0, 1]), path)
    before = path.read_bytes()
    line = [sys.executable, "-c", SAVE_WITH_LITTLE_ROOM, path]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    assert "File too large" in done.stdout
    assert done.returncode < 0
    assert path.read_bytes() == before
