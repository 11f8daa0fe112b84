//! SGD against its update rule, run directly.

use std::ops::{ControlFlow, Range};

use ndarray::{Array1, Array2, ArrayView2, Axis};
use widestreet::Targets::{Classes, Values};
use widestreet::estimator::{SgdOptions, SgdState};
use widestreet::model::Task;
use widestreet::*;

use crate::data::{Random, to_sparse};

fn in_order(epochs: u64, rate: f64, alpha: f64) -> Sgd {
    let schedule = Schedule::Constant { rate };
    Sgd { alpha, schedule, shuffle: false, max_epochs: epochs, tol: None, ..Sgd::default() }
}

fn clouds(n_classes: usize) -> (Array2<f64>, Vec<i64>) {
    let x = Random::new(5).clouds((300, 6), n_classes);
    (x, (0..300).map(|row| (row % n_classes) as i64).collect())
}

fn rows_of(x: &Array2<f64>, rows: Range<usize>) -> ArrayView2<'_, f64> {
    x.slice_axis(Axis(0), rows.into())
}

fn assert_close<'a>(found: impl IntoIterator<Item = &'a f64>, expected: &Array1<f64>, tol: f64) {
    let error = Array1::from_iter(found.into_iter().copied()) - expected;
    assert!(error.iter().all(|error| error.abs() < tol), "{error}");
}

/// Two noisy Gaussians in a random order, with 5% of the labels flipped.
fn gaussians(seed: u64) -> (Array2<f64>, Vec<i64>) {
    let (mut random, mut order) = (Random::new(seed), Vec::from_iter(0..200));
    (0..200).for_each(|at| order.swap(at, at + random.below(200 - at)));
    let side = |row: usize| if order[row] % 2 == 0 { 1 } else { -1 };
    let x = Array2::from_shape_fn((200, 2), |(row, _)| {
        2.0 * side(row) as f64 + random.normal() + 0.3 * random.normal()
    });
    (x, (0..200).map(|row| if order[row] < 10 { -side(row) } else { side(row) }).collect())
}

#[test]
fn the_hinge_loss_by_hand() {
    let (rate, mut right) = (0.001, 0);
    for seed in 0..20 {
        let (x, y) = gaussians(seed);
        let (train, test) = (rows_of(&x, 0..160), rows_of(&x, 160..200));
        let model = in_order(5000, rate, 1.0).fit(train, Classes(&y[..160])).unwrap();
        let predicted = model.predict(test).unwrap().into_labels().unwrap();
        right += predicted.iter().zip(&y[160..]).filter(|(a, b)| a == b).count();

        let (mut w, mut b) = ([0.0; 2], 0.0);
        for row in (0..5000).flat_map(|_| 0..160) {
            let (x, y) = ([x[[row, 0]], x[[row, 1]]], y[row] as f64);
            let pull = if y * (w[0] * x[0] + w[1] * x[1] + b) >= 1.0 { 0.0 } else { y };
            w = [0, 1].map(|i| w[i] - rate * (w[i] - pull * x[i]));
            b += rate * pull;
        }
        let found = model.weights().into_iter().chain(model.intercepts());
        assert_close(found, &ndarray::array![w[0], w[1], b], 1e-9);
    }
    assert!(right as f64 / 800.0 >= 0.93, "{right} of 800");
}

#[test]
fn the_average_is_the_mean_of_the_iterates_under_every_penalty() {
    let (mut x, y) = clouds(2);
    x.mapv_inplace(|value| if value.abs() < 0.7 { 0.0 } else { value });
    for penalty in [Penalty::L2, Penalty::None, Penalty::L1, Penalty::ElasticNet { l1_ratio: 0.1 }]
    {
        // The weights shrink fast enough for their scale to be folded in within the epoch.
        let plain = Sgd { penalty, ..in_order(1, 0.1, 0.6) };
        let after =
            |steps| plain.fit(&to_sparse(&rows_of(&x, 0..steps).to_owned()), Classes(&y[..steps]));
        let iterates = (100..=300).map(|steps| after(steps).unwrap().weights().row(0).to_owned());
        let mean = iterates.reduce(|sum, weights| sum + weights).unwrap() / 201.0;
        let averaged = Sgd { average_from: Some(100), ..plain };
        assert_close(averaged.fit(&to_sparse(&x), Classes(&y)).unwrap().weights(), &mean, 1e-10);
    }
}

