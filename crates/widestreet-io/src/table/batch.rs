//! Some rows of a file of columns.

use ndarray::{Array2, ArrayView2};
use widestreet::Matrix;
use widestreet::data::{MissingMarks, TextColumn};

use super::chunks::Parsed;

/// The columns to read, counting from 0, in the order wanted. A column may be in both lists, but
/// only once in each: reading panics if one is there twice, or isn't in the file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    /// Their cells must be finite numbers or missing.
    pub numbers: Vec<usize>,
    /// Their cells are kept as they are written, without quotes and padding.
    pub text: Vec<usize>,
}

/// Where a column stands in each list of a [`Selection`].
#[derive(Clone, Copy, Default)]
pub(super) struct Role {
    pub number: Option<u32>,
    pub text: Option<u32>,
}

impl Selection {
    pub(super) fn roles(&self, n_columns: usize) -> Vec<Role> {
        let mut roles = vec![Role::default(); n_columns];
        for (slot, &column) in (0..).zip(&self.numbers) {
            assert!(roles[column].number.replace(slot).is_none(), "column {column} is there twice");
        }
        for (slot, &column) in (0..).zip(&self.text) {
            assert!(roles[column].text.replace(slot).is_none(), "column {column} is there twice");
        }
        roles
    }
}

/// Consecutive rows, with the columns of a [`Selection`].
#[derive(Clone, Debug, PartialEq)]
pub struct Batch {
    /// Row after row. A missing number is NaN.
    pub numbers: Vec<f64>,
    /// Only empty cells are missing here. `NA` is still `NA`.
    pub text: Vec<TextColumn>,
    /// The line on which each row starts, or its number in a Parquet file, counting from 1.
    pub lines: Vec<usize>,
    /// How many of these rows of CSV have nothing in any cell.
    pub n_empty_rows: usize,
    width: usize,
}

impl Batch {
    pub(super) fn new(selection: &Selection) -> Self {
        let (text, width) =
            (vec![TextColumn::default(); selection.text.len()], selection.numbers.len());
        Self { numbers: Vec::new(), text, lines: Vec::new(), n_empty_rows: 0, width }
    }

    /// Starts a row. Returns its numbers to fill in, and the columns to push its text to.
    #[inline]
    pub(super) fn push_row(&mut self, line: usize) -> (&mut [f64], &mut [TextColumn]) {
        let start = self.numbers.len();
        self.lines.push(line);
        self.numbers.resize(start + self.width, 0.0);
        (&mut self.numbers[start..], &mut self.text)
    }

    pub(super) fn push_empty_row(&mut self, line: usize) {
        let (numbers, text) = self.push_row(line);
        numbers.fill(f64::NAN);
        text.iter_mut().for_each(|cells| cells.push(None));
        self.n_empty_rows += 1;
    }

    pub(super) fn clear_marks(&mut self, marks: &MissingMarks) {
        marks.clear_numbers(&mut self.numbers);
        self.text.iter_mut().for_each(|cells| marks.clear_text(cells));
    }

    /// Drops all but these `rows`, which are in increasing order.
    pub fn keep_rows(&mut self, rows: &[usize]) {
        for (kept, &row) in rows.iter().enumerate() {
            self.numbers.copy_within(row * self.width..(row + 1) * self.width, kept * self.width);
            self.lines[kept] = self.lines[row];
        }
        self.numbers.truncate(rows.len() * self.width);
        self.lines.truncate(rows.len());
        self.text.iter_mut().for_each(|cells| *cells = cells.select_rows(rows));
    }

    /// The numbers as a matrix.
    pub fn matrix(&self) -> ArrayView2<'_, f64> {
        let numbers = ArrayView2::from_shape((self.lines.len(), self.width), &self.numbers);
        numbers.expect("every row has all its numbers")
    }

    /// Moves the numbers into a matrix.
    pub fn take_matrix(&mut self) -> Matrix {
        let shape = (self.lines.len(), self.width);
        let numbers = Array2::from_shape_vec(shape, std::mem::take(&mut self.numbers));
        Matrix::Dense(numbers.expect("every row has all its numbers"))
    }
}

impl Parsed for Batch {
    fn append(&mut self, later: Self) {
        self.numbers.extend(later.numbers);
        self.text.iter_mut().zip(later.text).for_each(|(cells, later)| cells.append(later));
        self.lines.extend(later.lines);
        self.n_empty_rows += later.n_empty_rows;
    }

    fn n_rows(&self) -> usize {
        self.lines.len()
    }

    fn n_bytes(&self) -> usize {
        const BYTES_PER_VALUE: usize = 64;
        let n_values: usize = self.text.iter().map(|cells| cells.values().len()).sum();
        let row =
            size_of::<usize>() + size_of::<f64>() * self.width + size_of::<u32>() * self.text.len();
        self.n_rows() * row + BYTES_PER_VALUE * n_values
    }
}
