//! Keeping some features out of clipping and scaling.

use std::ops::Range;

use super::Step;
use super::scaling::Scaling;
use crate::data::{Features, SparseMatrix};
use crate::error::Result;

/// The rows of `x` with 0 in the `spared` features.
pub(super) fn without_features(x: Features, spared: &[Range<usize>]) -> SparseMatrix {
    let mut others = SparseMatrix::with_columns(x.n_columns());
    for row in 0..x.n_rows() {
        others.push_row(|push| {
            x.for_each_nonzero(row, |feature, value| {
                if !is_among(feature, spared) {
                    push(feature, value);
                }
            });
        });
    }
    others
}

/// A `step` that was learned from such rows. Only a shared scale changes columns that are all 0.
pub(super) fn sparing(step: Step, spared: &[Range<usize>]) -> Result<Step> {
    let Step::SharedScale(scaling) = &step else { return Ok(step) };
    let columns = scaling.columns().iter().filter(|it| !is_among(it.column, spared));
    Scaling::new(scaling.n_features(), columns.copied().collect()).map(Step::SharedScale)
}

fn is_among(feature: usize, ranges: &[Range<usize>]) -> bool {
    ranges.iter().any(|range| range.contains(&feature))
}
