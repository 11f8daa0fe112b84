//! Kernel functions, and everything that evaluates them.
//!
//! A `Space` turns rows of data into `Points`. Some points are packed into `Panels`, and the
//! `tile` streams other points past them. An `Expansion` reduces those kernel values against
//! coefficients; it serves training and prediction alike. Solvers see only a `KernelMatrix`.

mod cache;
mod classes;
mod column_map;
mod computed;
mod doubt;
mod evaluator;
mod exp;
mod expansion;
mod formula;
mod function;
mod gram;
mod landmarks;
mod layout;
mod matrices;
mod matrix;
mod panels;
mod points;
mod postings;
mod space;
mod stored;
mod submatrix;
mod supplied;
#[cfg(test)]
mod tests;
mod tile;
mod twice;

pub(crate) use cache::MIN_COST_TO_KEEP;
pub(crate) use evaluator::{Evaluator, Packing, Sums, Terms};
pub(crate) use expansion::Term;
pub use function::{CustomKernel, Gamma, Kernel};
pub(crate) use gram::Gram;
pub(crate) use landmarks::{Landmarks, Patch};
pub(crate) use matrices::{Matrices, TINY};
pub(crate) use matrix::{Costs, KernelMatrix, Reuse, Rounding};
pub(crate) use submatrix::Submatrix;
