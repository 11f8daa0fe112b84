//! Finding the row of totals or means that a spreadsheet may end with.

use ndarray::ArrayView2;
use rustc_hash::FxHashSet;

use crate::data::{TextColumn, finite_number, is_missing};

/// Fewer terms than this add up to the next by chance too often.
const MIN_TERMS: usize = 3;
/// A spreadsheet shows rounded numbers, and sums the exact ones.
const SUM_ROUNDING: f64 = 1e-4;
/// A mean is often shown with three digits.
const MEAN_ROUNDING: f64 = 5e-3;
const SUM_TITLES: [&str; 5] = ["total", "totals", "sum", "grand total", "subtotal"];
const MEAN_TITLES: [&str; 4] = ["average", "averages", "mean", "avg"];

/// The sums of the columns of a table that may come in batches. Its text may hold numbers too, such
/// as the target.
#[derive(Clone, Debug, Default)]
pub struct RunningTotals {
    numbers: Vec<ColumnSum>,
    text: Vec<ColumnSum>,
    /// The titles among the text so far, each with its column.
    titles: FxHashSet<(usize, String)>,
}

#[derive(Clone, Copy, Debug, Default)]
struct ColumnSum {
    sum: f64,
    largest: f64,
    n_cells: usize,
    n_nonzero: usize,
}

/// How the last cell of a column relates to those above.
struct LastCell {
    is_sum: bool,
    /// Whether it is a sum that a cell of data could hardly be.
    is_telling: bool,
    is_mean: bool,
}

impl RunningTotals {
    /// Adds a batch that isn't the last.
    pub fn add(&mut self, numbers: ArrayView2<f64>, text: &[&TextColumn]) {
        self.numbers.resize(numbers.ncols(), ColumnSum::default());
        for row in numbers.rows() {
            self.numbers.iter_mut().zip(row).for_each(|(sum, &term)| *sum = sum.plus(term));
        }
        self.text.resize(text.len(), ColumnSum::default());
        for (column, cells) in text.iter().enumerate() {
            self.text[column] = terms(cells).fold(self.text[column], ColumnSum::plus);
            let titles = cells.values().filter(|cell| is_any_title(cell));
            self.titles.extend(titles.map(|title| (column, title.to_owned())));
        }
    }

    /// Whether the last row of the last batch sums up all others.
    pub fn is_last_row_of(&self, numbers: ArrayView2<f64>, text: &[&TextColumn]) -> bool {
        let Some(last) = numbers.nrows().checked_sub(1) else { return false };
        // A title that other rows have too is a category.
        let title = |(column, cells): (usize, &&TextColumn)| {
            let code = cells.code(last).filter(|&code| is_any_title(cells.value(code)))?;
            let title = (column, cells.value(code).to_owned());
            (cells.counts()[code] == 1 && !self.titles.contains(&title)).then_some(title.1)
        };
        let titles = Vec::from_iter(text.iter().enumerate().filter_map(title));
        let earlier = |sums: &[ColumnSum], column| sums.get(column).copied().unwrap_or_default();
        let in_numbers = numbers.columns().into_iter().enumerate().filter_map(|(column, cells)| {
            let above = cells.iter().copied().take(last);
            above.fold(earlier(&self.numbers, column), ColumnSum::plus).compare(cells[last])
        });
        let in_text = text.iter().enumerate().filter_map(|(column, cells)| {
            let own = finite_number(cells.get(last)?)?;
            terms(cells).take(last).fold(earlier(&self.text, column), ColumnSum::plus).compare(own)
        });
        if !titles.is_empty() {
            let is_mean = titles.iter().any(|title| is_title(title, &MEAN_TITLES));
            return in_numbers.chain(in_text).any(|it| it.is_telling || (is_mean && it.is_mean));
        }
        // Without a title, every number must be a sum, and one sum may be chance.
        let mut n_telling = 0;
        let are_sums =
            in_numbers.inspect(|it| n_telling += usize::from(it.is_telling)).all(|it| it.is_sum);
        are_sums && n_telling + in_text.filter(|it| it.is_telling).count() >= 2
    }
}

impl ColumnSum {
    /// A missing `term` is NaN.
    fn plus(self, term: f64) -> Self {
        if term.is_nan() {
            return self;
        }
        Self {
            sum: self.sum + term,
            largest: self.largest.max(term.abs()),
            n_cells: self.n_cells + 1,
            n_nonzero: self.n_nonzero + usize::from(term != 0.0),
        }
    }

    /// Nothing if the `last` cell is missing.
    fn compare(self, last: f64) -> Option<LastCell> {
        let is_near = |value: f64, rounding| (last - value).abs() <= rounding * last.abs();
        let (is_sum, has_terms) = (is_near(self.sum, SUM_ROUNDING), self.n_nonzero >= MIN_TERMS);
        // An integer within the column's range equals its sum now and then.
        let is_telling = is_sum && has_terms && (last.abs() > self.largest || last.fract() != 0.0);
        let is_mean = has_terms && is_near(self.sum / self.n_cells as f64, MEAN_ROUNDING);
        (!last.is_nan()).then_some(LastCell { is_sum, is_telling, is_mean })
    }
}

/// The `cells` as numbers. A word is infinite, so that no cell matches the sum of its column.
fn terms(cells: &TextColumn) -> impl Iterator<Item = f64> {
    let other = |cell| if is_missing(cell) { f64::NAN } else { f64::INFINITY };
    let values =
        Vec::from_iter(cells.values().map(|it| finite_number(it).unwrap_or_else(|| other(it))));
    cells.codes().map(move |code| code.map_or(f64::NAN, |code| values[code]))
}

fn is_title(cell: &str, titles: &[&str]) -> bool {
    titles.iter().any(|title| title.eq_ignore_ascii_case(cell.trim_end_matches(':')))
}

fn is_any_title(cell: &str) -> bool {
    is_title(cell, &SUM_TITLES) || is_title(cell, &MEAN_TITLES)
}
