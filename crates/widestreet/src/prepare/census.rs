//! Learning the encoding and the target's scale from rows that come in batches.

use std::collections::BTreeMap;

use super::columns::{Reservoir, median};
use super::encoding::{MAX_CATEGORIES, describe_column, weigh_categories};
use super::limits::check_columns;
use super::target::Winsorised;
use crate::data::{Column, Table, Targets, TextRole, checked_rows};
use crate::error::{Error, Result, check_count};
use crate::prepare::{ColumnCode, Encoding};

/// A column's median is that of a sample of at most this many cells, or of its share of that many.
const MEDIAN_CELLS: (usize, usize) = (1 << 15, 1 << 18);

/// What the batches so far have shown.
#[derive(Default)]
pub(super) struct Census {
    pub n_columns: Option<usize>,
    /// None for sparse numbers, which have no gaps to fill.
    columns: Vec<ColumnCensus>,
    /// A sample of the targets with their weights, if they are quantities.
    targets: Option<Reservoir<(f64, f64)>>,
}

enum ColumnCensus {
    /// A sample of the values, with their weights.
    Numbers(Reservoir<(f64, f64)>),
    /// The weight of each category, and whether any cell is missing.
    Text(BTreeMap<String, f64>, bool),
}

impl Census {
    pub fn add(&mut self, table: &Table, y: Targets, weights: Option<&[f64]>) -> Result<()> {
        let (rows, weights) = match checked_rows(table.n_rows(), None, weights) {
            Err(Error::Empty(_) | Error::AllWeightsZero) => return Ok(()),
            rows => rows?,
        };
        let rows = rows.into_iter().zip(weights);
        if let Targets::Values(values) = y {
            check_count("targets, one for each row", table.n_rows(), values.len())?;
            let targets = self.targets.get_or_insert_default();
            for (row, weight) in rows.clone() {
                targets.add(MEDIAN_CELLS.0, || (values[row], weight));
            }
        }
        let (numbers, n_columns) = (table.numbers(), table.n_columns());
        if self.n_columns.is_none() && !(numbers.is_sparse() && table.text().is_empty()) {
            check_columns(n_columns)?;
            self.columns.extend((0..n_columns).map(|position| match table.column(position) {
                Column::Numbers(_) => ColumnCensus::Numbers(Reservoir::default()),
                Column::Text(_) => ColumnCensus::Text(BTreeMap::new(), false),
            }));
        }
        check_count("columns in every batch", *self.n_columns.get_or_insert(n_columns), n_columns)?;

        let mut reservoirs = Vec::new();
        for (position, cells) in self.columns.iter_mut().enumerate() {
            match (cells, table.column(position)) {
                (ColumnCensus::Numbers(reservoir), Column::Numbers(_)) => {
                    reservoirs.push(reservoir);
                }
                (_, Column::Text(cells)) if cells.role() != TextRole::Category => {
                    return Err(Error::Unsupported("free text and dates need all rows in memory"));
                }
                (ColumnCensus::Text(totals, has_gaps), Column::Text(cells)) => {
                    let (weights, any_missing) = weigh_categories(cells, rows.clone());
                    *has_gaps |= any_missing;
                    for (name, weight) in cells.values().zip(weights).filter(|it| it.1 > 0.0) {
                        *totals.entry(name.to_owned()).or_default() += weight;
                    }
                    if totals.len() > MAX_CATEGORIES {
                        let (column, found) = (describe_column(table, position), totals.len());
                        return Err(Error::TooManyCategories {
                            column,
                            found,
                            limit: MAX_CATEGORIES,
                        });
                    }
                }
                _ => {
                    return Err(Error::Unsupported(
                        "a column must be text in all batches or in none",
                    ));
                }
            }
        }
        if !reservoirs.is_empty() {
            let capacity = (MEDIAN_CELLS.1 / reservoirs.len()).clamp(64, MEDIAN_CELLS.0);
            let mut scratch = Vec::new();
            for (row, weight) in rows {
                let cells = reservoirs.iter_mut().zip(numbers.dense_row(row, &mut scratch));
                for (reservoir, &value) in cells.filter(|(_, value)| value.is_finite()) {
                    reservoir.add(capacity, || (value, weight));
                }
            }
        }
        Ok(())
    }

    /// Ready to be shown the targets again, unless they are no quantities.
    pub fn target_moments(&self) -> Option<Winsorised> {
        self.targets.as_ref().map(|targets| Winsorised::new(targets.items().copied().collect()))
    }

    pub fn encoding(self) -> Result<Option<Encoding>> {
        let code = |cells| match cells {
            ColumnCensus::Numbers(cells) => {
                ColumnCode::Number { fill: median(cells.items().copied().collect()).unwrap_or(0.0) }
            }
            ColumnCensus::Text(totals, has_gaps) => {
                ColumnCode::of_totals(Vec::from_iter(totals), has_gaps)
            }
        };
        let codes = Vec::from_iter(self.columns.into_iter().map(code));
        (!codes.is_empty()).then(|| Encoding::new(codes)).transpose()
    }
}
