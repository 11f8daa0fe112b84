//! The rows of a data file, which remember where they stood.

use anyhow::{Context, Result, anyhow, bail};
use widestreet::data::TextColumn;
use widestreet::pipeline::Schema;
use widestreet::{Error, Table};
use widestreet_io::table::{Quoted, parse_number};

/// The rows of a data file, or a batch of them.
pub struct Dataset {
    /// The features alone, in the model's order.
    pub table: Table,
    /// Numbers among these cells are in plain spelling.
    pub target: Option<TextColumn>,
    pub weights: Option<Vec<f64>>,
    /// A number for each row, which the rows of one group share.
    pub groups: Option<Vec<usize>>,
    pub times: Option<Vec<f64>>,
    /// The names and cells of the columns that are to be copied to the output.
    pub kept: Vec<(String, TextColumn)>,
    /// How the file lays out its features.
    pub schema: Schema,
    pub origin: Origin,
}

/// Where rows and features stand in their file.
#[derive(Default)]
pub struct Origin {
    pub file: String,
    /// The line on which each row starts, or its number in a file that has no lines.
    pub lines: Vec<usize>,
    pub has_lines: bool,
    /// The line of a row of totals after the last row.
    pub totals: Option<usize>,
    /// The column of each feature, unless the file is LIBSVM text.
    pub columns: Vec<usize>,
}

impl Origin {
    pub fn row_name(&self, row: usize) -> String {
        format!("{} {}", if self.has_lines { "line" } else { "row" }, self.lines[row])
    }
}

impl Dataset {
    pub fn new(table: Table, target: Option<TextColumn>, schema: Schema, origin: Origin) -> Self {
        let (weights, groups, times, kept) = Default::default();
        Self { table, target, weights, groups, times, kept, schema, origin }
    }

    /// Other rows of the same file, without targets or weights.
    pub fn with_rows(&self, table: Table, lines: Vec<usize>) -> Self {
        let Origin { file, has_lines, columns, .. } = &self.origin;
        let (file, has_lines, columns) = (file.clone(), *has_lines, columns.clone());
        let origin = Origin { file, lines, has_lines, columns, ..Origin::default() };
        Self::new(table, None, self.schema.clone(), origin)
    }

    pub fn n_rows(&self) -> usize {
        self.origin.lines.len()
    }

    /// The target's cells, none of which is missing.
    pub fn labels(&self) -> Result<&TextColumn> {
        let target = self.target.as_ref().context("the data has no target")?;
        let is_infinite = |cell: &str| cell.len() >= 3 && cell.parse().is_ok_and(f64::is_infinite);
        let is_bad = Vec::from_iter(target.values().map(|it| is_infinite(it) || it.contains('\n')));
        if let Some(row) = target.codes().position(|code| code.is_none_or(|code| is_bad[code])) {
            let (cell, place) =
                (target.get(row).unwrap_or_default(), self.place(row, &self.target_name()));
            if cell.contains('\n') {
                bail!("{place}: the label spans several lines; is a quote out of place?");
            }
            parse_number(cell).context(place)?;
        }
        Ok(target)
    }

    /// The target as numbers.
    pub fn values(&self) -> Result<Vec<f64>> {
        let target = self.target.as_ref().context("the data has no target")?;
        let parse = |(row, cell): (usize, Option<&str>)| {
            parse_number(cell.unwrap_or_default())
                .with_context(|| self.place(row, &self.target_name()))
        };
        target.iter().enumerate().map(parse).collect()
    }

    /// The library's `error`, with the file's own line and column for any that it names.
    pub fn explain(&self, error: Error) -> anyhow::Error {
        match error {
            Error::Feature { row, column, value, requirement } => {
                let place = self.place(row, &self.feature_name(column));
                match value.is_nan() {
                    true => {
                        anyhow!("{place}: the value is missing, and this model can't fill it in")
                    }
                    false => anyhow!("{place}: the value must be {requirement}"),
                }
            }
            Error::NotADate { row, column, text } => {
                anyhow!("{}: {text:?} is no date", self.place(row, &column))
            }
            Error::AmbiguousDate { row, column, text } => anyhow!(
                "{}: {text:?} can be read in two ways; train with --dates day-first or --dates \
                 month-first, or write the year first",
                self.place(row, &column)
            ),
            Error::Weight { row, value } => {
                anyhow!("{}: {value} is negative", self.place(row, "weight"))
            }
            Error::PredictionOverflow { row } => {
                anyhow!(
                    "{}: they are too large for a finite prediction",
                    self.place(row, "features")
                )
            }
            error => error.into(),
        }
    }

    pub fn place(&self, row: usize, column: &str) -> String {
        format!("{}, {}, {column}", self.origin.file, self.origin.row_name(row))
    }

    pub fn target_name(&self) -> String {
        let name = self.schema.target_name.as_deref();
        name.map_or("target".to_owned(), |name| format!("column {}", Quoted(name)))
    }

    pub fn feature_name(&self, feature: usize) -> String {
        let name = self.schema.feature_names.as_ref().and_then(|names| names.get(feature));
        match (name, self.schema.first_index, self.origin.columns.get(feature)) {
            (Some(name), ..) => format!("column {}", Quoted(name)),
            (_, Some(first), _) => format!("index {}", first + feature),
            (.., Some(column)) => format!("column {}", column + 1),
            _ => format!("feature {}", feature + 1),
        }
    }
}

/// The entries of some `rows`.
pub fn pick<T: Copy>(all: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| all[row]).collect()
}
