//! The flags reach the library, and the saved model is the one that it fits.

use widestreet::{
    ClassWeight, Frontier, Gamma, Intercept, Kernel, LinearModel, LinearSvc, LinearSvr, Margin,
    Model, OneClass, Scaling, Svc, SvcLoss, Svr, SvrLoss, Tube,
};

use crate::support::{Folder, ROWS, features, lines};

#[test]
fn every_model_is_the_librarys_own() {
    let (folder, x) = (Folder::new(), features());
    folder.write("data", lines(|row, a, b| format!("{a},{b},{}", row % 3)));
    let labels: Vec<i64> = (0..ROWS as i64).map(|row| row % 3).collect();
    let values: Vec<f64> = labels.iter().map(|&label| label as f64).collect();
    let scaling = Scaling::standardize(&x).unwrap();
    let (scaled, positive) = (scaling.apply(&x).unwrap(), scaling.uncentered().apply(&x).unwrap());

    let svc = |svc: Svc| Model::from(svc.fit(&scaled, &labels).unwrap());
    let svr = |svr: Svr| Model::from(svr.fit(&scaled, &values).unwrap());
    let one_class = |one_class: OneClass| Model::from(one_class.fit(&scaled).unwrap());
    let (gamma, coef0) = (Gamma::Value(0.25), -0.5);
    let polynomial = Kernel::Polynomial { degree: 2, gamma, coef0 };
    let chi_squared = Svc { kernel: Kernel::ChiSquared { gamma: Gamma::Scale }, ..Svc::default() };
    let class_weight = ClassWeight::Given(vec![(0, 0.1), (2, 0.2)]);
    for (flags, expected) in [
        ("--kernel rbf", svc(Svc::default())),
        ("-C inf", svc(Svc { margin: Margin::C(f64::INFINITY), ..Svc::default() })),
        ("--model svc --class-weight 0=0.1,2.0=0.2", svc(Svc { class_weight, ..Svc::default() })),
        ("--model nu-svc --nu 0.2", svc(Svc { margin: Margin::Nu(0.2), ..Svc::default() })),
        ("--kernel chi2", chi_squared.fit(&positive, &labels).unwrap().into()),
        ("--scale none", Svc::default().fit(&x, &labels).unwrap().into()),
        (
            "--kernel poly --degree 2 --gamma 0.25 --coef0 -0.5",
            svc(Svc { kernel: polynomial, ..Svc::default() }),
        ),
        (
            "--model svr -C 3 --epsilon 0.2 --no-scale-target",
            svr(Svr { c: 3.0, tube: Tube::Epsilon(0.2), ..Svr::default() }),
        ),
        ("--model nu-svr --no-scale-target", svr(Svr { tube: Tube::Nu(0.5), ..Svr::default() })),
        ("--model one-class --target 3 --nu 0.5", one_class(OneClass::default())),
        (
            "--model svdd --target 3 --nu 0.1",
            one_class(OneClass { nu: 0.1, frontier: Frontier::Ball, ..OneClass::default() }),
        ),
    ] {
        folder.run(&format!("train data -o m {flags}"));
        let found = folder.model("m");
        assert_eq!(
            found.model().machine().unwrap().parts(),
            expected.machine().unwrap().parts(),
            "{flags}"
        );
    }
}

#[test]
fn every_linear_model_is_the_librarys_own() {
    let (folder, x) = (Folder::new(), features());
    folder.write("data", lines(|row, a, b| format!("{a},{b},{}", row % 3)));
    let labels: Vec<i64> = (0..ROWS as i64).map(|row| row % 3).collect();
    let values: Vec<f64> = labels.iter().map(|&label| label as f64).collect();
    let svc = |loss, intercept| {
        LinearSvc { loss, intercept, ..LinearSvc::default() }
            .fit(&x, &labels)
            .unwrap()
            .into_numbered()
    };
    let regress = |svr: LinearSvr| LinearModel::clone(&svr.fit(&x, &values).unwrap());
    let squared = SvrLoss::SquaredEpsilonInsensitive;
    let svr = LinearSvr { c: 3.0, epsilon: 0.2, loss: squared, ..LinearSvr::default() };
    let penalized = |scaling| Intercept::Penalized { scaling };
    for (flags, expected) in [
        ("linear-svc", svc(SvcLoss::SquaredHinge, Intercept::Free)),
        ("linear-svc --loss hinge --penalize-intercept", svc(SvcLoss::Hinge, penalized(1.0))),
        ("linear-svc --penalty l1 --no-intercept", svc(SvcLoss::SquaredHingeL1, Intercept::None)),
        (
            "linear-svc --loss crammer-singer --penalize-intercept=5",
            svc(SvcLoss::CrammerSinger, penalized(5.0)),
        ),
        ("linear-svr --no-scale-target", regress(LinearSvr::default())),
        (
            "linear-svr -C 3 --epsilon 0.2 --loss squared-epsilon-insensitive --no-scale-target",
            regress(svr),
        ),
    ] {
        folder.run(&format!("train data -o m --scale none --model {flags}"));
        let found = folder.model("m");
        let Model::Linear(found) = found.model() else { panic!("{flags}: not a linear model") };
        assert_eq!(found.trainer(), expected.trainer(), "{flags}");
        assert_eq!(found.weights(), expected.weights(), "{flags}");
        assert_eq!(found.intercepts(), expected.intercepts(), "{flags}");
    }
}

#[test]
fn threads_and_memory_do_not_change_the_model() {
    let folder = Folder::new();
    folder.write("data", include_str!("../../../../examples/zones-train.csv"));
    folder.run("train data -o all --probability");
    folder.run("train data -o one --probability --threads 1 --cache-size 1");
    folder.run("train data -o seeded --probability --seed 1");
    assert!(
        folder.read("all") == folder.read("one") && folder.read("all") != folder.read("seeded")
    );
}

#[test]
fn a_fit_that_is_stopped_is_saved_and_can_go_on() {
    let folder = Folder::new();
    folder.write("data", include_str!("../../../../examples/zones-train.csv"));
    let cold = folder.json("train data -o m --kernel rbf")["iterations"].as_u64().unwrap();
    let summary =
        folder.warns("train data -o m --kernel rbf --max-iter 50 --json", "iteration limit");
    assert!(summary.contains(r#""status":"iteration_limit""#));
    let warm = folder.json("train data -o m --warm-start m");
    assert!(warm["converged"] == true && warm["iterations"].as_u64().unwrap() < cold);
}
