//! Novelty detection. Each β lies in [0, weight], and they add up to S = ν·Σweight.
//!
//! | frontier | p | decision value |
//! |---|---|---|
//! | hyperplane | 0 | Σβ·K(x, row) − ρ |
//! | ball | S·K(row, row)/2 | radius² − ‖x − centre‖², with the centre Σ(β/S)·row |
//!
//! The decision values of a small problem are small, so the tolerance shrinks with them.

use ndarray::{Array2, ArrayView1};

use super::{DualFunction, KernelSvm, rescaled};
use crate::error::{Error, Result};
use crate::estimator::origin::LocalOrigin;
use crate::estimator::tuning::MIN_NOVELTY_UNIT;
use crate::kernel::Kernel;
use crate::model::{Frontier, MachineParts};
use crate::solver::dual::{DualProblem, DualSolution, DualSolver, Start};

#[derive(Clone, Copy)]
pub(in crate::estimator) struct Novelty {
    pub nu: f64,
    pub frontier: Frontier,
}

impl Novelty {
    /// Solves the dual, and also gives the model's [offset](crate::NoveltyDetector::offset). A
    /// start that is a point has the coefficients of a fitted model.
    pub fn solve_dual(
        self,
        svm: &KernelSvm,
        weights: &[f64],
        solver: DualSolver,
        mut start: Start,
    ) -> Result<(DualFunction, f64)> {
        let (sum, matrices) = (self.nu * weights.iter().sum::<f64>(), solver.matrices);
        if let Start::Point(point) = start {
            let size = point.iter().sum();
            start = Start::Point(rescaled(point, size, sum));
        }
        let linear: Vec<f64> = match self.frontier {
            Frontier::Hyperplane => vec![0.0; weights.len()],
            Frontier::Ball => (0..weights.len() as u32)
                .map(|row| sum * matrices.in_f64.diagonal(row) / 2.0)
                .collect(),
        };
        // A table of kernel values with new rows lacks their K(x, x), so that goes into the intercept.
        let is_precomputed = *svm.kernel == Kernel::Precomputed;
        let constant = if is_precomputed { linear[0] } else { 0.0 };
        if is_precomputed && linear.iter().any(|p| (p - constant).abs() > 1e-6 * constant.abs()) {
            return Err(Error::Unsupported(
                "a ball needs K(x, x) for each new row, so a precomputed kernel must have a constant \
                 diagonal; normalise it, or use a custom kernel",
            ));
        }
        let problem = DualProblem::new(linear, weights.iter().map(|&weight| (0.0, weight)), sum);
        // ρ, or S·radius²/2.
        let size = |solution: &DualSolution| match self.frontier {
            Frontier::Hyperplane => -solution.multipliers[0],
            Frontier::Ball => solution.multipliers[0] + solution.squared_norm / (2.0 * sum),
        };
        let min_unit = MIN_NOVELTY_UNIT * sum * matrices.typical_diagonal();
        let unit = |solution: &DualSolution| size(solution).abs().max(min_unit).min(1.0);
        let solution = solver.solve_in_units(&problem, start, unit)?;

        let (scale, offset) = match self.frontier {
            Frontier::Hyperplane => (1.0, size(&solution)),
            Frontier::Ball => (1.0 / sum, -2.0 * size(&solution) / sum),
        };
        // Rows on the frontier lie within the gap of it, and there may be many copies of one. It
        // moves out by that much, so that they count as inside and at most ν of the weight is outside.
        let magnitude = solution.multipliers[0].abs() + solution.squared_norm.abs() / sum;
        let allowance =
            solution.report.gap.min(svm.stopping.kkt_tol()) + 16.0 * f64::EPSILON * magnitude;
        let intercept = scale * (solution.multipliers[0] - constant + allowance);
        let coefficients = solution.beta.iter().map(|beta| scale * beta).collect();
        Ok((DualFunction { coefficients, intercept, scale, problem, solution }, offset))
    }

    /// Completes the `parts` of a ball that were moved back from `origin`, where it had this
    /// `intercept`: its weights become its centre. Returns its offset.
    pub fn move_ball_back(parts: &mut MachineParts, origin: &LocalOrigin, intercept: f64) -> f64 {
        let centre = parts.weights.as_mut().expect("parts that were moved back have weights");
        let squared_norm = |centre: &Array2<f64>| centre.iter().map(|at| at * at).sum::<f64>();
        let squared_radius = 2.0 * intercept + squared_norm(centre);
        *centre += &ArrayView1::from(&origin.0);
        // The rows on the frontier stay inside, though the centre is rounded.
        let radius = squared_radius.max(0.0).sqrt() + f64::EPSILON * squared_norm(centre).sqrt();
        parts.intercepts[0] = (radius * radius - squared_norm(centre)) / 2.0;
        -radius * radius
    }
}
