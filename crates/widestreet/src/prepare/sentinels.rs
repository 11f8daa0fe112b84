//! Numbers that stand for a missing value, as `-999` does.

use std::borrow::Cow;

use crate::data::{TextColumn, finite_number};

/// A value that comes again and again far outside the rest of its column.
pub(crate) fn find_sentinel(values: &[f64]) -> Option<f64> {
    /// How many times the range of the other values lies between them and it.
    const FAR: f64 = 5.0;
    /// The only negative value of a column is far from the others if it is at most this.
    const FAR_NEGATIVE: f64 = -99.0;
    const MIN_REPEATS: usize = 3;
    let range = |values: &mut dyn Iterator<Item = f64>| {
        values.fold((f64::INFINITY, f64::NEG_INFINITY), |all, it| (all.0.min(it), all.1.max(it)))
    };
    let (lowest, highest) = range(&mut values.iter().copied());
    // Zero is far from many a column, and usually meant.
    [lowest, highest].into_iter().filter(|&extreme| extreme != 0.0).find(|&extreme| {
        let (low, high) = range(&mut values.iter().copied().filter(|&it| it != extreme));
        let distance = (low - extreme).max(extreme - high);
        low < high
            && (distance > FAR * (high - low) || (extreme <= FAR_NEGATIVE && low >= 0.0))
            && values.iter().filter(|&&it| it == extreme).count() >= MIN_REPEATS
    })
}

/// Whether `cell` is `-999`, `-9999.0`, `-999,9` or the like.
pub fn is_missing_code(cell: &str) -> bool {
    negative_number(cell).is_some_and(is_missing_number)
}

/// Whether `value` is −999 or less, and is written with only nines.
pub(super) fn is_missing_number(value: f64) -> bool {
    value <= -999.0 && (-value).to_string().bytes().all(|byte| matches!(byte, b'9' | b'.'))
}

/// For each value of a target's `cells`, whether it is such a code and stands out: no other value
/// reaches half of it, or none that does comes nearly as often.
pub(super) fn codes_that_stand_out(cells: &TextColumn) -> Vec<bool> {
    const MIN_PILE_RATIO: usize = 5;
    let numbers = Vec::from_iter(cells.values().map(negative_number).zip(cells.counts()));
    let negatives = numbers.iter().filter_map(|&(value, count)| Some((value?, count)));
    let others = Vec::from_iter(negatives.filter(|it| !is_missing_number(it.0)));
    let stands_out = |code: f64, count: usize| {
        others.iter().all(|other| other.0 > code / 2.0 || count > MIN_PILE_RATIO * other.1)
    };
    let is_code = |&(value, count): &(Option<f64>, usize)| {
        value.is_some_and(|value| is_missing_number(value) && stands_out(value, count))
    };
    numbers.iter().map(is_code).collect()
}

/// It may have either decimal mark.
fn negative_number(cell: &str) -> Option<f64> {
    cell.starts_with('-').then(|| finite_number(&cell.replace(',', ".")))?
}

/// The `cells` with gaps in place of such codes, which among dates can mean nothing else.
pub(crate) fn without_missing_codes(cells: &TextColumn) -> Cow<'_, TextColumn> {
    match cells.values().any(is_missing_code) {
        true => Cow::Owned(cells.map(|cell| (!is_missing_code(cell)).then(|| cell.to_owned()))),
        false => Cow::Borrowed(cells),
    }
}
