//! The problems that a linear classifier comes down to, wherever its rows are.

use super::{Intercept, LinearModel, LinearSvc, SvcLoss, Task, Trainer};
use crate::error::check_memory;
use crate::solver::linear::{Loss, ScalarLoss};
use crate::{Error, Report, Result};

/// One problem, as the part that each class plays in it.
pub(crate) struct Contest {
    pub targets: Vec<f64>,
    /// On the costs of each class's rows.
    pub factors: Vec<f64>,
}

/// The solved functions of a model, in order.
pub(crate) struct Functions {
    /// A row for each.
    pub weights: ndarray::Array2<f64>,
    pub intercepts: Vec<f64>,
    /// One for each solve.
    pub reports: Vec<Report>,
}

impl Functions {
    pub fn into_model(self, trainer: Trainer, task: Task) -> Result<LinearModel> {
        LinearModel::from_parts(trainer, task, self.weights, self.intercepts, self.reports)
            .map_err(|_| Error::Overflow)
    }
}

impl LinearSvc {
    /// The loss and the problems for classes whose weights have these `factors`.
    pub(crate) fn contests(&self, factors: &[f64]) -> Result<(Loss, Vec<Contest>)> {
        let k = factors.len();
        if self.loss == SvcLoss::CrammerSinger && k > 2 {
            let targets = (0..k).map(|class| class as f64).collect();
            return Ok((
                Loss::CrammerSinger(k),
                vec![Contest { targets, factors: factors.to_vec() }],
            ));
        }
        check_memory(2 * size_of::<f64>() * k * k)?;
        // As in LIBLINEAR, a class's factor doesn't apply while it is one of several in the rest.
        let against_rest = |positive: usize| {
            let part = |class: usize| match class == positive {
                true => (1.0, self.scale(k) * factors[class]),
                false => (-1.0, if k == 2 { self.scale(k) * factors[class] } else { 1.0 }),
            };
            let (targets, factors) = (0..k).map(part).unzip();
            Contest { targets, factors }
        };
        let squared = matches!(self.loss, SvcLoss::SquaredHinge | SvcLoss::SquaredHingeL1);
        // Two classes share one function.
        let contests = (usize::from(k == 2)..k).map(against_rest).collect();
        Ok((Loss::Scalar(ScalarLoss::hinge(squared)), contests))
    }

    /// The model that the solutions of the [`contests`](Self::contests) make.
    pub(crate) fn conclude(&self, labels: Vec<i64>, mut solved: Functions) -> Result<LinearModel> {
        let k = labels.len();
        solved.reports.iter_mut().for_each(|report| report.objective /= self.scale(k));
        if self.loss == SvcLoss::CrammerSinger && k > 2 && self.intercept == Intercept::Free {
            // Only their differences count.
            let mean = solved.intercepts.iter().sum::<f64>() / k as f64;
            solved.intercepts.iter_mut().for_each(|intercept| *intercept -= mean);
        }
        solved.into_model(Trainer::Svc(self.clone()), Task::Classification(labels))
    }

    /// Crammer and Singer's two functions for two classes are opposite, and their difference is the
    /// hinge's solution at twice the cost.
    fn scale(&self, k: usize) -> f64 {
        if self.loss == SvcLoss::CrammerSinger && k == 2 { 2.0 } else { 1.0 }
    }
}
