//! Novelty detection. Each β lies in [0, weight], and they add up to S = ν·Σweight.
//!
//! | frontier | p | decision value |
//! |---|---|---|
//! | hyperplane | 0 | Σβ·K(x, row) − ρ |
//! | ball | S·K(row, row)/2 | radius² − ‖x − centre‖², with the centre Σ(β/S)·row |
//!
//! The decision values of a small problem are small, so the tolerance shrinks with them.

use ndarray::{Array2, ArrayView1};

use super::fit::{Function, check_nu, starting_coefficients};
use super::prediction::is_surely_positive;
use super::{FitOptions, Machine, MachineParts};
use crate::error::{check_count, require};
use crate::kernel::Matrices;
use crate::linear::Origin;
use crate::runtime::Job;
use crate::solver::dual::{DualProblem, DualSolution, DualSolver, Start};
use crate::{Context, Error, Features, Kernel, Result, Stopping};

/// The tolerance shrinks with the decision values, down to this share of their greatest size.
const MIN_UNIT: f64 = 1e-4;

/// The settings of a novelty detector, which learns where the data lies from rows without labels.
///
/// ```
/// use ndarray::array;
/// use widestreet::OneClass;
///
/// let normal = array![[1.0], [1.2], [1.4], [1.6], [1.8], [2.0]];
/// let model = OneClass { nu: 0.1, ..OneClass::default() }.fit(&normal)?;
/// assert_eq!(model.predict(&normal)?, [true; 6]);
/// assert_eq!(model.predict(&array![[9.0]])?, [false]);
/// # Ok::<(), widestreet::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct OneClass {
    /// At most this share of the weight falls outside the frontier; 0.5 by default.
    pub nu: f64,
    /// The shape of the frontier in the kernel's feature space.
    pub frontier: Frontier,
    /// The default is RBF.
    pub kernel: Kernel,
    /// When to stop.
    pub stopping: Stopping,
}

/// The shape of a novelty detector's frontier. The two agree where K(x, x) is constant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Frontier {
    /// The hyperplane farthest from the origin: the one-class SVM.
    #[default]
    Hyperplane,
    /// The smallest ball: support vector data description (SVDD).
    Ball,
}

impl Default for OneClass {
    fn default() -> Self {
        Self {
            nu: 0.5,
            frontier: Frontier::default(),
            kernel: Kernel::default(),
            stopping: Stopping::default(),
        }
    }
}

impl OneClass {
    /// Fits a frontier around the rows of `x`.
    pub fn fit<'x>(&self, x: impl Into<Features<'x>>) -> Result<NoveltyDetector> {
        self.fit_with(x, &FitOptions::default())
    }

    /// [`fit`](Self::fit) with weights, a subset of the rows, a starting point or a context.
    pub fn fit_with<'x>(
        &self,
        x: impl Into<Features<'x>>,
        options: &FitOptions,
    ) -> Result<NoveltyDetector> {
        self.fit_features(x.into(), options)
    }

    fn fit_features(&self, x: Features, options: &FitOptions) -> Result<NoveltyDetector> {
        check_nu(self.nu)?;
        let sample = options.sample(x, &self.kernel, &self.stopping)?;
        let refit = |x: Features, options: &FitOptions| self.fit_features(x, options);
        if self.frontier == Frontier::Ball
            && let Some((near, origin)) =
                options.fit_around_origin((&self.kernel, &sample, 1), refit)?
        {
            return near.moved_back(&origin, &x);
        }
        let start = starting_coefficients(options.start, &sample);
        let solve = |matrices: Matrices| Ok(vec![self.solve(matrices, &sample.weights, start)?]);
        let (parts, offset) = options.fit_functions(&self.kernel, &sample, solve)?.remove(0);
        Ok(NoveltyDetector {
            settings: self.clone(),
            offset,
            machine: Machine::new(&self.kernel, parts, &[]),
        })
    }

    /// Returns the function and the offset.
    fn solve(
        &self,
        matrices: Matrices,
        weights: &[f64],
        mut start: Vec<f64>,
    ) -> Result<(Function, f64)> {
        let sum = self.nu * weights.iter().sum::<f64>();
        let start_sum: f64 = start.iter().sum();
        if start_sum > 0.0 {
            start.iter_mut().for_each(|beta| *beta *= sum / start_sum);
        }
        let linear: Vec<f64> = match self.frontier {
            Frontier::Hyperplane => vec![0.0; weights.len()],
            Frontier::Ball => (0..weights.len() as u32)
                .map(|row| sum * matrices.in_f64.diagonal(row) / 2.0)
                .collect(),
        };
        // A table of kernel values with new rows doesn't hold their K(x, x), so it must be known.
        let folded = if matches!(self.kernel, Kernel::Precomputed) { linear[0] } else { 0.0 };
        if matches!(self.kernel, Kernel::Precomputed)
            && linear.iter().any(|p| (p - folded).abs() > 1e-6 * folded.abs())
        {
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
        let min_unit = MIN_UNIT * sum * matrices.typical_diagonal();
        let unit = |solution: &DualSolution| size(solution).abs().max(min_unit).min(1.0);
        let solution = DualSolver::new(matrices, self.stopping, 1.0).solve_in_units(
            &problem,
            Start::Point(start),
            unit,
        )?;

        let (scale, offset) = match self.frontier {
            Frontier::Hyperplane => (1.0, size(&solution)),
            Frontier::Ball => (1.0 / sum, -2.0 * size(&solution) / sum),
        };
        let terms = solution.multipliers[0].abs() + solution.squared_norm.abs() / sum;
        // Rows on the frontier lie within the gap of it, and there may be many copies of one. It
        // moves out by that much, so that they count as inside and at most ν of the weight is outside.
        let allowance = solution.report.gap.min(self.stopping.tol) + 16.0 * f64::EPSILON * terms;
        let coefficients = (0..).zip(solution.beta.iter().map(|beta| scale * beta));
        Ok((
            Function::new(
                coefficients,
                scale * (solution.multipliers[0] - folded + allowance),
                solution.report,
            ),
            offset,
        ))
    }
}

