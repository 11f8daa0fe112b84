//! A proximal Newton method for the squared hinge loss with the penalty ‖w‖₁.
//!
//! Each step minimises the loss's quadratic model plus the penalty over a working set: the nonzero
//! weights, and the zero ones with the largest violations. It stops on the duality gap. The lower
//! bound comes from the duals, scaled down until the loss's slope in no weight exceeds its penalty.
//!
//! More weights than curved rows make a model singular, and slow to solve. So while too many zero
//! weights violate, the penalty is scaled up until few enough do, and then lowered: continuation.

mod columns;
mod hessian;
mod lasso;

pub(super) use self::columns::Columns;

use self::hessian::Hessian;
use self::lasso::{Lasso, LassoLimits, violation};
use super::blocks::{RowBlocks, RowSums};
use super::design::Design;
use super::direction::DirectionMethod;
use super::in_memory::InMemoryBlocks;
use super::line_search;
use super::operator::{Operator, add_parts};
use super::termination::{Bounds, Termination};
use super::tuning::{
    COLUMN_ACCURACY, COLUMN_ROUNDS, CONTINUATION_DECAY, CONTINUATION_SHARE, MIN_CANDIDATES,
    MIN_GROWTH, MIN_GROWTH_SHARE, SPARE_SHARE, WHOLE_HESSIAN_ACCURACY, WHOLE_HESSIAN_ROUNDS,
};
use crate::data::{add_scaled, dot};
use crate::error::Result;
use crate::runtime::{Job, SolverKind};

/// Where the loss's Hessian comes from.
pub(super) enum HessianSource {
    /// The blocks keep all of it.
    Blocks,
    DenseRows,
    Columns(Columns),
}

pub(super) struct ProximalNewton<'a> {
    pub design: &'a Design<'a>,
    pub blocks: InMemoryBlocks<'a>,
    pub source: &'a HessianSource,
    /// It tells the sizes of the features, if the blocks keep the Hessian.
    pub method: Option<&'a DirectionMethod>,
    /// The factor on each weight's size: 1, or 0 for a free intercept.
    pub penalties: Vec<f64>,
    pub job: &'a Job<'a>,
}

/// The weights of one step, each with its value, its slope in the loss and its penalty. The
/// constant's is the last.
struct QuadraticModel {
    working: Vec<usize>,
    weights: Vec<f64>,
    gradient: Vec<f64>,
    penalties: Vec<f64>,
}

impl QuadraticModel {
    fn new(
        working: Vec<usize>,
        penalties: Vec<f64>,
        point: &[f64],
        negative_gradient: &[f64],
    ) -> Self {
        let weights = working.iter().map(|&j| point[j]).collect();
        let gradient = working.iter().map(|&j| -negative_gradient[j]).collect();
        Self { working, weights, gradient, penalties }
    }
}

