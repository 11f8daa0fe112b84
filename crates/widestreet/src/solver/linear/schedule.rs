//! How Newton's method sets σ and its damping, from the lengths of its steps.
//!
//! A large σ needs few rounds. But when hardly more rows are curved than there are weights, as
//! near a hard margin, each step then runs into new rows and the line search cuts it short.

use super::loss::Loss;
use super::termination::DataSummary;
use super::tuning::{
    COLD_SIGMA, DAMPING_FACTOR, EASY_STEPS, FEW_CURVED_ROWS, FULL_STEP, LONG_ROUND, LONG_STEP,
    MAX_DAMPING, MAX_SHORT_STEPS, MAX_SIGMA, MAX_SIGMA_GROWTH, MIN_DAMPING, MIN_SIGMA_GROWTH,
    ROUND_ACCURACY, SHORT_STEP, SIGMA_CUT, WARM_SIGMA,
};

pub(super) struct SigmaSchedule {
    pub sigma: f64,
    max_sigma: f64,
    rows_per_weight: f64,
    damping: f64,
    /// The most damping. In a long round it falls whenever a step shows it to be too much, or
    /// long and short steps could take turns for ever.
    max_damping: f64,
    is_first_round: bool,
    /// In this round.
    steps: u32,
    short_steps: u32,
    /// The factor on the loss's Hessian in the last step.
    hessian_scale: f64,
}

impl SigmaSchedule {
    /// For residuals whose typical size is `spread`.
    pub fn new(loss: Loss, summary: DataSummary, spread: f64, is_warm: bool) -> Self {
        let unit = if loss.is_smooth() { 1.0 } else { 1.0 / spread.max(1e-100) };
        let relative_sigma = if is_warm { WARM_SIGMA } else { COLD_SIGMA };
        let sigma = if loss.is_smooth() { f64::INFINITY } else { relative_sigma * unit };
        Self {
            sigma,
            max_sigma: MAX_SIGMA * unit,
            rows_per_weight: summary.n_rows as f64 / (loss.n_functions() * summary.dim) as f64,
            damping: 0.0,
            max_damping: MAX_DAMPING,
            is_first_round: true,
            steps: 0,
            short_steps: 0,
            hessian_scale: sigma,
        }
    }

    /// Keeps the first σ from exceeding `most`.
    pub fn cap(&mut self, most: f64) {
        self.sigma = self.sigma.min(most);
        self.hessian_scale = self.sigma;
    }

    /// Starts the next round if the decrease that is `left` in this one is small next to
    /// `squared_change`, the squared distance of its duals from their multipliers.
    pub fn end_round(&mut self, left: f64, squared_change: f64) -> bool {
        let is_over =
            self.sigma.is_finite() && left <= ROUND_ACCURACY * squared_change / self.sigma;
        if is_over {
            let growth =
                (EASY_STEPS / f64::from(self.steps)).clamp(MIN_SIGMA_GROWTH, MAX_SIGMA_GROWTH);
            self.sigma = self.max_sigma.min(growth * self.sigma);
            (self.is_first_round, self.steps, self.max_damping) = (false, 0, MAX_DAMPING);
        }
        is_over
    }

    /// Lowers σ if the first round has had too many short steps. Tells whether it did.
    pub fn cut_sigma(&mut self) -> bool {
        let is_hard = self.is_first_round && self.short_steps >= MAX_SHORT_STEPS;
        if is_hard {
            (self.sigma, self.steps, self.short_steps) = (self.hessian_scale / SIGMA_CUT, 0, 0);
        }
        is_hard
    }

    /// With no curved row, only the damping holds a free intercept.
    pub fn damping(&self, curved_share: f64) -> f64 {
        if curved_share > 0.0 { self.damping * curved_share } else { 1e-6 * self.damping.max(1e-6) }
    }

    /// Learns from the length that the line search gave a step.
    pub fn record(&mut self, step: f64, curved_share: f64, hessian_scale: f64) {
        if step < SHORT_STEP {
            self.damping = (DAMPING_FACTOR * self.damping).max(MIN_DAMPING).min(self.max_damping);
            self.short_steps += u32::from(curved_share * self.rows_per_weight < FEW_CURVED_ROWS);
        } else if step > FULL_STEP {
            self.damping /= DAMPING_FACTOR * step.max(1.0).powi(2);
            if step > LONG_STEP && self.steps >= LONG_ROUND {
                self.max_damping = self.max_damping.min(self.damping / 10.0).max(1e-30);
            }
        }
        (self.steps, self.hessian_scale) = (self.steps + 1, hessian_scale);
    }

    /// Whether σ has grown as far as working precision allows.
    pub fn is_at_max_sigma(&self) -> bool {
        self.sigma == self.max_sigma
    }
}
