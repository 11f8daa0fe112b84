//! The rows that a fit uses, with their weights.

use super::Features;
use crate::error::{Error, Result, check_count};
use crate::runtime::Job;

/// Solvers index their variables, of which a row may have two, with `u32`.
const MAX_ROWS: usize = i32::MAX as usize;

/// Rows of a matrix that have a positive weight.
#[derive(Clone)]
pub(crate) struct Sample<'a> {
    pub features: Features<'a>,
    pub rows: Vec<usize>,
    /// One for each of `rows`.
    pub weights: Vec<f64>,
}

impl<'a> Sample<'a> {
    /// Takes the given `rows`, or all, and drops those that weigh nothing. `weights` has one
    /// entry for each row of `features`.
    pub fn new(
        features: Features<'a>,
        rows: Option<&[usize]>,
        weights: Option<&[f64]>,
    ) -> Result<Self> {
        let (kept, kept_weights) = checked_rows(features.n_rows(), rows, weights)?;
        if features.n_columns() == 0 {
            return Err(Error::Empty("features"));
        }
        if let Some(weights) = weights {
            let check = |row: usize| match weights[row] {
                0.0 => features.check_row_is_finite(row),
                _ => Ok(()),
            };
            match rows {
                Some(rows) => rows.iter().copied().try_for_each(check)?,
                None => (0..weights.len()).try_for_each(check)?,
            }
        }
        Ok(Self { features, rows: kept, weights: kept_weights })
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// The sample's entries at `positions`, in that order.
    pub fn select(&self, positions: &[usize]) -> Self {
        Self {
            features: self.features,
            rows: positions.iter().map(|&position| self.rows[position]).collect(),
            weights: positions.iter().map(|&position| self.weights[position]).collect(),
        }
    }

    /// The weighted variance of all values taken together. Refuses values that aren't finite.
    pub fn checked_variance(&self, job: &Job) -> Result<f64> {
        Ok(self.checked_moments(job)?.1)
    }

    /// Their weighted mean, and that variance.
    pub fn checked_moments(&self, job: &Job) -> Result<(f64, f64)> {
        let features = &self.features;
        let n_columns = features.n_columns() as f64;
        // Sums of differences from a typical value don't cancel when the data has a huge offset.
        let shift =
            features.stored_values(self.rows[0], &mut Vec::new()).iter().sum::<f64>() / n_columns;
        features.check_row_is_finite(self.rows[0])?;

        let runs = features.map_runs(self.len(), job, |run| {
            let (mut scratch, mut totals) = (Vec::new(), [0.0; 3]);
            for (&row, &weight) in self.rows[run.clone()].iter().zip(&self.weights[run]) {
                let values = features.stored_values(row, &mut scratch);
                let (sum, squares) = shifted_sums(values, shift);
                if !squares.is_finite()
                    && let Err(error) = features.check_row_is_finite(row)
                {
                    // Passed as a value, so that the first run's error wins on any thread.
                    return Ok(Err(error));
                }
                let zeros = n_columns - values.len() as f64;
                totals[0] += weight * n_columns;
                totals[1] += weight * (sum - zeros * shift);
                totals[2] += weight * (squares + zeros * shift * shift);
            }
            Ok(Ok(totals))
        })?;
        let [mut count, mut sum, mut squares] = [0.0; 3];
        for run in runs {
            let totals = run?;
            [count, sum, squares] = [count + totals[0], sum + totals[1], squares + totals[2]];
        }
        let mean_square = squares / count;
        let variance = mean_square - (sum / count).powi(2);
        // What is left of a constant is rounding error.
        Ok((shift + sum / count, if variance < 1e-13 * mean_square { 0.0 } else { variance }))
    }
}

/// Those of the given `rows`, or of all `n_rows`, that have a positive weight; and their weights.
pub(crate) fn checked_rows(
    n_rows: usize,
    rows: Option<&[usize]>,
    weights: Option<&[f64]>,
) -> Result<(Vec<usize>, Vec<f64>)> {
    let mut rows = rows.map_or_else(|| (0..n_rows).collect(), <[usize]>::to_vec);
    if rows.is_empty() {
        return Err(Error::Empty("rows"));
    }
    if rows.len() > MAX_ROWS {
        return Err(Error::Unsupported("a model takes fewer than 2^31 rows"));
    }
    if let Some(&row) = rows.iter().find(|&&row| row >= n_rows) {
        return Err(Error::NoSuchRow { row, rows: n_rows });
    }
    let Some(weights) = weights else {
        let ones = vec![1.0; rows.len()];
        return Ok((rows, ones));
    };
    check_count("weights, one for each row", n_rows, weights.len())?;
    if let Some(&row) = rows.iter().find(|&&row| !(weights[row] >= 0.0 && weights[row].is_finite()))
    {
        return Err(Error::Weight { row, value: weights[row] });
    }
    rows.retain(|&row| weights[row] > 0.0);
    if rows.is_empty() {
        return Err(Error::AllWeightsZero);
    }
    let weights = rows.iter().map(|&row| weights[row]).collect();
    Ok((rows, weights))
}

/// Σ(x − shift) and Σ(x − shift)², in independent chains that the compiler can vectorise.
#[inline]
fn shifted_sums(values: &[f64], shift: f64) -> (f64, f64) {
    let (chunks, rest) = values.as_chunks::<8>();
    let (mut sums, mut squares) = ([0.0; 8], [0.0; 8]);
    for chunk in chunks {
        for lane in 0..8 {
            sums[lane] += chunk[lane] - shift;
            squares[lane] += (chunk[lane] - shift).powi(2);
        }
    }
    let chunked = (sums.iter().sum(), squares.iter().sum());
    rest.iter().fold(chunked, |(sum, square), x| (sum + (x - shift), square + (x - shift).powi(2)))
}
