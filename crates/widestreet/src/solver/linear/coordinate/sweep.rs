//! One pass of coordinate descent over the active rows.

use fearless_simd::dispatch;

use super::{BATCH, Descent};
use crate::Result;
use crate::data::Row;
use crate::solver::linear::{Loss, Problem};

/// Rows are fetched about this many values before they are read.
const VALUES_AHEAD: usize = 256;

/// What a pass met, before each row's step.
#[derive(Clone, Copy, Default)]
pub(super) struct Met {
    pub slack: f64,
    /// The largest.
    pub violation: f64,
    /// The rows, less the share of their classes that is set aside.
    pub visits: f64,
}

/// A row with all that its step needs. Rows come in random order, so a batch of these is looked up
/// at once, and no step waits for memory.
#[derive(Clone, Copy)]
pub(super) struct Visit<'a> {
    pub row: Row<'a>,
    pub position: usize,
    target: f64,
    pub cost: f64,
    /// The dual objective's curvature along the row, per unit of cost.
    curvature: f64,
    /// The first function's.
    dual: f64,
}

impl<'a> Descent<'a> {
    /// Visits the active rows in their order, and keeps those that aren't set aside.
    pub(super) fn sweep(&mut self) -> Result<Met> {
        let (design, Problem { loss, targets }) = (self.design, self.problem);
        let ahead = VALUES_AHEAD.div_ceil(design.row_size() + 16);
        let (mut met, mut n_kept) = (Met::default(), 0);
        let (mut visits, mut scratch) = (Vec::new(), vec![0.0; 4 * loss.width()]);
        for first in (0..self.active.len()).step_by(BATCH) {
            visits.clear();
            visits.extend(self.active[first..].iter().take(BATCH).map(|&position| {
                let position = position as usize;
                Visit {
                    row: design.row(position),
                    position,
                    target: targets[position],
                    cost: design.costs[position],
                    curvature: design.squared_norms[position]
                        + design.constant * self.intercept_rate,
                    dual: self.duals[position * loss.width()],
                }
            }));
            let later = |index: usize| visits[(index + ahead).min(visits.len() - 1)].row;
            // Each loss has its own loop, so that the short one keeps its numbers in registers.
            macro_rules! for_each_visit {
                (|$visit:ident, $later:ident| $step:expr) => {
                    dispatch!(design.level, _simd => for (index, $visit) in visits.iter().enumerate() {
                        let $later = later(index);
                        let violation = $step;
                        met.violation = if violation > met.violation { violation } else { met.violation };
                        self.active[n_kept] = $visit.position as u32;
                        n_kept += usize::from(violation >= -self.threshold);
                    })
                };
            }
            match loss {
                Loss::Band(band) => for_each_visit!(|visit, later| self.visit(
                    Loss::Band(band),
                    visit,
                    later,
                    &mut met
                )),
                Loss::Classes(_) => for_each_visit!(|visit, later| self.visit_classes(
                    visit,
                    later,
                    &mut scratch,
                    &mut met
                )),
            }
            self.job.checkpoint()?;
        }
        self.active.truncate(n_kept);
        Ok(met)
    }

    /// Gives a row its best dual, and returns the violation that it had. Meanwhile a `later` row is
    /// brought into the cache.
    #[inline(always)]
    fn visit(&mut self, loss: Loss, visit: &Visit, later: Row, met: &mut Met) -> f64 {
        let (&Visit { row, position, target, dual, .. }, mut new) = (visit, [0.0]);
        let intercept = self.design.constant * self.weights[self.weights.len() - 1];
        let residual = target - intercept - row.dot_and_prefetch(&self.weights, later);
        let violation = loss.violation(target, &[residual], &[dual]);
        met.visits += 1.0;
        if violation > 0.0 {
            met.slack += visit.step(loss, target, (&[residual], &[dual]), &mut new);
            self.duals[position] = new[0];
            let change = visit.cost * (new[0] - dual);
            row.add_to(change, &mut self.weights);
            self.follow((0, self.weights.len() - 1), target, change);
        }
        violation
    }

    /// Follows a `change` in cost·dual for a function with this aim, whose constant's weight is `at`.
    #[inline(always)]
    pub(super) fn follow(&mut self, (function, at): (usize, usize), aim: f64, change: f64) {
        self.weights[at] += self.intercept_rate * change;
        self.imbalances[function] += change;
        self.attainment += change * aim;
    }
}

impl Visit<'_> {
    /// Finds the row's best duals, and returns the slack of its present ones.
    #[inline(always)]
    pub fn step(&self, loss: Loss, target: f64, now: (&[f64], &[f64]), best: &mut [f64]) -> f64 {
        let ((residuals, duals), mut slack) = (now, [0.0]);
        let stiffness = self.cost * self.curvature;
        let sigma = if stiffness > 1e-100 { stiffness.recip() } else { 1e100 };
        loss.respond(sigma, &[target], duals, residuals, best);
        loss.assess(&[target], residuals, duals, &mut [0.0], &mut slack);
        self.cost * slack[0]
    }
}
