//! `train --tune`: choosing the settings on the training rows alone.

mod flags;
mod interrupt;
mod report;

use std::ops::ControlFlow;
use std::time::Instant;

use anyhow::{Result, bail};
use widestreet::estimator::Setting;
use widestreet::select::{Ending, Findings, Metric, Scoring, Search, Split};
use widestreet::{Context, Recipe, TaskKind};

use self::flags::MetricName;
pub(super) use self::flags::TuneArgs;
use self::interrupt::Interrupt;
pub(super) use self::interrupt::Interrupted;
use super::fit::{Threshold, scale_epsilon};
use super::problem::Problem;

/// A finished search.
pub(super) struct Tuned {
    /// The best settings, with ε in the units that the flags have it in.
    pub recipe: Recipe,
    findings: Findings,
    metric: (MetricName, Metric),
    n_rows: usize,
    /// The most rows that a fold has to train on.
    n_fold_rows: usize,
    /// The size in the target's units of the findings' unit of ε.
    unit: f64,
    seconds: f64,
    /// How the latest search ended, whichever the findings are from.
    ending: Ending,
    /// How many searches there have been.
    number: usize,
    /// An earlier search that got further than this one, which was cut short.
    further: Option<Box<Tuned>>,
}

impl Tuned {
    fn furthest(mut self) -> Self {
        self.further.take().map_or(self, |further| *further)
    }

    fn got_further_than(&self, later: &Findings) -> bool {
        let own = &self.findings;
        later.ending() != Ending::Finished
            && (own.ending() == Ending::Finished
                || own.best().n_rows > later.best().n_rows
                || own.trials().len() > later.trials().len())
    }
}

impl Problem<'_> {
    /// Chooses the settings of the final fit. If that search is cut short, one that was made for a
    /// held-out score may have got further.
    pub fn tune_for_all_rows(&mut self) -> Result<()> {
        let outcome = if self.is_interrupted { Ok(()) } else { self.tune(&self.rows()) };
        let Some(latest) = self.tuned.take() else { return outcome };
        let ending = if self.is_interrupted { Ending::Cancelled } else { latest.ending };
        self.tuned = Some(Tuned { ending, ..latest.furthest() });
        outcome.or_else(|error| if error.is::<Interrupted>() { Ok(()) } else { Err(error) })
    }

    /// With `--tune`, chooses the settings of the fits that follow from these `rows` alone.
    pub fn tune(&mut self, rows: &[usize]) -> Result<()> {
        let flags = &self.flags.tune;
        if !flags.tune {
            return Ok(());
        }
        let (started, task) = (Instant::now(), self.recipe.estimator.task());
        let unit = self.target_unit(rows)?;
        let is_given = |setting: Setting| self.flags.model.has(setting.name());
        let given_unit = if is_given(Setting::Epsilon) { unit } else { 1.0 };
        let name = flags.metric_name(task, matches!(self.flags.threshold, Some(Threshold::Auto)));
        let metric = name.metric(self.rarer_of_two_classes());
        let score = &self.flags.score;
        let n_searches = 1 + score.folds.unwrap_or(usize::from(score.splits_rows()));
        let search = Search {
            candidates: self
                .candidates
                .iter()
                .map(|it| scale_epsilon(it, 1.0 / given_unit))
                .collect(),
            open: Setting::ALL.into_iter().filter(|&setting| !is_given(setting)).collect(),
            preparation: self.recipe.preparation,
            scoring: Scoring::Metric(metric),
            budget: flags.budget.map(|budget| budget.div_f64(n_searches as f64)),
        };
        let number = 1 + self.tuned.as_ref().map_or(0, |earlier| earlier.number);
        let title = match n_searches {
            1 => "Tuning".to_owned(),
            _ => format!("Tuning {number}/{n_searches}"),
        };
        let folds = self.search_folds(rows)?;
        let findings = self.search(&title, &search, &folds)?;
        let earlier = self.tuned.take().map(Tuned::furthest);
        let estimator = scale_epsilon(&findings.best().estimator, given_unit);
        self.tuned = Some(Tuned {
            recipe: Recipe { estimator, ..self.recipe.clone() },
            ending: findings.ending(),
            number,
            further: earlier.filter(|it| it.got_further_than(&findings)).map(Box::new),
            findings,
            metric: (name, metric),
            n_rows: rows.len(),
            n_fold_rows: folds.iter().map(|fold| fold.train.len()).max().unwrap_or(0),
            unit,
            seconds: started.elapsed().as_secs_f64(),
        });
        Ok(())
    }

    fn search(&mut self, title: &str, search: &Search, folds: &[Split]) -> Result<Findings> {
        let interrupt = Interrupt::catch()?;
        let outcome = self.workers.watch(title, |context| {
            let monitor = |done| match interrupt.has_come() {
                true => ControlFlow::Break(()),
                false => context.monitor.map_or(ControlFlow::Continue(()), |show| show(done)),
            };
            let options = self.options(Context { monitor: Some(&monitor), ..context });
            search.run(&self.data.table, self.target.targets(), folds, &options)
        });
        self.is_interrupted = interrupt.has_come();
        match outcome {
            Err(widestreet::Error::Cancelled) => bail!(Interrupted),
            outcome => outcome.map_err(|error| self.data.explain(error)),
        }
    }

    /// R² needs two rows in a fold, so a handful of values make only two folds.
    fn search_folds(&self, rows: &[usize]) -> Result<Vec<Split>> {
        let folds = self.inner_folds(rows)?;
        let is_regression = self.recipe.estimator.task() == TaskKind::Regression;
        let n_tested: usize = folds.iter().map(|fold| fold.test.len()).sum();
        match is_regression && n_tested < 2 * folds.len() {
            true => Ok(self.splitter().folds(rows, 2)?),
            false => Ok(folds),
        }
    }

    fn rarer_of_two_classes(&self) -> Option<i64> {
        let sizes = self.baseline(&self.rows()).class_weights;
        let rarest = sizes.iter().rev().min_by(|a, b| a.1.total_cmp(b.1));
        rarest.map(|(&label, _)| label).filter(|_| sizes.len() == 2)
    }
}
