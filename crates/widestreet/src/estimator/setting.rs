//! The numeric settings that a search varies, whichever estimator has them.

use super::Estimator;
use crate::{
    Gamma, Kernel, LinearSvc, LinearSvr, Margin, OneClass, Sgd, SgdLoss, Stopping, Svc, Svr, Tube,
};

/// A number in an estimator's settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    /// The cost of a violation.
    C,
    /// The share of the rows that may violate.
    Nu,
    /// The half width of a regression's tube.
    Epsilon,
    /// The kernel's γ.
    Gamma,
    /// The polynomial kernel's degree.
    Degree,
    /// The constant in the polynomial and sigmoid kernels.
    Coef0,
}

impl Setting {
    /// Every setting.
    pub const ALL: [Self; 6] =
        [Self::C, Self::Nu, Self::Epsilon, Self::Gamma, Self::Degree, Self::Coef0];

    /// Its name in Python and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::C => "C",
            Self::Nu => "nu",
            Self::Epsilon => "epsilon",
            Self::Gamma => "gamma",
            Self::Degree => "degree",
            Self::Coef0 => "coef0",
        }
    }
}

impl Estimator {
    /// Whether `setting` applies to this estimator and its kernel.
    pub fn has(&self, setting: Setting) -> bool {
        self.get(setting).is_some() || setting == Setting::Gamma && self.kernel().gamma().is_some()
    }

    /// The value of `setting`, if it applies. A γ that depends on the data has none.
    pub fn get(&self, setting: Setting) -> Option<f64> {
        match (setting, self.kernel()) {
            (Setting::Gamma, kernel) => match kernel.gamma() {
                Some(Gamma::Value(gamma)) => Some(gamma),
                _ => None,
            },
            (Setting::Degree, Kernel::Polynomial { degree, .. }) => Some(f64::from(*degree)),
            _ => self.clone().number_mut(setting).copied(),
        }
    }

    /// The same estimator with this `value` for `setting`, if that applies.
    pub fn with(mut self, setting: Setting, value: f64) -> Self {
        match (setting, self.kernel_mut()) {
            (Setting::Gamma, Some(kernel)) => *kernel = kernel.with_gamma(value),
            (Setting::Degree, Some(Kernel::Polynomial { degree, .. })) => *degree = value as u32,
            _ => self.number_mut(setting).into_iter().for_each(|number| *number = value),
        }
        self
    }

    fn number_mut(&mut self, setting: Setting) -> Option<&mut f64> {
        match (setting, self) {
            (
                Setting::C,
                Self::Svc(Svc { margin: Margin::C(number), .. })
                | Self::Svr(Svr { c: number, .. })
                | Self::LinearSvc(LinearSvc { c: number, .. })
                | Self::LinearSvr(LinearSvr { c: number, .. }),
            )
            | (
                Setting::Nu,
                Self::Svc(Svc { margin: Margin::Nu(number), .. })
                | Self::Svr(Svr { tube: Tube::Nu(number), .. })
                | Self::OneClass(OneClass { nu: number, .. }),
            )
            | (
                Setting::Epsilon,
                Self::Svr(Svr { tube: Tube::Epsilon(number), .. })
                | Self::LinearSvr(LinearSvr { epsilon: number, .. })
                | Self::Sgd(
                    Sgd {
                        loss:
                            SgdLoss::Huber { epsilon: number }
                            | SgdLoss::EpsilonInsensitive { epsilon: number }
                            | SgdLoss::SquaredEpsilonInsensitive { epsilon: number },
                        ..
                    },
                    _,
                ),
            ) => Some(number),
            (Setting::Coef0, estimator) => match estimator.kernel_mut()? {
                Kernel::Polynomial { coef0, .. } | Kernel::Sigmoid { coef0, .. } => Some(coef0),
                _ => None,
            },
            _ => None,
        }
    }

    fn kernel_mut(&mut self) -> Option<&mut Kernel> {
        match self {
            Self::Svc(Svc { kernel, .. })
            | Self::Svr(Svr { kernel, .. })
            | Self::OneClass(OneClass { kernel, .. }) => Some(kernel),
            Self::LinearSvc(_) | Self::LinearSvr(_) | Self::Sgd(..) => None,
        }
    }

    /// When the solver stops. Stochastic gradient descent has rules of its own.
    pub fn stopping(&self) -> Option<Stopping> {
        match self {
            Self::Svc(Svc { stopping, .. })
            | Self::Svr(Svr { stopping, .. })
            | Self::OneClass(OneClass { stopping, .. })
            | Self::LinearSvc(LinearSvc { stopping, .. })
            | Self::LinearSvr(LinearSvr { stopping, .. }) => Some(*stopping),
            Self::Sgd(..) => None,
        }
    }
}
