//! Prepared rows, in partitions that answer the solver's questions.

use std::ops::Range;

use anyhow::Result;
use rayon::prelude::*;
use widestreet::prepare::Preprocessor;
use widestreet::{
    Answer, Context, Error, Features, Partition, Partitions, Question, Targets, Threads,
};

use super::budget::Budget;
use super::record::{Reader, Writer};
use super::shelf::Shelf;
use super::spool::Spool;
use crate::data::Dataset;
use crate::train::batch::Batch;
use crate::workers::Workers;

pub(super) struct Stock<'a> {
    rows: Shelf<'a>,
    notes: Shelf<'a, u8>,
    budget: Budget<'a>,
    workers: &'a Workers,
    /// Where the rows came from, by which errors name their place.
    spool: &'a Spool<'a>,
}

impl<'a> Stock<'a> {
    pub fn new(budget: Budget<'a>, workers: &'a Workers, spool: &'a Spool<'a>) -> Self {
        let (folder, half) = (budget.folder, budget.kept / 2);
        let (rows, notes) = (Shelf::new(folder, half), Shelf::new(folder, half));
        Self { rows, notes, budget, workers, spool }
    }

    pub fn add(&self, batch: &Batch, preprocessor: &Preprocessor) -> Result<()> {
        let most = self.budget.partition_rows;
        let outcome = preprocessor.apply_in_runs(&batch.data.table, &mut |run, x| {
            for start in (0..run.len()).step_by(most) {
                let end = run.len().min(start + most);
                let part = (run.len() > most).then(|| x.select_rows(&Vec::from_iter(start..end)));
                let x = part.as_ref().map_or(x.reborrow(), |part| part.view());
                let record = record(batch, run.start + start..run.start + end, x, preprocessor);
                self.rows.push(record).map_err(carry)?;
            }
            Ok(())
        });
        outcome.map_err(|error| batch.data.explain(error))
    }

    fn answer(&self, number: usize, question: &Question) -> Result<Answer> {
        let record = self.rows.get(number)?;
        let mut record = Reader(&record);
        let y = match (record.list(), record.list()) {
            ([], values) => Targets::Values(values),
            (labels, _) => Targets::Classes(labels),
        };
        let (weights, lines) = (Some(record.list()).filter(|all| !all.is_empty()), record.list());
        let x = record.features(0)?;
        let partition = Partition { x: x.reborrow(), y, weights, rows: None };
        let notes = question.needs_notes().then(|| self.notes.get(number)).transpose()?;
        let context = Context { threads: Threads::One, ..Context::default() };
        let (answer, notes) = partition
            .answer(question, &notes.unwrap_or_default(), &context)
            .map_err(|error| self.spool.at_lines(lines).explain(error))?;
        notes.map(|notes| self.notes.put(number, notes)).transpose()?;
        Ok(answer)
    }
}

impl Partitions for Stock<'_> {
    fn ask(&mut self, question: &Question) -> Result<Answer, Error> {
        let (mut total, count) = (Answer::default(), self.rows.len());
        self.workers.run(|| {
            for first in (0..count).step_by(self.budget.lanes) {
                let numbers = (first..count.min(first + self.budget.lanes)).into_par_iter();
                let answers: Vec<_> = numbers.map(|number| self.answer(number, question)).collect();
                for answer in answers {
                    total.add(answer.map_err(carry)?);
                }
            }
            Ok(total)
        })
    }
}

/// A partition of these `rows` of a batch, whose features are `x`.
fn record(batch: &Batch, rows: Range<usize>, x: Features, preprocessor: &Preprocessor) -> Vec<f64> {
    let (Dataset { weights, origin, .. }, mut record) = (&batch.data, Writer::default());
    let scale = |&y: &f64| preprocessor.target_scale.map_or(y, |it| it.apply(y));
    // A batch has either labels or values.
    record.list(batch.labels.get(rows.clone()).unwrap_or_default());
    let values = batch.values.get(rows.clone()).unwrap_or_default();
    record.list(&Vec::from_iter(values.iter().map(scale)));
    record.list(weights.as_ref().map_or(&[][..], |all| &all[rows.clone()]));
    record.list(&origin.lines[rows]).features(x);
    record.0
}

/// Takes the command's own error through the library.
pub(super) fn carry(error: anyhow::Error) -> Error {
    Error::Partition(format!("{error:#}").into())
}
