//! How wide the features may get.

use crate::error::{Error, Result};
use crate::runtime::available_memory;

const MAX_FEATURES: usize = 1_000_000;
const MAX_VALUES: usize = 1_000_000_000;

/// Refuses a step that would give more than a million features. The count is a float, as it may
/// be past any integer.
pub(super) fn check_features(step: &'static str, count: f64) -> Result<()> {
    check(step, "features", count, MAX_FEATURES)
}

pub(super) fn check_columns(count: usize) -> Result<()> {
    let refusal = Error::Unsupported("a table may have at most a million columns to encode");
    if count <= MAX_FEATURES { Ok(()) } else { Err(refusal) }
}

/// Refuses a step that would store more than a billion values.
pub(super) fn check_values(step: &'static str, count: f64) -> Result<()> {
    check(step, "values", count, MAX_VALUES)
}

fn check(step: &'static str, what: &'static str, count: f64, limit: usize) -> Result<()> {
    if count <= limit as f64 { Ok(()) } else { Err(Error::Expansion { step, what, count, limit }) }
}

/// An empty vector with room for `count` values.
pub(super) fn reserve<T>(count: usize) -> Result<Vec<T>> {
    // Asking the system takes longer than filling a small vector.
    const ALWAYS_FITS: usize = 64 << 20;
    let (mut values, bytes) = (Vec::new(), count.saturating_mul(size_of::<T>()));
    // Linux promises memory that it lacks, and ends the process that then touches it.
    if bytes > ALWAYS_FITS && available_memory().is_some_and(|free| free < bytes) {
        return Err(Error::OutOfMemory { bytes });
    }
    values.try_reserve_exact(count).map_err(|_| Error::OutOfMemory { bytes })?;
    Ok(values)
}
