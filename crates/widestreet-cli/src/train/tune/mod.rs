//! `train --tune`: choosing the settings on the training rows alone.

mod interrupt;
mod report;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueEnum};
use widestreet::select::{Ending, Findings, Metric, Scoring, Search, Split};
use widestreet::{Context, Estimator, Recipe, Setting, TaskKind};

use self::interrupt::Interrupt;
use super::fit::Problem;
use super::flags::{name_of, parse_seconds};
use crate::plot::Format;

#[derive(Args)]
#[command(next_help_heading = "Tuning")]
pub(super) struct TuneArgs {
    /// Choose the settings by cross-validation. -C, --nu, --epsilon, --kernel, --gamma, --degree
    /// and --coef0 may then list values, as in -C 1,10,100; the numbers that you leave out are found
    /// automatically. Ctrl-C keeps the best so far
    #[arg(long, conflicts_with_all = ["warm_start", "memory"])]
    pub tune: bool,

    /// What to tune for. f1 is that of the rarer of two classes, or the mean over more [default:
    /// accuracy, or r2]
    #[arg(long, requires = "tune")]
    metric: Option<MetricName>,

    /// End the search after so long, and keep the best so far
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, requires = "tune")]
    budget: Option<Duration>,

    /// Draw the search's scores, as PNG or SVG
    #[arg(long, value_name = "FILE", requires = "tune")]
    pub heat_map: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum MetricName {
    Accuracy,
    BalancedAccuracy,
    F1,
    Auc,
    R2,
    Rmse,
    Mae,
}

/// A finished search.
pub(super) struct Tuned {
    /// The best settings, with ε in the units that the flags have it in.
    pub recipe: Recipe,
    findings: Findings,
    metric: (MetricName, Metric),
    n_rows: usize,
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

impl TuneArgs {
    /// Refuses what can't be tuned, and several `candidates` without `--tune`.
    pub fn check(&self, candidates: &[Estimator]) -> Result<()> {
        if !self.tune {
            ensure!(candidates.len() == 1, "a list of values needs --tune; decimals take a point");
            return Ok(());
        }
        let task = candidates[0].task();
        ensure!(task != TaskKind::NoveltyDetection, "--tune needs a target to score by");
        ensure!(!matches!(candidates[0], Estimator::Sgd(..)), "--tune needs --solver exact");
        let name = self.metric_name(task);
        ensure!(
            name.metric(None).task() == task,
            "--metric {} is for {}",
            name_of(name),
            crate::describe::task_names(name.metric(None).task()).1
        );
        Ok(())
    }

    /// Refuses a heat map that couldn't be saved, or only over one of the `others` files.
    pub fn check_heat_map<'a>(&self, others: impl Iterator<Item = &'a Path> + Clone) -> Result<()> {
        let Some(path) = &self.heat_map else { return Ok(()) };
        Format::of(path)?;
        ensure!(others.clone().all(|other| other != path), "--heat-map needs a file of its own");
        crate::output::check_apart(path, others)?;
        Ok(widestreet_io::model::check_writable(path)?)
    }

    fn metric_name(&self, task: TaskKind) -> MetricName {
        let classifies = task == TaskKind::Classification;
        self.metric.unwrap_or(if classifies { MetricName::Accuracy } else { MetricName::R2 })
    }
}

impl MetricName {
    /// `rarer` is the label of the rarer of two classes.
    fn metric(self, rarer: Option<i64>) -> Metric {
        match self {
            Self::Accuracy => Metric::Accuracy,
            Self::BalancedAccuracy => Metric::BalancedAccuracy,
            Self::F1 => rarer.map_or(Metric::MacroF1, Metric::F1),
            Self::Auc => Metric::RocAuc,
            Self::R2 => Metric::R2,
            Self::Rmse => Metric::NegativeRmse,
            Self::Mae => Metric::NegativeMae,
        }
    }
}

impl Problem<'_> {
    /// Chooses the settings of the final fit. If that search is cut short, one that was made for a
    /// held-out score may have got further.
    pub fn tune_for_all_rows(&self) -> Result<()> {
        let outcome = if self.is_interrupted.get() { Ok(()) } else { self.tune(&self.rows()) };
        let Some(latest) = self.tuned.take() else { return outcome };
        let ending = if self.is_interrupted.get() { Ending::Cancelled } else { latest.ending };
        self.tuned.replace(Some(Tuned { ending, ..latest.furthest() }));
        outcome.or_else(|error| if error.is::<Interrupted>() { Ok(()) } else { Err(error) })
    }

    /// With `--tune`, chooses the settings of the fits that follow from these `rows` alone.
    pub fn tune(&self, rows: &[usize]) -> Result<()> {
        let flags = &self.flags.tune;
        if !flags.tune {
            return Ok(());
        }
        let (started, task) = (Instant::now(), self.recipe.estimator.task());
        let unit = self.target_unit(rows)?;
        let is_given = |setting| self.flags.model.count(setting) > 0;
        let given_unit = if is_given(Setting::Epsilon) { unit } else { 1.0 };
        let scale_epsilon = |estimator: &Estimator, factor: f64| {
            let epsilon = estimator.get(Setting::Epsilon).unwrap_or(0.0);
            estimator.clone().with(Setting::Epsilon, factor * epsilon)
        };
        let name = flags.metric_name(task);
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
        let number = 1 + self.tuned.borrow().as_ref().map_or(0, |earlier| earlier.number);
        let title = match n_searches {
            1 => "Tuning".to_owned(),
            _ => format!("Tuning {number}/{n_searches}"),
        };
        let findings = self.search(&title, &search, rows)?;
        let earlier = self.tuned.take().map(Tuned::furthest);
        let estimator = scale_epsilon(&findings.best().estimator, given_unit);
        self.tuned.replace(Some(Tuned {
            recipe: Recipe { estimator, ..self.recipe.clone() },
            ending: findings.ending(),
            number,
            further: earlier.filter(|it| it.got_further_than(&findings)).map(Box::new),
            findings,
            metric: (name, metric),
            n_rows: rows.len(),
            unit,
            seconds: started.elapsed().as_secs_f64(),
        }));
        Ok(())
    }

    fn search(&self, title: &str, search: &Search, rows: &[usize]) -> Result<Findings> {
        let (folds, interrupt) = (self.search_folds(rows)?, Interrupt::catch()?);
        let outcome = self.workers.watch(title, |context| {
            let monitor = |done| match interrupt.has_come() {
                true => ControlFlow::Break(()),
                false => context.monitor.map_or(ControlFlow::Continue(()), |show| show(done)),
            };
            let options = self.options(Context { monitor: Some(&monitor), ..context });
            search.run(&self.data.table, self.target.targets(), &folds, &options)
        });
        self.is_interrupted.set(interrupt.has_come());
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
        let sizes = self.class_sizes(self.target.targets().classes()?, &self.rows());
        let rarest = sizes.iter().rev().min_by(|a, b| a.1.total_cmp(b.1));
        rarest.map(|(&label, _)| label).filter(|_| sizes.len() == 2)
    }
}

/// Ctrl-C came before the search had anything to keep.
#[derive(Debug)]
pub(super) struct Interrupted;

impl std::fmt::Display for Interrupted {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("interrupted before any setting was scored, so no model was saved")
    }
}
