//! Telling columns of numbers from columns of text.

use widestreet::TextColumn;

use super::marks::is_missing;
use super::number::{is_number, split_unit, truth_value};

/// Among numbers, one word in this many cells is a stray.
const CELLS_PER_STRAY: usize = 10;
/// So are up to this many different words, however often they come: `unknown`, `<0.5`.
const FEW_WORDS: usize = 3;
/// Or this many, beside more different numbers than categories are likely to have.
const SEVERAL_WORDS: usize = 10;
const MANY_NUMBERS: usize = 40;
/// More values than this with one unit are measurements, where a few may be sizes such as `4G`.
const FEW_SIZES: usize = 20;

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Numbers, or `true` and `false` for 1 and 0.
    Numbers,
    /// Words, dates, or a mixture of words and numbers.
    Text,
    /// Parquet's lists, structures and raw bytes, which can't be read.
    Other,
}

impl Kind {
    /// What these cells show, unless all are missing.
    pub(super) fn of(cells: &TextColumn) -> Option<Self> {
        let mut filled = cells.values().filter(|cell| !is_missing(cell)).peekable();
        filled.peek()?;
        let are_flags = filled.all(|cell| truth_value(cell).is_some());
        Some(if are_flags || are_meant_as_numbers(cells) { Self::Numbers } else { Self::Text })
    }
}

/// How many cells of one sort there are, and how many different ones.
#[derive(Default)]
struct Tally {
    cells: usize,
    values: usize,
}

/// Whether the cells are numbers but for strays, which must not turn the column into categories.
pub(super) fn are_meant_as_numbers(cells: &TextColumn) -> bool {
    if !cells.values().any(is_number) {
        return have_one_unit(cells);
    }
    let (mut numbers, mut words) = (Tally::default(), Tally::default());
    for (cell, count) in cells.values().zip(cells.counts()).filter(|(cell, _)| !is_missing(cell)) {
        let tally = if is_number(cell) { &mut numbers } else { &mut words };
        (tally.cells, tally.values) = (tally.cells + count, tally.values + 1);
    }
    let are_rare = words.cells == 1 || words.cells * CELLS_PER_STRAY <= numbers.cells + words.cells;
    let most_words = if numbers.values > MANY_NUMBERS { SEVERAL_WORDS } else { FEW_WORDS };
    let are_few = words.values <= most_words && words.values < numbers.values;
    are_rare || are_few || have_one_unit(cells)
}

fn have_one_unit(cells: &TextColumn) -> bool {
    let words = cells.values().filter(|cell| !is_missing(cell) && !is_number(cell));
    let (mut shared, mut n_values, mut has_decimals) = (None, 0, false);
    for word in words {
        match split_unit(word) {
            Some((unit, number)) if *shared.get_or_insert(unit) == unit => {
                n_values += 1;
                has_decimals |= number.contains(['.', ',']);
            }
            _ => return false,
        }
    }
    n_values > FEW_SIZES || (has_decimals && n_values > FEW_WORDS)
}
