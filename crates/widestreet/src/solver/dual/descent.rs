//! Closing the gap in one precision.
//!
//! A large problem is solved on an *active set* (its free variables and a sample of violators)
//! until that set's gap has fallen well below the whole's; then all other gradients are updated
//! once, from the net change. An active set, or a small problem, is solved in *blocks* in the
//! same way. The descent stops when the gap, as this precision sees it, meets the goal.

use super::budget::Budget;
use super::smo::Workspace;
use super::state::{Extremes, Move, State, gap};
use super::{newton, subset};
use crate::Result;
use crate::kernel::{KernelMatrix, Matrices, Reuse, Rounding, Submatrix};
use crate::runtime::Status;
use crate::runtime::simd::Real;

/// A settled active set is solved until its gap has fallen by this factor, and a block by this one.
const SETTLED_REDUCTION: f64 = 500.0;
const BLOCK_REDUCTION: f64 = 30.0;
/// A block that is the whole problem goes further, as nothing outside it can undo its work.
const WHOLE_REDUCTION: f64 = 1000.0;
/// A block may take this many steps, and `STEPS_PER_VARIABLE` more for each variable.
const STEPS_PER_BLOCK: u64 = 200;
/// The rounding of a typical row is the median of this many.
const ROUNDING_SAMPLE: usize = 15;
/// SMO is grinding once it has taken this many steps for each variable.
const STEPS_PER_VARIABLE: u64 = 8;
/// A level gives up if it hasn't progressed in this many steps, and as many more as this for each
/// variable. One of few variables gives up after `MOST_PATIENCE` steps for each.
const PATIENCE: (u64, u64) = (3_000_000, 1000);
const MOST_PATIENCE: u64 = 10_000;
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
        let len = state.len() as u64;
        if gap < 0.5 * self.gap {
            (self.gap, self.steps) = (gap, steps);
        } else if steps - self.steps > (PATIENCE.0 + PATIENCE.1 * len).min(MOST_PATIENCE * len) {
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
        let mut sample: [_; ROUNDING_SAMPLE] =
            std::array::from_fn(|at| search.rounding((at * search.len() / ROUNDING_SAMPLE) as u32));
        sample.sort_unstable_by(|a, b| a.error.total_cmp(&b.error));
        let rounding = sample[ROUNDING_SAMPLE / 2];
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
            if active_goal > 0.0 || round % 32 == 31 {
                if scope.is_whole {
                    self.budget.note_violation(state.mean_violation(&extremes));
                }
                self.budget.show_progress(gap, self.matrices.job);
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
            if let Some((active, reduction)) = scope
                .is_whole
                .then(|| subset::active_set(scope.search, state, &extremes, round))
                .flatten()
            {
                // Once the other variables no longer widen the gap, the set can be taken further.
                let settled = gap <= 1.5 * active_goal;
                active_goal = goal.max(gap / if settled { SETTLED_REDUCTION } else { reduction });
                self.solve_active_set(scope, state, &active, active_goal)?;
            } else {
                let variables = subset::block(scope.search, state, &extremes, &last_block);
                self.solve_block(scope, state, &variables, gap, goal, &everything)?;
                last_block = variables;
                self.solve_free_if_due(scope, state, round, &everything)?;
            }
        }
        Ok(())
    }

    /// Rounding errors widen the true gap, and a second descent costs more than aiming lower.
    fn allow_for_noise(&self, state: &State, goal: f64) -> f64 {
        goal - (0.3 * self.rounding.error * state.drift.sqrt()).min(0.4 * goal)
    }

    /// The gap below which the descent would be chasing rounding errors. In `f32` it may go well
    /// inside their bound, since the true gradient is still to be had.
    fn resolution(&self, state: &State, extremes: &[Extremes]) -> f64 {
        let share = if T::IS_F32 { 0.03 } else { 0.5 };
        let size = extremes.iter().map(|group| group.middle().abs()).fold(0.0, f64::max);
        share * self.rounding.error * state.drift.sqrt() + 16.0 * f64::EPSILON * size
    }

    fn solve_active_set(
        &mut self,
        scope: Scope<T>,
        state: &mut State,
        active: &[u32],
        goal: f64,
    ) -> Result<()> {
        let mut part = state.part(active);
        {
            let search = &Submatrix::new(scope.search, active.to_vec(), self.matrices);
            let exact = &Submatrix::new(scope.exact, active.to_vec(), self.matrices);
            self.run(Scope { search, exact, is_whole: false }, &mut part, goal)?;
        }
        let (mut others, mut next) = (Vec::with_capacity(state.len() - active.len()), 0);
        for &member in active.iter().chain([&(state.len() as u32)]) {
            others.extend(next..member);
            next = member + 1;
        }
        let step = Move { variables: active, values: &part.beta };
        state.apply(scope.search, step, &others, Reuse::Likely)?;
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
        let reduction = if len == state.len() { WHOLE_REDUCTION } else { BLOCK_REDUCTION };
        let goal = (0.9 * goal).max(gap / reduction);
        let max_steps =
            self.budget.steps_left().min(STEPS_PER_VARIABLE * len as u64 + STEPS_PER_BLOCK);
        let steps = self.workspace.solve(scope.search, &variables, &mut block, goal, max_steps)?;
        let step = Move { variables: &variables, values: &block.beta };
        let moved = state.apply(scope.search, step, everything, Reuse::Likely)?;
        if moved == 0 {
            self.halt = Some(Status::Stalled);
        }
        self.budget.steps += steps;
        self.effort += STEP_COST * steps as f64 * (len + 100) as f64
            + (len * len + moved * state.len()) as f64 * scope.search.costs().value.min(30.0);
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
        let grinding = self.budget.steps >= STEPS_PER_VARIABLE * state.len() as u64;
        if !grinding || self.halt.is_some() || self.budget.steps_left() == 0 {
            return Ok(());
        }
        // Too many free variables take turns.
        let free = state.free();
        let turns = free.len().div_ceil(newton::MAX_FREE).max(1);
        let free = Vec::from_iter(free.into_iter().skip(round % turns).step_by(turns));
        let cost = newton::cost(free.len(), scope.exact.costs().value);
        if self.effort >= turns.pow(3) as f64 * self.budget.newton_delay * cost {
            let before = gap(&state.extremes());
            self.solve_free(scope, state, &free, everything)?;
            let did_well = 2.0 * gap(&state.extremes()) < before;
            let delay = self.budget.newton_delay * if did_well { 0.25 } else { 2.0 };
            self.budget.newton_delay = delay.clamp(0.05, 1.0);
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
        let (job, noise) = (self.matrices.job, self.rounding.error / self.rounding.magnitude);
        if let Some(values) = newton::solve(scope.exact, free, &state.part(free), noise, job)? {
            let step = Move { variables: free, values: &values };
            state.apply(scope.search, step, everything, Reuse::Likely)?;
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
