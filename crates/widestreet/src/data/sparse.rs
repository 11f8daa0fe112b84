//! Matrices in compressed sparse row (CSR) form.

use std::ops::Range;

use super::Row;
use crate::error::{Error, Result};

/// Borrowed indices of one of the usual integer types.
#[derive(Clone, Copy, Debug)]
pub enum Indices<'a> {
    /// As SciPy has them.
    I32(&'a [i32]),
    /// As SciPy has them in a huge matrix.
    I64(&'a [i64]),
    /// As a [`SparseMatrix`] has them.
    Usize(&'a [usize]),
}

/// Borrowed values of either precision.
#[derive(Clone, Copy, Debug)]
pub enum Values<'a> {
    /// Single precision.
    F32(&'a [f32]),
    /// Double precision.
    F64(&'a [f64]),
}

impl Indices<'_> {
    fn len(&self) -> usize {
        match self {
            Self::I32(indices) => indices.len(),
            Self::I64(indices) => indices.len(),
            Self::Usize(indices) => indices.len(),
        }
    }

    /// Whether the indices at `positions` strictly increase.
    fn increase(&self, positions: Range<usize>) -> bool {
        // No early exit, so that the loop is vectorised.
        fn increase<T: Ord>(indices: &[T]) -> bool {
            let later = indices.get(1..).unwrap_or_default();
            indices.iter().zip(later).fold(true, |all, (a, b)| all & (a < b))
        }
        match self {
            Self::I32(indices) => increase(&indices[positions]),
            Self::I64(indices) => increase(&indices[positions]),
            Self::Usize(indices) => increase(&indices[positions]),
        }
    }

    /// A negative index wraps around to one that is out of range.
    #[inline]
    fn at(&self, position: usize) -> usize {
        match self {
            Self::I32(indices) => indices[position] as usize,
            Self::I64(indices) => usize::try_from(indices[position]).unwrap_or(usize::MAX),
            Self::Usize(indices) => indices[position],
        }
    }
}

impl Values<'_> {
    fn len(&self) -> usize {
        match self {
            Self::F32(values) => values.len(),
            Self::F64(values) => values.len(),
        }
    }

    #[inline]
    fn at(&self, position: usize) -> f64 {
        match self {
            Self::F32(values) => f64::from(values[position]),
            Self::F64(values) => values[position],
        }
    }
}

/// A borrowed CSR matrix. A row's entries may be in any order; those of one column add up.
#[derive(Clone, Copy, Debug)]
pub struct SparseView<'a> {
    n_columns: usize,
    row_starts: Indices<'a>,
    columns: Indices<'a>,
    values: Values<'a>,
    /// Whether the columns of every row strictly increase.
    sorted: bool,
}

impl<'a> SparseView<'a> {
    /// Checks the three arrays, which SciPy calls `indptr`, `indices` and `data`.
    pub fn new(
        n_columns: usize,
        row_starts: Indices<'a>,
        columns: Indices<'a>,
        values: Values<'a>,
    ) -> Result<Self> {
        let broken = |cause: String| Err(Error::Sparse(cause));
        if row_starts.len() == 0 || row_starts.at(0) != 0 {
            return broken("its row starts don't begin with 0".to_owned());
        }
        let n_entries = columns.len().min(values.len());
        let mut sorted = true;
        for row in 0..row_starts.len() - 1 {
            let (start, end) = (row_starts.at(row), row_starts.at(row + 1));
            if end < start || end > n_entries {
                return broken(format!("row {row} spans entries {start}..{end} of {n_entries}"));
            }
            let increasing = columns.increase(start..end);
            let is_inside = |position| columns.at(position) < n_columns;
            let inside = match increasing && start < end {
                true => is_inside(start) && is_inside(end - 1),
                false => (start..end).all(is_inside),
            };
            if !inside {
                return broken(format!("row {row} has a column index outside 0..{n_columns}"));
            }
            sorted &= increasing;
        }
        Ok(Self { n_columns, row_starts, columns, values, sorted })
    }

    pub(super) fn shape(&self) -> (usize, usize) {
        (self.row_starts.len() - 1, self.n_columns)
    }

    pub(super) fn n_entries(&self) -> usize {
        self.row_starts.at(self.row_starts.len() - 1)
    }

