//! Fitting a scaling to the smallest and largest value of each column.

use std::collections::BTreeMap;

use super::scaling::is_dense_enough;
use crate::error::check_setting;
use crate::{ColumnScale, Error, Features, Result, Scaling};

/// The range of the values of one column that aren't zero.
#[derive(Clone, Copy)]
struct Extremes {
    nonzeros: usize,
    min: f64,
    max: f64,
}

impl Scaling {
    /// Fits the scaling that maps the smallest value of each column of `x` to `low` and the
    /// largest to `high`. Constant columns become 0.
    ///
    /// Sparse data stays sparse where it would in [`standardize`](Self::standardize): such a column
    /// gets the width of the range, but isn't shifted.
    ///
    /// ```
    /// use ndarray::array;
    /// use widestreet::{Matrix, Scaling};
    ///
    /// let x = array![[10.0, 7.0], [15.0, 7.0], [30.0, 7.0]];
    /// let scaled = Scaling::min_max(&x, -1.0, 1.0)?.apply(&x)?;
    /// assert_eq!(scaled, Matrix::Dense(array![[-1.0, 0.0], [-0.5, 0.0], [1.0, 0.0]]));
    /// # Ok::<(), widestreet::Error>(())
    /// ```
    pub fn min_max<'a>(x: impl Into<Features<'a>>, low: f64, high: f64) -> Result<Self> {
        let (x, width) = (x.into(), high - low);
        check_setting("the range's lower end", low, low.is_finite(), "finite")?;
        let is_range = width > 0.0 && width.is_finite();
        check_setting("the range's upper end", high, is_range, "finite and above the lower")?;
        let (n_rows, n_features) = x.shape();
        if n_rows == 0 || n_features == 0 {
            return Err(Error::Empty(if n_rows == 0 { "rows" } else { "features" }));
        }
        let extremes = Extremes::of_columns(x)?;
        let nonzeros = extremes.iter().map(|(_, extremes)| extremes.nonzeros).sum();
        let shift_all =
            !x.is_sparse() || is_dense_enough(nonzeros, n_rows.saturating_mul(n_features));

        let columns = extremes.into_iter().map(|(column, Extremes { nonzeros, min, max })| {
            let (min, max) =
                if nonzeros < n_rows { (min.min(0.0), max.max(0.0)) } else { (min, max) };
            if min == max {
                return ColumnScale { column, center: min, scale: 1.0 };
            }
            let scale = (max - min) / width;
            let shifts = shift_all || 2 * nonzeros > n_rows;
            ColumnScale { column, center: if shifts { min - low * scale } else { 0.0 }, scale }
        });
        let columns: Vec<_> = columns.collect();
        if !columns.iter().all(|it| it.scale > 0.0 && it.scale.is_finite() && it.center.is_finite())
        {
            return Err(Error::Unsupported("a column's range is too wide or too narrow to scale"));
        }
        Self::new(n_features, columns)
    }
}

impl Extremes {
    const NONE: Self = Self { nonzeros: 0, min: f64::INFINITY, max: f64::NEG_INFINITY };

    /// Those of each column that isn't all zero, in column order.
    fn of_columns(x: Features) -> Result<Vec<(usize, Self)>> {
        // Sparse data may have too many columns to list.
        let mut listed = vec![Self::NONE; if x.is_sparse() { 0 } else { x.n_columns() }];
        let mut seen = BTreeMap::new();
        for row in 0..x.n_rows() {
            x.check_row_is_finite(row)?;
            x.for_each_nonzero(row, |column, value| {
                let it = listed.get_mut(column);
                let it = it.unwrap_or_else(|| seen.entry(column).or_insert(Self::NONE));
                *it = Self {
                    nonzeros: it.nonzeros + 1,
                    min: it.min.min(value),
                    max: it.max.max(value),
                };
            });
        }
        Ok(listed.into_iter().enumerate().chain(seen).filter(|(_, it)| it.nonzeros > 0).collect())
    }
}
