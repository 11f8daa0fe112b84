//! Splitting a column into its bulk and its tail.

use ndarray::Array2;

use super::limits::reserve;
use crate::data::{Features, Matrix, SparseMatrix};
use crate::error::{Result, check_count, require};

/// The range of one column's bulk.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ColumnRange {
    /// Counts from 0.
    pub column: usize,
    /// Finite.
    pub low: f64,
    /// Finite, and above `low`.
    pub high: f64,
}

/// Clips some columns to the range of their bulk, and gives what each loses a feature of its own,
/// after all others. The two add up to the column, so nothing is lost; but each can now be scaled
/// by itself, and a few huge values can't flatten the rest.
///
/// ```
/// use ndarray::array;
/// use widestreet::Matrix;
/// use widestreet::prepare::{ColumnRange, Tails};
///
/// let tails = Tails::new(2, vec![ColumnRange { column: 0, low: -1.0, high: 3.0 }])?;
/// let split = tails.apply(&array![[2.0, 7.0], [-999.0, 8.0]])?;
/// assert_eq!(split, Matrix::Dense(array![[2.0, 7.0, 0.0], [-1.0, 8.0, -998.0]]));
/// # Ok::<(), widestreet::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Tails {
    n_inputs: usize,
    columns: Vec<ColumnRange>,
}

impl ColumnRange {
    /// The bulk and the tail of a `value`. One that isn't finite stays, for the next step to refuse.
    pub(super) fn split(&self, value: f64) -> (f64, f64) {
        let bulk = value.clamp(self.low, self.high);
        if value.is_finite() { (bulk, value - bulk) } else { (value, 0.0) }
    }
}

impl Tails {
    /// Splits the given `columns`, which must be in increasing order.
    pub fn new(n_inputs: usize, columns: Vec<ColumnRange>) -> Result<Self> {
        let is_valid = |&ColumnRange { column, low, high }: &ColumnRange| {
            column < n_inputs && low.is_finite() && high.is_finite() && low < high
        };
        let is_sorted = columns.is_sorted_by(|a, b| a.column < b.column);
        let has_room = n_inputs.checked_add(columns.len()).is_some();
        require(
            is_sorted && has_room && columns.iter().all(is_valid),
            "a column's limits are invalid",
        )?;
        Ok(Self { n_inputs, columns })
    }

    /// The number of columns that it takes.
    pub fn n_inputs(&self) -> usize {
        self.n_inputs
    }

    /// The number of columns that it gives.
    pub fn n_outputs(&self) -> usize {
        self.n_inputs + self.columns.len()
    }

    /// The columns that it splits, in increasing order.
    pub fn columns(&self) -> &[ColumnRange] {
        &self.columns
    }

    /// The column whose tail this output is, if it is a tail.
    pub fn source(&self, output: usize) -> Option<usize> {
        self.columns.get(output.checked_sub(self.n_inputs)?).map(|range| range.column)
    }

    /// Splits the rows of `x`. Sparse rows stay sparse.
    pub fn apply<'a>(&self, x: impl Into<Features<'a>>) -> Result<Matrix> {
        let x = x.into();
        check_count("features", self.n_inputs, x.n_columns())?;
        if x.is_sparse() {
            return Ok(Matrix::Sparse(self.to_sparse(x)));
        }
        let (mut values, mut scratch) = (reserve(x.n_rows() * self.n_outputs())?, Vec::new());
        for row in 0..x.n_rows() {
            let start = values.len();
            values.extend_from_slice(x.dense_row(row, &mut scratch));
            for range in &self.columns {
                let (bulk, tail) = range.split(values[start + range.column]);
                values[start + range.column] = bulk;
                values.push(tail);
            }
        }
        let split = Array2::from_shape_vec((x.n_rows(), self.n_outputs()), values);
        Ok(Matrix::Dense(split.expect("every row has all columns")))
    }

    fn to_sparse(&self, x: Features) -> SparseMatrix {
        let (mut split, mut entries) = (SparseMatrix::with_columns(self.n_outputs()), Vec::new());
        for row in 0..x.n_rows() {
            entries.clear();
            x.for_each_nonzero(row, |column, value| entries.push((column, value)));
            for (output, range) in (self.n_inputs..).zip(&self.columns) {
                let at = entries.partition_point(|entry| entry.0 < range.column);
                if entries.get(at).is_none_or(|entry| entry.0 != range.column) {
                    entries.insert(at, (range.column, 0.0));
                }
                let (bulk, tail) = range.split(entries[at].1);
                entries[at].1 = bulk;
                entries.push((output, tail));
            }
            entries.retain(|entry| entry.1 != 0.0);
            split.push_row(|push| entries.iter().for_each(|&(column, value)| push(column, value)));
        }
        split
    }
}
