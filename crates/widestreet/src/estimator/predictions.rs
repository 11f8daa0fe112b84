//! Applying a model of any kind.

use ndarray::{Array1, Array2, Axis};

use crate::{Context, Error, Features, Model, Result, Task, TaskKind};

/// A model's answer for each row.
#[derive(Clone, Debug, PartialEq)]
pub enum Predictions {
    /// A classifier's.
    Labels(Vec<i64>),
    /// A regressor's.
    Values(Vec<f64>),
    /// A novelty detector's: whether the row lies inside the frontier.
    Inside(Vec<bool>),
}

impl Model {
    /// What the model predicts.
    pub fn task(&self) -> TaskKind {
        match self {
            Self::Classifier(_) => TaskKind::Classification,
            Self::Regressor(_) => TaskKind::Regression,
            Self::NoveltyDetector(_) => TaskKind::NoveltyDetection,
            Self::Linear(model) => match model.task() {
                Task::Classification(_) => TaskKind::Classification,
                Task::Regression => TaskKind::Regression,
                Task::NoveltyDetection => TaskKind::NoveltyDetection,
            },
        }
    }

    /// The answer for each row of `x`.
    pub fn predict<'x>(
        &self,
        x: impl Into<Features<'x>>,
        context: &Context,
    ) -> Result<Predictions> {
        let x = x.into();
        Ok(match self {
            Self::Classifier(model) => Predictions::Labels(model.predict_with(x, context)?),
            Self::Regressor(model) => Predictions::Values(model.predict_with(x, context)?),
            Self::NoveltyDetector(model) => Predictions::Inside(model.predict_with(x, context)?),
            Self::Linear(model) => match model.task() {
                Task::Classification(_) => {
                    Predictions::Labels(model.predict_labels_with(x, context)?)
                }
                Task::Regression => Predictions::Values(model.predict_values_with(x, context)?),
                Task::NoveltyDetection => {
                    let signs = model.predict_labels_with(x, context)?;
                    Predictions::Inside(signs.into_iter().map(|sign| sign > 0).collect())
                }
            },
        })
    }

    /// A column for each of three or more classes, in which the largest value wins. Other models
    /// have one column: it is positive for the later of two classes and inside a frontier, and is
    /// a regressor's prediction.
    pub fn scores<'x>(&self, x: impl Into<Features<'x>>, context: &Context) -> Result<Array2<f64>> {
        let (x, column) = (x.into(), |values| Array1::from_vec(values).insert_axis(Axis(1)));
        match self {
            Self::Classifier(model) if model.classes().labels.len() > 2 => {
                model.class_scores_with(x, context)
            }
            Self::Classifier(model) => model.decision_values_with(x, context),
            Self::Regressor(model) => model.predict_with(x, context).map(column),
            Self::NoveltyDetector(model) => model.decision_values_with(x, context).map(column),
            Self::Linear(model) => model.decision_values_with(x, context),
        }
    }

    /// Whether it is a calibrated classifier.
    pub fn has_probabilities(&self) -> bool {
        matches!(self, Self::Classifier(model) if model.classes().sigmoids.is_some())
    }

    /// A column for each class of a calibrated classifier.
    pub fn probabilities<'x>(
        &self,
        x: impl Into<Features<'x>>,
        context: &Context,
    ) -> Result<Array2<f64>> {
        match self {
            Self::Classifier(model) => model.probabilities_with(x, context),
            _ => Err(Error::Unsupported("only a kernel classifier can have probabilities")),
        }
    }
}
