//! Learning the encoding and the target's scale from rows that come in batches.

use std::collections::BTreeMap;

use super::columns::median;
use super::encoding::{MAX_CATEGORIES, describe_column, weigh_categories};
use super::limits::check_features;
use super::moments::Moments;
use crate::data::{checked_rows, scramble};
use crate::error::check_count;
use crate::{Column, ColumnCode, Encoding, Error, Result, Table, TargetScale, Targets};

/// A column's median is that of a sample of at most this many cells, or of its share of that many.
const MEDIAN_CELLS: (usize, usize) = (1 << 15, 1 << 18);

/// What the batches so far have shown.
#[derive(Default)]
pub(super) struct Census {
    pub n_columns: Option<usize>,
    /// None for sparse numbers, which have no gaps to fill.
    columns: Vec<Cells>,
    has_values: bool,
    targets: Moments,
    weight: f64,
}

enum Cells {
    Numbers(Reservoir),
    /// The weight of each category, and whether any cell is missing.
    Text(BTreeMap<String, f64>, bool),
}

/// A sample of a column's values, which is halved whenever it is full.
#[derive(Default)]
struct Reservoir {
    seen: u64,
    halvings: u32,
    /// The halvings that each survives, its value and its weight.
    cells: Vec<(u32, f64, f64)>,
}

impl Reservoir {
    fn add(&mut self, value: f64, weight: f64, capacity: usize) {
        self.seen += 1;
        let lives = scramble(self.seen).trailing_zeros();
        if lives >= self.halvings {
            self.cells.push((lives, value, weight));
        }
        if self.cells.len() >= capacity {
            self.halvings += 1;
            self.cells.retain(|cell| cell.0 >= self.halvings);
        }
    }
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
            self.has_values = true;
            for (row, weight) in rows.clone() {
                self.targets.add_target(row, values[row], weight)?;
                self.weight += weight;
            }
        }
        let (numbers, n_columns) = (table.numbers(), table.n_columns());
        if self.n_columns.is_none() && !(numbers.is_sparse() && table.text().is_empty()) {
            check_features("encoded columns", n_columns as f64)?;
            self.columns.extend((0..n_columns).map(|position| match table.column(position) {
                Column::Numbers(_) => Cells::Numbers(Reservoir::default()),
                Column::Text(_) => Cells::Text(BTreeMap::new(), false),
            }));
        }
        check_count("columns in every batch", *self.n_columns.get_or_insert(n_columns), n_columns)?;

        let mut reservoirs = Vec::new();
        for (position, cells) in self.columns.iter_mut().enumerate() {
            match (cells, table.column(position)) {
                (Cells::Numbers(reservoir), Column::Numbers(_)) => reservoirs.push(reservoir),
                (Cells::Text(totals, has_gaps), Column::Text(cells)) => {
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
                    reservoir.add(value, weight, capacity);
                }
            }
        }
        Ok(())
    }

    /// Unless the targets are no values.
    pub fn target_scale(&self) -> Option<TargetScale> {
        self.has_values.then(|| TargetScale::of_moments(self.targets, self.weight))
    }

    pub fn encoding(self) -> Result<Option<Encoding>> {
        let code = |cells| match cells {
            Cells::Numbers(Reservoir { cells, .. }) => {
                let cells = cells.into_iter().map(|(_, value, weight)| (value, weight));
                ColumnCode::Number { fill: median(cells.collect()).unwrap_or(0.0) }
            }
            Cells::Text(totals, has_gaps) => {
                ColumnCode::of_totals(Vec::from_iter(totals), has_gaps)
            }
        };
        let codes = Vec::from_iter(self.columns.into_iter().map(code));
        (!codes.is_empty()).then(|| Encoding::new(codes)).transpose()
    }
}
