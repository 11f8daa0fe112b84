//! The flags of `--tune`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use widestreet::select::{Metric, Threshold};
use widestreet::{Estimator, TaskKind};
use widestreet_io::model::check_writable;

use crate::describe::task_names;
use crate::output::check_apart;
use crate::plot::ImageFormat;
use crate::train::flags::{name_of, parse_seconds};

#[derive(Args)]
#[command(next_help_heading = "Tuning")]
pub struct TuneArgs {
    /// Let the automatic model search harder, or choose a plain model's settings by
    /// cross-validation. -C, --nu, --epsilon, --kernel, --gamma, --degree and --coef0 may then list
    /// values, as in -C 1,10,100; the numbers that you leave out are found automatically. Ctrl-C
    /// keeps the best so far
    #[arg(long, conflicts_with_all = ["warm_start", "memory"])]
    pub tune: bool,

    /// What to tune for. f1 is that of the rarer of two classes, or the mean over more [default:
    /// accuracy, or r2; with --threshold auto, balanced-accuracy]
    #[arg(long)]
    metric: Option<MetricName>,

    /// End the search after so long, and keep the best so far
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    pub budget: Option<Duration>,

    /// Draw the search's scores, as PNG or SVG
    #[arg(long, value_name = "FILE")]
    pub heat_map: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum MetricName {
    Accuracy,
    BalancedAccuracy,
    F1,
    Auc,
    R2,
    Rmse,
    Mae,
}

impl TuneArgs {
    /// Refuses what can't be tuned, and several `candidates` without `--tune`.
    pub fn check(&self, candidates: &[Estimator], is_automatic: bool) -> Result<()> {
        if !self.tune {
            ensure!(candidates.len() == 1, "a list of values needs --tune; decimals take a point");
            let Some(flag) = self.search_flag() else { return Ok(()) };
            ensure!(is_automatic, "{flag} needs --tune, unless the model is automatic");
        }
        let (task, flag) = (candidates[0].task(), self.search_flag().unwrap_or_default());
        ensure!(task != TaskKind::NoveltyDetection, "{flag} needs a target to score by");
        ensure!(!matches!(candidates[0], Estimator::Sgd(..)), "--tune needs --solver exact");
        let name = self.metric_name(task, None);
        ensure!(
            name.metric(None).task() == task,
            "--metric {} is for {}",
            name_of(name),
            task_names(name.metric(None).task()).1
        );
        Ok(())
    }

    /// The first given flag that is about a search.
    pub fn search_flag(&self) -> Option<&'static str> {
        let flags = [
            ("--tune", self.tune),
            ("--metric", self.metric.is_some()),
            ("--budget", self.budget.is_some()),
            ("--heat-map", self.heat_map.is_some()),
        ];
        flags.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
    }

    /// Refuses a heat map that couldn't be saved, or only over one of the `others` files.
    pub fn check_heat_map<'a>(&self, others: impl Iterator<Item = &'a Path> + Clone) -> Result<()> {
        let Some(path) = &self.heat_map else { return Ok(()) };
        ImageFormat::of(path)?;
        ensure!(others.clone().all(|other| other != path), "--heat-map needs a file of its own");
        check_apart(path, others)?;
        Ok(check_writable(path)?)
    }

    /// A search that a threshold will follow has the same aim.
    pub fn metric_name(&self, task: TaskKind, threshold: Option<Threshold>) -> MetricName {
        self.metric.unwrap_or(match task {
            TaskKind::Classification if threshold == Some(Threshold::Auto) => {
                MetricName::BalancedAccuracy
            }
            TaskKind::Classification => MetricName::Accuracy,
            _ => MetricName::R2,
        })
    }
}

impl MetricName {
    /// `rarer` is the label of the rarer of two classes.
    pub fn metric(self, rarer: Option<i64>) -> Metric {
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
