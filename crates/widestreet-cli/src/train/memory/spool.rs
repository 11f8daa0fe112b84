//! A data file, parsed once and kept on disk.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use ndarray::Array2;
use widestreet::data::TextColumn;
use widestreet::select::RowSample;
use widestreet::{Context, Matrix, SparseMatrix, Table, Threads};

use super::keys::{Keys, draw};
use super::record::{Reader, Writer};
use super::shelf::Shelf;
use crate::data::{Batches, Dataset};
use crate::labels::Tally;
use crate::train::batch::Batch;
use crate::train::problem::{Size, weight_factor};
use crate::train::target::Target;

/// The file is read in pieces of this size, whatever the memory, so that no result depends on that.
const BATCH_BYTES: usize = 1 << 20;
/// Rows that repeat by nature are learned from a sample of at most so many rows and values.
const SAMPLED_ROWS: usize = 1 << 13;
const SAMPLED_VALUES: usize = 1 << 15;
/// The digest has this many of the first rows, and up to this many different targets.
const DIGEST_ROWS: usize = 1 << 14;

pub(super) struct Spool<'a> {
    /// The features, lines, weights, times and groups of each batch.
    rows: Shelf<'a>,
    /// Its keys, if rows are to be split.
    keys: Shelf<'a>,
    /// What the weights are multiplied by.
    weight_factor: f64,
    /// How many values all rows have that aren't zero.
    n_values: usize,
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
    pub fn read(mut batches: Batches, folder: &'a Path) -> Result<Self> {
        let [rows, targets, keys] = [(); 3].map(|()| Shelf::new(folder, 0));
        let (mut digest, mut size, mut n_columns, mut first) =
            (Digest::default(), Size::default(), 0, None);
        let (mut total_weight, mut n_weighted, mut n_values) = (0.0, 0, 0);
        while let Some(batch) = batches.next(BATCH_BYTES)? {
            digest.add(&batch)?;
            size.add(&batch.table);
            n_columns = batch.table.numbers().n_columns().max(n_columns);
            for &weight in batch.weights.iter().flatten().filter(|&&weight| weight > 0.0) {
                (total_weight, n_weighted) = (total_weight + weight, n_weighted + 1);
            }
            let x = batch.table.numbers();
            (0..x.n_rows()).for_each(|row| x.for_each_nonzero(row, |_, _| n_values += 1));
            n_values += batch.n_rows() * batch.table.text().len();
            rows.push(record(&batch))?;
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
        let weight_factor = weight_factor(total_weight, n_weighted);
        Ok(Self { rows, keys, weight_factor, n_values, targets, n_columns, size, digest })
    }

    /// Gives each row its key. The targets must be settled.
    pub fn make_keys(&self, seed: u64) -> Result<Keys> {
        let share = f64::min(
            SAMPLED_ROWS as f64 / self.size.n_rows as f64,
            SAMPLED_VALUES as f64 / self.n_values as f64,
        );
        let mut sample = RowSample::default();
        self.pass(Some(&|_, line| draw(line) < share), &mut |batch| {
            sample.add(&batch.data.table, batch.targets());
            Ok(())
        })?;
        let context = Context { threads: Threads::One, ..Context::default() };
        let (repeats, mut keys) = (sample.finish(self.size.n_rows, &context)?, Keys::new(seed));
        for number in 0..self.rows.len() {
            let record = self.rows.get(number)?;
            self.keys.put(number, keys.add(&self.dataset(Reader(&record), None)?, &repeats))?;
        }
        Ok(keys)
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
            let (mut start, mut targets) = (Reader(&rows), Reader(&targets));
            let (lines, weights, keys) =
                (start.list::<usize>(), start.list(), self.keys.get(number)?);
            let key = |row| keys.get(row).copied().unwrap_or(0.0);
            let is_kept = |&row: &usize| {
                weights.get(row) != Some(&0.0) && wanted.is_none_or(|it| it(key(row), lines[row]))
            };
            let kept = Vec::from_iter((0..lines.len()).filter(is_kept));
            if kept.is_empty() {
                continue;
            }
            visit(&Batch {
                data: self.dataset(Reader(&rows), Some(&kept))?,
                labels: select(targets.list(), &kept),
                values: select(targets.list(), &kept),
            })?;
        }
        Ok(())
    }

    /// The rows with which the file starts.
    pub fn first_batch(&self) -> Result<Batch> {
        let (rows, targets) = (self.rows.get(0)?, self.targets.get(0)?);
        let (data, mut targets) = (self.dataset(Reader(&rows), None)?, Reader(&targets));
        Ok(Batch { data, labels: targets.list().to_vec(), values: targets.list().to_vec() })
    }

    /// Rows without features, by which errors name their place.
    pub fn at_lines(&self, lines: &[usize]) -> Dataset {
        self.digest.with_rows(Matrix::Dense(Array2::default((0, 0))).into(), lines.to_vec())
    }

    /// The `kept` rows of a `record`, or all.
    fn dataset(&self, mut record: Reader, kept: Option<&[usize]>) -> Result<Dataset> {
        let lines = record.list::<usize>();
        let kept = &kept.map_or_else(|| Vec::from_iter(0..lines.len()), <[_]>::to_vec);
        let weights = select::<f64>(record.list(), kept).into_iter();
        let weights = unless_empty(weights.map(|weight| weight * self.weight_factor).collect());
        let times = unless_empty(select(record.list(), kept));
        let groups = unless_empty(select(record.list(), kept));
        let data = self.digest.with_rows(self.table(record, kept)?, select(lines, kept));
        Ok(Dataset { weights, times, groups, ..data })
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

fn record(batch: &Dataset) -> Vec<f64> {
    let mut record = Writer::default();
    record.list(&batch.origin.lines).list(batch.weights.as_deref().unwrap_or_default());
    record.list(batch.times.as_deref().unwrap_or_default());
    record.list(batch.groups.as_deref().unwrap_or_default());
    record.features(batch.table.numbers());
    batch.table.text().iter().for_each(|(_, cells)| _ = record.text(cells));
    record.0
}

/// The entries of a list that has one for each row, or none at all.
fn select<T: Copy>(list: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().filter_map(|&row| list.get(row).copied()).collect()
}

fn unless_empty<T>(list: Vec<T>) -> Option<Vec<T>> {
    Some(list).filter(|list| !list.is_empty())
}
