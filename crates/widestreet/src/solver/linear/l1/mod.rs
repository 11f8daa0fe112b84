//! A proximal Newton method for the squared hinge loss with the penalty ‖w‖₁.
//!
//! Each step minimises the loss's quadratic model plus the penalty over a working set: the weights
//! that aren't zero, and the zeros that most want to move. The lower bound comes from the duals,
//! scaled down until no feature's pull exceeds its penalty.
//!
//! More weights than curved rows make a model singular, and slow to solve. So while too many zeros
//! want to move, the penalty is raised until few enough do.

mod columns;
mod hessian;
mod lasso;

pub(super) use self::columns::Columns;
use self::hessian::Hessian;
use self::lasso::{Effort, Lasso, violation};
use super::blocks::{RowBlocks, Sums};
use super::direction::Method;
use super::in_memory::InMemory;
use super::operator::add_parts;
use super::referee::{Bounds, Referee};
use super::{Design, Operator, Solution, line};
use crate::Result;
use crate::data::{add_scaled, dot};
use crate::runtime::Job;

/// The working set takes in as many zeros as there are other weights, and at least this many.
const MIN_ENTRANTS: usize = 1000;
/// But they take only this share of the curved rows that the others leave, or else grow the set by
/// this share and this number.
const SPARE_SHARE: f64 = 0.5;
const LEAST_GROWTH: (f64, f64) = (0.25, 16.0);
/// A raised penalty is this share of the first pull that is left out, and falls at least this fast.
const RAISE: f64 = 0.7;
const FALL: f64 = 0.8;
/// How far each model's violation must fall, and the most rounds to spend on it. With the whole
/// curvature at hand, a model is cheap to solve closely, next to a pass over the rows.
const WHOLE_EFFORT: (f64, usize) = (1e-4, 50);
const FACTORED_EFFORT: (f64, usize) = (0.1, 6);

/// Where the curvature comes from.
pub(super) enum Source {
    /// The blocks keep all of it.
    Blocks,
    DenseRows,
    Columns(Columns),
}

pub(super) struct ProximalNewton<'a> {
    pub design: &'a Design<'a>,
    pub blocks: InMemory<'a>,
    pub source: &'a Source,
    /// It tells the sizes of the features, if the blocks keep the curvature.
    pub method: Option<&'a Method>,
    /// The factor on each weight's size: 1, or 0 for a free intercept.
    pub penalties: Vec<f64>,
    pub job: &'a Job<'a>,
}

/// The weights of one step, each with its value, its slope in the loss and its penalty. The
/// constant's is the last.
struct Model {
    working: Vec<usize>,
    weights: Vec<f64>,
    gradient: Vec<f64>,
    penalties: Vec<f64>,
}

impl Model {
    fn new(working: Vec<usize>, penalties: Vec<f64>, point: &[f64], pull: &[f64]) -> Self {
        let weights = working.iter().map(|&j| point[j]).collect();
        let gradient = working.iter().map(|&j| -pull[j]).collect();
        Self { working, weights, gradient, penalties }
    }
}

