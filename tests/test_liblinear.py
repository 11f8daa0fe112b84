"""Our commands and model files against LIBLINEAR itself."""

from pathlib import Path

import numpy as np
import pytest
from liblinear import liblinearutil
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline

import widestreet
from tests.commands import as_dicts, header, results, rows, write

pytestmark = pytest.mark.usefixtures("seeded_c")

#: Options, and the number of classes.
PROBLEMS = [
    *((f"-s {solver} -c 2 -w-2 1.5", k) for solver in (1, 2, 3, 4, 5) for k in (2, 4)),
    *((f"-s {solver} -p 0.2", 0) for solver in (11, 12, 13)),
]
CASES = [(f"{options} {bias}", k) for options, k in PROBLEMS for bias in ("", "-B 2")]
CASES += [("-s 2 -B 1 -R", 4), ("-s 11 -B 1 -R", 0), ("-s 1 -B 0", 2), ("-s 21 -n 0.3", 2)]


def weights(name):
    return np.double(Path(name).read_text().split("\nw\n")[1].split())


@pytest.mark.parametrize(("options", "classes"), CASES)
def test_each_trains_the_same_model_and_predicts_with_the_others(run, capfd, options, classes):
    (x, y), (new, truth) = rows(120, classes), rows(300, classes, seed=1, features=7)
    if "-s 21" in options:
        x, new = x + 1, new + 1
    # Without a bias, this row leaves all classes level.
    new[0] = 0
    write("train", as_dicts(x), y)
    write("test", as_dicts(new), truth)
    ours = run(f"liblinear-train {options} -e 1e-9 train ours")
    model = liblinearutil.train(y.tolist(), as_dicts(x), f"{options} -e 1e-9")
    theirs = capfd.readouterr().out
    liblinearutil.save_model("theirs", model)

    gave_up = "may be faster" in theirs
    # Its primal solvers show no such line.
    if results(theirs, "Objective value") and "Switching" not in theirs:
        found, expected = (np.array(results(it, "Objective value")) for it in (ours, theirs))
        # Where it gave up, its dual value only bounds the minimum.
        assert_allclose(found, np.minimum(found, expected) if gave_up else expected, rtol=1e-3)
    assert list(header("ours")) == list(header("theirs"))
    assert header("ours") | {"rho": None} == header("theirs") | {"rho": None}
    if not gave_up:
        assert_allclose(weights("ours"), weights("theirs"), rtol=1e-3, atol=0.02)
    for name in ("ours", "theirs"):
        model = liblinearutil.load_model(name)
        labels, (accuracy, error, _), _ = liblinearutil.predict(truth, as_dicts(new), model, "-q")
        output = run(f"liblinear-predict test {name} out")
        assert_allclose(np.loadtxt("out"), labels, rtol=0, atol=1e-12)
        if classes:
            assert output == f"Accuracy = {accuracy:g}% ({round(3 * accuracy)}/300)\n"
        else:
            assert output.startswith(f"Mean squared error = {error:g} (regression)\n")
        assert_allclose(widestreet.load(name).predict(new[1:, :6]), labels[1:], rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    ("model", "classes"),
    [
        (widestreet.LinearSVC(multi_class="crammer_singer"), 2),
        (widestreet.LinearSVC(penalty="l1", fit_intercept=False), 4),
        (widestreet.SVC(kernel="linear"), 2),
        (widestreet.Thresholded(widestreet.LinearSVC(), 0.4), 2),
        (widestreet.ScaledTarget(widestreet.LinearSVR(), 3, 0.5), 0),
        (widestreet.NuSVR(kernel="linear"), 0),
        (widestreet.OneClassSVM(kernel="linear"), 2),
        (widestreet.SGDClassifier(random_state=0), 4),
        (make_pipeline(widestreet.Standardizer(), widestreet.LinearSVC()), 4),
        (make_pipeline(widestreet.Standardizer(), widestreet.SVR(kernel="linear")), 0),
    ],
)
def test_liblinear_predicts_with_exported_models(run, model, classes):
    (x, y), (new, truth) = rows(150, classes), rows(400, classes, seed=1)
    widestreet.save(model.fit(x + 1, y), "saved")
    run("export saved --format liblinear -o exported")
    exported = liblinearutil.load_model("exported")
    found = liblinearutil.predict(truth, as_dicts(new + 1), exported, "-q")[0]
    assert_allclose(found, model.predict(new + 1), rtol=0, atol=1e-12)


@pytest.mark.parametrize(("solver", "classes"), [("-s 2", 4), ("-s 11 -p 0.3", 0)])
def test_cross_validation_and_the_search_find_what_liblinear_does(run, capfd, solver, classes):
    x, y = rows(24, classes)
    write("train", as_dicts(x), y)
    # Only with one row to a fold are the folds the same.
    options = f"{solver} -B 1 -e 1e-9 -v 24"
    for line in (options, f"{options} -C"):
        ours = run(f"liblinear-train {line} train").splitlines()
        liblinearutil.train(y.tolist(), as_dicts(x), line)
        theirs = capfd.readouterr().out.strip().splitlines()
        assert ours[-1] == theirs[-1]
    assert ours[1] == theirs[0]


def test_logistic_regression_is_refused(run):
    x, y = rows(40, 2)
    write("train", as_dicts(x), y)
    for solver in (0, 6, 7):
        assert "is no SVM" in run(f"liblinear-train -s {solver} train", code=1)
        model = liblinearutil.train(y.tolist(), as_dicts(x), f"-q -s {solver}")
        liblinearutil.save_model("theirs", model)
        assert "is no SVM" in run("liblinear-predict train theirs out", code=1)
        with pytest.raises(ValueError, match="is no SVM"):
            widestreet.load("theirs")
