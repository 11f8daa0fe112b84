//! Closing the gap in one precision.
//!
//! A large problem is solved on an *active set* (its free variables and its worst violators)
//! until that set's gap has fallen well below the whole's; then all other gradients are updated
//! once, from the net change. An active set, or a small problem, is solved in *blocks* in the
//! same way. The descent stops when the gap, as this precision sees it, meets the goal.

use super::budget::Budget;
use super::smo::Workspace;
use super::solver::TINY;
use super::state::{Extremes, Move, State, gap};
use super::{Status, knob, newton, select};
use crate::Result;
use crate::kernel::{KernelMatrix, Matrices, Reuse, Rounding, Submatrix};
use crate::runtime::simd::Real;

/// A level gives up if it hasn't progressed in this many steps, and as many more as this for each
/// variable.
const PATIENCE: (u64, u64) = (3_000_000, 1000);
/// One variable's part in an SMO step is worth about this many multiply-adds.
const STEP_COST: f64 = 30.0;

/// A problem or an active set, in the searching precision and in full.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a, T> {
    pub search: &'a dyn KernelMatrix<T>,
    pub exact: &'a dyn KernelMatrix<f64>,
    pub is_whole: bool,
}

pub(super) struct Descent<'a, T> {
    matrices: Matrices<'a>,
    budget: &'a mut Budget,
    workspace: Workspace<T>,
    /// The rounding of a typical row.
    rounding: Rounding,
    /// The multiply-adds spent on blocks since the last Newton solve.
    effort: f64,
    /// Why the descent ended early.
    pub halt: Option<Status>,
}

/// Where a level last made progress: its gap halved, or its coefficients changed in size, as they
/// do for a long time when C is huge.
struct Milestone {
    gap: f64,
    size: f64,
    steps: u64,
}

