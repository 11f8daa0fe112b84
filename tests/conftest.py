import ctypes
import tomllib
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

from tests.support import ESTIMATORS
from widestreet._native import run_command

SKLEARN_EXCEPTIONS = tomllib.loads((Path(__file__).parent / "sklearn_exceptions.toml").read_text())


def pytest_configure(config):
    for mark in ("thread_unsafe", "no_check_spmatrix"):
        config.addinivalue_line("markers", f"{mark}: a mark that scikit-learn's tests carry")
    config.addinivalue_line("filterwarnings", "error::sklearn.exceptions.ConvergenceWarning")


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.name == "test_sklearn_suite.py":
            mark_if_excepted(item)


def mark_if_excepted(item):
    names = (f"{item.cls.__name__}.{name}" for name in (item.name, item.originalname))
    for name in names:
        for kind, reasons in SKLEARN_EXCEPTIONS.items():
            for pattern in (pattern for pattern in reasons if fnmatchcase(name, pattern)):
                reason = f"{kind}: {reasons[pattern]}"
                # Strict, so that an exception that isn't needed has to leave the list.
                item.add_marker(pytest.mark.xfail(reason=reason, strict=True))
                return


@pytest.fixture(params=ESTIMATORS)
def estimator(request):
    """Each estimator class in turn."""
    return request.param


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    """Runs a command line in an empty folder. Gives its output, or its message if it must fail."""
    monkeypatch.chdir(tmp_path)

    def run(line, code=0):
        capfd.readouterr()
        found = run_command(["widestreet", *line.split()])
        output, messages = capfd.readouterr()
        assert found == code, messages
        return messages if code else output

    return run


@pytest.fixture
def seeded_c():
    """LIBSVM and LIBLINEAR shuffle by C's generator, whose state other tests would change."""
    ctypes.CDLL(None).srand(1)
