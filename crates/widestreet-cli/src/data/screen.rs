//! Finding the columns and rows that a model shouldn't learn from.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};
use ndarray::{ArrayView1, ArrayView2};
use unicode_normalization::UnicodeNormalization;
use widestreet::TextColumn;
use widestreet_io::table::{Batch, DateOrder, parse_number, parse_time};

use super::columns::Columns;
use super::plan::Feature;
use crate::console::{list, note, warn};

/// Up to this many values may be categories, however seldom each comes.
const FEW_VALUES: usize = 20;
/// Fewer cells than this may all differ by chance.
const MIN_CELLS: usize = 8;
/// Integers with at most this many values, in at least ten times as many rows, may be codes.
const FEW_CODES: usize = 10;
/// Text of this many words on average is prose.
const PROSE_WORDS: usize = 4;
/// How many values of a column are looked at where a sample will do.
const SAMPLE: usize = 200;

/// Why a column is left out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reason {
    Unnamed,
    Unreadable,
    Empty,
    Constant,
    Identifier,
    Date,
    FreeText,
}

impl Reason {
    fn describe(self) -> &'static str {
        match self {
            Self::Unnamed => "no name",
            Self::Unreadable => "neither numbers nor text",
            Self::Empty => "no values",
            Self::Constant => "always the same text",
            Self::Identifier => "identifiers",
            Self::Date => "dates or times",
            Self::FreeText => "free text",
        }
    }
}

#[derive(Default)]
pub(super) struct Screening {
    pub left_out: Vec<(Reason, usize)>,
    /// Whether there is no model to train, and so nothing to say.
    pub is_silent: bool,
}