impl Milestone {
    fn is_stuck(&mut self, state: &State, gap: f64, steps: u64) -> bool {
        if gap < 0.5 * self.gap {
            (self.gap, self.steps) = (gap, steps);
        } else if steps - self.steps > PATIENCE.0 + PATIENCE.1 * state.len() as u64 {
            let size: f64 = state.beta.iter().map(|beta| beta.abs()).sum();
            if (size - self.size).abs() <= 0.1 * size {
                return true;
            }
            (self.size, self.steps) = (size, steps);
        }
        false
    }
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
        let rounding = sample[sample.len() / 2];
        Ok(Self {
            matrices,
            budget,
            workspace: Workspace::new()?,
            rounding,
            effort: 0.0,
            halt: None,
        })
    }

    pub fn run(&mut self, scope: Scope<T>, state: &mut State, goal: f64) -> Result<()> {
        let everything = Vec::from_iter(0..state.len() as u32);
        let (mut last_block, mut active_goal) = (Vec::new(), 0.0);
        let mut milestone = Milestone { gap: f64::INFINITY, size: 0.0, steps: self.budget.steps };
        for round in 0.. {
            let extremes = state.extremes();
            let gap = gap(&extremes);
            let goal = if scope.is_whole { self.allow_for_noise(state, goal) } else { goal };
            let goal = goal.max(self.resolution(state, &extremes));
            if scope.is_whole && (active_goal > 0.0 || round % 32 == 31) {
                self.budget.show_progress(gap, state.mean_violation(&extremes), self.matrices.job);
            }
            if gap <= goal {
                break;
            }
            let stuck =
                milestone.is_stuck(state, gap, self.budget.steps).then_some(Status::Stalled);
            self.halt = self.halt.or(stuck).or(self.budget.exhausted(self.matrices.job));
            if self.halt.is_some() {
                break;
            }
            if let Some(active) =
                scope.is_whole.then(|| active_set(state, &extremes, round)).flatten()
            {
                let t = self.matrices.job.elapsed();
                // Once the other variables no longer widen the gap, the set can be taken further.
                let settled = gap <= knob("AT", 1.5) * active_goal;
                active_goal =
                    goal.max(gap / if settled { knob("AQ", 500.0) } else { knob("AR", 8.0) });
                self.solve_active_set(scope, state, &active, active_goal)?;
                if knob("TRACE", 0.0) > 0.0 {
                    eprintln!(
                        "n {} active {} gap {gap:.4} free {} sv {} steps {} t {t:?}",
                        state.len(),
                        active.len(),
                        state.free().len(),
                        state.beta.iter().filter(|&&b| b != 0.0).count(),
                        self.budget.steps
                    );
                }
            } else {
                let variables = next_block(scope.search, state, &extremes, &last_block);
                self.solve_block(scope, state, &variables, gap, goal, &everything)?;
                last_block = variables;
                self.solve_free_if_due(scope, state, round, &everything)?;
            }
        }
        Ok(())
    }

    /// Rounding errors widen the true gap, and a second descent costs more than aiming lower.
    fn allow_for_noise(&self, state: &State, goal: f64) -> f64 {
        goal - (knob("GN", 0.3) * self.rounding.as_target * state.drift.sqrt()).min(0.4 * goal)
    }

    /// The gap below which the descent would be chasing rounding errors. In `f32` it may go well
    /// inside their bound, since the true gradient is still to be had.
    fn resolution(&self, state: &State, extremes: &[Extremes]) -> f64 {
        let share = if T::IS_NARROW { 0.03 } else { 0.5 };
        let size = extremes.iter().map(|group| group.middle().abs()).fold(0.0, f64::max);
        share * self.rounding.as_target * state.drift.sqrt() + 16.0 * f64::EPSILON * size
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
        let t0 = job.elapsed();
        {
            let search = &Submatrix::new(scope.search, active.to_vec(), arena, job);
            let exact = &Submatrix::new(scope.exact, active.to_vec(), arena, job);
            self.run(Scope { search, exact, is_whole: false }, &mut part, goal)?;
        }
        let t1 = job.elapsed();
        let (mut others, mut next) = (Vec::with_capacity(state.len() - active.len()), 0);
        for &member in active.iter().chain([&(state.len() as u32)]) {
            others.extend(next..member);
            next = member + 1;
        }
        let step = Move { variables: active, values: &part.beta };
        let moved = state.apply(scope.search, step, &others, Reuse::Likely)?;
        if knob("TRACE", 0.0) > 0.0 {
            eprint!("moved {moved} inner {:?} outer {:?} ", t1 - t0, job.elapsed() - t1);
        }
        active.iter().zip(part.gradient).for_each(|(&i, g)| state.gradient[i as usize] = g);
        state.drift = state.drift.max(part.drift);
        Ok(())
    }

    fn solve_block(
        &mut self,
        scope: Scope<T>,
        state: &mut State,
        variables: &[u32],
        gap: f64,
        goal: f64,
        everything: &[u32],
    ) -> Result<()> {
        let mut variables = variables.to_vec();
        variables.sort_unstable();
        let (len, mut block) = (variables.len(), state.part(&variables));
        let reduction = if len == state.len() { 1000.0 } else { knob("BR", 30.0) };
        let goal = (0.9 * goal).max(gap / reduction);
        let max_steps = self.budget.steps_left().min(knob("BT", 8.0) as u64 * len as u64 + 200);
        let steps = self.workspace.solve(scope.search, &variables, &mut block, goal, max_steps)?;
        let step = Move { variables: &variables, values: &block.beta };
        let moved = state.apply(scope.search, step, everything, Reuse::Likely)?;
        if moved == 0 {
            self.halt = Some(Status::Stalled);
        }
        if knob("TRACE", 0.0) > 2.0 {
            eprintln!("   block {len} of {} gap {gap:.4} moved {moved} steps {steps}", state.len());
        }
        self.budget.steps += steps;
        self.effort += STEP_COST * steps as f64 * (len + 100) as f64
            + (len * len + moved * state.len()) as f64 * scope.search.cost().min(30.0);
        Ok(())
    }

    /// Tries Newton once blocks have cost as much as it will, or sooner if it did well last time.
    fn solve_free_if_due(
        &mut self,
        scope: Scope<T>,
        state: &mut State,
        round: usize,
        everything: &[u32],
    ) -> Result<()> {
        let grinding = self.budget.steps >= knob("NS", 8.0) as u64 * state.len() as u64;
        if !grinding || self.halt.is_some() || self.budget.steps_left() == 0 {
            return Ok(());
        }
        // Too many free variables take turns.
        let free = state.free();
        let turns = free.len().div_ceil(newton::MAX_FREE).max(1);
        let free = Vec::from_iter(free.into_iter().skip(round % turns).step_by(turns));
        let cost = newton::cost(free.len(), scope.exact.cost());
        if self.effort >= turns.pow(3) as f64 * self.budget.newton_delay * cost {
            let before = gap(&state.extremes());
            self.solve_free(scope, state, &free, everything)?;
            let did_well = knob("NG", 2.0) * gap(&state.extremes()) < before;
            let delay = self.budget.newton_delay * if did_well { 0.25 } else { 2.0 };
            self.budget.newton_delay = delay.clamp(knob("NL", 0.05), 1.0);
        }
        Ok(())
    }

    /// Solves for the `free` variables exactly.
    fn solve_free(
        &mut self,
        scope: Scope<T>,
        state: &mut State,
        free: &[u32],
        everything: &[u32],
    ) -> Result<()> {
        self.effort = 0.0;
        if free.len() < 2 {
            return Ok(());
        }
        let (job, noise) = (self.matrices.job, self.rounding.as_target / self.rounding.as_source);
        let t = job.elapsed();
        if let Some(values) = newton::solve(scope.exact, free, &state.part(free), noise, job)? {
            let step = Move { variables: free, values: &values };
            state.apply(scope.search, step, everything, Reuse::Likely)?;
        }
        if knob("TRACE", 0.0) > 1.0 {
            eprintln!(
                "  newton {} -> {} gap {:.4} steps {} took {:?}",
                free.len(),
                state.free().len(),
                gap(&state.extremes()),
                self.budget.steps,
                job.elapsed() - t
            );
        }
        Ok(())
    }

    /// Takes a tiny problem that has met `goal` to its exact optimum. Newton gets there once the
    /// right variables are free, and otherwise exposes the ones that must come or go.
    pub fn polish(&mut self, scope: Scope<T>, state: &mut State, goal: f64) -> Result<()> {
        let everything = Vec::from_iter(0..state.len() as u32);
        for _ in 0..4 {
            self.solve_free(scope, state, &state.free(), &everything)?;
            let extremes = state.extremes();
            let gap = gap(&extremes);
            let negligible = self.resolution(state, &extremes).max(1e-9 * goal);
            if gap <= negligible || self.budget.steps_left() == 0 {
                break;
            }
            self.solve_block(scope, state, &everything, gap, negligible, &everything)?;
        }
        self.halt = None;
        self.run(scope, state, goal)
    }
}

