//! How large the steps are.

use super::tuning::{ADAPTIVE_DIVISOR, MIN_ADAPTIVE_RATE};

/// The learning rate of step t = 1, 2, 3 and so on.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs, reason = "the formulas explain the fields")]
pub enum Schedule {
    /// 1 / (α·(t − 1) + α^¼), after Bottou. With a squared loss, a step that would go past its row's
    /// least loss ends there.
    #[default]
    Optimal,
    /// Always `rate`.
    Constant { rate: f64 },
    /// rate / t^power
    InverseScaling { rate: f64, power: f64 },
    /// `rate`, divided by 5 whenever the fit would stop, until it is at most 10⁻⁶.
    Adaptive { rate: f64 },
    /// Passive-aggressive (PA-I): the step that removes the row's loss, but at most `rate`.
    PassiveAggressive { rate: f64 },
    /// PA-II: loss / (‖x‖² + 1 / (2·rate)).
    SoftPassiveAggressive { rate: f64 },
}

impl Schedule {
    /// The schedule's `rate`, if it has one.
    pub fn rate(self) -> Option<f64> {
        match self {
            Self::Optimal => None,
            Self::Constant { rate }
            | Self::InverseScaling { rate, .. }
            | Self::Adaptive { rate }
            | Self::PassiveAggressive { rate }
            | Self::SoftPassiveAggressive { rate } => Some(rate),
        }
    }

    pub(crate) fn is_passive_aggressive(self) -> bool {
        matches!(self, Self::PassiveAggressive { .. } | Self::SoftPassiveAggressive { .. })
    }

    /// The rates of the steps that follow the first `done`.
    #[inline(always)]
    pub(super) fn fill(self, alpha: f64, done: u64, rates: &mut [f64]) {
        #[inline(always)]
        fn fill(rates: &mut [f64], first: f64, rate_at: impl Fn(f64) -> f64) {
            for (step, rate) in rates.iter_mut().enumerate() {
                *rate = rate_at(first + f64::from(step as i32));
            }
        }
        let first = done as f64 + 1.0;
        match self {
            Self::Optimal => {
                let offset = alpha.sqrt().sqrt();
                fill(rates, first, |t| (alpha * (t - 1.0) + offset).recip());
            }
            // `powf` takes longer than the rest of a step on a short row.
            Self::InverseScaling { rate, power: 0.5 } => fill(rates, first, |t| rate / t.sqrt()),
            Self::InverseScaling { rate, power: 0.25 } => {
                fill(rates, first, |t| rate / t.sqrt().sqrt());
            }
            Self::InverseScaling { rate, power } => fill(rates, first, |t| rate / t.powf(power)),
            Self::Constant { rate }
            | Self::Adaptive { rate }
            | Self::PassiveAggressive { rate }
            | Self::SoftPassiveAggressive { rate } => rates.fill(rate),
        }
    }

    /// The schedule with which to go on when progress has ended, if any.
    pub(super) fn lowered(self) -> Option<Self> {
        match self {
            Self::Adaptive { rate } if rate > MIN_ADAPTIVE_RATE => {
                Some(Self::Adaptive { rate: rate / ADAPTIVE_DIVISOR })
            }
            _ => None,
        }
    }
}
