//! A fitted classifier.

use ndarray::Array2;

use super::calibration::couple;
use super::classes::pairs;
use super::libsvm_rules::{couple_roughly, reordered_pairs};
use super::prediction::{check_room_for_values, is_surely_positive};
use super::{Classes, Machine, MachineParts, Svc};
use crate::data::first_largest;
use crate::{Context, Error, Features, Result};

/// A fitted [`Svc`].
#[derive(Clone, Debug)]
pub struct Classifier {
    pub(super) settings: Svc,
    classes: Classes,
    pub(super) machine: Machine,
}

impl Classifier {
    pub(super) fn new(settings: Svc, classes: Classes, parts: MachineParts) -> Self {
        Self {
            machine: Machine::new(&settings.kernel, parts, &classes.support_counts),
            settings,
            classes,
        }
    }

    /// Restores a classifier, and refuses parts that don't fit together.
    pub fn from_parts(settings: Svc, classes: Classes, parts: MachineParts) -> Result<Self> {
        classes.check()?;
        let classifier = Self::new(settings, classes, parts);
        Ok(Self { machine: classifier.machine.check()?, ..classifier })
    }

    /// The settings that it was fitted with.
    pub fn settings(&self) -> &Svc {
        &self.settings
    }

    /// The classes that it tells apart.
    pub fn classes(&self) -> &Classes {
        &self.classes
    }

    /// Its support vectors, coefficients and reports.
    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// The label of each row: the class that wins most pairs, the first of them in a tie.
    /// Calibration doesn't change it, so it need not be the likeliest class.
    pub fn predict<'x>(&self, x: impl Into<Features<'x>>) -> Result<Vec<i64>> {
        self.predict_with(x, &Context::default())
    }

    /// [`predict`](Self::predict) in a given context.
    pub fn predict_with<'x>(
        &self,
        x: impl Into<Features<'x>>,
        context: &Context,
    ) -> Result<Vec<i64>> {
        self.labels(x.into(), context)
    }

    /// A column for each pair of classes, in the order (0, 1), (0, 2), …, (k − 2, k − 1). A
    /// positive value favours the later class, and the street's edges are at ±1.
    pub fn decision_values<'x>(&self, x: impl Into<Features<'x>>) -> Result<Array2<f64>> {
        self.decision_values_with(x, &Context::default())
    }

    /// [`decision_values`](Self::decision_values) in a given context.
    pub fn decision_values_with<'x>(
        &self,
        x: impl Into<Features<'x>>,
        context: &Context,
    ) -> Result<Array2<f64>> {
        Ok(table(self.machine.values(x.into(), context)?, self.machine.intercepts().len()))
    }

    /// A column for each class: the pairs that it wins, plus its total decision value squashed
    /// into (−⅓, ⅓), which breaks ties.
    pub fn class_scores<'x>(&self, x: impl Into<Features<'x>>) -> Result<Array2<f64>> {
        self.class_scores_with(x, &Context::default())
    }

    /// [`class_scores`](Self::class_scores) in a given context.
    pub fn class_scores_with<'x>(
        &self,
        x: impl Into<Features<'x>>,
        context: &Context,
    ) -> Result<Array2<f64>> {
        self.by_class(x.into(), context, &scores)
    }

    /// A column for each class. Needs [`Svc::probability`].
    pub fn probabilities<'x>(&self, x: impl Into<Features<'x>>) -> Result<Array2<f64>> {
        self.probabilities_with(x, &Context::default())
    }

    /// [`probabilities`](Self::probabilities) in a given context.
    pub fn probabilities_with<'x>(
        &self,
        x: impl Into<Features<'x>>,
        context: &Context,
    ) -> Result<Array2<f64>> {
        let uncalibrated =
            Error::Unsupported("the model has no probabilities: fit it with probability turned on");
        let sigmoids = self.classes.sigmoids.as_ref().ok_or(uncalibrated)?;
        self.by_class(x.into(), context, &|values, _| match &self.classes.libsvm_order {
            Some(order) => couple_roughly(sigmoids, values, order),
            None => couple(sigmoids, values, &self.classes.weights),
        })
    }

    fn labels(&self, x: Features, context: &Context) -> Result<Vec<i64>> {
        let labels = &self.classes.labels;
        if let Some(order) = &self.classes.libsvm_order {
            let moves = reordered_pairs(order);
            return self.machine.decide(x, context, |values, (scale, reach)| {
                let (values, reach): (Vec<_>, Vec<_>) =
                    moves.iter().map(|&(pair, sign)| (sign * values[pair], reach[pair])).unzip();
                elect(&values, (scale, &reach), order.len()).map(|class| labels[order[class]])
            });
        }
        if self.classes.answers_likeliest {
            let probabilities = self.probabilities_with(x, context)?;
            return Ok(probabilities
                .outer_iter()
                .map(|row| labels[first_largest(row.iter())])
                .collect());
        }
        self.machine.decide(x, context, |values, errors| {
            elect(values, errors, labels.len()).map(|class| labels[class])
        })
    }

    /// Turns each row's decision values into a value for each class.
    fn by_class(
        &self,
        x: Features,
        context: &Context,
        convert: &Conversion,
    ) -> Result<Array2<f64>> {
        let k = self.classes.labels.len();
        check_room_for_values(x.n_rows(), k)?;
        let converted = self.machine.map_values(x, context, &|values| {
            values.chunks_exact(k * (k - 1) / 2).flat_map(|values| convert(values, k)).collect()
        })?;
        Ok(table(converted, k))
    }

    /// The coefficient of each of `n_rows` training rows in the function of two classes.
    pub(super) fn coefficients_by_row(&self, labels: [i64; 2], n_rows: usize) -> Vec<f64> {
        let mut by_row = vec![0.0; n_rows];
        if let [Ok(first), Ok(second)] =
            labels.map(|label| self.classes.labels.binary_search(&label))
        {
            self.machine.scatter(second - 1, self.machine.vectors_of_class(first), &mut by_row);
            self.machine.scatter(first, self.machine.vectors_of_class(second), &mut by_row);
        }
        by_row
    }
}

