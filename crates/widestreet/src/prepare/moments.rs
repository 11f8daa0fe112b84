//! The mean and standard deviation of each column, in one pass.

use rustc_hash::FxHashMap;

use crate::{Features, Result};

/// Running sums over the values of one column that aren't zero. Leaving out the zeros makes the
/// sums of dense and sparse data the same, bit for bit.
#[derive(Clone, Copy, Default)]
pub(super) struct Moments {
    pub nonzeros: usize,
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
    pub fn of_columns(x: Features) -> Result<Vec<(usize, Self)>> {
        let mut columns: Vec<(usize, Self)>;
        if x.is_sparse() {
            let mut seen = FxHashMap::<usize, Self>::default();
            for row in 0..x.n_rows() {
                x.for_each_nonzero(row, |column, value| seen.entry(column).or_default().add(value));
            }
            columns = seen.into_iter().collect();
            columns.sort_unstable_by_key(|&(column, _)| column);
        } else {
            columns = (0..x.n_columns()).map(|column| (column, Self::default())).collect();
            for row in 0..x.n_rows() {
                x.for_each_nonzero(row, |column, value| columns[column].1.add(value));
            }
            columns.retain(|(_, moments)| moments.nonzeros > 0);
        }
        if columns.iter().any(|(_, moments)| !moments.sum.is_finite()) {
            (0..x.n_rows()).try_for_each(|row| x.check_row_is_finite(row))?;
        }
        Ok(columns)
    }

    #[inline]
    fn add(&mut self, value: f64) {
        if value.abs() >= self.bound {
            self.make_room_for(value);
        }
        let difference = value * self.per_unit - self.shift;
        self.nonzeros += 1;
        self.is_quantity |= value != 1.0;
        self.sum += difference;
        self.squares += difference * difference;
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

    /// The mean and the standard deviation of the column, filled up with zeros to `n_rows`.
    pub fn mean_and_deviation(&self, n_rows: usize) -> (f64, f64) {
        let count = self.nonzeros as f64;
        let share = count / n_rows as f64;
        let offset = self.sum / count;
        let mean = self.shift + offset;
        let variance = (self.squares / count - offset * offset).max(0.0);
        let variance_with_zeros = share * (variance + (1.0 - share) * mean * mean);
        (share * mean / self.per_unit, variance_with_zeros.sqrt() / self.per_unit)
    }
}
