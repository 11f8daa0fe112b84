//! From columns of numbers and text, with cells missing, to numbers alone.

use super::columns::median;
use super::limits::check_features;
use crate::data::{checked_rows, first_largest};
use crate::error::require;
use crate::{Column, Error, Features, FitOptions, Result, Table, TextColumn};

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
}

impl Encoding {
    /// Refuses codes that no training could have given.
    pub fn new(columns: Vec<ColumnCode>) -> Result<Self> {
        let is_valid = |code: &ColumnCode| match code {
            ColumnCode::Number { fill } => fill.is_finite(),
            ColumnCode::Category { names, missing } => {
                names.is_sorted_by(|a, b| a < b) && *missing <= names.len()
            }
        };
        require(columns.iter().all(is_valid), "a column's filling or categories are invalid")?;
        Ok(Self { columns })
    }

    /// Learns from the options' rows of `table`, with their weights.
    pub fn learn(table: &Table, options: &FitOptions) -> Result<Self> {
        check_features("encoded columns", table.n_columns() as f64)?;
        let (rows, weights) = checked_rows(table.n_rows(), options.rows, options.weights)?;
        let rows = Vec::from_iter(rows.into_iter().zip(weights));
        let fills = medians(table.numbers(), &rows);
        let code = |position| match table.column(position) {
            Column::Numbers(index) => Ok(ColumnCode::Number { fill: fills[index] }),
            Column::Text(cells) => ColumnCode::of_text(cells, &rows).map_err(|found| {
                let column = describe_column(table, position);
                Error::TooManyCategories { column, found, limit: MAX_CATEGORIES }
            }),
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

    /// The number of features that it gives.
    pub fn n_outputs(&self) -> usize {
        self.columns.iter().map(ColumnCode::n_outputs).sum()
    }

    /// For each feature: its column, and its position among that column's features.
    pub fn sources(&self) -> impl Iterator<Item = (usize, usize)> {
        let columns = self.columns.iter().enumerate();
        columns.flat_map(|(column, code)| (0..code.n_outputs()).map(move |at| (column, at)))
    }
}

impl ColumnCode {
    /// The number of features that it gives.
    pub fn n_outputs(&self) -> usize {
        match self {
            Self::Number { .. } => 1,
            Self::Category { names, missing } => names.len().max(missing + 1),
        }
    }

    /// The error is the number of categories, if there are too many.
    fn of_text(cells: &TextColumn, rows: &[(usize, f64)]) -> Result<Self, usize> {
        let (totals, has_gaps) = weigh_categories(cells, rows.iter().copied());
        let mut seen = Vec::from_iter(cells.values().zip(totals).filter(|&(_, total)| total > 0.0));
        if seen.len() > MAX_CATEGORIES {
            return Err(seen.len());
        }
        seen.sort_unstable_by_key(|&(name, _)| name);
        Ok(Self::of_totals(seen, has_gaps))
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
