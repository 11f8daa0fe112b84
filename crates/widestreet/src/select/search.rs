//! Choosing among settings by cross-validation.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use super::axis::DataScale;
use super::prepared_folds::FoldSource;
use super::validation::Validator;
use super::{Findings, Metric, Scoring, Split, halving};
use crate::data::{Table, Targets, TaskKind, check_values, checked_rows};
use crate::error::{Error, Result, check_count};
use crate::estimator::{Estimator, FitOptions, Setting};
use crate::pipeline::Recipe;
use crate::prepare::Preparation;
use crate::runtime::{Context, Job};

/// A search for the settings that score best on held-out rows. With one candidate and nothing
/// open, it is plain cross-validation.
///
/// ```
/// use ndarray::Array2;
/// use widestreet::select::{Search, Splitter};
/// use widestreet::{Estimator, FitOptions, Matrix, Svc, Table, Targets};
/// use widestreet::estimator::Setting;
///
/// // The class changes every 20 rows, which takes a larger gamma than the default.
/// let table = Table::from(Matrix::Dense(Array2::from_shape_fn((200, 1), |(row, _)| row as f64)));
/// let classes = Vec::from_iter((0..200).map(|row| row / 20 % 2));
/// let splitter = Splitter { classes: Some(&classes), ..Splitter::default() };
/// let splits = splitter.folds(&Vec::from_iter(0..200), 5)?;
///
/// let search = Search::automatic(Estimator::Svc(Svc::default()));
/// let findings = search.run(&table, Targets::Classes(&classes), &splits, &FitOptions::default())?;
/// assert!(findings.best().mean() > 0.9);
/// assert!(findings.best().estimator.get(Setting::Gamma) > Some(1.0));
/// # Ok::<(), widestreet::Error>(())
/// ```
#[derive(Clone)]
pub struct Search<'a> {
    /// The estimators to compare, all of one task.
    pub candidates: Vec<Estimator>,
    /// The settings to find for each candidate that has them, in place of its own. They need no
    /// ranges, and the data's scale sets a regressor's tolerance too if its ε or C is open.
    pub open: Vec<Setting>,
    /// Learned anew from the training rows of each split.
    pub preparation: Preparation,
    /// By default, accuracy or R².
    pub scoring: Scoring<'a>,
    /// The search ends after this time, once it has a score.
    pub budget: Option<Duration>,
}

impl Search<'_> {
    /// Compares exactly these candidates, after the default preparation.
    pub fn grid(candidates: Vec<Estimator>) -> Self {
        let task = candidates.first().map_or(TaskKind::Classification, Estimator::task);
        Self {
            candidates,
            open: Vec::new(),
            preparation: Preparation::default(),
            scoring: Scoring::Metric(Metric::default_for(task)),
            budget: None,
        }
    }

    /// Finds every [`Setting`] that the estimator has.
    pub fn automatic(estimator: Estimator) -> Self {
        Self { open: Setting::ALL.to_vec(), ..Self::grid(vec![estimator]) }
    }

    /// Scores the candidates on the `splits` of `table`. The options give the rows' weights, which
    /// count in scores too, and one context for all fits together. If the monitor cancels, the
    /// findings so far are returned.
    pub fn run(
        &self,
        table: &Table,
        y: Targets,
        splits: &[Split],
        options: &FitOptions,
    ) -> Result<Findings> {
        self.check(table, y, splits, options)?;
        let first = self.candidates[0].clone();
        let recipe = Recipe { preparation: self.preparation, ..Recipe::new(first) };
        let (started, show) = (Instant::now(), options.context.monitor);
        // A search is as far along as its work or its time, whichever will end first.
        let monitor = |done: f64| {
            let spent = self.budget.map_or(0.0, |all| started.elapsed().div_duration_f64(all));
            show.map_or(ControlFlow::Continue(()), |show| show(done.max(spent).min(1.0)))
        };
        let context = Context { monitor: Some(&monitor), ..options.context };
        Job::run(&context, f64::INFINITY, |job| {
            let source = FoldSource { recipe: &recipe, table, y };
            let validator = Validator::new(self, source, splits, options, job)?;
            let scale = validator.with_first_fold(|fold, rows| {
                DataScale::measure(fold, recipe.estimator.kernel(), rows, options.weights, job)
            })?;
            let trials = match self.has_open_settings() {
                true => halving::search(self, &scale, &validator)?,
                false => {
                    validator.score(&self.candidates, splits, 1.0)?.into_iter().flatten().collect()
                }
            };
            Findings::new(trials, validator.ending(), &scale)
        })
    }

    pub(super) fn has_open_settings(&self) -> bool {
        self.candidates.iter().any(|it| self.open.iter().any(|&setting| it.has(setting)))
    }

    fn check(
        &self,
        table: &Table,
        y: Targets,
        splits: &[Split],
        options: &FitOptions,
    ) -> Result<()> {
        let refuse = |cause| Err(Error::Unsupported(cause));
        let n_targets = match y {
            Targets::Classes(y) => y.len(),
            Targets::Values(y) => y.len(),
            Targets::None => return refuse("a search needs targets to score by"),
        };
        check_count("targets, one for each row", table.n_rows(), n_targets)?;
        if self.candidates.is_empty() || splits.is_empty() {
            return refuse("a search needs at least one candidate and one split");
        }
        if self.candidates.iter().any(|candidate| candidate.task() != y.task()) {
            return refuse("every candidate must suit the targets");
        }
        if matches!(self.scoring, Scoring::Metric(metric) if metric.task() != y.task()) {
            return refuse("the metric doesn't suit the task");
        }
        let kernel = self.candidates[0].kernel();
        if !self.candidates.iter().all(|it| self.preparation.is_shared_by([kernel, it.kernel()])) {
            return refuse(
                "the chi-squared and precomputed kernels need data of their own; search them apart",
            );
        }
        if options.rows.is_some() || options.start.is_some() {
            return refuse("a search takes its rows from the splits, and no starting model");
        }
        checked_rows(table.n_rows(), None, options.weights)?;
        for rows in splits.iter().flat_map(|split| [&split.train, &split.test]) {
            if rows.is_empty() {
                return refuse("each split needs rows on both sides");
            }
            checked_rows(table.n_rows(), Some(rows), None)?;
            if let Targets::Values(y) = y {
                check_values(y, rows)?;
            }
        }
        Ok(())
    }
}
