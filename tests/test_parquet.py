"""Parquet files, as pandas, polars and Spark write them, are read like the same table in CSV."""

import datetime
import io
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

ROWS = 90


def run(*arguments, code=0, stdin=None):
    line = [sys.executable, "-m", "widestreet", *map(str, arguments)]
    done = subprocess.run(line, input=stdin, capture_output=True, check=False)
    assert done.returncode == code, done.stderr
    return done.stdout.decode(), done.stderr.decode()


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    size = random.normal(size=ROWS)
    return pd.DataFrame(
        {
            "size": np.where(np.arange(ROWS) % 9 == 0, np.nan, size),
            "count": pd.array([None, *random.integers(-50, 50, ROWS - 1)], dtype="Int16"),
            "large": np.uint64(2**63) + random.integers(2**62, size=ROWS).astype(np.uint64),
            "price": [Decimal(int(cents)).scaleb(-2) for cents in random.integers(-999, 999, ROWS)],
            "town": pd.Categorical(random.choice(["Aue", "Bühl", None], ROWS)),
            "flag": random.random(ROWS) < 0.5,
            "seen": pd.date_range("2024-01-31 12:30", periods=ROWS, freq="7h"),
            "day": [datetime.date(2024, 1, 1) + datetime.timedelta(row) for row in range(ROWS)],
            "kind": size > 0,
        }
    )


@pytest.fixture(scope="module")
def from_csv(frame, tmp_path_factory):
    folder = tmp_path_factory.mktemp("csv")
    frame.to_csv(folder / "data", index=False)
    run("train", folder / "data", "-o", folder / "model")
    return folder / "model", run("predict", folder / "model", folder / "data", "--scores")[0]


def like_spark(frame, path):
    table = pa.Table.from_pandas(frame)
    pq.write_table(table, path, flavor="spark", row_group_size=25, store_decimal_as_integer=True)


@pytest.mark.parametrize(
    "write",
    [
        pd.DataFrame.to_parquet,
        lambda frame, path: frame.to_parquet(path, compression="gzip", data_page_version="2.0"),
        lambda frame, path: pl.from_pandas(frame).write_parquet(path),
        like_spark,
    ],
)
def test_parquet_gives_the_model_of_csv(write, frame, from_csv, tmp_path):
    data, model = tmp_path / "data", tmp_path / "model"
    write(frame, data)
    _, notes = run("train", data, "-o", model)
    assert 'the latest rows by column "seen"' in notes
    assert run("predict", model, "-", "--scores", stdin=data.read_bytes())[0] == from_csv[1]

    kept, _ = run("predict", model, data, "--keep", "large,price,day,flag")
    expected = frame[["large", "price", "day", "flag"]].astype(str)
    assert pd.read_csv(io.StringIO(kept), dtype=str).drop(columns="prediction").equals(expected)


def test_an_index_and_nested_columns_are_left_out(frame, from_csv, tmp_path):
    data, model = tmp_path / "data", tmp_path / "model"
    nested = frame.set_axis(np.arange(ROWS) ** 2)
    nested.insert(0, "tags", [[1, 2]] * ROWS)
    nested.to_parquet(data)
    _, notes = run("train", data, "-o", model)
    assert '"tags": neither numbers nor text' in notes
    assert run("predict", model, data, "--scores")[0] == from_csv[1]


@pytest.mark.parametrize("index", ["customer_id", ["customer_id", "town"]])
def test_a_named_index_is_read_as_in_csv(index, frame, tmp_path):
    indexed = frame.assign(customer_id=np.arange(ROWS) ** 2).set_index(index)
    indexed.to_parquet(tmp_path / "parquet")
    indexed.to_csv(tmp_path / "csv")
    scores = []
    for data in (tmp_path / "parquet", tmp_path / "csv"):
        assert '"customer_id": identifiers' in run("train", data, "-o", tmp_path / "model")[1]
        scores.append(run("predict", tmp_path / "model", data, "--scores")[0])
    assert scores[0] == scores[1]


@pytest.mark.parametrize(
    "endless",
    [pa.scalar(2**31 - 1, pa.date32()), pa.scalar(-(2**63) + 1, pa.timestamp("us"))],
    ids=["date", "timestamp"],
)
def test_half_floats_and_infinite_dates_are_read(endless, tmp_path):
    data, model = tmp_path / "data", tmp_path / "model"
    x = np.linspace(-2, 2, ROWS).astype(np.float16)
    until = pa.array([endless, *(pa.scalar(row, endless.type) for row in range(1, ROWS))])
    scores = []
    for column in (x, x.astype(float)):
        pq.write_table(pa.table({"x": column, "until": until, "y": x > 0}), data)
        _, notes = run("train", data, "-o", model, "--kernel", "rbf")
        assert notes == 'note: left out column "until": dates or times\n'
        scores.append(run("predict", model, data, "--scores")[0])
    assert scores[0] == scores[1]


@pytest.mark.parametrize("write", [pd.DataFrame.to_parquet, like_spark])
def test_split_keeps_the_types_of_parquet(write, frame, tmp_path):
    data, early, late = (tmp_path / name for name in ("data", "early.parquet", "late"))
    tags = [[None, [], [row, None, 3]][row % 3] for row in range(ROWS)]
    write(frame.assign(tags=tags, code=[f" 00{row % 4}" for row in range(ROWS)]), data)
    run("split", data, "--target", "kind", "--time", "seen", "--train", early, "--test", late)
    whole, early, late = map(pq.read_table, (data, early, late))
    assert (len(late), late.schema) == (ROWS // 5, whole.schema)
    assert pa.concat_tables([early, late]).to_pylist() == whole.to_pylist()


def test_split_writes_parquet_as_csv_if_the_names_say_so(frame, from_csv, tmp_path):
    data, early, late = (tmp_path / name for name in ("data", "early.csv", "late.csv"))
    frame.to_parquet(data)
    run("split", data, "--time", "seen", "--train", early, "--test", late)
    rows = [
        run("predict", from_csv[0], side, "--scores")[0].splitlines()[1:] for side in (early, late)
    ]
    assert rows[0] + rows[1] == from_csv[1].splitlines()[1:]


def test_a_small_file_that_unpacks_hugely_is_refused(tmp_path):
    cells = pa.chunked_array([pa.array(["x" * 2**20])] * 100)
    pq.write_table(
        pa.table({"a": cells}), tmp_path / "data", compression="zstd", use_dictionary=False
    )
    assert "unpacks to more than 500 times" in run("train", tmp_path / "data", code=1)[1]


def test_a_page_with_a_wrong_checksum_is_refused(tmp_path):
    data, table = tmp_path / "data", pa.table({"a": [0.25, 1.5, 3.0, 7.0], "y": [0, 0, 1, 1]})
    pq.write_table(table, data, compression=None, write_page_checksum=True)
    data.write_bytes(data.read_bytes().replace(np.float64(1.5).tobytes(), bytes(8)))
    assert "checksum" in run("train", data, code=1)[1]


def test_bad_parquet_is_refused(frame, tmp_path):
    data = tmp_path / "data"
    frame.assign(size=[1.0, np.inf] * (ROWS // 2)).to_parquet(data)
    assert 'row 2, column "size": "inf" is not a finite' in run("train", data, code=1)[1]
    data.write_bytes(data.read_bytes()[:-20])
    assert "its Parquet data can't be read" in run("train", data, code=1)[1]
