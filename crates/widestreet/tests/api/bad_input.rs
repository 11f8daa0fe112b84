//! Bad input gets an error that names the cause and the place.

use std::sync::Arc;

use ndarray::Array2;
use widestreet::model::{Classes, MachineParts};
use widestreet::*;

use crate::case::{Case, FORMULATIONS, Form, Formulation, builtin_kernels, try_decision_values};

fn good(formulation: Formulation) -> Case {
    Case::plain(formulation, 1, (30, 4), 2)
}

/// Checks that the fit fails with this `cause` once the case is spoilt.
#[track_caller]
fn assert_refused(formulation: Formulation, cause: &str, spoil: impl FnOnce(&mut Case)) {
    let mut case = good(formulation);
    spoil(&mut case);
    let outcome = case.try_fit(FitOptions::default()).map(drop).map_err(|error| error.to_string());
    assert!(
        matches!(&outcome, Err(message) if message.contains(cause)),
        "{case}: {outcome:?} lacks {cause:?}"
    );
}

#[test]
fn features_that_are_not_finite() {
    let values = [(f64::NAN, "NaN"), (f64::INFINITY, "infinity"), (f64::NEG_INFINITY, "-infinity")];
    for (formulation, kernel) in FORMULATIONS.into_iter().zip(builtin_kernels(Gamma::Auto)) {
        let mut case = Case { kernel, ..good(formulation) };
        case.conform();
        let model = case.fit();
        for form in [Form::Dense, Form::ColumnMajor, Form::Single, Form::Sparse] {
            for (value, name) in values {
                let cause = format!("row 17, column 2 is {name}");
                case.x[[17, 2]] = value;
                assert_refused(formulation, &cause, |spoilt| {
                    *spoilt = Case { form, ..case.clone() }
                });
                let error =
                    form.lend(&case.x, |x| try_decision_values(&model, x, &Context::default()));
                assert!(error.unwrap_err().to_string().contains(&cause), "{case}, {form:?}");
            }
        }
    }
}

#[test]
fn data_and_settings_of_any_formulation() {
    let rbf = |gamma| Kernel::Rbf { gamma: Gamma::Value(gamma) };
    for formulation in FORMULATIONS {
        let refused = |cause, spoil: &dyn Fn(&mut Case)| assert_refused(formulation, cause, spoil);
        refused("no rows", &|case| {
            (case.x, case.labels, case.targets) = (case.first_rows(0), vec![], vec![]);
        });
        refused("no features", &|case| case.x = Array2::zeros((30, 0)));
        refused("expected 30 weights", &|case| case.weights = vec![2.0; 29]);
        refused("weight of row 3 is -1", &|case| case.weights[3] = -1.0);
        refused("weight of row 3 is NaN", &|case| case.weights[3] = f64::NAN);
        refused("weight of zero", &|case| case.weights.fill(0.0));
        refused("tol must be", &|case| case.stopping.tol = Some(f64::NAN));
        refused("tol must be", &|case| case.stopping.tol = Some(-1.0));
        refused("gamma must be", &|case| case.kernel = rbf(-1.0));
        refused("gamma must be", &|case| case.kernel = rbf(f64::INFINITY));
        refused("chi-squared", &|case| case.kernel = Kernel::ChiSquared { gamma: Gamma::Auto });
        refused("expected 30", &|case| case.kernel = Kernel::Precomputed);
        refused("too large", &|case| (case.kernel, case.x) = (Kernel::Linear, &case.x * 1e200));

        let options = FitOptions { rows: Some(&[0, 1, 30]), ..FitOptions::default() };
        assert!(matches!(
            good(formulation).try_fit(options),
            Err(Error::NoSuchRow { row: 30, rows: 30 })
        ));
        let (model, narrow) = (good(formulation).fit(), Array2::<f64>::zeros((2, 3)));
        let error = try_decision_values(&model, (&narrow).into(), &Context::default()).unwrap_err();
        assert!(matches!(error, Error::Shape { expected: 4, found: 3, .. }));
    }
}

#[test]
fn c_nu_and_epsilon_out_of_range() {
    use Formulation::*;
    for value in [0.0, -1.0, f64::NAN] {
        for formulation in [CSvc, EpsilonSvr, NuSvr] {
            assert_refused(formulation, "C must be", |case| case.c = value);
        }
    }
    for value in [0.0, 1.01, f64::NAN] {
        for formulation in [NuSvc, NuSvr, OneClass, Ball] {
            assert_refused(formulation, "nu must be", |case| case.nu = value);
        }
    }
    assert_refused(EpsilonSvr, "epsilon must be", |case| case.epsilon = -0.1);
}

#[test]
fn labels_and_targets() {
    use Formulation::*;
    assert_refused(CSvc, "1 class", |case| case.labels.fill(3));
    assert_refused(CSvc, "1 class", |case| case.class_weight = ClassWeight::Given(vec![(1, 0.0)]));
    assert_refused(CSvc, "must be", |case| case.class_weight = ClassWeight::Given(vec![(1, -1.0)]));
    assert_refused(CSvc, "expected 30", |case| case.labels.push(1));
    assert_refused(CSvc, "2001 classes", |case| *case = Case::plain(CSvc, 1, (2001, 1), 2001));
    assert_refused(NuSvc, "the largest nu that works is 0.2", |case| case.labels[6..].fill(1));
    assert_refused(EpsilonSvr, "expected 30", |case| case.targets.truncate(5));
    assert_refused(NuSvr, "target of row 8 is NaN", |case| case.targets[8] = f64::NAN);
}

#[test]
fn a_custom_kernel_that_misbehaves() {
    type Block = Result<Array2<f64>, Box<dyn std::error::Error + Send + Sync>>;
    struct Faulty(fn((usize, usize)) -> Block);
    impl CustomKernel for Faulty {
        fn block(&self, left: Features, right: Features) -> Block {
            self.0((left.n_rows(), right.n_rows()))
        }
    }
    for (cause, kernel) in [
        ("out of ink", Faulty(|_| Err("out of ink".into()))),
        ("custom kernel", Faulty(|(rows, columns)| Ok(Array2::zeros((rows, columns + 1))))),
        ("NaN", Faulty(|shape| Ok(Array2::from_elem(shape, f64::NAN)))),
    ] {
        assert_refused(Formulation::CSvc, cause, |case| {
            case.kernel = Kernel::Custom(Arc::new(kernel));
        });
    }
}

#[test]
fn parts_that_make_no_model() {
    let Model::Classifier(model) = Case::plain(Formulation::CSvc, 1, (30, 4), 3).fit() else {
        unreachable!()
    };
    let faults: [fn(&mut Classes, &mut MachineParts); 10] = [
        |classes, _| classes.labels.reverse(),
        |classes, _| classes.labels.clear(),
        |classes, _| classes.support_counts[0] = usize::MAX,
        |classes, _| classes.sigmoids = Some(vec![]),
        |_, parts| parts.gamma = f64::NAN,
        |_, parts| parts.n_features = 5,
        |_, parts| parts.support.truncate(1),
        |_, parts| parts.coefficients[[0, 0]] = f64::INFINITY,
        |_, parts| parts.intercepts.truncate(1),
        |_, parts| parts.reports.clear(),
    ];
    for (number, spoil) in faults.into_iter().enumerate() {
        let (mut classes, mut parts) = (model.classes().clone(), model.machine().parts().clone());
        spoil(&mut classes, &mut parts);
        assert!(
            Classifier::from_parts(model.settings().clone(), classes, parts).is_err(),
            "fault {number}"
        );
    }
}
