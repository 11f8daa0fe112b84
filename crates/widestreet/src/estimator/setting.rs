//! The numeric settings that a search varies, whichever estimator has them.

use super::Estimator;
use crate::kernel::Kernel;
use crate::model::{LinearSvc, LinearSvr, OneClass, Svc, Svr};
use crate::runtime::Stopping;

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

    /// The name of its [parameter](super::parameters).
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
        self.value(setting.name()).is_some()
    }

    /// The value of `setting`, if it applies. A γ that depends on the data has none.
    pub fn get(&self, setting: Setting) -> Option<f64> {
        self.value(setting.name())?.number()
    }

    /// The same estimator with this `value` for `setting`, if that applies.
    pub fn with(mut self, setting: Setting, value: f64) -> Self {
        self.set_number(setting.name(), value);
        self
    }

    pub(super) fn kernel_mut(&mut self) -> Option<&mut Kernel> {
        match self {
            Self::Svc(Svc { kernel, .. })
            | Self::Svr(Svr { kernel, .. })
            | Self::OneClass(OneClass { kernel, .. }) => Some(kernel),
            Self::LinearSvc(_) | Self::LinearSvr(_) | Self::Sgd(..) => None,
        }
    }

    /// When the solver stops. Stochastic gradient descent has rules of its own.
    pub fn stopping(&self) -> Option<Stopping> {
        self.clone().stopping_mut().copied()
    }

    /// The `tol` that the solver works to, if it has one.
    pub fn tol(&self) -> Option<f64> {
        match self {
            Self::Sgd(sgd, _) => sgd.tol,
            _ => Some(self.stopping()?.tol.unwrap_or(self.default_tol())),
        }
    }

    /// What [`Stopping::tol`] is unless it is given. It depends on what the solver measures.
    pub(super) fn default_tol(&self) -> f64 {
        let is_linear = matches!(self, Self::LinearSvc(_) | Self::LinearSvr(_));
        if is_linear || self.landmarks().is_some() { Stopping::GAP_TOL } else { Stopping::KKT_TOL }
    }

    pub(super) fn stopping_mut(&mut self) -> Option<&mut Stopping> {
        match self {
            Self::Svc(Svc { stopping, .. })
            | Self::Svr(Svr { stopping, .. })
            | Self::OneClass(OneClass { stopping, .. })
            | Self::LinearSvc(LinearSvc { stopping, .. })
            | Self::LinearSvr(LinearSvr { stopping, .. }) => Some(stopping),
            Self::Sgd(..) => None,
        }
    }
}
