//! The multiclass scheme of kernel models: a decision function for each pair of classes, which is
//! fitted to their rows alone. Without classes, there is one function for all rows.

use std::ops::Range;

use super::tuning::{BYTES_PER_PAIR, BYTES_PER_SUPPORT_VECTOR, SUPPORT_VECTORS_PER_PAIR};
use crate::data::Stratum;
use crate::error::Result;
use crate::model::class_pairs;
use crate::runtime::{Job, check_memory};

/// The fit of one decision function.
#[derive(Clone, Copy)]
pub(super) struct FunctionProblem {
    /// Its place among the model's functions.
    pub number: usize,
    /// The classes on its negative and its positive side.
    pub pair: Option<[usize; 2]>,
    /// Its part in the job's progress.
    pub share: f64,
}

impl FunctionProblem {
    /// The strata that take part.
    pub fn strata(&self) -> &[usize] {
        self.pair.as_ref().map_or(&[0], |pair| pair)
    }

    /// Their positions in turn, where each stratum has one of the `ranges`.
    pub fn positions<'a>(&'a self, ranges: &'a [Range<usize>]) -> impl Iterator<Item = usize> + 'a {
        self.strata().iter().flat_map(|&stratum| ranges[stratum].clone())
    }
}

/// The subproblems of `k` strata in order, with equal shares.
pub(super) fn subproblems(k: usize) -> impl Iterator<Item = FunctionProblem> {
    let whole = (k == 1).then_some(None);
    let pairs = whole.into_iter().chain(class_pairs(k).map(|pair| Some(pair.into())));
    let share = 1.0 / n_functions(k) as f64;
    pairs.enumerate().map(move |(number, pair)| FunctionProblem { number, pair, share })
}

pub(super) fn n_functions(k: usize) -> usize {
    (k * (k - 1) / 2).max(1)
}

/// Has `fit` fit each subproblem on the job's threads, and gives the results in order.
pub(super) fn fit_each<R: Send>(
    strata: &[Stratum],
    job: &Job,
    fit: impl Fn(&FunctionProblem) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let work = |subproblem: &FunctionProblem| {
        (subproblem.strata().iter().map(|&it| strata[it].count).sum::<usize>() as f64).powi(2)
    };
    // The largest go first, so that the threads finish together.
    let mut schedule = Vec::from_iter(subproblems(strata.len()));
    schedule.sort_by(|a, b| work(b).total_cmp(&work(a)));
    let all_work: f64 = schedule.iter().map(work).sum();
    let mut fitted = job.map_long(&schedule, |subproblem| {
        Ok((
            subproblem.number,
            fit(&FunctionProblem { share: work(subproblem) / all_work, ..*subproblem })?,
        ))
    })?;
    fitted.sort_unstable_by_key(|(number, _)| *number);
    Ok(fitted.into_iter().map(|(_, result)| result).collect())
}

/// Refuses to fit `n_models` to `k` classes if their functions wouldn't fit in memory. The classes
/// have `n_candidates` rows in all that could become support vectors.
pub(super) fn check_room(k: usize, n_candidates: usize, n_models: usize) -> Result<()> {
    let n_support = SUPPORT_VECTORS_PER_PAIR.min(2 * n_candidates / k);
    let each = BYTES_PER_PAIR + BYTES_PER_SUPPORT_VECTOR * n_support;
    check_memory((n_functions(k) * n_models).saturating_mul(each))
}
