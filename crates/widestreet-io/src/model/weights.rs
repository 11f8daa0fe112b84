//! A linear model's weights, a row for each feature. Hashed features leave most rows zero, and then
//! only the others are stored.

use ndarray::{Array2, ArrayView2};
use widestreet::model::MAX_WEIGHTS;

use super::container::{Reader, Values, Writer, in_order};
use super::error::{Error, Result};

const WEIGHTS: &str = "weights";
const FEATURES: &str = "weights.features";
/// Rows are left out if fewer than one in this many is used.
const SPARSE_ENOUGH: usize = 4;

/// Takes a row for each function. Returns the number of features if some are left out.
pub(super) fn write_weights<'a>(
    file: &mut Writer<'a>,
    weights: ArrayView2<'a, f64>,
) -> Option<usize> {
    let (n_functions, n_features) = weights.dim();
    let all = in_order(weights.reversed_axes());
    // By its bits, −0 counts as used, and so comes back.
    let is_used = |row: &[f64]| row.iter().any(|weight| weight.to_bits() != 0);
    let rows = all.chunks_exact(n_functions).enumerate().filter(|(_, row)| is_used(row));
    let used = Vec::from_iter(rows.map(|(at, _)| at).take(n_features / SPARSE_ENOUGH));
    if used.len() == n_features / SPARSE_ENOUGH || all.len() > MAX_WEIGHTS {
        file.array(WEIGHTS, vec![n_features, n_functions], Values::Reals(all));
        return None;
    }
    let values = used.iter().flat_map(|&at| &all[at * n_functions..][..n_functions]).copied();
    file.array(WEIGHTS, vec![used.len(), n_functions], Values::Reals(values.collect()));
    file.vector(FEATURES, used.into_iter());
    Some(n_features)
}

/// Gives a row for each function.
pub(super) fn read_weights(file: &mut Reader, n_features: Option<usize>) -> Result<Array2<f64>> {
    let stored = file.matrix(WEIGHTS)?;
    let Some(n_features) = n_features else { return Ok(stored.reversed_axes()) };
    let used: Vec<usize> = file.vector_of(FEATURES, stored.nrows())?;
    if !used.is_sorted_by(|a, b| a < b) || used.last().is_some_and(|&last| last >= n_features) {
        return Err(Error::Damaged(format!("`{FEATURES}` is out of order or out of range")));
    }
    if n_features.max(1).saturating_mul(stored.ncols().max(1)) > MAX_WEIGHTS {
        return Err(Error::Damaged(format!("it claims more than {MAX_WEIGHTS} weights")));
    }
    // Zeros that are never written take no memory.
    let mut all = Array2::zeros((n_features, stored.ncols()));
    used.into_iter().zip(stored.outer_iter()).for_each(|(at, row)| all.row_mut(at).assign(&row));
    Ok(all.reversed_axes())
}