impl ProximalNewton<'_> {
    /// Goes on from `point` until the solve ends.
    pub fn solve(mut self, mut point: Vec<f64>, termination: &mut Termination) -> Result<()> {
        termination.hand_to(SolverKind::ProximalNewton);
        self.blocks.start(&point)?;
        let (mut step, mut penalty_scale) = (0.0, f64::INFINITY);
        loop {
            let sums = self.blocks.advance(step, f64::INFINITY)?;
            let bounds = self.bounds(&point, &sums, termination);
            termination.submit(&point, bounds, 0.0, || self.blocks.duals())?;
            if termination.is_done {
                return Ok(());
            }
            let working;
            (working, penalty_scale) = self.working_set(&point, &sums, penalty_scale);
            let penalties =
                Vec::from_iter(working.iter().map(|&j| penalty_scale * self.penalties[j]));
            let model = QuadraticModel::new(working, penalties, &point, &sums.negative_gradient);
            let changes = self.minimise(&model)?;
            let mut direction = vec![0.0; point.len()];
            model.working.iter().zip(&changes).for_each(|(&j, &change)| direction[j] = change);
            self.blocks.set_direction(&direction)?;
            let decrease;
            (step, decrease) = self.search(&model, &changes)?;
            add_scaled(&mut point, step, &direction);
            termination.count_step(if penalty_scale > 1.0 { f64::INFINITY } else { decrease });
        }
    }

    fn bounds(&self, point: &[f64], sums: &RowSums, termination: &Termination) -> Bounds {
        let sizes = point.iter().map(|weight| weight.abs());
        let objective =
            sizes.clone().zip(&self.penalties).map(|(w, factor)| w * factor).sum::<f64>()
                + sums.loss;
        let gap_of = |negative_gradient: &[f64]| {
            let slopes = negative_gradient
                .iter()
                .zip(&self.penalties)
                .map(|(negative_gradient, factor)| negative_gradient.abs() * factor);
            let (scale, last) = (1.0 / slopes.fold(1.0, f64::max), point.len() - 1);
            let mut gap = (1.0 - scale).powi(2) * sums.loss;
            for ((weight, negative_gradient), penalty) in
                point.iter().zip(negative_gradient).zip(&self.penalties)
            {
                gap += penalty * (weight.abs() - scale * negative_gradient * weight);
            }
            let imbalance =
                if self.design.has_free_intercept { scale * negative_gradient[last] } else { 0.0 };
            gap + termination.imbalance_cost(imbalance, point[last], objective)
        };
        let mut gap = gap_of(&sums.negative_gradient);
        // As in Newton's method, a huge feature's slope is known only to its rounding.
        if let Some(rounding) = self.method.map(|method| method.rounding(sums.squared_duals)) {
            let slopes = sums.negative_gradient.iter().zip(&rounding).zip(&self.penalties);
            let within = |((&negative_gradient, error), &most): ((&f64, &f64), &f64)| {
                negative_gradient
                    .clamp(-most, most)
                    .max(negative_gradient - error)
                    .min(negative_gradient + error)
            };
            let rounding_error: f64 = sizes.zip(&rounding).map(|(size, error)| size * error).sum();
            gap = gap.min(gap_of(&Vec::from_iter(slopes.map(within))) + rounding_error);
        }
        Bounds { objective, gap }
    }

    /// The weights to move, and the factor on their penalties, which falls from its `last` value to
    /// 1.
    fn working_set(&self, point: &[f64], sums: &RowSums, last: f64) -> (Vec<usize>, f64) {
        let (features, slope) = (0..point.len() - 1, |j: usize| sums.negative_gradient[j].abs());
        let mut working = Vec::from_iter(features.clone().filter(|&j| point[j] != 0.0));
        let mut candidates =
            Vec::from_iter(features.filter(|&j| slope(j) > 1.0 && point[j] == 0.0));
        let spare = (sums.curved_share * self.design.len() as f64) - working.len() as f64;
        let least = MIN_GROWTH_SHARE * working.len() as f64 + MIN_GROWTH;
        let room = working.len().max(MIN_CANDIDATES).min((SPARE_SHARE * spare).max(least) as usize);
        let mut penalty_scale = 1.0;
        if candidates.len() > room {
            candidates.select_nth_unstable_by(room, |&i, &j| slope(j).total_cmp(&slope(i)));
            penalty_scale = (CONTINUATION_SHARE * slope(candidates[room]))
                .min(CONTINUATION_DECAY * last)
                .max(1.0);
            candidates.truncate(room);
        }
        working.extend(candidates);
        working.sort_unstable();
        working.push(point.len() - 1);
        (working, penalty_scale)
    }

    /// The changes in the model's weights.
    fn minimise(&mut self, model: &QuadraticModel) -> Result<Vec<f64>> {
        let (QuadraticModel { working, weights, gradient, penalties }, design) =
            (model, self.design);
        let hessian = match self.source {
            HessianSource::Blocks => {
                let lower = self.blocks.hessian(&vec![0.0; design.dim() - 1])?;
                Hessian::from_triangle(design, lower, working, 2.0)
            }
            HessianSource::DenseRows => {
                Hessian::from_rows(design, &self.blocks.curved_terms(), working, 2.0, self.job)?
            }
            HessianSource::Columns(columns) => Hessian::from_columns(
                columns,
                &self.blocks.curved_terms(),
                design.len(),
                working,
                2.0,
            )?,
        };
        let (accuracy, max_rounds) = if let HessianSource::Blocks = self.source {
            (WHOLE_HESSIAN_ACCURACY, WHOLE_HESSIAN_ROUNDS)
        } else {
            (COLUMN_ACCURACY, COLUMN_ROUNDS)
        };
        let violations =
            (0..working.len()).map(|j| violation(weights[j], gradient[j], penalties[j]));
        let limits =
            LassoLimits { tolerance: accuracy * violations.fold(0.0, f64::max), max_rounds };
        Lasso::new(&hessian, weights.clone(), gradient.clone(), penalties.clone())
            .solve(limits, self.job)
    }

    /// The step to take along the `changes`, and about how much it lowers the objective.
    fn search(&self, model: &QuadraticModel, changes: &[f64]) -> Result<(f64, f64)> {
        let (QuadraticModel { weights, penalties, .. }, smooth) =
            (model, dot(&model.gradient, changes));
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
        // Only a step of 1 lands weights on zero, so then any descent will do. The slope only
        // rises, so its values at the ends of four quarters bound the change.
        let step = if moving.iter().all(|&j| changes[j] != -weights[j]) {
            line_search::search(initial, slopes)?
        } else if slopes(&[0.25, 0.5, 0.75, 1.0])?.iter().sum::<f64>() < 0.0 {
            1.0
        } else {
            line_search::search(initial, slopes)?.min(1.0)
        };
        Ok((step, -initial * step / 2.0))
    }
}

impl Design<'_> {
    /// The largest slope of the squared hinge loss in a penalised weight, where all those are zero.
    pub fn steepest_slope(&self, signs: &[f64], job: &Job) -> Result<f64> {
        let best_intercept = dot(&self.costs, signs) / self.costs.iter().sum::<f64>();
        let intercept = if self.has_free_intercept { best_intercept } else { 0.0 };
        let slopes =
            self.costs.iter().zip(signs).map(|(cost, sign)| 2.0 * cost * (sign - intercept));
        let (terms, mut negative_gradient) =
            (Vec::from_iter((0..).zip(slopes)), vec![0.0; self.dim()]);
        add_parts(&terms, &mut negative_gradient, self.row_work(), job, &|terms, sum| {
            self.add_rows(terms, sum)
        })?;
        let n_penalized = self.dim() - usize::from(self.has_free_intercept);
        Ok(negative_gradient[..n_penalized]
            .iter()
            .fold(0.0, |most, negative_gradient| negative_gradient.abs().max(most)))
    }
}
