//! The settings of SGD.

use super::{Schedule, SgdLoss};
use crate::error::check_setting;
use crate::{ClassWeight, Error, Result, Task};

/// Fits a linear model by stochastic gradient descent. It minimises the mean loss plus
/// `alpha` × the penalty, so `alpha` is 1 / (C × rows). More than two classes are one-vs-rest.
///
/// The defaults are for classes; see also [`regression`](Self::regression) and
/// [`one_class`](Self::one_class).
///
/// ```
/// use ndarray::array;
/// use widestreet::{Sgd, Targets};
///
/// let x = array![[-1.0, -1.0], [-2.0, -1.0], [1.0, 1.0], [2.0, 1.0]];
/// let model = Sgd::default().fit(&x, Targets::Classes(&[4, 4, 7, 7]))?;
/// assert_eq!(model.predict_labels(&array![[0.8, 1.0]])?, [7]);
/// # Ok::<(), widestreet::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Sgd {
    /// The cost of an error.
    pub loss: SgdLoss,
    /// The cost of the weights.
    pub penalty: Penalty,
    /// The factor on the penalty.
    pub alpha: f64,
    /// The learning rate.
    pub schedule: Schedule,
    /// A factor on the intercept's steps. With 0, the intercept stays where it starts.
    pub intercept_rate: f64,
    /// Factors on the weights of each class's rows. With more than two classes, a factor applies
    /// only in its own class's function.
    pub class_weight: ClassWeight,
    /// Whether each epoch takes the rows in a new order, which the context's seed decides.
    pub shuffle: bool,
    /// From this step on, counting from 1, the model is the mean of the weights after each step.
    pub average_from: Option<u64>,
    /// The most passes over the rows.
    pub max_epochs: u64,
    /// The least improvement that counts as progress. Without it, all epochs are run.
    pub tol: Option<f64>,
    /// The number of epochs in a row without progress that ends the fit.
    pub patience: u64,
    /// Early stopping: this share of the rows is held out, and progress is in its accuracy or R².
    pub validation: Option<f64>,
}

/// The cost of the weights w. The intercept costs nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs, reason = "the formula explains the field")]
pub enum Penalty {
    /// ½‖w‖²
    #[default]
    L2,
    /// ‖w‖₁, which makes weights exactly zero.
    L1,
    /// l1_ratio·‖w‖₁ + (1 − l1_ratio)·½‖w‖²
    ElasticNet { l1_ratio: f64 },
    /// Nothing.
    None,
}

impl Default for Sgd {
    fn default() -> Self {
        Self {
            loss: SgdLoss::Hinge,
            penalty: Penalty::L2,
            alpha: 1e-4,
            schedule: Schedule::Optimal,
            intercept_rate: 1.0,
            class_weight: ClassWeight::Uniform,
            shuffle: true,
            average_from: None,
            max_epochs: 1000,
            tol: Some(1e-3),
            patience: 5,
            validation: None,
        }
    }
}

impl Sgd {
    /// The defaults for quantities.
    pub fn regression() -> Self {
        let schedule = Schedule::InverseScaling { rate: 0.01, power: 0.25 };
        Self { loss: SgdLoss::SquaredError, schedule, ..Self::default() }
    }

    /// The linear one-class SVM, which leaves about the share `nu` of the rows outside.
    pub fn one_class(nu: f64) -> Self {
        Self { loss: SgdLoss::Perceptron, alpha: nu, ..Self::default() }
    }

    /// The factors on ‖w‖₁ and on ½‖w‖².
    pub(super) fn penalty_factors(&self) -> (f64, f64) {
        match self.penalty {
            Penalty::L2 => (0.0, self.alpha),
            Penalty::L1 => (self.alpha, 0.0),
            Penalty::ElasticNet { l1_ratio } => {
                (l1_ratio * self.alpha, (1.0 - l1_ratio) * self.alpha)
            }
            Penalty::None => (0.0, 0.0),
        }
    }

    pub(super) fn check(&self, task: &Task) -> Result<()> {
        if *task == Task::NoveltyDetection {
            let nu = self.alpha;
            check_setting("nu", nu, nu > 0.0 && nu <= 1.0, "above 0 and at most 1")?;
        }
        for (name, value) in [
            ("alpha", Some(self.alpha)),
            ("epsilon", self.loss.epsilon()),
            ("tol", self.tol),
            ("the intercept's rate", Some(self.intercept_rate)),
        ] {
            let value = value.unwrap_or(0.0);
            check_setting(
                name,
                value,
                value >= 0.0 && value.is_finite(),
                "finite and not negative",
            )?;
        }
        for (name, count) in [
            ("the number of epochs", self.max_epochs),
            ("the patience", self.patience),
            ("the first averaged step", self.average_from.unwrap_or(1)),
        ] {
            check_setting(name, count as f64, count > 0, "at least 1")?;
        }
        match self.schedule.rate() {
            Some(rate) => check_setting(
                "the rate",
                rate,
                rate > 0.0 && rate.is_finite(),
                "positive and finite",
            ),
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