/// A fitted [`OneClass`].
#[derive(Clone, Debug)]
pub struct NoveltyDetector {
    pub(super) settings: OneClass,
    offset: f64,
    pub(super) machine: Machine,
}

impl NoveltyDetector {
    /// Restores a detector, and refuses parts that don't fit together.
    pub fn from_parts(settings: OneClass, offset: f64, parts: MachineParts) -> Result<Self> {
        require(offset.is_finite(), "its offset is not finite")?;
        Ok(Self { machine: Machine::new(&settings.kernel, parts, &[]).check()?, settings, offset })
    }

    /// The settings that it was fitted with.
    pub fn settings(&self) -> &OneClass {
        &self.settings
    }

    /// Its support vectors, coefficients and report. With f its function, a ball's decision value
    /// is 2·f(x) − K(x, x). Far from zero those two cancel, so there a linear kernel's ball keeps its
    /// centre as its [weights](MachineParts::weights), and measures from that.
    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// A decision value plus this is a score that doesn't depend on where the frontier lies: ρ for
    /// a hyperplane, and −radius² for a ball.
    pub fn offset(&self) -> f64 {
        self.offset
    }

    /// Whether each row lies inside the frontier.
    pub fn predict<'x>(&self, x: impl Into<Features<'x>>) -> Result<Vec<bool>> {
        self.predict_with(x, &Context::default())
    }

    /// [`predict`](Self::predict) in a given context.
    pub fn predict_with<'x>(
        &self,
        x: impl Into<Features<'x>>,
        context: &Context,
    ) -> Result<Vec<bool>> {
        self.inside(x.into(), context)
    }

    /// A value for each row that is positive inside the frontier and negative outside.
    pub fn decision_values<'x>(&self, x: impl Into<Features<'x>>) -> Result<Vec<f64>> {
        self.decision_values_with(x, &Context::default())
    }

    /// [`decision_values`](Self::decision_values) in a given context.
    pub fn decision_values_with<'x>(
        &self,
        x: impl Into<Features<'x>>,
        context: &Context,
    ) -> Result<Vec<f64>> {
        self.values(x.into(), context)
    }

    /// The ball that was fitted around `origin`, for the rows `x` as they were.
    fn moved_back(self, origin: &Origin, x: &Features) -> Result<Self> {
        let mut parts = self.machine.moved_back(origin, x);
        let centre = parts.weights.as_mut().expect("parts that were moved back have weights");
        let squared_norm = |centre: &Array2<f64>| centre.iter().map(|at| at * at).sum::<f64>();
        let squared_radius = 2.0 * self.machine.intercepts()[0] + squared_norm(centre);
        *centre += &ArrayView1::from(&origin.0);
        // The rows on the frontier stay inside, though the centre is rounded.
        let radius = squared_radius.max(0.0).sqrt() + f64::EPSILON * squared_norm(centre).sqrt();
        parts.intercepts[0] = (radius * radius - squared_norm(centre)) / 2.0;
        Self::from_parts(self.settings, -radius * radius, parts)
    }

    fn inside(&self, x: Features, context: &Context) -> Result<Vec<bool>> {
        if self.needs_diagonal() {
            return Ok(self.values(x, context)?.into_iter().map(|value| value >= 0.0).collect());
        }
        self.machine.decide(x, context, |values, (scale, reach)| {
            is_surely_positive(values[0], scale * reach[0])
        })
    }

    fn values(&self, x: Features, context: &Context) -> Result<Vec<f64>> {
        let is_ball = self.settings.frontier == Frontier::Ball;
        if let Some(centre) = self.machine.parts().weights.as_ref().filter(|_| is_ball) {
            let distances = squared_distances(x, centre, context)?;
            return Ok(distances.into_iter().map(|distance| -self.offset - distance).collect());
        }
        let factor = if is_ball { 2.0 } else { 1.0 };
        if !self.needs_diagonal() {
            let values = self.machine.values(x, context)?;
            return Ok(values.into_iter().map(|value| factor * value).collect());
        }
        self.machine.map_rows(x, context, false, |evaluator, rows| {
            let values = self.machine.add_intercepts(evaluator.in_f64(rows)?).into_iter();
            Ok(values
                .zip(evaluator.diagonal(rows)?)
                .map(|(value, own)| factor * value - own)
                .collect())
        })
    }

    /// Whether the decision value has a K(x, x) that isn't part of the intercept.
    pub(super) fn needs_diagonal(&self) -> bool {
        self.settings.frontier == Frontier::Ball && self.machine.reads_diagonal()
    }
}

/// From each row to the one row of `centre`.
fn squared_distances(x: Features, centre: &Array2<f64>, context: &Context) -> Result<Vec<f64>> {
    check_count("features, as the model was fitted on", centre.len(), x.n_columns())?;
    let runs = Job::run(context, x.reading_work(x.n_rows()), |job| {
        x.map_runs(x.n_rows(), job, |run| {
            let mut scratch = Vec::new();
            Ok(Vec::from_iter(run.map(|row| -> f64 {
                x.dense_row(row, &mut scratch)
                    .iter()
                    .zip(centre)
                    .map(|(x, c)| (x - c).powi(2))
                    .sum()
            })))
        })
    })?;
    let distances = runs.concat();
    match distances.iter().position(|distance| !distance.is_finite()) {
        Some(row) => x.check_row_is_finite(row).and(Err(Error::PredictionOverflow { row })),
        None => Ok(distances),
    }
}
