//! `train --tune`: its flags, and what it says about the search.

mod flags;
mod interrupt;
mod report;

pub(super) use self::flags::TuneArgs;
pub(super) use self::interrupt::Interrupt;
pub(super) use self::report::SearchReport;
