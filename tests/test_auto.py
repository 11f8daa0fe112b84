"""The automatic model: AutoSVC and AutoSVR, and their files, pickles and exports."""

import copy
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import widestreet
from tests.support import outputs
from widestreet import SVR, AutoSVC, AutoSVR, ScaledTarget


def houses(rows=120, seed=0):
    """Columns with gaps, and a skewed price that depends on the area and the town alone."""
    rng = np.random.default_rng(seed)
    area, town = rng.uniform(-1, 1, rows).round(3), rng.choice(["Aue", "Bonn", "Celle"], rows)
    noise = np.where(rng.random(rows) < 0.1, np.nan, rng.normal(size=rows).round(3))
    price = np.exp(2 * np.sin(4 * area) + (town == "Bonn") + 0.02 * rng.normal(size=rows)).round(3)
    return pd.DataFrame({"noise": noise, "area": area, "town": town}), price


@pytest.fixture(scope="module")
def priced():
    return AutoSVR().fit(*houses())


@parametrize_with_checks([AutoSVC(), AutoSVR()])
def test_common_check(estimator, check):
    if "sample_weight_equivalence" in check.func.__name__:
        pytest.skip("a weight doesn't count in the number of rows that a search can hold out")
    check(estimator)


def test_it_finds_the_columns_that_matter(priced):
    assert priced.score(*houses(seed=1)) > 0.95
    noise, area, town = priced.feature_importances_
    assert noise < town < area
    assert noise + area + town == pytest.approx(1)


def test_every_form_of_the_rows_gives_the_same_answers(priced):
    (x, y), new = houses(), houses(20, seed=1)[0]
    expected = priced.predict(new)
    for rows in (new[["town", "area", "noise"]], new.to_dict("records"), new.to_numpy()):
        assert_array_equal(priced.predict(rows), expected)
    assert_array_equal(AutoSVR().fit(pl.DataFrame(x.to_dict("list")), y).predict(new), expected)


@pytest.mark.parametrize(("link", "shift"), [("non_negative", 0), ("capped", 0), ("log", 0.5)])
def test_a_file_and_a_pickle_keep_the_scales_and_the_link(priced, link, shift, tmp_path):
    priced, new = copy.deepcopy(priced), houses(seed=1)[0]
    priced.best_estimator_[-1].set_params(link=link, shift=shift, ceiling=np.median(houses()[1]))
    widestreet.save(priced, tmp_path / "model")
    loaded = widestreet.load(tmp_path / "model")
    assert (loaded[1].kind, loaded[-1].link) == ("warp", link)
    for model in (loaded, *pickle.loads(pickle.dumps([priced, loaded]))):
        assert_array_equal(model.predict(new), priced.predict(new))
    with pytest.raises(NotFittedError):
        widestreet.save(clone(priced), tmp_path / "model")


def test_a_link_stands_between_the_target_and_the_estimator():
    x = np.linspace(0, 1, 20)[:, None]
    line = SVR(kernel="linear", C=100, epsilon=0, tol=1e-9)
    logarithmic = ScaledTarget(clone(line), 1, 2, "log", 0.5).fit(x, np.exp(3 * x[:, 0]) - 0.5)
    assert_allclose(logarithmic.predict([[2], [-1]]), [np.exp(6) - 0.5, 0], rtol=1e-6)
    clipped = ScaledTarget(clone(line), 1, 2, "non_negative").fit(x, x[:, 0])
    assert_allclose(clipped.predict([[2], [-1]]), [2, 0], rtol=1e-6)
    assert_allclose(clipped.set_params(link="capped", ceiling=1.5).predict([[2], [-1]]), [1.5, 0])


