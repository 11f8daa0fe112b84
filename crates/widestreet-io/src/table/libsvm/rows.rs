//! Rows of LIBSVM text, and the matrices that they make.

use std::ops::{Range, RangeInclusive};

use ndarray::Array2;
use widestreet::data::TextColumn;
use widestreet::{Matrix, SparseMatrix};

use crate::table::chunks::Parsed;

/// Rows that give at least one value in this many become a dense matrix.
const DENSE_ENOUGH: usize = 10;

/// Consecutive rows of LIBSVM text.
#[derive(Clone, Debug, PartialEq)]
pub struct LibsvmRows {
    /// Each row's label as it is written. It is a finite number, or missing.
    pub labels: TextColumn,
    /// Each row's line, counting from 1.
    pub lines: Vec<usize>,
    pub(super) row_starts: Vec<usize>,
    pub(super) indices: Vec<usize>,
    pub(super) values: Vec<f64>,
}

impl LibsvmRows {
    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.row_starts.len() - 1
    }

    /// The indices, in increasing order, and the values of each row.
    pub fn rows(&self) -> impl Iterator<Item = (&[usize], &[f64])> {
        let rows = self.row_starts.array_windows();
        rows.map(|&[start, end]| (&self.indices[start..end], &self.values[start..end]))
    }

    /// From the smallest index to the largest, unless there are none.
    pub fn indices(&self) -> Option<RangeInclusive<usize>> {
        let ends =
            self.rows().filter_map(|(indices, _)| Some((*indices.first()?, *indices.last()?)));
        ends.reduce(|all, row| (all.0.min(row.0), all.1.max(row.1))).map(|(low, high)| low..=high)
    }

    /// The features with these `indices`: dense if the rows give a tenth of them, or else sparse.
    pub fn into_matrix(self, indices: Range<usize>) -> Matrix {
        self.dense(&indices).unwrap_or_else(|| Matrix::Sparse(self.into_sparse(indices)))
    }

    /// The same as a copy.
    pub fn to_matrix(&self, indices: Range<usize>) -> Matrix {
        self.dense(&indices).unwrap_or_else(|| Matrix::Sparse(self.clone().into_sparse(indices)))
    }

    fn dense(&self, indices: &Range<usize>) -> Option<Matrix> {
        if self.values.len() * DENSE_ENOUGH < self.n_rows().saturating_mul(indices.len()) {
            return None;
        }
        let mut dense = Array2::zeros((self.n_rows(), indices.len()));
        for (mut row, (given, values)) in dense.outer_iter_mut().zip(self.rows()) {
            let entries = given.iter().zip(values).filter(|(index, _)| indices.contains(index));
            entries.for_each(|(index, &value)| row[index - indices.start] = value);
        }
        Some(Matrix::Dense(dense))
    }

    /// The features with these `indices`, without a copy.
    pub fn into_sparse(mut self, indices: Range<usize>) -> SparseMatrix {
        self.keep(&indices);
        self.indices.iter_mut().for_each(|index| *index -= indices.start);
        let sparse = SparseMatrix::new(indices.len(), self.row_starts, self.indices, self.values);
        sparse.expect("the indices lie in the range")
    }

    /// Drops the entries outside `range`.
    fn keep(&mut self, range: &Range<usize>) {
        if self.indices().is_none_or(|all| range.contains(all.start()) && range.contains(all.end()))
        {
            return;
        }
        let (mut kept, mut start) = (0, 0);
        for end in &mut self.row_starts[1..] {
            for entry in start..*end {
                (self.indices[kept], self.values[kept]) = (self.indices[entry], self.values[entry]);
                kept += usize::from(range.contains(&self.indices[kept]));
            }
            start = std::mem::replace(end, kept);
        }
        self.indices.truncate(kept);
        self.values.truncate(kept);
    }
}

impl Parsed for LibsvmRows {
    fn append(&mut self, later: Self) {
        self.labels.append(later.labels);
        self.lines.extend(later.lines);
        self.row_starts.extend(later.row_starts[1..].iter().map(|end| self.values.len() + end));
        self.indices.extend(later.indices);
        self.values.extend(later.values);
    }

    fn n_rows(&self) -> usize {
        self.n_rows()
    }

    fn n_bytes(&self) -> usize {
        let (row, entry) = (2 * size_of::<usize>() + size_of::<u32>(), size_of::<(usize, f64)>());
        row * self.n_rows() + entry * self.values.len()
    }
}
