//! How far a regressor is off.

use super::{check_rows, weight_of};
use crate::error::Result;

/// Weighted means of the errors of a regression.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Residuals {
    /// The mean squared error.
    pub mse: f64,
    /// The mean absolute error.
    pub mae: f64,
    /// R²: 1 for no error, and 0 for as much as the targets' mean has. If the targets are all
    /// the same, it is 1 or 0.
    pub r2: f64,
    rmse: f64,
}

impl Residuals {
    /// Compares the rows, each with its weight or else 1.
    pub fn new(actual: &[f64], predicted: &[f64], weights: Option<&[f64]>) -> Result<Self> {
        check_rows(actual.len(), predicted.len(), weights)?;
        let sum = |value: &dyn Fn(usize) -> f64| {
            (0..actual.len()).map(|row| weight_of(weights, row) * value(row)).sum::<f64>()
        };
        let total = sum(&|_| 1.0);
        // Differences from one target make a constant's variance exactly zero.
        let centre = sum(&|row| actual[row] - actual[0]) / total;
        // In a unit near the largest difference, no square overflows or vanishes.
        let root_mean_square = |value: &dyn Fn(usize) -> f64| {
            let unit =
                (0..actual.len()).map(|row| value(row).abs()).fold(f64::MIN_POSITIVE, f64::max);
            unit * (sum(&|row| (value(row) / unit).powi(2)) / total).sqrt()
        };
        let deviation = root_mean_square(&|row| actual[row] - actual[0] - centre);
        let rmse = root_mean_square(&|row| actual[row] - predicted[row]);
        let mse = sum(&|row| (actual[row] - predicted[row]).powi(2)) / total;
        let mae = sum(&|row| (actual[row] - predicted[row]).abs()) / total;
        let r2 = if deviation == 0.0 {
            f64::from(rmse == 0.0)
        } else {
            1.0 - (rmse / deviation).powi(2)
        };
        Ok(Self { mse, mae, r2, rmse })
    }

    /// The root of the mean squared error, in the target's units.
    pub fn rmse(&self) -> f64 {
        self.rmse
    }
}
