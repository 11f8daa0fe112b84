//! One run of training on rows in memory.

use std::borrow::Cow;
use std::mem::take;
use std::time::Instant;

use rustc_hash::FxHashSet;

use super::searches::Searches;
use super::{Phase, Score, Selection, Threshold, Trained, Training, Validation, weight_factor};
use crate::data::splits::INNER_FOLDS;
use crate::data::{Targets, checked_rows};
use crate::error::{Error, Result};
use crate::estimator::Estimator;
use crate::estimator::{FitOptions, SgdOptions};
use crate::model::Model;
use crate::pipeline::{Dataset, Intervals, Pipeline, Recipe};
use crate::runtime::Context;
use crate::select::intervals::{interval_folds, plain_link};
use crate::select::{Baseline, Fold, OutOfFold, Sampling, Split, Splitter};
use crate::select::{cross_validate, find_copies, revealing_columns};

pub(super) struct Session<'a> {
    pub training: &'a Training<'a>,
    pub data: &'a Dataset,
    pub context: Context<'a>,
    weights: Option<Cow<'a, [f64]>>,
    weight_factor: Option<f64>,
    /// The row that each is a copy of, or else itself, if any rows are to be split.
    copies: Option<Vec<usize>>,
    /// The folds that measure a plain regressor's intervals, if it is to have any.
    pub interval_folds: Vec<Split>,
}

impl<'a> Session<'a> {
    pub fn new(training: &'a Training, data: &'a Dataset, context: &Context<'a>) -> Result<Self> {
        data.check_lengths(None)?;
        // Negative weights are left as they are, for the fit to refuse.
        let valid = data.weights.as_ref().filter(|all| all.iter().all(|&weight| weight >= 0.0));
        let weight_factor = valid.and_then(|all| {
            let n_weighted = all.iter().filter(|&&weight| weight > 0.0).count();
            weight_factor(all.iter().sum::<f64>() / n_weighted as f64)
        });
        let weights = data.weights.as_deref().map(|all| match weight_factor {
            Some(factor) => all.iter().map(|weight| weight * factor).collect(),
            None => Cow::Borrowed(all),
        });
        let splits_rows = training.validation != Validation::None
            || training.selection.fixed().is_none_or(|it| it.estimator.wants_probabilities())
            || training.intervals
            || training.threshold == Some(Threshold::Auto);
        let mut copies = None;
        if splits_rows {
            training.begin(Phase::Comparing, context)?;
            copies = Some(find_copies(&data.table, data.target.view(), context)?);
        }
        let (context, folds) = (*context, Vec::new());
        let session =
            Self { training, data, context, weights, weight_factor, copies, interval_folds: folds };
        if training.intervals && session.y().values().is_none() {
            return Err(Error::Unsupported("only a regressor can have intervals"));
        } else if !training.intervals || matches!(training.selection, Selection::Automatic(_)) {
            return Ok(session);
        }
        let (rows, _) = checked_rows(data.n_rows(), None, session.weights.as_deref())?;
        Ok(Self { interval_folds: interval_folds(&session.splitter(), &rows)?, ..session })
    }

    pub fn run(self) -> Result<Trained> {
        let (training, y, weights) = (self.training, self.y(), self.weights.as_deref());
        let (rows, _) = checked_rows(self.data.n_rows(), None, weights)?;
        let mut searches = Searches::default();
        let score = Score::measure(training.validation, || self.hold_out(&rows, &mut searches))?;
        let intervals = self.intervals(&rows, &mut searches)?;
        let (mut recipe, tuning) = searches.choose_finally(&self, &rows)?;
        recipe.intervals = intervals.or(recipe.intervals);

        training.begin(Phase::Fitting, &self.context)?;
        let started = Instant::now();
        let (pipeline, objectives) = self.fit(&recipe, &rows, training.start)?;
        let (duration, mut baseline) = (started.elapsed(), Baseline::default());
        baseline.add(y, weights, rows);
        let copies = self.copies.iter().flatten().enumerate();
        Ok(Trained {
            pipeline,
            score,
            tuning,
            baseline,
            duration,
            objectives,
            weight_factor: self.weight_factor,
            n_copies: copies.filter(|&(row, &original)| row != original).count(),
            revealing_columns: revealing_columns(&self.data.table, y),
        })
    }

