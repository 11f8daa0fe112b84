//! From a data file to rows for a model.

mod columns;
mod matching;
mod outside;
mod training;

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use clap::{Args, ValueEnum};
use widestreet::{Error, Matrix, Schema};
use widestreet_io::table::{self, Csv, DataFile, Format, Quoted, Table, TextColumn};

pub use matching::Target;
pub use outside::Outside;
pub use training::Wanted;

#[derive(Args)]
pub struct DataArgs {
    /// A file of CSV or LIBSVM text, gzipped or not
    #[arg(value_name = "DATA")]
    pub path: PathBuf,

    /// The target's column in CSV: a name, or a number from 1 [default: the last, or the model's]
    #[arg(long, value_name = "COLUMN", help_heading = "Data")]
    target: Option<String>,

    /// The file's format [default: from its content]
    #[arg(long, help_heading = "Data")]
    format: Option<FormatName>,

    /// The index of the first feature in LIBSVM text [default: the model's, or what the file shows]
    #[arg(long, value_name = "0|1", value_parser = clap::value_parser!(u8).range(..=1), help_heading = "Data")]
    first_index: Option<u8>,

    /// The first row names the columns [default: if it has no numbers]
    #[arg(long, help_heading = "Data", conflicts_with = "no_header")]
    header: bool,

    /// The first row is data
    #[arg(long, help_heading = "Data")]
    no_header: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatName {
    Csv,
    Tsv,
    Semicolon,
    Libsvm,
}

impl DataArgs {
    /// Opens the file for `read`, and names it in any error.
    fn read(&self, read: impl FnOnce(DataFile) -> Result<Dataset>) -> Result<Dataset> {
        let format = self.format.map(|name| match name {
            FormatName::Csv => Format::Csv { separator: b',' },
            FormatName::Tsv => Format::Csv { separator: b'\t' },
            FormatName::Semicolon => Format::Csv { separator: b';' },
            FormatName::Libsvm => Format::Libsvm,
        });
        let file = DataFile::open(&self.path, format).map_err(Into::into);
        let dataset = file.and_then(|file| match file {
            DataFile::Libsvm(_) if self.target.is_some() || self.header => {
                bail!("it is LIBSVM text, which has no columns for --target or --header")
            }
            DataFile::Csv(_) if self.first_index.is_some() => {
                bail!("it is CSV, which has no indices for --first-index")
            }
            file => read(file),
        });
        dataset.with_context(|| format!("can't read {}", self.path.display()))
    }

    /// Whether the first row is a header, which it is if it has all the `expected` names.
    fn has_header(&self, csv: &Csv, expected: Option<&[String]>) -> Result<bool> {
        if self.header || self.no_header {
            return Ok(self.header);
        }
        let first_row: std::collections::HashSet<_> = csv.first_row().into_iter().collect();
        if expected.is_some_and(|names| names.iter().all(|name| first_row.contains(name.trim()))) {
            return Ok(true);
        }
        csv.has_header().map_err(|error| anyhow!("{error}; say which with --header or --no-header"))
    }
}

/// The rows of a data file.
pub struct Dataset {
    pub features: Matrix,
    pub target: Option<TextColumn>,
    pub weights: Option<Vec<f64>>,
    /// What the rows have beyond a model's features.
    pub outside: Option<Outside>,
    /// How the file lays out its features.
    pub schema: Schema,
    path: PathBuf,
    lines: Vec<usize>,
}

impl Dataset {
    /// The table's first text column, if it has one, is the target.
    fn new(args: &DataArgs, table: Table, schema: Schema) -> Self {
        let Table { features, text, lines } = table;
        let target = text.into_iter().next();
        Self {
            features,
            target,
            weights: None,
            outside: None,
            schema,
            path: args.path.clone(),
            lines,
        }
    }

    pub fn n_rows(&self) -> usize {
        self.lines.len()
    }

    /// The target's cells, none of which is missing.
    pub fn labels(&self) -> Result<&TextColumn> {
        let target = self.target.as_ref().context("the data has no target")?;
        for (row, cell) in target.iter().enumerate() {
            let is_infinite = || cell.parse().is_ok_and(f64::is_infinite);
            if table::is_missing(cell) || (cell.len() >= 3 && is_infinite()) {
                table::parse_number(cell).with_context(|| self.place(row, &self.target_name()))?;
            }
            if cell.contains('\n') {
                let place = self.place(row, &self.target_name());
                bail!("{place}: the label spans several lines; is a quote out of place?");
            }
        }
        Ok(target)
    }

    /// The target as numbers.
    pub fn values(&self) -> Result<Vec<f64>> {
        let target = self.target.as_ref().context("the data has no target")?;
        let parse = |(row, cell)| {
            table::parse_number(cell).with_context(|| self.place(row, &self.target_name()))
        };
        target.iter().enumerate().map(parse).collect()
    }

    /// The library's `error`, with the file's own line and column for any that it names.
    pub fn explain(&self, error: Error) -> anyhow::Error {
        match error {
            Error::Feature { row, column, requirement, .. } => {
                anyhow!(
                    "{}: the value must be {requirement}",
                    self.place(row, &self.feature_name(column))
                )
            }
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
        format!("{}, line {}, {column}", self.path.display(), self.lines[row])
    }

    pub fn target_name(&self) -> String {
        let name = self.schema.target_name.as_deref();
        name.map_or("target".to_owned(), |name| format!("column {}", Quoted(name)))
    }

    fn feature_name(&self, feature: usize) -> String {
        let name = self.schema.feature_names.as_ref().and_then(|names| names.get(feature));
        match (name, self.schema.first_index) {
            (Some(name), _) => format!("column {}", Quoted(name)),
            (None, Some(first)) => format!("index {}", first + feature),
            (None, None) => format!("feature {}", feature + 1),
        }
    }
}
