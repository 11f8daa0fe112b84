//! Choosing the variables to work on, from both ends of each group.

use std::ops::Range;
use std::sync::LazyLock;

use fearless_simd::{dispatch, prelude::*};

use super::knob;
use super::state::{Extremes, State, load, set_bits};

/// Luck repeats after this many variables: a prime, so that it doesn't follow a pattern in the data.
const PERIOD: usize = 1021;

/// Factors 1/u for u spread evenly over (0, 1], in a scrambled order, with room to load a vector
/// from any place. Ranking by score times luck draws in proportion to the score.
static LUCK: LazyLock<Vec<f64>> = LazyLock::new(|| {
    let golden_step = 631;
    (0..PERIOD + 8).map(|i| PERIOD as f64 / (i * golden_step % PERIOD + 1) as f64).collect()
});

/// Up to `wanted` of the worst violators that aren't `kept`.
pub(super) fn worst(state: &State, extremes: &[Extremes], kept: &[u32], wanted: usize) -> Vec<u32> {
    let rankings = extremes.iter().map(|extremes| Ranking {
        levels: [extremes.falling, extremes.rising],
        least: 0.0,
        luck: None,
    });
    choose(state, rankings, kept, wanted)
}

/// The `free` variables, the worst pairs, and about `wanted` others drawn in proportion to their
/// violation, in order. The very worst lie close together, so that solving for them alone would
/// leave the rest of the boundary as wrong as it was. Each `round` draws differently.
pub(super) fn sample(
    state: &State,
    extremes: &[Extremes],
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
        let near = knob("AH", 0.06) * extremes.gap();
        Ranking {
            levels: [multiplier - near, multiplier + near],
            least: f64::NEG_INFINITY,
            luck: Some(round * 389),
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
    least: f64,
    /// Where in [`LUCK`] to start, if positive scores are multiplied by it.
    luck: Option<usize>,
}

fn choose(
    state: &State,
    rankings: impl ExactSizeIterator<Item = Ranking>,
    kept: &[u32],
    wanted: usize,
) -> Vec<u32> {
    // One bit for each variable, and room to read a vector's worth from any place.
    let mut taken = vec![0u64; state.len() / 64 + 2];
    kept.iter().for_each(|&i| taken[i as usize / 64] |= 1 << (i % 64));
    let mut chosen = Vec::new();
    let per_end = wanted.div_ceil(2 * rankings.len());
    for (group, ranking) in state.groups().zip(rankings) {
        let mut ends = [(); 2].map(|()| Best::new(per_end, ranking.least));
        dispatch!(state.level, simd => scan(simd, state, group, ranking, &taken, &mut ends));
        chosen.extend(ends.into_iter().flat_map(Best::finish));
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
    taken: &[u64],
    ends: &mut [Best; 2],
) {
    let luck = &LUCK[..];
    for start in group.clone().step_by(S::f64s::LEN) {
        let (rising, falling) = state.candidates(simd, start, group.end);
        let mut scores = [rising - ranking.levels[0], -falling + ranking.levels[1]];
        if let Some(first) = ranking.luck {
            let luck = load(simd, &luck[(first + start) % PERIOD..]);
            scores = [scores[0].max(scores[0] * luck), scores[1].max(scores[1] * luck)];
        }
        let words = u128::from(taken[start / 64]) | u128::from(taken[start / 64 + 1]) << 64;
        let open = !(words >> (start % 64)) as u64;
        for (best, scores) in ends.iter_mut().zip(scores) {
            for lane in set_bits(scores.simd_gt(best.threshold).to_bitmask() & open) {
                best.push(scores[lane], start + lane);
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
