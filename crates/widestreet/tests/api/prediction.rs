//! Predictions follow from the model's own numbers, in any batch and form.

use std::error::Error;
use std::sync::Arc;

use ndarray::{Array2, Axis};
use widestreet::*;

use crate::case::{Case, FORMULATIONS, Form, Formulation, decision_values};
use crate::data::{Random, to_dense};
use crate::reference::{Expansion, kernel_matrix, pairs, row};

/// Random models, each with new rows that are like its training rows.
fn fitted_cases() -> impl Iterator<Item = (Case, Model, Array2<f64>)> {
    (0..48).map(|seed| {
        let n_features = [3, 17, 120][seed as usize / 6 % 3];
        let mut case = Case::random(FORMULATIONS[seed as usize % 6], seed, (150, n_features));
        (case.stopping.tol, case.nu) = (Some(1e-3), case.nu.max(0.3));
        let (mut queries, mut random) = (case.clone(), Random::new(seed));
        queries
            .x
            .mapv_inplace(|value| if random.chance(0.2) { value + random.normal() } else { value });
        queries.conform();
        let model = case.fit();
        (case, model, queries.first_rows(70))
    })
}

#[test]
fn decision_values_match_the_reference_in_every_form() {
    for (case, model, x) in fitted_cases() {
        let support = case.x.select(Axis(0), model.machine().unwrap().support());
        assert!(to_dense(model.machine().unwrap().support_vectors().view()) == support, "{case}");
        for form in [Form::Dense, Form::Sparse, case.form] {
            let values = form.lend(&x, |x| decision_values(&model, x));
            for (pair, expansion) in Expansion::all(&case, &model).iter().enumerate() {
                for (i, &found) in values.column(pair).iter().enumerate() {
                    let (sum, rounding) = expansion.at(row(&x, i));
                    let mut expected = sum + model.machine().unwrap().intercepts()[pair];
                    if case.formulation == Formulation::Ball {
                        expected = 2.0 * expected - expansion.kernel(row(&x, i), row(&x, i));
                    }
                    let allowed = 16.0 * rounding + 1e-13 * expected.abs();
                    assert!(
                        (found - expected).abs() <= allowed,
                        "{case}, as {form:?}: {found} for {expected}"
                    );
                }
            }
        }
    }
}

#[test]
fn decision_values_do_not_depend_on_the_batch() {
    for (case, model, x) in fitted_cases() {
        let values = |x: Array2<f64>| case.form.lend(&x, |x| decision_values(&model, x));
        let all = values(x.clone());
        for batch in
            [vec![], vec![0], vec![69], (5..12).collect(), (0..70).rev().step_by(3).collect()]
        {
            assert!(values(x.select(Axis(0), &batch)) == all.select(Axis(0), &batch), "{case}");
        }
    }
}

/// Rows that close in on the boundary from both sides, to the last bit.
fn rows_near_the_boundary(model: &Model, x: &Array2<f64>) -> Array2<f64> {
    let values = decision_values(model, x);
    let first = |positive| (0..x.nrows()).find(|&i| (values[[i, 0]] > 0.0) == positive);
    let mut rows = x.clone();
    let (Some(inside), Some(outside)) = (first(true), first(false)) else { return rows };
    let mut ends = [x.row(outside).to_owned(), x.row(inside).to_owned()];
    for _ in 0..60 {
        let middle = (&ends[0] + &ends[1]) / 2.0;
        rows.push_row(middle.view()).unwrap();
        let side = decision_values(model, middle.view().insert_axis(Axis(0)))[[0, 0]] > 0.0;
        ends[usize::from(side)] = middle;
    }
    rows
}

#[test]
fn labels_follow_the_signs_of_the_decision_values() {
    fitted_cases().for_each(|(case, model, x)| assert_labels_follow_signs(&case, &model, &x));
}

#[test]
fn labels_follow_the_signs_with_a_linear_kernel_and_many_classes() {
    for form in [Form::Dense, Form::Sparse] {
        let plain = Case::plain(Formulation::CSvc, 4, (1500, 12), 45);
        let case = Case { kernel: Kernel::Linear, form, ..plain };
        let (model, mut x) = (case.fit(), case.first_rows(300));
        assert_labels_follow_signs(&case, &model, &x);
        x[[7, 3]] = f64::NAN;
        let refusal = model.as_classifier().unwrap().predict(&x).unwrap_err();
        assert!(matches!(refusal, widestreet::Error::Feature { row: 7, column: 3, .. }));
    }
}

