//! Kernels and decision values by their textbook formulas in `f64`, sharing no code with the library.

use std::iter::zip;

use ndarray::Array2;
use widestreet::{Kernel, Model};

use crate::case::Case;

pub fn kernel_value(kernel: &Kernel, gamma: f64, x: &[f64], z: &[f64]) -> f64 {
    fn sum(x: &[f64], z: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
        zip(x, z).map(|(&a, &b)| term(a, b)).sum()
    }
    let dot = || sum(x, z, |a, b| a * b);
    match *kernel {
        Kernel::Linear => dot(),
        Kernel::Polynomial { degree, coef0, .. } => (gamma * dot() + coef0).powi(degree as i32),
        Kernel::Sigmoid { coef0, .. } => (gamma * dot() + coef0).tanh(),
        Kernel::Rbf { .. } => (-gamma * sum(x, z, |a, b| (a - b) * (a - b))).exp(),
        Kernel::Laplacian { .. } => (-gamma * sum(x, z, |a, b| (a - b).abs())).exp(),
        Kernel::ChiSquared { .. } => (-gamma
            * sum(x, z, |a, b| if a == b { 0.0 } else { (a - b) * (a - b) / (a + b) }))
        .exp(),
        Kernel::Precomputed | Kernel::Custom(_) => panic!("{kernel:?} has no formula"),
    }
}

pub fn kernel_matrix(
    kernel: &Kernel,
    gamma: f64,
    left: &Array2<f64>,
    right: &Array2<f64>,
) -> Array2<f64> {
    Array2::from_shape_fn((left.nrows(), right.nrows()), |(i, j)| {
        kernel_value(kernel, gamma, row(left, i), row(right, j))
    })
}

pub fn row(x: &Array2<f64>, row: usize) -> &[f64] {
    &x.as_slice().unwrap()[row * x.ncols()..][..x.ncols()]
}

/// The positions of the two classes of each pair, in the library's order.
pub fn pairs(n_classes: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..n_classes).flat_map(move |i| (i + 1..n_classes).map(move |j| (i, j)))
}

/// Σ βᵢ K(xᵢ, ·) over the training rows of a case.
pub struct Expansion<'a> {
    case: &'a Case,
    gamma: f64,
    /// One for each training row.
    pub coefficients: Vec<f64>,
}

impl<'a> Expansion<'a> {
    /// One for each pair of classes, or just one.
    pub fn all(case: &'a Case, model: &Model) -> Vec<Self> {
        let machine = model.machine().unwrap();
        let expansion = |row_of: &dyn Fn(i64) -> Option<usize>| {
            let mut coefficients = vec![0.0; case.x.nrows()];
            for (position, &row) in machine.support().iter().enumerate() {
                let coefficient = |line| machine.coefficients()[[line, position]];
                coefficients[row] += row_of(case.labels[row]).map_or(0.0, coefficient);
            }
            Self { case, gamma: machine.gamma(), coefficients }
        };
        let Model::Classifier(classifier) = model else { return vec![expansion(&|_| Some(0))] };
        let labels = &classifier.classes().labels;
        let of_pair = |(i, j): (usize, usize)| {
            expansion(&|label| {
                (label == labels[i]).then(|| j - 1).or((label == labels[j]).then_some(i))
            })
        };
        pairs(labels.len()).map(of_pair).collect()
    }

    pub fn kernel(&self, x: &[f64], z: &[f64]) -> f64 {
        kernel_value(&self.case.kernel, self.gamma, x, z)
    }

    /// The value at `z`, and how much of it may be rounding error in any `f64` evaluation.
    pub fn at(&self, z: &[f64]) -> (f64, f64) {
        let (mut value, mut magnitude) = (0.0, 0.0);
        for (i, &coefficient) in
            self.coefficients.iter().enumerate().filter(|&(_, &beta)| beta != 0.0)
        {
            let kernel = self.kernel(row(&self.case.x, i), z);
            value += coefficient * kernel;
            magnitude += coefficient.abs() * (kernel.abs() + 1.0);
        }
        (value, 64.0 * f64::EPSILON * magnitude)
    }
}
