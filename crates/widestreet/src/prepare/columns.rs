//! Summarising the columns of the rows that a step learns from.

use rustc_hash::FxHashMap;

use crate::Result;
use crate::data::Sample;

impl Sample<'_> {
    pub(super) fn total_weight(&self) -> f64 {
        self.weights.iter().sum()
    }

    pub(super) fn check_finite(&self) -> Result<()> {
        self.rows.iter().try_for_each(|&row| self.features.check_row_is_finite(row))
    }

    /// Adds each value that isn't zero, with its weight, to its column's summary. Returns those of
    /// the columns that aren't all zero, in column order.
    pub(super) fn fold_columns<T: Copy + Default>(
        &self,
        add: impl Fn(&mut T, f64, f64),
    ) -> Vec<(usize, T)> {
        let x = &self.features;
        // Sparse data may have too many columns to list.
        let mut listed = vec![None::<T>; if x.is_sparse() { 0 } else { x.n_columns() }];
        let mut seen = FxHashMap::<usize, T>::default();
        for (&row, &weight) in self.rows.iter().zip(&self.weights) {
            x.for_each_nonzero(row, |column, value| match listed.get_mut(column) {
                Some(summary) => add(summary.get_or_insert_default(), value, weight),
                None => add(seen.entry(column).or_default(), value, weight),
            });
        }
        let listed = listed.into_iter().enumerate().filter_map(|(at, it)| Some((at, it?)));
        let mut columns: Vec<_> = listed.chain(seen).collect();
        columns.sort_unstable_by_key(|&(column, _)| column);
        columns
    }
}

/// The smallest value that has at least half of the weight at or below it.
pub(super) fn median(mut weighted: Vec<(f64, f64)>) -> Option<f64> {
    let mut wanted = weighted.iter().map(|&(_, weight)| weight).sum::<f64>() / 2.0;
    let mut rest = &mut weighted[..];
    // Halving by selection takes linear time, where sorting would not.
    while rest.len() > 1 {
        let half = rest.len() / 2;
        rest.select_nth_unstable_by(half, |a, b| a.0.total_cmp(&b.0));
        let (lower, upper) = rest.split_at_mut(half);
        let below: f64 = lower.iter().map(|&(_, weight)| weight).sum();
        (rest, wanted) = if below >= wanted { (lower, wanted) } else { (upper, wanted - below) };
    }
    rest.first().map(|&(value, _)| value)
}