pub fn assert_labels_follow_signs(case: &Case, model: &Model, x: &Array2<f64>) {
    let x = rows_near_the_boundary(model, x);
    let values = decision_values(model, &x);
    match model {
        Model::Classifier(classifier) => {
            let labels = &classifier.classes().labels;
            for (values, found) in values.rows().into_iter().zip(classifier.predict(&x).unwrap()) {
                let mut votes = vec![0; labels.len()];
                for ((i, j), &value) in pairs(labels.len()).zip(values) {
                    votes[if value >= 0.0 { j } else { i }] += 1;
                }
                let winner = (0..labels.len()).rev().max_by_key(|&class| votes[class]).unwrap();
                assert_eq!(found, labels[winner], "{case}: {values}");
            }
        }
        Model::NoveltyDetector(detector) => {
            let inside: Vec<_> = values.iter().map(|&value| value >= 0.0).collect();
            assert_eq!(detector.predict(&x).unwrap(), inside, "{case}");
        }
        Model::Regressor(_) | Model::Linear(_) => {}
    }
}

#[test]
fn probabilities_sum_to_one_and_change_no_label() {
    for n_classes in [2, 4] {
        let plain = || Case::plain(Formulation::CSvc, 1, (200, 4), n_classes);
        let case = Case { probability: true, ..plain() };
        let Model::Classifier(classifier) = case.fit() else { unreachable!() };
        for row in classifier.probabilities(&case.x).unwrap().rows() {
            assert!((row.sum() - 1.0).abs() < 1e-12 && row.iter().all(|&p| p >= 0.0), "{row}");
        }
        let Model::Classifier(uncalibrated) = plain().fit() else { unreachable!() };
        assert_eq!(classifier.predict(&case.x).unwrap(), uncalibrated.predict(&case.x).unwrap());
    }
}

#[test]
fn linear_weights_give_the_decision_values() {
    for form in [Form::Dense, Form::Sparse] {
        let case =
            Case { kernel: Kernel::Linear, form, ..Case::plain(Formulation::CSvc, 2, (90, 4), 3) };
        let model = case.fit();
        let weights = to_dense(model.machine().unwrap().linear_weights().unwrap().view());
        let expected =
            case.x.dot(&weights.t()) + ndarray::aview1(model.machine().unwrap().intercepts());
        assert!(
            (decision_values(&model, &case.x) - expected).iter().all(|error| error.abs() < 1e-10)
        );
    }
}

const GAMMA: f64 = 0.3;
const RBF: Kernel = Kernel::Rbf { gamma: Gamma::Value(GAMMA) };

struct OwnRbf;

impl CustomKernel for OwnRbf {
    fn block(
        &self,
        left: Features,
        right: Features,
    ) -> Result<Array2<f64>, Box<dyn Error + Send + Sync>> {
        Ok(kernel_matrix(&RBF, GAMMA, &to_dense(left), &to_dense(right)))
    }
}

#[test]
fn precomputed_and_custom_kernels_agree_with_the_built_in_one() {
    for (formulation, n_rows) in FORMULATIONS.into_iter().flat_map(|f| [(f, 40), (f, 700)]) {
        let mut case = Case { kernel: RBF, ..Case::plain(formulation, 3, (n_rows, 5), 3) };
        case.stopping.tol = Some(1e-9);
        case.weights[..10].fill(0.0);
        let gram = kernel_matrix(&RBF, GAMMA, &case.x, &case.x);
        let expected = decision_values(&case.fit(), &case.x);
        let custom = Case { kernel: Kernel::Custom(Arc::new(OwnRbf)), ..case.clone() };
        for other in [custom, Case { kernel: Kernel::Precomputed, x: gram, ..case }] {
            let errors = decision_values(&other.fit(), &other.x) - &expected;
            assert!(errors.iter().all(|error| error.abs() < 1e-6), "{other}");
        }
    }
}