    pub fn y(&self) -> Targets<'a> {
        self.data.target.view()
    }

    /// The options for a fit to these `rows`, or to all.
    pub fn options<'o>(&'o self, rows: Option<&'o [usize]>) -> FitOptions<'o> {
        FitOptions { weights: self.weights.as_deref(), rows, start: None, context: self.context }
    }

    pub fn splitter(&self) -> Splitter<'_> {
        Splitter {
            classes: self.y().classes(),
            groups: self.data.groups.as_deref(),
            copies: self.copies.as_deref(),
            times: self.data.times.as_deref(),
            seed: self.context.seed,
        }
    }

    /// The folds of these `rows` on which settings and thresholds are chosen.
    pub fn inner_folds(&self, rows: &[usize]) -> Result<Vec<Split>> {
        self.splitter().folds_up_to(rows, INNER_FOLDS)
    }

    fn hold_out(&self, rows: &[usize], searches: &mut Searches) -> Result<OutOfFold> {
        let validation = self.training.validation;
        let splits = match validation.test_share() {
            Some(share) => vec![self.splitter().holdout(rows, share)?],
            None => self.splitter().folds(rows, validation.n_splits())?,
        };
        let total = splits.len() + self.interval_folds.len();
        let folds = (1..).zip(splits).map_while(|(number, split)| {
            let recipe = match searches.choose(self, &split.train) {
                // The settings of earlier searches have seen this split's test rows.
                Err(Error::Cancelled) if number > 1 => return None,
                recipe => recipe,
            };
            Some(recipe.and_then(|it| self.fold(&it, split, Phase::Scoring { number, total })))
        });
        cross_validate(folds, &self.context)
    }

    /// Each fold chooses its own settings, since those that won on its rows would flatter its errors.
    fn intervals(&self, rows: &[usize], searches: &mut Searches) -> Result<Option<Intervals>> {
        let Some(y) = self.y().values().filter(|_| !self.interval_folds.is_empty()) else {
            return Ok(None);
        };
        let n_scored = self.training.validation.n_splits();
        let total = n_scored + self.interval_folds.len();
        let folds = (n_scored + 1..).zip(&self.interval_folds).map(|(number, split)| {
            let recipe = searches.choose_or_keep(self, &split.train)?;
            self.fold(&recipe, split.clone(), Phase::Scoring { number, total })
        });
        let held_out = cross_validate(folds, &self.context)?;
        let (values, Sampling { weights, clusters }) = (&held_out.values, held_out.sampling());
        let link = plain_link(y, rows);
        Intervals::fit_clustered(&values.actual, &values.predicted, weights, clusters, link)
            .map(Some)
    }

    fn fold(&self, recipe: &Recipe, mut split: Split, phase: Phase) -> Result<Fold<'_>> {
        self.training.begin(phase, &self.context)?;
        let (pipeline, _) = self.fit(recipe, &split.train, None)?;
        // New rows won't have copies, so each test row counts once.
        if let Some(copies) = &self.copies {
            let mut seen = FxHashSet::default();
            split.test.retain(|&row| seen.insert(copies[row]));
        }
        let (weights, clusters) = (self.weights.as_deref(), self.data.groups.as_deref());
        let sampling = Sampling { weights, clusters };
        Ok(Fold::of_split(pipeline, split, &self.data.table, self.y(), sampling))
    }

    /// Learns everything from these `rows` alone. Also gives SGD's objectives.
    fn fit(
        &self,
        recipe: &Recipe,
        rows: &[usize],
        start: Option<&Model>,
    ) -> Result<(Pipeline, Vec<f64>)> {
        let (training, table) = (self.training, &self.data.table);
        let options = FitOptions { start, ..self.options(Some(rows)) };
        let recipe = match (training.threshold, self.y()) {
            (Some(Threshold::Auto), Targets::Classes(labels)) => {
                &recipe.with_best_threshold(table, labels, &self.inner_folds(rows)?, &options)?
            }
            _ => recipe,
        };
        let prepared = recipe.prepare(table, self.y(), &options)?;
        let mut objectives = Vec::new();
        let model = match training.in_model_units(&recipe.estimator, prepared.preprocessor()) {
            Estimator::Sgd(sgd, _) if training.record_objective => {
                let options =
                    SgdOptions { fit: options, record_objective: true, ..SgdOptions::default() };
                let mut fit = sgd.fit_with(prepared.features(), prepared.targets(), &options)?;
                objectives = take(&mut fit.objectives);
                fit.into_model(&sgd)?.into()
            }
            estimator => recipe.fit_model(&prepared, &estimator, &self.splitter(), &options)?,
        };
        Ok((training.finish(recipe.complete(&prepared, model)?, self.data)?, objectives))
    }
}
