//! Reading a file by a plan, at once or piece by piece.

use std::ops::RangeInclusive;

use widestreet::prepare::{ColumnNote, DataError, RunningTotals};

use super::error::{Fault, Result};
use super::plan::Plan;
use super::rows::FileRows;
use super::source::{DataSource, unreadable};
use super::sparse::SparsePlan;
use crate::table::{self, Batch, LibsvmReader};

/// An open file, and the plan to read it by.
pub struct Batches {
    file: String,
    reading: Reading,
    has_given_rows: bool,
    notes: FileNotes,
    /// The sums of the batches so far, and the next batch, whose absence shows the last.
    totals: RunningTotals,
    ahead: Option<Batch>,
}

pub(super) enum Reading {
    Columns(Box<Plan>),
    Libsvm(Box<LibsvmReader>, SparsePlan),
}

/// What the user should know of the batches so far.
#[derive(Clone, Debug, Default)]
pub struct FileNotes {
    /// What screening found, with the file's own positions.
    pub columns: Vec<ColumnNote>,
    /// The line of a row of totals that was skipped.
    pub totals_line: Option<usize>,
    /// How many rows were skipped for lack of a target.
    pub n_unlabelled: usize,
    /// How many rows with nothing in any cell were kept.
    pub n_empty_rows: usize,
    /// How many values of LIBSVM text lay outside the model's indices, and what those are.
    pub outside: Option<(usize, RangeInclusive<usize>)>,
}

impl Batches {
    pub(super) fn new(source: &DataSource, reading: Result<Reading>) -> Result<Self> {
        let (file, reading) = (source.name.clone(), reading.map_err(|it| source.unreadable(it))?);
        let (notes, totals) = Default::default();
        Ok(Self { file, reading, has_given_rows: false, notes, totals, ahead: None })
    }

    /// The rows in about the next `max_bytes` of the file, on the current rayon pool. The first
    /// call gives some, or an error.
    pub fn next(&mut self, max_bytes: usize) -> Result<Option<FileRows>> {
        let rows = self.read(max_bytes).and_then(|rows| match rows {
            None if !self.has_given_rows => Err(match self.notes.n_unlabelled {
                0 => table::Error::NoRows.into(),
                _ => Fault::Data(DataError::NoTargets).into(),
            }),
            rows => Ok(rows),
        });
        self.has_given_rows = true;
        let mut rows = rows.map_err(|error| unreadable(&self.file, error))?;
        rows.iter_mut().for_each(|rows| rows.origin.file.clone_from(&self.file));
        Ok(rows)
    }

    /// All rows that are left, at once.
    pub fn whole(&mut self) -> Result<FileRows> {
        self.next(usize::MAX)?.ok_or_else(|| unreadable(&self.file, table::Error::NoRows.into()))
    }

    /// What messages call the file.
    pub fn name(&self) -> &str {
        &self.file
    }

    /// What has been found so far, even if reading then failed.
    pub fn notes(&self) -> &FileNotes {
        &self.notes
    }

    fn read(&mut self, max_bytes: usize) -> Result<Option<FileRows>> {
        let is_whole = max_bytes == usize::MAX;
        let plan = match &mut self.reading {
            Reading::Columns(plan) => plan,
            Reading::Libsvm(reader, plan) => {
                let rows = reader.read(max_bytes)?.map(|rows| plan.assemble(rows, is_whole));
                self.notes.outside = plan.outside();
                return rows.transpose();
            }
        };
        while let Some(mut batch) =
            self.ahead.take().map_or_else(|| plan.read(max_bytes), |it| Ok(Some(it)))?
        {
            self.notes.n_empty_rows += batch.n_empty_rows;
            // Predictions stream, and don't wait for the next batch.
            if is_whole || plan.target.is_some() {
                self.ahead = plan.read(max_bytes)?;
                let text = Vec::from_iter(&batch.text);
                if self.ahead.is_some() {
                    self.totals.add(batch.matrix(), &text);
                } else if self.totals.is_last_row_of(batch.matrix(), &text) {
                    self.notes.totals_line = batch.lines.last().copied();
                    batch.keep_rows(&Vec::from_iter(0..batch.lines.len() - 1));
                }
            }
            if let Some(rows) = plan.assemble(batch, is_whole, &mut self.notes)? {
                return Ok(Some(rows));
            }
        }
        Ok(None)
    }
}
