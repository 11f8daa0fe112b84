//! What a model of any kind says about the rows of a file.

use std::path::Path;

use anyhow::{Result, bail};
use ndarray::{Array1, Array2, Axis};
use widestreet::{Context, Features, Model, Pipeline, Prepared, Step, Task};

use crate::data::Dataset;
use crate::workers::Workers;

pub enum Predictions {
    Labels(Vec<i64>),
    Values(Vec<f64>),
    /// Whether each row lies inside the frontier.
    Inside(Vec<bool>),
}

pub struct Predictor<'a> {
    model: Model,
    x: Prepared<'a>,
    data: &'a Dataset,
    workers: &'a Workers,
}

/// Opens a model file. Every command does so through this.
pub fn load(path: &Path) -> Result<Pipeline> {
    Ok(widestreet_io::model::load(path)?)
}

pub fn detects_novelty(model: &Model) -> bool {
    match model {
        Model::Linear(model) => *model.task() == Task::NoveltyDetection,
        model => matches!(model, Model::NoveltyDetector(_)),
    }
}

/// Whether the model's features are others than the file's.
pub fn expands_features(pipeline: &Pipeline) -> bool {
    pipeline.steps().iter().any(|step| matches!(step, Step::Polynomial(_) | Step::Similarity(_)))
}

impl<'a> Predictor<'a> {
    pub fn new(pipeline: &Pipeline, data: &'a Dataset, workers: &'a Workers) -> Result<Self> {
        let mut model = pipeline.model().clone();
        let mut x = pipeline.prepare(&data.features).map_err(|error| data.explain(error))?;
        if let Some(outside) = &data.outside
            && !expands_features(pipeline)
            && let Some((wider_model, wider_x)) = outside.widen(&model, x.view())?
        {
            (model, x) = (wider_model, Prepared::Owned(wider_x));
        }
        Ok(Self { model, x, data, workers })
    }

    pub fn predictions(&self) -> Result<Predictions> {
        self.run(|x, context| match &self.model {
            Model::Classifier(model) => model.predict_with(x, context).map(Predictions::Labels),
            Model::Regressor(model) => model.predict_with(x, context).map(Predictions::Values),
            Model::NoveltyDetector(model) => {
                model.predict_with(x, context).map(Predictions::Inside)
            }
            Model::Linear(model) => Ok(match model.task() {
                Task::Classification(_) => {
                    Predictions::Labels(model.predict_labels_with(x, context)?)
                }
                Task::Regression => Predictions::Values(model.predict_values_with(x, context)?),
                Task::NoveltyDetection => {
                    let signs = model.predict_labels_with(x, context)?;
                    Predictions::Inside(signs.into_iter().map(|sign| sign > 0).collect())
                }
            }),
        })
    }

    /// One column, or one for each of three or more classes.
    pub fn decision_values(&self) -> Result<Array2<f64>> {
        match &self.model {
            Model::Classifier(model) if model.classes().labels.len() > 2 => {
                self.run(|x, context| model.class_scores_with(x, context))
            }
            Model::Classifier(model) => {
                self.run(|x, context| model.decision_values_with(x, context))
            }
            Model::NoveltyDetector(model) => {
                let values = self.run(|x, context| model.decision_values_with(x, context))?;
                Ok(Array1::from(values).insert_axis(Axis(1)))
            }
            Model::Linear(model) if *model.task() != Task::Regression => {
                self.run(|x, context| model.decision_values_with(x, context))
            }
            _ => bail!("a regression model has no decision values besides its predictions"),
        }
    }

    /// One column for each class.
    pub fn probabilities(&self) -> Result<Array2<f64>> {
        match &self.model {
            Model::Classifier(model) if model.classes().sigmoids.is_some() => {
                self.run(|x, context| model.probabilities_with(x, context))
            }
            _ => bail!("--probabilities needs a classifier that was trained with --probability"),
        }
    }

    fn run<T>(&self, task: impl FnOnce(Features, &Context) -> widestreet::Result<T>) -> Result<T> {
        let outcome = self.workers.watch("Predicting", |context| task(self.x.view(), &context));
        outcome.map_err(|error| self.data.explain(error))
    }
}
