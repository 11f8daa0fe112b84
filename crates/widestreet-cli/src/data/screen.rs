//! Finding the columns that a model shouldn't learn from.

use anyhow::{Result, bail, ensure};
use ndarray::{ArrayView1, ArrayView2};
use widestreet::data::TextColumn;
use widestreet_io::table::{DateOrder, parse_number, parse_time};

use super::columns::Columns;
use super::identifiers::{Verdict, judge_integers, words};
use super::spellings::look_alikes;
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

#[derive(Clone, Copy)]
pub(super) struct Feature {
    pub column: usize,
    pub is_text: bool,
    /// Whether a flag or the model says that it is text, whatever its cells look like.
    pub is_declared_text: bool,
    /// Whether it may be left out if it looks useless.
    pub is_screened: bool,
    pub is_left_out: bool,
}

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
        let mut sentinels = Vec::new();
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
                let reason = match is_screened.then(|| judge_numbers(cells, &name, is_alone)) {
                    Some(Ok(reason)) => reason,
                    Some(Err(MaybeCounter)) if !self.is_silent => bail!(
                        "column {label} has a different integer in each row, so it may number the \
                         rows or be a quantity; say which with --ignore {label} or --numeric {label}",
                        label = columns.label(column)
                    ),
                    _ => None,
                };
                let sentinel = reason.is_none().then(|| find_sentinel(cells)).flatten();
                sentinels.extend(sentinel.map(|value| (value, column)));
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
        sentinels.sort_by(|a, b| a.0.total_cmp(&b.0));
        for group in sentinels.chunk_by(|a, b| a.0 == b.0).take(FEW_CODES) {
            let labels = name_all(columns, &Vec::from_iter(group.iter().map(|&(_, at)| at)));
            note(format!(
                "{value} lies far from the other values of {labels}; if it stands for no value, use \
                 --missing {value}",
                value = group[0].0
            ));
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
fn judge_numbers(
    cells: ArrayView1<f64>,
    name: &str,
    is_alone: bool,
) -> Result<Option<Reason>, MaybeCounter> {
    // 19000101 and all seconds since April 1970 are above this.
    const EARLIEST_DATE: f64 = 1e7;
    let mut filled = cells.iter().copied().filter(|value| !value.is_nan()).peekable();
    if filled.peek().is_none() {
        return Ok(Some(Reason::Empty));
    } else if is_alone || cells.len() < MIN_CELLS {
        return Ok(None);
    }
    let is_named_date = words(name).last().is_some_and(|it| it == "date" || it == "timestamp");
    if is_named_date && filled.all(|value| value > EARLIEST_DATE) {
        return Ok(Some(Reason::Date));
    }
    match judge_integers(cells, name) {
        Verdict::Quantity => Ok(None),
        Verdict::Identifier => Ok(Some(Reason::Identifier)),
        Verdict::Unclear => Err(MaybeCounter),
    }
}

/// A column may number the rows, or be a quantity that was measured once at each value.
struct MaybeCounter;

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
    let mut filled = sample(cells);
    cells.len() >= 10 * FEW_CODES
        && distinct(filled.clone(), FEW_CODES).is_some_and(|n_values| n_values > 2)
        && filled.all(|value| value.fract() == 0.0)
}

/// A value that comes again and again far outside the rest of its column, as `-999` for no value does.
fn find_sentinel(cells: ArrayView1<f64>) -> Option<f64> {
    /// How many times the range of the other values lies between them and it.
    const FAR: f64 = 5.0;
    const MIN_REPEATS: usize = 3;
    let range = |values: &mut dyn Iterator<Item = f64>| {
        values.fold((f64::INFINITY, f64::NEG_INFINITY), |all, it| (all.0.min(it), all.1.max(it)))
    };
    let values = Vec::from_iter(sample(cells));
    let (lowest, highest) = range(&mut values.iter().copied());
    // Zero is far from many a column, and usually meant.
    [lowest, highest].into_iter().filter(|&extreme| extreme != 0.0).find(|&extreme| {
        let (low, high) = range(&mut values.iter().copied().filter(|&it| it != extreme));
        let distance = (low - extreme).max(extreme - high);
        low < high
            && distance > FAR * (high - low)
            && values.iter().filter(|&&it| it == extreme).count() >= MIN_REPEATS
    })
}

/// The values in about a thousand rows, spread over the column.
fn sample(cells: ArrayView1<f64>) -> impl Iterator<Item = f64> + Clone {
    let rows = (0..cells.len()).step_by(cells.len().div_ceil(5 * SAMPLE).max(1));
    rows.map(move |row| cells[row]).filter(|value| !value.is_nan())
}