/// The variables to work on next, unless they would be most of the problem anyway.
fn active_set(state: &State, extremes: &[Extremes], round: usize) -> Option<Vec<u32>> {
    let least = knob("AM", 1500.0) as usize;
    if state.len() < knob("AX", 2.0) as usize * least + 1000 {
        return None;
    }
    let free = state.free();
    let support = state.beta.iter().filter(|&&beta| beta != 0.0).count();
    let wanted = least
        .max((knob("AF", 1.0) * free.len() as f64) as usize)
        .max((knob("AS", 0.5) * support as f64) as usize);
    (3 * (free.len() + wanted) <= 2 * state.len())
        .then(|| select::sample(state, extremes, &free, wanted, round))
}

/// The worst violators, followed by the newest free variables of the `last` block. Blocks start
/// small, so that few kernel rows go to waste, and grow with the support.
fn next_block<T: Real>(
    matrix: &dyn KernelMatrix<T>,
    state: &State,
    extremes: &[Extremes],
    last: &[u32],
) -> Vec<u32> {
    if state.len() <= TINY {
        return Vec::from_iter(0..state.len() as u32);
    }
    let most = knob("BM", 512.0) as usize;
    let free = last.iter().copied().filter(|&i| state.is_free(i as usize));
    let kept = Vec::from_iter(free.take((most as f64 * knob("BK", 0.75)) as usize));
    let support = last.iter().filter(|&&i| state.beta[i as usize] != 0.0).count();
    let least = (knob("BL", 48.0) as usize).max((matrix.overhead() / matrix.cost()) as usize);
    let wanted = least.max((knob("BG", 0.5) * support as f64) as usize).min(most - kept.len());
    let mut block = select::worst(state, extremes, &kept, wanted);
    block.extend(kept);
    block
}
