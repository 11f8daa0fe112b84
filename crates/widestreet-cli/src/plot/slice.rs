//! A cut through the user's columns: one or two vary, and the others keep a typical value.

use std::iter;

use anyhow::{Context, Result, bail, ensure};
use ndarray::{Array2, ArrayView1};
use widestreet::{Column, Kernel, Matrix, PreparedRows, Table, TaskKind};

use super::draw::{Point, short};
use super::subject::Subject;
use crate::console::list;
use crate::data::{is_loosely_same, pick};

/// The most columns of a slice, or features of a projection, whose rows are dense.
pub const MOST_COLUMNS: usize = 5000;
/// Choosing a column takes predictions for each candidate.
const MOST_CANDIDATES: usize = 100;
const FINALISTS: usize = 6;
const TRIAL_ROWS: usize = 200;
/// A column with fewer values in the middle four fifths of its rows makes a poor axis.
const ENOUGH_VALUES: usize = 6;
const NAMED_COLUMNS: usize = 6;

pub struct Slice<'a> {
    subject: &'a Subject<'a>,
    /// The position of each numeric column among all columns.
    numeric: Vec<usize>,
    /// Their cells in the subject's rows.
    cells: Array2<f64>,
    medians: Vec<f64>,
    /// The position of each text column, and its commonest value.
    modes: Vec<(usize, Option<&'a str>)>,
    /// Which of the numeric columns vary.
    free: Vec<usize>,
}

impl<'a> Slice<'a> {
    /// Frees one column for each of `names`, as far as there are columns. Where the name is none,
    /// it chooses a column that the model depends on.
    pub fn new(subject: &'a Subject<'a>, names: &[Option<&str>]) -> Result<Self> {
        // A row that the model refuses is then named by its place in the file.
        subject.scores()?;
        let mut slice = Self::typical(subject)?;
        let named = names.iter().map(|name| name.map(|name| slice.find(name)).transpose());
        let named = named.collect::<Result<Vec<_>>>()?;
        slice.free = named.iter().flatten().copied().collect();
        ensure!(slice.free.len() < 2 || named[0] != named[1], "-x and -y name the same column");
        slice.free = slice.completed(names.len().min(slice.numeric.len()))?;
        match named[..] {
            [None, None] => slice.free.sort_unstable(),
            [None, Some(_)] => slice.free.reverse(),
            _ => {}
        }
        Ok(slice)
    }

    fn typical(subject: &'a Subject<'a>) -> Result<Self> {
        let (table, n_columns) = (subject.table(), subject.pipeline.n_features());
        ensure!(
            n_columns <= MOST_COLUMNS,
            "a slice takes up to {MOST_COLUMNS} columns, and the model has {n_columns}"
        );
        let is_text = |column| matches!(table.column(column), Column::Text(_));
        let numeric =
            (0..n_columns).filter(|&column| column >= table.n_columns() || !is_text(column));
        let numeric: Vec<usize> = numeric.collect();
        ensure!(!numeric.is_empty(), "a slice needs a numeric column, and the model has none");

        let cells = dense(table.numbers(), numeric.len());
        let medians = cells.columns().into_iter().map(|column| {
            let values = sorted(column.iter());
            values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
        });
        let modes = table.text().iter().map(|(position, column)| {
            let commonest = column.counts().into_iter().enumerate().max_by_key(|&(_, count)| count);
            (*position, commonest.map(|(code, _)| column.value(code)))
        });
        let (medians, modes) = (medians.collect(), modes.collect());
        Ok(Self { subject, numeric, cells, medians, modes, free: Vec::new() })
    }

    fn find(&self, name: &str) -> Result<usize> {
        let names: Vec<String> = (0..self.numeric.len()).map(|column| self.name(column)).collect();
        let is_numbered = self.subject.pipeline.schema().feature_names.is_none();
        let has_number = |other: &str| is_numbered && other.rsplit(' ').next() == Some(name);
        let found = names.iter().position(|other| other == name || has_number(other));
        let mut alike = (0..names.len()).filter(|&column| is_loosely_same(&names[column], name));
        let only_alike = alike.next().filter(|_| alike.next().is_none());
        found.or(only_alike).with_context(|| {
            format!("the model has no numeric column {}; it has {}", list([name]), list(&names))
        })
    }

    /// The free columns, and others up to `wanted`: of those that move the scores most, the ones
    /// whose slice changes the fewest predictions.
    fn completed(&self, wanted: usize) -> Result<Vec<usize>> {
        let others = Vec::from_iter((0..self.numeric.len()).filter(|it| !self.free.contains(it)));
        let n_missing = wanted - self.free.len();
        if n_missing == 0 || n_missing == others.len() {
            return Ok([&self.free, &others[..n_missing]].concat());
        }
        if others.len() > MOST_CANDIDATES {
            bail!("the model has too many columns to try them all; choose with -x and -y");
        }
        let n_rows = self.subject.n_rows();
        let rows = Vec::from_iter((0..n_rows).step_by(n_rows.div_ceil(TRIAL_ROWS)));
        let finalists = self.finalists(others, &rows)?;
        if self.subject.model().task() == TaskKind::Regression {
            return Ok(vec![finalists[0]]);
        }

        let whole = pick(&self.subject.predicted_classes()?, &rows);
        let (mut best, mut fewest) = (Vec::new(), usize::MAX);
        for (rank, &second) in finalists.iter().enumerate() {
            let firsts = if self.free.is_empty() { &finalists[..rank] } else { &self.free };
            for &first in firsts {
                let cut =
                    self.try_out(&[first, second], &rows, |it, context| it.predict(context))?;
                let cut = self.subject.classes_of(cut);
                let changed = iter::zip(&cut, &whole).filter(|(cut, whole)| cut != whole).count();
                if changed < fewest {
                    (best, fewest) = (vec![first, second], changed);
                }
            }
        }
        Ok(best)
    }

