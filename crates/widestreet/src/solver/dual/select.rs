//! Choosing violating variables: from each group, as many that can rise as that can fall.

use std::ops::Range;
use std::sync::LazyLock;

use fearless_simd::{dispatch, prelude::*};

use super::state::{GradientExtremes, State, load_padded, set_bits};
use super::tuning::NEAR_SHARE;

/// The priorities repeat after this many variables: a prime, so as to follow no pattern in the
/// data.
const PERIOD: usize = 1021;
/// Each round starts this much further along them.
const PRIORITY_STRIDE: usize = 389;
/// Variables are scored this many at a time, with one bit of a mask for each.
const RUN: usize = 64;

/// Factors 1/u for u spread evenly over (0, 1], in a scrambled order, with room to read a run
/// from any place. Taking the highest of score/u is priority sampling: it draws in proportion
/// to the score.
static PRIORITIES: LazyLock<Vec<f64>> = LazyLock::new(|| {
    let golden_step = 631;
    (0..PERIOD + RUN).map(|i| PERIOD as f64 / (i * golden_step % PERIOD + 1) as f64).collect()
});

/// Up to `wanted` of the worst violators that aren't `kept`.
pub(super) fn worst(
    state: &State,
    extremes: &[GradientExtremes],
    kept: &[u32],
    wanted: usize,
) -> Vec<u32> {
    let rankings = extremes.iter().map(|extremes| Ranking {
        levels: [extremes.falling, extremes.rising],
        min_score: 0.0,
        priorities: None,
    });
    choose(state, rankings, kept, wanted)
}

/// The `free` variables, the worst pairs, and about `wanted` others drawn in proportion to their
/// violation, in order. The very worst lie close together, so that solving for them alone would
/// leave the rest of the boundary as wrong as it was. Each `round` draws differently.
pub(super) fn sample(
    state: &State,
    extremes: &[GradientExtremes],
    free: &[u32],
    wanted: usize,
    round: usize,
) -> Vec<u32> {
    let mut kept = free.to_vec();
    for (group, extremes) in state.groups().zip(extremes) {
        let with = |gradient| group.clone().filter(move |&i| state.gradient[i] == gradient);
        let rising = with(extremes.rising).find(|&i| state.can_rise(i));
        let falling = with(extremes.falling).find(|&i| state.can_fall(i));
        kept.extend(rising.into_iter().chain(falling).map(|i| i as u32));
    }
    let multipliers = state.multipliers(free, extremes);
    let rankings = multipliers.iter().zip(extremes).map(|(multiplier, extremes)| {
        let near = NEAR_SHARE * extremes.violation();
        Ranking {
            levels: [multiplier - near, multiplier + near],
            min_score: f64::NEG_INFINITY,
            priorities: Some(round * PRIORITY_STRIDE),
        }
    });
    let mut chosen = choose(state, rankings, &kept, wanted);
    chosen.extend(kept);
    chosen.sort_unstable();
    chosen.dedup();
    chosen
}

/// How the variables of one group are scored.
#[derive(Clone, Copy)]
struct Ranking {
    /// One that can rise scores by how far its gradient is above the first, and one that can fall
    /// by how far it is below the second.
    levels: [f64; 2],
    /// The score to beat.
    min_score: f64,
    /// Where in [`PRIORITIES`] to start, if positive scores are multiplied by them.
    priorities: Option<usize>,
}

fn choose(
    state: &State,
    rankings: impl ExactSizeIterator<Item = Ranking>,
    kept: &[u32],
    wanted: usize,
) -> Vec<u32> {
    let mut taken = vec![false; state.len()];
    kept.iter().for_each(|&i| taken[i as usize] = true);
    let mut chosen = Vec::new();
    let per_end = wanted.div_ceil(2 * rankings.len());
    for (group, ranking) in state.groups().zip(rankings) {
        let mut ends = [(); 2].map(|()| TopScores::new(per_end, ranking.min_score));
        dispatch!(state.level, simd => scan(simd, state, group, ranking, &taken, &mut ends));
        chosen.extend(ends.into_iter().flat_map(TopScores::finish));
    }
    // A free variable can be among the best at both ends.
    chosen.sort_unstable();
    chosen.dedup();
    chosen
}

#[inline(always)]
fn scan<S: Simd>(
    simd: S,
    state: &State,
    group: Range<usize>,
    ranking: Ranking,
    taken: &[bool],
    ends: &mut [TopScores; 2],
) {
    let (priorities, mut run) = (&PRIORITIES[..], [[0.0; RUN]; 2]);
    for first in group.clone().step_by(RUN) {
        let (thresholds, mut passed) = ([ends[0].threshold, ends[1].threshold], [0u64; 2]);
        let priorities =
            ranking.priorities.map(|start| &priorities[(start + first) % PERIOD..][..RUN]);
        state.for_each_vector(
            simd,
            first..group.end.min(first + RUN),
            #[inline(always)]
            |start, up, down| {
                let (at, scores) =
                    (start - first, [up - ranking.levels[0], -down + ranking.levels[1]]);
                for (end, mut scores) in scores.into_iter().enumerate() {
                    if let Some(priorities) = priorities {
                        scores = scores.max(scores * load_padded(simd, &priorities[at..]));
                    }
                    scores.store_slice(&mut run[end][at..][..S::f64s::LEN]);
                    passed[end] |= scores.simd_gt(thresholds[end]).to_bitmask() << at;
                }
            },
        );
        for end in 0..2 {
            for at in set_bits(passed[end]).filter(|at| !taken[first + at]) {
                ends[end].push(run[end][at], first + at);
            }
        }
    }
}

/// The highest scores of a stream. Most fall short of the threshold and cost one comparison.
struct TopScores {
    wanted: usize,
    threshold: f64,
    /// Scores, as integers that sort highest first, with their variables.
    entries: Vec<(i64, u32)>,
}

impl TopScores {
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
