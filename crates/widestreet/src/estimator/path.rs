//! Fitting a *path*: estimators that differ only in C, ν and ε, and so share their kernel values.

use super::{Estimator, Setting};
use crate::svm::Stage;
use crate::{Features, FitOptions, Kernel, Model, Result, Status, Svc, Svr, Targets};

impl Estimator {
    /// What all estimators of its path have in common.
    pub(crate) fn path(&self) -> Self {
        let varied = [Setting::C, Setting::Nu, Setting::Epsilon];
        varied.into_iter().fold(self.clone(), |estimator, setting| estimator.with(setting, 0.0))
    }

    /// Whether a fit ends at the one optimum wherever it starts: no limit cuts it short, and the
    /// kernel is known to make the problem convex.
    fn forgets_its_start(&self) -> bool {
        let is_convex = match *self.kernel() {
            Kernel::Polynomial { coef0, .. } => coef0 >= 0.0,
            Kernel::Sigmoid { .. } | Kernel::Precomputed | Kernel::Custom(_) => false,
            _ => true,
        };
        let stopping = self.stopping();
        is_convex && stopping.is_some_and(|it| it.max_iter.is_none() && it.max_time.is_none())
    }

    /// Whether a model of other rows may be the start. A start made of coefficients loses the rows
    /// that a fit leaves out. A weight vector would keep what it learned from them, and at a small
    /// C it could pass for optimal as it is.
    pub(crate) fn can_start_from_other_rows(&self) -> bool {
        self.forgets_its_start() && self.is_solved_on_kernel_values()
    }

    fn is_solved_on_kernel_values(&self) -> bool {
        matches!(
            self,
            Self::Svc(Svc { landmarks: None, .. }) | Self::Svr(Svr { landmarks: None, .. })
        ) && *self.kernel() != Kernel::Linear
    }

    /// Fits each stage of a path. One without a start of its own starts from the stage before.
    pub(crate) fn fit_path(
        stages: &[Stage<Self>],
        x: Features,
        y: Targets,
        options: &FitOptions,
    ) -> Vec<Result<Model>> {
        let first = stages[0].settings;
        if stages.len() > 1 && first.can_start_from_other_rows() {
            // If any stage fails, the fits below tell which.
            if let Some(Ok(models)) = Self::fit_together(stages, x, y, options) {
                return models.into_iter().map(Ok).collect();
            }
        }
        let mut models: Vec<Result<Model>> = Vec::new();
        for stage in stages {
            let last = models.last().and_then(|last| last.as_ref().ok());
            let last = last.filter(|last| {
                first.forgets_its_start() && last.report().status == Status::Converged
            });
            let options = FitOptions { start: stage.start.or(last), ..*options };
            let model = stage.settings.fit(x, y, &options);
            models.push(model);
        }
        models
    }

    fn fit_together(
        stages: &[Stage<Self>],
        x: Features,
        y: Targets,
        options: &FitOptions,
    ) -> Option<Result<Vec<Model>>> {
        let (mut classifiers, mut regressors) = (Vec::new(), Vec::new());
        for &Stage { settings, start } in stages {
            match settings {
                Self::Svc(settings) => classifiers.push(Stage { settings, start }),
                Self::Svr(settings) => regressors.push(Stage { settings, start }),
                _ => return None,
            }
        }
        match y {
            Targets::Classes(y) if regressors.is_empty() => {
                Some(Svc::fit_path(&classifiers, x, y, options))
            }
            Targets::Values(y) if classifiers.is_empty() => {
                Some(Svr::fit_path(&regressors, x, y, options))
            }
            _ => None,
        }
    }
}