impl ProximalNewton<'_> {
    /// Goes on from `point` until the referee is done, and keeps its choice in `best`.
    pub fn solve(
        mut self,
        mut point: Vec<f64>,
        best: &mut Solution,
        referee: &mut Referee,
    ) -> Result<()> {
        self.blocks.start(&point)?;
        let (mut step, mut raise) = (0.0, f64::INFINITY);
        loop {
            let sums = self.blocks.advance(step, f64::INFINITY)?;
            let bounds = self.bounds(&point, &sums, referee);
            if referee.judge(bounds, 0.0)? {
                best.point.clone_from(&point);
            }
            if referee.is_done {
                return Ok(());
            }
            let working;
            (working, raise) = self.working_set(&point, &sums, raise);
            let penalties = Vec::from_iter(working.iter().map(|&j| raise * self.penalties[j]));
            let model = Model::new(working, penalties, &point, &sums.pull);
            let changes = self.minimise(&model)?;
            let mut direction = vec![0.0; point.len()];
            model.working.iter().zip(&changes).for_each(|(&j, &change)| direction[j] = change);
            self.blocks.aim(&direction)?;
            let decrease;
            (step, decrease) = self.search(&model, &changes)?;
            add_scaled(&mut point, step, &direction);
            referee.count_step(if raise > 1.0 { f64::INFINITY } else { decrease });
        }
    }

    fn bounds(&self, point: &[f64], sums: &Sums, referee: &Referee) -> Bounds {
        let sizes = point.iter().map(|weight| weight.abs());
        let objective =
            sizes.clone().zip(&self.penalties).map(|(w, by)| w * by).sum::<f64>() + sums.loss;
        let gap_of = |pull: &[f64]| {
            let pulls = pull.iter().zip(&self.penalties).map(|(pull, by)| pull.abs() * by);
            let (scale, last) = (1.0 / pulls.fold(1.0, f64::max), point.len() - 1);
            let mut gap = (1.0 - scale).powi(2) * sums.loss;
            for ((weight, pull), penalty) in point.iter().zip(pull).zip(&self.penalties) {
                gap += penalty * (weight.abs() - scale * pull * weight);
            }
            let imbalance = if self.design.has_free_intercept { scale * pull[last] } else { 0.0 };
            gap + referee.imbalance_cost(imbalance, point[last], objective)
        };
        let mut gap = gap_of(&sums.pull);
        // As in Newton's method, a huge feature's pull is known only to its rounding.
        if let Some(rounding) = self.method.map(|method| method.rounding(sums.energy)) {
            let pulls = sums.pull.iter().zip(&rounding).zip(&self.penalties);
            let within = |((&pull, error), &most): ((&f64, &f64), &f64)| {
                pull.clamp(-most, most).max(pull - error).min(pull + error)
            };
            let doubt: f64 = sizes.zip(&rounding).map(|(size, error)| size * error).sum();
            gap = gap.min(gap_of(&Vec::from_iter(pulls.map(within))) + doubt);
        }
        Bounds { objective, gap }
    }

    /// The weights to move, and the factor on their penalties, which falls from its `last` value to 1.
    fn working_set(&self, point: &[f64], sums: &Sums, last: f64) -> (Vec<usize>, f64) {
        let (features, pull) = (0..point.len() - 1, |j: usize| sums.pull[j].abs());
        let mut working = Vec::from_iter(features.clone().filter(|&j| point[j] != 0.0));
        let mut entrants = Vec::from_iter(features.filter(|&j| pull(j) > 1.0 && point[j] == 0.0));
        let spare = (sums.curved_share * self.design.len() as f64) - working.len() as f64;
        let least = LEAST_GROWTH.0 * working.len() as f64 + LEAST_GROWTH.1;
        let room = working.len().max(MIN_ENTRANTS).min((SPARE_SHARE * spare).max(least) as usize);
        let mut raise = 1.0;
        if entrants.len() > room {
            entrants.select_nth_unstable_by(room, |&i, &j| pull(j).total_cmp(&pull(i)));
            raise = (RAISE * pull(entrants[room])).min(FALL * last).max(1.0);
            entrants.truncate(room);
        }
        working.extend(entrants);
        working.sort_unstable();
        working.push(point.len() - 1);
        (working, raise)
    }

    /// The changes in the model's weights.
    fn minimise(&mut self, model: &Model) -> Result<Vec<f64>> {
        let (Model { working, weights, gradient, penalties }, design) = (model, self.design);
        let hessian = match self.source {
            Source::Blocks => {
                let lower = self.blocks.curvature(&vec![0.0; design.span() - 1])?;
                Hessian::from_triangle(design, lower, working, 2.0)
            }
            Source::DenseRows => {
                Hessian::from_rows((design, &self.blocks.curved_terms()), working, 2.0, self.job)?
            }
            Source::Columns(columns) => {
                let rows = (&self.blocks.curved_terms()[..], design.len());
                Hessian::from_columns(columns, rows, working, 2.0)?
            }
        };
        let (accuracy, max_rounds) =
            if let Source::Blocks = self.source { WHOLE_EFFORT } else { FACTORED_EFFORT };
        let violations =
            (0..working.len()).map(|j| violation(weights[j], gradient[j], penalties[j]));
        let effort = Effort { tolerance: accuracy * violations.fold(0.0, f64::max), max_rounds };
        Lasso::new(&hessian, weights.clone(), gradient.clone(), penalties.clone())
            .solve(effort, self.job)
    }

    /// The step to take along the `changes`, and about how much it gains.
    fn search(&self, model: &Model, changes: &[f64]) -> Result<(f64, f64)> {
        let (Model { weights, penalties, .. }, smooth) = (model, dot(&model.gradient, changes));
        let moving: Vec<usize> = (0..changes.len()).filter(|&j| changes[j] != 0.0).collect();
        // The penalty's slope just short of a step, or just beyond it if that is zero.
        let penalty_slope = |step: f64| -> f64 {
            let slope = |&j: &usize| {
                let candidates =
                    [weights[j] + step * changes[j], if step > 0.0 { weights[j] } else { 0.0 }];
                let side = candidates.into_iter().find(|&side| side != 0.0).unwrap_or(changes[j]);
                penalties[j] * changes[j] * side.signum()
            };
            moving.iter().map(slope).sum()
        };
        let initial = smooth + penalty_slope(0.0);
        if initial >= 0.0 || initial.is_nan() {
            return Ok((0.0, 0.0));
        }
        let slopes = |steps: &[f64]| -> Result<Vec<f64>> {
            let rises = steps.iter().zip(self.blocks.slopes(steps)?);
            Ok(rises.map(|(&step, rise)| smooth + penalty_slope(step) + rise).collect())
        };
        // Only a step of 1 lands weights on zero, so then any descent will do. The slope only rises,
        // so its values at the ends of four quarters bound the change.
        let step = if moving.iter().all(|&j| changes[j] != -weights[j]) {
            line::search(initial, slopes)?
        } else if slopes(&[0.25, 0.5, 0.75, 1.0])?.iter().sum::<f64>() < 0.0 {
            1.0
        } else {
            line::search(initial, slopes)?.min(1.0)
        };
        Ok((step, -initial * step / 2.0))
    }
}

impl Design<'_> {
    /// The largest slope of the squared hinge loss in a penalised weight, where all those are zero.
    pub fn strongest_pull(&self, signs: &[f64], job: &Job) -> Result<f64> {
        let best_intercept = dot(&self.costs, signs) / self.costs.iter().sum::<f64>();
        let intercept = if self.has_free_intercept { best_intercept } else { 0.0 };
        let pulls =
            self.costs.iter().zip(signs).map(|(cost, sign)| 2.0 * cost * (sign - intercept));
        let (terms, mut pull) = (Vec::from_iter((0..).zip(pulls)), vec![0.0; self.span()]);
        add_parts(&terms, &mut pull, self.row_work(), job, &|terms, sum| {
            self.add_rows(terms, sum)
        })?;
        let n_penalized = self.span() - usize::from(self.has_free_intercept);
        Ok(pull[..n_penalized].iter().fold(0.0, |most, pull| pull.abs().max(most)))
    }
}
