//! Probabilities: a sigmoid for each pair of classes (Platt, 1999), fitted to cross-validated
//! decision values, and the pairs coupled into one distribution (Wu, Lin and Weng, 2004).

use faer::linalg::solvers::Solve;
use faer::{Mat, Side};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::classes::pairs;
use super::pair::Pair;
use crate::{Result, Status};

/// A fold costs most of a fit, and more of them would change the sigmoid little…
pub(super) const FOLDS: usize = 3;
/// …except for a pair of up to `FEW_ROWS`, whose model suffers from every row that it loses.
const FOLDS_OF_FEW_ROWS: usize = 5;
const FEW_ROWS: usize = 200;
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

fn logistic(logit: f64) -> f64 {
    1.0 / (1.0 + (-logit).exp())
}

/// The probability of a pair's later class, as coupling takes it.
pub(super) fn later_probability(sigmoid: Sigmoid, value: f64) -> f64 {
    logistic(sigmoid.logit(value)).clamp(MIN_PAIRWISE, 1.0 - MIN_PAIRWISE)
}

/// Takes the decision values and the status of the whole pair's solve, and gets those of each fold
/// from `refit`. That must solve to the tolerance, so that nothing of a held-out row's label is
/// left in its score. Also returns whether time ran out first.
pub(super) fn calibrate(
    pair: &Pair,
    (mut values, status): (Vec<f64>, Status),
    refit: impl Fn(&Pair) -> Result<(Vec<f64>, Status)>,
    seed: u64,
) -> Result<(Sigmoid, bool)> {
    let len = pair.weights.len();
    // Dealing out each class in turn spreads it over the folds. A class of one row can't be spared.
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut dealt = Vec::with_capacity(len);
    for class in [0..pair.n_first, pair.n_first..len].into_iter().filter(|class| class.len() > 1) {
        let start = dealt.len();
        dealt.extend(class);
        dealt[start..].shuffle(&mut random);
    }
    let mut late = status == Status::TimeLimit;
    let folds = if len <= FEW_ROWS { FOLDS_OF_FEW_ROWS } else { FOLDS };
    for fold in 0..folds.min(dealt.len()) {
        if late {
            break;
        }
        let held_out = dealt[fold..].iter().step_by(folds);
        let mut rest = pair.clone();
        held_out.clone().for_each(|&row| rest.weights[row] = 0.0);
        let (scores, status) = refit(&rest)?;
        held_out.for_each(|&row| values[row] = scores[row]);
        late = status == Status::TimeLimit;
    }
    Ok((fit_sigmoid(pair, &values), late))
}

/// Minimises the weighted cross-entropy against Platt's softened labels, by damped Newton steps,
/// until a step would gain next to nothing.
fn fit_sigmoid(pair: &Pair, values: &[f64]) -> Sigmoid {
    let counts = [pair.n_first, values.len() - pair.n_first].map(|count| count as f64);
    let target = |row| {
        if row < pair.n_first {
            1.0 / (counts[0] + 2.0)
        } else {
            (counts[1] + 1.0) / (counts[1] + 2.0)
        }
    };
    let total: f64 = pair.weights.iter().sum();
    // The loss, its gradient (slope, offset) and its Hessian (slope², slope·offset, offset²).
    let measure = |sigmoid: Sigmoid| {
        let mut sums = [0.0; 6];
        for (row, (&value, weight)) in values.iter().zip(&pair.weights).enumerate() {
            let logit = sigmoid.logit(value);
            let odds = (-logit.abs()).exp();
            let likelier = 1.0 / (1.0 + odds);
            let excess = if logit > 0.0 { likelier } else { odds * likelier } - target(row);
            let (loss, bend) =
                (logit.max(0.0) - likelier.ln() - target(row) * logit, odds * likelier * likelier);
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

/// The distribution p over `k` classes that minimises Σ (rⱼᵢ pᵢ − rᵢⱼ pⱼ)² = pᵀQp, where rᵢⱼ is the
/// probability of i against j. It is proportional to (Q + 11ᵀ)⁻¹1.
pub(super) fn couple(sigmoids: &[Sigmoid], values: &[f64], k: usize) -> Vec<f64> {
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
    let shares = shares.col_as_slice(0).iter().map(|share| share.max(f64::MIN_POSITIVE));
    let total: f64 = shares.clone().sum();
    shares.map(|share| share / total).collect()
}
