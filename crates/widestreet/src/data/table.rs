//! Data as people have it: named columns of numbers and of text, with cells missing.

use ndarray::Array2;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Features, Matrix, TextColumn, TextRole};
use crate::error::{Error, Result, check_count};
use crate::runtime::Context;

/// Columns of numbers and of text. A missing number is NaN.
///
/// The numeric columns lie together in one [`Matrix`], dense or sparse, so a table that has
/// nothing else goes to a solver as it is.
///
/// ```
/// use widestreet::{Cells, Context, Table};
/// use widestreet::data::Column;
///
/// let table = Table::from_columns([
///     ("island", Cells::Text(["Dream", "Biscoe", "Dream"].into_iter().collect())),
///     ("mass", Cells::Numbers(vec![3750.0, f64::NAN, 3750.0])),
/// ])?;
/// assert_eq!(table.position("mass"), Some(1));
/// assert_eq!(table.column(1), Column::Numbers(0));
/// assert_eq!(table.originals(&Context::default())?, [0, 1, 0]);
/// # Ok::<(), widestreet::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    names: Option<Vec<String>>,
    numbers: Matrix,
    /// Each with its position among all columns, in increasing order.
    text: Vec<(usize, TextColumn)>,
}

/// The cells of one column, to build a [`Table`] from.
#[derive(Clone, Debug, PartialEq)]
pub enum Cells {
    /// NaN is a missing cell.
    Numbers(Vec<f64>),
    /// Categories, unless the column has another [role](TextColumn::with_role).
    Text(TextColumn),
}

/// Where a [`Table`] keeps a column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Column<'a> {
    /// This column of [`Table::numbers`].
    Numbers(usize),
    /// These cells.
    Text(&'a TextColumn),
}

impl Table {
    /// A table without names. Each column of `text` comes with its position among all columns,
    /// and those of `numbers` take the other positions, in order.
    pub fn new(numbers: Matrix, mut text: Vec<(usize, TextColumn)>) -> Result<Self> {
        text.sort_by_key(|(position, _)| *position);
        let table = Self { names: None, numbers, text };
        let mut first_free = 0;
        for (position, column) in &table.text {
            check_count("cells in a column", table.n_rows(), column.len())?;
            if !(first_free..table.n_columns()).contains(position) {
                let (name, value) = ("a text column's position", position.to_string());
                return Err(Error::Setting { name, requirement: "its own, in the table", value });
            }
            first_free = position + 1;
        }
        Ok(table)
    }

    /// A table of named columns, which must be of one length.
    pub fn from_columns<S: Into<String>>(
        columns: impl IntoIterator<Item = (S, Cells)>,
    ) -> Result<Self> {
        let (mut names, mut numbers, mut text) = (Vec::new(), Vec::new(), Vec::new());
        for (position, (name, cells)) in columns.into_iter().enumerate() {
            names.push(name.into());
            match cells {
                Cells::Numbers(column) => numbers.push(column),
                Cells::Text(column) => text.push((position, column)),
            }
        }
        let n_rows = numbers.first().map(Vec::len).or(text.first().map(|(_, cells)| cells.len()));
        let n_rows = n_rows.ok_or(Error::Empty("columns"))?;
        for column in &numbers {
            check_count("cells in a column", n_rows, column.len())?;
        }
        let rows =
            Array2::from_shape_fn((n_rows, numbers.len()), |(row, column)| numbers[column][row]);
        Self::new(Matrix::Dense(rows), text)?.with_names(names)
    }

    /// Gives each column a name, which no other may have.
    pub fn with_names(self, names: Vec<String>) -> Result<Self> {
        check_count("column names", self.n_columns(), names.len())?;
        let mut seen = FxHashSet::default();
        if let Some(twin) = names.iter().find(|&name| !seen.insert(name)) {
            let (name, value) = ("a column's name", format!("{twin:?} twice"));
            return Err(Error::Setting { name, requirement: "unique", value });
        }
        Ok(Self { names: Some(names), ..self })
    }

    /// Says what the cells of the text column at `position` are.
    pub fn set_role(&mut self, position: usize, role: TextRole) -> Result<()> {
        let Some((_, cells)) = self.text.iter_mut().find(|(other, _)| *other == position) else {
            let (name, value) = ("the position of a column with a role", position.to_string());
            return Err(Error::Setting { name, requirement: "that of a text column", value });
        };
        cells.role = role;
        Ok(())
    }

    /// The same columns with other cells.
    pub(super) fn with_cells(&self, numbers: Matrix, text: Vec<(usize, TextColumn)>) -> Self {
        Self { names: self.names.clone(), numbers, text }
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.numbers().n_rows()
    }

    /// The number of columns of both kinds.
    pub fn n_columns(&self) -> usize {
        self.numbers().n_columns() + self.text.len()
    }

    /// The name of each column, if they have names.
    pub fn names(&self) -> Option<&[String]> {
        self.names.as_deref()
    }

