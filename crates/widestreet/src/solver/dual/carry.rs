//! Carrying a solution over to another problem with the same K, at no cost in kernel values.

use super::{Problem, Solution};

impl Solution {
    /// This solution of `old` as a start for `new`. Only β, the gradient and its errors are valid.
    ///
    /// Where wider bounds pay, β grows with them, so that variables at a bound stay there. They pay
    /// if the objective along β keeps falling for much of that way, which it doesn't when few
    /// variables are at a bound.
    pub(super) fn carry_over(&self, old: &Problem, new: &Problem) -> Self {
        let width = |it: &Problem| it.upper.iter().sum::<f64>() - it.lower.iter().sum::<f64>();
        let widening = Some(width(new) / width(old)).filter(|it| it.is_normal()).unwrap_or(1.0);
        let pull: f64 = new.linear.iter().zip(&self.beta).map(|(p, beta)| p * beta).sum();
        let pays = widening < 1.0 || pull >= widening.sqrt() * self.squared_norm;
        let growth = if pays { widening } else { 1.0 };

        let variables = 0..self.beta.len();
        let gradient = |i: usize| new.linear[i] - growth * (old.linear[i] - self.gradient[i]);
        let rounding = |i: usize| f64::EPSILON * (old.linear[i].abs() + self.gradient[i].abs());
        Self {
            beta: self.beta.iter().map(|beta| growth * beta).collect(),
            gradient: variables.clone().map(gradient).collect(),
            errors: variables.map(|i| growth * (self.errors[i] + rounding(i))).collect(),
            ..*self
        }
    }
}
