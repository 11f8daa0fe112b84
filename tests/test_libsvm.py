"""Our commands and model files against LIBSVM itself."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from libsvm import svm, svmutil
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline

import widestreet
from tests.commands import as_dicts, header, results, rows, write

pytestmark = pytest.mark.usefixtures("seeded_c")

KERNELS = ["-t 0", "-t 1 -d 2 -r 1", "-t 2 -g 0.7", "-t 3 -g 0.02 -r -0.1", "-t 4"]
#: Options, and the number of classes.
TYPES = [
    ("-s 0 -c 4 -w-2 1.5", 4),
    ("-s 0", 2),
    ("-s 1 -n 0.7", 3),
    ("-s 2 -n 0.3", 2),
    ("-s 3 -p 0.2", 0),
    ("-s 4 -c 2", 0),
]


def files(classes, kernel):
    """Write `train` and `test`, and return their rows and targets as LIBSVM takes them."""
    (x, y), (new, truth) = rows(120, classes), rows(300, classes, seed=1, features=7)
    # Away from the origin, where a linear one-class SVM has no weights.
    x[:, 2], new[:, 2] = x[:, 2] + 2, new[:, 2] + 2
    train, test = as_dicts(x.round(4)), as_dicts(new.round(4))
    if kernel == "-t 4":
        # Serial numbers run against the rows, and the file has a column that no row names.
        columns = np.vstack([x, x[0]])[::-1]
        train, test = (as_dicts((it[:, :6] @ columns.T / 6 + 1) ** 2) for it in (x, new))
        train = [{0: len(columns) - i} | row for i, row in enumerate(train)]
        test = [{0: 0} | row for row in test]
    write("train", train, y)
    write("test", test, truth)
    return (y.tolist(), train), (truth.tolist(), test)


def fit(train, options):
    return svmutil.svm_train(svmutil.svm_problem(*train, isKernel="-t 4" in options), options)


def assert_same_predictions(run, name, test):
    model = svmutil.svm_load_model(name)
    # Not by svmutil.svm_predict, which overruns a buffer for a ν-SVC of three classes.
    nodes = (svm.gen_svm_nodearray(row, isKernel=0 in row)[0] for row in test[1])
    labels = [svm.libsvm.svm_predict(model, row) for row in nodes]
    accuracy, error, correlation = svmutil.evaluations(test[0], labels)
    assert_allclose(np.double(run(f"predict {name} test").split()[1:]), labels, rtol=0, atol=1e-12)
    output = run(f"svm-predict test {name} out")
    if model.get_svm_type() >= 3:
        assert_allclose(np.loadtxt("out"), labels, rtol=0, atol=1e-12)
        assert output.endswith(
            f"Mean squared error = {error:g} (regression)\n"
            f"Squared correlation coefficient = {correlation:g} (regression)\n"
        )
        assert f"sigma={model.get_svr_probability():g}\n" in run(
            f"svm-predict -b 1 test {name} out"
        )
        return
    assert Path("out").read_text().split() == [f"{label:.17g}" for label in labels]
    assert output.endswith(f"= {accuracy:g}% ({round(3 * accuracy)}/300) (classification)\n")

    labels, _, probabilities = svmutil.svm_predict(*test, model, "-q -b 1")
    lines = [
        " ".join(f"{it:g}" for it in (a, *b)) for a, b in zip(labels, probabilities, strict=True)
    ]
    title = " ".join(map(str, ["labels", *model.get_labels()]))
    run(f"svm-predict -b 1 test {name} out")
    first, *rest = Path("out").read_text().splitlines()
    assert first == ("label normal outlier" if model.get_svm_type() == 2 else title)
    assert rest == lines


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(("kind", "classes"), TYPES)
def test_each_trains_the_same_model_and_predicts_with_the_others(run, capfd, kind, classes, kernel):
    train, test = files(classes, kernel)
    options = f"{kind} {kernel} -e 1e-7"
    ours = run(f"svm-train {options} train")
    fit(train, options)
    theirs = capfd.readouterr().out
    for name in ("obj", "rho", "nu", "C", "epsilon", "nSV", "nBSV", "Total nSV"):
        assert_allclose(results(ours, name), results(theirs, name), 2e-3, 2e-4, err_msg=name)
    assert results(ours, "obj")

    run(f"svm-train {options} -b 1 -q train ours")
    svmutil.svm_save_model("theirs", fit(train, options + " -b 1 -q"))
    ours, theirs = header("ours"), header("theirs")
    assert list(ours) == list(theirs)
    for key in ("svm_type", "kernel_type", "nr_class", "label", "nr_sv"):
        assert ours.get(key) == theirs.get(key)
    assert_allclose(*(np.double(it.get("gamma", 0)) for it in (ours, theirs)), rtol=1e-7)
    if classes == 0:
        assert_allclose(*(np.double(it["probA"]) for it in (ours, theirs)), rtol=0.15)
    for name in ("ours", "theirs"):
        assert_same_predictions(run, name, test)


@pytest.mark.parametrize("classes", [2, 4])
def test_load_and_predict_keep_libsvms_ties_and_probabilities(run, classes):
    (x, y), (new, truth) = rows(200, classes), rows(2000, classes, seed=1)
    svmutil.svm_save_model("theirs", fit((y.tolist(), as_dicts(x)), "-b 1 -c 100 -g 2 -q"))
    theirs, test = svmutil.svm_load_model("theirs"), (truth.tolist(), as_dicts(new))
    labels = svmutil.svm_predict(*test, theirs, "-q")[0]
    probabilities = np.array(svmutil.svm_predict(*test, theirs, "-q -b 1")[2])

    model = pickle.loads(pickle.dumps(widestreet.load("theirs")))
    assert_array_equal(model.classes_, sorted(theirs.get_labels()))
    assert_array_equal(model.predict(new), labels)
    expected = probabilities[:, np.argsort(theirs.get_labels())]
    assert_allclose(model.predict_proba(new), expected, atol=1e-12)
    if classes > 2:
        votes = model.decision_function(new).round()
        assert (model.classes_[votes.argmax(axis=1)] != labels).any(), "no tie was tested"

    wider = widestreet.load("theirs", n_features=8)
    assert_array_equal(wider.predict(np.pad(new, [(0, 0), (0, 2)])), labels)
    with pytest.raises(ValueError, match="takes 6 features, not 5"):
        widestreet.load("theirs", n_features=5)

    write("test", test[1], truth)
    assert run("predict theirs test").split()[1:] == [f"{label:g}" for label in labels]
    assert '"accuracy"' in run("evaluate theirs test --json")
    assert "rbf" in run("inspect theirs").lower()
    run("export theirs --format libsvm -o again")
    assert svmutil.svm_predict(*test, svmutil.svm_load_model("again"), "-q")[0] == labels


@pytest.mark.parametrize(
    ("model", "classes"),
    [
        (widestreet.SVC(kernel="poly"), 4),
        (widestreet.NuSVC(probability=True, random_state=0), 2),
        (widestreet.NuSVR(kernel="sigmoid", gamma=0.05), 0),
        (widestreet.SVDD(nu=0.2), 2),
        (widestreet.Thresholded(widestreet.SVC(), 0.4), 2),
        (widestreet.ScaledTarget(widestreet.SVR(kernel="linear"), 3, 0.5), 0),
        (widestreet.NystroemSVC(n_components=30, random_state=0), 4),
        (widestreet.NystroemSVR(n_components=30, random_state=0), 0),
        (widestreet.LinearSVC(), 2),
        (widestreet.LinearSVC(), 4),
        (widestreet.SGDOneClassSVM(random_state=0), 2),
        (make_pipeline(widestreet.Standardizer(), widestreet.SVC(kernel="linear")), 4),
        (make_pipeline(widestreet.Standardizer(), widestreet.LinearSVR()), 0),
    ],
)
def test_libsvm_predicts_with_exported_models(run, model, classes):
    (x, y), (new, truth) = rows(150, classes), rows(400, classes, seed=1)
    widestreet.save(model.fit(x + 1, y), "saved")
    run("export saved --format libsvm -o exported")
    problem = (truth.tolist(), as_dicts(new + 1), svmutil.svm_load_model("exported"))
    found = svmutil.svm_predict(*problem, "-q")[0]
    assert_allclose(found, model.predict(new + 1), rtol=0, atol=1e-12)
    if hasattr(model, "predict_proba"):
        likeliest = model.classes_[model.predict_proba(new + 1).argmax(axis=1)]
        assert_array_equal(svmutil.svm_predict(*problem, "-q -b 1")[0], likeliest)


def test_a_linear_kernel_keeps_its_accuracy_on_unscaled_data(run):
    x, y = rows(300, 0)
    x = x * [1e5, 1e3, 1, 1e-2, 1e5, 1] + 1e5
    model = widestreet.SVR(kernel="linear", C=100).fit(x, y)
    widestreet.save(model, "saved")
    run("export saved --format libsvm -o exported")
    found = svmutil.svm_predict(y.tolist(), as_dicts(x), svmutil.svm_load_model("exported"), "-q")
    assert_allclose(found[0], model.predict(x), rtol=0, atol=2 * model.tol)


def test_a_kernel_models_scaling_goes_to_a_range_file(run):
    x, y = rows(150, 0)
    x = x * [100, 1, 5, 0.1, 1, 1] + [50, 0, 0, 3, 0, 0]
    write("train", as_dicts(x), 10 * y + 100)
    run("train train --model svr -o saved")
    assert "--range-file" in run("export saved --format libsvm", code=1)
    run("export saved --format libsvm --range-file ranges -o exported")
    Path("scaled").write_text(run("svm-scale -r ranges train"))
    exported = svmutil.svm_load_model("exported")
    found = svmutil.svm_predict(*svmutil.svm_read_problem("scaled"), exported, "-q")[0]
    # svm-scale keeps six digits.
    assert_allclose(found, np.double(run("predict saved train").split()[1:]), rtol=1e-5)


def test_numbers_are_written_as_printf_does(run):
    rng = np.random.default_rng(0)
    values = rng.normal(size=2000) * 10.0 ** rng.integers(-9, 20, 2000)
    values = [*values.tolist(), *(i / 128 for i in range(-300, 300)), 999999.5, 1e5, 1e6, 1e17]
    write("data", [{1: value} for value in values], values)
    Path("ranges").write_text("x\n0 1\n1 0 1\n")
    expected = [f"{it:.17g} 1:{it:g} " if it else "0 " for it in values]
    assert run("svm-scale -r ranges data").splitlines() == expected
