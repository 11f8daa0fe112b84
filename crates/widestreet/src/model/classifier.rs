//! A fitted kernel classifier.

use ndarray::Array2;

use super::machine::{RowValues, check_room_for_values};
use super::probability::{UNCALIBRATED, couple, couple_as_libsvm};
use super::voting::{elect, least_leads, reordered_pairs, vote_scores};
use super::{Classes, Machine, MachineParts, Sigmoid, Svc};
use crate::data::{Features, Label, first_largest};
use crate::error::Result;
use crate::runtime::Context;

/// A fitted [`Svc`], whose classes have labels of the type `L`.
#[derive(Clone, Debug)]
pub struct Classifier<L = i64> {
    pub(super) settings: Svc,
    pub(super) machine: Machine,
    classes: Classes,
    labels: Vec<L>,
}

impl Classifier {
    /// Takes a machine that a fit made for these classes.
    pub(crate) fn new(settings: Svc, classes: Classes, machine: Machine) -> Self {
        Self { settings, machine, labels: classes.labels.clone(), classes }
    }

    /// Restores a classifier, and refuses parts that don't fit together.
    pub fn from_parts(settings: Svc, classes: Classes, parts: MachineParts) -> Result<Self> {
        classes.check()?;
        let machine = Machine::new(&settings.kernel, parts, &classes.support_counts).check()?;
        Ok(Self::new(settings, classes, machine))
    }

    pub(super) fn with_sigmoids(mut self, sigmoids: Vec<Sigmoid>) -> Result<Self> {
        (self.settings.probability, self.classes.sigmoids) = (true, Some(sigmoids));
        self.classes.check().map(|()| self)
    }

    /// Takes the caller's label for each class.
    pub(crate) fn with_labels<L>(self, labels: Vec<L>) -> Classifier<L> {
        Classifier { settings: self.settings, machine: self.machine, classes: self.classes, labels }
    }
}

impl<L: Label> Classifier<L> {
    /// The label of each class, in increasing order.
    pub fn labels(&self) -> &[L] {
        &self.labels
    }

    /// The same classifier with the [numbers](Label) of its labels.
    pub fn into_numbered(self) -> Classifier {
        Classifier::new(self.settings, self.classes, self.machine)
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
    pub fn predict<'x>(&self, x: impl Into<Features<'x>>) -> Result<Vec<L>> {
        self.predict_with(x, &Context::default())
    }

    /// [`predict`](Self::predict) in a given context.
    pub fn predict_with<'x>(
        &self,
        x: impl Into<Features<'x>>,
        context: &Context,
    ) -> Result<Vec<L>> {
        let winners = winners(&self.machine, &self.classes, x.into(), context)?;
        Ok(winners.into_iter().map(|class| self.labels[class].clone()).collect())
    }

    /// A column for each pair of classes, in the order (0, 1), (0, 2), …, (k − 2, k − 1). A
    /// positive value favours the later class, and the margin's edges are at ±1.
    pub fn decision_values<'x>(&self, x: impl Into<Features<'x>>) -> Result<Array2<f64>> {
        self.decision_values_with(x, &Context::default())
    }

    /// [`decision_values`](Self::decision_values) in a given context.
    pub fn decision_values_with<'x>(
        &self,
        x: impl Into<Features<'x>>,
        context: &Context,
    ) -> Result<Array2<f64>> {
        self.machine.decision_values(x.into(), context)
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
        let k = self.labels.len();
        by_class(&self.machine, k, x.into(), context, &|values| vote_scores(values, k))
    }

    /// A column for each class: how far it is ahead of its closest rival.
    pub(crate) fn least_leads(&self, x: Features, context: &Context) -> Result<Array2<f64>> {
        let k = self.labels.len();
        by_class(&self.machine, k, x, context, &|values| least_leads(values, k))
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
        probabilities(&self.machine, &self.classes, x.into(), context)
    }
}

impl Machine {
    /// A column for each function.
    pub(crate) fn decision_values(&self, x: Features, context: &Context) -> Result<Array2<f64>> {
        Ok(table(self.values(x, context)?, self.intercepts().len()))
    }
}

// The work is in functions that aren't generic, so that it is compiled once and in this crate.

fn winners(
    machine: &Machine,
    classes: &Classes,
    x: Features,
    context: &Context,
) -> Result<Vec<usize>> {
    let k = classes.labels.len();
    if let Some(order) = &classes.libsvm_order {
        let reordered = reordered_pairs(order);
        return machine.decide(x, context, |values: RowValues| {
            let vote = |pair: usize| values.is_positive(reordered[pair].0, reordered[pair].1);
            elect(k, vote).map(|class| order[class])
        });
    }
    if classes.answers_likeliest {
        let probabilities = probabilities(machine, classes, x, context)?;
        return Ok(probabilities.outer_iter().map(|row| first_largest(row.iter())).collect());
    }
    machine.decide(x, context, |values| elect(k, |pair| values.is_positive(pair, 1.0)))
}

fn probabilities(
    machine: &Machine,
    classes: &Classes,
    x: Features,
    context: &Context,
) -> Result<Array2<f64>> {
    let sigmoids = classes.sigmoids.as_ref().ok_or(UNCALIBRATED)?;
    by_class(machine, classes.labels.len(), x, context, &|values| match &classes.libsvm_order {
        Some(order) => couple_as_libsvm(sigmoids, values, order),
        None => couple(sigmoids, values, &classes.weights),
    })
}

/// Has `convert` turn each row's decision values into a value for each of `k` classes.
fn by_class(
    machine: &Machine,
    k: usize,
    x: Features,
    context: &Context,
    convert: &(dyn Fn(&[f64]) -> Vec<f64> + Sync),
) -> Result<Array2<f64>> {
    check_room_for_values(x.n_rows(), k)?;
    let convert_all =
        |values: Vec<f64>| values.chunks_exact(k * (k - 1) / 2).flat_map(convert).collect();
    Ok(table(machine.map_values(x, context, convert_all)?, k))
}

fn table(values: Vec<f64>, columns: usize) -> Array2<f64> {
    Array2::from_shape_vec((values.len() / columns, columns), values)
        .expect("every row has all columns")
}
