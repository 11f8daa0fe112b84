"""Folders of Parquet files."""

import numpy as np

from tests.formats.checks import PLAIN, assert_like_csv, refusal
from tests.formats.writers import parts
from tests.test_parquet import run


def test_a_folder_must_be_one_table_and_stays_as_it_is(frame, clean, data):
    parts(frame, data)
    for output in ("part.3.parquet", "new.csv"):
        assert "would change" in run("predict", clean[1], data, "-o", data / output, code=1)[1]
    frame.drop(columns="mass").to_parquet(data / "rest.parquet")
    assert "rest.parquet: it doesn't have the columns of part.0.parquet" in refusal(data)
    (data / "rest.parquet").write_text("a,b\n1,2\n")
    assert "rest.parquet: it is not Parquet" in refusal(data)


def test_a_folders_key_comes_first_and_is_not_the_target(frame, data):
    csv, model = data.with_name("csv"), data.with_name("csv-model")
    frame.set_index("town").to_csv(csv)
    run("train", csv, "-o", model, *PLAIN)
    frame.to_parquet(data, partition_cols=["town"])
    assert_like_csv(data, (csv, model, run("predict", model, csv, "--scores")[0]))


def test_a_folder_never_trains_on_its_test_rows(frame, data):
    parts(frame, data)
    assert "would score on training rows" in refusal(data, "--test", data / "part.3.parquet")
    inner = run("train", data / "part.3.parquet", "--test", data, code=1)[1]
    assert "would score on training rows" in inner
    (data / "part.0.parquet").rename(data / "train-0.parquet")
    (data / "validation").mkdir()
    (data / "part.1.parquet").rename(data / "validation" / "0.parquet")
    assert "with train-0.parquet and validation" in refusal(data)
    (data / ".hoodie").mkdir()
    assert "a Hudi table" in refusal(data)


def test_a_key_that_names_the_splits_is_no_column(frame, data):
    halves = np.arange(len(frame)) % 2
    frame.assign(split=np.where(halves, "train", "test")).to_parquet(data, partition_cols=["split"])
    assert "with split=train and split=test" in refusal(data)
    run(
        "train",
        data / "split=train",
        "--test",
        data / "split=test",
        "--kernel",
        "rbf",
        "-o",
        data.with_name("m"),
    )
    jobs = data.with_name("jobs")
    frame.assign(job=np.where(halves, "trainer", "tester")).to_parquet(jobs, partition_cols=["job"])
    run("train", jobs, "-o", data.with_name("model"), *PLAIN)
