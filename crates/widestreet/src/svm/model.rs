//! Any fitted model.

use super::{Classifier, Machine, NoveltyDetector, Regressor};
use crate::Kernel;

/// A fitted model of any kind.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Model {
    Classifier(Classifier),
    Regressor(Regressor),
    NoveltyDetector(NoveltyDetector),
}

impl Model {
    /// Its support vectors, coefficients and reports.
    pub fn machine(&self) -> &Machine {
        match self {
            Self::Classifier(model) => model.machine(),
            Self::Regressor(model) => model.machine(),
            Self::NoveltyDetector(model) => model.machine(),
        }
    }

    /// The same model on [`Kernel::Precomputed`], which can be saved though its kernel was custom.
    /// It takes one column for each support vector, in order; a ball takes K(x, x) after those.
    pub fn into_precomputed(mut self) -> Self {
        let needs_diagonal =
            matches!(&self, Self::NoveltyDetector(model) if model.needs_diagonal());
        let (kernel, machine) = match &mut self {
            Self::Classifier(model) => (&mut model.settings.kernel, &mut model.machine),
            Self::Regressor(model) => (&mut model.settings.kernel, &mut model.machine),
            Self::NoveltyDetector(model) => (&mut model.settings.kernel, &mut model.machine),
        };
        (*kernel, *machine) = (Kernel::Precomputed, machine.precomputed(needs_diagonal));
        self
    }
}

impl From<Classifier> for Model {
    fn from(model: Classifier) -> Self {
        Self::Classifier(model)
    }
}

impl From<Regressor> for Model {
    fn from(model: Regressor) -> Self {
        Self::Regressor(model)
    }
}

impl From<NoveltyDetector> for Model {
    fn from(model: NoveltyDetector) -> Self {
        Self::NoveltyDetector(model)
    }
}
