//! Closing the gap in one precision.
//!
//! A large problem is solved on an *active set* (its free variables and its worst violators)
//! until that set's gap has fallen well below the whole's; then all other gradients are updated
//! once, from the net change. An active set, or a small problem, is solved in *blocks* in the
//! same way. The descent stops when the gap, as this precision sees it, meets the goal.

use super::smo::{MAX_BLOCK, Workspace};
use super::solver::Budget;
use super::state::{Extremes, Move, State, gap};
use super::{Status, knob, newton, select};
use crate::Result;
use crate::kernel::{KernelMatrix, Matrices, Reuse, Submatrix};
use crate::runtime::simd::Real;

/// A level gives up if its gap hasn't halved in this many steps, and as many more as this for
/// each variable.
const PATIENCE: (u64, u64) = (3_000_000, 1000);
/// One variable's part in an SMO step is worth about this many multiply-adds.
const STEP_COST: f64 = 30.0;
/// Closing the gap below this share of the bound on its rounding error would be chasing noise.
const NOISE_SHARE: f64 = 0.03;

/// A problem or an active set, in the searching precision and in full.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a, T> {
    pub search: &'a dyn KernelMatrix<T>,
    pub exact: &'a dyn KernelMatrix<f64>,
    pub depth: usize,
}

pub(super) struct Descent<'a, T> {
    matrices: Matrices<'a>,
    budget: &'a mut Budget,
    workspace: Workspace<T>,
    /// The rounding error that a unit of drift puts into a typical gradient.
    noise: f64,
    /// The relative error of a typical kernel value.
    relative_noise: f64,
    /// The drift of all moves so far.
    drift: f64,
    /// The multiply-adds spent on blocks since the last Newton solve.
    effort: f64,
    /// Why the descent ended early.
    pub halt: Option<Status>,
}

impl<'a, T: Real> Descent<'a, T> {
    pub fn new(
        search: &dyn KernelMatrix<T>,
        matrices: Matrices<'a>,
        budget: &'a mut Budget,
    ) -> Result<Self> {
        let sample = (0..search.len() as u32).step_by(search.len().div_ceil(15));
        let mut sample: Vec<_> = sample.map(|row| search.rounding(row)).collect();
        sample.sort_unstable_by(|a, b| a.as_target.total_cmp(&b.as_target));
        let typical = sample[sample.len() / 2];
        let (noise, relative_noise) = (typical.as_target, typical.as_target / typical.as_source);
        Ok(Self {
            matrices,
            budget,
            workspace: Workspace::new()?,
            noise,
            relative_noise,
            drift: 0.0,
            effort: 0.0,
            halt: None,
        })
    }

    pub fn run(&mut self, scope: Scope<T>, state: &mut State, goal: f64) -> Result<()> {
        let everything: Vec<u32> = (0..state.len() as u32).collect();
        let mut last_block = Vec::new();
        let (mut best_gap, mut best_at) = (f64::INFINITY, 0);
        loop {
            let extremes = state.extremes();
            let gap = gap(&extremes);
            let goal = goal.max(NOISE_SHARE * self.noise * self.drift.sqrt());
            if scope.depth == 0 {
                self.budget.show_progress(gap, self.matrices.job);
            }
            if gap <= goal {
                return Ok(());
            }
            if gap < 0.5 * best_gap {
                (best_gap, best_at) = (gap, self.budget.steps);
            } else if self.budget.steps - best_at > PATIENCE.0 + PATIENCE.1 * state.len() as u64 {
                self.halt = Some(Status::Stalled);
            }
            self.halt = self.halt.or(self.budget.exhausted(self.matrices.job));
            if self.halt.is_some() {
                return Ok(());
            }
            if let Some(active) = self.active_set(scope, state, &extremes) {
                self.solve_active_set(scope, state, &active, goal.max(gap / knob("AR", 20.0)))?;
            } else {
                last_block =
                    self.solve_block(scope, state, &extremes, &last_block, goal, &everything)?;
                self.solve_free_if_due(scope, state, &everything)?;
            }
        }
    }

    /// The variables to work on next, unless they would be most of the problem anyway.
    fn active_set(
        &self,
        scope: Scope<T>,
        state: &State,
        extremes: &[Extremes],
    ) -> Option<Vec<u32>> {
        let (least, ratio) = (knob("AM", 512.0) as usize, knob("AX", 3.0));
        if scope.depth >= knob("AD", 1.0) as usize
            || (state.len() as f64) < ratio * least as f64 + knob("AN", 1000.0)
        {
            return None;
        }
        let free = state.free();
        let support = state.beta.iter().filter(|&&beta| beta != 0.0).count();
        let share = if scope.depth == 0 { knob("AS", 0.5) } else { 0.0 };
        let wanted = least
            .max((knob("AF", 1.0) * free.len() as f64) as usize)
            .max((share * support as f64) as usize);
        if knob("TRACE", 0.0) > scope.depth as f64 {
            eprintln!(
                "{} n {} gap {:.4} free {} sv {support} steps {} t {:?}",
                scope.depth,
                state.len(),
                gap(extremes),
                free.len(),
                self.budget.steps,
                self.matrices.job.elapsed()
            );
        }
        (knob("AY", 1.5) * (free.len() + wanted) as f64 <= state.len() as f64)
            .then(|| select::choose(state, extremes, &free, wanted, f64::INFINITY))
    }

