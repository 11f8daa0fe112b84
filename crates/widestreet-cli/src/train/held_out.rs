//! What models answer for rows that they never saw.

use std::collections::BTreeMap;

use anyhow::Result;
use ndarray::ArrayView2;
use widestreet::select::{ClassScores, Estimate, MeanAuc, Sampling};
use widestreet::{Pipeline, Predictions, Targets};

use super::batch::Pass;
use crate::predictor::Predictor;
use crate::unseen::UnseenCategories;
use crate::workers::Workers;

/// The answers for all held-out rows, of one split or of several.
#[derive(Default)]
pub(super) struct HeldOut {
    pub n_splits: usize,
    pub weights: Vec<f64>,
    pub labels: Answers<i64>,
    pub values: Answers<f64>,
    pub inside: Vec<bool>,
    pub unseen: UnseenCategories,
    /// A number for each row, which rows that aren't independent share; empty if all are.
    clusters: Vec<usize>,
    auc: MeanAuc,
}

/// An entry for each held-out row.
#[derive(Default)]
pub(super) struct Answers<T> {
    pub actual: Vec<T>,
    pub predicted: Vec<T>,
    /// The [`Baseline`]'s answer.
    pub trivial: Vec<T>,
}

/// What the rows that a model learns from would answer without their features.
#[derive(Default)]
pub(super) struct Baseline {
    pub class_weights: BTreeMap<i64, f64>,
    mean: f64,
    pub weight: f64,
}

impl HeldOut {
    /// Adds one model's answers for all rows that `pass` shows.
    pub fn add(
        &mut self,
        pipeline: &Pipeline,
        baseline: &Baseline,
        workers: &Workers,
        pass: &mut Pass,
    ) -> Result<()> {
        let (first, mut scores) = (self.weights.len(), Vec::<f64>::new());
        pass(&mut |batch| {
            let (data, predictor) = (&batch.data, Predictor::new(pipeline, &batch.data, workers)?);
            self.unseen.add(predictor.unseen(), data);
            self.weights.extend(data.weights.clone().unwrap_or_else(|| vec![1.0; data.n_rows()]));
            self.clusters.extend(data.groups.iter().flatten());
            match predictor.predictions()? {
                Predictions::Labels(predicted) => {
                    self.labels.extend(&batch.labels, predicted, baseline.commonest());
                    scores.extend(&predictor.decision_values()?);
                }
                Predictions::Values(predicted) => {
                    self.values.extend(&batch.values, predicted, baseline.mean);
                }
                Predictions::Inside(inside) => self.inside.extend(inside),
            }
            Ok(())
        })?;
        self.n_splits += 1;
        if let Some(labels) = pipeline.model().labels().filter(|_| !scores.is_empty()) {
            let (actual, weights) = (&self.labels.actual[first..], &self.weights[first..]);
            let scores =
                ArrayView2::from_shape((actual.len(), scores.len() / actual.len()), &scores)?;
            self.auc.add(actual, labels, scores, Some(weights))?;
        }
        Ok(())
    }

    pub fn sampling(&self) -> Sampling<'_> {
        let clusters = Some(&self.clusters[..]).filter(|clusters| !clusters.is_empty());
        Sampling { weights: Some(&self.weights), clusters }
    }

    pub fn class_scores(&self) -> Result<ClassScores> {
        Ok(ClassScores::new(&self.labels.actual, &self.labels.predicted, self.sampling())?)
    }

    /// The mean area under the ROC curve, over the splits that have one.
    pub fn auc(&self) -> Option<Estimate> {
        self.auc.estimate(self.sampling())
    }
}

impl<T: Copy> Answers<T> {
    fn extend(&mut self, actual: &[T], predicted: Vec<T>, trivial: T) {
        self.trivial.extend(actual.iter().map(|_| trivial));
        self.actual.extend(actual);
        self.predicted.extend(predicted);
    }
}

impl Baseline {
    /// Counts some `rows`, all of which have a weight.
    pub fn add(&mut self, y: Targets, weights: Option<&[f64]>, rows: impl Iterator<Item = usize>) {
        for row in rows {
            let weight = weights.map_or(1.0, |all| all[row]);
            self.weight += weight;
            match y {
                Targets::Classes(labels) => {
                    *self.class_weights.entry(labels[row]).or_default() += weight;
                }
                Targets::Values(values) => {
                    self.mean += (values[row] - self.mean) * (weight / self.weight);
                }
                Targets::None => {}
            }
        }
    }

    /// The first of the heaviest classes.
    fn commonest(&self) -> i64 {
        let classes = self.class_weights.iter().rev();
        classes.max_by(|a, b| a.1.total_cmp(b.1)).map_or(0, |(&label, _)| label)
    }
}
