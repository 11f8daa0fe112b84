//! Prepared rows, in partitions that answer the solver's questions.

use std::ops::Range;

use rayon::prelude::*;
use widestreet::prepare::Preprocessor;
use widestreet::{
    Answer, Context, Features, Partition, Partitions, Question, Result, Targets, Threads,
};

use super::budget::Budget;
use super::record::{RecordReader, RecordWriter};
use super::spill_file::SpillFile;
use super::spilled_rows::SpilledRows;
use crate::dataset::FileRows;

pub(super) struct PartitionStore<'a> {
    rows: SpillFile<'a>,
    notes: SpillFile<'a, u8>,
    budget: Budget,
    threads: Threads<'a>,
    /// Where the rows came from, by which errors name their place.
    source: &'a SpilledRows<'a>,
}

impl<'a> PartitionStore<'a> {
    pub fn new(source: &'a SpilledRows<'a>, budget: Budget, threads: Threads<'a>) -> Self {
        let (folder, half) = (source.folder, budget.kept / 2);
        let (rows, notes) = (SpillFile::new(folder, half), SpillFile::new(folder, half));
        Self { rows, notes, budget, threads, source }
    }

    pub fn add(&self, batch: &FileRows, preprocessor: &Preprocessor) -> Result<()> {
        let most = self.budget.partition_rows;
        preprocessor.apply_in_runs(batch.table(), &mut |run, x| {
            for start in (0..run.len()).step_by(most) {
                let end = run.len().min(start + most);
                let part = (run.len() > most).then(|| x.select_rows(&Vec::from_iter(start..end)));
                let x = part.as_ref().map_or(x.reborrow(), |part| part.view());
                let record = record(batch, run.start + start..run.start + end, x, preprocessor);
                self.rows.push(record)?;
            }
            Ok(())
        })
    }

    fn answer(&self, number: usize, question: &Question) -> Result<Answer> {
        let record = self.rows.get(number)?;
        let mut record = RecordReader(&record);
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
            .map_err(|error| self.source.at_lines(lines).explain(error))?;
        notes.map(|notes| self.notes.put(number, notes)).transpose()?;
        Ok(answer)
    }
}

impl Partitions for PartitionStore<'_> {
    fn ask(&mut self, question: &Question) -> Result<Answer> {
        let (mut total, count, lanes) = (Answer::default(), self.rows.len(), self.budget.lanes);
        let ask_all = || {
            for first in (0..count).step_by(lanes) {
                let numbers = (first..count.min(first + lanes)).into_par_iter();
                let answers: Vec<_> = numbers.map(|number| self.answer(number, question)).collect();
                for answer in answers {
                    total.add(answer?);
                }
            }
            Ok(total)
        };
        match self.threads {
            Threads::Pool(pool) => pool.install(ask_all),
            _ => ask_all(),
        }
    }
}

/// A partition of these `rows` of a batch, whose features are `x`.
fn record(
    batch: &FileRows,
    rows: Range<usize>,
    x: Features,
    preprocessor: &Preprocessor,
) -> Vec<f64> {
    let (data, mut record) = (&batch.dataset, RecordWriter::default());
    let (y, scale) =
        (data.target.view(), |&y: &f64| preprocessor.target_scale.map_or(y, |it| it.apply(y)));
    record.list(y.classes().map_or(&[][..], |all| &all[rows.clone()]));
    record.list(&Vec::from_iter(y.values().iter().flat_map(|all| &all[rows.clone()]).map(scale)));
    record.list(data.weights.as_ref().map_or(&[][..], |all| &all[rows.clone()]));
    record.list(&batch.origin.lines[rows]).features(x);
    record.0
}