    fn solve_active_set(
        &mut self,
        scope: Scope<T>,
        state: &mut State,
        active: &[u32],
        goal: f64,
    ) -> Result<()> {
        let Matrices { arena, job, .. } = self.matrices;
        let mut part = state.part(active);
        {
            let search = &Submatrix::new(scope.search, active.to_vec(), arena, job);
            let exact = &Submatrix::new(scope.exact, active.to_vec(), arena, job);
            self.run(Scope { search, exact, depth: scope.depth + 1 }, &mut part, goal)?;
        }
        let mut members = active.iter().peekable();
        let others: Vec<u32> =
            (0..state.len() as u32).filter(|i| members.next_if_eq(&i).is_none()).collect();
        state.apply(
            scope.search,
            &Move { variables: active.to_vec(), values: part.beta },
            &others,
            Reuse::Likely,
        )?;
        for (position, &i) in active.iter().enumerate() {
            (state.gradient[i as usize], state.drift[i as usize]) =
                (part.gradient[position], part.drift[position]);
        }
        Ok(())
    }

    /// Solves a block made of the last one's free variables and of the worst violators. Returns
    /// its variables, the newest first.
    fn solve_block(
        &mut self,
        scope: Scope<T>,
        state: &mut State,
        extremes: &[Extremes],
        last_block: &[u32],
        goal: f64,
        everything: &[u32],
    ) -> Result<Vec<u32>> {
        let most = knob("BM", 512.0) as usize;
        let mut kept: Vec<u32> =
            last_block.iter().copied().filter(|&i| state.is_free(i as usize)).collect();
        let in_use = last_block.iter().filter(|&&i| state.beta[i as usize] != 0.0).count();
        kept.truncate((most as f64 * knob("BK", 0.5)) as usize);
        let wanted = ((knob("BG", 1.0) * in_use as f64) as usize)
            .max(knob("BL", 64.0) as usize)
            .min(most - kept.len());
        let whole = state.len() <= knob("BW", 128.0) as usize;
        let variables = if whole {
            everything.to_vec()
        } else {
            select::choose(state, extremes, &kept, wanted, knob("BS", 0.0))
        };
        debug_assert!(variables.len() <= MAX_BLOCK);

        let mut block = state.part(&variables);
        let goal = (0.9 * goal).max(
            gap(extremes) / if variables.len() == state.len() { 1000.0 } else { knob("BR", 10.0) },
        );
        let max_steps =
            self.budget.steps_left().min(knob("BT", 8.0) as u64 * variables.len() as u64 + 200);
        let steps = self.workspace.solve(scope.search, &variables, &mut block, goal, max_steps)?;
        let moved = variables
            .iter()
            .zip(&block.beta)
            .filter(|&(&i, &beta)| state.beta[i as usize] != beta)
            .count();
        if moved == 0 {
            self.halt = Some(Status::Stalled);
        }
        let step = Move { variables, values: block.beta };
        self.drift += state.apply(scope.search, &step, everything, Reuse::Likely)?;
        self.budget.steps += steps;
        let values = step.variables.len().pow(2) + moved * state.len();
        self.effort += STEP_COST * (steps as f64) * (step.variables.len() + 100) as f64
            + values as f64 * scope.search.cost().min(30.0);
        if knob("TRACE", 0.0) > 2.0 {
            eprintln!(
                "   block {} of {} gap {:.4} moved {moved} steps {steps}",
                step.variables.len(),
                state.len(),
                gap(extremes)
            );
        }

        let mut sorted_kept = kept.clone();
        sorted_kept.sort_unstable();
        Ok(step
            .variables
            .into_iter()
            .filter(|i| sorted_kept.binary_search(i).is_err())
            .chain(kept)
            .collect())
    }

    /// Tries Newton once blocks have cost as much as it will, so it at most doubles the time.
    fn solve_free_if_due(
        &mut self,
        scope: Scope<T>,
        state: &mut State,
        everything: &[u32],
    ) -> Result<()> {
        if self.halt.is_some()
            || self.budget.steps < knob("NS", 8.0) as u64 * state.len() as u64
            || self.budget.steps_left() == 0
        {
            return Ok(());
        }
        let free = state.free();
        if self.effort >= newton::cost(free.len(), scope.exact.cost()) {
            self.solve_free(scope, state, free, everything)?;
        }
        Ok(())
    }

    /// Solves for the `free` variables exactly, if there aren't too many.
    pub fn solve_free(
        &mut self,
        scope: Scope<T>,
        state: &mut State,
        free: Vec<u32>,
        everything: &[u32],
    ) -> Result<()> {
        self.effort = 0.0;
        if !(2..=newton::MAX_FREE).contains(&free.len()) {
            return Ok(());
        }
        let job = self.matrices.job;
        let t = job.elapsed();
        let n = free.len();
        if let Some(values) = newton::solve(
            scope.exact,
            &free,
            &state.part(&free),
            knob("NR", 1.0) * self.relative_noise,
            job,
        )? {
            self.drift += state.apply(
                scope.search,
                &Move { variables: free, values },
                everything,
                Reuse::Likely,
            )?;
        }
        if knob("TRACE", 0.0) > 1.0 {
            eprintln!(
                "  newton {n} -> {} gap {:.4} steps {} took {:?}",
                state.free().len(),
                gap(&state.extremes()),
                self.budget.steps,
                job.elapsed() - t
            );
        }
        Ok(())
    }
}
