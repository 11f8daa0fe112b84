//! Scoring on rows that the model never saw.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use widestreet::select::{Roc, Split};
use widestreet::{Error, FitOptions, Pipeline, Predictions, PreparedRows, TargetScale, Targets};

use super::fit::Problem;
use super::target::Target;
use super::tune::Interrupted;
use crate::data::{self, Dataset, Inputs, Wanted};
use crate::unseen::UnseenCategories;

pub(super) const TEST_SIZE: f64 = 0.2;

#[derive(Args)]
#[command(next_help_heading = "Scoring (the saved model learns from all rows of DATA)")]
#[group(multiple = false)]
pub(super) struct ScoreArgs {
    /// The share of the rows to hold out [default: 0.2]
    #[arg(long, value_name = "SHARE", allow_negative_numbers = true)]
    pub test_size: Option<f64>,

    /// Cross-validate on so many folds instead
    #[arg(long, value_name = "N")]
    pub folds: Option<usize>,

    /// Score on this file instead
    #[arg(long, value_name = "FILE")]
    pub test: Option<PathBuf>,

    /// Don't score
    #[arg(long)]
    pub no_score: bool,
}

/// The rows of `--test`, with their labels or their values.
pub(super) struct TestFile {
    data: Dataset,
    labels: Vec<i64>,
    values: Vec<f64>,
}

/// What became of the score.
pub(super) enum Score {
    Unwanted,
    /// The default split couldn't be made or fitted, for this reason.
    Impossible(String),
    Measured(Box<HeldOut>),
}

/// The answers for all held-out rows, of one split or of several.
#[derive(Default)]
pub(super) struct HeldOut {
    pub n_splits: usize,
    pub weights: Vec<f64>,
    pub labels: Answers<i64>,
    pub values: Answers<f64>,
    pub inside: Vec<bool>,
    /// Of each split that has one. Scores of different models don't rank against each other.
    pub aucs: Vec<f64>,
}

/// An entry for each held-out row.
#[derive(Default)]
pub(super) struct Answers<T> {
    pub actual: Vec<T>,
    pub predicted: Vec<T>,
    /// The commonest class or the mean of the rows that the model learned from.
    pub trivial: Vec<T>,
}

impl ScoreArgs {
    pub fn splits_rows(&self) -> bool {
        self.test.is_none() && !self.no_score
    }

    /// Calls `hold_out`, if rows are to be split.
    pub fn measure(&self, hold_out: impl FnOnce() -> Result<HeldOut>) -> Result<Score> {
        if !self.splits_rows() {
            return Ok(Score::Unwanted);
        }
        let is_default = self.folds.is_none() && self.test_size.is_none();
        match hold_out() {
            Ok(held_out) => Ok(Score::Measured(held_out.into())),
            // If the fault isn't the split's, the fit to all rows will meet it too.
            Err(error) if is_default && !error.is::<Interrupted>() => {
                Ok(Score::Impossible(match error.downcast_ref() {
                    Some(Error::OneClass) => {
                        "the split leaves only one class to train on".to_owned()
                    }
                    _ => format!("{error:#}"),
                }))
            }
            Err(error) => Err(error),
        }
    }
}

