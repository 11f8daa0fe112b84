//! A data file, parsed once and kept on disk.

use std::collections::HashSet;
use std::path::Path;

use ndarray::Array2;
use widestreet::data::TextColumn;
use widestreet::prepare::{TargetColumn, UnknownLabels};
use widestreet::select::{RowSample, weight_factor};
use widestreet::{Context, Matrix, SparseMatrix, Table, TaskKind, Threads};

use super::record::{RecordReader, RecordWriter};
use super::spill_file::SpillFile;
use super::split_keys::{SplitKeys, draw};
use crate::dataset::{Batches, CellCounts, Error, FileRows, Result};

/// The file is read in pieces of this size, whatever the memory, so that no result depends on that.
const BATCH_BYTES: usize = 1 << 20;
/// Rows that repeat by nature are learned from a sample of at most so many rows and values.
const SAMPLED_ROWS: usize = 1 << 13;
const SAMPLED_VALUES: usize = 1 << 15;
/// The digest has this many of the first rows, and up to this many different targets.
const DIGEST_ROWS: usize = 1 << 14;

/// A data file, parsed once and kept in nameless files, which the system removes however the
/// process ends.
pub struct SpilledRows<'a> {
    pub(super) folder: &'a Path,
    /// The features, lines, weights, times and groups of each batch.
    rows: SpillFile<'a>,
    /// Its keys, if rows are to be split.
    keys: SpillFile<'a>,
    /// Its target's cells, and once the task is known, their labels or values.
    targets: SpillFile<'a>,
    digest: FileRows,
    counts: CellCounts,
    pub(super) weight_factor: Option<f64>,
    pub(super) has_groups: bool,
    pub(super) has_times: bool,
    /// How many values all rows have that aren't zero.
    n_values: usize,
    /// Of numbers, in the widest batch.
    pub(super) n_columns: usize,
}

/// Chooses rows by their [key](SplitKeys) and their line.
pub(super) type RowFilter<'a> = &'a dyn Fn(f64, usize) -> bool;

/// The targets of the first rows, and of each later row whose target is new.
#[derive(Default)]
struct Digest {
    cells: TextColumn,
    lines: Vec<usize>,
    seen: HashSet<String>,
}

impl Digest {
    fn add(&mut self, cells: &TextColumn, lines: &[usize]) {
        for (cell, &line) in cells.iter().flatten().zip(lines) {
            let is_new = self.seen.len() < DIGEST_ROWS && !self.seen.contains(cell);
            self.seen.extend(is_new.then(|| cell.to_owned()));
            if is_new || self.lines.len() < DIGEST_ROWS {
                self.cells.push(Some(cell));
                self.lines.push(line);
            }
        }
    }
}

impl<'a> SpilledRows<'a> {
    /// Parses all `batches`, which must have a target, into files in `folder`.
    pub fn read(batches: &mut Batches, folder: &'a Path) -> Result<Self> {
        let [rows, targets, keys] = [(); 3].map(|()| SpillFile::new(folder, 0));
        let (mut digest, mut counts, mut first) = (Digest::default(), CellCounts::default(), None);
        let (mut total_weight, mut n_weighted, mut n_values, mut n_columns) = (0.0, 0usize, 0, 0);
        let (mut has_groups, mut has_times) = (false, false);
        while let Some(batch) = batches.next(BATCH_BYTES)? {
            let (data, cells, lines) = (&batch.dataset, batch.labels()?, &batch.origin.lines);
            digest.add(cells, lines);
            counts.add(&data.table);
            for &weight in data.weights.iter().flatten().filter(|&&weight| weight > 0.0) {
                (total_weight, n_weighted) = (total_weight + weight, n_weighted + 1);
            }
            let x = data.table.numbers();
            (0..x.n_rows()).for_each(|row| x.for_each_nonzero(row, |_, _| n_values += 1));
            n_values += x.n_rows() * data.table.text().len();
            n_columns = x.n_columns().max(n_columns);
            (has_groups, has_times) = (data.groups.is_some(), data.times.is_some());

            rows.push(record(&batch))?;
            let mut record = RecordWriter::default();
            record.list(lines).text(cells);
            targets.push(record.0)?;
            first.get_or_insert_with(|| batch.with_rows(data.table.select_rows(&[]), Vec::new()));
        }
        let first = first.ok_or(crate::table::Error::NoRows)?;
        let table = match first.table().numbers().is_sparse() {
            true => Matrix::Sparse(SparseMatrix::new(n_columns, vec![0], vec![], vec![])?).into(),
            false => first.table().clone(),
        };
        let digest =
            FileRows { target_cells: Some(digest.cells), ..first.with_rows(table, digest.lines) };
        let weight_factor = weight_factor(total_weight / n_weighted as f64);
        Ok(Self {
            folder,
            rows,
            keys,
            targets,
            digest,
            counts,
            weight_factor,
            has_groups,
            has_times,
            n_values,
            n_columns,
        })
    }

    /// The file's columns without any row, and enough of its targets to show the task and classes.
    pub fn digest(&self) -> &FileRows {
        &self.digest
    }

    /// How many rows and missing cells there are.
    pub fn counts(&self) -> CellCounts {
        self.counts
    }

    /// Reads the targets for this `task`, which must be done once before training.
    pub fn read_target(&mut self, task: TaskKind) -> Result<()> {
        self.digest.read_target(task)?;
        self.read_target_like(&self.digest.dataset.target.clone(), &mut UnknownLabels::default())
    }

