"""Checks that the command's defaults cope with svmguide1, the unscaled set of LIBSVM's guide."""

import json
import subprocess
import sysconfig
import tempfile
from pathlib import Path

MIN_ACCURACY = 0.965


def command(*arguments):
    """Run this environment's `widestreet` command, and return its standard output."""
    program = Path(sysconfig.get_path("scripts")) / "widestreet"
    return subprocess.check_output([program, *arguments], encoding="utf-8")


def svmguide1_accuracy(folder):
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch) / "svmguide1.model"
        command("train", folder / "libsvm" / "svmguide1", "-o", model)
        scores = command("evaluate", model, folder / "libsvm" / "svmguide1.t", "--json")
    return json.loads(scores)["accuracy"]