def test_fitting_the_chosen_pipeline_again_keeps_its_targets_censored():
    x = np.random.default_rng(0).normal(size=(600, 3))
    y = (50 + 100 * (x[:, 0] + x[:, 1] * x[:, 2])).clip(0, 100)
    model = AutoSVR().fit(x[:300], y[:300])
    *steps, last = (step for _, step in model.best_estimator_.steps)
    features = x
    for step in steps:
        features = step.transform(features)
    again = clone(last).fit(features[:300], y[:300]).predict(features[300:])
    assert last.link == "capped"
    assert abs(again - model.predict(x[300:])).mean() < 0.5


def test_text_and_dates_are_features():
    rng = np.random.default_rng(0)
    mood = rng.choice(["good", "bad"], 160)
    body = [f"a {it} film in part {rng.integers(1000)}" for it in mood]
    x = pd.DataFrame({"body": body, "sent": pd.date_range("2024-01-01", periods=160, freq="5h")})
    model = AutoSVC(text=["body"], probability=True).fit(x[:120], mood[:120])
    assert model.score(x[120:], mood[120:]) == 1
    assert_array_equal(model.classes_[model.predict_proba(x[120:]).argmax(1)], mood[120:])
    load = np.sin(2 * np.pi * x["sent"].dt.hour / 24)
    assert AutoSVR().fit(x[["sent"]][:120], load[:120]).score(x[120:], load[120:]) > 0.9


def test_what_is_said_of_a_column_overrules_the_guess():
    x, y = houses()
    x["sold"] = [f"{1 + row % 12:02}/{1 + row // 40:02}/2024" for row in range(120)]
    with pytest.raises(ValueError, match="sold"):
        AutoSVR().fit(x, y)
    as_dates, as_categories = (
        AutoSVR(**it).fit(x, y).best_estimator_[0].get_feature_names_out()[-1]
        for it in ({"date_order": "day-first"}, {"categorical": ["sold"]})
    )
    assert as_dates.startswith("sold:")
    assert as_categories.startswith("sold=")


def test_an_identifier_is_left_out_unless_it_is_kept(priced):
    x, y = houses()
    x.insert(1, "id", np.arange(120))
    with pytest.warns(UserWarning, match=r"'id' \(identifiers\)"):
        model = AutoSVR().fit(x, y)
    assert_array_equal(model.feature_importances_, np.insert(priced.feature_importances_, 1, 0))
    for rows in (x, x.drop(columns="id"), x.to_numpy()):
        assert_array_equal(model.predict(rows), priced.predict(x))
    assert "id" in AutoSVR(keep=["id"]).fit(x, y).best_estimator_.feature_names_in_


def test_the_target_tells_an_identifier_from_a_quantity():
    random = np.random.default_rng(0)
    x = pd.DataFrame({"noise": random.normal(size=200)})
    dealt_out = x.assign(customer=np.sort(random.choice(10**6, 200, replace=False)))
    angles = x.assign(angle=random.permutation(200))
    for table, y in (
        (dealt_out, np.sort(random.normal(size=200))),
        (angles, np.sin(angles.angle / 9)),
    ):
        with pytest.raises(ValueError, match="name it in keep"):
            AutoSVR().fit(table, y)


def test_a_column_without_a_name_is_called_what_keep_calls_it():
    x, y = houses()
    x.insert(1, "id", np.arange(120))
    with pytest.warns(UserWarning, match=r"columns 1 \(identifiers\)"):
        assert AutoSVR().fit(x.to_numpy(), y).feature_importances_[1] == 0
    assert AutoSVR(keep=[1]).fit(x.to_numpy(), y).feature_importances_[1] > 0