#[test]
fn batches_carry_on_where_the_last_ended() {
    let (x, y) = clouds(3);
    let sgd = Sgd { schedule: Schedule::Optimal, average_from: Some(50), ..in_order(1, 0.0, 0.01) };
    let mut state = SgdState::new(Task::Classification(vec![0, 1, 2]), 6).unwrap();
    for rows in [0..1, 1..120, 120..300] {
        sgd.partial_fit(&mut state, rows_of(&x, rows.clone()), Classes(&y[rows])).unwrap();
    }
    let at_once = sgd.fit(&x, Classes(&y)).unwrap().weights().iter().copied().collect();
    assert_close(state.to_model(&sgd).unwrap().weights(), &at_once, 1e-10);
}

#[test]
fn the_recorded_objective_falls_to_the_optimum() {
    let (x, y) = clouds(2);
    let objective = |values: Array2<f64>, weights: Array2<f64>| {
        let losses = values.iter().zip(&y).map(|(value, &y)| 1.0 - value * (2 * y - 1) as f64);
        losses.map(|loss| loss.max(0.0)).sum::<f64>() / 300.0 + 0.05 * weights.pow2().sum()
    };
    let sgd = Sgd { alpha: 0.1, tol: None, max_epochs: 400, ..Sgd::default() };
    let options = SgdOptions { record_objective: true, ..SgdOptions::default() };
    let fit = sgd.fit_with(&x, Classes(&y), &options).unwrap();
    let (objectives, model) = (fit.objectives.clone(), fit.into_model(&sgd).unwrap());
    let reached = objective(model.decision_values(&x).unwrap(), model.weights().to_owned());
    assert!((objectives[399] - reached).abs() < 1e-12 && objectives[0] > reached);

    let svc = Svc { kernel: Kernel::Linear, margin: Margin::C(1.0 / 30.0), ..Svc::default() };
    let svc = svc.fit(&x, &y).unwrap();
    let Some(Matrix::Dense(weights)) = svc.machine().linear_weights() else { panic!("not dense") };
    assert!((reached / objective(svc.decision_values(&x).unwrap(), weights) - 1.0).abs() < 1e-3);
}

#[test]
fn the_model_depends_on_the_seed_but_not_on_threads_or_layout() {
    let x = Random::new(1).clouds((3000, 20), 4).mapv(|value| f64::from(value as f32));
    let y: Vec<i64> = (0..3000).map(|row| row % 4).collect();
    let sgd = Sgd { validation: Some(0.2), alpha: 0.01, ..Sgd::default() };
    let fit = |x: Features, threads, seed| {
        let context = Context { threads, seed, ..Context::default() };
        let fit = FitOptions { context, ..FitOptions::default() };
        sgd.fit_with(x, Classes(&y), &SgdOptions { fit, ..SgdOptions::default() }).unwrap()
    };
    let first = fit((&x).into(), Threads::One, 0);
    assert!(first.reports.iter().all(|report| report.status == Status::Converged));
    assert_eq!(first.state.latest.steps % 2400, 0, "a fifth of the rows are held out");
    let (narrow, by_column) =
        (x.mapv(|value| value as f32), x.t().as_standard_layout().into_owned());
    for same in [(&x).into(), (&narrow).into(), by_column.t().into()] {
        assert_eq!(fit(same, Threads::Current, 0), first);
    }
    assert_ne!(fit((&x).into(), Threads::One, 1), first);
    let sparse = fit((&to_sparse(&x)).into(), Threads::One, 0).state.latest.weights;
    assert_close(&sparse, &first.state.latest.weights.into_iter().collect(), 1e-9);
}

#[test]
fn a_class_that_weighs_nothing_is_as_if_absent() {
    let (x, y) = clouds(3);
    let sgd = Sgd { class_weight: ClassWeight::Given(vec![(1, 0.0)]), ..Sgd::default() };
    let rows: Vec<usize> = (0..300).filter(|&row| y[row] != 1).collect();
    let fit = FitOptions { rows: Some(&rows), ..FitOptions::default() };
    let without =
        Sgd::default().fit_with(&x, Classes(&y), &SgdOptions { fit, ..SgdOptions::default() });
    assert_eq!(sgd.fit_with(&x, Classes(&y), &SgdOptions::default()).unwrap(), without.unwrap());
}

