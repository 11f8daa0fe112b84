//! Learning a preparation from rows that come in batches.

use std::collections::BTreeMap;
use std::ops::Range;

use super::columns::{ColumnSource, Fold, Outline, median};
use super::encoding::{MAX_CATEGORIES, describe_column, weigh_categories};
use super::extremes::Extremes;
use super::limits::check_features;
use super::moments::Moments;
use crate::data::{Sample, checked_rows, scramble};
use crate::error::check_count;
use crate::{
    Column, ColumnCode, Encoding, Error, Features, PolynomialFeatures, Preprocessor, Recipe,
    Result, Scale, Step, Table, TargetScale, Targets,
};

/// Prepared rows come in runs of about this many values.
const RUN_VALUES: usize = 1 << 19;
/// A column's median is that of a sample of at most this many cells, or of its share of that many.
const MEDIAN_CELLS: (usize, usize) = (1 << 15, 1 << 18);

/// Takes a batch of rows with their targets and weights.
pub type Visitor<'a> = dyn FnMut(&Table, Targets, Option<&[f64]>) -> Result<()> + 'a;

impl Recipe {
    /// Learns the preparation from rows that are never all in memory. `pass` shows all of them to
    /// a visitor, in tables with the same columns, and is called up to three times.
    ///
    /// The result is that of [`prepare`](Self::prepare), but that medians come from a sample.
    pub fn prepare_batches(
        &self,
        pass: &mut dyn FnMut(&mut Visitor) -> Result<()>,
    ) -> Result<Preprocessor> {
        let preparation = &self.preparation;
        if preparation.similarity.is_some() {
            return Err(Error::Unsupported("similarity features need all rows in memory"));
        }
        let mut census = Census::default();
        pass(&mut |table, y, weights| census.add(table, y, weights))?;
        let mut width = census.n_columns.ok_or(Error::Empty("rows"))?;
        let target_scale = (census.has_values && preparation.scale_target)
            .then(|| TargetScale::of_moments(census.targets, census.weight));
        let mut preprocessor =
            Preprocessor { encoding: census.encoding()?, steps: Vec::new(), target_scale };
        width = preprocessor.encoding.as_ref().map_or(width, Encoding::n_outputs);

        let mut add_scaling = |preprocessor: &mut Preprocessor| -> Result<()> {
            if preparation.scale != Scale::None {
                let mut tally = Tally::default();
                pass(&mut |table, _, weights| {
                    preprocessor.apply_in_runs(table, &mut |rows, x| {
                        tally.add(x, weights.map(|all| &all[rows]))
                    })
                })?;
                preprocessor
                    .steps
                    .extend(preparation.scale.learn(&tally, self.estimator.kernel())?);
            }
            Ok(())
        };
        add_scaling(&mut preprocessor)?;
        if let Some(degree) = preparation.polynomial {
            preprocessor.steps.push(Step::Polynomial(PolynomialFeatures::new(width, degree)?));
            add_scaling(&mut preprocessor)?;
        }
        Ok(preprocessor)
    }
}

impl Preprocessor {
    /// Shows `visit` consecutive rows of `table` with their features, a few megabytes at a time
    /// however much the preparation widens them. Errors number the rows of the table.
    pub fn apply_in_runs(
        &self,
        table: &Table,
        visit: &mut dyn FnMut(Range<usize>, Features) -> Result<()>,
    ) -> Result<()> {
        const PROBED_ROWS: usize = 16;
        let n_rows = table.n_rows();
        let probe = table.select_rows(&Vec::from_iter(0..n_rows.min(PROBED_ROWS)));
        let row_size = self.apply(&probe)?.view().row_size();
        let n_runs = (n_rows * row_size).div_ceil(RUN_VALUES).max(1);
        let length = n_rows.div_ceil(n_runs).max(1);
        for start in (0..n_rows).step_by(length) {
            let rows = start..n_rows.min(start + length);
            let part = (n_runs > 1).then(|| table.select_rows(&Vec::from_iter(rows.clone())));
            let features = self.apply(part.as_ref().unwrap_or(table));
            features.and_then(|x| visit(rows, x.view())).map_err(|mut error| {
                if let Error::Feature { row, .. } | Error::PredictionOverflow { row } = &mut error {
                    *row += start;
                }
                error
            })?;
        }
        Ok(())
    }
}

/// What the encoding and the target's scale are learned from.
#[derive(Default)]
struct Census {
    n_columns: Option<usize>,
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
    fn add(&mut self, table: &Table, y: Targets, weights: Option<&[f64]>) -> Result<()> {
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

    fn encoding(self) -> Result<Option<Encoding>> {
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

/// What a scaling is learned from.
#[derive(Default)]
struct Tally {
    outline: Outline,
    columns: Fold<(Moments, Extremes)>,
}

impl Tally {
    fn add(&mut self, x: Features, weights: Option<&[f64]>) -> Result<()> {
        let sample = match Sample::new(x, None, weights) {
            Err(Error::AllWeightsZero) => return Ok(()),
            sample => sample?,
        };
        sample.check_finite()?;
        let Outline { n_rows, weight, .. } = self.outline;
        let weight = sample.weights.iter().fold(weight, |sum, weight| sum + weight);
        self.outline = Outline { n_rows: n_rows + sample.len(), weight, ..sample.outline() };
        self.columns.add(&sample, |(moments, extremes), value, weight| {
            moments.add(value, weight);
            extremes.add(value, weight);
        });
        Ok(())
    }
}

impl ColumnSource for Tally {
    fn outline(&self) -> Outline {
        self.outline
    }

    /// Each batch has been checked.
    fn check_finite(&self) -> Result<()> {
        Ok(())
    }

    fn moments(&self) -> Result<Vec<(usize, Moments)>> {
        Ok(self.columns.list().into_iter().map(|(column, both)| (column, both.0)).collect())
    }

    fn extremes(&self) -> Vec<(usize, Extremes)> {
        self.columns.list().into_iter().map(|(column, both)| (column, both.1)).collect()
    }
}
