//! Sparse rows whose columns are mostly empty, as after hashing, are solved without those.

use ndarray::{Array2, Axis};

use crate::data::{Features, SparseMatrix};
use crate::error::Error;
use crate::model::LinearModel;

/// The columns that a fit solves for. The weights of the others are zero.
pub(super) struct UsedColumns {
    pub n_features: usize,
    /// Those in which a row has a value, in order, unless all are kept.
    subset: Option<Vec<usize>>,
}

impl UsedColumns {
    /// Every column.
    pub fn all(x: &Features) -> Self {
        Self { n_features: x.n_columns(), subset: None }
    }

    /// The columns, and a copy of `x` with only those. It keeps all while they are no more than the
    /// stored values, so that a copy would save nothing. Their number must have been checked.
    pub fn narrow(x: &Features) -> (Self, Option<SparseMatrix>) {
        if x.n_columns() <= x.n_rows() * x.row_size() {
            return (Self::all(x), None);
        }
        // A bit for each column. A problem needs one, even if it is empty.
        let mut marks = vec![0u64; x.n_columns().div_ceil(64)];
        marks[0] = 1;
        for row in 0..x.n_rows() {
            x.for_each_nonzero(row, |column, _| marks[column / 64] |= 1 << (column % 64));
        }
        let (mut subset, mut firsts) = (Vec::new(), Vec::with_capacity(marks.len()));
        for (first, mut bits) in (0..).step_by(64).zip(marks.iter().copied()) {
            firsts.push(subset.len());
            while bits != 0 {
                subset.push(first + bits.trailing_zeros() as usize);
                bits &= bits - 1;
            }
        }
        let position = |column: usize| {
            let earlier = marks[column / 64] & ((1 << (column % 64)) - 1);
            firsts[column / 64] + earlier.count_ones() as usize
        };
        let mut narrow = SparseMatrix::with_columns(subset.len());
        for row in 0..x.n_rows() {
            narrow.push_row(|push| x.for_each_nonzero(row, |at, value| push(position(at), value)));
        }
        (Self { subset: Some(subset), ..Self::all(x) }, Some(narrow))
    }

    /// One function's weights of these columns.
    pub fn weights_of(&self, model: &LinearModel, function: usize) -> Vec<f64> {
        let weights = model.weights().index_axis_move(Axis(0), function);
        match &self.subset {
            Some(subset) => subset.iter().map(|&column| weights[column]).collect(),
            None => weights.to_vec(),
        }
    }

    /// Weights of these columns as weights of all, with a row for each function.
    pub fn widen(&self, functions: &[&[f64]]) -> Array2<f64> {
        let mut weights = Array2::zeros((self.n_features, functions.len()));
        for position in 0..self.subset.as_ref().map_or(self.n_features, Vec::len) {
            for (weight, function) in
                weights.row_mut(self.column(position)).iter_mut().zip(functions)
            {
                *weight = function[position];
            }
        }
        weights.reversed_axes()
    }

    /// An error about the narrow copy, in terms of the caller's columns.
    pub fn locate(&self, mut error: Error) -> Error {
        if let Error::Feature { column, .. } = &mut error {
            *column = self.column(*column);
        }
        error
    }

    fn column(&self, position: usize) -> usize {
        self.subset.as_ref().map_or(position, |subset| subset[position])
    }
}
