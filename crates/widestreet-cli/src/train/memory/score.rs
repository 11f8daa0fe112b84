//! Scoring on rows that the model never saw, a batch at a time.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, ensure};

use super::Spooled;
use super::budget::scored_rows;
use super::keys::{Keys, draw};
use super::spool::Spool;
use crate::data::{Inputs, Target};
use crate::train::held_out::HeldOut;

impl<'a> Spooled<'a> {
    /// Fits to some rows and scores on the others, as [`Splitter`](widestreet::select::Splitter)
    /// would have it but for the balance of the classes.
    pub(super) fn hold_out(&self, keys: &Keys) -> Result<HeldOut> {
        let (flags, n_rows) = (self.problem.flags, self.problem.size.n_rows);
        let is_in_order = flags.columns.time.is_some();
        let (shares, first_tested) = match (flags.score.folds, flags.score.test_share()) {
            (Some(n_folds), _) => {
                let is_valid = (2..=n_rows).contains(&n_folds);
                ensure!(
                    is_valid,
                    "the number of folds must be from 2 to that of the rows, {n_rows}"
                );
                let n_parts = n_folds + usize::from(is_in_order);
                (vec![1.0 / n_parts as f64; n_parts], usize::from(is_in_order))
            }
            (None, share) => {
                ensure!(share > 0.0 && share < 1.0, "the test size must be above 0 and below 1");
                (vec![1.0 - share, share], 1)
            }
        };
        let tested = &keys.cuts(&shares)?[first_tested..];
        let n_tested = keys.share_from(tested[0]) * n_rows as f64;
        let scored_share = scored_rows(self.memory.0, self.n_classes()) as f64 / n_tested;

        let mut held_out = HeldOut::default();
        for (number, &[start, end]) in (1..).zip(tested.array_windows()) {
            let is_trained = |key, _| key < start || (key >= end && !is_in_order);
            // Unless keys are groups or times, rows that share one are copies, and count once.
            let seen = RefCell::new(HashSet::new());
            let is_scored = |key: f64, line| {
                (start..end).contains(&key)
                    && match is_in_order || flags.columns.group.is_some() {
                        true => draw(line) < scored_share,
                        false => {
                            (key - start.max(0.0)) < scored_share * (end.min(1.0) - start.max(0.0))
                                && seen.borrow_mut().insert(key.to_bits())
                        }
                    }
            };
            let title = format!("Scoring {number}/{}", tested.len() - 1);
            let (pipeline, baseline) = self.fit(&title, Some(&is_trained))?;
            held_out.add(&pipeline, &baseline, self.problem.workers, &mut |visit| {
                self.spool.pass(Some(&is_scored), visit)
            })?;
        }
        Ok(held_out)
    }

    /// Reads the file of `--test` and its target, so that a fault in it wastes no fit.
    pub(super) fn read_test(&self, path: &Path) -> Result<Spool<'a>> {
        let (problem, folder) = (&self.problem, self.memory.1);
        let (args, inputs) =
            (problem.flags.data.with_path(path), Inputs::after_training(problem.data, false));
        let read = || Spool::read(args.batches_for(inputs, Target::Required, &[])?, folder);
        let spool = problem.workers.run(read)?;
        spool.settle(&problem.target).map(|()| spool)
    }
}
