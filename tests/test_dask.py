"""widestreet.dask, on a real scheduler with two worker processes, and on none."""

import logging
import os
import signal
import time

import dask
import dask.array as da
import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, wait
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import widestreet
import widestreet.dask
from tests.support import problem
from widestreet.dask import LinearSVC, LinearSVR, NystroemSVC, NystroemSVR
from widestreet.dask._cluster import Cluster

ROWS = 3000
X, VALUES, _ = problem(widestreet.SVR, rows=ROWS)
# Sorted by class, so that most blocks have only one.
X, VALUES = X[VALUES.argsort()], np.sort(VALUES)
LABELS = np.where(np.arange(ROWS) < 1700, "low", "high")
CHUNKS = (0, 900, 1, 0, 1099, 1000)


@pytest.fixture(scope="module")
def cluster():
    # The scheduler and the workers always serve HTTP; this keeps it on loopback, on free ports.
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
    ) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with Client(cluster) as client:
        yield client


def blocks(array):
    return da.from_array(array, chunks=(CHUNKS, 2)[: array.ndim])


def assert_same_optimum(model, x, y, weights=None):
    ordinary = getattr(widestreet, type(model).__name__)(**model.get_params()).fit(x, y, weights)
    assert model.round_trips_ > 0
    assert model.report_.objective == pytest.approx(ordinary.report_.objective, rel=1e-4)
    assert model.score(x, y) == pytest.approx(ordinary.score(x, y), abs=0.01)
    return ordinary


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (LinearSVC(class_weight={"low": 2}), LABELS),
        (LinearSVR(loss="squared_epsilon_insensitive"), VALUES),
        (NystroemSVC(n_components=10, C=0.01), LABELS),
    ],
)
def test_empty_and_one_class_blocks_give_the_single_machine_fit(client, model, y):
    weights = np.arange(ROWS) % 3
    model.fit(blocks(X), blocks(y), blocks(weights))
    ordinary = assert_same_optimum(model, X, y, weights)
    if hasattr(model, "support_"):
        assert_array_equal(model.support_, ordinary.support_)
    assert model.bytes_moved_ < X.nbytes
    assert_array_equal(model.predict(blocks(X)).compute(), model.predict(X))


def test_rows_stay_on_their_workers(client, cluster):
    def received():
        logs = client.run(lambda dask_worker: list(dask_worker.transfer_incoming_log))
        return sum(transfer["total"] for log in logs.values() for transfer in log)

    x = da.random.default_rng(0).normal(size=(40_000, 20), chunks=(10_000, 20))
    x, y = client.persist([x, x[:, 0] > x[:, 1] * x[:, 2]], workers=min(client.nthreads()))
    wait([x, y])
    before = received()
    # An idle worker may rightly take over blocks as small as these.
    stealing = cluster.scheduler.extensions["stealing"]
    client.sync(stealing.stop)
    LinearSVC().fit(x, y)
    client.sync(stealing.start)
    assert received() - before < x.blocks[0].nbytes


def test_a_failed_fit_frees_the_workers(client):
    with pytest.raises(ValueError, match="weight"):
        LinearSVC().fit(blocks(X), LABELS, -np.ones(ROWS))
    for _ in range(600):
        if not any(client.has_what().values()):
            return
        time.sleep(0.05)
    pytest.fail(f"the workers hold {client.has_what()}")


def test_a_search_runs_on_the_workers(client):
    def process(model, x, y):
        return os.getpid()

    scoring = {"process": process, "accuracy": "accuracy"}
    search = GridSearchCV(widestreet.SVC(), {"C": [1, 10]}, scoring=scoring, refit=False, cv=2)
    expected = clone(search).fit(X[::10], LABELS[::10]).cv_results_
    with joblib.parallel_config(backend="dask"):
        results = search.set_params(n_jobs=-1).fit(X[::10], LABELS[::10]).cv_results_
    assert set(results["split0_test_process"]) <= set(client.run(os.getpid).values())
    assert_array_equal(results["mean_test_accuracy"], expected["mean_test_accuracy"])


def test_a_killed_worker_changes_nothing(client, monkeypatch):
    ask, killed = Cluster.ask, []

    def ask_and_kill(self, question, needs_notes):
        if self.round_trips == 7:
            # Notes that are several questions old die with it.
            (holder, *_), *_ = client.who_has(self._steps).values()
            killed.append(client.run(os.getpid)[holder])
            os.kill(killed[0], signal.SIGTERM if os.name == "nt" else signal.SIGKILL)
        return ask(self, question, needs_notes)

    with dask.config.set(scheduler="synchronous"):
        calm = LinearSVC(loss="hinge", C=0.01).fit(blocks(X), LABELS)
    monkeypatch.setattr(Cluster, "ask", ask_and_kill)
    model = clone(calm).fit(blocks(X), LABELS)
    assert killed
    assert_array_equal(model.coef_, calm.coef_)
    assert_same_optimum(model, X, LABELS)


