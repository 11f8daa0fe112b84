//! Probabilities: a sigmoid for each pair of classes (Platt, 1999), fitted to cross-validated
//! decision values, and the pairs coupled into one distribution (Wu, Lin and Weng, 2004).
//!
//! The sigmoids see the sample weights alone, so they are for the classes as they occur. With more
//! than two classes, each is drawn toward one that all pairs share, as few rows can't settle it.

use faer::linalg::solvers::Solve;
use faer::{Mat, Side};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::classes::{Grouped, pairs};
use super::pair::Pair;
use crate::runtime::Job;
use crate::{Result, Status};

/// A fold costs most of a fit, and more of them would change the sigmoid little…
pub(super) const FOLDS: usize = 3;
/// …except for a pair of up to `FEW_ROWS`, whose model suffers from every row that it loses.
const FOLDS_OF_FEW_ROWS: usize = 5;
const FEW_ROWS: usize = 200;
/// The shared sigmoid counts in each pair as this many rows would.
const SHARED_ROWS: f64 = 40.0;
/// It is fitted to about this many values at most.
const MAX_SHARED_VALUES: usize = 1 << 13;
/// The multiply-adds that fitting a sigmoid takes for each value.
const WORK_PER_VALUE: f64 = 2000.0;
/// A slope must be positive, so that a probability never runs against its score.
const MIN_SLOPE: f64 = 1e-3;
/// Pairwise probabilities are kept this far from 0 and 1 for coupling.
const MIN_PAIRWISE: f64 = 1e-7;

/// The probability of a pair's later class: 1 / (1 + exp(−(slope·value + offset))).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sigmoid {
    /// Positive.
    pub slope: f64,
    /// The log-odds on the boundary.
    pub offset: f64,
}

impl Sigmoid {
    fn logit(self, value: f64) -> f64 {
        self.slope * value + self.offset
    }
}

/// The decision value of each row of a pair, from a model that was fitted without it.
pub(super) type HeldOut = Vec<f64>;

fn logistic(logit: f64) -> f64 {
    1.0 / (1.0 + (-logit).exp())
}

/// The probability of a pair's later class, as coupling takes it.
pub(super) fn later_probability(sigmoid: Sigmoid, value: f64) -> f64 {
    logistic(sigmoid.logit(value)).clamp(MIN_PAIRWISE, 1.0 - MIN_PAIRWISE)
}

/// Takes the decision values and the status of the whole pair's solve, and gets those of each fold
/// from `refit`. That must solve to the tolerance, so that nothing of a held-out row's label is
/// left in its score. Returns each row's held-out value, and whether time ran out first.
pub(super) fn cross_validate(
    pair: &Pair,
    (mut values, status): (Vec<f64>, Status),
    refit: impl Fn(&Pair) -> Result<(Vec<f64>, Status)>,
    seed: u64,
) -> Result<(HeldOut, bool)> {
    let mut late = status == Status::TimeLimit;
    for held_out in deal(pair, seed).iter().filter(|fold| !fold.is_empty()) {
        if late {
            break;
        }
        let mut rest = pair.clone();
        held_out.iter().for_each(|&row| rest.weights[row] = 0.0);
        let (scores, status) = refit(&rest)?;
        held_out.iter().for_each(|&row| values[row] = scores[row]);
        late = status == Status::TimeLimit;
    }
    Ok((values, late))
}

/// The rows of each fold. Dealing out each class in turn spreads it over them.
fn deal(pair: &Pair, seed: u64) -> Vec<Vec<usize>> {
    let len = pair.weights.len();
    let n_folds = if len <= FEW_ROWS { FOLDS_OF_FEW_ROWS } else { FOLDS };
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let (mut folds, mut first) = (vec![Vec::new(); n_folds], 0);
    // A class of one row can't be spared.
    for class in [0..pair.n_first, pair.n_first..len].into_iter().filter(|class| class.len() > 1) {
        let mut rows = Vec::from_iter(class);
        rows.shuffle(&mut random);
        (first..).zip(&rows).for_each(|(turn, &row)| folds[turn % n_folds].push(row));
        // A fold that took rows of one class alone would leave a model that leans against them.
        first = if rows.len() < n_folds { 0 } else { rows.len() };
    }
    folds
}

/// A held-out decision value, and the probability of the later class that it should give.
#[derive(Clone, Copy)]
struct Observation {
    value: f64,
    target: f64,
    weight: f64,
    /// Log-odds that are known, and no part of the sigmoid.
    tilt: f64,
}

