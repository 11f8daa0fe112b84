//! From columns of numbers and text, with cells missing, to numbers alone.

use std::ops::Range;

use super::columns::median;
use super::dates::{Calendar, DatePart};
use super::limits::check_columns;
use super::sentinels::without_missing_codes;
use super::text::Vocabulary;
use crate::data::{Column, Features, Table, TextColumn, TextRole, TimeFault};
use crate::data::{checked_rows, first_largest};
use crate::error::{Error, Result, require};
use crate::estimator::FitOptions;

/// The most categories that a column may have.
pub(super) const MAX_CATEGORIES: usize = 10_000;
/// A column without gaps takes its median, which only new rows will need, from this many rows.
const ROWS_FOR_UNUSED_MEDIAN: usize = 4096;

/// How each column of a table becomes features.
#[derive(Clone, Debug, PartialEq)]
pub struct Encoding {
    columns: Vec<ColumnCode>,
}

/// How one column becomes features.
#[derive(Clone, Debug, PartialEq)]
pub enum ColumnCode {
    /// It is one feature.
    Number {
        /// What a missing cell counts as: the median of the training rows.
        fill: f64,
    },
    /// It is a 0/1 feature for each category. One that training never saw is 0 in all of them.
    Category {
        /// In increasing order.
        names: Vec<String>,
        /// The feature that a missing cell sets. If training rows had such cells, it is one of its
        /// own, after those of the names. Otherwise it is that of the commonest category.
        missing: usize,
    },
    /// It is the TF-IDF of its words and character n-grams. A missing cell is 0 in all of them.
    Text(Vocabulary),
    /// It is the hour, the weekday, the season and the trend.
    Date(Calendar),
}

/// Features that tell one thing: all those of a column, or those of one part of a date.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ColumnPart {
    /// The position among the user's columns.
    pub column: usize,
    /// Which part, if the column holds dates.
    pub date: Option<DatePart>,
    /// The positions among the encoding's features. There is at least one.
    pub features: Range<usize>,
}

impl Encoding {
    /// Refuses codes that no training could have given.
    pub fn new(columns: Vec<ColumnCode>) -> Result<Self> {
        let is_valid = |code: &ColumnCode| match code {
            ColumnCode::Number { fill } => fill.is_finite(),
            ColumnCode::Category { names, missing } => {
                names.is_sorted_by(|a, b| a < b) && *missing <= names.len()
            }
            ColumnCode::Text(_) | ColumnCode::Date(_) => true,
        };
        require(columns.iter().all(is_valid), "a column's filling or categories are invalid")?;
        Ok(Self { columns })
    }

    /// Learns from the options' rows of `table`, with their weights. A text column is encoded as its
    /// [role](TextRole) says.
    pub fn learn(table: &Table, options: &FitOptions) -> Result<Self> {
        check_columns(table.n_columns())?;
        let (rows, weights) = checked_rows(table.n_rows(), options.rows, options.weights)?;
        let rows = Vec::from_iter(rows.into_iter().zip(weights));
        let fills = medians(table.numbers(), &rows);
        let code = |position| match table.column(position) {
            Column::Numbers(index) => Ok(ColumnCode::Number { fill: fills[index] }),
            Column::Text(cells) if matches!(cells.role(), TextRole::Dates(_)) => {
                let cells = without_missing_codes(cells);
                ColumnCode::of_text(&cells, &rows, &describe_column(table, position))
            }
            Column::Text(cells) => {
                ColumnCode::of_text(cells, &rows, &describe_column(table, position))
            }
        };
        Self::new((0..table.n_columns()).map(code).collect::<Result<_>>()?)
    }

    /// One for each of the user's columns.
    pub fn columns(&self) -> &[ColumnCode] {
        &self.columns
    }

    /// Whether any column holds categories.
    pub fn has_categories(&self) -> bool {
        self.columns.iter().any(|code| matches!(code, ColumnCode::Category { .. }))
    }

    /// Whether every column holds numbers.
    pub fn is_numeric(&self) -> bool {
        self.columns.iter().all(|code| matches!(code, ColumnCode::Number { .. }))
    }

    /// The number of features that it gives.
    pub fn n_outputs(&self) -> usize {
        self.columns.iter().map(ColumnCode::n_outputs).sum()
    }

    /// For each feature: its column, and its position among that column's features.
    pub fn sources(&self) -> impl Iterator<Item = (usize, usize)> {
        let columns = self.columns.iter().enumerate();
        columns.flat_map(|(column, code)| (0..code.n_outputs()).map(move |at| (column, at)))
    }

    /// The features in groups, in order.
    pub fn parts(&self) -> Vec<ColumnPart> {
        let (mut parts, mut end) = (Vec::new(), 0);
        for (column, code) in self.columns.iter().enumerate() {
            let mut add = |date, count| {
                end += count;
                parts.extend((count > 0).then_some(ColumnPart {
                    column,
                    date,
                    features: end - count..end,
                }));
            };
            match code {
                ColumnCode::Date(it) => it.parts().for_each(|(part, count)| add(Some(part), count)),
                _ => add(None, code.n_outputs()),
            }
        }
        parts
    }

