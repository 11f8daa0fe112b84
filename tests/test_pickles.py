"""Every release opens the pickles of all earlier ones."""

import io
import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import widestreet
from tests.pickles import FOLDER, answers, fitted_in_python, trained_by_the_command
from tests.support import quick
from widestreet import SVC, SGDClassifier, _pickles

KEPT = sorted(FOLDER.glob("v*/*.pickle"))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("path", KEPT, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_kept_pickle_predicts_as_it_did(path, tmp_path):
    steps = pickle.loads(path.read_bytes())
    kept = json.loads(path.with_suffix(".json").read_text())
    found = answers(steps, kept["rows"])
    for method, expected in kept["answers"].items():
        if np.array(expected).dtype.kind == "f":
            # Sums differ in their last digits between processors.
            assert_allclose(found[method], expected, rtol=1e-11, atol=1e-11)
        else:
            assert found[method] == expected
    assert type(clone(steps[-1])) is type(steps[-1])
    if hasattr(steps[0], "report_") and not callable(getattr(steps[0], "kernel", None)):
        widestreet.save(steps[0], tmp_path / "model")
        assert answers([widestreet.load(tmp_path / "model")], kept["rows"]) == found


def test_a_kept_descent_carries_on_with_its_mean():
    (kept,) = pickle.loads((FOLDER / "v1" / "averaged.pickle").read_bytes())
    _, x, y = quick(SGDClassifier, 24)
    text = np.array(["b", "ä", "c"])[y]
    twice = clone(kept).partial_fit(x, text, classes=text).partial_fit(x, text)
    assert_allclose(kept.partial_fit(x, text).coef_, twice.coef_, rtol=1e-9)


def classes_named_in(data):
    named = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            named.add((module, name))
            return super().find_class(module, name)

    Recorder(io.BytesIO(data)).load()
    return named


def test_every_class_and_part_has_a_pickle_of_this_version():
    kept = [path.read_bytes() for path in KEPT if path.parent.name == f"v{_pickles.VERSION}"]
    public = {name for name in widestreet.__all__ if hasattr(getattr(widestreet, name), "fit")}
    steps = [step for data in kept for step in pickle.loads(data)]
    assert public <= {type(step).__name__ for step in steps}
    parts = {part for step in steps for part in step.__getstate__()["_widestreet"][1]}
    assert parts == set(_pickles._PARTS)


def test_a_pickle_names_nothing_private():
    for name, model, _ in [*fitted_in_python(), *trained_by_the_command()]:
        for step in [it for _, it in getattr(model, "steps", [(name, model)])]:
            assert [key for key in step.__getstate__() if key[0] == "_"] == ["_widestreet"], name
            for module, _ in classes_named_in(pickle.dumps(step)):
                assert module.startswith("numpy") or "._" not in module, name


def test_a_class_is_found_by_its_public_name():
    assert type(pickle.loads(b"cwidestreet\n_new\n(Vwidestreet\nVSVC\ntR.")) is SVC
    assert ("widestreet", "_new") in classes_named_in(pickle.dumps(SVC()))


def test_an_older_pickle_gets_the_default_of_a_new_parameter():
    state, model = SVC(C=3).__getstate__(), SVC.__new__(SVC)
    del state["max_time"]
    model.__setstate__(state)
    assert model.get_params() == SVC(C=3).get_params()


def test_a_newer_pickle_is_refused(monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(_pickles, "VERSION", _pickles.VERSION + 1)
        data = pickle.dumps(SVC())
    with pytest.raises(ValueError, match="upgrade widestreet"):
        pickle.loads(data)


def test_the_users_own_attributes_are_kept():
    model, x, y = quick(SVC)
    model.note, model._source = "first", x
    restored = pickle.loads(pickle.dumps(model.fit(x, y)))
    assert restored.note == "first"
    assert_array_equal(restored._source, x)