#[test]
fn empty_columns_change_nothing() {
    let (x, y) = clouds(3);
    let (narrow, stride) = (to_sparse(&x), 100_003);
    let columns = narrow.columns().iter().map(|column| stride * (column + 1)).collect();
    let (starts, values) = (narrow.row_starts().to_vec(), narrow.values().to_vec());
    let wide = SparseMatrix::new(stride * x.ncols() + 1, starts, columns, values).unwrap();
    let sgd = Sgd { average_from: Some(1), max_epochs: 3, ..Sgd::default() };
    let [narrow, wide] = [&narrow, &wide].map(|x| sgd.fit(x, Targets::Classes(&y)).unwrap());
    let used = Vec::from_iter((1..=x.ncols()).map(|column| stride * column));
    assert_eq!(wide.weights().select(ndarray::Axis(1), &used), narrow.weights());
    assert_eq!(wide.weights().iter().filter(|&&w| w != 0.0).count(), narrow.weights().len());
}

#[test]
fn one_class_leaves_the_share_nu_outside() {
    let x = Random::new(3).clouds((1000, 4), 1) * 0.1 + 0.5;
    let sgd = Sgd { tol: None, max_epochs: 100, ..Sgd::one_class(0.2) };
    let inside = sgd.fit(&x, Targets::None).unwrap().predict(&x).unwrap().into_inside().unwrap();
    assert!(inside.iter().filter(|&&is_inside| !is_inside).count().abs_diff(200) <= 10);
}

#[test]
fn divergence_is_an_error_even_if_the_weights_stay_finite() {
    let (x, y) = clouds(2);
    let values: Vec<f64> = y.iter().map(|&y| y as f64).collect();
    for scale in [100.0, 1e200] {
        let error = Sgd::regression().fit(&(&x * scale), Values(&values)).unwrap_err();
        assert!(error.to_string().contains("scale the features, or lower the learning rate"));
    }
    let slow = Sgd { schedule: Schedule::Constant { rate: 1e-7 }, ..Sgd::regression() };
    assert!(slow.fit(&(&x * 100.0), Values(&values)).is_ok());
}

#[test]
fn bad_input_is_refused_by_name() {
    let (x, y) = clouds(2);
    let refusal = |sgd: Sgd, x: &Array2<f64>, y| sgd.fit(x, y).unwrap_err().to_string();
    let (mut holed, mut values) = (x.clone(), vec![0.0; 300]);
    (holed[[7, 2]], values[9]) = (f64::NAN, f64::INFINITY);
    let sgd = Sgd::default;
    for (message, cause) in [
        (refusal(sgd(), &holed, Classes(&y)), "row 7, column 2"),
        (refusal(sgd(), &x, Classes(&y[1..])), "expected 300 labels"),
        (refusal(sgd(), &x, Values(&values)), "for classes"),
        (refusal(sgd(), &x, Targets::None), "perceptron"),
        (refusal(Sgd::regression(), &x, Values(&values)), "target of row 9"),
        (refusal(Sgd::one_class(1.5), &x, Targets::None), "nu must be"),
        (refusal(Sgd { alpha: 0.0, ..sgd() }, &x, Classes(&y)), "optimal schedule"),
        (refusal(in_order(0, 0.1, 0.1), &x, Classes(&y)), "epochs"),
        (refusal(in_order(1, f64::NAN, 0.1), &x, Classes(&y)), "the rate"),
        (refusal(Sgd { validation: Some(1e-4), ..sgd() }, &x, Classes(&y)), "hold out"),
    ] {
        assert!(message.contains(cause), "{message}");
    }
    let wide = SparseMatrix::new(1 << 31, vec![0, 1, 2], vec![0, 9], vec![1.0, 1.0]).unwrap();
    assert!(sgd().fit(&wide, Classes(&[0, 1])).unwrap_err().to_string().contains("134217728"));
    let mut state = SgdState::new(Task::Classification(vec![0, 2]), 6).unwrap();
    let unknown = sgd().partial_fit(&mut state, &x, Classes(&y));
    assert!(matches!(unknown, Err(Error::UnknownClass { row: 1, label: 1 })));
}

#[test]
fn the_monitor_cancels() {
    let (x, y) = clouds(2);
    let context = Context { monitor: Some(&|_| ControlFlow::Break(())), ..Context::default() };
    let fit = FitOptions { context, ..FitOptions::default() };
    let options = SgdOptions { fit, ..SgdOptions::default() };
    let endless = in_order(u64::MAX, 0.1, 0.1).fit_with(&x, Classes(&y), &options);
    assert!(matches!(endless, Err(Error::Cancelled)));
}
