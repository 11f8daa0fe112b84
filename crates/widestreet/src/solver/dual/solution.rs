//! The solution of a quadratic program, and its use as a warm start for another.

use super::problem::{DualProblem, PerGroup};
use crate::runtime::Report;

pub(crate) struct DualSolution {
    pub beta: Vec<f64>,
    /// p − Kβ
    pub gradient: Vec<f64>,
    /// A bound on the error of each entry of the gradient.
    pub(super) error_bounds: Vec<f64>,
    /// The Lagrange multiplier of each group's sum: the gradient that its free variables share.
    pub multipliers: PerGroup<f64>,
    /// βᵀKβ
    pub squared_norm: f64,
    pub report: Report,
}

impl DualSolution {
    /// This solution of `old` as a start for `new`, which has the same K, at no cost in kernel
    /// values. Only β, the gradient and its error bounds are valid.
    ///
    /// Where the bounds widen, as with a larger C, β is scaled with them so that variables at a
    /// bound stay there. That is done only if the objective along β keeps falling for much of the
    /// way, which it doesn't when few variables are at a bound.
    pub(super) fn carry_over(&self, old: &DualProblem, new: &DualProblem) -> Self {
        let width = |it: &DualProblem| it.upper.iter().sum::<f64>() - it.lower.iter().sum::<f64>();
        let widening = Some(width(new) / width(old)).filter(|it| it.is_normal()).unwrap_or(1.0);
        let linear_term: f64 = new.linear.iter().zip(&self.beta).map(|(p, beta)| p * beta).sum();
        let should_scale = widening < 1.0 || linear_term >= widening.sqrt() * self.squared_norm;
        let growth = if should_scale { widening } else { 1.0 };

        let variables = 0..self.beta.len();
        let gradient = |i: usize| new.linear[i] - growth * (old.linear[i] - self.gradient[i]);
        let rounding = |i: usize| f64::EPSILON * (old.linear[i].abs() + self.gradient[i].abs());
        Self {
            beta: self.beta.iter().map(|beta| growth * beta).collect(),
            gradient: variables.clone().map(gradient).collect(),
            error_bounds: variables
                .map(|i| growth * (self.error_bounds[i] + rounding(i)))
                .collect(),
            ..*self
        }
    }
}
