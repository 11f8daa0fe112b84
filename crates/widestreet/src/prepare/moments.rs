//! The mean and standard deviation of each column, in one pass.

use super::columns::ColumnSource;
use crate::data::Sample;
use crate::error::Result;

/// Running sums over the values of one column that aren't zero. Leaving out the zeros makes the
/// sums of dense and sparse data the same, bit for bit.
#[derive(Clone, Copy, Default)]
pub(super) struct Moments {
    pub nonzeros: usize,
    weight: f64,
    /// Whether there is a value other than 0 and 1.
    pub is_quantity: bool,
    /// The largest magnitude, to a factor of two. The fields below are multiplied by `per_unit`,
    /// so that no square overflows or vanishes.
    bound: f64,
    per_unit: f64,
    /// The first value. Differences from it don't cancel when the column has a huge offset.
    shift: f64,
    sum: f64,
    squares: f64,
}

impl Moments {
    /// The moments of each column that isn't all zero, in column order. Refuses values that
    /// aren't finite.
    pub fn of_columns(sample: &Sample) -> Result<Vec<(usize, Self)>> {
        let columns = sample.fold_columns(Self::add);
        if columns.iter().any(|(_, moments)| !moments.sum.is_finite()) {
            sample.check_finite()?;
        }
        Ok(columns)
    }

    #[inline]
    pub fn add(&mut self, value: f64, weight: f64) {
        if value.abs() >= self.bound {
            self.make_room_for(value);
        }
        let difference = value * self.per_unit - self.shift;
        self.nonzeros += 1;
        self.weight += weight;
        self.is_quantity |= value != 1.0;
        self.sum += weight * difference;
        self.squares += weight * difference * difference;
    }

    /// Changes the unit to the power of two at or below `value`, which rounds nothing.
    #[cold]
    fn make_room_for(&mut self, value: f64) {
        const EXPONENT_BITS: u64 = f64::INFINITY.to_bits();
        let unit = f64::from_bits(value.to_bits() & EXPONENT_BITS).max(f64::MIN_POSITIVE);
        if self.nonzeros == 0 {
            self.shift = value / unit;
        } else {
            let shrink = unit.recip() / self.per_unit;
            self.shift *= shrink;
            self.sum *= shrink;
            self.squares *= shrink * shrink;
        }
        self.bound = 2.0 * unit;
        self.per_unit = unit.recip();
    }

    /// The mean and the standard deviation of the column, filled up with zeros to a `total` weight.
    pub fn mean_and_deviation(&self, total: f64) -> (f64, f64) {
        let count = self.weight;
        let share = (count / total).min(1.0);
        let offset = self.sum / count;
        let mean = self.shift + offset;
        let variance = (self.squares / count - offset * offset).max(0.0);
        let variance_with_zeros = share * (variance + (1.0 - share) * mean * mean);
        (share * mean / self.per_unit, variance_with_zeros.sqrt() / self.per_unit)
    }
}
