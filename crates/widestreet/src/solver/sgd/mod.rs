//! Stochastic gradient descent on one linear function.
//!
//! Minimises mean(weight · loss(y, w·x + b)) + l₁·‖w‖₁ + l₂·½‖w‖² + cost·b, one row at a time. It
//! stops once several epochs in a row have failed to improve on the best by the tolerance: in the
//! objective as the epoch met it, or in the score of held-out rows.

mod descent;
mod examples;
mod loss;
mod order;
mod plateau;
mod problem;
mod schedule;
mod tuning;
mod weights;

pub(crate) use descent::SgdSolver;
pub(crate) use examples::{Example, Examples};
pub use loss::SgdLoss;
pub(crate) use problem::{HeldOutScore, SgdFunction, SgdOutcome, SgdProblem};
pub use schedule::Schedule;
pub(crate) use weights::zeros;
