"""A report names the solver that ran, and files keep the name."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import widestreet
from widestreet import SVC, LinearSVC, SGDClassifier
from widestreet._native import run_command

RNG = np.random.default_rng(0)
TALL = RNG.normal(size=(400, 4))
TEXT = sparse.csr_matrix((RNG.random((400, 3000)) < 0.01) * 0.2)
Y = (TALL[:, 0] + RNG.normal(size=400) > 0).astype(int)


@pytest.mark.parametrize(
    ("model", "x", "solver"),
    [
        (SVC(), TALL, "smo"),
        (SVC(kernel="linear"), TALL, "newton"),
        (LinearSVC(), TALL, "newton"),
        (LinearSVC(), TEXT, "coordinate_descent"),
        (LinearSVC(penalty="l1"), TALL, "proximal_newton"),
        (SGDClassifier(random_state=0), TALL, "sgd"),
    ],
)
def test_the_solver_is_named_and_kept(model, x, solver, tmp_path):
    assert model.fit(x, Y).report_.solver == solver
    assert pickle.loads(pickle.dumps(model)).report_.solver == solver
    widestreet.save(model, tmp_path / "model")
    assert widestreet.load(tmp_path / "model").report_.solver == solver


def test_the_command_names_it(tmp_path, capfd):
    data = tmp_path / "rows.csv"
    np.savetxt(data, np.c_[TALL, Y], fmt="%g", delimiter=",", header="a,b,c,d,y", comments="")
    train = ["widestreet", "train", str(data), "-o", str(tmp_path / "model"), "--json"]
    assert not run_command([*train, "--model", "linear-svc"])
    assert json.loads(capfd.readouterr().out)["solver"] == "newton"


def test_files_from_before_the_name_say_unknown():
    here = Path(__file__).parent
    model = widestreet.load(here.parent / "crates/widestreet-io/tests/model/fixtures/v1/svr.model")
    assert model.report_.solver == "unknown"
    steps = pickle.loads((here / "fixtures/v1/LinearSVC.pickle").read_bytes())
    assert steps[-1].report_.solver == "unknown"
