//! Telling columns of numbers from columns of text.

use std::collections::HashSet;

use widestreet::data::TextColumn;

use super::marks::is_missing;
use super::number::{is_number, split_unit, truth_value};

/// Among numbers, one word in this many cells is a stray.
const CELLS_PER_STRAY: usize = 10;
/// So are up to this many different words, however often they come: `unknown`, `<0.5`.
const FEW_WORDS: usize = 3;
/// Or this many, beside more different numbers than categories are likely to have.
const SEVERAL_WORDS: usize = 10;
const MANY_NUMBERS: usize = 40;
/// More values than this with a unit are measurements, where a few may be sizes such as `4G`.
const FEW_SIZES: usize = 20;
/// Measurements have at most this many different units, such as `K`, `M` and `B`.
const FEW_UNITS: usize = 4;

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
    let has_units = are_measurements(cells);
    let (mut numbers, mut words, mut n_fractions) = (Tally::default(), Tally::default(), 0);
    for (cell, count) in cells.values().zip(cells.counts()).filter(|(cell, _)| !is_missing(cell)) {
        let is_number = is_number(cell) || (has_units && split_unit(cell).is_some());
        let tally = if is_number { &mut numbers } else { &mut words };
        (tally.cells, tally.values) = (tally.cells + count, tally.values + 1);
        n_fractions += usize::from(is_number && cell.contains(['.', ',']));
    }
    let are_rare = words.cells == 1 || words.cells * CELLS_PER_STRAY <= numbers.cells + words.cells;
    // Integers among many words may be codes, but numbers with decimals were measured.
    let are_measured = n_fractions > SEVERAL_WORDS && words.values < n_fractions;
    let most_words = if numbers.values > MANY_NUMBERS { SEVERAL_WORDS } else { FEW_WORDS };
    let are_few = words.values <= most_words && words.values < numbers.values;
    numbers.cells > 0 && (are_rare || are_few || are_measured)
}

/// Whether the cells that are a number and a unit are too many, or too fine, to be categories.
fn are_measurements(cells: &TextColumn) -> bool {
    let (mut units, mut n_values, mut has_decimals) = (HashSet::new(), 0, false);
    for (unit, number) in cells.values().filter_map(split_unit) {
        units.insert(unit);
        n_values += 1;
        has_decimals |= number.contains(['.', ',']);
    }
    units.len() <= FEW_UNITS && (n_values > FEW_SIZES || (has_decimals && n_values > FEW_WORDS))
}
