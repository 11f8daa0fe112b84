"""Measures the peak memory of one fit against the bound that widestreet promises. Linux only."""

import re
from dataclasses import dataclass
from pathlib import Path

from scipy import sparse

from benchmarks.contenders import Estimator

MB = 2**20
#: The constant of the bound's O(rows · classes) term. Models with no classes count as two.
BYTES_PER_ROW_AND_CLASS = 128
#: Thread stacks, working blocks and code that is paged in, none of which grows with the data.
FIXED_MB = 8


@dataclass(frozen=True)
class Memory:
    peak_mb: float
    bound_mb: float


def size_mb(array):
    parts = (array.data, array.indices, array.indptr) if sparse.issparse(array) else (array,)
    return sum(part.nbytes for part in parts) / MB


def status_mb(field):
    kilobytes = re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())[1]
    return int(kilobytes) / 1024


def measure(problem, cache_mb=100):
    contender = Estimator(problem, "widestreet", cache_size=cache_mb)
    Path("/proc/self/clear_refs").write_text("5")  # Starts this process's peak afresh.
    before = status_mb("VmRSS")
    contender.fit()
    peak = status_mb("VmHWM") - before

    model = contender.model
    model_mb = size_mb(model.support_vectors_) + size_mb(model.dual_coef_)
    classes = len(model.classes_) if hasattr(model, "classes_") else 2
    rows_mb = len(problem.y) * classes * BYTES_PER_ROW_AND_CLASS / MB
    return Memory(peak, 2 * size_mb(problem.x) + cache_mb + model_mb + rows_mb + FIXED_MB)
