//! The widest street between two classes. With y = −1 for the first class and +1 for the second,
//! each row's β lies between 0 and y times its bound:
//!
//! | margin | p | bound | sums |
//! |---|---|---|---|
//! | C | y | C·weight | Σβ = 0 |
//! | ν | 0 | weight | Σβ = y·ν·Σweight/2 in each class |
//! | hard | 0 | none | Σβ = y in each class |
//!
//! The last two find the nearest points of the classes' (reduced) hulls, and are rescaled so that
//! the street's edges lie at ±1.

use super::{Grouped, Margin};
use crate::solver::dual::{DualProblem, DualSolution, DualSolver, Start};
use crate::{Error, Report, Result, Status};

/// A street whose half width is below this share of the kernel's scale is lost in rounding.
const MIN_WIDTH: f64 = 1e-11;
/// With ν, the tolerance shrinks with the half width. But if no street has emerged from the gap
/// once the tolerance has shrunk to this share of one row's pull, the solve has stalled.
const MIN_UNIT: f64 = 1e-2;

/// The rows of two classes, the first class first.
#[derive(Clone)]
pub(super) struct Pair {
    pub margin: Margin,
    pub n_first: usize,
    /// Sample and class weights together. A row with none is only carried along.
    pub weights: Vec<f64>,
}

/// The decision function scale·Σβ·K(x, row) + intercept.
pub(super) struct Street {
    pub solution: DualSolution,
    pub problem: DualProblem,
    /// For ν, also the C that gives the same street.
    pub scale: f64,
    pub intercept: f64,
    pub report: Report,
}

impl Street {
    pub fn coefficients(&self) -> impl Iterator<Item = f64> {
        self.solution.beta.iter().map(|beta| self.scale * beta)
    }

    /// The decision values of the pair's rows, and how the solve ended.
    pub fn outcome(&self) -> (Vec<f64>, Status) {
        let fitted = self.problem.linear.iter().zip(&self.solution.gradient).map(|(p, g)| p - g);
        (fitted.map(|value| self.scale * value + self.intercept).collect(), self.report.status)
    }
}

impl Pair {
    /// Two classes of a sample, with a factor on the weights of each.
    pub fn new(
        grouped: &Grouped,
        (first, second): (usize, usize),
        margin: Margin,
        factors: [f64; 2],
    ) -> Self {
        let weights = [first, second].into_iter().zip(factors).flat_map(|(class, factor)| {
            let weights = &grouped.sample.weights[grouped.ranges[class].clone()];
            weights.iter().map(move |weight| factor * weight)
        });
        Self { margin, n_first: grouped.ranges[first].len(), weights: weights.collect() }
    }

    pub fn sign(&self, row: usize) -> f64 {
        if row < self.n_first { -1.0 } else { 1.0 }
    }

    /// The size of each class's sum, where it is fixed.
    pub fn class_sum(&self) -> Option<f64> {
        match self.margin {
            Margin::C(f64::INFINITY) => Some(1.0),
            Margin::C(_) => None,
            Margin::Nu(nu) => {
                let (first, second) = self.weights.split_at(self.n_first);
                let [first, second] = [first, second].map(|class| class.iter().sum::<f64>());
                // A fold may have too little of one class for the ν that suits the whole.
                Some((nu * (first + second) / 2.0).min(first).min(second))
            }
        }
    }

    /// Turns the coefficients of a fitted model into a starting β.
    pub fn rescale_start(&self, mut coefficients: Vec<f64>) -> Vec<f64> {
        let size = coefficients.iter().map(|value| value.abs()).sum::<f64>() / 2.0;
        if let Some(sum) = self.class_sum().filter(|_| size > 0.0) {
            coefficients.iter_mut().for_each(|value| *value *= sum / size);
        }
        coefficients
    }

    pub fn solve(&self, solver: DualSolver, start: Start) -> Result<Street> {
        let c = if let Margin::C(c) = self.margin { c } else { 1.0 };
        let bounds = self.weights.iter().enumerate().map(|(row, &weight)| {
            let bound = if weight > 0.0 { self.sign(row) * c * weight } else { 0.0 };
            (bound.min(0.0), bound.max(0.0))
        });
        let Some(sum) = self.class_sum() else {
            let problem = DualProblem::new(
                (0..self.weights.len()).map(|row| self.sign(row)).collect(),
                bounds,
                0.0,
            );
            let solution = solver.solve(&problem, start)?;
            let (intercept, report) = (solution.multipliers[0], solution.report);
            return Ok(Street { solution, problem, scale: 1.0, intercept, report });
        };
        let problem = DualProblem::new(vec![0.0; self.weights.len()], bounds, 0.0)
            .with_opposite_sums(self.n_first, -sum);
        let diagonal = solver.matrices.typical_diagonal();
        let mean_weight = self.weights.iter().sum::<f64>() / self.weights.len() as f64;
        let (min_width, min_unit) = (MIN_WIDTH * sum * diagonal, MIN_UNIT * mean_weight * diagonal);
        let half_width =
            |solution: &DualSolution| (solution.multipliers[0] - solution.multipliers[1]) / 2.0;
        // ‖w‖²/(2·sum) is the mean depth of the rows in use, which no half width can be below.
        let vanished = |solution: &DualSolution| {
            half_width(solution).max(solution.report.objective / sum) <= min_width
        };
        let hard = c.is_infinite();
        let unit = |solution: &DualSolution| match half_width(solution) {
            _ if vanished(solution) => f64::INFINITY,
            // The two classes' violations add up.
            width if hard => width / 2.0,
            width if width > solution.report.gap => width.min(1.0),
            width => width.max(min_unit).min(1.0),
        };
        let solution = solver.solve_in_units(&problem, start, unit)?;

        let mut report = solution.report;
        let width = half_width(&solution);
        if hard && (vanished(&solution) || report.status == Status::Stalled && report.gap > width) {
            return Err(Error::NotSeparable);
        }
        // An indefinite kernel can make the width negative, and dividing by it restores the signs.
        let divisor = if width < -report.gap { width } else { width.abs() };
        let scale = if width.abs() > min_width { 1.0 / divisor } else { 1.0 };
        if width <= min_width.max(report.gap) && report.status == Status::Converged {
            report.status = Status::Stalled;
        }
        if hard {
            report.objective = scale * (scale * report.objective - 2.0);
            report.gap *= 2.0 * scale;
        }
        let intercept = scale * solution.multipliers[0].midpoint(solution.multipliers[1]);
        Ok(Street { solution, problem, scale, intercept, report })
    }
}
