//! Support vector regression. Each row has two variables: one in [0, C·weight] that pulls the
//! function up, and one in [−C·weight, 0] that pulls it down. Its coefficient is their sum.
//!
//! | tube | p | sums |
//! |---|---|---|
//! | ε | y − ε and y + ε | Σβ = 0 |
//! | ν | y and y | Σβ = ±C·ν·Σweight/2 in each half |

use super::fit::{Function, Stage, check_nu, starting_coefficients};
use super::route::{self, Route};
use super::{FitOptions, Machine, MachineParts, Model};
use crate::data::{Sample, check_values};
use crate::error::{check_count, check_setting};
use crate::kernel::Matrices;
use crate::large::Local;
use crate::solver::dual::{DualProblem, DualSolution, DualSolver, Start};
use crate::{Context, Features, Kernel, Result, Stopping, Targets};

/// The settings of a support vector regressor.
///
/// ```
/// use ndarray::array;
/// use widestreet::{Svr, Tube};
///
/// let (x, y) = (array![[0.0], [1.0], [2.0], [3.0]], [0.0, 1.0, 4.0, 9.0]);
/// let model = Svr { c: 1000.0, tube: Tube::Epsilon(0.25), ..Svr::default() }.fit(&x, &y)?;
/// assert!(model.predict(&x)?.iter().zip(y).all(|(found, y)| (found - y).abs() < 0.26));
/// # Ok::<(), widestreet::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Svr {
    /// The cost of a unit of error outside the tube; 1 by default. Infinity allows none.
    pub c: f64,
    /// The band around the function in which errors are free.
    pub tube: Tube,
    /// The default is RBF.
    pub kernel: Kernel,
    /// If given, the fit is Nyström's approximation, as for [`Svc::landmarks`](crate::Svc). It
    /// needs a finite C and a tube set by ε.
    pub landmarks: Option<usize>,
    /// When to stop.
    pub stopping: Stopping,
}

/// The band around a regression function in which errors are free.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tube {
    /// Its half width, in the target's units; 0.1 by default.
    Epsilon(f64),
    /// It is as wide as leaves at most this share of the weight outside.
    Nu(f64),
}

impl Default for Tube {
    fn default() -> Self {
        Self::Epsilon(0.1)
    }
}

impl Default for Svr {
    fn default() -> Self {
        Self {
            c: 1.0,
            tube: Tube::default(),
            kernel: Kernel::default(),
            landmarks: None,
            stopping: Stopping::default(),
        }
    }
}

