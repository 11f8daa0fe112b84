"""The trials of models that are a weight vector. Most move one thing away from `LinearSVC()`."""

import numpy as np

from benchmarks.sweep.command_trials import Command
from benchmarks.sweep.data import Data
from benchmarks.sweep.kernel_trials import Fit
from benchmarks.sweep.linear_trials import Apply, Approximate, Descend, Solve

USUAL, WIDE, SEPARABLE = Data(30_000), Data(3000, 500), Data(10_000, 50, spread=3)
RARE = Data(50_000, imbalance=1000)
TEXT, TOPICS = Data(10_000, 100_000, words=100), Data(4000, 30_000, 20, words=100)
HINGE, L1, JOINT = {"loss": "hinge"}, {"penalty": "l1"}, {"multi_class": "crammer_singer"}
SQUARED = {"loss": "squared_epsilon_insensitive"}
KERNEL = {"kernel": "linear"}

TRIALS = [
    *(Solve(f"linear-rows-{rows}", Data(rows)) for rows in (50, 2000)),
    Solve("linear-rows-500000", Data(500_000, 8)),
    Solve("linear-features-2", Data(100_000, 2)),
    Solve("linear-features-500", WIDE),
    Solve("linear-features-1000", Data(4000, 1000)),
    Solve("linear-features-100000", Data(50, 100_000, test_rows=1)),
    Solve("linear-classes-10", Data(6000, 20, 10)),
    Solve("linear-classes-200", Data(3000, 20, 200)),
    Solve("linear-imbalance", RARE),
    *(Solve(f"linear-c-{c:g}", USUAL, settings={"C": c}) for c in (1e-3, 1e5)),
    Solve("linear-raw", Data(10_000, raw=True)),
    Solve("linear-f32", Data(20_000, 50, dtype=np.float32)),
    Solve("linear-weights", USUAL, has_weights=True),
    Solve("linear-one-thread", USUAL, has_one_thread=True),
    Solve("linear-sparse", TEXT),
    Solve("linear-sparse-c-0.001", TEXT, settings={"C": 1e-3}),
    Solve("linear-sparse-narrow", Data(30_000, 1000, words=20), settings={"C": 10}),
    Solve("linear-sparse-classes", TOPICS),
    Solve("hinge", USUAL, settings=HINGE),
    Solve("hinge-c-0.001", WIDE, settings=HINGE | {"C": 1e-3}),
    Solve("hinge-separable", SEPARABLE, settings=HINGE | {"C": 1e5}),
    Solve("hinge-balanced", RARE, settings=HINGE | {"class_weight": "balanced"}),
    Solve("hinge-sparse", TEXT, settings=HINGE),
    Solve("l1", USUAL, settings=L1),
    Solve("l1-separable", SEPARABLE, settings=L1),
    Solve("l1-wide", Data(200, 5000), settings=L1 | {"C": 0.1}),
    Solve("l1-sparse", TEXT, settings=L1),
    Solve("l1-one-hot", Data(20_000, 1000, categorical=10), settings=L1),
    Solve("hinge-one-hot", Data(20_000, 10_000, categorical=10), settings=HINGE),
    Solve("crammer-singer", Data(3000, 20, 10), settings=JOINT),
    Solve("crammer-singer-sparse", TOPICS, settings=JOINT),
    Solve("linear-svr", USUAL, "LinearSVR"),
    Solve("linear-svr-squared", WIDE, "LinearSVR", SQUARED),
    Solve("linear-svr-sparse", TEXT, "LinearSVR"),
    Fit("linear-kernel", Data(5000), settings=KERNEL),
    Fit("linear-kernel-wide", Data(1000, 2000), settings=KERNEL),
    Fit("linear-kernel-classes", Data(3000, 20, 30), settings=KERNEL),
    Fit("linear-kernel-sparse", Data(3000, 100_000, words=100), settings=KERNEL),
    Fit("linear-kernel-svr", Data(3000), "SVR", KERNEL),
    Fit("linear-kernel-nu-svc", Data(4000, spread=2), "NuSVC", KERNEL | {"nu": 0.7}),
    Fit("linear-kernel-nu-svr", Data(2000), "NuSVR", KERNEL),
    Fit("linear-kernel-one-class", Data(4000, 10_000, words=50), "OneClassSVM", KERNEL),
    Descend("sgd-small", Data(100)),
    Descend("sgd-rows-500000", Data(500_000, 8)),
    Descend("sgd-wide-f32", Data(3000, 1000, dtype=np.float32)),
    Descend("sgd-classes", Data(5000, 20, 50)),
    Descend("sgd-sparse", TEXT),
    Descend("sgd-regression", USUAL, "SGDRegressor", has_weights=True),
    Approximate("landmarks", Data(10_000), settings={"n_components": 300}),
    Approximate("landmarks-svr", Data(10_000), "NystroemSVR", {"n_components": 100}),
    Apply("linear-predict-one", Data(1000, test_rows=1)),
    Apply("linear-predict-million", Data(1000, test_rows=1_000_000)),
    Apply("linear-predict-classes", Data(2000, 100, 200, test_rows=20_000), settings={"C": 1e-3}),
    Apply("linear-predict-sparse", Data(1000, 30_000, 20, words=100, test_rows=20_000)),
    Command("liblinear-train", Data(50_000), job="liblinear-train"),
]
