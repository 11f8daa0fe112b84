"""A model that the command trained on a table predicts the same on a data frame."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from benchmarks.guide import command
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVR

from widestreet import load, save


def houses(rows=120):
    random = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "area": random.uniform(40, 200, rows).round(1),
            "town": random.choice(["Aue", "Bühl", "Celle"], rows),
            "zone": random.choice([10, 20, 30], rows),
            "garden": random.choice([True, False], rows),
        }
    )
    price = 2e3 * frame.area + 9e4 * (frame.town == "Aue") + 5e4 * (frame.zone == 20)
    frame = frame.assign(price=price + random.normal(0, 3e4, rows).round())
    frame.loc[:8, "area"] = np.nan
    frame.loc[5:11, "town"] = np.nan
    return frame


@pytest.fixture
def train(tmp_path):
    """Returns the loaded model, and what the command predicts with it."""

    def train(frame, *flags, **written):
        data, path = tmp_path / "data.csv", tmp_path / "model"
        frame.to_csv(data, index=False, **written)
        command("train", data, "-o", path, "--no-score", *flags)
        return load(path), json.loads(command("predict", path, data, "--json"))["prediction"]

    return train


@pytest.mark.parametrize(
    "form",
    [
        lambda frame: frame[frame.columns[::-1]].assign(extra="ignored"),
        lambda frame: frame.convert_dtypes().astype({"town": "category"}),
        lambda frame: frame.astype({"zone": float}).fillna({"town": " ? "}).add_prefix(" "),
        lambda frame: pl.read_csv(frame.to_csv(index=False).encode()),
        lambda frame: pl.read_csv(frame.to_csv(index=False).encode(), infer_schema=False),
        lambda frame: frame.to_numpy(),
    ],
)
def test_every_form_of_the_table_gives_the_commands_predictions(train, form):
    model, expected = train(houses(), "--categorical", "zone")
    assert_array_equal(model.predict(form(houses())), expected)


def test_the_preparation_is_scikit_learns(train):
    model, _ = train(houses(), "--categorical", "zone", "--kernel", "rbf", "--tol", "1e-9")
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), ["area"]),
        (OneHotEncoder(), ["town", "zone"]),
        ("passthrough", ["garden"]),
        sparse_threshold=0,
    )
    regressor = TransformedTargetRegressor(SVR(tol=1e-9), transformer=StandardScaler())
    theirs = make_pipeline(columns, regressor).fit(houses(), houses().price)
    assert_allclose(model.predict(houses()), theirs.predict(houses()), rtol=1e-5)
    assert list(model[0].get_feature_names_out()[:2]) == ["area", "town=Aue"]


@pytest.mark.parametrize("flags", ["", "--threshold -0.9", "--threshold 0.1 --probability"])
def test_a_table_model_is_saved_and_pickled_whole(train, tmp_path, flags):
    frame = houses()
    if flags:
        frame["price"] = np.where(frame.price > 4e5, "steep", "fair")
    model, expected = train(frame, *flags.split())
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(frame), expected)
    save(model, tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "model").read_bytes()


@pytest.mark.parametrize("mark", [-999, -99.9])
def test_the_marks_for_missing_values_are_remembered(train, mark):
    frame = houses().fillna({"area": mark, "town": "-"})
    model, expected = train(frame, "--missing", str(mark), "--missing", "-")
    for form in (frame, frame.astype(str), frame.to_numpy(), houses()):
        assert_array_equal(model.predict(form), expected)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(frame), expected)
    assert_array_equal(model.predict(frame.astype({"area": "float32"})[:9]), expected[:9])


def test_onnx_takes_the_marks_as_missing(train):
    onnxruntime, skl2onnx = pytest.importorskip("onnxruntime"), pytest.importorskip("skl2onnx")
    pytest.importorskip("widestreet.onnx")
    frame = houses()[["area", "zone", "price"]].fillna(-999)
    model, expected = train(frame, "--missing", "-999", header=False)
    rows = frame.to_numpy()[:, :2]
    session = onnxruntime.InferenceSession(skl2onnx.to_onnx(model, rows).SerializeToString())
    assert_allclose(session.run(None, {"X": rows})[0].ravel(), expected, rtol=1e-6)


def test_numbers_in_a_frames_text_are_read_as_in_a_file(train):
    frame = houses().dropna()
    written = frame.assign(area=[f"{area * 100:,.0f} €".replace(",", ".") for area in frame.area])
    model, expected = train(written, "--decimal", "comma", sep=";", decimal=",")
    assert_array_equal(model.predict(written), expected)
    assert_array_equal(model.predict(frame.assign(area=(frame.area * 100).round())), expected)


def test_a_file_without_a_header_is_matched_by_position(train):
    frame = houses().dropna()
    model, expected = train(frame, header=False)
    assert_array_equal(model.predict(frame.set_axis(range(5), axis=1)), expected)
    assert_array_equal(model.predict(frame.iloc[:, :4]), expected)


def test_what_is_wrong_with_a_frame_is_named(train):
    model, _ = train(houses())
    with pytest.raises(ValueError, match=r"lacks: \['area', 'zone'\]"):
        model.predict(houses()[["town", "garden"]])
    with pytest.raises(ValueError, match='"area" holds numbers, but row 0 has "large"'):
        model.predict(houses().assign(area="large"))
    with pytest.warns(UserWarning, match=r"'town' .* never saw, in 120 of the rows: \['Daun'\]"):
        model.predict(houses().assign(town="Daun"))


def test_the_category_that_pandas_reads_as_missing_is_pointed_out(train, tmp_path):
    model, expected = train(houses().replace({"town": {"Aue": "None"}}))
    with pytest.raises(ValueError, match=r"'town' has gaps.*keep_default_na=False"):
        model.predict(pd.read_csv(tmp_path / "data.csv"))
    frame = pd.read_csv(tmp_path / "data.csv", keep_default_na=False)
    assert_array_equal(model.predict(frame), expected)
