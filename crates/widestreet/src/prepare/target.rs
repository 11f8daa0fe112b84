//! Scaling the target of a regression.

use super::columns::{median, quantile};
use super::moments::Moments;
use crate::data::checked_rows;
use crate::error::{Result, require};
use crate::estimator::FitOptions;

/// A target counts as at most this many times as far from the median as three quarters of the
/// others are within. For a normal distribution, that is 5.75 standard deviations.
const FENCE: f64 = 5.0;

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
    /// Both are winsorised, so that neither an outlier nor a long tail flattens the other values. A
    /// constant target has the scale 1.
    pub fn learn(values: &[f64], options: &FitOptions) -> Result<Self> {
        let (rows, weights) = checked_rows(values.len(), options.rows, options.weights)?;
        let weighted = rows.iter().map(|&row| values[row]).zip(weights.iter().copied());
        let mut sums = Winsorised::new(weighted.collect());
        for (&row, &weight) in rows.iter().zip(&weights) {
            sums.add(row, values[row], weight)?;
        }
        Ok(sums.scale())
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

/// The moments of targets that are first held within fences.
pub(super) struct Winsorised {
    low: f64,
    high: f64,
    moments: Moments,
    weight: f64,
}

impl Winsorised {
    /// Sets the fences by all the weighted targets, or by a sample of them.
    pub fn new(mut weighted: Vec<(f64, f64)>) -> Self {
        weighted.retain(|(value, _)| value.is_finite());
        let center = median(weighted.clone()).unwrap_or(0.0);
        weighted.retain(|&(value, _)| value != center);
        weighted.iter_mut().for_each(|(value, _)| *value = (*value - center).abs());
        let reach = FENCE * quantile(weighted, 0.75).unwrap_or(f64::INFINITY);
        Self { low: center - reach, high: center + reach, moments: Moments::default(), weight: 0.0 }
    }

    /// Refuses a `value` that isn't finite.
    pub fn add(&mut self, row: usize, value: f64, weight: f64) -> Result<()> {
        let held = if value.is_finite() { value.clamp(self.low, self.high) } else { value };
        self.weight += weight;
        self.moments.add_target(row, held, weight)
    }

    pub fn scale(&self) -> TargetScale {
        if self.moments.nonzeros == 0 {
            return TargetScale { center: 0.0, scale: 1.0 };
        }
        let (center, deviation) = self.moments.mean_and_deviation(self.weight);
        let is_constant = deviation <= f64::EPSILON * center.abs();
        TargetScale { center, scale: if is_constant { 1.0 } else { deviation } }
    }
}
