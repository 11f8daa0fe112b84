//! The flags that say how to read a data file.

use std::fs::File;
use std::io::{self, Cursor};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use clap::builder::BoolishValueParser;
use clap::{Args, ValueEnum};
use widestreet_io::table::{
    BadNumber, DataFile, DateOrder, Decimal, Encoding, Error, Format, Options, read_bytes,
};

use super::inputs::{Inputs, Target};
use super::spellings::LookAlikes;

#[derive(Args, Clone)]
pub struct DataArgs {
    /// CSV, Parquet or LIBSVM text, gzipped or not, or - for standard input
    #[arg(value_name = "DATA")]
    pub path: PathBuf,

    /// The target's column: a name, or a number from 1 [default: the last, or the model's]
    #[arg(long, value_name = "COLUMN", help_heading = "Data")]
    pub(super) target: Option<String>,

    /// The format of a text file [default: from its content]
    #[arg(long, help_heading = "Data")]
    format: Option<FormatName>,

    /// The text's encoding, such as windows-1252 [default: UTF-8, or its byte-order mark's]
    #[arg(long, value_name = "NAME", value_parser = parse_encoding, help_heading = "Data")]
    pub encoding: Option<&'static Encoding>,

    /// The decimal mark [default: what the first rows show]
    #[arg(long, value_name = "MARK", help_heading = "Data")]
    decimal: Option<DecimalName>,

    /// Also take this for a missing value, such as - or -999; the model remembers it
    #[arg(long, value_name = "MARK", allow_hyphen_values = true, help_heading = "Data")]
    pub(super) missing: Vec<String>,

    /// The first row names the columns [default: if it looks so]
    #[arg(long, help_heading = "Data", conflicts_with = "no_header")]
    header: bool,

    /// The first row is data
    #[arg(long, help_heading = "Data")]
    no_header: bool,

    /// Whether a cell in quotes may span lines [default: unless each line looks like a row]
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true, help_heading = "Data")]
    multiline: Option<bool>,

    /// Pass over this many lines at the start
    #[arg(long, value_name = "N", help_heading = "Data")]
    skip_lines: Option<u32>,

    /// The index of the first feature in LIBSVM text [default: the model's, or what the file shows]
    #[arg(long, value_name = "0|1", value_parser = clap::value_parser!(u8).range(..=1), help_heading = "Data")]
    pub(super) first_index: Option<u8>,
}

// What the columns of a training file are for. A doc comment would become the command's help.
#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Columns")]
pub struct ColumnArgs {
    /// Use these columns as features, and no others: a,b,c
    #[arg(long, value_name = "COLUMNS")]
    pub(super) features: Vec<String>,

    /// Leave these columns out
    #[arg(long, value_name = "COLUMNS")]
    pub(super) ignore: Vec<String>,

    /// Take these columns' values as categories, even if they are numbers
    #[arg(long, value_name = "COLUMNS")]
    pub(super) categorical: Vec<String>,

    /// Take these columns as quantities, even if they look like identifiers
    #[arg(long, value_name = "COLUMNS")]
    pub(super) numeric: Vec<String>,

    /// Take this label for a class, though it usually marks a missing value: NA
    #[arg(long, value_name = "LABEL")]
    pub(super) keep_label: Vec<String>,

    /// Whether labels such as Yes, yes and yes. are one class
    #[arg(long, value_name = "HOW")]
    pub(super) look_alikes: Option<LookAlikes>,

    /// A column of row weights
    #[arg(long, value_name = "COLUMN")]
    pub weight: Option<String>,

    /// Keep rows that share this column's value on one side of a split
    #[arg(long, value_name = "COLUMN")]
    pub group: Option<String>,

    /// Test on the latest rows by this column of dates or numbers
    #[arg(long, value_name = "COLUMN")]
    pub time: Option<String>,

    /// How --time reads a date such as 01/02/2024
    #[arg(long, value_name = "ORDER", requires = "time")]
    dates: Option<DateOrderName>,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatName {
    Csv,
    Tsv,
    Semicolon,
    Pipe,
    Libsvm,
}

#[derive(Clone, Copy, ValueEnum)]
enum DecimalName {
    Point,
    Comma,
}

#[derive(Clone, Copy, ValueEnum)]
enum DateOrderName {
    DayFirst,
    MonthFirst,
}

fn parse_encoding(name: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(name.as_bytes()).ok_or(
        "try windows-1252, latin1, utf-16le, shift_jis, gbk or another name that browsers know",
    )
}

impl DataArgs {
    /// The same flags for another file.
    pub fn with_path(&self, path: &Path) -> Self {
        Self { path: path.to_owned(), ..self.clone() }
    }

    /// What messages call the file.
    pub fn name(&self) -> String {
        if self.is_standard_input() {
            "standard input".into()
        } else {
            self.path.display().to_string()
        }
    }

    pub fn is_standard_input(&self) -> bool {
        self.path == Path::new("-")
    }

    /// Opens a training file.
    pub(super) fn open(&self, columns: &ColumnArgs) -> Result<DataFile> {
        let header_if_unclear = names_a_column(self.target.iter().chain(columns.choices()));
        self.open_with(&Options { header_if_unclear, ..self.options(Options::default()) })
    }

    /// Opens a file for a model, which settles what the file leaves unclear.
    pub(super) fn open_for(&self, inputs: &Inputs, need: Target) -> Result<DataFile> {
        let missing = [&inputs.schema.missing_marks[..], &self.missing].concat();
        let options = self.options(Options::like(inputs.schema));
        self.open_with(&Options {
            missing: &missing,
            expected_words: &Vec::from_iter(inputs.words()),
            min_columns: inputs.n_features(),
            keeps_empty_rows: need == Target::Ignored,
            ..options
        })
    }