/// The sigmoid of each pair, from the `held_out` decision values of its rows.
pub(super) fn fit_sigmoids(
    grouped: &Grouped,
    held_out: &[HeldOut],
    job: &Job,
) -> Result<Vec<Sigmoid>> {
    let (k, weights) = (grouped.labels.len(), &grouped.sample.weights);
    // A weight counts as that many copies, unless the weights are mere shares.
    let unit = (weights.iter().sum::<f64>() / weights.len() as f64).min(1.0);
    let counts = Vec::from_iter(grouped.totals.iter().map(|total| total / unit));
    let slope = (k > 2).then(|| shared_slope(grouped, held_out, counts.iter().sum()));
    let work = WORK_PER_VALUE * ((k - 1) * weights.len()) as f64;
    job.map(pairs(k).zip(held_out), work, |((first, second), values)| {
        let counts = [counts[first], counts[second]];
        let own = observations(grouped, (first, second), values, counts).map(|row| {
            let pull = slope.map_or(0.0, |slope| {
                let share = SHARED_ROWS / (SHARED_ROWS + counts[0] + counts[1]);
                share * (logistic(slope * row.value + row.tilt) - row.target)
            });
            Observation { target: row.target + pull, tilt: 0.0, ..row }
        });
        Ok(fit_sigmoid(&Vec::from_iter(own)))
    })
}

/// A pair's rows, with labels that are softened as Platt's are for classes of these `counts`. Their
/// tilt is the log-odds on the boundary of an ideal model, which the class weights have moved.
fn observations(
    grouped: &Grouped,
    (first, second): (usize, usize),
    values: &[f64],
    counts: [f64; 2],
) -> impl Iterator<Item = Observation> {
    let targets = [1.0 / (counts[0] + 2.0), (counts[1] + 1.0) / (counts[1] + 2.0)];
    let tilt = grouped.weights[first].ln() - grouped.weights[second].ln();
    let rows = [first, second].into_iter().zip(targets).flat_map(|(class, target)| {
        let weights = &grouped.sample.weights[grouped.ranges[class].clone()];
        weights.iter().map(move |&weight| (target, weight))
    });
    rows.zip(values).map(move |((target, weight), &value)| Observation {
        value,
        target,
        weight,
        tilt,
    })
}

/// The one slope that suits all pairs best, where the classes together have `count` rows.
fn shared_slope(grouped: &Grouped, held_out: &[HeldOut], count: f64) -> f64 {
    let k = grouped.labels.len();
    let counts = [(k - 1) as f64 * count / 2.0; 2];
    let all = pairs(k)
        .zip(held_out)
        .flat_map(|(pair, values)| observations(grouped, pair, values, counts));
    let step = ((k - 1) * grouped.sample.len()).div_ceil(MAX_SHARED_VALUES);
    // With each pair in both orders, the offset is zero.
    let both_ways = all.step_by(step).flat_map(|row| {
        [row, Observation { value: -row.value, target: 1.0 - row.target, tilt: -row.tilt, ..row }]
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
        for &Observation { value, target, weight, tilt } in rows {
            let logit = sigmoid.logit(value) + tilt;
            let odds = (-logit.abs()).exp();
            let likelier = 1.0 / (1.0 + odds);
            let excess = if logit > 0.0 { likelier } else { odds * likelier } - target;
            let (loss, bend) =
                (logit.max(0.0) - likelier.ln() - target * logit, odds * likelier * likelier);
            let terms = [loss, excess * value, excess, bend * value * value, bend * value, bend];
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

/// The distribution p over the classes that minimises Σ (rⱼᵢ pᵢ − rᵢⱼ pⱼ)² = pᵀQp, where rᵢⱼ is the
/// probability of i against j. It is proportional to (Q + 11ᵀ)⁻¹1. A class whose entry in
/// `weights` is zero was never fitted, and gets none.
pub(super) fn couple(sigmoids: &[Sigmoid], values: &[f64], weights: &[f64]) -> Vec<f64> {
    let k = weights.len();
    if k == 2 {
        let logit = sigmoids[0].logit(values[0]);
        return vec![logistic(-logit), logistic(logit)];
    }
    let mut matrix = Mat::<f64>::ones(k, k);
    for ((first, second), (sigmoid, &value)) in pairs(k).zip(sigmoids.iter().zip(values)) {
        let later = later_probability(*sigmoid, value);
        matrix[(first, first)] += later * later;
        matrix[(second, second)] += (1.0 - later) * (1.0 - later);
        matrix[(second, first)] -= later * (1.0 - later);
    }
    let factor =
        matrix.llt(Side::Lower).expect("Q is semidefinite, and its null vector has a positive sum");
    let shares = factor.solve(Mat::<f64>::ones(k, 1));
    let shares = shares.col_as_slice(0).iter().zip(weights);
    let shares = shares
        .map(|(share, &weight)| if weight > 0.0 { share.max(f64::MIN_POSITIVE) } else { 0.0 });
    let total: f64 = shares.clone().sum();
    shares.map(|share| share / total).collect()
}
