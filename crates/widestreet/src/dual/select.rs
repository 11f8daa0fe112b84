//! Choosing the variables to work on.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::state::{Extremes, State};

/// The `kept` variables and about `wanted` others, in order. The others are the worst violators
/// from both ends of each group, or come within `slack` of violating.
pub(super) fn choose(
    state: &State,
    extremes: &[Extremes],
    kept: &[u32],
    wanted: usize,
    slack: f64,
) -> Vec<u32> {
    let mut taken = vec![false; state.len()];
    kept.iter().for_each(|&i| taken[i as usize] = true);
    let mut chosen = kept.to_vec();
    let per_end = wanted.div_ceil(2 * extremes.len());
    for (group, extremes) in state.groups().zip(extremes) {
        let mut ends = [
            Best::new(per_end, extremes.falling - slack),
            Best::new(per_end, -extremes.rising - slack),
        ];
        dispatch!(state.level, simd => scan(simd, state, group, &taken, &mut ends));
        chosen.extend(ends.into_iter().flat_map(Best::finish));
    }
    chosen.sort_unstable();
    chosen.dedup();
    chosen
}

#[inline(always)]
fn scan<S: Simd>(
    simd: S,
    state: &State,
    group: Range<usize>,
    taken: &[bool],
    ends: &mut [Best; 2],
) {
    for start in group.clone().step_by(S::f64s::LEN) {
        let (rising, falling) = state.candidates(simd, start, group.end);
        for (best, scores) in ends.iter_mut().zip([rising, -falling]) {
            let mut lanes = scores.simd_gt(best.threshold).to_bitmask();
            while lanes != 0 {
                let lane = lanes.trailing_zeros() as usize;
                lanes &= lanes - 1;
                if !taken[start + lane] {
                    best.push(scores[lane], start + lane);
                }
            }
        }
    }
}

/// The highest scores of a stream. Most fall short of the threshold and cost one comparison.
struct Best {
    wanted: usize,
    threshold: f64,
    /// Scores, as integers that sort highest first, with their variables.
    entries: Vec<(i64, u32)>,
}

impl Best {
    fn new(wanted: usize, threshold: f64) -> Self {
        Self { wanted, threshold, entries: Vec::with_capacity(3 * wanted) }
    }

    #[inline(always)]
    fn push(&mut self, score: f64, variable: usize) {
        self.entries.push((flip_negative((-score).to_bits() as i64), variable as u32));
        if self.entries.len() >= 3 * self.wanted {
            self.prune();
        }
    }

    fn prune(&mut self) {
        if self.entries.len() > self.wanted {
            let (_, &mut (last, _), _) =
                self.entries.select_nth_unstable_by_key(self.wanted - 1, |entry| entry.0);
            self.threshold = -f64::from_bits(flip_negative(last) as u64);
            self.entries.truncate(self.wanted);
        }
    }

    fn finish(mut self) -> impl Iterator<Item = u32> {
        self.prune();
        self.entries.into_iter().map(|(_, variable)| variable)
    }
}

/// Maps the bits of floats to integers of the same order, and back.
#[inline(always)]
fn flip_negative(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}