impl Svr {
    /// Fits a function to the rows of `x` and their targets `y`.
    pub fn fit<'x>(&self, x: impl Into<Features<'x>>, y: &[f64]) -> Result<Regressor> {
        self.fit_with(x, y, &FitOptions::default())
    }

    /// [`fit`](Self::fit) with weights, a subset of the rows, a starting point or a context.
    pub fn fit_with<'x>(
        &self,
        x: impl Into<Features<'x>>,
        y: &[f64],
        options: &FitOptions,
    ) -> Result<Regressor> {
        self.fit_features(x.into(), y, options)
    }

    fn fit_features(&self, x: Features, y: &[f64], options: &FitOptions) -> Result<Regressor> {
        if self.landmarks.is_some() {
            return Local::run(x, Targets::Values(y), options, |site| site.regress(self));
        }
        self.check()?;
        let (sample, targets) = self.sample(x, y, options)?;
        let refit = |x: Features, options: &FitOptions| self.fit_features(x, y, options);
        if let Some((near, origin)) =
            options.fit_around_origin((&self.kernel, &sample, 1), refit)?
        {
            return Regressor::from_parts(near.settings, near.machine.moved_back(&origin, &x));
        }
        let fit = |route, stopping| {
            let svr = Self { stopping, ..self.clone() };
            let parts = match route {
                Route::Weights => svr.fit_weights(&sample, &targets, options)?,
                Route::Kernel => {
                    let stage = Stage { settings: &svr, start: options.start };
                    Self::fit_duals(&[stage], &sample, &targets, options)?.remove(0)
                }
            };
            Ok(Machine::new(&self.kernel, parts, &[]))
        };
        let c = matches!(self.tube, Tube::Epsilon(_)).then_some(self.c);
        let machine =
            route::fit((&self.kernel, c, self.stopping), (&sample, 2), fit, Machine::report)?;
        Ok(Regressor { settings: self.clone(), machine })
    }

    /// Fits stages that differ only in C and the tube, by the kernel solver.
    pub(crate) fn fit_path(
        stages: &[Stage<Self>],
        x: Features,
        y: &[f64],
        options: &FitOptions,
    ) -> Result<Vec<Model>> {
        stages.iter().try_for_each(|stage| stage.settings.check())?;
        let (sample, targets) = stages[0].settings.sample(x, y, options)?;
        let fitted = stages.iter().zip(Self::fit_duals(stages, &sample, &targets, options)?);
        let model = |(&Stage { settings, .. }, parts): (&Stage<Self>, _)| {
            let machine = Machine::new(&settings.kernel, parts, &[]);
            Regressor { settings: settings.clone(), machine }.into()
        };
        Ok(fitted.map(model).collect())
    }

    fn check(&self) -> Result<()> {
        check_setting("C", self.c, self.c > 0.0, "positive")?;
        match self.tube {
            Tube::Epsilon(epsilon) => check_setting(
                "epsilon",
                epsilon,
                epsilon >= 0.0 && epsilon.is_finite(),
                "finite and not negative",
            )?,
            Tube::Nu(nu) => {
                check_nu(nu)?;
                check_setting("C", self.c, self.c.is_finite(), "finite for a tube set by nu")?;
            }
        }
        Ok(())
    }

    /// The rows to fit, and their targets.
    fn sample<'x>(
        &self,
        x: Features<'x>,
        y: &[f64],
        options: &FitOptions,
    ) -> Result<(Sample<'x>, Vec<f64>)> {
        check_count("targets, one for each row", x.n_rows(), y.len())?;
        let sample = options.sample(x, &self.kernel, &self.stopping)?;
        check_values(y, &sample.rows)?;
        let targets = sample.rows.iter().map(|&row| y[row]).collect();
        Ok((sample, targets))
    }

    fn fit_duals(
        stages: &[Stage<Self>],
        sample: &Sample,
        targets: &[f64],
        options: &FitOptions,
    ) -> Result<Vec<MachineParts>> {
        // The intercept takes up an offset, which would otherwise cost the gradient its digits.
        let offset = targets[targets.len() / 2];
        let solve = |matrices: Matrices| {
            let (mut functions, mut last) = (Vec::new(), None);
            for &Stage { settings, start } in stages {
                let start = match (start, &last) {
                    (None, Some((problem, solution))) => Start::Neighbour(problem, solution),
                    _ => Start::Point(starting_coefficients(start, sample).repeat(2)),
                };
                let problem = settings.problem(targets, offset, &sample.weights);
                let solver =
                    DualSolver::new(matrices, settings.stopping, 1.0 / stages.len() as f64);
                let solution = solver.solve(&problem, start)?;
                functions.push((function_of(&solution, offset), ()));
                last = Some((problem, solution));
            }
            Ok(functions)
        };
        let kernel = &stages[0].settings.kernel;
        let fitted =
            options.fit_functions(kernel, sample, |matrices| matrices.for_regression(solve))?;
        Ok(fitted.into_iter().map(|(parts, _)| parts).collect())
    }

    fn problem(&self, targets: &[f64], offset: f64, weights: &[f64]) -> DualProblem {
        let (len, limits) = (targets.len(), weights.iter().map(|weight| self.c * weight));
        let bounds = limits
            .clone()
            .map(|limit| (0.0, limit))
            .chain(limits.clone().map(|limit| (-limit, 0.0)));
        let linear = |epsilon: f64| {
            let shifted = |shift: f64| targets.iter().map(move |target| target - offset + shift);
            shifted(-epsilon).chain(shifted(epsilon)).collect()
        };
        match self.tube {
            Tube::Epsilon(epsilon) => DualProblem::new(linear(epsilon), bounds, 0.0),
            Tube::Nu(nu) => DualProblem::new(linear(0.0), bounds, 0.0)
                .with_opposite_sums(len, nu * limits.sum::<f64>() / 2.0),
        }
    }
}

fn function_of(
    DualSolution { beta, multipliers, report, .. }: &DualSolution,
    offset: f64,
) -> Function {
    let (up, down) = beta.split_at(beta.len() / 2);
    let intercept = offset + multipliers.iter().sum::<f64>() / multipliers.len() as f64;
    Function::new((0..).zip(up.iter().zip(down).map(|(up, down)| up + down)), intercept, *report)
}

/// A fitted [`Svr`].
#[derive(Clone, Debug)]
pub struct Regressor {
    pub(super) settings: Svr,
    pub(super) machine: Machine,
}

impl Regressor {
    /// Restores a regressor, and refuses parts that don't fit together.
    pub fn from_parts(settings: Svr, parts: MachineParts) -> Result<Self> {
        Ok(Self { machine: Machine::new(&settings.kernel, parts, &[]).check()?, settings })
    }

    /// The settings that it was fitted with.
    pub fn settings(&self) -> &Svr {
        &self.settings
    }

    /// Its support vectors, coefficients and report.
    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// The function's value at each row.
    pub fn predict<'x>(&self, x: impl Into<Features<'x>>) -> Result<Vec<f64>> {
        self.predict_with(x, &Context::default())
    }

    /// [`predict`](Self::predict) in a given context.
    pub fn predict_with<'x>(
        &self,
        x: impl Into<Features<'x>>,
        context: &Context,
    ) -> Result<Vec<f64>> {
        self.machine.values(x.into(), context)
    }
}
