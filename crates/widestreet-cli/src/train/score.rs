//! Which rows a model is scored on.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use widestreet::select::{Split, find_copies};
use widestreet::{Context, Error, Pipeline};

use super::batch::{Batch, Pass};
use super::held_out::{Baseline, HeldOut};
use super::problem::Problem;
use super::tune::Interrupted;
use crate::data::{self, Inputs, Wanted};
use crate::labels::Tally;

const TEST_SIZE: f64 = 0.2;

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

/// What became of the score.
pub(super) enum Score {
    Unwanted,
    /// The default split couldn't be made or fitted, for this reason.
    Impossible(String),
    Measured(Box<HeldOut>),
}

impl ScoreArgs {
    pub fn splits_rows(&self) -> bool {
        self.test.is_none() && !self.no_score
    }

    /// The share of the rows that a single split holds out.
    pub fn test_share(&self) -> f64 {
        self.test_size.unwrap_or(TEST_SIZE)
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
    pub fn hold_out(&mut self) -> Result<HeldOut> {
        let (flags, rows) = (&self.flags.score, self.rows());
        let splits = match flags.folds {
            Some(n_folds) => self.splitter().folds(&rows, n_folds)?,
            None => vec![self.splitter().holdout(&rows, flags.test_share())?],
        };
        let mut held_out = HeldOut::default();
        for (number, Split { train, test }) in (1..).zip(&splits) {
            // After Ctrl-C, the settings so far have seen this fold's test rows, so it is left out.
            if self.is_interrupted {
                break;
            }
            match self.tune(train) {
                Err(error) if error.is::<Interrupted>() && number > 1 => break,
                outcome => outcome?,
            }
            // A warm start has seen the held-out rows, so this fit goes without.
            let fitted = self.fit(&format!("Scoring {number}/{}", splits.len()), train, None)?;
            let test = Batch::select(self.data, self.target.targets(), &self.originals(test));
            let baseline = self.baseline(train);
            held_out.add(&fitted.pipeline, &baseline, self.workers, &mut |visit| visit(&test))?;
        }
        Ok(held_out)
    }

    /// The `rows` without their copies, which new rows won't have.
    fn originals(&self, rows: &[usize]) -> Vec<usize> {
        let Some(copies) = &self.copies else { return rows.to_vec() };
        let mut seen = HashSet::new();
        rows.iter().copied().filter(|&row| seen.insert(copies[row])).collect()
    }

    /// Reads the file of `--test` and its target, so that a fault in it wastes no fit.
    pub fn read_test(&self, path: &Path, wanted: Wanted) -> Result<Batch> {
        let need = if wanted.target { data::Target::Required } else { data::Target::Optional };
        let inputs = Inputs::after_training(self.data, wanted.precomputed);
        let (args, mut tally) = (self.flags.data.with_path(path), Tally::default());
        let data = self.workers.run(|| args.read_for(inputs, need))?;
        let mut batch = Batch::read(data, &self.target, &mut tally)?;
        let compare = |context: Context| find_copies(&batch.data.table, batch.targets(), &context);
        batch.data.groups = Some(self.workers.watch("Comparing", compare)?);
        self.target.report(&tally).map(|()| batch)
    }

    /// Scores the final `pipeline` on the rows of `--test`, which `pass` shows.
    pub fn score_on(
        &self,
        pipeline: &Pipeline,
        baseline: &Baseline,
        pass: &mut Pass,
    ) -> Result<Score> {
        let mut held_out = HeldOut::default();
        held_out.add(pipeline, baseline, self.workers, pass)?;
        held_out.unseen.warn();
        Ok(Score::Measured(held_out.into()))
    }
}