    fn open_with(&self, options: &Options) -> Result<DataFile> {
        self.checked(match self.is_standard_input() {
            true => DataFile::from_reader(io::stdin(), options),
            false => DataFile::open(&self.path, options),
        }?)
    }

    /// All the file's bytes, for a command that needs them twice.
    pub fn content(&self) -> Result<Arc<[u8]>> {
        let bytes = match self.is_standard_input() {
            true => read_bytes(io::stdin()),
            false => File::open(&self.path).map_err(Error::Io).and_then(read_bytes),
        };
        bytes.map(Arc::from).map_err(|error| self.explain(error.into()))
    }

    /// Opens the file's [`content`](Self::content).
    pub fn open_content(&self, content: Arc<[u8]>) -> Result<DataFile> {
        let options = self.options(Options::default());
        self.checked(DataFile::from_reader(Cursor::new(content), &options)?)
    }

    /// The same, with the cells that `--missing` names left as they are.
    pub fn open_unmarked(&self, content: Arc<[u8]>) -> Result<DataFile> {
        Self { missing: Vec::new(), ..self.clone() }.open_content(content)
    }

    /// What the flags say, and the `defaults` for the rest.
    fn options<'a>(&'a self, defaults: Options<'a>) -> Options<'a> {
        let format = self.format.map(|name| match name {
            FormatName::Csv => Format::Csv { separator: b',' },
            FormatName::Tsv => Format::Csv { separator: b'\t' },
            FormatName::Semicolon => Format::Csv { separator: b';' },
            FormatName::Pipe => Format::Csv { separator: b'|' },
            FormatName::Libsvm => Format::Libsvm,
        });
        let decimal = self.decimal.map(|name| match name {
            DecimalName::Point => Decimal::Point,
            DecimalName::Comma => Decimal::Comma,
        });
        Options {
            format,
            decimal,
            missing: &self.missing,
            encoding: self.encoding,
            header: (self.header || self.no_header).then_some(self.header),
            skip_lines: self.skip_lines.unwrap_or(0) as usize,
            header_if_unclear: names_a_column(&self.target).or(defaults.header_if_unclear),
            multiline: self.multiline,
            ..defaults
        }
    }

    fn checked(&self, file: DataFile) -> Result<DataFile> {
        match file {
            DataFile::Libsvm(_) => ensure!(
                self.target.is_none() && !self.header && self.missing.is_empty(),
                "it is LIBSVM text, which has no columns for --target, --header or --missing"
            ),
            DataFile::Columns(_) => ensure!(
                self.first_index.is_none(),
                "it is no LIBSVM text, and has no indices for --first-index"
            ),
        }
        Ok(file)
    }

    /// Adds the file's name to an `error` in reading it, and the flag that settles it.
    pub fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        let advice = error.downcast_ref().and_then(|error| match error {
            Error::MaybeHeader { .. } => Some("say which with --header or --no-header"),
            Error::QuotedRows { .. } => {
                Some("say with --multiline no that they are rows, or with --multiline yes that they are one cell")
            }
            Error::OpenQuote { .. } => Some("if it is part of the text, use --multiline no"),
            Error::NotText { .. } => Some("name its encoding, as in --encoding windows-1252"),
            Error::Nul { .. } => Some("save a spreadsheet as CSV, or try --encoding utf-16le"),
            Error::Number { column: Some(_), cause, .. } => {
                matches!(cause, BadNumber::Ambiguous(_) | BadNumber::OtherMark(_))
                    .then_some("name the file's with --decimal point or --decimal comma")
            }
            Error::Ragged { line, first, .. } if *line <= first + 3 => {
                Some("if the table starts further down, use --skip-lines")
            }
            _ => None,
        });
        let error = match advice {
            Some(advice) => anyhow!("{error}; {advice}"),
            None => error,
        };
        error.context(format!("can't read {}", self.name()))
    }
}

/// True if any of the `choices` is a name and no number, for which the file must have a header.
fn names_a_column<'a>(choices: impl IntoIterator<Item = &'a String>) -> Option<bool> {
    let is_name = |choice: &str| choice.trim().parse::<usize>().is_err();
    choices.into_iter().flat_map(|list| list.split(',')).any(is_name).then_some(true)
}

impl ColumnArgs {
    fn choices(&self) -> impl Iterator<Item = &String> {
        let lists = [&self.features, &self.ignore, &self.categorical, &self.numeric];
        lists
            .into_iter()
            .flatten()
            .chain([&self.weight, &self.group, &self.time].into_iter().flatten())
    }

    pub(super) fn date_order(&self) -> Option<DateOrder> {
        self.dates.map(|name| match name {
            DateOrderName::DayFirst => DateOrder::DayFirst,
            DateOrderName::MonthFirst => DateOrder::MonthFirst,
        })
    }

    /// One of the flags that were given.
    pub(super) fn first_given(&self) -> Option<&'static str> {
        let flags = [
            ("--features", !self.features.is_empty()),
            ("--ignore", !self.ignore.is_empty()),
            ("--categorical", !self.categorical.is_empty()),
            ("--numeric", !self.numeric.is_empty()),
            ("--weight", self.weight.is_some()),
            ("--group", self.group.is_some()),
            ("--time", self.time.is_some()),
        ];
        flags.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
    }
}
