//! Choosing a decision threshold by cross-validation.

use super::{Roc, Split};
use crate::data::first_largest;
use crate::{
    ClassWeight, DecisionRule, Error, Estimator, FitOptions, Recipe, Result, Table, Targets,
};

impl Estimator {
    /// The same classifier with balanced class weights, unless it has others. Without them, a rare
    /// class leaves the hinge loss a flat function, in which no threshold finds that class.
    pub fn balanced_unless_weighted(mut self) -> Self {
        if let Some(weight @ ClassWeight::Uniform) = self.class_weight_mut() {
            *weight = ClassWeight::Balanced;
        }
        self
    }
}

impl Recipe {
    /// The recipe for the best balanced accuracy on two classes. It has
    /// [balanced weights](Estimator::balanced_unless_weighted), and the threshold that does best on
    /// the test rows of the `folds`, each scored by a pipeline of its training rows.
    pub fn with_best_threshold(
        &self,
        table: &Table,
        labels: &[i64],
        folds: &[Split],
        options: &FitOptions,
    ) -> Result<Self> {
        let estimator = self.estimator.clone().balanced_unless_weighted();
        let (mut is_later, mut evidence, mut weights) = (Vec::new(), Vec::new(), Vec::new());
        for Split { train, test } in folds {
            let options = FitOptions { rows: Some(train), start: None, ..*options };
            let prepared = self.prepare(table, Targets::Classes(labels), &options)?;
            let model = prepared.fit(&estimator, &options)?;
            evidence
                .extend(model.evidence(&prepared.features().select_rows(test), &options.context)?);
            let later = model.labels().and_then(<[_]>::last);
            is_later.extend(test.iter().map(|&row| Some(&labels[row]) == later));
            weights.extend(test.iter().map(|&row| options.weights.map_or(1.0, |all| all[row])));
        }
        let roc = Roc::new(&is_later, &evidence, Some(&weights))?;
        let roc =
            roc.ok_or(Error::Unsupported("choosing a threshold needs rows of both classes"))?;
        Ok(Self { estimator, rule: DecisionRule::Threshold(best_cut(&roc)), ..self.clone() })
    }
}

/// Halfway between the lowest score that the best point flags, and the highest that it doesn't.
fn best_cut(roc: &Roc) -> f64 {
    let points = &roc.points()[1..];
    let gains = roc.rates().skip(1).map(|(false_rate, true_rate)| true_rate - false_rate);
    let best = first_largest(gains.take(points.len() - 1));
    points[best].threshold.midpoint(points.get(best + 1).unwrap_or(&points[best]).threshold)
}
