"""One table, with its CSV file and that one's model."""

import numpy as np
import pandas as pd
import pytest

from tests.formats.checks import PLAIN
from tests.test_parquet import run

ROWS = 60


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    size = random.normal(size=ROWS).round(4)
    return pd.DataFrame(
        {
            "size": size,
            "mass": np.where(np.arange(ROWS) % 9 == 4, np.nan, random.integers(900, size=ROWS)),
            "ripe": random.random(ROWS) < 0.5,
            "town": np.repeat(["Aue", "Bad Ems, Lahn", 'St. "Jo\'s"'], ROWS // 3),
            "kind": np.where(size > 0, "big", "small"),
        }
    )


@pytest.fixture(scope="module")
def clean(frame, tmp_path_factory):
    """The CSV file, its model, and that one's scores."""
    data, model = (tmp_path_factory.mktemp("csv") / name for name in ("data", "model"))
    frame.to_csv(data, index=False)
    run("train", data, "-o", model, *PLAIN)
    return data, model, run("predict", model, data, "--scores")[0]


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"
