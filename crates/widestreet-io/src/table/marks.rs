//! What a file writes for no value.

use widestreet::TextColumn;

use super::batch::Batch;
use super::number::finite_number;

/// What spreadsheets, databases, R and pandas write.
const USUAL: [&str; 9] = ["", "?", "NA", "N/A", "#N/A", "<NA>", "NaN", "null", "\\N"];

/// Whether `cell` is empty or a usual mark for no value, such as `NA` or `?`.
pub fn is_missing(cell: &str) -> bool {
    USUAL.iter().any(|mark| mark.eq_ignore_ascii_case(cell))
}

/// The `cells`, with marks such as `NA` and `?` turned into missing ones.
pub fn without_marks(cells: TextColumn) -> TextColumn {
    without(&cells, is_missing).unwrap_or(cells)
}

/// The `cells` without the marks, if they have any.
fn without(cells: &TextColumn, is_mark: impl Fn(&str) -> bool) -> Option<TextColumn> {
    let has_marks = cells.values().any(&is_mark);
    has_marks.then(|| cells.map(|cell| (!is_mark(cell)).then(|| cell.to_owned())))
}

/// The further marks that the user has named. One that is a number matches by its value.
pub(super) struct Marks {
    words: Vec<String>,
    numbers: Vec<f64>,
}

impl Marks {
    pub fn new(marks: &[String]) -> Self {
        let words = Vec::from_iter(marks.iter().map(|mark| mark.trim().to_owned()));
        Self { numbers: words.iter().filter_map(|word| finite_number(word)).collect(), words }
    }

    pub fn contains(&self, cell: &str) -> bool {
        let is_listed = |number| self.numbers.contains(&number);
        self.words.iter().any(|word| word == cell)
            || (!self.numbers.is_empty() && finite_number(cell).is_some_and(is_listed))
    }

    /// Empties the cells that hold one.
    pub fn clear(&self, batch: &mut Batch) {
        for &mark in &self.numbers {
            batch.numbers.iter_mut().filter(|it| **it == mark).for_each(|it| *it = f64::NAN);
        }
        for cells in batch.text.iter_mut().filter(|_| !self.words.is_empty()) {
            if let Some(cleared) = without(cells, |cell| self.contains(cell)) {
                *cells = cleared;
            }
        }
    }
}
