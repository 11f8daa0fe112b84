//! What each kernel is. `definition.rs` describes them all, and the rest follows from that.

mod custom;
mod definition;
mod formula;
mod kernel;
pub(super) mod precomputed;

pub use custom::CustomKernel;
pub use definition::{Gamma, Kernel};
pub(super) use formula::{Formula, Outer, Summand};
