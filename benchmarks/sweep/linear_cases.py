"""The trials of models that are a weight vector."""

from benchmarks.sweep.command_trials import Command
from benchmarks.sweep.data import Data
from benchmarks.sweep.kernel_trials import Fit

TRIALS = [
    Fit("linear-kernel", Data(5000), settings={"kernel": "linear"}),
    Command("liblinear-train", Data(50_000), job="liblinear-train"),
]
