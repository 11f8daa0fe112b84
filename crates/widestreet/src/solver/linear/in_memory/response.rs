//! How the duals follow their residuals, and what that comes to.

use fearless_simd::dispatch;

use super::{Block, InMemory, VALUE_WORK, keep, weigh};
use crate::Result;
use crate::data::{add_scaled, dot};
use crate::solver::linear::design::Term;
use crate::solver::linear::operator::part_length;
use crate::solver::linear::{Loss, Problem, Sums};

/// One thread's sums over consecutive blocks.
#[derive(Default)]
struct Response {
    sums: Sums,
    curved: Vec<u32>,
}

/// Room for one block's work.
#[derive(Default)]
struct Scratch {
    /// What each dual adds to the pull.
    steps: Vec<f64>,
    values: Vec<f64>,
    slacks: Vec<f64>,
    terms: Vec<Term>,
}

impl InMemory<'_> {
    /// Moves a `step` and lets the duals respond. The pull is that of their changes, unless it starts
    /// `afresh`.
    pub(super) fn respond(&mut self, step: f64, afresh: bool) -> Result<Sums> {
        let (design, problem, sigma, job) = (self.design, self.problem, self.sigma, self.job);
        let (width, span) = (problem.loss.width(), design.span());
        let reading = design.row_work() * if afresh { 0.5 } else { 0.25 };
        let work = self.work(4.0 * VALUE_WORK + reading);
        let length = part_length(self.blocks.len(), width * span, work / self.blocks.len() as f64);
        let responses = job.map(self.blocks.chunks_mut(length), work, |blocks| {
            let (mut response, mut scratch) = (Response::default(), Scratch::default());
            response.sums.pull = vec![0.0; width * span];
            for block in blocks {
                let (first, costs) = (block.rows.start as u32, &design.costs()[block.rows.clone()]);
                let targets = &problem.targets[block.rows.clone()];
                scratch.steps.clear();
                scratch.steps.extend(block.duals.iter().map(|&old| if afresh { 0.0 } else { old }));
                dispatch!(design.level(), _simd => {
                    add_scaled(&mut block.residuals, -step, &block.changes);
                    let problem = Problem { targets, ..problem };
                    block.respond(problem, (costs, sigma), &mut scratch, &mut response);
                });
                for (function, pull) in response.sums.pull.chunks_exact_mut(span).enumerate() {
                    let Scratch { steps, terms, .. } = &mut scratch;
                    let term = |(row, cost): (usize, &f64)| {
                        let step = steps[row * width + function];
                        ((first + row as u32, cost * step), step != 0.0)
                    };
                    terms.clear();
                    keep(costs.iter().enumerate().map(term), costs.len(), terms);
                    design.add_rows(terms, pull)?;
                }
                job.checkpoint()?;
            }
            Ok(response)
        })?;

        self.curved.clear();
        responses.iter().for_each(|response| self.curved.extend(&response.curved));
        let add = |mut all: Response, Response { sums, .. }| {
            add_scaled(&mut all.sums.pull, 1.0, &sums.pull);
            all.sums.loss += sums.loss;
            all.sums.slack += sums.slack;
            all.sums.movement += sums.movement;
            all.sums.energy += sums.energy;
            all.sums.scatter += sums.scatter;
            all
        };
        let Response { sums, .. } = responses.into_iter().reduce(add).unwrap_or_default();
        let curved_share = self.curved.len() as f64 / design.n_rows() as f64;
        Ok(Sums { curved_share, ..sums })
    }
}

impl Block {
    /// Takes the scratch's `steps` from the new duals, and adds all but the pull to the `response`.
    #[inline(always)]
    fn respond(
        &mut self,
        Problem { loss, targets }: Problem,
        (costs, sigma): (&[f64], f64),
        Scratch { steps, values, slacks, .. }: &mut Scratch,
        Response { sums, curved }: &mut Response,
    ) {
        let Self { residuals, duals, anchors, rows, .. } = self;
        loss.respond(sigma, targets, anchors, residuals, duals);
        steps.iter_mut().zip(&*duals).for_each(|(old, new)| *old = new - *old);

        values.resize(duals.len(), 0.0);
        slacks.resize(costs.len(), 0.0);
        loss.assess(targets, residuals, duals, values, slacks);
        sums.loss += dot(costs, values);
        sums.slack += dot(costs, slacks);
        sums.scatter += dot(residuals, residuals);
        sums.energy += weigh(costs, duals.iter().map(|dual| dual * dual), values);
        let moves = duals.iter().zip(&*anchors).map(|(dual, anchor)| (dual - anchor).powi(2));
        sums.movement += weigh(costs, moves, values);

        // Marks are quicker to find in vectors first.
        match loss {
            Loss::Band(_) => {
                for ((mark, &dual), &target) in values.iter_mut().zip(&*duals).zip(targets) {
                    *mark = f64::from(loss.is_free(target, 0, dual));
                }
            }
            Loss::Classes(k) => {
                for ((mark, duals), &target) in values.iter_mut().zip(duals.chunks(k)).zip(targets)
                {
                    // Duals with a fixed sum move only in pairs.
                    let free = (0..k).filter(|&j| loss.is_free(target, j, duals[j]));
                    *mark = f64::from(free.count() > 1);
                }
            }
        }
        let marks = values[..costs.len()].iter().map(|mark| mark.to_bits() != 0);
        keep((rows.start as u32..).zip(marks), costs.len(), curved);
    }
}
