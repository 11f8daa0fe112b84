//! What a descent takes and gives.

use super::{Schedule, SgdLoss};
use crate::runtime::Report;

/// The objective, the steps and the stopping rule. [`Sgd`](crate::Sgd) explains those that it shares.
pub(crate) struct SgdProblem {
    pub loss: SgdLoss,
    /// The objective's factors on ‖w‖₁, ½‖w‖² and the intercept.
    pub l1: f64,
    pub l2: f64,
    pub intercept_cost: f64,
    pub schedule: Schedule,
    /// The α of [`Schedule::Optimal`].
    pub alpha: f64,
    pub intercept_rate: f64,
    pub shuffle: bool,
    pub average_from: Option<u64>,
    pub max_epochs: u64,
    pub tol: Option<f64>,
    pub patience: u64,
    pub score: HeldOutScore,
    pub record_objective: bool,
}

/// What measures progress where rows are held out.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum HeldOutScore {
    /// The share of the weight whose target has the function's sign.
    Accuracy,
    RSquared,
}

pub(crate) struct SgdFunction {
    pub weights: Vec<f64>,
    pub intercept: f64,
    /// Those that were taken, or that a mean is over.
    pub steps: u64,
}

pub(crate) struct SgdOutcome {
    pub latest: SgdFunction,
    /// With averaging, the mean; until it has begun, the latest weights with no steps.
    pub average: Option<SgdFunction>,
    pub report: Report,
    /// After each epoch, if they are recorded.
    pub objectives: Vec<f64>,
}
