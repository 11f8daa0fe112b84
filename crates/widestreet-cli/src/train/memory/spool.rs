//! A training file, parsed once and kept on disk.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use ndarray::Array2;
use widestreet::{Matrix, Table, Targets, TextColumn};

use super::record::{Reader, Writer};
use super::shelf::Shelf;
use crate::data::{Batches, Dataset, Origin};
use crate::train::summary::Size;
use crate::train::target::Target;

/// The file is read in pieces of this size, whatever the memory, so that no result depends on that.
pub(super) const BATCH_BYTES: usize = 1 << 20;
/// The digest has this many of the first rows, and up to this many different targets.
const DIGEST_ROWS: usize = 1 << 14;

pub(super) struct Spool<'a> {
    /// The features, lines and weights of each batch.
    rows: Shelf<'a>,
    /// Its target's cells, and once the task is known, their labels or values.
    targets: Shelf<'a>,
    /// Of numbers, in the widest batch.
    pub n_columns: usize,
    pub size: Size,
}

/// Some of the file's rows.
pub(super) struct Batch {
    pub data: Dataset,
    /// One of these is empty.
    pub labels: Vec<i64>,
    pub values: Vec<f64>,
}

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
    /// Also gives the file's digest, as a dataset without features.
    pub fn read(mut batches: Batches, folder: &'a Path) -> Result<(Self, Dataset)> {
        let (rows, targets) = (Shelf::new(folder, 0), Shelf::new(folder, 0));
        let mut spool = Self { rows, targets, n_columns: 0, size: Size::default() };
        let (mut digest, mut model) = (Digest::default(), None);
        while let Some(batch) = batches.next(BATCH_BYTES)? {
            digest.add(&batch)?;
            spool.add(&batch)?;
            model.get_or_insert_with(|| Dataset { table: batch.table.select_rows(&[]), ..batch });
        }
        batches.report();
        let model = model.expect("the first batch has rows");
        let digest = Dataset {
            target: Some(digest.cells),
            weights: Some(digest.weights),
            ..like(&model, model.table.clone(), digest.lines)
        };
        Ok((spool, digest))
    }

    fn add(&mut self, batch: &Dataset) -> Result<()> {
        let (mut rows, mut targets, table) = (Writer::default(), Writer::default(), &batch.table);
        rows.list(&batch.origin.lines).list(batch.weights.as_deref().unwrap_or_default());
        rows.features(table.numbers());
        table.text().iter().for_each(|(_, cells)| _ = rows.text(cells));
        targets.list(&batch.origin.lines).text(batch.labels()?);
        self.n_columns = self.n_columns.max(table.numbers().n_columns());
        self.size.add(table);
        self.rows.push(rows.0).and(self.targets.push(targets.0))
    }

    /// Turns the cells of the target into what the model learns. That must come before any pass.
    pub fn settle(&mut self, digest: &Dataset, target: &Target) -> Result<()> {
        for number in 0..self.targets.len() {
            let record = self.targets.get(number)?;
            let mut record = Reader(&record);
            let batch = like(digest, no_columns(), record.list().to_vec());
            let batch = Dataset { target: Some(record.text()?), ..batch };
            let mut settled = Writer::default();
            match target.classes() {
                Some(classes) => settled.list(&classes.lookup.labels_of(&batch)?).list::<f64>(&[]),
                None => settled.list::<i64>(&[]).list(&batch.values()?),
            };
            self.targets.put(number, settled.0)?;
        }
        Ok(())
    }

    /// Visits the rows that have any weight and whose lots are `wanted`, batch by batch.
    pub fn pass(
        &self,
        (digest, seed): (&Dataset, u64),
        wanted: Option<&dyn Fn(f64) -> bool>,
        visit: &mut dyn FnMut(&Batch) -> Result<()>,
    ) -> Result<()> {
        for number in 0..self.rows.len() {
            let (rows, targets) = (self.rows.get(number)?, self.targets.get(number)?);
            let (mut rows, mut targets) = (Reader(&rows), Reader(&targets));
            let (lines, weights) = (rows.list::<usize>(), rows.list::<f64>());
            let numbers =
                rows.features(self.n_columns)?.select_rows(&Vec::from_iter(0..lines.len()));
            let text =
                digest.table.text().iter().map(|&(position, _)| Ok((position, rows.text()?)));
            let mut table = Table::new(numbers, text.collect::<Result<_>>()?)?;
            if let Some(names) = digest.table.names() {
                table = table.with_names(names.to_vec())?;
            }
            let mut kept =
                Vec::from_iter((0..lines.len()).filter(|&row| weights.get(row) != Some(&0.0)));
            if let Some(wanted) = wanted {
                let lots = table.lots(seed);
                kept.retain(|&row| wanted(lots[row]));
            }
            if kept.is_empty() {
                continue;
            }
            let table = if kept.len() < lines.len() { table.select_rows(&kept) } else { table };
            let weights = Some(select(weights, &kept)).filter(|weights| !weights.is_empty());
            visit(&Batch {
                data: Dataset { weights, ..like(digest, table, select(lines, &kept)) },
                labels: select(targets.list(), &kept),
                values: select(targets.list(), &kept),
            })?;
        }
        Ok(())
    }
}

impl Batch {
    pub fn targets(&self) -> Targets<'_> {
        if self.labels.is_empty() {
            Targets::Values(&self.values)
        } else {
            Targets::Classes(&self.labels)
        }
    }

    pub fn weight(&self, row: usize) -> f64 {
        self.data.weights.as_ref().map_or(1.0, |all| all[row])
    }
}

/// The entries of a list that has one for each row, or none at all.
fn select<T: Copy>(list: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().filter_map(|&row| list.get(row).copied()).collect()
}

pub(super) fn no_columns() -> Table {
    Matrix::Dense(Array2::default((0, 0))).into()
}

/// Other rows of the same file.
pub(super) fn like(model: &Dataset, table: Table, lines: Vec<usize>) -> Dataset {
    let Origin { file, has_lines, columns, .. } = &model.origin;
    let (file, has_lines, columns) = (file.clone(), *has_lines, columns.clone());
    let origin = Origin { file, lines, has_lines, columns, ..Origin::default() };
    Dataset::new(table, None, model.schema.clone(), origin)
}
