//! Linear SVMs with the L2 penalty.

use ndarray::{Array2, Axis};

use super::Fit;
use super::setup::{Role, Setup};
use super::survey::{Aim, Survey};
use crate::error::check_memory;
use crate::linear::{Contest, Functions, check_settings, check_weight_count};
use crate::solver::linear::{DataSummary, Loss, NewtonSetup, NewtonState};
use crate::{
    Error, Intercept, Kernel, LinearModel, LinearSvc, LinearSvr, Result, Stopping, SvcLoss, Task,
    Trainer,
};

/// Problems that differ only in the classes' roles.
struct Problems {
    loss: Loss,
    intercept: Intercept,
    stopping: Stopping,
    aim: Aim,
    roles: Vec<Vec<Role>>,
}

impl Fit<'_> {
    pub(super) fn classify_linearly(&self, svc: &LinearSvc) -> Result<LinearModel> {
        let LinearSvc { c, intercept, stopping, .. } = *svc;
        check_settings(c, intercept, &stopping)?;
        if svc.loss == SvcLoss::SquaredHingeL1 {
            return Err(Error::Unsupported("the L1 penalty needs all rows in memory; use L2"));
        }
        let mut survey = self.survey(&Kernel::Linear, Some(&svc.class_weight))?;
        let factors = survey.weigh_classes(&svc.class_weight)?;
        let (loss, contests) = svc.contests(&factors)?;
        check_memory(size_of::<Role>() * factors.len() * contests.len())?;
        let cast = |Contest { targets, factors }: &Contest| {
            let role = |class| survey.role(class, targets[class], c * factors[class]);
            (0..targets.len()).map(role).collect()
        };
        let roles = contests.iter().map(cast).collect::<Result<_>>()?;
        let problems = Problems { loss, intercept, stopping, aim: Aim::SIGNS, roles };
        svc.conclude(survey.labels(), self.solve_all(&survey, problems)?)
    }

    pub(super) fn regress_linearly(&self, svr: &LinearSvr) -> Result<LinearModel> {
        let (band, LinearSvr { c, intercept, stopping, .. }) = (svr.checked_band()?, svr.clone());
        let survey = self.survey(&Kernel::Linear, None)?;
        let aim = survey.aim(band, intercept == Intercept::Free);
        let roles = vec![vec![survey.role(0, -aim.offset, c)?]];
        let problems = Problems { loss: Loss::Scalar(band), intercept, stopping, aim, roles };
        self.solve_all(&survey, problems)?.into_model(Trainer::Svr(svr.clone()), Task::Regression)
    }

    fn solve_all(&self, survey: &Survey, problems: Problems) -> Result<Functions> {
        let Problems { loss, intercept, stopping, aim, roles } = problems;
        let (n_functions, n_columns) = (roles.len() * loss.n_functions(), survey.n_columns);
        check_weight_count(n_functions.saturating_mul(n_columns))?;
        let (constant, span) = (intercept.constant(), n_columns + 1);
        let mut centre = vec![0.0; n_columns];
        if constant > 0.0 {
            centre.iter_mut().zip(&survey.centre).for_each(|(to, mean)| *to = mean / constant);
        }
        let summary = DataSummary {
            n_rows: survey.classes.iter().map(|class| class.count).sum(),
            dim: span,
            squared_radius: survey.squared_radius,
            largest_target: aim.largest,
        };
        let problem = NewtonSetup {
            loss,
            summary,
            has_free_intercept: intercept == Intercept::Free,
            spread: aim.spread,
            centre: &centre,
            penalty_matrix: None,
            stopping,
        };
        let (mut points, mut reports, share) = (Vec::new(), Vec::new(), 1.0 / roles.len() as f64);
        for roles in roles {
            let setup = Setup { loss, intercept, roles, basis: None };
            let mut stage = NewtonState::cold(vec![0.0; loss.n_functions() * span]);
            reports.push(self.solve(&setup, problem, &mut stage, share)?);
            points.extend(stage.point);
        }
        let points = Array2::from_shape_vec((n_functions, span), points).expect("each has a span");
        let intercepts =
            points.column(n_columns).iter().map(|w| constant * w + aim.offset).collect();
        let weights = points.slice_axis(Axis(1), (..n_columns).into()).to_owned();
        Ok(Functions { weights, intercepts, reports })
    }
}
