"""`ColumnEncoder`: what it learns from numbers, categories, free text and dates."""

import datetime as dt
import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize
from sklearn.utils.estimator_checks import parametrize_with_checks

import widestreet
from widestreet import ColumnEncoder, LinearSVC
from widestreet.onnx import to_onnx


def sentences(n, seed):
    random = np.random.default_rng(seed)
    words = ["a", "of", "Cat", "cats", "dog", "größe", "Привет", "street", "x2", "wide"]
    words += [f"rare{seed}"]
    return [" ".join(random.choice(words, random.integers(1, 9))) for _ in range(n)]


def features(encoder, X):
    x = encoder.transform(X)
    return pd.DataFrame(
        x.toarray() if sp.issparse(x) else x, columns=encoder.get_feature_names_out()
    )


def mail(n=120):
    random = np.random.default_rng(0)
    y = np.arange(n) % 2
    sent = pd.Timestamp("2024-01-13") + pd.to_timedelta(random.integers(0, 9000, n), unit="h")
    body = [f"{text} {('hello', 'prize')[at % 2]}" for at, text in enumerate(sentences(n, 0))]
    x = {"size": random.normal(size=n), "body": body, "sent": sent.strftime("%d/%m/%Y %H:%M")}
    return pd.DataFrame(x), y


def run(*arguments):
    command = [sys.executable, "-m", "widestreet", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


@parametrize_with_checks([ColumnEncoder()])
def test_common_check(estimator, check):
    check(estimator)


def test_text_is_sklearns_tf_idf():
    train, new = sentences(60, 0), [*sentences(20, 1), "", "zzz", "cat, dog!"]
    words = TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2), token_pattern=r"\w+").fit(train)
    grams = TfidfVectorizer(sublinear_tf=True, ngram_range=(3, 5), analyzer="char_wb").fit(train)
    encoder = ColumnEncoder(text=["t"]).fit(pd.DataFrame({"t": train}))
    found = features(encoder, pd.DataFrame({"t": new}))
    assert list(found) == [
        *(f"t:{word}" for word in words.get_feature_names_out()),
        *(f"t:[{gram}]" for gram in grams.get_feature_names_out()),
    ]
    expected = normalize(sp.hstack([words.transform(new), grams.transform(new)]))
    assert_allclose(found, expected.toarray(), atol=1e-14)


def test_a_weight_counts_like_copies():
    x, weights = mail()[0], np.arange(120) % 4
    encoder = ColumnEncoder(text=["body"], dates=["sent"])
    weighted = features(clone(encoder).fit(x, sample_weight=weights), x)
    pd.testing.assert_frame_equal(
        weighted, features(encoder.fit(x.loc[x.index.repeat(weights)]), x)
    )


@pytest.mark.parametrize(
    ("letters", "motif"),
    [("ACGT", "TATAAT"), ("山川田中村本日月火水", "東京都"), ("กขคงจฉชซ", "มหานคร")],
)
def test_text_without_spaces_is_learned(letters, motif):
    random, y = np.random.default_rng(0), np.arange(600) % 2
    noise = ["".join(random.choice([*letters], 40)) for _ in y]
    x = [[text[:17] + motif * 2 * label + text[17:]] for text, label in zip(noise, y, strict=True)]
    model = make_pipeline(ColumnEncoder(text=[0]), LinearSVC()).fit(x[:400], y[:400])
    assert model.score(x[400:], y[400:]) > 0.9


def test_spellings_of_one_text_are_alike():
    encoder = ColumnEncoder(text=[0]).fit([["café file"], ["tea"]])
    x = encoder.transform([["café file"], [" CAFE\u0301\u00a0\ufb01le\n"]]).toarray()
    assert_array_equal(x[0], x[1])


@pytest.mark.parametrize(
    "convert",
    [
        lambda times: pd.DataFrame({"t": [it and it.isoformat() for it in times]}),
        lambda times: pd.DataFrame({"t": pd.to_datetime(times)}),
        lambda times: pd.DataFrame({"t": pd.to_datetime(times).tz_localize("Asia/Tokyo")}),
        lambda times: pl.DataFrame({"t": times}),
        lambda times: pl.DataFrame({"t": times}).select(pl.all().dt.replace_time_zone("Etc/GMT+5")),
        lambda times: [{"t": it} for it in times],
    ],
)
def test_dates_are_read_on_the_local_clock(convert):
    # A Thursday, a Friday and a Sunday.
    times = [dt.datetime(2024, 2, 29, 6), dt.datetime(2024, 3, 1, 18), dt.datetime(2024, 3, 3)]
    x = convert([*times, None])
    found = features(ColumnEncoder(dates=["t"]).fit(x), x)
    season = np.array([58.5, 59, 61, 59])
    expected = {
        "t:hour": [6, 18, 0, 6],
        "t:hour_sine": [1, -1, 0, 0],
        "t:hour_cosine": [0, 0, 1, 0],
        "t:weekday": [3, 4, 6, 4],
        "t:thursday": [1, 0, 0, 0],
        "t:friday": [0, 1, 0, 0],
        "t:sunday": [0, 0, 1, 0],
        "t:season": season,
        "t:season_sine": np.sin(season * 2 * np.pi / 365),
        "t:season_cosine": np.cos(season * 2 * np.pi / 365),
        "t:trend": [-1.5, 0, 1.25, 0],
    }
    assert list(found) == list(expected)
    assert_allclose(found, pd.DataFrame(expected), atol=1e-11)