    /// The row starts, columns and values.
    #[inline(always)]
    pub(super) fn arrays(&self) -> (Indices<'a>, Indices<'a>, Values<'a>) {
        (self.row_starts, self.columns, self.values)
    }

    pub(super) fn is_sorted(&self) -> bool {
        self.sorted
    }

    /// The entries of `row` as they are stored.
    #[inline(always)]
    pub(super) fn row(&self, row: usize) -> Row<'a> {
        let entries = self.row_starts.at(row)..self.row_starts.at(row + 1);
        let columns = match self.columns {
            Indices::I32(columns) => Indices::I32(&columns[entries.clone()]),
            Indices::I64(columns) => Indices::I64(&columns[entries.clone()]),
            Indices::Usize(columns) => Indices::Usize(&columns[entries.clone()]),
        };
        let values = match self.values {
            Values::F32(values) => Values::F32(&values[entries]),
            Values::F64(values) => Values::F64(&values[entries]),
        };
        Row { columns: Some(columns), values }
    }

    /// Visits each stored column of `row` once, in order.
    #[inline]
    pub(super) fn for_each_entry(&self, row: usize, mut visit: impl FnMut((usize, f64))) {
        let positions = self.row_starts.at(row)..self.row_starts.at(row + 1);
        let entries =
            positions.map(|position| (self.columns.at(position), self.values.at(position)));
        if self.sorted {
            return entries.for_each(visit);
        }
        let mut entries: Vec<_> = entries.collect();
        entries.sort_by_key(|&(column, _)| column);
        for repeats in entries.chunk_by(|a, b| a.0 == b.0) {
            visit((repeats[0].0, repeats.iter().map(|&(_, value)| value).sum()));
        }
    }
}

/// An owned CSR matrix.
///
/// ```
/// use widestreet::{SparseMatrix, Svc};
///
/// // Two rows of a million columns: the first has one entry, and the second two.
/// let x = SparseMatrix::new(1_000_000, vec![0, 1, 3], vec![7, 2, 999_999], vec![1.0, 0.5, 2.0])?;
/// assert_eq!(Svc::default().fit(&x, &[0, 1])?.predict(&x)?, [0, 1]);
/// # Ok::<(), widestreet::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct SparseMatrix {
    n_columns: usize,
    row_starts: Vec<usize>,
    columns: Vec<usize>,
    values: Vec<f64>,
    sorted: bool,
}

impl SparseMatrix {
    /// Checks the three arrays as [`SparseView::new`] does.
    pub fn new(
        n_columns: usize,
        row_starts: Vec<usize>,
        columns: Vec<usize>,
        values: Vec<f64>,
    ) -> Result<Self> {
        let (starts, indices) = (Indices::Usize(&row_starts), Indices::Usize(&columns));
        let sorted = SparseView::new(n_columns, starts, indices, Values::F64(&values))?.sorted;
        Ok(Self { n_columns, row_starts, columns, values, sorted })
    }

    /// A matrix with no rows yet.
    pub(crate) fn with_columns(n_columns: usize) -> Self {
        Self { n_columns, row_starts: vec![0], columns: vec![], values: vec![], sorted: true }
    }

    /// Adds a row, whose entries `fill` pushes in increasing column order.
    pub(crate) fn push_row(&mut self, fill: impl FnOnce(&mut dyn FnMut(usize, f64))) {
        fill(&mut |column, value| {
            self.columns.push(column);
            self.values.push(value);
        });
        self.row_starts.push(self.values.len());
    }

    /// Borrows the matrix.
    pub fn view(&self) -> SparseView<'_> {
        SparseView {
            n_columns: self.n_columns,
            row_starts: Indices::Usize(&self.row_starts),
            columns: Indices::Usize(&self.columns),
            values: Values::F64(&self.values),
            sorted: self.sorted,
        }
    }

    /// The numbers of rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        self.view().shape()
    }

    /// Where each row starts in [`columns`](Self::columns) and [`values`](Self::values), and
    /// where the last one ends.
    pub fn row_starts(&self) -> &[usize] {
        &self.row_starts
    }

    /// The column of each entry.
    pub fn columns(&self) -> &[usize] {
        &self.columns
    }

    /// The value of each entry.
    pub fn values(&self) -> &[f64] {
        &self.values
    }
}
