//! Holding columns within limits.

use ndarray::Array2;

use super::limits::reserve;
use crate::data::{Features, Matrix, SparseMatrix};
use crate::error::{Result, check_count, require};

/// The range that one column is held to. A side without a limit is infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ColumnRange {
    /// Counts from 0.
    pub column: usize,
    /// What smaller values become.
    pub low: f64,
    /// What larger values become.
    pub high: f64,
}

/// Clips some columns, so that a few outliers can't set their scale, and leaves the others alone.
#[derive(Clone, Debug, PartialEq)]
pub struct Clipping {
    n_features: usize,
    columns: Vec<ColumnRange>,
}

impl ColumnRange {
    /// A value that isn't finite stays as it is, for the next step to refuse.
    pub(super) fn apply(&self, value: f64) -> f64 {
        if value.is_finite() { value.clamp(self.low, self.high) } else { value }
    }
}

impl Clipping {
    /// Clips the given `columns`, which must be in increasing order.
    pub fn new(n_features: usize, columns: Vec<ColumnRange>) -> Result<Self> {
        let is_valid = |range: &ColumnRange| range.column < n_features && range.low < range.high;
        let is_sorted = columns.is_sorted_by(|a, b| a.column < b.column);
        require(is_sorted && columns.iter().all(is_valid), "a column's limits are invalid")?;
        Ok(Self { n_features, columns })
    }

    /// The number of columns that it takes and gives.
    pub fn n_features(&self) -> usize {
        self.n_features
    }

    /// The columns that it changes, in increasing order.
    pub fn columns(&self) -> &[ColumnRange] {
        &self.columns
    }

    /// Clips the rows of `x`. Sparse rows stay sparse.
    pub fn apply<'a>(&self, x: impl Into<Features<'a>>) -> Result<Matrix> {
        let x = x.into();
        check_count("features", self.n_features, x.n_columns())?;
        if x.is_sparse() {
            return Ok(Matrix::Sparse(self.to_sparse(x)));
        }
        let (mut values, mut scratch) = (reserve(x.n_rows() * self.n_features)?, Vec::new());
        for row in 0..x.n_rows() {
            let start = values.len();
            values.extend_from_slice(x.dense_row(row, &mut scratch));
            for range in &self.columns {
                values[start + range.column] = range.apply(values[start + range.column]);
            }
        }
        let clipped = Array2::from_shape_vec(x.shape(), values);
        Ok(Matrix::Dense(clipped.expect("every row has all columns")))
    }

    fn to_sparse(&self, x: Features) -> SparseMatrix {
        let (mut clipped, mut entries) = (SparseMatrix::with_columns(self.n_features), Vec::new());
        for row in 0..x.n_rows() {
            entries.clear();
            x.for_each_nonzero(row, |column, value| entries.push((column, value)));
            for range in &self.columns {
                match entries.binary_search_by_key(&range.column, |entry| entry.0) {
                    Ok(at) => entries[at].1 = range.apply(entries[at].1),
                    Err(_) if range.apply(0.0) == 0.0 => {}
                    Err(at) => entries.insert(at, (range.column, range.apply(0.0))),
                }
            }
            clipped
                .push_row(|push| entries.iter().for_each(|&(column, value)| push(column, value)));
        }
        clipped
    }
}
