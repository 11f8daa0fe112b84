//! How much each of the user's columns counts in a model.

use rustc_hash::FxHashMap;

use super::Pipeline;
use crate::data::Features;
use crate::prepare::Step;

impl Pipeline {
    /// Each column's share of the distances between a kernel model's support vectors, or of the
    /// sizes of a linear model's weights. With [learned scales](Step::Warp), that is how much the
    /// column matters. It is empty if a step mixes the columns.
    pub fn column_weights(&self) -> Vec<f64> {
        let mut sizes = FxHashMap::<usize, f64>::default();
        for (feature, weight) in self.model().linear_functions().flat_map(|it| it.weights) {
            *sizes.entry(feature).or_default() += weight.abs();
        }
        if let Some(machine) = self.model().machine().filter(|_| sizes.is_empty()) {
            sizes = mean_deviations(machine.support_vectors().view());
        }
        let sources = self.encoding().map(|encoding| Vec::from_iter(encoding.sources()));
        let (mut sizes, mut weights) = (Vec::from_iter(sizes), vec![0.0; self.n_features()]);
        sizes.sort_unstable_by_key(|size| size.0);
        for (feature, size) in sizes {
            let source =
                self.steps().iter().rev().try_fold(feature, |it, step| Step::source(step, it));
            let Some(encoded) = source else { return Vec::new() };
            weights[sources.as_ref().map_or(encoded, |sources| sources[encoded].0)] += size;
        }
        let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        weights.into_iter().map(|weight| weight / total).collect()
    }
}

/// The mean absolute deviation from its mean, of each feature that isn't always zero.
fn mean_deviations(x: Features) -> FxHashMap<usize, f64> {
    let (mut means, n_rows) = (FxHashMap::<usize, f64>::default(), x.n_rows() as f64);
    for row in 0..x.n_rows() {
        x.for_each_nonzero(row, |feature, value| {
            *means.entry(feature).or_default() += value / n_rows;
        });
    }
    // Each row starts as a zero, which its value then replaces.
    let mut deviations = FxHashMap::from_iter(means.iter().map(|(&at, mean)| (at, mean.abs())));
    for row in 0..x.n_rows() {
        x.for_each_nonzero(row, |feature, value| {
            let change = ((value - means[&feature]).abs() - means[&feature].abs()) / n_rows;
            deviations.entry(feature).and_modify(|deviation| *deviation += change);
        });
    }
    deviations
}
