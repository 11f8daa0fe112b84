//! Telling integers that number the rows from those that measure something.
//!
//! In a file that is sorted by class, a row's number gives its class away. Being all different
//! doesn't show a counter, as areas may be so by chance. But `n` draws from `m` possible values are
//! expected to have n² / 2m equal pairs, and where that is large, none at all is by design.

use ndarray::ArrayView1;
use rustc_hash::{FxHashMap, FxHashSet};

/// With this many equal pairs expected, finding none has a chance below one in a thousand.
const MIN_EXPECTED_PAIRS: f64 = 7.0;
/// Up to this many values may be codes or counts, whatever their name.
const FEW_VALUES: usize = 20;

/// The last word in the name of a key.
const KEY_WORDS: [&str; 3] = ["id", "uid", "uuid"];
/// The whole name of a key.
const KEY_NAMES: [&str; 4] = ["index", "row", "rownumber", "rowid"];
/// The last word in the name of a counter, and of some quantities too.
const COUNTER_WORDS: [&str; 17] = [
    "n", "i", "no", "nr", "num", "number", "idx", "index", "row", "rownum", "line", "seq",
    "serial", "counter", "record", "obs", "key",
];
/// Any word in the name of a quantity that a table often has one row for each value of.
const TIME_WORDS: [&str; 9] =
    ["year", "month", "week", "day", "hour", "minute", "second", "time", "age"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Integers {
    Quantity,
    Identifier,
    Unclear,
}

/// What the `cells` of the column with this `name` are. Missing ones are NaN. Two rows that
/// `are_copies` count as one.
pub(super) fn classify_integers(
    cells: ArrayView1<f64>,
    name: &str,
    are_copies: impl Fn(usize, usize) -> bool,
) -> Integers {
    let filled = || cells.iter().copied().filter(|value| !value.is_nan());
    let words = words(name);
    let ends_with = |endings: &[&str]| words.last().is_some_and(|it| endings.contains(&&**it));
    let is_named_key = ends_with(&KEY_WORDS)
        || words.first().is_some_and(|word| word == "id" || word == "unnamed")
        || KEY_NAMES.contains(&&*words.concat());
    if is_named_key {
        let mut seen = FxHashSet::default();
        let has_many = filled().any(|it| seen.insert(it.to_bits()) && seen.len() > FEW_VALUES);
        let is_key =
            (has_many || seen.len() == cells.len()) && filled().all(|it| it.fract() == 0.0);
        return if is_key { Integers::Identifier } else { Integers::Quantity };
    }
    let (mut first_rows, mut values) = (FxHashMap::default(), Vec::new());
    for (row, &value) in cells.iter().enumerate().filter(|(_, value)| !value.is_nan()) {
        let first = *first_rows.entry(value as i64).or_insert(row);
        if value.fract() != 0.0 || (first != row && !are_copies(first, row)) {
            return Integers::Quantity;
        }
        values.extend((first == row).then_some(value));
    }
    if values.len() <= FEW_VALUES {
        return Integers::Quantity;
    }
    let is_time = words.iter().any(|word| TIME_WORDS.contains(&word.trim_end_matches('s')));
    let counts_rows = (values[0] == 0.0 || values[0] == 1.0)
        && values.array_windows().all(|[a, b]| *b == a + 1.0);
    let is_named_counter = ends_with(&COUNTER_WORDS) || name == "#";
    // Rows may be alike because the other columns follow from this one, which is then a quantity.
    let has_copies = values.len() < filled().count();
    if is_time || (has_copies && !is_named_counter) {
        return if counts_rows { Integers::Unclear } else { Integers::Quantity };
    }
    match expected_pairs(&values) >= MIN_EXPECTED_PAIRS {
        _ if counts_rows || (is_named_counter && values.is_sorted()) => Integers::Identifier,
        true if is_named_counter => Integers::Identifier,
        true => Integers::Unclear,
        false if is_named_counter => Integers::Unclear,
        false => Integers::Quantity,
    }
}

/// How many equal pairs as many draws would have, from the range of these different integers.
fn expected_pairs(values: &[f64]) -> f64 {
    let (low, high) =
        values.iter().fold((f64::MAX, f64::MIN), |all, &it| (all.0.min(it), all.1.max(it)));
    // Numbers that go up in tens have a tenth as many possible values.
    let step = values.iter().fold(0, |step, value| gcd(step, (value - low) as u64));
    (values.len() as f64).powi(2) / (2.0 * ((high - low) / step as f64 + 1.0))
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// The words of `customer_id` or `CustomerID`, in lower case.
pub(super) fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut follows_lower_case) = (String::new(), false);
    for c in name.chars() {
        spaced.extend((follows_lower_case && c.is_uppercase()).then_some(' '));
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
        follows_lower_case = c.is_lowercase();
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}
