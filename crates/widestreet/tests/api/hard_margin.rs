//! An infinite C.

use ndarray::array;
use widestreet::{Error, FitOptions, Kernel, Margin, Svc};

use crate::case::{Case, Formulation};
use crate::data::to_dense;
use crate::kkt::assert_optimal;

fn hard(kernel: Kernel, shape: (usize, usize), n_classes: usize) -> Case {
    Case { c: f64::INFINITY, kernel, ..Case::plain(Formulation::CSvc, 1, shape, n_classes) }
}

#[test]
fn finds_the_widest_street() {
    let x = array![[0.0, 0.0], [0.0, 2.0], [-3.0, 1.0], [4.0, 1.0], [9.0, 5.0]];
    let svc = Svc { margin: Margin::C(f64::INFINITY), kernel: Kernel::Linear, ..Svc::default() };
    let model = svc.fit(&x, &[0, 0, 0, 1, 1]).unwrap();
    let weights = to_dense(model.machine().linear_weights().unwrap().view());
    assert!((weights - array![[0.5, 0.0]]).iter().all(|error| error.abs() < 1e-9));
    assert!((model.machine().intercepts()[0] + 1.0).abs() < 1e-9);
    assert_eq!(model.machine().support(), [0, 1, 3]);
}

#[test]
fn separable_classes_have_no_violations() {
    for (n_rows, street) in [(2, 1.0), (40, 1.0), (40, 0.01), (1500, 1.0), (1500, 0.05)] {
        let mut case = hard(Kernel::Linear, (n_rows, 4), 2);
        for (value, &label) in case.x.column_mut(0).iter_mut().zip(&case.labels) {
            *value = (value.abs() + street / 2.0).copysign(label as f64);
        }
        assert_optimal(&case, &case.fit());
    }
    for case in [hard(Kernel::default(), (300, 8), 3), hard(Kernel::default(), (1200, 120), 2)] {
        assert_optimal(&case, &case.fit());
    }
}

#[test]
fn classes_that_overlap_are_an_error() {
    let mut contradiction = hard(Kernel::default(), (200, 8), 2);
    let first = contradiction.x.row(0).to_owned();
    contradiction.x.row_mut(1).assign(&first);
    for case in
        [contradiction, hard(Kernel::Linear, (60, 2), 3), hard(Kernel::Linear, (2500, 10), 2)]
    {
        assert!(matches!(case.try_fit(FitOptions::default()), Err(Error::NotSeparable)), "{case}");
    }
}
