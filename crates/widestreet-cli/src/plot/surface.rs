//! A model's decision surface: its answers at the points of a plane.

use anyhow::{Context as _, Result};
use ndarray::{Array2, ArrayView1};
use widestreet::model::{Trainer, class_pairs};
use widestreet::pipeline::PreparedRows;
use widestreet::prepare::Prepared;
use widestreet::{Context, Model, SgdLoss};

use super::draw::Point;
use super::plane::Plane;
use super::subject::Subject;

/// The most feature values to hold at once.
const BATCH_VALUES: usize = 1 << 22;
/// Among more classes, the streets of all their pairs would be a tangle.
const MOST_STREET_CLASSES: usize = 6;

pub struct Surface<'a>(pub &'a Plane<'a>);

impl Surface<'_> {
    pub fn classes(&self, points: &[Point]) -> Result<Vec<usize>> {
        self.evaluate(points, |rows, context| Ok(self.0.subject.classes_of(rows.predict(context)?)))
    }

    /// A regressor's predictions.
    pub fn values(&self, points: &[Point]) -> Result<Vec<f64>> {
        self.evaluate(points, |rows, context| Ok(rows.scores(context)?.column(0).to_vec()))
    }

    /// The [`margins`] of each point.
    pub fn margins(&self, points: &[Point]) -> Result<Vec<Vec<f64>>> {
        self.evaluate(points, |rows, context| margins(self.0.subject.model(), rows, context))
    }

    fn evaluate<T>(
        &self,
        points: &[Point],
        task: impl Fn(&PreparedRows, &Context) -> widestreet::Result<Vec<T>>,
    ) -> Result<Vec<T>> {
        let Subject { pipeline, workers, .. } = self.0.subject;
        let mut answers = Vec::with_capacity(points.len());
        for batch in points.chunks((BATCH_VALUES / pipeline.model().n_features().max(1)).max(1)) {
            let answer = self.0.features_at(batch).and_then(|features| {
                let rows = pipeline.prepared_rows(Prepared::Owned(features));
                Ok(workers.watch("Drawing", |context| task(&rows, &context))?)
            });
            answers.extend(answer.context("the model fails on a grid over the picture")?);
        }
        Ok(answers)
    }
}

/// Whether the model is a classifier whose loss starts at decision values of ±1.
pub fn has_street(model: &Model) -> bool {
    let n_classes = model.labels().map_or(0, <[_]>::len);
    match model {
        Model::Classifier(_) => n_classes <= MOST_STREET_CLASSES,
        // The streets of one class against the rest don't follow the boundaries.
        Model::Linear(_) if n_classes != 2 => false,
        Model::Linear(model) => match model.trainer() {
            Trainer::Sgd(sgd) => {
                matches!(sgd.loss, SgdLoss::Hinge | SgdLoss::SquaredHinge | SgdLoss::ModifiedHuber)
            }
            _ => true,
        },
        _ => false,
    }
}

/// For each row and class, the least of the decision values that favour the class over another.
/// A row is clear of every street where that is above 1. The model must [have one](has_street).
pub fn margins(
    model: &Model,
    rows: &PreparedRows,
    context: &Context,
) -> widestreet::Result<Vec<Vec<f64>>> {
    let n_classes = model.labels().map_or(0, <[_]>::len);
    let pairs: Array2<f64> = match model {
        Model::Classifier(model) if n_classes > 2 => {
            model.decision_values_with(rows.features(), context)?
        }
        _ => rows.scores(context)?,
    };
    let least = |values: ArrayView1<f64>| {
        let mut least = vec![f64::INFINITY; n_classes];
        for ((earlier, later), &value) in class_pairs(n_classes).zip(values) {
            (least[earlier], least[later]) = (least[earlier].min(-value), least[later].min(value));
        }
        least
    };
    Ok(pairs.outer_iter().map(least).collect())
}
