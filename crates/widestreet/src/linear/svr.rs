//! The linear regressor.

use super::Intercept;
use crate::Stopping;

/// The settings of a linear support vector regressor, which minimises
/// ½‖w‖² + C·Σ weight·loss(row).
#[derive(Clone, Debug, PartialEq)]
pub struct LinearSvr {
    /// The cost of a unit of loss; 1 by default.
    pub c: f64,
    /// Errors up to this size are free; 0 by default.
    pub epsilon: f64,
    /// What a larger error costs.
    pub loss: SvrLoss,
    /// Free by default.
    pub intercept: Intercept,
    /// When to stop. `tol` bounds the relative duality gap, and is 10⁻⁴ by default.
    pub stopping: Stopping,
}

/// What a [`LinearSvr`] pays for an error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SvrLoss {
    /// max(0, |error| − ε)
    #[default]
    EpsilonInsensitive,
    /// The square of that.
    SquaredEpsilonInsensitive,
}

impl Default for LinearSvr {
    fn default() -> Self {
        Self {
            c: 1.0,
            epsilon: 0.0,
            loss: SvrLoss::default(),
            intercept: Intercept::default(),
            stopping: Stopping { tol: 1e-4, ..Stopping::default() },
        }
    }
}