    /// The position of the column with this name.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.names()?.iter().position(|other| other == name)
    }

    /// The column at `position`, which must be below [`n_columns`](Self::n_columns).
    pub fn column(&self, position: usize) -> Column<'_> {
        assert!(position < self.n_columns(), "the table has no column {position}");
        match self.text.binary_search_by_key(&position, |(position, _)| *position) {
            Ok(index) => Column::Text(&self.text[index].1),
            Err(text_before) => Column::Numbers(position - text_before),
        }
    }

    /// The numeric columns, in order.
    pub fn numbers(&self) -> Features<'_> {
        self.numbers.view()
    }

    /// The text columns, in order, each with its position.
    pub fn text(&self) -> &[(usize, TextColumn)] {
        &self.text
    }

    /// The arguments of [`new`](Self::new).
    pub fn into_parts(self) -> (Matrix, Vec<(usize, TextColumn)>) {
        (self.numbers, self.text)
    }

    /// The table without the column of this `name`, such as the target, and that column's cells.
    /// The other numbers become dense, if it is one of them.
    pub fn take_column(self, name: &str) -> Result<(Self, Cells)> {
        let position =
            self.position(name).ok_or_else(|| Error::MissingColumns(vec![name.into()]))?;
        let (x, mut scratch) = (self.numbers(), Vec::new());
        let cells = match self.column(position) {
            Column::Text(cells) => Cells::Text(cells.clone()),
            Column::Numbers(index) => Cells::Numbers(
                (0..x.n_rows()).map(|row| x.dense_row(row, &mut scratch)[index]).collect(),
            ),
        };
        Ok((self.retain_columns(|other| other != position), cells))
    }

    /// The table with only the columns at the positions for which `is_kept` holds. The numbers
    /// become dense, if any of them are dropped.
    pub fn retain_columns(mut self, is_kept: impl Fn(usize) -> bool) -> Self {
        let dropped = Vec::from_iter((0..self.n_columns()).filter(|&at| !is_kept(at)));
        let is_number = |&at: &usize| matches!(self.column(at), Column::Numbers(_));
        if dropped.iter().any(is_number) {
            let are_kept = Vec::from_iter((0..self.n_columns()).filter(is_number).map(&is_kept));
            self.numbers = retain_numbers(self.numbers, &are_kept);
        }
        self.text.retain(|&(at, _)| is_kept(at));
        self.text.iter_mut().for_each(|(at, _)| *at -= dropped.partition_point(|other| other < at));
        let mut positions = 0..;
        self.names
            .iter_mut()
            .for_each(|all| all.retain(|_| positions.next().is_some_and(&is_kept)));
        self
    }

    /// Copies the given rows.
    pub fn select_rows(&self, rows: &[usize]) -> Self {
        let text = self.text.iter().map(|(position, cells)| (*position, cells.select_rows(rows)));
        self.with_cells(self.numbers().select_rows(rows), text.collect())
    }

    /// For each row, the first one that has the same cells, missing ones included.
    pub fn originals(&self, context: &Context) -> Result<Vec<usize>> {
        let mut originals = match self.numbers().shape() {
            (n_rows, 0) => vec![0; n_rows],
            _ => self.numbers().originals(context)?,
        };
        for (_, cells) in &self.text {
            let mut first_with = FxHashMap::default();
            for (row, original) in originals.iter_mut().enumerate() {
                if cells.code(row) != cells.code(*original) {
                    *original = *first_with.entry((*original, cells.code(row))).or_insert(row);
                }
            }
        }
        Ok(originals)
    }
}

/// Drops columns in place where it can, as a table may take half the memory.
fn retain_numbers(numbers: Matrix, are_kept: &[bool]) -> Matrix {
    let shape = (numbers.view().n_rows(), are_kept.iter().filter(|&&is_kept| is_kept).count());
    let mut values = match numbers {
        Matrix::Dense(array) if array.is_standard_layout() => {
            let (len, (mut values, offset)) = (array.len(), array.into_raw_vec_and_offset());
            values.drain(..offset.unwrap_or(0));
            values.truncate(len);
            values
        }
        other => {
            let (x, mut values, mut scratch) = (other.view(), Vec::new(), Vec::new());
            (0..shape.0).for_each(|row| values.extend_from_slice(x.dense_row(row, &mut scratch)));
            values
        }
    };
    let mut are_kept = are_kept.iter().cycle();
    values.retain(|_| are_kept.next() == Some(&true));
    Matrix::Dense(Array2::from_shape_vec(shape, values).expect("every row has all columns"))
}

impl Cells {
    /// The cells as text, with numbers in their shortest plain spelling.
    pub fn into_text(self) -> TextColumn {
        match self {
            Self::Text(cells) => cells,
            Self::Numbers(values) => {
                let mut cells = TextColumn::default();
                for value in values {
                    cells.push((!value.is_nan()).then(|| value.to_string()).as_deref());
                }
                cells
            }
        }
    }
}

impl From<Matrix> for Table {
    fn from(numbers: Matrix) -> Self {
        Self { names: None, numbers, text: Vec::new() }
    }
}