    /// The same for test rows, as in [`FileRows::read_target_like`].
    pub fn read_target_like(
        &mut self,
        trained: &TargetColumn,
        unknown: &mut UnknownLabels,
    ) -> Result<()> {
        self.digest.dataset.target = trained.clone();
        for number in 0..self.targets.len() {
            let record = self.targets.get(number)?;
            let mut record = RecordReader(&record);
            let mut batch = self.at_lines(record.list());
            batch.target_cells = Some(record.text());
            batch.read_target_like(trained, unknown)?;
            let (y, mut record) = (batch.dataset.target.view(), RecordWriter::default());
            record.list(y.classes().unwrap_or_default()).list(y.values().unwrap_or_default());
            self.targets.put(number, record.0)?;
        }
        Ok(())
    }

    /// Gives each row its key.
    pub(super) fn make_keys(&self, seed: u64) -> widestreet::Result<SplitKeys> {
        let share = f64::min(
            SAMPLED_ROWS as f64 / self.counts.n_rows as f64,
            SAMPLED_VALUES as f64 / self.n_values as f64,
        );
        let mut sample = RowSample::default();
        self.pass(&|_, line| draw(line) < share, &mut |batch| {
            sample.add(batch.table(), batch.dataset.target.view());
            Ok(())
        })?;
        let context = Context { threads: Threads::One, ..Context::default() };
        let (repeats, mut keys) =
            (sample.finish(self.counts.n_rows, &context)?, SplitKeys::new(seed));
        for number in 0..self.rows.len() {
            self.keys.put(number, keys.add(&self.batch(number)?, &repeats))?;
        }
        Ok(keys)
    }

    /// Visits the `wanted` rows that have any weight, batch by batch. Errors get their line.
    pub(super) fn pass(
        &self,
        wanted: RowFilter,
        visit: &mut dyn FnMut(&FileRows) -> widestreet::Result<()>,
    ) -> widestreet::Result<()> {
        for number in 0..self.rows.len() {
            let keys = self.keys.get(number)?;
            let is_kept = |row: usize, line, weight| {
                weight != 0.0 && wanted(keys.get(row).copied().unwrap_or(0.0), line)
            };
            let batch = self.select(number, is_kept)?;
            if batch.n_rows() > 0 {
                visit(&batch).map_err(|error| batch.explain(error))?;
            }
        }
        Ok(())
    }

    /// All rows of the batch with this `number`.
    pub(super) fn batch(&self, number: usize) -> Result<FileRows> {
        self.select(number, |_, _, _| true)
    }

    /// Rows without features, by which errors name their place.
    pub(super) fn at_lines(&self, lines: &[usize]) -> FileRows {
        self.digest.with_rows(Matrix::Dense(Array2::default((0, 0))).into(), lines.to_vec())
    }

    /// Some rows of a batch, chosen by their position in it, their line and their weight.
    fn select(
        &self,
        number: usize,
        mut is_kept: impl FnMut(usize, usize, f64) -> bool,
    ) -> Result<FileRows> {
        let (rows, targets) = (self.rows.get(number)?, self.targets.get(number)?);
        let (mut record, mut targets) = (RecordReader(&rows), RecordReader(&targets));
        let (lines, weights) = (record.list::<usize>(), record.list::<f64>());
        let is_kept =
            |&row: &usize| is_kept(row, lines[row], weights.get(row).copied().unwrap_or(1.0));
        let kept = &Vec::from_iter((0..lines.len()).filter(is_kept));
        let (times, groups) = (pick(record.list(), kept), pick(record.list(), kept));

        let (like, numbers) = (&self.digest.dataset, record.features(self.n_columns)?);
        let text = like
            .table
            .text()
            .iter()
            .map(|(at, like)| (*at, record.text().select_rows(kept).with_role(like.role())));
        let mut table = Table::new(numbers.select_rows(kept), text.collect())?;
        if let Some(names) = like.table.names() {
            table = table.with_names(names.to_vec())?;
        }
        let mut batch = self.digest.with_rows(table, pick(lines, kept).unwrap_or_default());
        let data = &mut batch.dataset;
        (data.weights, data.times, data.groups) = (pick(weights, kept), times, groups);
        data.weights.iter_mut().flatten().for_each(|it| *it *= self.weight_factor.unwrap_or(1.0));
        let (labels, values) = (pick(targets.list(), kept), pick(targets.list(), kept));
        data.target = match (&like.target, labels, values) {
            (TargetColumn::Classes(_, names), Some(labels), _) => {
                TargetColumn::Classes(labels, names.clone())
            }
            (TargetColumn::Values(_), _, Some(values)) => TargetColumn::Values(values),
            _ => {
                return Err(Error::invalid("training from disk needs a target that has been read"));
            }
        };
        Ok(batch)
    }
}

fn record(FileRows { dataset: data, origin, .. }: &FileRows) -> Vec<f64> {
    let mut record = RecordWriter::default();
    record.list(&origin.lines).list(data.weights.as_deref().unwrap_or_default());
    record.list(data.times.as_deref().unwrap_or_default());
    record.list(data.groups.as_deref().unwrap_or_default());
    record.features(data.table.numbers());
    data.table.text().iter().for_each(|(_, cells)| _ = record.text(cells));
    record.0
}

/// The entries of some `rows`, unless the `list` is empty. Otherwise it has one for each row.
fn pick<T: Copy>(list: &[T], rows: &[usize]) -> Option<Vec<T>> {
    (!list.is_empty()).then(|| rows.iter().map(|&row| list[row]).collect())
}
