//! Which settings of SGD go together.

use crate::error::{Error, Result, check_not_negative, check_positive, check_setting};
use crate::estimator::formulation::check_nu;
use crate::model::{Penalty, Sgd, Task};
use crate::solver::sgd::{Schedule, SgdLoss};

impl Sgd {
    pub(super) fn check(&self, task: &Task) -> Result<()> {
        if *task == Task::NoveltyDetection {
            check_nu(self.alpha)?;
        }
        for (name, value) in [
            ("alpha", Some(self.alpha)),
            ("epsilon", self.loss.epsilon()),
            ("tol", self.tol),
            ("the intercept's rate", Some(self.intercept_rate)),
        ] {
            check_not_negative(name, value.unwrap_or(0.0))?;
        }
        for (name, count) in [
            ("the number of epochs", self.max_epochs),
            ("the patience", self.patience),
            ("the first averaged step", self.average_from.unwrap_or(1)),
        ] {
            check_setting(name, count as f64, count > 0, "at least 1")?;
        }
        match self.schedule.rate() {
            Some(rate) => check_positive("the rate", rate),
            None => check_setting(
                "alpha",
                self.alpha,
                self.alpha > 0.0,
                "positive for the optimal schedule",
            ),
        }?;
        if let Schedule::InverseScaling { power, .. } = self.schedule {
            check_setting("the power", power, power.is_finite(), "finite")?;
        }
        if let Penalty::ElasticNet { l1_ratio } = self.penalty {
            check_setting("l1_ratio", l1_ratio, (0.0..=1.0).contains(&l1_ratio), "from 0 to 1")?;
        }
        if let Some(share) = self.validation {
            check_setting(
                "the validation share",
                share,
                share > 0.0 && share < 1.0,
                "between 0 and 1",
            )?;
        }
        self.conflict(task).map_or(Ok(()), |conflict| Err(Error::Unsupported(conflict)))
    }

    fn conflict(&self, task: &Task) -> Option<&'static str> {
        let aggressive = self.schedule.is_passive_aggressive();
        let is_tube = matches!(self.loss, SgdLoss::EpsilonInsensitive { .. });
        match task {
            Task::Classification(_) if aggressive && self.loss != SgdLoss::Hinge => {
                Some("a passive-aggressive classifier needs the hinge loss")
            }
            Task::Regression if aggressive && !is_tube => {
                Some("a passive-aggressive regressor needs the epsilon-insensitive loss")
            }
            Task::Regression if !self.loss.suits_regression() => {
                Some("this loss is for classes, and can't fit quantities")
            }
            Task::NoveltyDetection if aggressive || self.validation.is_some() => {
                Some("the one-class SVM has no passive-aggressive schedule or early stopping")
            }
            Task::NoveltyDetection
                if (self.loss, self.penalty) != (SgdLoss::Perceptron, Penalty::L2) =>
            {
                Some("the one-class SVM needs the perceptron loss and the L2 penalty")
            }
            _ => None,
        }
    }
}
