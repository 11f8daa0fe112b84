//! From flags and a data file to rows for a model.
//!
//! A *plan* says what each column is for. `training` makes one from the flags, `matching` from a
//! model, and `sparse` does both for LIBSVM text. `batches` reads by it, at once or piece by piece.

mod args;
mod batches;
mod columns;
mod dataset;
mod identifiers;
mod inputs;
mod matching;
mod plan;
mod screen;
mod shift;
mod sparse;
mod spellings;
mod times;
mod totals;
mod training;

pub use args::{ColumnArgs, DataArgs};
pub use batches::Batches;
pub use columns::is_loosely_same;
pub use dataset::{Dataset, pick};
pub use identifiers::words;
pub use inputs::{Inputs, Target};
pub use spellings::look;
pub use training::Wanted;
