//! The losses, with their slopes.

/// The cost of predicting p for the target y. Classes are y = ±1, with the margin m = y·p.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs, reason = "the formulas explain the fields")]
pub enum SgdLoss {
    /// max(0, 1 − m), which makes a linear SVM.
    #[default]
    Hinge,
    /// max(0, 1 − m)²
    SquaredHinge,
    /// max(0, −m)
    Perceptron,
    /// ln(1 + exp(−m))
    Logistic,
    /// The squared hinge, continued as a line below m = −1.
    ModifiedHuber,
    /// ½(p − y)²
    SquaredError,
    /// The squared error, continued as a line past |p − y| = ε.
    Huber { epsilon: f64 },
    /// max(0, |p − y| − ε)
    EpsilonInsensitive { epsilon: f64 },
    /// max(0, |p − y| − ε)²
    SquaredEpsilonInsensitive { epsilon: f64 },
}

impl SgdLoss {
    /// The loss's ε, if it has one.
    pub fn epsilon(self) -> Option<f64> {
        match self {
            Self::Huber { epsilon }
            | Self::EpsilonInsensitive { epsilon }
            | Self::SquaredEpsilonInsensitive { epsilon } => Some(epsilon),
            _ => None,
        }
    }

    /// Whether it can fit quantities. Every loss can fit classes.
    pub fn suits_regression(self) -> bool {
        self == Self::SquaredError || self.epsilon().is_some()
    }

    /// The second derivative of a loss whose slope has no bound. Only these can diverge.
    pub(super) fn unbounded_curvature(self) -> Option<f64> {
        match self {
            Self::SquaredError => Some(1.0),
            Self::SquaredHinge | Self::SquaredEpsilonInsensitive { .. } => Some(2.0),
            _ => None,
        }
    }

    /// The loss and its derivative by `p`.
    #[inline(always)]
    pub(super) fn at(self, y: f64, p: f64) -> (f64, f64) {
        let (margin, error) = (y * p, p - y);
        let hinge = |short: f64| if short >= 0.0 { (short, -y) } else { (0.0, 0.0) };
        let squared = |excess: f64, sign: f64| {
            if excess > 0.0 { (excess * excess, 2.0 * excess * sign) } else { (0.0, 0.0) }
        };
        match self {
            Self::Hinge => hinge(1.0 - margin),
            Self::Perceptron => hinge(-margin),
            Self::ModifiedHuber if margin < -1.0 => (-4.0 * margin, -4.0 * y),
            Self::SquaredHinge | Self::ModifiedHuber => squared(1.0 - margin, -y),
            Self::Logistic => {
                let odds = (-margin.abs()).exp();
                let wrong = if margin > 0.0 { odds } else { 1.0 } / (1.0 + odds);
                ((1.0 + odds).ln() + (-margin).max(0.0), -y * wrong)
            }
            Self::SquaredError => (0.5 * error * error, error),
            Self::Huber { epsilon } => {
                let slope = error.abs().min(epsilon).copysign(error);
                (slope * (error - 0.5 * slope), slope)
            }
            Self::EpsilonInsensitive { epsilon } if error.abs() > epsilon => {
                (error.abs() - epsilon, 1f64.copysign(error))
            }
            Self::EpsilonInsensitive { .. } => (0.0, 0.0),
            Self::SquaredEpsilonInsensitive { epsilon } => {
                squared(error.abs() - epsilon, 1f64.copysign(error))
            }
        }
    }
}
