//! Telling titles, the header and rows of data apart.

use std::borrow::Cow;
use std::collections::HashSet;

use super::cursor::Record;
use crate::table::error::{Error, Result};
use crate::table::marks::is_missing;
use crate::table::number::{finite_number, is_number, split_unit, truth_value};

/// A column in which the mean value occurs this often holds labels, and not identifiers.
const MIN_REPEATS: usize = 10;

/// How many of `rows` are titles: short rows above a header, or bare lines of text above a table.
pub(super) fn count_titles(rows: &[Record]) -> usize {
    let mut widths = Vec::from_iter(rows.iter().map(Record::filled_len));
    widths.sort_unstable();
    let Some(&width) = widths.get(widths.len() / 2).filter(|&&width| width > 1) else { return 0 };

    let n_short = rows.iter().take_while(|row| 2 * row.n_filled() <= width).count();
    if let [header, below @ ..] = &rows[n_short..]
        && n_short > 0
        && !header.cells.iter().any(|cell| is_number(cell))
        && is_header(header, below).unwrap_or(false)
    {
        return n_short;
    }
    // Above data, `cat,,` could be a row with missing values.
    rows.iter().take_while(|row| row.cells.len() == 1 && !is_number(row.cell(0))).count()
}

/// Whether `first` names the columns of the rows `below`.
pub(super) fn is_header(first: &Record, below: &[Record]) -> Result<bool> {
    let cells = || first.cells.iter().enumerate();
    let words = Vec::from_iter(cells().filter(|(_, cell)| !is_missing(cell) && !is_value(cell)));
    let n_values = cells().filter(|(_, cell)| is_value(cell)).count();
    let count = |test: fn(&str, usize, &[Record]) -> bool| {
        words.iter().filter(|(column, word)| test(word, *column, below)).count()
    };
    let doubt = |reason| Err(Error::MaybeHeader { line: first.line, reason });

    if n_values == 0 {
        if words.iter().any(|(column, word)| tops_numbers(word, *column, below)) {
            return Ok(true);
        }
        // Only a row index, which comes first, is commonly numbers without a name.
        let lacks_number = |(column, cell): (usize, &Cow<str>)| {
            column > 0 && is_missing(cell) && tops_numbers(cell, column, below)
        };
        return match count(recurs) {
            0 if cells().any(lacks_number) => {
                doubt("it has no numbers, and no names for them either")
            }
            0 => Ok(!words.is_empty()),
            n if 2 * n > words.len() => Ok(false),
            _ => doubt("it has no numbers, but some of its text comes again below"),
        };
    }
    let n_names = count(tops_numbers);
    if n_names >= 2 && n_names > n_values {
        Ok(true)
    } else if n_names > 0 || (count(recurs) == 0 && count(tops_labels) > 0) {
        doubt("it has numbers, but also text that is unlike the rest of its column")
    } else if counts_columns(first) && !below.is_empty() && !below.iter().any(counts_columns) {
        doubt("its numbers count the columns")
    } else {
        Ok(false)
    }
}

fn is_value(cell: &str) -> bool {
    is_number(cell) || truth_value(cell).is_some()
}

fn recurs(word: &str, column: usize, below: &[Record]) -> bool {
    below.iter().any(|row| row.cell(column) == word)
}

/// Whether nearly all cells below `word` are numbers, and unlike it.
fn tops_numbers(word: &str, column: usize, below: &[Record]) -> bool {
    let cells = below.iter().map(|row| row.cell(column)).filter(|cell| !is_missing(cell));
    let is_unlike =
        |cell: &&str| is_value(cell) || (split_unit(cell).is_some() && split_unit(word).is_none());
    let (n_cells, n_numbers) = (cells.clone().count(), cells.filter(is_unlike).count());
    n_numbers > 0 && 10 * n_numbers >= 9 * n_cells
}

/// Whether the cells of `column` are a few labels that repeat.
fn tops_labels(_: &str, column: usize, below: &[Record]) -> bool {
    let labels: HashSet<_> = below.iter().map(|row| row.cell(column)).collect();
    !below.is_empty() && labels.len() * MIN_REPEATS <= below.len()
}

/// Whether the row starts 0, 1, 2 or 1, 2, 3 and goes on so, as pandas names columns by default.
fn counts_columns(row: &Record) -> bool {
    let numbers = row.cells.iter().filter(|cell| finite_number(cell).is_some());
    let numbers: Option<Vec<usize>> = numbers.map(|cell| cell.parse().ok()).collect();
    numbers.is_some_and(|numbers| {
        numbers.len() >= 3
            && numbers[0] <= 1
            && numbers.iter().zip(numbers[0]..).all(|(&a, b)| a == b)
    })
}
