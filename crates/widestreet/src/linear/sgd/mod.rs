//! Stochastic gradient descent.
//!
//! Minimises mean(weight · loss(y, w·x + b)) + α · penalty(w), one row at a time; a novelty
//! detector adds α·b. It stops once several epochs in a row have failed to improve on the best by
//! the tolerance: in the objective as the epoch met it, or in the score of held-out rows.

mod descent;
mod examples;
mod fit;
mod loss;
mod order;
mod plateau;
mod schedule;
mod settings;
mod state;
mod weights;

pub use fit::SgdOptions;
pub use loss::SgdLoss;
pub use schedule::Schedule;
pub use settings::{Penalty, Sgd};
pub(super) use state::side_by_side;
pub use state::{Iterate, SgdFit, SgdState};
