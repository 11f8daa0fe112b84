"""What the command makes of a file."""

import io

import pandas as pd

from tests.test_parquet import run

PLAIN = ("--kernel", "rbf", "--no-score")


def assert_like_csv(data, clean, *flags):
    csv, csv_model, expected = clean
    model = data.with_name("model")
    run("train", data, "-o", model, *PLAIN, *flags)
    assert run("predict", model, csv, "--scores")[0] == expected
    assert run("predict", csv_model, data, "--scores", *flags)[0] == expected


def refusal(data, *flags):
    return run("train", data, "-o", data.with_name("model"), *flags, code=1)[1]


def cells(data, columns, *flags):
    """The cells of some `columns`, as a model of `x` and `y` finds them."""
    model = data.with_name("xy")
    run("train", "-", "-o", model, *PLAIN, stdin=b"x,y\n1.5,a\n2.5,b\n")
    kept = run("predict", model, data, "--keep", columns, *flags)[0]
    return pd.read_csv(io.StringIO(kept), dtype=str, na_filter=False).iloc[:, :-1].values.tolist()
