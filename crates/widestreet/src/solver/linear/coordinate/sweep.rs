//! One sweep of coordinate descent over the active rows.

use fearless_simd::dispatch;

use super::CoordinateDescent;
use crate::data::Row;
use crate::error::Result;
use crate::solver::linear::loss::Loss;
use crate::solver::linear::problem::LinearProblem;
use crate::solver::linear::tuning::{SWEEP_BATCH, VALUES_AHEAD};

/// Totals over a sweep, each row's part taken before its step.
#[derive(Clone, Copy, Default)]
pub(super) struct SweepTotals {
    pub complementarity: f64,
    /// The largest KKT violation.
    pub violation: f64,
    /// The rows visited, each counted by the share of its classes that is active.
    pub rows: f64,
}

/// A row with all that its step needs. Rows come in random order, so a batch of these is looked up
/// at once, and no step waits for memory.
#[derive(Clone, Copy)]
pub(super) struct RowVisit<'a> {
    pub row: Row<'a>,
    pub position: usize,
    target: f64,
    pub cost: f64,
    /// The dual objective's curvature along the row, per unit of cost.
    curvature: f64,
    /// The first function's.
    dual: f64,
}

impl<'a> CoordinateDescent<'a> {
    /// Visits the active rows in their order, and keeps those that aren't shrunk away.
    pub(super) fn sweep(&mut self) -> Result<SweepTotals> {
        let (design, LinearProblem { loss, targets }) = (self.design, self.problem);
        let ahead = VALUES_AHEAD.div_ceil(design.row_size() + 16);
        let (mut totals, mut n_kept) = (SweepTotals::default(), 0);
        let (mut visits, mut scratch) = (Vec::new(), vec![0.0; 4 * loss.n_functions()]);
        for first in (0..self.active.len()).step_by(SWEEP_BATCH) {
            visits.clear();
            visits.extend(self.active[first..].iter().take(SWEEP_BATCH).map(|&position| {
                let position = position as usize;
                RowVisit {
                    row: design.row(position),
                    position,
                    target: targets[position],
                    cost: design.costs[position],
                    curvature: design.squared_norms[position]
                        + design.constant * self.intercept_rate,
                    dual: self.duals[position * loss.n_functions()],
                }
            }));
            let later = |index: usize| visits[(index + ahead).min(visits.len() - 1)].row;
            // Each loss has its own loop, so that the short one keeps its numbers in registers.
            macro_rules! for_each_visit {
                (|$visit:ident, $later:ident| $step:expr) => {
                    dispatch!(design.level, _simd => for (index, $visit) in visits.iter().enumerate() {
                        let $later = later(index);
                        let violation = $step;
                        totals.violation = if violation > totals.violation { violation } else { totals.violation };
                        self.active[n_kept] = $visit.position as u32;
                        n_kept += usize::from(violation >= -self.threshold);
                    })
                };
            }
            match loss {
                Loss::Scalar(scalar) => for_each_visit!(|visit, later| self.visit(
                    Loss::Scalar(scalar),
                    visit,
                    later,
                    &mut totals
                )),
                Loss::CrammerSinger(_) => for_each_visit!(|visit, later| self.visit_classes(
                    visit,
                    later,
                    &mut scratch,
                    &mut totals
                )),
            }
            self.job.checkpoint()?;
        }
        self.active.truncate(n_kept);
        Ok(totals)
    }

    /// Gives a row its best dual, and returns the violation that it had. Meanwhile a `later` row is
    /// prefetched.
    #[inline(always)]
    fn visit(&mut self, loss: Loss, visit: &RowVisit, later: Row, totals: &mut SweepTotals) -> f64 {
        let (&RowVisit { row, position, target, dual, .. }, mut new) = (visit, [0.0]);
        let intercept = self.design.constant * self.weights[self.weights.len() - 1];
        let residual = target - intercept - row.dot_and_prefetch(&self.weights, later);
        let violation = loss.violation(target, &[residual], &[dual]);
        totals.rows += 1.0;
        if violation > 0.0 {
            totals.complementarity += visit.step(loss, target, &[residual], &[dual], &mut new);
            self.duals[position] = new[0];
            let change = visit.cost * (new[0] - dual);
            row.add_to(change, &mut self.weights);
            self.record_change(0, self.weights.len() - 1, target, change);
        }
        violation
    }

    /// Accounts for a `change` in cost·dual of a function, whose constant's weight is at index
    /// `at`.
    #[inline(always)]
    pub(super) fn record_change(&mut self, function: usize, at: usize, target: f64, change: f64) {
        self.weights[at] += self.intercept_rate * change;
        self.imbalances[function] += change;
        self.linear_term += change * target;
    }
}

impl RowVisit<'_> {
    /// Finds the row's best duals, and returns the complementarity of its present ones.
    #[inline(always)]
    pub fn step(
        &self,
        loss: Loss,
        target: f64,
        residuals: &[f64],
        duals: &[f64],
        best: &mut [f64],
    ) -> f64 {
        let mut complementarity = [0.0];
        let stiffness = self.cost * self.curvature;
        let sigma = if stiffness > 1e-100 { stiffness.recip() } else { 1e100 };
        loss.prox(sigma, &[target], duals, residuals, best);
        loss.evaluate(&[target], residuals, duals, &mut [0.0], &mut complementarity);
        self.cost * complementarity[0]
    }
}
