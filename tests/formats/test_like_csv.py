"""A table in any format gives the model of the same table in CSV."""

import bz2
import lzma

import pytest

from tests.formats.checks import assert_like_csv
from tests.formats.writers import WRITERS
from tests.test_parquet import run


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_model_of_csv(name, frame, clean, data):
    WRITERS[name](frame, data)
    assert_like_csv(data, clean)


@pytest.mark.parametrize(
    ("name", "ending"),
    [("R", "bz2"), ("sparse ARFF", "xz"), ("openpyxl", "csv.zst"), ("parts", "parquet")],
)
def test_split_and_training_on_disk_take_each_format(name, ending, frame, clean, data):
    WRITERS[name](frame, data)
    sides = [data.with_name(f"{side}.{ending}") for side in "ab"]
    run("split", data, "--train", sides[0], "--test", sides[1])
    rows = [run("predict", clean[1], side, "--scores")[0].splitlines()[1:] for side in sides]
    assert sorted(rows[0] + rows[1]) == sorted(clean[2].splitlines()[1:])
    unpack = {"bz2": bz2.decompress, "xz": lzma.decompress}.get(ending)
    assert not unpack or unpack(sides[0].read_bytes())[:20] == data.read_bytes()[:20]

    scores, model = [], data.with_name("model")
    for source in (data, clean[0]):
        run(
            "train",
            source,
            "-o",
            model,
            "--model",
            "linear-svc",
            "--memory",
            64,
            "--test",
            sides[1],
        )
        scores.append(run("predict", model, clean[0], "--scores")[0])
    assert scores[0] == scores[1]
