//! How large active sets and blocks are, and what goes into them.

use super::select;
use super::state::{Extremes, State};
use crate::kernel::{KernelMatrix, MAX_TINY_ROWS, MIN_COST_TO_KEEP};
use crate::runtime::simd::Real;

/// Smaller problems go straight to blocks. With costly kernel values the limit is higher, since a
/// row of an active set is computed again for the whole problem.
const MIN_LEN_FOR_ACTIVE_SET: [usize; 2] = [2000, 8000];
/// An active set has at least this many variables besides the free ones, or a sixth of all if
/// that is fewer and kernel values are cheap.
const MIN_DRAWN: usize = 1500;
/// The kernel values of a block this size stay in the processor's cache.
const BLOCK: usize = 768;
/// The most of a block that goes to the last block's free variables.
const MAX_KEPT: usize = 576;
const MIN_NEW: usize = 48;

/// The variables to work on next, in order, unless they would be most of the problem anyway, and
/// the factor by which their gap should fall.
pub(super) fn active_set<T: Real>(
    matrix: &dyn KernelMatrix<T>,
    state: &State,
    extremes: &[Extremes],
    round: usize,
) -> Option<(Vec<u32>, f64)> {
    let is_costly = matrix.costs().value >= MIN_COST_TO_KEEP;
    if state.len() < MIN_LEN_FOR_ACTIVE_SET[usize::from(is_costly)] {
        return None;
    }
    let free = state.free();
    let support = state.beta.iter().filter(|&&beta| beta != 0.0).count();
    let least = if is_costly { MIN_DRAWN } else { MIN_DRAWN.min(state.len() / 6) };
    let wanted = least.max(state.len() / 14).max(free.len()).max(support / 3);
    // Where most support vectors end at a bound, finding more matters more than placing these.
    let reduction = if 4 * free.len() < support { 4.0 } else { 8.0 };
    (3 * (free.len() + wanted) <= 2 * state.len())
        .then(|| (select::sample(state, extremes, &free, wanted, round), reduction))
}

/// The worst violators, followed by the newest free variables of the `last` block. Blocks start
/// small, so that few kernel rows go to waste, and grow with the support.
pub(super) fn block<T: Real>(
    matrix: &dyn KernelMatrix<T>,
    state: &State,
    extremes: &[Extremes],
    last: &[u32],
) -> Vec<u32> {
    if state.len() <= MAX_TINY_ROWS {
        return Vec::from_iter(0..state.len() as u32);
    }
    let free = last.iter().copied().filter(|&i| state.is_free(i as usize));
    let kept = Vec::from_iter(free.take(MAX_KEPT));
    let support = last.iter().filter(|&&i| state.beta[i as usize] != 0.0).count();
    let worth_the_overhead = (2.0 * matrix.costs().overhead / matrix.costs().value) as usize;
    let wanted = MIN_NEW.max(support / 2).max(worth_the_overhead).min(BLOCK - kept.len());
    let mut block = select::worst(state, extremes, &kept, wanted);
    block.extend(kept);
    block
}
