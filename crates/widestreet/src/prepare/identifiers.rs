//! Telling columns that name or number the rows from those that say something about them.
//!
//! In a file that is sorted by class, a row's number gives its class away. Being all different
//! doesn't show a counter, as areas may be so by chance. But `n` draws from `m` possible values are
//! expected to have n² / 2m equal pairs, and where that is large, none at all is by design.

use ndarray::ArrayView1;
use rustc_hash::{FxHashMap, FxHashSet};

use super::sentinels::is_missing_number;
use crate::data::{Table, TextColumn, finite_number, scramble};

/// With this many equal pairs expected, finding none has a chance below one in a thousand.
const MIN_EXPECTED_PAIRS: f64 = 7.0;
/// Such integers may number the rows whatever their name, if they fill over this share of their range.
const MIN_FILLED: f64 = 0.5;
/// One row in this many may have another's number by a slip.
const ROWS_PER_SLIP: usize = 50;
/// The target varies with a column if neighbours in it differ by at most this share of what any two
/// rows do, and by this many standard errors less.
const MAX_NEIGHBOUR_SHARE: f64 = 0.85;
const STANDARD_ERRORS: f64 = 3.0;
/// Up to this many values may be categories, codes or counts, however seldom each comes.
const FEW_VALUES: usize = 20;
/// Fewer cells than this may all differ by chance.
pub(super) const MIN_CELLS: usize = 8;
/// Equal rows that come more often than this weren't pasted.
const MAX_COPIES: usize = 3;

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
#[rustfmt::skip]
const STEP_WORDS: [&str; 14] = [
    "year", "month", "week", "day", "hour", "minute", "second", "time", "age", "rank", "depth",
    "distance", "temperature", "wavelength",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Integers {
    Quantity,
    Identifier,
    Unclear,
}

/// What the `cells` of the `table`'s column with this `name` are. Missing ones are NaN, and a pasted
/// row counts once.
pub(super) fn classify_integers(
    cells: ArrayView1<f64>,
    name: &str,
    table: &Table,
    target: Option<&TextColumn>,
) -> Integers {
    let is_filled = |value: &f64| !value.is_nan() && !is_missing_number(*value);
    let filled = || cells.iter().copied().filter(is_filled);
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
    let (mut first_rows, mut values, mut most) = (FxHashMap::default(), Vec::new(), 0);
    let mut n_slips = 0;
    for (row, &value) in cells.iter().enumerate().filter(|(_, value)| is_filled(value)) {
        let (first, count) = first_rows.entry(value as i64).or_insert((row, 0));
        let is_slip = *first != row && !are_copies(table, *first, row);
        n_slips += usize::from(is_slip);
        if value.fract() != 0.0 || n_slips > cells.len() / ROWS_PER_SLIP {
            return Integers::Quantity;
        }
        *count += usize::from(!is_slip);
        most = most.max(*count);
        values.extend((*first == row).then_some(value));
    }
    if values.len() <= FEW_VALUES {
        return Integers::Quantity;
    }
    let is_named_step = words.iter().any(|word| STEP_WORDS.contains(&word.trim_end_matches('s')));
    let is_named_counter = ends_with(&COUNTER_WORDS) || name == "#";
    let (low, high) =
        values.iter().fold((f64::MAX, f64::MIN), |all, &it| (all.0.min(it), all.1.max(it)));
    let (n, range) = (values.len() as f64, high - low + 1.0);
    // Numbers that go up in tens have a tenth as many possible values.
    let step = values.iter().fold(0, |step, value| gcd(step, (value - low) as u64));
    let is_dense = step == 1 && n > MIN_FILLED * range;
    let along = || {
        let mut numbered =
            Vec::from_iter(first_rows.iter().map(|(&value, first)| (value, first.0)));
        numbered.sort_unstable();
        target.map(|target| Course::new(target, numbered.into_iter().map(|it| it.1)))
    };
    // Numbers that were dealt out down a sorted file give the target away, however far apart they are.
    let is_dealt_out = || {
        !is_named_step
            && most <= MAX_COPIES
            && count_reversals(&values) <= values.len() / ROWS_PER_SLIP
            && along().is_some_and(|course| course.is_sorted_by_design())
    };
    // Rows may be alike because the other columns follow from this one, which is then a quantity.
    let repeats_by_nature = most > if is_dense { MAX_COPIES } else { 1 };
    if is_named_step || (repeats_by_nature && !is_named_counter) {
        let counts_rows = (low == 0.0 || low == 1.0) && range == n;
        return if counts_rows || is_dealt_out() { Integers::Unclear } else { Integers::Quantity };
    }
    let expected_pairs = n * n / (2.0 * ((high - low) / step as f64 + 1.0));
    match expected_pairs >= MIN_EXPECTED_PAIRS * (1 + n_slips) as f64 {
        true if is_named_counter => Integers::Identifier,
        true if is_dense && !along().is_some_and(|it| it.is_smooth()) => Integers::Identifier,
        true => Integers::Unclear,
        false if is_named_counter && n_slips == 0 && values.is_sorted() => Integers::Identifier,
        false if (is_named_counter && n_slips == 0) || is_dealt_out() => Integers::Unclear,
        false => Integers::Quantity,
    }
}

/// How the target goes from row to row, in the order of some column.
struct Course {
    codes: Vec<usize>,
    /// What each code stands for, if all are numbers.
    numbers: Option<Vec<f64>>,
    counts: Vec<usize>,
}

impl Course {
    fn new(target: &TextColumn, rows: impl Iterator<Item = usize>) -> Self {
        let codes = Vec::from_iter(rows.filter_map(|row| target.code(row)));
        let mut counts = vec![0; target.values().len()];
        codes.iter().for_each(|&code| counts[code] += 1);
        Self { codes, numbers: target.values().map(finite_number).collect(), counts }
    }

    /// Whether it is in order, or class by class, in all but `n_breaks` places.
    fn is_sorted(&self, n_breaks: usize) -> bool {
        let values = |all: &Vec<f64>| Vec::from_iter(self.codes.iter().map(|&code| all[code]));
        let n_runs = self.codes.chunk_by(|a, b| a == b).count();
        (n_runs <= self.counts.len() + n_breaks && 2 * n_runs <= self.codes.len())
            || self.numbers.as_ref().is_some_and(|all| count_reversals(&values(all)) <= n_breaks)
    }

    /// The rows with the commonest target are in order anyway, so only the others are evidence.
    fn is_sorted_by_design(&self) -> bool {
        let n_telling = self.codes.len() - self.counts.iter().max().unwrap_or(&0);
        n_telling >= MIN_CELLS && self.is_sorted(n_telling / ROWS_PER_SLIP)
    }

    /// As it is with an angle or a dose. If it is sorted, the rows were merely numbered in its order.
    fn is_smooth(&self) -> bool {
        let distance = |a: usize, b: usize| match &self.numbers {
            Some(all) => (all[a] - all[b]).abs(),
            None => f64::from(a != b),
        };
        let (mut near, mut any, mut variance) = (0.0, 0.0, 0.0);
        for (at, pair) in self.codes.windows(2).enumerate() {
            let other = self.codes[scramble(at as u64) as usize % self.codes.len()];
            let [to_next, to_other] = [pair[1], other].map(|code| distance(pair[0], code));
            (near, any) = (near + to_next, any + to_other);
            variance += (to_other - to_next).powi(2);
        }
        let is_clear = any - near > STANDARD_ERRORS * f64::sqrt(variance);
        is_clear && near <= MAX_NEIGHBOUR_SHARE * any && !self.is_sorted(0)
    }
}

/// How often the `values` step against their main direction.
fn count_reversals(values: &[f64]) -> usize {
    let count = |is_step: fn(&&[f64]) -> bool| values.windows(2).filter(is_step).count();
    count(|pair| pair[0] < pair[1]).min(count(|pair| pair[0] > pair[1]))
}

/// Whether most of the `cells` of this `table` differ, as names do. A pasted row counts once.
pub(super) fn seldom_repeat(cells: &TextColumn, table: &Table) -> bool {
    let (n_values, n_cells) = (cells.values().len(), cells.codes().flatten().count());
    if n_values <= FEW_VALUES || n_cells > 2 * MAX_COPIES * n_values {
        return n_values == n_cells && n_cells >= MIN_CELLS;
    }
    let (mut first_rows, mut n_copies) = (vec![None; n_values], vec![0; n_values]);
    for (row, code) in cells.codes().enumerate().filter_map(|(row, code)| Some((row, code?))) {
        let first = *first_rows[code].get_or_insert(row);
        n_copies[code] += usize::from(first != row && are_copies(table, first, row));
    }
    let are_pasted = n_copies.iter().all(|&count| count < MAX_COPIES);
    2 * n_values > n_cells - if are_pasted { n_copies.iter().sum() } else { 0 }
}

fn are_copies(table: &Table, first: usize, second: usize) -> bool {
    let (x, mut scratch, mut other) = (table.numbers(), Vec::new(), Vec::new());
    let mut pairs = x.dense_row(first, &mut scratch).iter().zip(x.dense_row(second, &mut other));
    pairs.all(|(a, b)| a.total_cmp(b).is_eq())
        && table.text().iter().all(|(_, cells)| cells.code(first) == cells.code(second))
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// The words of `customer_id` or `CustomerID`, in lower case.
pub(crate) fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut follows_lower_case) = (String::new(), false);
    for c in name.chars() {
        spaced.extend((follows_lower_case && c.is_uppercase()).then_some(' '));
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
        follows_lower_case = c.is_lowercase();
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}
