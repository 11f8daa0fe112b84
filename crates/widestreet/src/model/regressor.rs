//! A fitted kernel regressor.

use super::{Machine, MachineParts, Svr};
use crate::data::Features;
use crate::error::Result;
use crate::runtime::Context;

/// A fitted [`Svr`].
#[derive(Clone, Debug)]
pub struct Regressor {
    pub(crate) settings: Svr,
    pub(crate) machine: Machine,
}

impl Regressor {
    /// Restores a regressor, and refuses parts that don't fit together.
    pub fn from_parts(settings: Svr, parts: MachineParts) -> Result<Self> {
        Ok(Self { machine: Machine::new(&settings.kernel, parts, &[]).check()?, settings })
    }

    /// The settings that it was fitted with.
    pub fn settings(&self) -> &Svr {
        &self.settings
    }

    /// Its support vectors, coefficients and report.
    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// The function's value at each row.
    pub fn predict<'x>(&self, x: impl Into<Features<'x>>) -> Result<Vec<f64>> {
        self.predict_with(x, &Context::default())
    }

    /// [`predict`](Self::predict) in a given context.
    pub fn predict_with<'x>(
        &self,
        x: impl Into<Features<'x>>,
        context: &Context,
    ) -> Result<Vec<f64>> {
        self.machine.values(x.into(), context)
    }
}
