"""The kernel models' trials. Most move one thing away from an RBF `SVC` on 20 features."""

import numpy as np

from benchmarks.sweep.command_trials import Command
from benchmarks.sweep.data import Data
from benchmarks.sweep.kernel_trials import Fit, Grid, Predict, Store

USUAL = Data(8000)
TEXT = Data(4000, 100_000, words=100)
PROBABILITY = {"probability": True}
POLY = {"kernel": "poly", "coef0": 1}
SAVE = "save and load"

TRIALS = [
    *(Fit(f"rows-{rows}", Data(rows)) for rows in (50, 200, 1000, 5000, 30_000)),
    Fit("rows-500000", Data(500_000, 8, spread=2)),
    *(Fit(f"features-{width}", Data(5000, width)) for width in (2, 100, 1000)),
    Fit("features-10000", Data(1000, 10_000)),
    Fit("features-100000", Data(100, 100_000, test_rows=10)),
    Fit("classes-3-small", Data(150, 4, 3)),
    *(Fit(f"classes-{classes}", Data(6000, 20, classes)) for classes in (10, 50, 200)),
    Fit("classes-200-small", Data(1000, 20, 200)),
    Fit("classes-20-wide", Data(3000, 500, 20)),
    Fit("imbalance", Data(50_000, imbalance=1000)),
    Fit("imbalance-weighted", Data(20_000, imbalance=1000), settings={"class_weight": "balanced"}),
    Fit("separable", Data(50_000, spread=3)),
    Fit("raw", Data(8000, raw=True)),
    *(Fit(f"c-{c:g}", Data(5000), settings={"C": c}) for c in (1e-3, 100, 1e5)),
    Fit("c-100000-narrow", Data(1000, 2), settings={"C": 1e5}),
    *(Fit(f"gamma-{gamma:g}", Data(5000), settings={"gamma": gamma}) for gamma in (1e-7, 1, 1e4)),
    Fit("poly", USUAL, settings=POLY),
    Fit("poly-7", Data(3000), settings=POLY | {"degree": 7}),
    Fit("sigmoid", USUAL, settings={"kernel": "sigmoid", "gamma": 0.01}),
    Fit("precomputed", Data(4000), settings={"kernel": "precomputed"}),
    Fit("f32", Data(8000, 50, dtype=np.float32)),
    Fit("sparse", TEXT),
    Fit("sparse-small", Data(300, 100_000, words=100)),
    Fit("sparse-narrow", Data(8000, 300, words=20)),
    Fit("sparse-classes", Data(4000, 30_000, 20, words=100), settings={"C": 10}),
    Fit("weights", USUAL, has_weights=True),
    Fit("probability", Data(5000), settings=PROBABILITY),
    Fit("probability-small", Data(150, 4, 3), settings=PROBABILITY),
    Fit("probability-classes", Data(3000, 20, 30), settings=PROBABILITY),
    Fit("one-thread", USUAL, has_one_thread=True),
    Fit("one-thread-classes", Data(6000, 100, 10), has_one_thread=True),
    Fit("nu-svc", USUAL, "NuSVC"),
    Fit("nu-svc-overlap", Data(3000, 4), "NuSVC", {"nu": 0.3}),
    Fit("nu-svc-classes", Data(4000, 20, 10), "NuSVC", {"nu": 0.2}),
    Fit("svr", USUAL, "SVR"),
    Fit("svr-small", Data(100), "SVR"),
    Fit("svr-c-1000", Data(2000, 5), "SVR", {"C": 1000}),
    Fit("svr-wide", Data(3000, 500), "SVR"),
    Fit("svr-sparse", TEXT, "SVR"),
    Fit("svr-weights", Data(5000), "SVR", has_weights=True),
    Fit("nu-svr", Data(5000), "NuSVR"),
    Fit("one-class", USUAL, "OneClassSVM"),
    Fit("one-class-small", Data(100), "OneClassSVM", {"nu": 0.1}),
    Fit("one-class-rare", Data(30_000), "OneClassSVM", {"nu": 0.01}),
    Predict("predict-one", Data(3000, test_rows=1)),
    Predict("predict-one-classes", Data(2000, 20, 50, test_rows=1)),
    Predict("predict-one-wide", Data(1000, 2000, test_rows=1)),
    Predict("predict-one-sparse", Data(1500, 100_000, words=100, test_rows=1)),
    Predict("predict-million", Data(1000, 10, test_rows=1_000_000)),
    Predict("predict-f32", Data(3000, 50, dtype=np.float32, test_rows=50_000)),
    Predict("predict-wide", Data(1000, 2000, test_rows=3000)),
    Predict("predict-classes", Data(2000, 20, 200, test_rows=1000)),
    Predict("predict-sparse", Data(1500, 100_000, words=100, test_rows=3000)),
    Predict("predict-poly", Data(3000, test_rows=50_000), settings=POLY),
    Predict("predict-svr", Data(3000, test_rows=30_000), "SVR"),
    Predict("predict-one-class", Data(3000, test_rows=10_000), "OneClassSVM"),
    Predict("decision", Data(3000, test_rows=50_000), method="decision_function"),
    Predict("decision-classes", Data(2000, 20, 20, test_rows=5000), method="decision_function"),
    Predict(
        "predict-proba",
        Data(1500, 20, 10, test_rows=10_000),
        settings=PROBABILITY,
        method="predict_proba",
    ),
    Store("pickle-small", Data(200)),
    Store("pickle-large", Data(2000, 1000, 10)),
    Store("save-small", Data(200), job=SAVE),
    Store("save-large", Data(2000, 1000, 10), job=SAVE),
    Grid("grid", Data(4000)),
    Command("train-small", Data(50)),
    Command("train", Data(5000)),
    Command("train-classes", Data(4000, 20, 50)),
    Command("train-wide", Data(200, 5000, test_rows=10)),
    Command("train-sparse", Data(2000, 100_000, words=100), flags="-g 1"),
    Command("train-probability", Data(3000), flags="-b 1"),
    Command("train-svr", Data(4000), "SVR", flags="-s 3"),
    Command("train-one-class", Data(5000), flags="-s 2"),
    Command("command-predict-one", Data(2000, test_rows=1), job="svm-predict"),
    Command("command-predict", Data(2000, test_rows=30_000), job="svm-predict"),
    Command(
        "command-predict-proba", Data(1000, 20, 10, test_rows=5000), job="svm-predict", flags="-b 1"
    ),
]