impl Problem<'_> {
    /// Fits to some rows and scores on the others, as the flags say.
    pub fn score_by_splits(&self) -> Result<Score> {
        self.flags.score.measure(|| self.hold_out())
    }

    fn hold_out(&self) -> Result<HeldOut> {
        let (flags, rows) = (&self.flags.score, self.rows());
        let splits = match flags.folds {
            Some(n_folds) => self.splitter().folds(&rows, n_folds)?,
            None => vec![self.splitter().holdout(&rows, flags.test_size.unwrap_or(TEST_SIZE))?],
        };
        let mut held_out = HeldOut::default();
        for (number, Split { train, test }) in (1..).zip(&splits) {
            // After Ctrl-C, the settings so far have seen this fold's test rows, so it is left out.
            if self.is_interrupted.get() {
                break;
            }
            match self.tune(train) {
                Err(error) if error.is::<Interrupted>() && number > 1 => break,
                outcome => outcome?,
            }
            // A warm start has seen the held-out rows, so this fit goes without.
            let fitted = self.fit(&format!("Scoring {number}/{}", splits.len()), train, None)?;
            let (table, weights) =
                (self.data.table.select_rows(test), self.data.weights.as_deref());
            held_out.weights.extend(test.iter().map(|&row| weights.map_or(1.0, |all| all[row])));
            let outcome = fitted.pipeline.rows(&table).and_then(|prepared| {
                let actual = (self.target.targets(), &test[..]);
                self.add(&mut held_out, &fitted.pipeline, &prepared, actual, train)
            });
            outcome.map_err(|error| self.data.explain(error.among_rows(test)))?;
        }
        Ok(held_out)
    }

    /// Reads the file of `--test` and its target, so that a fault in it wastes no fit.
    pub fn read_test(&self, path: &Path, wanted: Wanted) -> Result<TestFile> {
        let need = if wanted.target { data::Target::Required } else { data::Target::Optional };
        let (args, inputs) = (
            self.flags.data.with_path(path),
            Inputs::after_training(self.data, wanted.precomputed),
        );
        let data = self.workers.run(|| args.read_for(inputs, need))?;
        let (labels, values) = match &self.target {
            Target::Classes(classes) => (classes.lookup.labels_of(&data)?, Vec::new()),
            Target::Values(_) => (Vec::new(), data.values()?),
            Target::None => Default::default(),
        };
        Ok(TestFile { data, labels, values })
    }

    /// Scores the final `pipeline` on another file.
    pub fn score_on(&self, pipeline: &Pipeline, file: &TestFile) -> Result<Score> {
        let test = &file.data;
        let targets = match self.target {
            Target::Classes(_) => Targets::Classes(&file.labels),
            Target::Values(_) => Targets::Values(&file.values),
            Target::None => Targets::None,
        };
        let rows = Vec::from_iter(0..test.n_rows());
        let mut held_out = HeldOut { weights: vec![1.0; rows.len()], ..HeldOut::default() };
        let outcome = pipeline.rows(&test.table).and_then(|prepared| {
            UnseenCategories::default().add(prepared.unseen(), test).warn();
            self.add(&mut held_out, pipeline, &prepared, (targets, &rows), &self.rows())
        });
        outcome.map_err(|error| test.explain(error))?;
        Ok(Score::Measured(held_out.into()))
    }

    /// Adds the answers for the `prepared` rows, whose weights are there already and whose targets
    /// are at the positions `test`.
    fn add(
        &self,
        held_out: &mut HeldOut,
        pipeline: &Pipeline,
        prepared: &PreparedRows,
        (targets, test): (Targets, &[usize]),
        train: &[usize],
    ) -> Result<(), Error> {
        held_out.n_splits += 1;
        let predictions = self.workers.watch("Predicting", |context| prepared.predict(&context))?;
        match (predictions, targets, self.target.targets()) {
            (Predictions::Labels(predicted), Targets::Classes(all), Targets::Classes(trained)) => {
                let actual = Vec::from_iter(test.iter().map(|&row| all[row]));
                let scores = self.workers.watch("Ranking", |context| prepared.scores(&context))?;
                let labels = pipeline.model().labels().unwrap_or_default();
                let weights = &held_out.weights[held_out.labels.actual.len()..];
                let curves = Roc::of_classes(&actual, labels, scores.view(), Some(weights))?;
                held_out.aucs.extend(Roc::mean_auc(&curves));
                let sizes = self.class_sizes(trained, train).into_iter().rev();
                let commonest = sizes.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |it| it.0);
                held_out.labels.extend(actual, predicted, commonest);
            }
            (Predictions::Values(predicted), Targets::Values(all), Targets::Values(trained)) => {
                let weights = self.data.weights.as_deref();
                let options = FitOptions { rows: Some(train), weights, ..FitOptions::default() };
                let mean = TargetScale::learn(trained, &options)?.center;
                held_out.values.extend(test.iter().map(|&row| all[row]).collect(), predicted, mean);
            }
            (Predictions::Inside(inside), ..) => held_out.inside.extend(inside),
            _ => unreachable!("a model predicts what its targets hold"),
        }
        Ok(())
    }

    /// The weight of each class among these `rows`.
    pub fn class_sizes(&self, labels: &[i64], rows: &[usize]) -> BTreeMap<i64, f64> {
        let (mut sizes, weights) = (BTreeMap::new(), self.data.weights.as_deref());
        for &row in rows {
            *sizes.entry(labels[row]).or_default() += weights.map_or(1.0, |all| all[row]);
        }
        sizes
    }
}

impl<T: Copy> Answers<T> {
    pub fn extend(&mut self, actual: Vec<T>, predicted: Vec<T>, trivial: T) {
        self.trivial.extend(actual.iter().map(|_| trivial));
        self.actual.extend(actual);
        self.predicted.extend(predicted);
    }
}
