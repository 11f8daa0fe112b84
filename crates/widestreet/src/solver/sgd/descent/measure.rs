//! How good a descent's model is, between epochs.

use fearless_simd::dispatch;
use ndarray::ArrayView1;

use super::SgdSolver;
use crate::solver::sgd::tuning::DIVERGED_LOSS_RATIO;
use crate::solver::sgd::{Example, HeldOutScore, Schedule};

impl SgdSolver<'_, '_> {
    pub(super) fn penalty(&self, weights: &[f64]) -> f64 {
        let (l1, l2) = (self.problem.l1, self.problem.l2);
        ArrayView1::from(weights).fold(0.0, |sum, w| sum + w.abs() * (l1 + 0.5 * l2 * w.abs()))
    }

    /// The sum of `term` over some examples with the model's prediction for each.
    fn sum_over(&self, examples: &[Example], term: &dyn Fn(&Example, f64) -> f64) -> f64 {
        let (weights, intercept) = self.position.model();
        let mut sum = 0.0;
        dispatch!(self.level, _simd => {
            for example in examples.iter().filter(|example| example.weight > 0.0) {
                let row = self.examples.rows.get(example.row as usize);
                sum += term(example, row.dot(&weights) + intercept);
            }
        });
        sum
    }

    fn weighted_loss(&self, example: &Example, prediction: f64) -> f64 {
        let Example { target, weight, .. } = (self.recode)(example);
        weight * self.problem.loss.at(target, prediction).0
    }

    fn total_loss(&self) -> f64 {
        self.sum_over(&self.examples.all, &|example, value| self.weighted_loss(example, value))
    }

    /// The model's exact objective.
    pub(super) fn objective(&self) -> f64 {
        let (weights, intercept) = self.position.model();
        let mean_loss = self.total_loss() / self.examples.n_training() as f64;
        mean_loss + self.penalty(&weights) + self.problem.intercept_cost * intercept
    }

    /// The weighted accuracy or R² of the model on the held-out rows.
    pub(super) fn score(&self) -> f64 {
        let held_out = &self.examples.held_out;
        let weighted = |of: &dyn Fn(&Example) -> f64| {
            held_out.iter().map(|it| it.weight * of(it)).sum::<f64>()
        };
        let total = weighted(&|_| 1.0);
        if self.problem.score == HeldOutScore::Accuracy {
            let is_right = |it: &Example, value| (value > 0.0) == ((self.recode)(it).target > 0.0);
            let right = |it: &Example, value| it.weight * f64::from(is_right(it, value));
            return self.sum_over(held_out, &right) / total;
        }
        let mean = weighted(&|it| it.target) / total;
        let spread = weighted(&|it| (it.target - mean).powi(2));
        let errors = self.sum_over(held_out, &|it, value| it.weight * (it.target - value).powi(2));
        1.0 - errors / if spread > 0.0 { spread } else { total }
    }

    /// Whether a step can be so long that it leaves its own row with a larger loss.
    pub(super) fn overshoots(&self) -> bool {
        if self.problem.loss.unbounded_curvature().is_none() || self.schedule == Schedule::Optimal {
            return false;
        }
        let mut rates = [0.0; 2];
        self.schedule.fill(self.problem.alpha, self.position.steps, &mut rates);
        let overshoots = |example| self.relative_step(&(self.recode)(example), rates[0]) > 2.0;
        rates[1] > rates[0] || self.examples.all.iter().any(overshoots)
    }

    pub(super) fn is_far_worse_than_zero(&self) -> bool {
        let at_zero: f64 = self.examples.all.iter().map(|it| self.weighted_loss(it, 0.0)).sum();
        self.total_loss() > DIVERGED_LOSS_RATIO * at_zero
    }
}
