//! Support vector regression. Each row has two variables: one in [0, C·weight] that pulls the
//! function up, and one in [−C·weight, 0] that pulls it down. Its coefficient is their sum.
//!
//! | tube | p | sums |
//! |---|---|---|
//! | ε | y − ε and y + ε | Σβ = 0 |
//! | ν | y and y | Σβ = ±C·ν·Σweight/2 in each half |

use super::fit::{Function, check_nu};
use super::route::{self, Route};
use super::{FitOptions, Machine, MachineParts};
use crate::data::Sample;
use crate::dual::{Problem, Solver, Start};
use crate::error::{check_count, check_setting};
use crate::kernel::Matrices;
use crate::large::Local;
use crate::{Context, Error, Features, Kernel, Result, Stopping, Targets};

/// The settings of a support vector regressor.
#[derive(Clone, Debug)]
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
        check_count("targets, one for each row", x.n_rows(), y.len())?;
        let sample = options.sample(x, &self.kernel, &self.stopping)?;
        if let Some(&row) = sample.rows.iter().find(|&&row| !y[row].is_finite()) {
            return Err(Error::Target { row, value: y[row] });
        }
        let targets: Vec<f64> = sample.rows.iter().map(|&row| y[row]).collect();
        let fit = |route, stopping| {
            let svr = Self { stopping, ..self.clone() };
            let parts = match (route, self.tube) {
                (Route::Weights, Tube::Epsilon(epsilon)) => {
                    svr.fit_weights(epsilon, &sample, &targets, options)?
                }
                _ => svr.fit_duals(&sample, &targets, options)?,
            };
            Ok(Machine::new(&self.kernel, parts, &[]))
        };
        let c = matches!(self.tube, Tube::Epsilon(_)).then_some(self.c);
        let machine =
            route::fit((&self.kernel, c, self.stopping), (&sample, 2), fit, Machine::report)?;
        Ok(Regressor { settings: self.clone(), machine })
    }

    fn fit_duals(
        &self,
        sample: &Sample,
        targets: &[f64],
        options: &FitOptions,
    ) -> Result<MachineParts> {
        let (parts, ()) = options.fit_one(&self.kernel, sample, |matrices, start| {
            let solve = |matrices: Matrices| self.solve(matrices, targets, &sample.weights, &start);
            Ok((matrices.twice(solve)?, ()))
        })?;
        Ok(parts)
    }

    fn solve(
        &self,
        matrices: Matrices,
        targets: &[f64],
        weights: &[f64],
        start: &[f64],
    ) -> Result<Function> {
        let (len, limits) = (targets.len(), weights.iter().map(|weight| self.c * weight));
        let bounds = limits
            .clone()
            .map(|limit| (0.0, limit))
            .chain(limits.clone().map(|limit| (-limit, 0.0)));
        // The intercept takes up an offset, which would otherwise cost the gradient its digits.
        let offset = targets[len / 2];
        let linear = |epsilon: f64| {
            let shifted = |shift: f64| targets.iter().map(move |target| target - offset + shift);
            shifted(-epsilon).chain(shifted(epsilon)).collect()
        };
        let problem = match self.tube {
            Tube::Epsilon(epsilon) => Problem::new(linear(epsilon), bounds, 0.0),
            Tube::Nu(nu) => Problem::new(linear(0.0), bounds, 0.0)
                .with_opposite_sums(len, nu * limits.sum::<f64>() / 2.0),
        };
        let solution = Solver::new(matrices, self.stopping, 1.0)
            .solve(&problem, Start::Point(start.repeat(2)))?;

        let (up, down) = solution.beta.split_at(len);
        let intercept =
            offset + solution.multipliers.iter().sum::<f64>() / solution.multipliers.len() as f64;
        Ok(Function::new(
            (0..).zip(up.iter().zip(down).map(|(up, down)| up + down)),
            intercept,
            solution.report,
        ))
    }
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
