//! The weights of a linear model or kernel, as the model has them and in the user's units.

use super::Pipeline;
use crate::data::Features;
use crate::model::{Machine, Model};
use crate::prepare::{Step, TargetLink};

/// One decision function Σ weight·feature + intercept.
///
/// ```
/// use widestreet::{Cells, Estimator, FitOptions, LinearSvr, Recipe, Table, Targets};
///
/// let table = Table::from_columns([("metres", Cells::Numbers(vec![1.0, 2.0, 3.0]))])?;
/// let recipe = Recipe::new(Estimator::LinearSvr(LinearSvr { c: 100.0, ..LinearSvr::default() }));
/// let price = Targets::Values(&[25.0, 45.0, 65.0]);
/// let pipeline = recipe.fit(&table, price, &FitOptions::default())?;
///
/// let function = pipeline.model().linear_functions().next().expect("the model is linear");
/// let own = pipeline.unscaled(&function).expect("the steps only scale");
/// assert_eq!((own.weights[0].1.round(), own.intercept.round()), (20.0, 5.0));
/// # Ok::<(), widestreet::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct LinearFunction {
    /// Each feature whose weight isn't zero, in increasing order, with that weight.
    pub weights: Vec<(usize, f64)>,
    /// The value where all features are zero.
    pub intercept: f64,
}

impl Model {
    /// The decision functions of a linear model or the linear kernel, in the order of the
    /// [`intercepts`](Self::intercepts). Other kernels have none.
    pub fn linear_functions(&self) -> impl Iterator<Item = LinearFunction> {
        let summed = self.machine().and_then(Machine::linear_weights);
        self.intercepts().iter().enumerate().map_while(move |(row, &intercept)| {
            let all = match self {
                Self::Linear(model) => Features::from(model.weights()),
                _ => summed.as_ref()?.view(),
            };
            let mut weights = Vec::new();
            all.for_each_nonzero(row, |feature, weight| weights.push((feature, weight)));
            Some(LinearFunction { weights, intercept })
        })
    }
}

impl Pipeline {
    /// A `function` of the model as one of the encoded columns before their scaling, with its
    /// values in the target's units. A split column has a weight for its bulk, and one for its tail.
    /// There is none if
    /// a step makes new features, or the target is a logarithm.
    pub fn unscaled(&self, function: &LinearFunction) -> Option<LinearFunction> {
        let LinearFunction { mut weights, mut intercept } = function.clone();
        for step in self.steps().iter().rev().filter(|step| !matches!(step, Step::Tails(_))) {
            let scaling = step.scaling()?;
            for (feature, weight) in &mut weights {
                let column = scaling.of_column(*feature);
                *weight /= column.scale;
                intercept -= *weight * column.center;
            }
        }
        if let Some(target) = self.target_scale() {
            if let TargetLink::Log { .. } = target.link {
                return None;
            }
            weights.iter_mut().for_each(|(_, weight)| *weight *= target.scale);
            intercept = target.center + target.scale * intercept;
        }
        Some(LinearFunction { weights, intercept })
    }
}
