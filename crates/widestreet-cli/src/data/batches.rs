//! Reading a file by a plan, at once or piece by piece.

use anyhow::{Result, anyhow};
use widestreet_io::table::{ColumnReader, Error, LibsvmReader};

use super::plan::Plan;
use super::sparse::SparsePlan;
use super::{DataArgs, Dataset};
use crate::console::{count, note, warn};

pub(super) enum Source {
    Columns(Box<(ColumnReader, Plan)>),
    Libsvm(LibsvmReader, SparsePlan),
}

/// What the batches so far had, and their datasets lack.
#[derive(Default)]
pub struct Skipped {
    pub without_target: usize,
    /// The line of a row of totals.
    pub totals: Option<usize>,
}

/// An open file, and the plan to read it by.
pub struct Batches<'a> {
    args: &'a DataArgs,
    source: Source,
    has_given_rows: bool,
    skipped: Skipped,
    /// How many rows with nothing in any cell were kept.
    n_empty_rows: usize,
}

impl<'a> Batches<'a> {
    pub(super) fn new(args: &'a DataArgs, source: Result<Source>) -> Result<Self> {
        let source = source.map_err(|error| args.explain(error))?;
        Ok(Self {
            args,
            source,
            has_given_rows: false,
            skipped: Skipped::default(),
            n_empty_rows: 0,
        })
    }

    /// The rows in about the next `max_bytes` of the file, on the current rayon pool. The first
    /// call gives some, or an error.
    pub fn next(&mut self, max_bytes: usize) -> Result<Option<Dataset>> {
        let batch = self.read(max_bytes).and_then(|batch| match batch {
            None if !self.has_given_rows => Err(match self.skipped.without_target {
                0 => Error::NoRows.into(),
                _ => anyhow!("no row has a target"),
            }),
            batch => Ok(batch),
        });
        self.has_given_rows = true;
        batch.map_err(|error| self.args.explain(error))
    }

    /// All rows at once.
    pub fn whole(mut self) -> Result<Dataset> {
        let dataset = self.next(usize::MAX)?.expect("the first batch has rows");
        self.report();
        Ok(dataset)
    }

    /// Says what has been skipped, or lay outside the model.
    pub fn report(&self) {
        if let Some(line) = self.skipped.totals {
            note(format!("skipped line {line}, which holds the totals of the rows above"));
        }
        if let n_rows @ 1.. = self.skipped.without_target {
            note(format!("skipped {} without a target", count(n_rows, "row")));
        }
        if let n_rows @ 1.. = self.n_empty_rows {
            note(format!(
                "{} with every cell empty, taken as missing values",
                count(n_rows, "row")
            ));
        }
        if let Source::Libsvm(_, plan) = &self.source
            && let Some(outside) = plan.describe_outside()
        {
            warn(format!("{} has {outside}", self.args.name()));
        }
    }

    fn read(&mut self, max_bytes: usize) -> Result<Option<Dataset>> {
        let (file, is_whole) = (self.args.name(), max_bytes == usize::MAX);
        match &mut self.source {
            Source::Libsvm(reader, plan) => {
                reader.read(max_bytes)?.map(|rows| plan.assemble(rows, file, is_whole)).transpose()
            }
            Source::Columns(source) => {
                let (reader, plan) = &mut **source;
                let selection = plan.selection();
                while let Some(batch) =
                    reader.read(&selection, max_bytes).map_err(|it| plan.advise(it))?
                {
                    self.n_empty_rows += batch.n_empty_rows;
                    let dataset =
                        plan.assemble(batch, (reader, &file), is_whole, &mut self.skipped)?;
                    if let Some(mut dataset) = dataset {
                        dataset.schema.missing_marks.clone_from(&self.args.missing);
                        dataset.schema.text_format = reader.text_format().cloned();
                        return Ok(Some(dataset));
                    }
                }
                Ok(None)
            }
        }
    }
}
