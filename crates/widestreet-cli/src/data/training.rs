//! Reading a training file, which decides what the features are.

use anyhow::{Context, Result, anyhow, bail, ensure};
use widestreet::Schema;
use widestreet_io::table::{BadNumber, Csv, DataFile, Error, Libsvm, TextColumn, parse_number};

use super::columns::Columns;
use super::{DataArgs, Dataset};

/// What a fit needs of its file.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub target: bool,
    /// The column of row weights.
    pub weight: Option<&'a str>,
    /// Whether the features are kernel values.
    pub precomputed: bool,
}

impl DataArgs {
    pub fn read_for_training(&self, wanted: Wanted) -> Result<Dataset> {
        self.read(|file| {
            let dataset = match file {
                DataFile::Csv(csv) => self.training_csv(&csv, wanted)?,
                DataFile::Libsvm(libsvm) => self.training_libsvm(&libsvm, wanted)?,
            };
            let (rows, columns) = dataset.features.view().shape();
            ensure!(
                !wanted.precomputed || rows == columns,
                "a precomputed kernel must be square, but this one is {rows} by {columns}"
            );
            Ok(dataset)
        })
    }

    fn training_csv(&self, csv: &Csv, wanted: Wanted) -> Result<Dataset> {
        let has_header = self.has_header(csv, None)?;
        let columns = Columns::new(csv, has_header);
        let weight = wanted.weight.map(|choice| columns.chosen("--weight", choice)).transpose()?;
        let is_free = |&column: &usize| Some(column) != weight && !columns.is_unnamed(column);
        let target = match &self.target {
            Some(choice) => Some(columns.chosen("--target", choice)?),
            None if wanted.target => (0..columns.len()).rfind(is_free),
            None => None,
        };
        ensure!(target.is_none() || target != weight, "--target and --weight name the same column");

        let text: Vec<usize> = target.into_iter().chain(weight).collect();
        let features = columns.others(&text);
        ensure!(
            !features.is_empty(),
            "it has no column of features; cells must be separated by commas, tabs or semicolons"
        );
        for name in features.iter().chain(&target).filter_map(|&column| columns.name(column)) {
            columns.named(&name)?;
        }
        let is_other =
            |column: &usize| Some(*column) != target && features.binary_search(column).is_err();
        let schema = Schema {
            feature_names: features.iter().map(|&column| columns.name(column)).collect(),
            target_name: target.and_then(|column| columns.name(column)),
            target_column: target,
            other_columns: (0..columns.len()).filter(is_other).collect(),
            ..Schema::default()
        };

        let mut table =
            csv.read(has_header, &features, &text).map_err(|error| self.advise(error))?;
        let weights = weight.and_then(|_| table.text.pop());
        let weights = weights.map(|cells| parse_weights(&cells, &table.lines)).transpose()?;
        Ok(Dataset { weights, ..Dataset::new(self, table, schema) })
    }

    /// Text among the features is often a target that isn't the last column.
    fn advise(&self, error: Error) -> anyhow::Error {
        match error {
            Error::Number { cause: BadNumber::Text(_), .. } if self.target.is_none() => {
                anyhow!("{error}; if that column is the target, name it with --target")
            }
            error => error.into(),
        }
    }

    fn training_libsvm(&self, libsvm: &Libsvm, wanted: Wanted) -> Result<Dataset> {
        ensure!(wanted.weight.is_none(), "it is LIBSVM text, which has no column for --weight");
        let indices = libsvm.indices().context("it has no features")?;
        let lowest = usize::min(*indices.start(), 1);
        let (mut first, mut end) =
            (self.first_index.map_or(lowest, usize::from), indices.end() + 1);
        ensure!(first <= lowest, "it has index 0, but --first-index is 1");
        let has_serial_numbers = wanted.precomputed && first == 0 && end == libsvm.n_rows() + 1;
        if has_serial_numbers {
            first = 1;
        } else if wanted.precomputed {
            end = end.max(first + libsvm.n_rows());
        }
        let table = libsvm.read(first..end);
        if has_serial_numbers {
            check_serial_numbers(libsvm, &table.lines)?;
        }
        Ok(Dataset::new(self, table, Schema { first_index: Some(first), ..Schema::default() }))
    }
}

fn parse_weights(cells: &TextColumn, lines: &[usize]) -> Result<Vec<f64>> {
    let parse = |(cell, line)| parse_number(cell).with_context(|| format!("line {line}, weight"));
    cells.iter().zip(lines).map(parse).collect()
}

fn check_serial_numbers(libsvm: &Libsvm, lines: &[usize]) -> Result<()> {
    for ((indices, values), (serial, line)) in libsvm.rows().zip((1u32..).zip(lines)) {
        if (indices.first(), values.first()) != (Some(&0), Some(&f64::from(serial))) {
            bail!("line {line} must start with its serial number, 0:{serial}");
        }
    }
    Ok(())
}
