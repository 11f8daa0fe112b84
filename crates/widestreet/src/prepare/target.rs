//! Scaling the target of a regression.

use super::moments::Moments;
use crate::data::checked_rows;
use crate::error::require;
use crate::{FitOptions, Result};

/// A value in the user's units is `center + scale × ` the value in the model's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TargetScale {
    /// Finite.
    pub center: f64,
    /// Finite and positive.
    pub scale: f64,
}

impl TargetScale {
    /// The mean and standard deviation of the `values` in the options' rows, with their weights.
    /// A constant target has the scale 1.
    pub fn learn(values: &[f64], options: &FitOptions) -> Result<Self> {
        let (rows, weights) = checked_rows(values.len(), options.rows, options.weights)?;
        let mut moments = Moments::default();
        for (&row, &weight) in rows.iter().zip(&weights) {
            moments.add_target(row, values[row], weight)?;
        }
        Ok(Self::of_moments(moments, weights.iter().sum()))
    }

    pub(super) fn of_moments(moments: Moments, total_weight: f64) -> Self {
        if moments.nonzeros == 0 {
            return Self { center: 0.0, scale: 1.0 };
        }
        let (center, deviation) = moments.mean_and_deviation(total_weight);
        let is_constant = deviation <= f64::EPSILON * center.abs();
        Self { center, scale: if is_constant { 1.0 } else { deviation } }
    }

    /// From the user's units to the model's.
    pub fn apply(&self, value: f64) -> f64 {
        (value - self.center) / self.scale
    }

    /// From the model's units to the user's.
    pub fn restore(&self, value: f64) -> f64 {
        self.center + self.scale * value
    }

    pub(super) fn check(&self) -> Result<()> {
        let is_valid = self.center.is_finite() && self.scale.is_finite() && self.scale > 0.0;
        require(is_valid, "its target's center or scale is invalid")
    }
}
