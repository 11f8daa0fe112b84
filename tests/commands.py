"""Rows and files of LIBSVM text, for the tests against LIBSVM and LIBLINEAR."""

import re
from pathlib import Path

import numpy as np

#: Neither sorted nor counting from 0, so that a slip in the order shows.
LABELS = np.array([7, -2, 30, 4])


def rows(count, classes, seed=0, features=6):
    """Rows with some zeros, and overlapping classes or, for 0 classes, a quantity."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, (count, features)).round(4) * (rng.random((count, features)) < 0.8)
    y = x[:, 0] + np.sin(3 * x[:, 1]) + 0.5 * rng.normal(size=count)
    if not classes:
        return x, y.round(4)
    y = LABELS[y.argsort().argsort() * classes // count]
    y[:classes] = LABELS[:classes]
    return x, y


def as_dicts(x):
    return [{i: float(value) for i, value in enumerate(row, 1) if value} for row in x]


def write(name, dicts, y):
    entries = (" ".join(f"{i}:{value!r}" for i, value in row.items()) for row in dicts)
    Path(name).write_text("".join(f"{a} {b}\n" for a, b in zip(y, entries, strict=True)))


def header(name):
    """The keys of a model file, with their words."""
    lines = re.split(r"^(?:SV|w)$", Path(name).read_text(), flags=re.MULTILINE)[0].splitlines()
    return {key: words for key, *words in map(str.split, lines)}


def results(output, name):
    """The numbers of all results of the form `name = 1.5`."""
    return [float(it) for it in re.findall(rf"(?:^|, |  ){name} = ([-+.e\d]+)", output, re.M)]
