//! Fitting the sigmoid of each pair of classes to cross-validated decision values (Platt, 1999).
//!
//! The sigmoids see the sample weights alone, so they are for the classes as they occur. With more
//! than two classes, each is drawn toward one that all pairs share, as few rows can't settle it.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::training_set::TrainingSet;
use super::tuning::*;
use crate::error::Result;
use crate::model::{Sigmoid, class_pairs, logistic};
use crate::runtime::Job;

/// The rows of each fold of a pair's `len` rows, of which `n_first` are of the first class. Dealing
/// out each class in turn spreads it over them.
pub(super) fn stratified_folds(n_first: usize, len: usize, seed: u64) -> Vec<Vec<usize>> {
    let n_folds = if len <= FEW_ROWS { CALIBRATION_FOLDS_OF_FEW_ROWS } else { CALIBRATION_FOLDS };
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let (mut folds, mut first) = (vec![Vec::new(); n_folds], 0);
    // A class of one row can't be spared.
    for class in [0..n_first, n_first..len].into_iter().filter(|class| class.len() > 1) {
        let mut rows = Vec::from_iter(class);
        rows.shuffle(&mut random);
        (first..).zip(&rows).for_each(|(turn, &row)| folds[turn % n_folds].push(row));
        // A fold that took rows of one class alone would leave a model that leans against them.
        first = if rows.len() < n_folds { 0 } else { rows.len() };
    }
    folds.retain(|fold| !fold.is_empty());
    folds
}

/// A held-out decision value, and the probability of the later class that it should give.
#[derive(Clone, Copy)]
struct Observation {
    value: f64,
    target: f64,
    weight: f64,
    /// Log-odds that are known, and no part of the sigmoid.
    prior: f64,
}

/// The sigmoid of each pair, from the `held_out` decision values of its rows.
pub(super) fn fit_sigmoids(
    data: &TrainingSet,
    held_out: &[Vec<f64>],
    job: &Job,
) -> Result<Vec<Sigmoid>> {
    let (k, weights) = (data.strata.len(), &data.sample.weights);
    // A weight counts as that many copies, unless the weights are mere shares.
    let unit = (weights.iter().sum::<f64>() / weights.len() as f64).min(1.0);
    let counts = Vec::from_iter(data.strata.iter().map(|class| class.weight / unit));
    let slope = (k > 2).then(|| shared_slope(data, held_out, counts.iter().sum()));
    let work = SIGMOID_WORK_PER_VALUE * ((k - 1) * weights.len()) as f64;
    job.map(class_pairs(k).zip(held_out), work, |((first, second), values)| {
        let counts = [counts[first], counts[second]];
        let own = observations(data, [first, second], values, counts).map(|row| {
            let shrinkage = slope.map_or(0.0, |slope| {
                let share = SHARED_SIGMOID_ROWS / (SHARED_SIGMOID_ROWS + counts[0] + counts[1]);
                share * (logistic(slope * row.value + row.prior) - row.target)
            });
            Observation { target: row.target + shrinkage, prior: 0.0, ..row }
        });
        Ok(fit_sigmoid(&Vec::from_iter(own)))
    })
}

/// A pair's rows, with labels that are softened as Platt's are for classes of these `counts`. Their
/// prior is the log-odds on the boundary of an ideal model, which the class weights have moved.
fn observations(
    data: &TrainingSet,
    [first, second]: [usize; 2],
    values: &[f64],
    counts: [f64; 2],
) -> impl Iterator<Item = Observation> {
    let targets = [1.0 / (counts[0] + 2.0), (counts[1] + 1.0) / (counts[1] + 2.0)];
    let prior = data.factors[first].ln() - data.factors[second].ln();
    let rows = [first, second].into_iter().zip(targets).flat_map(|(class, target)| {
        let weights = data.weights_of(class);
        weights.iter().map(move |&weight| (target, weight))
    });
    rows.zip(values).map(move |((target, weight), &value)| Observation {
        value,
        target,
        weight,
        prior,
    })
}

/// The one slope that suits all pairs best, where the classes together have `count` rows.
fn shared_slope(data: &TrainingSet, held_out: &[Vec<f64>], count: f64) -> f64 {
    let k = data.strata.len();
    let counts = [(k - 1) as f64 * count / 2.0; 2];
    let all = class_pairs(k)
        .zip(held_out)
        .flat_map(|(pair, values)| observations(data, pair.into(), values, counts));
    let step = ((k - 1) * data.sample.len()).div_ceil(MAX_SHARED_VALUES);
    // With each pair in both orders, the offset is zero.
    let both_ways = all.step_by(step).flat_map(|row| {
        [row, Observation { value: -row.value, target: 1.0 - row.target, prior: -row.prior, ..row }]
    });
    fit_sigmoid(&Vec::from_iter(both_ways)).slope
}

/// Minimises the weighted cross-entropy by damped Newton steps, until a step would gain next to
/// nothing.
fn fit_sigmoid(rows: &[Observation]) -> Sigmoid {
    let total: f64 = rows.iter().map(|row| row.weight).sum();
    // The loss, its gradient (slope, offset) and its Hessian (slope², slope·offset, offset²).
    let measure = |sigmoid: Sigmoid| {
        let mut sums = [0.0; 6];
        for &Observation { value, target, weight, prior } in rows {
            let logit = sigmoid.logit(value) + prior;
            let odds = (-logit.abs()).exp();
            let likelier = 1.0 / (1.0 + odds);
            let excess = if logit > 0.0 { likelier } else { odds * likelier } - target;
            let (loss, curvature) =
                (logit.max(0.0) - likelier.ln() - target * logit, odds * likelier * likelier);
            let terms = [
                loss,
                excess * value,
                excess,
                curvature * value * value,
                curvature * value,
                curvature,
            ];
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += weight / total * term);
        }
        sums
    };
    let mut sigmoid = Sigmoid { slope: 3.0, offset: 0.0 };
    let mut here = measure(sigmoid);
    for _ in 0..100 {
        let [loss, by_slope, by_offset, slopes, mixed, offsets] = here;
        let (slopes, offsets) = (slopes + 1e-12, offsets + 1e-12);
        let free_step =
            (mixed * by_offset - offsets * by_slope) / (slopes * offsets - mixed * mixed);
        let slope_step = free_step.max(MIN_SLOPE - sigmoid.slope);
        let offset_step = -(by_offset + mixed * slope_step) / offsets;
        let gain = -(by_slope * slope_step + by_offset * offset_step);
        let mut lengths = (0..40).map(|halvings| 0.5f64.powi(halvings)).take_while(|_| gain > 1e-9);
        let Some(better) = lengths.find_map(|length| {
            let next = Sigmoid {
                slope: sigmoid.slope + length * slope_step,
                offset: sigmoid.offset + length * offset_step,
            };
            Some((next, measure(next))).filter(|(_, there)| there[0] <= loss - 1e-4 * length * gain)
        }) else {
            break;
        };
        (sigmoid, here) = better;
    }
    sigmoid
}
