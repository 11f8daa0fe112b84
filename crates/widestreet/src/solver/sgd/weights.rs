//! A weight vector on which a step costs no more than its row has entries.

use super::tuning::MIN_SCALE;
use crate::data::{Row, add_scaled, dot};
use crate::error::{Error, Result};

/// w = scale · values, so that shrinking is one multiplication.
pub(super) struct ScaledWeights {
    values: Vec<f64>,
    scale: f64,
    per_scale: f64,
    /// ‖w‖², kept up to date by all but `truncate`.
    squared_norm: f64,
    /// The sum of the averaged w is `sum` + `sum_scale` · values. Empty without averaging.
    sum: Vec<f64>,
    sum_scale: f64,
    /// The L1 shrinkage that every weight is due so far, and the net change that each has had from
    /// it: the cumulative penalty of Tsuruoka, Tsujii and Ananiadou. Empty without an L1 penalty.
    due: f64,
    received: Vec<f64>,
}

impl ScaledWeights {
    pub fn new(values: Vec<f64>, sum: Vec<f64>, has_l1: bool) -> Result<Self> {
        let received = zeros(if has_l1 { values.len() } else { 0 })?;
        let squared_norm = dot(&values, &values);
        Ok(Self {
            values,
            scale: 1.0,
            per_scale: 1.0,
            squared_norm,
            sum,
            sum_scale: 0.0,
            due: 0.0,
            received,
        })
    }

    #[inline(always)]
    pub fn dot(&self, row: Row, later: Row) -> f64 {
        self.scale * row.dot_and_prefetch(&self.values, later)
    }

    #[inline(always)]
    pub fn squared_norm(&self) -> f64 {
        self.squared_norm
    }

    /// w = keep·w
    #[inline(always)]
    pub fn shrink(&mut self, keep: f64) {
        self.scale *= keep;
        self.per_scale = self.scale.recip();
        self.squared_norm *= keep * keep;
        if self.scale < MIN_SCALE {
            self.settle();
        }
    }

    /// w += step·x, given w·x and ‖x‖².
    #[inline(always)]
    pub fn add(&mut self, step: f64, row: Row, product: f64, row_norm: f64) {
        let change = step * self.per_scale;
        row.add_to(change, &mut self.values);
        if self.sum_scale != 0.0 {
            row.add_to(-self.sum_scale * change, &mut self.sum);
        }
        self.squared_norm += step * (2.0 * product + step * row_norm);
    }

    /// Makes every weight due another `amount`, and moves those of the row's columns towards zero
    /// by what they are behind.
    #[inline(always)]
    pub fn truncate(&mut self, amount: f64, row: Row) {
        self.due += amount;
        let (due, scale, per_scale) = (self.due, self.scale, self.per_scale);
        self.add_values_to_sum(self.sum_scale, row);
        row.zip_columns(
            &mut self.values,
            &mut self.received,
            #[inline(always)]
            |value, received| {
                let sign = 1f64.copysign(*value);
                let left = value.abs() - (due + sign * *received) * per_scale;
                let truncated = if left <= 0.0 || *value == 0.0 { 0.0 } else { sign * left };
                *received += scale * (truncated - *value);
                *value = truncated;
            },
        );
        self.add_values_to_sum(-self.sum_scale, row);
    }

    #[inline(always)]
    fn add_values_to_sum(&mut self, factor: f64, row: Row) {
        if factor != 0.0 {
            row.zip_columns(&mut self.sum, &mut self.values, |sum, value| *sum += factor * *value);
        }
    }

    /// Adds w to the sum.
    #[inline(always)]
    pub fn count_in_average(&mut self) {
        self.sum_scale += self.scale;
    }

    /// Folds the scales into the vectors, which [`settled`](Self::settled) then shows.
    #[inline(always)]
    pub fn settle(&mut self) {
        self.squared_norm = fold(&mut self.values, self.scale, &mut self.sum, self.sum_scale);
        (self.scale, self.per_scale, self.sum_scale) = (1.0, 1.0, 0.0);
    }

    /// w, and the sum of the averaged w.
    pub fn settled(&self) -> (&[f64], &[f64]) {
        debug_assert_eq!((self.scale, self.sum_scale), (1.0, 0.0));
        (&self.values, &self.sum)
    }

    pub fn into_settled(self) -> (Vec<f64>, Vec<f64>) {
        (self.values, self.sum)
    }
}

/// Returns the new ‖values‖².
#[cold]
fn fold(values: &mut [f64], scale: f64, sum: &mut [f64], sum_scale: f64) -> f64 {
    if sum_scale != 0.0 {
        add_scaled(sum, sum_scale, values);
    }
    values.iter_mut().for_each(|value| *value *= scale);
    dot(values, values)
}

/// Fails, instead of ending the process, if there is no room.
pub(crate) fn zeros(count: usize) -> Result<Vec<f64>> {
    let (mut values, bytes) = (Vec::new(), count.saturating_mul(size_of::<f64>()));
    values.try_reserve_exact(count).map_err(|_| Error::OutOfMemory { bytes })?;
    values.resize(count, 0.0);
    Ok(values)
}
