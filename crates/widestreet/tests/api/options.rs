//! Row subsets, weights and warm starts.

use ndarray::Axis;
use widestreet::{ClassWeight, FitOptions, Kernel, Model};

use crate::case::{Case, FORMULATIONS, Formulation, disagreement};
use crate::kkt::assert_optimal;

fn tight(formulation: Formulation, n_rows: usize) -> Case {
    let mut case = Case::plain(formulation, 1, (n_rows, 5), 3);
    case.stopping.tol = Some(1e-9);
    case
}

fn copy_of_rows(case: &Case, rows: &[usize]) -> Case {
    Case {
        x: case.x.select(Axis(0), rows),
        labels: rows.iter().map(|&row| case.labels[row]).collect(),
        targets: rows.iter().map(|&row| case.targets[row]).collect(),
        weights: rows.iter().map(|&row| case.weights[row]).collect(),
        ..case.clone()
    }
}

fn fit_from(case: &Case, start: &Model) -> Model {
    case.try_fit(FitOptions { start: Some(start), ..FitOptions::default() }).unwrap()
}

#[test]
fn a_subset_gives_the_model_of_its_copy_and_nothing_else_is_read() {
    for formulation in FORMULATIONS {
        let mut case = Case::plain(formulation, 2, (900, 7), 3);
        case.weights.iter_mut().step_by(4).for_each(|weight| *weight = 2.0);
        let rows: Vec<usize> = (0..900).rev().filter(|row| row % 5 != 0).collect();
        (case.x[[5, 0]], case.targets[10], case.labels[15]) = (f64::NAN, f64::NAN, 99);

        let subset =
            case.try_fit(FitOptions { rows: Some(&rows), ..FitOptions::default() }).unwrap();
        let copy = copy_of_rows(&case, &rows).fit();
        let support: Vec<_> =
            copy.machine().unwrap().support().iter().map(|&position| rows[position]).collect();
        assert_eq!(subset.machine().unwrap().support(), support, "{case}");
        assert!(
            subset.machine().unwrap().coefficients() == copy.machine().unwrap().coefficients(),
            "{case}"
        );
        assert_eq!(
            subset.machine().unwrap().intercepts(),
            copy.machine().unwrap().intercepts(),
            "{case}"
        );
    }
}

#[test]
fn whole_weights_are_the_same_as_repeated_rows() {
    for formulation in FORMULATIONS {
        let plain = Case { class_weight: ClassWeight::Balanced, ..tight(formulation, 120) };
        let rows: Vec<usize> = (0..120).flat_map(|row| vec![row; row % 4]).collect();
        let weighted =
            Case { weights: (0..120).map(|row| (row % 4) as f64).collect(), ..plain.clone() }.fit();
        let listed =
            plain.try_fit(FitOptions { rows: Some(&rows), ..FitOptions::default() }).unwrap();
        for repeated in [listed, copy_of_rows(&plain, &rows).fit()] {
            assert!(disagreement(&weighted, &repeated, &plain.x) < 1e-6, "{plain}");
        }
    }
}

#[test]
fn a_class_without_weight_is_absent() {
    let plain = Case { kernel: Kernel::Linear, ..tight(Formulation::CSvc, 90) };
    let others: Vec<usize> = (0..90).filter(|&row| plain.labels[row] != 1).collect();
    let expected = copy_of_rows(&plain, &others).fit();
    let by_row = Case {
        weights: plain.labels.iter().map(|&label| f64::from(label != 1)).collect(),
        ..plain.clone()
    };
    for case in [by_row, Case { class_weight: ClassWeight::Given(vec![(1, 0.0)]), ..plain }] {
        let model = case.fit();
        assert!(matches!(&model, Model::Classifier(model) if model.classes().labels == [-2, 4]));
        assert!(disagreement(&model, &expected, &case.x) < 1e-6, "{case}");
    }
}

#[test]
fn starting_from_the_answer_saves_most_of_the_work() {
    for formulation in FORMULATIONS {
        let case = Case { c: 10.0, ..Case::plain(formulation, 3, (900, 5), 3) };
        let cold = case.fit();
        let warm = fit_from(&case, &cold);
        assert_optimal(&case, &warm);
        let iterations = |model: &Model| model.machine().unwrap().report().iterations;
        assert!(
            4 * iterations(&warm) < iterations(&cold),
            "{case}: {}, {}",
            iterations(&warm),
            iterations(&cold)
        );
    }
}

#[test]
fn any_model_is_a_safe_start() {
    let unrelated = |(formulation, seed)| {
        let shape = if seed % 2 == 0 { (400, 5) } else { (30, 2) };
        Case { c: 100.0, nu: 0.7, ..Case::plain(formulation, seed, shape, 2 + seed as usize % 3) }
            .fit()
    };
    let starts: Vec<_> = FORMULATIONS.into_iter().zip(0..).map(unrelated).collect();
    for formulation in FORMULATIONS {
        let case = Case::plain(formulation, 9, (200, 5), 3);
        for start in &starts {
            assert_optimal(&case, &fit_from(&case, start));
        }
    }
}
