//! Sparse rows whose columns are mostly empty, as after hashing, are solved without those.

use ndarray::{Array2, Axis};

use crate::{Error, Features, LinearModel, SparseMatrix};

/// The columns that a fit solves for. The weights of the others are zero.
pub(super) struct UsedColumns {
    pub n_features: usize,
    /// Those in which a row has a value, in order, unless all are kept.
    subset: Option<Vec<usize>>,
}

impl UsedColumns {
    /// Keeps all while they are no more than the stored values, so that a copy would save nothing.
    pub fn new(x: &Features) -> Self {
        let n_features = x.n_columns();
        let subset = (n_features > x.n_rows() * x.row_size()).then(|| {
            // A problem needs a column, even an empty one.
            let mut subset = vec![0];
            (0..x.n_rows()).for_each(|row| x.for_each_nonzero(row, |at, _| subset.push(at)));
            subset.sort_unstable();
            subset.dedup();
            subset
        });
        Self { n_features, subset }
    }

    /// A copy of `x` with only these columns, unless they are all.
    pub fn narrow(&self, x: &Features) -> Option<SparseMatrix> {
        let subset = self.subset.as_ref()?;
        let mut narrow = SparseMatrix::with_columns(subset.len());
        let position = |column| subset.partition_point(|&other| other < column);
        for row in 0..x.n_rows() {
            narrow.push_row(|push| x.for_each_nonzero(row, |at, value| push(position(at), value)));
        }
        Some(narrow)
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
