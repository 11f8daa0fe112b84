//! Scoring on rows that the model never saw, a batch at a time.
//!
//! Rows are held out by their lots, which identical rows share.

use std::path::Path;

use anyhow::{Result, ensure};
use ndarray::ArrayView2;
use widestreet::select::Roc;
use widestreet::{Pipeline, Predictions, Targets};

use super::budget::scored_rows;
use super::spool::{BATCH_BYTES, Batch};
use super::{Baseline, Spooled};
use crate::data::Target;
use crate::labels::{ClassNames, Tally};
use crate::predictor::Predictor;
use crate::train::score::{HeldOut, Score, TEST_SIZE};

impl Spooled<'_> {
    pub(super) fn score_by_splits(&self) -> Result<Score> {
        self.problem.flags.score.measure(|| self.hold_out())
    }

    fn hold_out(&self) -> Result<HeldOut> {
        let (flags, n_rows) = (&self.problem.flags.score, self.problem.size.n_rows);
        let (n_splits, share) = match flags.folds {
            Some(n_folds) => (n_folds, 1.0 / n_folds as f64),
            None => (1, flags.test_size.unwrap_or(TEST_SIZE)),
        };
        let are_folds = flags.folds.is_none_or(|n_folds| (2..=n_rows).contains(&n_folds));
        ensure!(are_folds, "the number of folds must be from 2 to that of the rows, {n_rows}");
        ensure!(share > 0.0 && share < 1.0, "the test size must be above 0 and below 1");
        let room = scored_rows(self.memory.0, self.n_classes()) as f64;
        let scored = share.min(room / (n_splits * n_rows) as f64);

        let mut held_out = HeldOut::default();
        for split in 0..n_splits {
            let start = split as f64 * share;
            let is_trained = |lot| !(start..start + share).contains(&lot);
            let is_scored = |lot| (start..start + scored).contains(&lot);
            let title = format!("Scoring {}/{n_splits}", split + 1);
            let (pipeline, baseline) = self.fit(&title, Some(&is_trained))?;
            self.add(&mut held_out, (&pipeline, &baseline), |visit| {
                self.pass(Some(&is_scored), visit)
            })?;
        }
        ensure!(!held_out.weights.is_empty(), "too few rows differ to hold any out");
        Ok(held_out)
    }

    /// Scores the final `pipeline` on another file.
    pub(super) fn score_on(
        &self,
        pipeline: &Pipeline,
        baseline: &Baseline,
        path: &Path,
    ) -> Result<HeldOut> {
        let (args, workers) = (self.problem.flags.data.with_path(path), self.problem.workers);
        let mut batches = workers.run(|| args.batches_for(pipeline, Target::Required, &[]))?;
        let (mut held_out, classes) = (HeldOut::default(), ClassNames::of(pipeline));
        let mut tally = Tally::default();
        self.add(&mut held_out, (pipeline, baseline), |visit| {
            while let Some(data) = workers.run(|| batches.next(BATCH_BYTES))? {
                let (labels, values) = match pipeline.model().labels() {
                    Some(_) => (classes.look_up(&data, &mut tally)?, Vec::new()),
                    None => (Vec::new(), data.values()?),
                };
                visit(&Batch { data, labels, values })?;
            }
            classes.report(&tally)
        })?;
        batches.report();
        Ok(held_out)
    }

    /// Adds one model's answers for all rows that `pass` shows.
    fn add(
        &self,
        held_out: &mut HeldOut,
        (pipeline, baseline): (&Pipeline, &Baseline),
        pass: impl FnOnce(&mut dyn FnMut(&Batch) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        let (first, mut scores) = (held_out.weights.len(), Vec::<f64>::new());
        pass(&mut |batch| {
            let predictor = Predictor::new(pipeline, &batch.data, self.problem.workers)?;
            held_out.weights.extend((0..batch.data.n_rows()).map(|row| batch.weight(row)));
            match (predictor.predictions()?, batch.targets()) {
                (Predictions::Labels(predicted), Targets::Classes(actual)) => {
                    held_out.labels.extend(actual.to_vec(), predicted, baseline.commonest());
                    scores.extend(&predictor.decision_values()?);
                }
                (Predictions::Values(predicted), Targets::Values(actual)) => {
                    held_out.values.extend(actual.to_vec(), predicted, baseline.mean);
                }
                _ => unreachable!("a model predicts what its targets hold"),
            }
            Ok(())
        })?;
        held_out.n_splits += 1;
        if let Some(labels) = pipeline.model().labels().filter(|_| !scores.is_empty()) {
            let (actual, weights) = (&held_out.labels.actual[first..], &held_out.weights[first..]);
            let scores =
                ArrayView2::from_shape((actual.len(), scores.len() / actual.len()), &scores)?;
            held_out.aucs.extend(Roc::mean_auc(&Roc::of_classes(
                actual,
                labels,
                scores,
                Some(weights),
            )?));
        }
        Ok(())
    }
}
