//! Fitting a pipeline to some of a file's rows.

use std::mem::take;
use std::str::FromStr;

use anyhow::{Context as _, Result, bail};
use widestreet::estimator::{Setting, SgdOptions};
use widestreet::pipeline::{DecisionRule, PipelineParts, PreparedTable, Schema};
use widestreet::select::Split;
use widestreet::{Error, Estimator, FitOptions, Model, Pipeline, Recipe, Targets};

use super::problem::Problem;

const INNER_FOLDS: usize = 5;

#[derive(Clone, Copy)]
pub(super) enum Threshold {
    Auto,
    Value(f64),
}

pub(super) struct Fitted {
    pub pipeline: Pipeline,
    /// SGD's after each epoch, if they were asked for.
    pub objectives: Vec<f64>,
}

impl Problem<'_> {
    /// Learns everything from these `rows` alone. `title` is that of the progress bar.
    pub fn fit(&self, title: &str, rows: &[usize], start: Option<&Model>) -> Result<Fitted> {
        let outcome = self.workers.watch(title, |context| {
            let options = FitOptions { rows: Some(rows), start, ..self.options(context) };
            self.fit_recipe(&self.recipe_in_units(self.target_unit(rows)?), rows, &options)
        });
        outcome.map_err(|error| error.downcast().map_or_else(|it| it, |it| self.data.explain(it)))
    }

    /// `--epsilon` is in the target's units, and a recipe's in those that the model learns in.
    pub fn recipe_in_units(&self, unit: f64) -> Recipe {
        let recipe = self.tuned.as_ref().map_or(&self.recipe, |tuned| &tuned.recipe).clone();
        match self.flags.model.has("epsilon") {
            false => recipe,
            true => Recipe { estimator: scale_epsilon(&recipe.estimator, 1.0 / unit), ..recipe },
        }
    }

    fn fit_recipe(&self, recipe: &Recipe, rows: &[usize], options: &FitOptions) -> Result<Fitted> {
        let (table, targets) = (&self.data.table, self.target.targets());
        let rule = match (self.flags.threshold, targets) {
            (Some(Threshold::Auto), Targets::Classes(labels)) => {
                let folds = self.threshold_folds(rows, labels).context("--threshold auto")?;
                recipe.with_best_threshold(table, labels, &folds, options)?.rule
            }
            _ => DecisionRule::Plain,
        };
        let prepared = recipe.prepare(table, targets, options)?;
        let (model, objectives) = self.fit_model(&recipe.estimator, &prepared, options)?;
        let parts = PipelineParts { rule, ..prepared.pipeline(model)?.into_parts() };
        Ok(Fitted { pipeline: self.name(parts)?, objectives })
    }

    /// Adds what the file and the flags say to what was learned.
    pub fn name(&self, mut parts: PipelineParts) -> Result<Pipeline> {
        // Two classes leave no tied votes.
        let has_ties = parts.model.labels().is_some_and(|it| it.len() > 2);
        parts.rule = match self.flags.threshold {
            _ if self.flags.break_ties && has_ties => DecisionRule::BreakTies,
            Some(Threshold::Value(value)) => DecisionRule::Threshold(value),
            _ => parts.rule,
        };
        let classes = self.target.classes();
        let class_spellings = classes.map(|it| it.spellings.clone()).unwrap_or_default();
        parts.schema = Schema { class_spellings, ..self.data.schema.clone() };
        parts.labels = classes.and_then(|classes| classes.names.clone());
        if parts.schema.first_index.is_some() {
            // LIBSVM text has no gaps to fill, however dense it is.
            parts.preprocessor.encoding = None;
        }
        Ok(Pipeline::from_parts(parts)?)
    }

    fn fit_model(
        &self,
        estimator: &Estimator,
        prepared: &PreparedTable,
        options: &FitOptions,
    ) -> Result<(Model, Vec<f64>), Error> {
        let (Estimator::Sgd(sgd, _), true) = (estimator, self.flags.model.record_objective) else {
            return Ok((prepared.fit(estimator, options)?, Vec::new()));
        };
        let options = SgdOptions { fit: *options, record_objective: true, ..SgdOptions::default() };
        let mut fit = sgd.fit_with(prepared.features(), prepared.targets(), &options)?;
        let objectives = take(&mut fit.objectives);
        Ok((fit.into_model(sgd)?.into(), objectives))
    }

    /// The folds of these `rows` on which a fit chooses its settings.
    pub fn inner_folds(&self, rows: &[usize]) -> Result<Vec<Split>, Error> {
        match self.splitter().folds(rows, INNER_FOLDS) {
            Err(Error::TooFewToSplit { .. }) => self.splitter().folds(rows, 2),
            folds => folds,
        }
    }

    /// The folds whose training rows have both classes.
    fn threshold_folds(&self, rows: &[usize], labels: &[i64]) -> Result<Vec<Split>> {
        let mut folds = self.inner_folds(rows)?;
        folds.retain(|fold| fold.train.iter().any(|&row| labels[row] != labels[fold.train[0]]));
        if folds.is_empty() {
            bail!("no fold has both classes to train on");
        }
        Ok(folds)
    }
}

/// A value of ε that the library will refuse stays as it was typed.
pub(super) fn scale_epsilon(estimator: &Estimator, factor: f64) -> Estimator {
    match estimator.get(Setting::Epsilon) {
        Some(epsilon) if epsilon > 0.0 => {
            estimator.clone().with(Setting::Epsilon, factor * epsilon)
        }
        _ => estimator.clone(),
    }
}

impl FromStr for Threshold {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.parse() {
            Ok(value) if f64::is_finite(value) => Ok(Self::Value(value)),
            _ if text == "auto" => Ok(Self::Auto),
            _ => Err("it must be `auto` or a number"),
        }
    }
}