type Conversion<'a> = dyn Fn(&[f64], usize) -> Vec<f64> + Sync + 'a;

fn table(values: Vec<f64>, columns: usize) -> Array2<f64> {
    Array2::from_shape_vec((values.len() / columns, columns), values)
        .expect("every row has all columns")
}

/// The class with most votes, unless errors of `scale` times each value's `reach` could change it.
fn elect(values: &[f64], (scale, reach): (f64, &[f64]), k: usize) -> Option<usize> {
    let vote = |pair: usize| is_surely_positive(values[pair], scale * reach[pair]);
    // Nearly always one class beats all others, and a knock-out finds it from few of the values.
    let beats = |class: usize, other: usize| {
        vote(super::classes::pair_index(class.min(other), class.max(other), k))
            == Some(class > other)
    };
    let champion = (1..k).fold(0, |best, class| if beats(class, best) { class } else { best });
    if (0..k).all(|other| other == champion || beats(champion, other)) {
        return Some(champion);
    }
    let (mut sure, mut open) = (vec![0; k], vec![0; k]);
    for (pair, (first, second)) in pairs(k).enumerate() {
        match vote(pair) {
            Some(later) => sure[if later { second } else { first }] += 1,
            None => (open[first], open[second]) = (open[first] + 1, open[second] + 1),
        }
    }
    let winner = first_largest(sure.iter());
    let safe_from =
        |other: usize| sure[winner] + usize::from(winner < other) > sure[other] + open[other];
    (0..k).all(|other| other == winner || safe_from(other)).then_some(winner)
}

fn scores(values: &[f64], k: usize) -> Vec<f64> {
    let (mut votes, mut totals) = (vec![0.0; k], vec![0.0; k]);
    for ((first, second), &value) in pairs(k).zip(values) {
        votes[if value > 0.0 { second } else { first }] += 1.0;
        totals[first] -= value;
        totals[second] += value;
    }
    votes
        .iter()
        .zip(totals)
        .map(|(votes, total)| votes + total / (3.0 * (total.abs() + 1.0)))
        .collect()
}
