//! The linear regressor.

use super::fit::{Earlier, check_settings, split, with_design};
use super::{Intercept, LinearModel, Task, Trainer};
use crate::data::{Sample, check_values};
use crate::error::{check_count, check_setting};
use crate::solver::linear::{
    Criterion, LinearSettings, LinearSolver, Loss, PenaltyNorm, ScalarLoss,
};
use crate::{Features, FitOptions, Result, Stopping};

/// The settings of a linear support vector regressor, which minimises
/// ½‖w‖² + C·Σ weight·loss(row).
#[derive(Clone, Debug, PartialEq)]
pub struct LinearSvr {
    /// The cost of a unit of loss; 1 by default.
    pub c: f64,
    /// Errors up to this size are free; 0 by default.
    pub epsilon: f64,
    /// What a larger error costs.
    pub loss: SvrLoss,
    /// Free by default.
    pub intercept: Intercept,
    /// When to stop. `tol` bounds the relative duality gap, and is 10⁻⁴ by default.
    pub stopping: Stopping,
}

/// What a [`LinearSvr`] pays for an error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SvrLoss {
    /// max(0, |error| − ε)
    #[default]
    EpsilonInsensitive,
    /// The square of that.
    SquaredEpsilonInsensitive,
}

impl Default for LinearSvr {
    fn default() -> Self {
        Self {
            c: 1.0,
            epsilon: 0.0,
            loss: SvrLoss::default(),
            intercept: Intercept::default(),
            stopping: Stopping { tol: 1e-4, ..Stopping::default() },
        }
    }
}

impl LinearSvr {
    /// Fits a function to the rows of `x` and their targets `y`.
    ///
    /// ```
    /// use ndarray::array;
    /// use widestreet::LinearSvr;
    ///
    /// let svr = LinearSvr { c: 100.0, ..LinearSvr::default() };
    /// let model = svr.fit(&array![[0.0], [1.0], [2.0]], &[5.0, 7.0, 9.0])?;
    /// assert!((model.predict_values(&array![[3.0]])?[0] - 11.0).abs() < 1e-6);
    /// # Ok::<(), widestreet::Error>(())
    /// ```
    pub fn fit<'x>(&self, x: impl Into<Features<'x>>, y: &[f64]) -> Result<LinearModel> {
        self.fit_with(x, y, &FitOptions::default())
    }

    /// [`fit`](Self::fit) with weights, a subset of the rows, a starting point or a context.
    pub fn fit_with<'x>(
        &self,
        x: impl Into<Features<'x>>,
        y: &[f64],
        options: &FitOptions,
    ) -> Result<LinearModel> {
        self.fit_features(x.into(), y, options)
    }

    /// Checks the settings, and gives their loss.
    pub(crate) fn checked_band(&self) -> Result<ScalarLoss> {
        let Self { c, epsilon, loss, intercept, stopping } = *self;
        check_settings(c, intercept, &stopping)?;
        let is_valid = epsilon >= 0.0 && epsilon.is_finite();
        check_setting("epsilon", epsilon, is_valid, "finite and not negative")?;
        Ok(ScalarLoss {
            epsilon,
            squared: loss == SvrLoss::SquaredEpsilonInsensitive,
            one_sided: false,
        })
    }

    fn fit_features(&self, x: Features, y: &[f64], options: &FitOptions) -> Result<LinearModel> {
        let Self { c, intercept, stopping, .. } = *self;
        let loss = Loss::Scalar(self.checked_band()?);
        check_count("targets, one for each row", x.n_rows(), y.len())?;
        let sample = Sample::new(x, options.rows, options.weights)?;
        check_values(y, &sample.rows)?;
        // A free intercept takes up an offset, which would otherwise cost the residuals their digits.
        let offset =
            if intercept == Intercept::Free { y[sample.rows[sample.len() / 2]] } else { 0.0 };
        let targets: Vec<f64> = sample.rows.iter().map(|&row| y[row] - offset).collect();

        with_design(&sample, (c, intercept, 1), options, |design, used, job| {
            let last = design.dim() - 1;
            let mut start =
                Earlier::find(options, &Task::Regression, used).map(|old| old.start(0, design));
            start.iter_mut().for_each(|start| start.point[last] -= offset);
            let solver = LinearSolver::new(
                design,
                LinearSettings {
                    loss,
                    penalty: PenaltyNorm::L2,
                    stopping,
                    criterion: Criterion::RelativeGap,
                    n_problems: 1,
                },
                job,
            )?;
            let (mut solution, report) = solver.solve(&targets, start, 1.0)?;
            solution.point[last] += offset;
            split((design, used), &[solution.point], vec![report])
                .into_model(Trainer::Svr(self.clone()), Task::Regression)
        })
    }
}
