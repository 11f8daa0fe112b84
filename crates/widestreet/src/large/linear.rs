//! Linear SVMs with the L2 penalty.

use ndarray::{Array2, Axis};

use super::Fit;
use super::setup::{Role, Setup};
use super::survey::{Aim, Survey};
use crate::linear::exact::{Band, Hosted, Loss, Outline, Stage};
use crate::linear::{check_settings, check_weight_count};
use crate::{
    Error, Intercept, Kernel, LinearModel, LinearSvc, LinearSvr, Report, Result, Stopping, SvcLoss,
    Task, TaskKind, Trainer,
};

/// Problems that differ only in the classes' roles.
struct Problems {
    loss: Loss,
    intercept: Intercept,
    stopping: Stopping,
    aim: Aim,
    roles: Vec<Vec<Role>>,
}

/// The weights of each function as rows, its intercept, and the report of each solve.
type Solved = (Array2<f64>, Vec<f64>, Vec<Report>);

impl Fit<'_> {
    pub(super) fn classify_linearly(&self, svc: &LinearSvc) -> Result<LinearModel> {
        let LinearSvc { c, intercept, stopping, .. } = *svc;
        check_settings(c, intercept, &stopping)?;
        if svc.loss == SvcLoss::SquaredHingeL1 {
            return Err(Error::Unsupported("the L1 penalty needs all rows in memory; use L2"));
        }
        let mut survey = self.survey(&Kernel::Linear, TaskKind::Classification)?;
        let factors = survey.weigh_classes(&svc.class_weight)?;
        let (k, is_joint) = (factors.len(), svc.loss == SvcLoss::CrammerSinger);
        // Crammer and Singer's two functions are opposite, and differ by the hinge's at 2C.
        let scale = if is_joint && k == 2 { 2.0 } else { 1.0 };
        let against_rest = |positive: usize| -> Result<Vec<Role>> {
            let role = |class| {
                let factor = if class == positive || k == 2 { factors[class] } else { 1.0 };
                survey.role(class, if class == positive { 1.0 } else { -1.0 }, scale * c * factor)
            };
            (0..k).map(role).collect()
        };
        let (loss, roles) = if is_joint && k > 2 {
            let roles = (0..k).map(|class| survey.role(class, class as f64, c * factors[class]));
            (Loss::Classes(k), vec![roles.collect::<Result<_>>()?])
        } else {
            let roles = (usize::from(k == 2)..k).map(against_rest).collect::<Result<_>>()?;
            (Loss::Band(Band::hinge(svc.loss == SvcLoss::SquaredHinge)), roles)
        };
        let problems = Problems { loss, intercept, stopping, aim: Aim::SIGNS, roles };
        let (weights, mut intercepts, mut reports) = self.solve_all(&survey, problems)?;
        reports.iter_mut().for_each(|report| report.objective /= scale);
        if loss.width() > 1 && intercept == Intercept::Free {
            // Only their differences count.
            let mean = intercepts.iter().sum::<f64>() / k as f64;
            intercepts.iter_mut().for_each(|intercept| *intercept -= mean);
        }
        let (trainer, task) = (Trainer::Svc(svc.clone()), Task::Classification(survey.labels()));
        LinearModel::from_parts(trainer, task, weights, intercepts, reports)
            .map_err(|_| Error::Overflow)
    }

    pub(super) fn regress_linearly(&self, svr: &LinearSvr) -> Result<LinearModel> {
        let (band, LinearSvr { c, intercept, stopping, .. }) = (svr.checked_band()?, svr.clone());
        let survey = self.survey(&Kernel::Linear, TaskKind::Regression)?;
        let aim = survey.aim(band, intercept == Intercept::Free);
        let roles = vec![vec![survey.role(0, -aim.offset, c)?]];
        let problems = Problems { loss: Loss::Band(band), intercept, stopping, aim, roles };
        let (weights, intercepts, reports) = self.solve_all(&survey, problems)?;
        let trainer = Trainer::Svr(svr.clone());
        LinearModel::from_parts(trainer, Task::Regression, weights, intercepts, reports)
            .map_err(|_| Error::Overflow)
    }

    fn solve_all(&self, survey: &Survey, problems: Problems) -> Result<Solved> {
        let Problems { loss, intercept, stopping, aim, roles } = problems;
        let (n_functions, n_columns) = (roles.len() * loss.width(), survey.n_columns);
        check_weight_count(n_functions.saturating_mul(n_columns))?;
        let (constant, span) = (intercept.constant(), n_columns + 1);
        let mut centre = vec![0.0; n_columns];
        if constant > 0.0 {
            centre.iter_mut().zip(&survey.centre).for_each(|(to, mean)| *to = mean / constant);
        }
        let outline = Outline {
            n_rows: survey.classes.iter().map(|class| class.count).sum(),
            span,
            squared_radius: survey.squared_radius,
            largest_target: aim.largest,
        };
        let problem = Hosted {
            loss,
            outline,
            has_free_intercept: intercept == Intercept::Free,
            spread: aim.spread,
            centre: &centre,
            metric: None,
            stopping,
        };
        let (mut points, mut reports, share) = (Vec::new(), Vec::new(), 1.0 / roles.len() as f64);
        for roles in roles {
            let setup = Setup { loss, intercept, roles, basis: None };
            let mut stage = Stage::cold(vec![0.0; loss.width() * span]);
            reports.push(self.solve(&setup, problem, &mut stage, share)?);
            points.extend(stage.point);
        }
        let points = Array2::from_shape_vec((n_functions, span), points).expect("each has a span");
        let intercepts =
            points.column(n_columns).iter().map(|w| constant * w + aim.offset).collect();
        Ok((points.slice_axis(Axis(1), (..n_columns).into()).to_owned(), intercepts, reports))
    }
}
