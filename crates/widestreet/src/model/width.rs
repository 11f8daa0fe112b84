//! How wide a classifier's margin is.

use super::{Classifier, Model, pair_index};
use crate::data::Features;
use crate::error::Result;
use crate::kernel::Kernel;
use crate::runtime::Context;

/// The most decision values to hold at once.
const VALUES_AT_ONCE: usize = 1 << 22;

impl Model {
    /// The width 2/‖w‖ of each decision function's margin, in the kernel's feature space. Only
    /// classifiers have one, and a precomputed kernel doesn't tell it. It is NaN where ‖w‖² is
    /// negative, as it can be with the sigmoid kernel.
    pub fn margin_widths(&self, context: &Context) -> Result<Option<Vec<f64>>> {
        let squared_norms = match self {
            Self::Linear(model) if model.labels().is_some() => squares(model.weights().into()),
            Self::Classifier(model) => match model.machine().linear_weights() {
                Some(weights) => squares(weights.view()),
                None if matches!(self.kernel(), Kernel::Precomputed) => return Ok(None),
                None => model.squared_norms(context)?,
            },
            _ => return Ok(None),
        };
        Ok(Some(squared_norms.into_iter().map(|square| 2.0 / square.sqrt()).collect()))
    }
}

impl Classifier {
    /// ‖w‖² = Σ coefficient · (f(support vector) − intercept), for each pair of classes.
    fn squared_norms(&self, context: &Context) -> Result<Vec<f64>> {
        let (machine, k) = (self.machine(), self.classes().labels.len());
        let (coefficients, intercepts) = (machine.coefficients(), machine.intercepts());
        let mut norms = vec![0.0; intercepts.len()];
        for class in 0..k {
            let members = Vec::from_iter(machine.vectors_of_class(class));
            for run in members.chunks(VALUES_AT_ONCE.div_ceil(norms.len())) {
                let vectors = machine.support_vectors().view().select_rows(run);
                let values = self.decision_values_with(&vectors, context)?;
                for (slot, other) in (0..k).filter(|&other| other != class).enumerate() {
                    let pair = pair_index(class.min(other), class.max(other), k);
                    for (&vector, value) in run.iter().zip(values.column(pair)) {
                        norms[pair] += coefficients[(slot, vector)] * (value - intercepts[pair]);
                    }
                }
            }
        }
        Ok(norms)
    }
}

fn squares(weights: Features) -> Vec<f64> {
    let square = |row| {
        let mut sum = 0.0;
        weights.for_each_nonzero(row, |_, weight| sum += weight * weight);
        sum
    };
    (0..weights.n_rows()).map(square).collect()
}
