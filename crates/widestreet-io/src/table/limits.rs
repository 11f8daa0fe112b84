//! How large a data file may be. Past a limit, reading stops with an error.

use super::error::{Error, Result};

/// The most bytes in one row of text.
pub const MAX_ROW_BYTES: usize = 64 << 20;

/// The most columns in CSV or Parquet.
pub const MAX_COLUMNS: usize = 1 << 20;

/// The largest index in LIBSVM text, so that each fits a signed integer.
pub const MAX_INDEX: usize = isize::MAX as usize;

/// How many times its own size gzip or Parquet may unpack to, if that is more than [`MAX_ROW_BYTES`].
pub const MAX_EXPANSION: u64 = 500;

pub(super) fn check_expansion(packed: u64, unpacked: u64) -> Result<()> {
    let limit = packed.saturating_mul(MAX_EXPANSION).max(MAX_ROW_BYTES as u64);
    if unpacked <= limit { Ok(()) } else { Err(Error::Expansion) }
}

/// Refuses a table that outgrows the memory which was free for it.
#[derive(Default)]
pub(super) struct Room {
    bytes: Option<usize>,
}

impl Room {
    /// Checks a table that takes `held` bytes by now, and is to take `needed`.
    pub fn check(&mut self, held: usize, needed: usize) -> Result<()> {
        // Asking the system takes longer than reading a small file.
        const ALWAYS_FITS: usize = 64 << 20;
        if needed <= ALWAYS_FITS {
            return Ok(());
        }
        let measure = || widestreet::available_memory().map_or(usize::MAX, |free| held + free);
        let bytes = *self.bytes.get_or_insert_with(measure);
        if needed <= bytes { Ok(()) } else { Err(Error::TooLarge { bytes }) }
    }
}
