//! The minimum of a convex function along a line, found from its slope.

use crate::Result;

/// Enough to narrow any bracket that floating point can hold.
const MAX_ROUNDS: usize = 60;
/// A slope under this share of the initial one counts as zero.
const FLATNESS: f64 = 0.01;

/// The steps that a broad search tries first, and how many it tries in each later round.
const FIRST_STEPS: [f64; 12] = [0.004, 0.03, 0.1, 0.2, 0.32, 0.45, 0.6, 0.8, 1.0, 1.3, 1.7, 3.0];
const BREADTH: i32 = 12;
/// It ends once the ends of its bracket are within this factor. Below 2, any step from the lower
/// end to the secant's root is sure to descend.
const NARROW: f64 = 1.42;

/// How a line is searched.
#[derive(Clone, Copy)]
pub(crate) enum Search {
    /// With few steps in all.
    Sparing,
    /// With many steps at a time, for rows that take long to reach. One round mostly does.
    Broad,
}

type Slopes<'a> = dyn Fn(&[f64]) -> Result<Vec<f64>> + 'a;

impl Search {
    pub(super) fn run(self, initial: f64, slopes: &Slopes) -> Result<f64> {
        match self {
            Self::Sparing => search(initial, slopes),
            Self::Broad => search_broadly(initial, slopes),
        }
    }
}

fn search_broadly(initial: f64, slopes: &Slopes) -> Result<f64> {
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
        if high.0 <= NARROW * low.0 && high.1.is_finite() {
            return Ok(low.0 + (high.0 - low.0) * low.1 / (low.1 - high.1));
        }
        let (from, to) = match (low.0, high.0) {
            (step, f64::INFINITY) => (step, 1e4 * step),
            (0.0, step) => (1e-6 * step, step),
            bracket => bracket,
        };
        let ratio = (to / from).powf(1.0 / f64::from(BREADTH + 1));
        steps = (1..=BREADTH).map(|power| from * ratio.powi(power)).collect();
    }
    Ok(low.0)
}

/// The step at which a slope that starts at `initial` < 0 all but vanishes. `slopes` gives its
/// values at several steps at once. A step of 1 is tried first.
pub(super) fn search(initial: f64, slopes: impl Fn(&[f64]) -> Result<Vec<f64>>) -> Result<f64> {
    let flat = -FLATNESS * initial;
    let (mut low, mut high) = ((0.0, initial), (f64::INFINITY, f64::INFINITY));
    let (mut steps, mut reach) = (vec![1.0], 2.0f64);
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
        reach = (2.0 * reach).min(1e6);
        let secant = low.0 + (high.0 - low.0) * low.1 / (low.1 - high.1);
        steps = match (low.0, high.0) {
            (step, f64::INFINITY) => {
                vec![step * (initial / (initial - low.1)).max(1.0).min(reach / 2.0), step * reach]
            }
            (0.0, step) => vec![secant, (step / reach).min(secant * reach)],
            (low, high) => vec![secant, (low * high).sqrt()],
        };
    }
    Ok(low.0)
}
