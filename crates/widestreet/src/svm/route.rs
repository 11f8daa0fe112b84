//! Which solver fits the linear kernel with a finite C or with ν.
//!
//! With few rows the kernel solver is the quicker one, but on unscaled data it crawls or stalls.
//! So it gets a limited number of steps, and the solver for the weights takes over if it fails.

use std::time::Instant;

use crate::data::Sample;
use crate::linear::MAX_SPARE_WEIGHTS;
use crate::{Kernel, Report, Result, Status, Stopping};

/// The kernel solver goes first while a problem has fewer rows than this for each feature, and
/// fewer than this in all.
const ROWS_PER_FEATURE: usize = 8;
const MANY_ROWS: usize = 4000;
/// ν takes the other solver a dozen solves, so then it goes first only with this many rows too.
const MANY_ROWS_FOR_NU: usize = 20_000;
/// Its steps for each row, without and with many features, which make the other solver slow too.
const STEPS_PER_ROW: [u64; 2] = [200, 2000];
const MANY_FEATURES: usize = 2048;
const MIN_STEPS: u64 = 100_000;

#[derive(Clone, Copy)]
pub(super) enum Route {
    Kernel,
    Weights,
}

/// Fits a sample of `k` classes (2 for regression) by one route, or by one after the other. With ν,
/// there is no `c`.
pub(super) fn fit<M>(
    (kernel, c, stopping): (&Kernel, Option<f64>, Stopping),
    (sample, k): (&Sample, usize),
    fit: impl Fn(Route, Stopping) -> Result<M>,
    report: impl Fn(&M) -> Report,
) -> Result<M> {
    let (n_rows, n_features) = (2 * sample.len() / k, sample.features.n_columns());
    let n_weights = n_features.saturating_mul(k * (k - 1) / 2);
    let is_compact = n_weights <= sample.len() * sample.features.row_size();
    // A search for ν that is cut short has no feasible model to return.
    let is_offered = c.map_or(stopping.max_iter.is_none(), f64::is_finite);
    let has_choice = matches!(kernel, Kernel::Linear) && is_offered;
    if !has_choice || !is_compact && n_weights > MAX_SPARE_WEIGHTS {
        return fit(Route::Kernel, stopping);
    }
    let tall = n_features.saturating_mul(ROWS_PER_FEATURE);
    let enough = if c.is_some() { tall.min(MANY_ROWS) } else { tall.max(MANY_ROWS_FOR_NU) };
    if is_compact && n_rows >= enough {
        return fit(Route::Weights, stopping);
    }

    let per_row = STEPS_PER_ROW[usize::from(n_features >= MANY_FEATURES)];
    let budget = MIN_STEPS.max(per_row * n_rows as u64);
    let max_iter = Some(budget.min(stopping.max_iter.unwrap_or(u64::MAX)));
    let started = Instant::now();
    let first = fit(Route::Kernel, Stopping { max_iter, ..stopping })?;
    let Report { status, gap, .. } = report(&first);
    let is_cut_short = status == Status::IterationLimit && max_iter != stopping.max_iter;
    if status != Status::Stalled && !is_cut_short {
        return Ok(first);
    }
    let max_time = stopping.max_time.map(|limit| limit.saturating_sub(started.elapsed()));
    let second = fit(Route::Weights, Stopping { max_time, ..stopping })?;
    let later = report(&second);
    let has_failed = matches!(later.status, Status::Stalled | Status::TimeLimit);
    Ok(if has_failed && !is_cut_short && gap < later.gap { first } else { second })
}
