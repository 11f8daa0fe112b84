//! Predictions as plain numbers, and the measures that the tools report on them.

use anyhow::Result;
use ndarray::Array2;
use widestreet::{Context, Features, Model, Predictions, TaskKind};
use widestreet_io::foreign::Rule;

/// A label or a value for each row. A novelty is −1, and so is a row on the frontier.
pub fn answers(rule: &Rule, x: Features) -> Result<Vec<f64>> {
    let model = match rule {
        Rule::Constant(label) => return Ok(vec![*label as f64; x.n_rows()]),
        Rule::Fitted(model) => model,
    };
    if model.task() == TaskKind::NoveltyDetection {
        return Ok(model.scores(x, &Context::default())?.iter().copied().map(side).collect());
    }
    Ok(match model.predict(x, &Context::default())? {
        Predictions::Labels(labels) => labels.into_iter().map(|label| label as f64).collect(),
        Predictions::Values(values) => values,
        Predictions::Inside(_) => unreachable!("it is no novelty detector"),
    })
}

/// In LIBSVM's cross-validation, a classifier with probabilities answers its likeliest class.
pub fn held_out_answers(rule: &Rule, x: Features) -> Result<Vec<f64>> {
    match rule {
        Rule::Fitted(model @ Model::Classifier(classifier)) if model.has_probabilities() => {
            Ok(first_largest(&classifier.probabilities(x)?, &classifier.classes().labels))
        }
        _ => answers(rule, x),
    }
}

/// The label of the first column that has each row's largest value.
pub fn first_largest(table: &Array2<f64>, labels: &[i64]) -> Vec<f64> {
    let winner = |row: ndarray::ArrayView1<f64>| {
        (1..row.len()).fold(0, |best, column| if row[column] > row[best] { column } else { best })
    };
    table.outer_iter().map(|row| labels[winner(row)] as f64).collect()
}

pub fn side(value: f64) -> f64 {
    if value > 0.0 { 1.0 } else { -1.0 }
}

pub struct Score<'a> {
    truth: &'a [f64],
    predicted: &'a [f64],
}

impl<'a> Score<'a> {
    pub fn new(truth: &'a [f64], predicted: &'a [f64]) -> Self {
        Self { truth, predicted }
    }

    pub fn correct(&self) -> usize {
        self.truth
            .iter()
            .zip(self.predicted)
            .filter(|(truth, predicted)| truth == predicted)
            .count()
    }

    pub fn percent(&self) -> f64 {
        self.correct() as f64 / self.truth.len() as f64 * 100.0
    }

    pub fn mean_squared_error(&self) -> f64 {
        self.mean(|truth, predicted| (truth - predicted).powi(2))
    }

    pub fn squared_correlation(&self) -> f64 {
        let (mean_truth, mean_predicted) = (self.mean(|it, _| it), self.mean(|_, it| it));
        self.mean(|truth, predicted| (truth - mean_truth) * (predicted - mean_predicted)).powi(2)
            / self.mean(|truth, _| (truth - mean_truth).powi(2))
            / self.mean(|_, predicted| (predicted - mean_predicted).powi(2))
    }

    fn mean(&self, term: impl Fn(f64, f64) -> f64) -> f64 {
        let terms = self.truth.iter().zip(self.predicted).map(|(&a, &b)| term(a, b));
        terms.sum::<f64>() / self.truth.len() as f64
    }
}
