//! The number by which a search ranks models.

use super::{Confusion, Residuals, Roc};
use crate::data::{Features, Targets, TaskKind, pick};
use crate::error::{Error, Result};
use crate::model::{Model, Predictions};
use crate::prepare::Preprocessor;
use crate::runtime::Context;

/// A built-in score. The larger, the better, so errors count as negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    /// See [`Confusion::accuracy`].
    Accuracy,
    /// See [`Confusion::balanced_accuracy`].
    BalancedAccuracy,
    /// See [`Confusion::macro_f1`].
    MacroF1,
    /// The [`Confusion::f1`] of the class with this label.
    F1(i64),
    /// See [`Roc::mean_auc`].
    RocAuc,
    /// See [`Residuals::r2`].
    R2,
    /// Minus the mean squared error.
    NegativeMse,
    /// Minus the root of the mean squared error.
    NegativeRmse,
    /// Minus the mean absolute error.
    NegativeMae,
}

/// How to score a model on the rows that it wasn't fitted on.
#[derive(Clone, Copy)]
pub enum Scoring<'a> {
    /// By a built-in metric.
    Metric(Metric),
    /// By a function of your own, for which larger is better. Several threads may call it at once.
    Custom(&'a CustomScore<'a>),
}

/// See [`Scoring::Custom`].
pub type CustomScore<'a> =
    dyn Fn(HeldOut) -> Result<f64, Box<dyn std::error::Error + Send + Sync>> + Sync + 'a;

/// A model of one split's training rows, and the rows to score it on.
#[derive(Clone, Copy)]
pub struct HeldOut<'a> {
    /// What was learned before the model.
    pub preprocessor: &'a Preprocessor,
    /// The model.
    pub model: &'a Model,
    /// The numbers of the rows in the data.
    pub rows: &'a [usize],
    /// What the model sees of those rows.
    pub features: Features<'a>,
}

impl Metric {
    /// Accuracy for classification, and otherwise R².
    pub fn default_for(task: TaskKind) -> Self {
        if task == TaskKind::Classification { Self::Accuracy } else { Self::R2 }
    }

    /// The task that it judges.
    pub fn task(self) -> TaskKind {
        match self {
            Self::R2 | Self::NegativeMse | Self::NegativeRmse | Self::NegativeMae => {
                TaskKind::Regression
            }
            _ => TaskKind::Classification,
        }
    }

    /// The score of these predictions, or NaN if the metric needs more than labels.
    pub fn of_confusion(self, confusion: &Confusion) -> f64 {
        match self {
            Self::Accuracy => confusion.accuracy(),
            Self::BalancedAccuracy => confusion.balanced_accuracy(),
            Self::MacroF1 => confusion.macro_f1(),
            Self::F1(label) => confusion.class(label).map_or(0.0, |class| confusion.f1(class)),
            _ => f64::NAN,
        }
    }

    /// The score, or NaN if these rows have none. `y` and `weights` cover all the data.
    pub(super) fn score(
        self,
        HeldOut { preprocessor, model, rows, features }: HeldOut,
        y: Targets,
        weights: Option<&[f64]>,
        context: &Context,
    ) -> Result<f64> {
        let weights = weights.map(|weights| pick(weights, rows));
        let weights = weights.as_deref();
        let n_counted = weights.map_or(rows.len(), |it| it.iter().filter(|&&w| w != 0.0).count());
        // One row has no variance to explain.
        if n_counted < if self == Self::R2 { 2 } else { 1 } {
            return Ok(f64::NAN);
        }
        if let (Self::RocAuc, Targets::Classes(y), Some(labels)) = (self, y, model.labels()) {
            let scores = model.scores(features, context)?;
            let curves = Roc::of_classes(&pick(y, rows), labels, scores.view(), weights)?;
            return Ok(Roc::mean_auc(&curves).unwrap_or(f64::NAN));
        }
        match (model.predict(features, context)?, y) {
            (Predictions::Labels(predicted), Targets::Classes(y)) => {
                Ok(self.of_confusion(&Confusion::new(&pick(y, rows), &predicted, weights)?))
            }
            (Predictions::Values(mut predicted), Targets::Values(y)) => {
                if let Some(scale) = preprocessor.target_scale {
                    predicted.iter_mut().for_each(|value| *value = scale.restore(*value));
                }
                let residuals = Residuals::new(&pick(y, rows), &predicted, weights)?;
                Ok(match self {
                    Self::NegativeMse => -residuals.mse,
                    Self::NegativeRmse => -residuals.rmse(),
                    Self::NegativeMae => -residuals.mae,
                    _ => residuals.r2,
                })
            }
            _ => Err(Error::Unsupported("the metric doesn't suit the task")),
        }
    }
}
