//! Exact line search: the minimum of a convex function along a line, as the root of its slope.

use super::tuning::{FIRST_STEPS, FLATNESS, MAX_BRACKET_RATIO, STEPS_PER_BATCH};
use crate::error::Result;

/// Enough to narrow any bracket that floating point can hold.
const MAX_ROUNDS: usize = 60;

/// How a line is searched.
#[derive(Clone, Copy)]
pub(crate) enum LineSearch {
    /// It evaluates as few slopes as it can.
    Sequential,
    /// It evaluates many slopes at a time, for rows that are slow to reach. One batch is mostly
    /// enough.
    Batched,
}

type Slopes<'a> = dyn Fn(&[f64]) -> Result<Vec<f64>> + 'a;

impl LineSearch {
    pub(super) fn run(self, initial: f64, slopes: &Slopes) -> Result<f64> {
        match self {
            Self::Sequential => search(initial, slopes),
            Self::Batched => search_in_batches(initial, slopes),
        }
    }
}

fn search_in_batches(initial: f64, slopes: &Slopes) -> Result<f64> {
    let (mut low, mut high) = ((0.0, initial), (f64::INFINITY, f64::INFINITY));
    let mut steps = FIRST_STEPS.to_vec();
    for _ in 0..MAX_ROUNDS / 2 {
        for (&step, slope) in steps.iter().zip(slopes(&steps)?) {
            if slope.abs() <= -FLATNESS * initial {
                return Ok(step);
            } else if slope < 0.0 {
                low = (step, slope);
            } else {
                high = (step, slope);
                break;
            }
        }
        if high.0 <= MAX_BRACKET_RATIO * low.0 && high.1.is_finite() {
            return Ok(low.0 + (high.0 - low.0) * low.1 / (low.1 - high.1));
        }
        let (from, to) = match (low.0, high.0) {
            (step, f64::INFINITY) => (step, 1e4 * step),
            (0.0, step) => (1e-6 * step, step),
            bracket => bracket,
        };
        let ratio = (to / from).powf(1.0 / f64::from(STEPS_PER_BATCH + 1));
        steps = (1..=STEPS_PER_BATCH).map(|power| from * ratio.powi(power)).collect();
    }
    Ok(low.0)
}

/// The step at which a slope that starts at `initial` < 0 all but vanishes. `slopes` gives its
/// values at several steps at once. A step of 1 is tried first.
pub(super) fn search(initial: f64, slopes: impl Fn(&[f64]) -> Result<Vec<f64>>) -> Result<f64> {
    let flat = -FLATNESS * initial;
    let (mut low, mut high) = ((0.0, initial), (f64::INFINITY, f64::INFINITY));
    let (mut steps, mut expansion) = (vec![1.0], 2.0f64);
    for _ in 0..MAX_ROUNDS {
        for (&step, slope) in steps.iter().zip(slopes(&steps)?) {
            if slope.abs() <= flat {
                return Ok(step);
            } else if slope < 0.0 && step > low.0 {
                low = (step, slope);
            } else if (slope > 0.0 || slope.is_nan()) && step < high.0 {
                high = (step, slope);
            }
        }
        if high.0 - low.0 <= 1e-6 * low.0 {
            break;
        }
        // Each round pairs the secant's guess with one that is sure to make headway.
        expansion = (2.0 * expansion).min(1e6);
        let secant = low.0 + (high.0 - low.0) * low.1 / (low.1 - high.1);
        steps = match (low.0, high.0) {
            (step, f64::INFINITY) => {
                vec![
                    step * (initial / (initial - low.1)).max(1.0).min(expansion / 2.0),
                    step * expansion,
                ]
            }
            (0.0, step) => vec![secant, (step / expansion).min(secant * expansion)],
            (low, high) => vec![secant, (low * high).sqrt()],
        };
    }
    Ok(low.0)
}
