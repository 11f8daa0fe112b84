//! Hashes in [0, 1), which look random but depend on a row's values and a seed alone.

use std::hash::Hasher;

use rustc_hash::FxHasher;

use super::{Features, Table};

/// Spreads the differences between numbers over all bits (the finaliser of SplitMix64).
pub(crate) fn scramble(bits: u64) -> u64 {
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

/// A number in [0, 1).
pub(crate) fn unit_hash(bits: u64) -> f64 {
    (scramble(bits.wrapping_add(0x9e37_79b9_7f4a_7c15)) >> 11) as f64 / (1u64 << 53) as f64
}

impl Features<'_> {
    /// The same whether the row is dense or sparse.
    pub(crate) fn row_hash(&self, row: usize, seed: u64) -> f64 {
        let salt = unit_hash(seed).to_bits();
        let mut sum = salt;
        self.for_each_nonzero(row, |column, value| {
            let place = scramble(salt.wrapping_add(column as u64));
            sum = sum.wrapping_add(scramble(place ^ value.to_bits()));
        });
        unit_hash(sum)
    }
}

impl Table {
    /// A number for each row, evenly spread over [0, 1), that identical rows share even if they
    /// are in different tables. A split by them needs no more than one row at a time.
    pub fn row_hashes(&self, seed: u64) -> Vec<f64> {
        let hash_of = |row| {
            let mut hasher = FxHasher::default();
            // Landmarks go by row hashes too, and must not all be on one side of a split.
            hasher.write_u64(self.numbers().row_hash(row, !seed).to_bits());
            for (_, cells) in self.text() {
                hasher.write_u8(cells.get(row).is_some().into());
                hasher.write(cells.get(row).unwrap_or_default().as_bytes());
            }
            unit_hash(hasher.finish())
        };
        (0..self.n_rows()).map(hash_of).collect()
    }
}