    /// Of two columns or more, those that move the scores most on their own, from the best down.
    fn finalists(&self, columns: Vec<usize>, rows: &[usize]) -> Result<Vec<usize>> {
        let mut ranked = Vec::new();
        for column in columns {
            let scores = self.try_out(&[column], rows, |it, context| it.scores(context))?;
            let deviation = |values: ArrayView1<f64>| {
                let mean = values.sum() / values.len() as f64;
                values.iter().map(|value| (value - mean).abs()).sum::<f64>()
            };
            let spread: f64 = scores.columns().into_iter().map(deviation).sum();
            let values = sorted(self.cells.column(column).iter());
            let middle = &values[values.len() / 10..values.len() - values.len() / 10];
            let n_values = middle.chunk_by(|a, b| a == b).count().min(ENOUGH_VALUES);
            ranked.push((n_values, spread, column));
        }
        ranked.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
        // A column that hardly matters changes few predictions only by leaving the majority alone.
        let bar = (ranked[1].0, ranked[1].1 / 2.0);
        ranked.retain(|&(n_values, spread, _)| (n_values, spread) >= bar);
        Ok(ranked.into_iter().take(FINALISTS).map(|(.., column)| column).collect())
    }

    /// Runs `task` on some of the subject's `rows`, moved into the slice of these `free` columns.
    fn try_out<T>(
        &self,
        free: &[usize],
        rows: &[usize],
        task: fn(&PreparedRows, &widestreet::Context) -> widestreet::Result<T>,
    ) -> Result<T> {
        let table =
            self.table(free, rows.len(), &|row, axis| self.cells[[rows[row], free[axis]]])?;
        let rows = self.subject.pipeline.rows(&table)?;
        Ok(self.subject.workers.watch("Choosing columns", |context| task(&rows, &context))?)
    }

    /// The name of each free column, and its cells.
    pub fn columns(&self) -> Vec<(String, Vec<f64>)> {
        self.free.iter().map(|&it| (self.name(it), self.cells.column(it).to_vec())).collect()
    }

    /// The model's features where the free columns are as in `points`.
    pub fn features_at(&self, points: &[Point]) -> Result<Matrix> {
        let lowest = lowest_feature(self.subject);
        let cell = |row: usize, axis: usize| points[row][axis].max(lowest);
        let table = self.table(&self.free, points.len(), &cell)?;
        let all = Vec::from_iter(0..points.len());
        Ok(self.subject.pipeline.rows(&table)?.features().select_rows(&all))
    }

    /// What the other columns are held at, if there are any.
    pub fn note(&self) -> Option<String> {
        let held = (0..self.numeric.len()).filter(|column| !self.free.contains(column));
        let numbers = held.map(|column| (self.numeric[column], short(self.medians[column])));
        let text =
            self.modes.iter().map(|&(position, mode)| (position, mode.unwrap_or("?").into()));
        let mut held: Vec<(usize, String)> = numbers.chain(text).collect();
        held.sort_unstable();
        let named =
            held.iter().map(|(at, value)| format!("{} = {value}", self.subject.column_name(*at)));
        match held.len() {
            0 => None,
            1..=NAMED_COLUMNS => Some(format!("A slice at {}.", Vec::from_iter(named).join(", "))),
            n => Some(format!(
                "A slice with {n} other columns at their medians or commonest values."
            )),
        }
    }

    fn name(&self, column: usize) -> String {
        self.subject.column_name(self.numeric[column])
    }

    /// Typical rows, but for the `free` columns, which take `cell(row, index in free)`.
    fn table(
        &self,
        free: &[usize],
        n_rows: usize,
        cell: &dyn Fn(usize, usize) -> f64,
    ) -> Result<Table> {
        let numbers = Array2::from_shape_fn((n_rows, self.numeric.len()), |(row, column)| {
            let axis = free.iter().position(|&free| free == column);
            axis.map_or(self.medians[column], |axis| cell(row, axis))
        });
        let text =
            self.modes.iter().map(|&(at, mode)| (at, iter::repeat_n(mode, n_rows).collect()));
        Ok(Table::new(Matrix::Dense(numbers), text.collect())?)
    }
}

/// The χ² kernel refuses negative values, which the margins of a picture may reach.
pub fn lowest_feature(subject: &Subject) -> f64 {
    let is_chi_squared = matches!(subject.model().kernel(), Kernel::ChiSquared { .. });
    if is_chi_squared { 0.0 } else { f64::NEG_INFINITY }
}

/// The first `n_columns` of `x`, which a sparse file may fall short of or exceed.
pub fn dense(x: widestreet::Features, n_columns: usize) -> Array2<f64> {
    let mut cells = Array2::zeros((x.n_rows(), n_columns));
    for (row, mut cells) in cells.outer_iter_mut().enumerate() {
        x.for_each_nonzero(row, |column, value| {
            if let Some(cell) = cells.get_mut(column) {
                *cell = value;
            }
        });
    }
    cells
}

/// The values that aren't missing, in increasing order.
fn sorted<'v>(values: impl Iterator<Item = &'v f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.copied().filter(|value| !value.is_nan()).collect();
    values.sort_by(f64::total_cmp);
    values
}
