//! Seeded random data, and the forms that it can take.

use std::f64::consts::TAU;

use ndarray::Array2;
use widestreet::{Features, SparseMatrix};

pub struct Random(fastrand::Rng);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.0.u32(..end as u32) as usize
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.0.f64() < probability
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.0.f64()
    }

    pub fn normal(&mut self) -> f64 {
        (-2.0 * (1.0 - self.0.f64()).ln()).sqrt() * (TAU * self.0.f64()).cos()
    }

    /// Overlapping clouds, one for each class. Row i is in cloud i modulo `n_classes`, and the
    /// clouds are about as far apart in any number of features.
    pub fn clouds(&mut self, shape: (usize, usize), n_classes: usize) -> Array2<f64> {
        let spread = 2.0 / (shape.1 as f64).sqrt();
        let centers = Array2::from_shape_simple_fn((n_classes, shape.1), || spread * self.normal());
        Array2::from_shape_fn(shape, |(row, column)| {
            centers[[row % n_classes, column]] + self.normal()
        })
    }
}

pub fn to_sparse(dense: &Array2<f64>) -> SparseMatrix {
    let (mut starts, mut columns, mut values) = (vec![0], vec![], vec![]);
    for row in dense.rows() {
        for (column, &value) in row.iter().enumerate().filter(|&(_, &value)| value != 0.0) {
            columns.push(column);
            values.push(value);
        }
        starts.push(values.len());
    }
    SparseMatrix::new(dense.ncols(), starts, columns, values).unwrap()
}

pub fn to_dense(x: Features) -> Array2<f64> {
    let mut dense = Array2::zeros(x.shape());
    for row in 0..x.n_rows() {
        x.for_each_nonzero(row, |column, value| dense[[row, column]] = value);
    }
    dense
}
