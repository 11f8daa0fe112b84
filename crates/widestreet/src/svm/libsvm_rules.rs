//! How a classifier with a [`libsvm_order`](super::Classes::libsvm_order) predicts.

use super::Sigmoid;
use super::calibration::later_probability;
use super::classes::{pair_index, pairs};

/// For each pair of the classes in `order`, its number among the sorted classes' pairs, and the
/// sign that turns that pair's decision value into its own.
pub(super) fn reordered_pairs(order: &[usize]) -> Vec<(usize, f64)> {
    let locate = |(first, second): (usize, usize)| {
        let (first, second) = (order[first], order[second]);
        let sign = if first < second { 1.0 } else { -1.0 };
        (pair_index(first.min(second), first.max(second), order.len()), sign)
    };
    pairs(order.len()).map(locate).collect()
}

/// What [`couple`](super::calibration::couple) solves exactly, by Wu, Lin and Weng's second
/// algorithm: sweeps over the classes in `order` until every (Qp)ᵢ is within 0.005 / k of pᵀQp.
pub(super) fn couple_roughly(sigmoids: &[Sigmoid], values: &[f64], order: &[usize]) -> Vec<f64> {
    let k = order.len();
    if k == 2 {
        let later = later_probability(sigmoids[0], values[0]);
        return vec![1.0 - later, later];
    }
    let mut q = vec![vec![0.0; k]; k];
    for ((first, second), (&sigmoid, &value)) in pairs(k).zip(sigmoids.iter().zip(values)) {
        let later = later_probability(sigmoid, value);
        q[first][first] += later * later;
        q[second][second] += (1.0 - later) * (1.0 - later);
        q[first][second] = -later * (1.0 - later);
        q[second][first] = q[first][second];
    }
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let mut p = vec![1.0 / k as f64; k];
    for _ in 0..k.max(100) {
        let mut pulls: Vec<f64> = q.iter().map(|row| dot(row, &p)).collect();
        let level = dot(&p, &pulls);
        if pulls.iter().all(|pull| (pull - level).abs() < 0.005 / k as f64) {
            break;
        }
        for &class in order {
            let step = (dot(&p, &pulls) - pulls[class]) / q[class][class];
            p[class] += step;
            for ((share, pull), entry) in p.iter_mut().zip(&mut pulls).zip(&q[class]) {
                (*share, *pull) = (*share / (1.0 + step), (*pull + step * entry) / (1.0 + step));
            }
        }
    }
    p
}
