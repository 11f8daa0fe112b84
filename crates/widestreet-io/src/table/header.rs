//! Telling titles, the header and rows of data apart.

use std::collections::HashSet;

use super::cells::{finite_number, is_missing};
use super::error::{Error, Result};
use super::records::Record;

/// A column in which the mean value occurs this often holds labels, and not identifiers.
const MIN_REPEATS: usize = 10;

/// How many of `rows` are titles: lines of one cell of text above a table of several columns.
pub(super) fn count_titles(rows: &[Record]) -> usize {
    let is_title = |row: &&Record| row.filled_len() == 1 && has_no_numbers(row);
    let titles = rows.iter().take_while(is_title).count();
    // Above data, `cat,,` could be a row with missing values.
    let are_bare = rows[..titles].iter().all(|row| row.len() == 1);
    let starts_table = |row: &Record| row.filled_len() > 1 && (are_bare || has_no_numbers(row));
    if rows.get(titles).is_some_and(starts_table) { titles } else { 0 }
}

/// Whether `first` names the columns of the `others`.
pub(super) fn is_header(first: &Record, others: &[Record]) -> Result<bool> {
    if has_no_numbers(first) {
        return Ok(true);
    }
    let is_word = |cell: &str| finite_number(cell).is_none() && !is_missing(cell);
    let mut words = first.cells().enumerate().filter(|(_, cell)| is_word(cell));
    let reason = if words.any(|(column, word)| stands_out(&word, column, others)) {
        "it has numbers, but also text that is unlike the rest of its column"
    } else if counts_columns(first) && !others.is_empty() && !others.iter().any(counts_columns) {
        "its numbers count the columns"
    } else {
        return Ok(false);
    };
    Err(Error::MaybeHeader { line: first.line, reason })
}

fn has_no_numbers(row: &Record) -> bool {
    row.cells().all(|cell| finite_number(&cell.replace(',', "")).is_none())
}

/// Whether `word` lies above numbers, or above labels that repeat and never are it.
fn stands_out(word: &str, column: usize, others: &[Record]) -> bool {
    let below: HashSet<_> = others.iter().map(|row| row.cell(column)).collect();
    let are_labels = below.len() * MIN_REPEATS <= others.len();
    let are_numbers = below.iter().all(|cell| finite_number(cell).is_some());
    !below.is_empty() && !below.contains(word) && (are_labels || are_numbers)
}

/// Whether the row starts 0, 1, 2 or 1, 2, 3 and goes on so, as pandas names columns by default.
fn counts_columns(row: &Record) -> bool {
    let numbers = row.cells().filter(|cell| finite_number(cell).is_some());
    let numbers: Option<Vec<usize>> = numbers.map(|cell| cell.parse().ok()).collect();
    numbers.is_some_and(|numbers| {
        numbers.len() >= 3
            && numbers[0] <= 1
            && numbers.iter().zip(numbers[0]..).all(|(&a, b)| a == b)
    })
}