def test_columns_of_a_date_type_need_no_naming():
    days = [dt.date(year, 7, 1) for year in (2019, 2024)]  # Both are Mondays.
    clock = [dt.time(0), dt.time(12)]
    for frame in (pl.DataFrame, pd.DataFrame):
        names = ColumnEncoder().fit(frame({"d": days, "c": clock})).get_feature_names_out()
        assert list(names) == ["d:trend", "c:hour", "c:hour_cosine"]
    array = np.array([days], dtype="datetime64[ns]").T
    assert_array_equal(ColumnEncoder().fit_transform(array), [[0], [1827]])


def test_the_order_of_day_and_month_is_remembered_or_asked_for():
    unclear, encoder = pd.DataFrame({"t": ["01/01/2024", "01/02/2024"]}), ColumnEncoder(dates=["t"])
    with pytest.raises(ValueError, match=r'column "t" has "01/02/2024" in row 1, .* two ways'):
        encoder.fit(unclear)
    for order, shown, days in (("day-first", "13/01/2024", 31), ("month-first", "01/13/2024", 1)):
        told = ColumnEncoder(dates=["t"], date_order=order).fit(unclear)
        for fitted in (told, encoder.fit([{"t": shown}, {"t": "01/01/2024"}])):
            assert np.ptp(features(fitted, unclear)["t:trend"]) == days
    with pytest.raises(ValueError, match="two ways"):
        encoder.fit([{"t": "2024-01-01"}, {"t": "2024-01-02"}]).transform(unclear)


@pytest.mark.parametrize("cell", ["soon", "2024-02-30", "12:30", 20240101])
def test_a_cell_that_is_no_date_is_named(cell):
    good, encoder = [{"t": "2024-01-01"}, {"t": "2024-01-05"}], ColumnEncoder(dates=["t"])
    for call in (clone(encoder).fit, encoder.fit(good).transform):
        with pytest.raises(ValueError, match=f'column "t" holds dates, but row 2 has "{cell}"'):
            call([*good, {"t": cell}])


def test_numbers_and_categories_are_told_apart():
    x = pd.DataFrame(
        {
            "n": ["1.5", "?", "4"],
            "c": ["b", "a", None],
            "k": pd.Categorical([7, 8, 7]),
            "z": [1, 2, 2],
        }
    )
    encoder = ColumnEncoder(categorical=["z"]).fit(x)
    found = features(encoder, x)
    assert list(found) == ["n", "c=a", "c=b", "c=(missing)", "k=7", "k=8", "z=1", "z=2"]
    assert_array_equal(found["n"], [1.5, 1.5, 4])
    rows = [{"z": 2, "k": 8, "c": "a", "other": 0}, {"n": 4, "k": 7, "z": 2}]
    assert_array_equal(encoder.transform(rows), found[1:])
    with pytest.raises(ValueError, match=r"X lacks: \['n'\]"):
        encoder.transform(rows[:1])
    with pytest.raises(ValueError, match='column "n" holds numbers, but row 0 has "many"'):
        encoder.transform(x.assign(n="many"))
    with pytest.raises(ValueError, match="text names the column 'body', which X lacks"):
        ColumnEncoder(text=["body"]).fit(x)
    with pytest.raises(ValueError, match="column 'c' is in two of"):
        ColumnEncoder(text=["c"], dates=["c"]).fit(x)


def test_a_saved_encoder_works_everywhere_and_stays_frozen(tmp_path):
    (x, y), path, data = mail(), tmp_path / "mail.model", tmp_path / "new.csv"
    model = make_pipeline(ColumnEncoder(text=["body"], dates=["sent"]), LinearSVC()).fit(x, y)
    widestreet.save(model, path)
    loaded = widestreet.load(path)
    for other in (loaded, pickle.loads(pickle.dumps(model))):
        assert_array_equal(other.decision_function(x), model.decision_function(x))
    for frozen in (loaded[0], pickle.loads(pickle.dumps(loaded[0]))):
        assert_array_equal(features(clone(frozen).fit(x[:5]), x), features(model[0], x))
    assert not hasattr(clone(model[0]), "n_features_in_")

    x.to_csv(data, index=False)
    assert run("predict", path, data).stdout.split()[-len(y) :] == list(map(str, y))
    inspected = json.loads(run("inspect", path, "--json").stdout)
    assert [column["kind"] for column in inspected["columns"]] == ["number", "text", "date"]
    weights = {it["feature"]: it["weight"] for it in inspected["functions"][0]["weights"]}
    assert max(weights, key=weights.get) == "body:prize"
    assert "sent:trend" in weights

    x.assign(sent=x["sent"].mask(x.index == 3, "soon")).to_csv(data, index=False)
    assert 'line 5, column "sent": "soon" is no date' in run("predict", path, data).stderr
    assert "it encodes text or dates" in run("export", path, "--format", "liblinear").stderr
    with pytest.raises(ValueError, match="text and dates can't be exported"):
        to_onnx(loaded, x)