def test_sparse_rows_with_a_rare_class_weights_and_groups():
    rng = np.random.default_rng(0)
    x = sparse.csr_array(rng.random((400, 6)) * (rng.random((400, 6)) < 0.4))
    y = x[:, [0]].toarray().ravel() > 0.85
    model = AutoSVC().fit(x[:250], y[:250], 1 + np.arange(250) % 2, np.arange(250) // 5)
    assert roc_auc_score(y[250:], model.decision_function(x[250:])) > 0.98
    assert_array_equal(model.predict(x.toarray()), model.predict(x))
    assert_array_equal(model.decision_function(x) > 0, model.predict(x))
    assert model.feature_importances_.argmax() == 0


def test_durations_are_seconds_in_dicts_too():
    hours = np.random.default_rng(0).uniform(0, 99, 60).round(2)
    x = pd.DataFrame({"wait": pd.to_timedelta(hours, "h").round("s"), "other": np.cos(hours)})
    x.loc[3, "wait"] = pd.NaT
    model = AutoSVR().fit(x, hours)
    assert_allclose(model.predict(x.to_dict("records")), model.predict(x))


def test_a_logarithm_stays_where_the_training_rows_end(tmp_path):
    x = np.random.default_rng(0).normal(size=(100, 1))
    model = AutoSVR().fit(x, np.exp(2 * x[:, 0]))
    widestreet.save(model, tmp_path / "model")
    for it in (model, widestreet.load(tmp_path / "model")):
        assert_allclose(it.predict([[0.0], [1e6]]), [1, np.exp(2 * x.max())], rtol=0.05)


def test_a_prediction_that_overflows_is_refused():
    x = np.random.default_rng(0).normal(size=(100, 1))
    model = AutoSVR().fit(x, np.exp(2 * x[:, 0]))
    with pytest.raises(ValueError, match="row 1 is not finite"):
        model.best_estimator_[-1].predict([[0.0], [1e6]])


def test_a_class_without_weight_is_kept_and_never_predicted():
    x, price = houses()
    y = np.array(["low", "middle", "high"])[price.argsort().argsort() // 40]
    model = AutoSVC().fit(x, y, sample_weight=y != "middle")
    assert list(model.classes_) == ["high", "low", "middle"]
    assert set(model.predict(x)) == {"high", "low"}


def test_what_cannot_be_fitted_or_predicted_is_refused(priced):
    x, y = houses()
    for empty in (x[:0], []):
        with pytest.raises(ValueError, match="X has no rows"):
            priced.predict(empty)
    with pytest.raises(ValueError, match="no rows"):
        AutoSVC().fit(x[:0], y[:0])
    with pytest.raises(ValueError, match="needs two classes, but y has 3"):
        AutoSVC(scoring="roc_auc").fit(x, x["town"])


def test_an_error_names_the_column(priced):
    x, y = houses()
    with pytest.raises(ValueError, match="area"):
        priced.predict(x.drop(columns="area"))
    with pytest.raises(ValueError, match="'floor'"):
        AutoSVR(text=["floor"]).fit(x, y)
    x.loc[3, "area"] = np.inf
    for call in (lambda: AutoSVR().fit(x, y), lambda: priced.predict(x)):
        with pytest.raises(ValueError, match="area"):
            call()


@pytest.mark.parametrize("has_classes", [False, True])
def test_it_is_the_model_of_the_command(has_classes, run):
    x, y = houses()
    x["id"] = np.arange(120)
    x["sold"] = [f"2024-{1 + row // 10:02}-{1 + 2 * (row % 10):02}" for row in range(120)]
    x["note"] = [
        f"house {row} is at the {'upper' if it > 2 else 'lower'} end" for row, it in enumerate(y)
    ]
    y = np.where(y > np.median(y), "dear", "cheap") if has_classes else y
    x.assign(price=y).to_csv("houses.csv", index=False)
    run("train houses.csv --target price --seed 3 -o houses.model")
    with pytest.warns(UserWarning, match="'id'"):
        model = (AutoSVC if has_classes else AutoSVR)(random_state=3).fit(x, y)
    assert_array_equal(outputs(model, x), outputs(widestreet.load("houses.model"), x))


def test_a_date_that_sorts_the_classes_needs_time_order():
    X, y = pd.DataFrame({"hired": pd.date_range("1990-01-01", periods=100)}), np.arange(100) >= 50
    with pytest.raises(ValueError, match=r"hired.*time_order=True or False"):
        AutoSVC().fit(X, y)
    assert AutoSVC(time_order=False).fit(X, y).score(X, y) > 0.95
