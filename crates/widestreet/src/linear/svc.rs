//! The linear classifier.

use super::Intercept;
use crate::{ClassWeight, Stopping};

/// The settings of a linear support vector classifier, which minimises
/// penalty(w) + C·Σ weight·loss(row).
#[derive(Clone, Debug, PartialEq)]
pub struct LinearSvc {
    /// The cost of a violation; 1 by default.
    pub c: f64,
    /// The loss and the penalty.
    pub loss: SvcLoss,
    /// Free by default.
    pub intercept: Intercept,
    /// Factors on the weights of each class's rows.
    pub class_weight: ClassWeight,
    /// When to stop. `tol` bounds the relative duality gap, and is 10⁻⁴ by default.
    pub stopping: Stopping,
}

/// What a [`LinearSvc`] minimises. With y = ±1, a row's violation is max(0, 1 − y·f(x)). All but
/// the last tell each of more than two classes from the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SvcLoss {
    /// The violation's square, with the penalty ½‖w‖².
    #[default]
    SquaredHinge,
    /// The violation, with the penalty ½‖w‖².
    Hinge,
    /// The violation's square, with the penalty ‖w‖₁, which sets weights to zero.
    SquaredHingeL1,
    /// All classes at once: how far a row's own class is from beating every other by 1, with the
    /// penalty ½‖w‖² on each class.
    CrammerSinger,
}

impl Default for LinearSvc {
    fn default() -> Self {
        Self {
            c: 1.0,
            loss: SvcLoss::default(),
            intercept: Intercept::default(),
            class_weight: ClassWeight::default(),
            stopping: Stopping { tol: 1e-4, ..Stopping::default() },
        }
    }
}
