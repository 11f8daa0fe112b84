"""Times the Rust library, through the example `refit`."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from scipy import sparse

import widestreet
from benchmarks.sweep.trial import REPEAT_RUNS, REPEAT_SECONDS


def best_time(job, model, problem, programs):
    """Time "fit" with the settings of a fitted `model`, or its "predict" on the test rows."""
    x = problem.x if job == "fit" else problem.x_test
    arrays = {"y": problem.y.astype(float), "weights": problem.weights}
    if sparse.issparse(x):
        arrays |= {"starts": x.indptr, "columns": x.indices, x.dtype.name: x.data}
    else:
        arrays[x.dtype.name] = x
    with tempfile.TemporaryDirectory() as folder:
        widestreet.save(model, Path(folder, "model"))
        for name, array in arrays.items():
            if array is not None:
                np.ascontiguousarray(array).tofile(Path(folder, name))
        command = [programs.refit, job, folder, str(REPEAT_SECONDS), str(REPEAT_RUNS)]
        return float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