    /// The features of each column of free text, which have their final scale already.
    pub fn text_features(&self) -> Vec<Range<usize>> {
        let is_text = |part: &ColumnPart| matches!(self.columns[part.column], ColumnCode::Text(_));
        self.parts().into_iter().filter(is_text).map(|part| part.features).collect()
    }

    pub(crate) fn is_text_alone(&self) -> bool {
        self.columns.iter().all(|column| matches!(column, ColumnCode::Text(_)))
    }
}

impl ColumnCode {
    /// The number of features that it gives.
    pub fn n_outputs(&self) -> usize {
        match self {
            Self::Number { .. } => 1,
            Self::Category { names, missing } => names.len().max(missing + 1),
            Self::Text(vocabulary) => vocabulary.idf().len(),
            Self::Date(calendar) => calendar.features().len(),
        }
    }

    /// What follows the column's name in that of its feature `at`, unless it is a number: `=` and
    /// a category, or `:` and a word, an n-gram in square brackets or a feature of a date.
    pub fn feature_suffix(&self, at: usize) -> Option<(&'static str, String)> {
        Some(match self {
            Self::Number { .. } => return None,
            Self::Category { names, .. } => {
                ("=", names.get(at).map_or("(missing)", |it| it).into())
            }
            Self::Text(vocabulary) => (":", vocabulary.feature_name(at)),
            Self::Date(calendar) => (":", calendar.features().nth(at)?.0.into()),
        })
    }

    fn of_text(cells: &TextColumn, rows: &[(usize, f64)], column: &str) -> Result<Self> {
        let (totals, has_gaps) = weigh_categories(cells, rows.iter().copied());
        match cells.role() {
            TextRole::Words => Vocabulary::learn(cells, &totals).map(Self::Text),
            TextRole::Dates(order) => Calendar::learn(cells, &totals, order)
                .map(Self::Date)
                .map_err(|fault| date_error(fault, cells, column.to_owned())),
            TextRole::Category => {
                let mut seen = Vec::from_iter(cells.values().zip(totals).filter(|it| it.1 > 0.0));
                if seen.len() > MAX_CATEGORIES {
                    let (column, found) = (column.to_owned(), seen.len());
                    return Err(Error::TooManyCategories { column, found, limit: MAX_CATEGORIES });
                }
                seen.sort_unstable_by_key(|&(name, _)| name);
                Ok(Self::of_totals(seen, has_gaps))
            }
        }
    }

    /// Takes the categories in increasing order, each with its weight.
    pub(super) fn of_totals(seen: Vec<(impl Into<String>, f64)>, has_gaps: bool) -> Self {
        let commonest = first_largest(seen.iter().map(|&(_, total)| total));
        Self::Category {
            missing: if has_gaps { seen.len() } else { commonest },
            names: seen.into_iter().map(|(name, _)| name.into()).collect(),
        }
    }
}

/// The weight of each of a column's values in some `rows`, and whether any of their cells is missing.
pub(super) fn weigh_categories(
    cells: &TextColumn,
    rows: impl Iterator<Item = (usize, f64)>,
) -> (Vec<f64>, bool) {
    let (mut totals, mut has_gaps) = (vec![0.0; cells.values().len()], false);
    for (row, weight) in rows {
        match cells.code(row) {
            Some(code) => totals[code] += weight,
            None => has_gaps = true,
        }
    }
    (totals, has_gaps)
}

pub(super) fn date_error(fault: TimeFault, cells: &TextColumn, column: String) -> Error {
    let (TimeFault::NotADate(code) | TimeFault::Ambiguous(code)) = fault;
    let row = cells.codes().position(|it| it == Some(code)).expect("each value is in some row");
    let text = cells.value(code).to_owned();
    match fault {
        TimeFault::NotADate(_) => Error::NotADate { row, column, text },
        TimeFault::Ambiguous(_) => Error::AmbiguousDate { row, column, text },
    }
}

/// A column as a message names it.
pub(super) fn describe_column(table: &Table, position: usize) -> String {
    match table.names() {
        Some(names) => format!("column {:?}", names[position]),
        None => format!("column {position}"),
    }
}

/// The weighted median of each column, or 0 for one that has no finite value.
fn medians(x: Features, rows: &[(usize, f64)]) -> Vec<f64> {
    let (mut has_gaps, mut scratch) = (vec![false; x.n_columns()], Vec::new());
    for &(row, _) in rows {
        let values = x.dense_row(row, &mut scratch);
        has_gaps.iter_mut().zip(values).for_each(|(has_gap, value)| *has_gap |= value.is_nan());
    }
    let mut cells = vec![Vec::new(); x.n_columns()];
    let with_gaps = Vec::from_iter((0..x.n_columns()).filter(|&column| has_gaps[column]));
    let (all, stride) = (Vec::from_iter(0..x.n_columns()), rows.len() / ROWS_FOR_UNUSED_MEDIAN + 1);
    for (position, &(row, weight)) in rows.iter().enumerate() {
        let values = x.dense_row(row, &mut scratch);
        for &column in if position % stride == 0 { &all } else { &with_gaps } {
            cells[column].extend(values[column].is_finite().then_some((values[column], weight)));
        }
    }
    cells.into_iter().map(|cells| median(cells).unwrap_or(0.0)).collect()
}
