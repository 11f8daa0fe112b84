"""Trains and scores a model with the installed package: by its command, and then in Python.

Usage: python scripts/check_installed.py EXAMPLES_FOLDER
"""

import json
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import numpy as np

import widestreet

MIN_ACCURACY = 0.85

package, scripts = Path(widestreet.__file__).parent, Path(sysconfig.get_path("scripts"))
assert package.is_relative_to(sysconfig.get_path("platlib")), f"{package} is not installed"
assert (package / "py.typed").is_file()
assert (package / "_native.pyi").is_file()
train, test = (Path(sys.argv[1]) / f"zones-{part}.csv" for part in ("train", "test"))

with tempfile.TemporaryDirectory() as folder:
    model = Path(folder) / "zones.model"
    subprocess.run([scripts / "widestreet", "train", train, "-o", model], check=True)
    scores = subprocess.check_output([scripts / "widestreet", "evaluate", model, test, "--json"])
    assert json.loads(scores)["accuracy"] >= MIN_ACCURACY, scores
    widestreet.load(model)

x = np.random.default_rng(0).normal(size=(400, 2))
y = np.hypot(*x.T) > 1
assert widestreet.SVC().fit(x[:300], y[:300]).score(x[300:], y[300:]) >= MIN_ACCURACY
print(f"widestreet {widestreet.__version__} works from {package}")