impl Screening {
    /// Marks the `features` to leave out, and says why. Their cells are the columns of `numbers`
    /// and the `text`, in order.
    pub fn apply(
        mut self,
        features: &mut [Feature],
        columns: &Columns,
        numbers: ArrayView2<f64>,
        text: &[TextColumn],
        is_whole: bool,
    ) -> Result<()> {
        let (mut numbers, mut text) = (numbers.columns().into_iter(), text.iter());
        let (mut codes, mut mixed, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
        let is_alone = features.len() == 1;
        for feature in features.iter_mut() {
            let (column, is_screened) = (feature.column, feature.is_screened);
            let reason = if feature.is_text {
                let cells = text.next().expect("each text feature has its cells");
                let reason = is_screened.then(|| judge_text(cells)).flatten();
                let twins = reason.is_none().then(|| look_alikes(cells.values())).flatten();
                warnings.extend(twins.map(|twins| (columns.label(column), list(twins))));
                mixed
                    .extend((is_screened && reason.is_none() && is_mixed(cells)).then_some(column));
                reason
            } else {
                let cells = numbers.next().expect("each numeric feature has its cells");
                let name = columns.name(column).unwrap_or_default();
                let reason = is_screened.then(|| judge_numbers(cells, &name, is_alone)).flatten();
                codes.extend((reason.is_none() && are_codes(cells)).then_some(column));
                reason
            };
            // In a sorted file, such a column may vary after the first batch.
            let reason =
                reason.filter(|it| is_whole || !matches!(it, Reason::Empty | Reason::Constant));
            feature.is_left_out = reason.is_some();
            self.left_out.extend(reason.map(|reason| (reason, column)));
        }
        if self.is_silent {
            return Ok(());
        }
        self.left_out.sort_unstable();
        for group in self.left_out.chunk_by(|a, b| a.0 == b.0) {
            let labels = name_all(columns, &Vec::from_iter(group.iter().map(|&(_, at)| at)));
            note(format!("left out {labels}: {}", group[0].0.describe()));
        }
        ensure!(
            features.iter().any(|feature| !feature.is_left_out),
            "no column is left as a feature; choose some with --features"
        );
        if !mixed.is_empty() {
            note(format!("numbers and words in {}; all are categories", name_all(columns, &mixed)));
        }
        // Many such columns are pixels or the answers of a survey.
        if (1..=FEW_CODES).contains(&codes.len()) {
            let labels = name_all(columns, &codes);
            note(format!("few integers in {labels}; if they are codes, use --categorical"));
        }
        for (label, twins) in warnings {
            warn(format!("in column {label}, these look alike but are two categories: {twins}"));
        }
        Ok(())
    }
}

fn name_all(columns: &Columns, chosen: &[usize]) -> String {
    const SHOWN: usize = 8;
    let labels = Vec::from_iter(chosen.iter().take(SHOWN).map(|&column| columns.label(column)));
    match chosen.len() {
        1 => format!("column {}", labels[0]),
        ..=SHOWN => format!("columns {}", labels.join(", ")),
        n => format!("columns {} and {} more", labels.join(", "), n - SHOWN),
    }
}

fn judge_text(cells: &TextColumn) -> Option<Reason> {
    let (n_values, n_cells) = (cells.values().len(), cells.codes().flatten().count());
    let sample = Vec::from_iter(cells.values().take(SAMPLE));
    let is_date = |cell: &str| {
        cell.bytes().any(|byte| byte.is_ascii_digit())
            && [DateOrder::DayFirst, DateOrder::MonthFirst]
                .iter()
                .any(|&it| parse_time(cell, it).is_some())
    };
    let n_words: usize = sample.iter().map(|cell| cell.split_whitespace().count()).sum();
    let is_prose = n_words >= PROSE_WORDS * sample.len();
    let seldom_repeat = (n_values > FEW_VALUES && 2 * n_values > n_cells)
        || (n_values == n_cells && n_cells >= MIN_CELLS);
    match n_values {
        0 => Some(Reason::Empty),
        1 if n_cells == cells.len() => Some(Reason::Constant),
        _ if 10 * sample.iter().filter(|cell| is_date(cell)).count() >= 9 * sample.len() => {
            Some(Reason::Date)
        }
        _ if is_prose && (seldom_repeat || n_values > SAMPLE) => Some(Reason::FreeText),
        _ => seldom_repeat.then_some(Reason::Identifier),
    }
}

/// Numbers are left out only if they count the rows, or if their name gives them away.
fn judge_numbers(cells: ArrayView1<f64>, name: &str, is_alone: bool) -> Option<Reason> {
    let filled = || cells.iter().copied().filter(|value| !value.is_nan());
    let Some(first) = filled().next() else { return Some(Reason::Empty) };
    if is_alone || cells.len() < MIN_CELLS {
        return None;
    }
    let counts_rows = (first == 0.0 || first == 1.0)
        && cells.len() > FEW_VALUES
        && cells.iter().enumerate().all(|(row, &value)| value == first + row as f64);
    let are_integers = || filled().all(|value| value.fract() == 0.0);
    let words = words(name);
    let ends_with = |endings: &[&str]| words.last().is_some_and(|it| endings.contains(&&**it));
    let is_named_so = ends_with(&["id", "uid", "uuid"])
        || words.first().is_some_and(|word| word == "id" || word == "unnamed")
        || matches!(&*words.concat(), "index" | "row" | "rownumber" | "rowid" | "indexlevel0");
    let has_many_values = || distinct(filled(), FEW_VALUES).is_none_or(|n| n == cells.len());
    // 19000101 and all seconds since April 1970 are above this.
    const EARLIEST_DATE: f64 = 1e7;
    if counts_rows || (is_named_so && are_integers() && has_many_values()) {
        Some(Reason::Identifier)
    } else if ends_with(&["date", "timestamp"]) && filled().all(|value| value > EARLIEST_DATE) {
        Some(Reason::Date)
    } else {
        None
    }
}

/// The words of `customer_id` or `CustomerID`, in lower case.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut follows_lower_case) = (String::new(), false);
    for c in name.chars() {
        spaced.extend((follows_lower_case && c.is_uppercase()).then_some(' '));
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
        follows_lower_case = c.is_lowercase();
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

/// The number of different `values`, unless it is above `most`.
fn distinct(mut values: impl Iterator<Item = f64>, most: usize) -> Option<usize> {
    let mut seen = Vec::new();
    let are_few = values.all(|value| {
        seen.extend((!seen.contains(&value)).then_some(value));
        seen.len() <= most
    });
    are_few.then_some(seen.len())
}

/// Whether most cells are numbers, though too many are words to be strays.
fn is_mixed(cells: &TextColumn) -> bool {
    let counts = cells.counts();
    let numbers = cells.values().zip(&counts).filter(|(cell, _)| parse_number(cell).is_ok());
    2 * numbers.map(|(_, count)| count).sum::<usize>() >= counts.iter().sum()
}

fn are_codes(cells: ArrayView1<f64>) -> bool {
    let sample = cells.iter().step_by(cells.len().div_ceil(5 * SAMPLE).max(1));
    let mut filled = sample.copied().filter(|value| !value.is_nan());
    cells.len() >= 10 * FEW_CODES
        && distinct(filled.clone(), FEW_CODES).is_some_and(|n_values| n_values > 2)
        && filled.all(|value| value.fract() == 0.0)
}

/// Two `names` that differ only as `Yes`, `yes` and `yes.` do.
pub fn look_alikes<'a>(names: impl IntoIterator<Item = &'a str>) -> Option<[&'a str; 2]> {
    let mut seen = HashMap::new();
    let look = |name: &str| name.trim_end_matches('.').nfkc().collect::<String>().to_lowercase();
    names.into_iter().find_map(|name| Some([seen.insert(look(name), name)?, name]))
}

/// Whether each number in the last row is the sum of those above, as in a spreadsheet.
pub(super) fn ends_with_totals(batch: &Batch) -> bool {
    const MIN_TERMS: usize = 3;
    const ROUNDING: f64 = 1e-4;
    let (numbers, last) = (batch.matrix(), batch.lines.len() - 1);
    let mut n_sums = 0;
    for cells in numbers.columns().into_iter().filter(|cells| !cells[last].is_nan()) {
        let terms = cells.iter().take(last).filter(|term| !term.is_nan() && **term != 0.0);
        let (sum, n_terms) = terms.fold((0.0, 0), |(sum, n), term| (sum + term, n + 1));
        if (cells[last] - sum).abs() > ROUNDING * cells[last].abs() {
            return false;
        }
        n_sums += usize::from(n_terms >= MIN_TERMS && sum != 0.0);
    }
    // One sum may be chance, unless the row says what it is.
    let titles = HashSet::from(["total", "totals", "sum", "grand total"]);
    let is_title = |cell: &str| titles.contains(cell.trim_end_matches(':').to_lowercase().as_str());
    n_sums + usize::from(batch.text.iter().filter_map(|cells| cells.get(last)).any(is_title)) >= 2
}
