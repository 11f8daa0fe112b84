//! A data file, parsed once and kept on disk.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use ndarray::Array2;
use widestreet::{Matrix, SparseMatrix, Table, TextColumn};

use super::keys::Keys;
use super::record::{Reader, Writer};
use super::shelf::Shelf;
use crate::data::{Batches, Dataset};
use crate::labels::Tally;
use crate::train::batch::Batch;
use crate::train::problem::Size;
use crate::train::target::Target;

/// The file is read in pieces of this size, whatever the memory, so that no result depends on that.
const BATCH_BYTES: usize = 1 << 20;
/// The digest has this many of the first rows, and up to this many different targets.
const DIGEST_ROWS: usize = 1 << 14;

pub(super) struct Spool<'a> {
    /// The features, lines, weights and keys of each batch.
    rows: Shelf<'a>,
    /// Its target's cells, and once the task is known, their labels or values.
    targets: Shelf<'a>,
    /// Of numbers, in the widest batch.
    pub n_columns: usize,
    pub size: Size,
    /// The file's columns without any row, and the targets of its [`Digest`].
    pub digest: Dataset,
}

/// Chooses rows by their [key](Keys) and their line.
pub(super) type Filter<'a> = Option<&'a dyn Fn(f64, usize) -> bool>;

/// What tells the task and the classes: the targets of the first rows, and of each row whose
/// target is new. That row weighs as much as all rows that have it, and the others nothing.
#[derive(Default)]
struct Digest {
    cells: TextColumn,
    lines: Vec<usize>,
    weights: Vec<f64>,
    first_rows: HashMap<String, usize>,
}

impl Digest {
    fn add(&mut self, batch: &Dataset) -> Result<()> {
        for (row, cell) in batch.labels()?.iter().map(Option::unwrap_or_default).enumerate() {
            let mut first = self.first_rows.get(cell).copied();
            if first.is_none() && self.first_rows.len() < DIGEST_ROWS {
                first = Some(self.lines.len());
                self.first_rows.insert(cell.to_owned(), self.lines.len());
            }
            if first == Some(self.lines.len()) || self.lines.len() < DIGEST_ROWS {
                self.cells.push(Some(cell));
                self.lines.push(batch.origin.lines[row]);
                self.weights.push(0.0);
            }
            if let Some(first) = first {
                self.weights[first] += batch.weights.as_ref().map_or(1.0, |all| all[row]);
            }
        }
        Ok(())
    }
}

impl<'a> Spool<'a> {
    /// Rows that are to be split need `keys`.
    pub fn read(
        mut batches: Batches,
        folder: &'a Path,
        mut keys: Option<&mut Keys>,
    ) -> Result<Self> {
        let (rows, targets) = (Shelf::new(folder, 0), Shelf::new(folder, 0));
        let (mut digest, mut size, mut n_columns, mut first) =
            (Digest::default(), Size::default(), 0, None);
        while let Some(batch) = batches.next(BATCH_BYTES)? {
            digest.add(&batch)?;
            size.add(&batch.table);
            n_columns = batch.table.numbers().n_columns().max(n_columns);
            rows.push(record(&batch, &keys.as_mut().map_or(Vec::new(), |keys| keys.add(&batch))))?;
            let mut cells = Writer::default();
            cells.list(&batch.origin.lines).text(batch.labels()?);
            targets.push(cells.0)?;
            first.get_or_insert_with(|| batch.with_rows(batch.table.select_rows(&[]), Vec::new()));
        }
        batches.report();
        let first = first.expect("the first batch has rows");
        let table = match first.table.numbers().is_sparse() {
            true => Matrix::Sparse(SparseMatrix::new(n_columns, vec![0], vec![], vec![])?).into(),
            false => first.table.clone(),
        };
        let digest = Dataset {
            target: Some(digest.cells),
            weights: Some(digest.weights),
            ..first.with_rows(table, digest.lines)
        };
        Ok(Self { rows, targets, n_columns, size, digest })
    }

    /// Turns the cells of the target into what the model learns. That must come before any pass.
    pub fn settle(&self, target: &Target) -> Result<()> {
        let mut tally = Tally::default();
        for number in 0..self.targets.len() {
            let record = self.targets.get(number)?;
            let mut record = Reader(&record);
            let data = self.at_lines(record.list());
            let data = Dataset { target: Some(record.text()?), ..data };
            let (batch, mut settled) = (Batch::read(data, target, &mut tally)?, Writer::default());
            settled.list(&batch.labels).list(&batch.values);
            self.targets.put(number, settled.0)?;
        }
        target.report(&tally)
    }

    /// Visits the `wanted` rows that have any weight, batch by batch.
    pub fn pass(&self, wanted: Filter, visit: &mut dyn FnMut(&Batch) -> Result<()>) -> Result<()> {
        for number in 0..self.rows.len() {
            let (rows, targets) = (self.rows.get(number)?, self.targets.get(number)?);
            let (mut rows, mut targets) = (Reader(&rows), Reader(&targets));
            let (lines, weights, keys) = (rows.list::<usize>(), rows.list::<f64>(), rows.list());
            let is_kept = |&row: &usize| {
                weights.get(row) != Some(&0.0) && wanted.is_none_or(|it| it(keys[row], lines[row]))
            };
            let kept = Vec::from_iter((0..lines.len()).filter(is_kept));
            if kept.is_empty() {
                continue;
            }
            let data = self.digest.with_rows(self.table(rows, &kept)?, select(lines, &kept));
            let weights = Some(select(weights, &kept)).filter(|weights| !weights.is_empty());
            visit(&Batch {
                data: Dataset { weights, ..data },
                labels: select(targets.list(), &kept),
                values: select(targets.list(), &kept),
            })?;
        }
        Ok(())
    }

    /// Rows without features, by which errors name their place.
    pub fn at_lines(&self, lines: &[usize]) -> Dataset {
        self.digest.with_rows(Matrix::Dense(Array2::default((0, 0))).into(), lines.to_vec())
    }

    /// The `kept` rows of the table that the rest of a `record` holds.
    fn table(&self, mut record: Reader, kept: &[usize]) -> Result<Table> {
        let (like, numbers) = (&self.digest.table, record.features(self.n_columns)?);
        let text = like.text().iter().map(|&(at, _)| Ok((at, record.text()?.select_rows(kept))));
        let table = Table::new(numbers.select_rows(kept), text.collect::<Result<_>>()?)?;
        Ok(match like.names() {
            Some(names) => table.with_names(names.to_vec())?,
            None => table,
        })
    }
}

fn record(batch: &Dataset, keys: &[f64]) -> Vec<f64> {
    let mut record = Writer::default();
    record.list(&batch.origin.lines).list(batch.weights.as_deref().unwrap_or_default()).list(keys);
    record.features(batch.table.numbers());
    batch.table.text().iter().for_each(|(_, cells)| _ = record.text(cells));
    record.0
}

/// The entries of a list that has one for each row, or none at all.
fn select<T: Copy>(list: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().filter_map(|&row| list.get(row).copied()).collect()
}