def test_frames_need_no_client(tmp_path):
    frame = pd.DataFrame(X, columns=list("abcd")).assign(kind=pd.cut(VALUES, 3, labels=list("xyz")))
    lazy = dd.from_pandas(frame, npartitions=11)

    lazy, frame = (it[(it.a < 0) | (it.kind != "y")] for it in (lazy, frame))
    x, y = frame[list("abcd")], frame["kind"]
    model = LinearSVC().fit(lazy[list("abcd")], lazy["kind"])
    assert_same_optimum(model, x, y)
    assert model.feature_names_in_.tolist() == list("abcd")
    assert model.score(lazy[list("abcd")], lazy["kind"], lazy["a"] ** 2) == pytest.approx(
        model.score(x, y, x["a"] ** 2)
    )

    scores = model.decision_function(lazy[list("abcd")])
    assert_array_equal(scores.compute(), model.decision_function(x))
    widestreet.save(model, tmp_path / "model")
    assert_array_equal(widestreet.load(tmp_path / "model").predict(x), model.predict(x))


def test_sparse_blocks_take_targets_that_are_split_otherwise():
    x = blocks(X * (X > 0)).rechunk({1: -1}).map_blocks(sparse.csr_array)
    model = NystroemSVR(n_components=10).fit(x, da.from_array(VALUES, chunks=777), 2.0)
    assert_same_optimum(model, X * (X > 0), VALUES, 2.0)


def test_any_model_predicts_lazily():
    model = make_pipeline(StandardScaler(), widestreet.SVC(probability=True)).fit(
        X[::9], LABELS[::9]
    )
    computed = []
    x = blocks(X).map_blocks(lambda block: computed.append(1) or block, meta=X)
    lazy, expected = widestreet.dask.predict(model, x, "predict_proba"), model.predict_proba(X)
    assert lazy.shape == (ROWS, 2)
    assert not computed
    with pytest.raises(ValueError, match="has 3 features"):
        widestreet.dask.predict(model, blocks(X)[:, :3])
    model.fit(-X[::9], LABELS[::9])
    assert_array_equal(lazy.compute(), expected)


def test_bad_input_is_located():
    spoilt = X.copy()
    spoilt[905, 2] = np.nan
    series = dd.from_pandas(pd.Series(LABELS), npartitions=2)
    for x, y, message in [
        (blocks(spoilt), LABELS, "in block 4: the feature at row 4, column 2 is NaN"),
        (blocks(X), LABELS[1:], "X has 3000 rows, but y has 2999"),
        (blocks(X), blocks(VALUES), r"in block \d of y: Unknown label type"),
        (blocks(X), np.zeros(ROWS), "1 class"),
        (blocks(X)[:0], LABELS[:0], "no rows"),
        (blocks(VALUES), LABELS, "two dimensions"),
        (dd.from_pandas(pd.DataFrame(X), 2), series.map_partitions(lambda s: s[::-1]), "orders"),
    ]:
        with pytest.raises(ValueError, match=message):
            LinearSVC().fit(x, y)
    with pytest.raises(ValueError, match="l1"):
        LinearSVC(penalty="l1").fit(blocks(X), LABELS)


def test_a_delayed_value_is_refused_by_name():
    with pytest.raises(TypeError, match=r"X must be a Dask array or frame, but is a Delayed"):
        LinearSVC().fit(dask.delayed(X), LABELS)
    with pytest.raises(TypeError, match="y must be a Dask array"):
        LinearSVC().fit(blocks(X), dask.delayed(LABELS))
    with pytest.raises(TypeError, match="from_delayed"):
        LinearSVC().fit(X, LABELS).predict(dask.delayed(X))


def test_one_lazy_weight_holds_for_all_rows():
    expected = LinearSVC().fit(blocks(X), LABELS, 3.0).coef_
    series = dd.from_pandas(pd.Series([1.0, 2.0]), npartitions=1)
    for weight in (da.ones(3).sum(), series.sum()):
        assert_array_equal(LinearSVC().fit(blocks(X), LABELS, weight).coef_, expected)
