//! How Newton's method sets σ and its damping, from how its steps have gone.
//!
//! A large σ needs few rounds. But when hardly more rows are curved than there are weights, as
//! near a hard margin, each step then runs into new rows and is cut short.

use super::{Loss, Outline};

/// The first σ without a start and with one, and the largest, times the residuals' typical size.
const COLD_SHARPNESS: f64 = 0.5;
const WARM_SHARPNESS: f64 = 8.0;
const MAX_SHARPNESS: f64 = 1e12;
/// A round ends once it has less left to gain than this share of what its duals have moved.
const ROUND_ACCURACY: f64 = 0.01;
/// σ grows by this number over the steps that a round took, within these limits.
const EASY_STEPS: f64 = 12.0;
const GROWTH: (f64, f64) = (1.2, 4.0);
/// A step under this length is short. After this many, the first round divides σ by this much.
const SHORT_STEP: f64 = 0.5;
const MAX_SHORT_STEPS: u32 = 3;
const EASING: f64 = 16.0;
/// A step over this length, after this many in its round, was damped too much.
const LONG_STEP: f64 = 1.2;
const LONG_ROUND: u32 = 4;
/// Short steps are blamed on σ only with fewer curved rows than this for each weight.
const FEW_ROWS: f64 = 4.0;
/// The damping after a short step is within these limits, relative to the share of curved rows.
const DAMPING: (f64, f64) = (1e-3, 1.0);

pub(super) struct Schedule {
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
    /// The gain of the last step.
    gain: f64,
}

impl Schedule {
    /// For residuals whose typical size is `spread`.
    pub fn new(loss: Loss, outline: Outline, spread: f64, is_warm: bool) -> Self {
        let unit = if loss.is_smooth() { 1.0 } else { 1.0 / spread.max(1e-100) };
        let sharpness = if is_warm { WARM_SHARPNESS } else { COLD_SHARPNESS };
        let sigma = if loss.is_smooth() { f64::INFINITY } else { sharpness * unit };
        Self {
            sigma,
            max_sigma: MAX_SHARPNESS * unit,
            rows_per_weight: outline.n_rows as f64 / (loss.width() * outline.span) as f64,
            damping: 0.0,
            max_damping: DAMPING.1,
            is_first_round: true,
            steps: 0,
            short_steps: 0,
            gain: sigma,
        }
    }

    /// Keeps the first σ from exceeding `most`.
    pub fn cap(&mut self, most: f64) {
        self.sigma = self.sigma.min(most);
        self.gain = self.sigma;
    }

    /// Starts the next round if this one has little `left` to gain, next to the squared `movement`
    /// of its duals.
    pub fn end_round(&mut self, left: f64, movement: f64) -> bool {
        let is_over = self.sigma.is_finite() && left <= ROUND_ACCURACY * movement / self.sigma;
        if is_over {
            let growth = (EASY_STEPS / f64::from(self.steps)).clamp(GROWTH.0, GROWTH.1);
            self.sigma = self.max_sigma.min(growth * self.sigma);
            (self.is_first_round, self.steps, self.max_damping) = (false, 0, DAMPING.1);
        }
        is_over
    }

    /// Lowers σ if the first round is hard going.
    pub fn ease(&mut self) -> bool {
        let is_hard = self.is_first_round && self.short_steps >= MAX_SHORT_STEPS;
        if is_hard {
            (self.sigma, self.steps, self.short_steps) = (self.gain / EASING, 0, 0);
        }
        is_hard
    }

    /// With no curved row, only the damping holds a free intercept.
    pub fn damping(&self, curved_share: f64) -> f64 {
        if curved_share > 0.0 { self.damping * curved_share } else { 1e-6 * self.damping.max(1e-6) }
    }

    /// Learns from the length that the line search gave a step.
    pub fn record(&mut self, step: f64, curved_share: f64, gain: f64) {
        if step < SHORT_STEP {
            self.damping = (4.0 * self.damping).max(DAMPING.0).min(self.max_damping);
            self.short_steps += u32::from(curved_share * self.rows_per_weight < FEW_ROWS);
        } else if step > 0.9 {
            self.damping /= 4.0 * step.max(1.0).powi(2);
            if step > LONG_STEP && self.steps >= LONG_ROUND {
                self.max_damping = self.max_damping.min(self.damping / 10.0).max(1e-30);
            }
        }
        (self.steps, self.gain) = (self.steps + 1, gain);
    }

    /// Whether σ has grown as far as working precision allows.
    pub fn is_spent(&self) -> bool {
        self.sigma == self.max_sigma
    }
}
