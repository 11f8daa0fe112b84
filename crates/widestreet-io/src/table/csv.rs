//! Tables of separated cells.

use ndarray::Array2;
use widestreet::Matrix;

use super::cells::{finite_number, parse_number};
use super::error::{Error, Quoted, Result};
use super::plain::PlainReader;
use super::records::{Record, Records};
use super::{Table, TextColumn, header};

const SAMPLE_ROWS: usize = 200;

/// A CSV file of which only the first rows have been parsed. Columns count from 0.
#[derive(Debug)]
pub struct Csv {
    text: String,
    separator: u8,
    n_titles: usize,
    /// The first rows below the titles; at least one.
    sample: Vec<Record>,
    n_columns: usize,
}

impl Csv {
    pub(super) fn new(text: String, separator: u8) -> Result<Self> {
        let (mut records, mut record) = (Records::new(&text, separator), Record::default());
        let mut sample = Vec::new();
        while sample.len() < SAMPLE_ROWS && records.read(&mut record)? {
            sample.push(record.clone());
        }
        let n_titles = header::count_titles(&sample);
        sample.drain(..n_titles);
        let first_len = sample.first().ok_or(Error::NoRows)?.len();
        // Separators at the end of every line make no columns.
        let n_columns = sample.iter().map(Record::filled_len).max().unwrap_or(0).min(first_len);
        Ok(Self { text, separator, n_titles, sample, n_columns })
    }

    /// The number of columns.
    pub fn n_columns(&self) -> usize {
        self.n_columns
    }

    /// The cells of the first row, which may be a header.
    pub fn first_row(&self) -> Vec<String> {
        self.sample[0].cells().take(self.n_columns).map(Into::into).collect()
    }

    /// Whether the first row is a header, which it is if it has no numbers. Where it could be
    /// either, the error is [`Error::MaybeHeader`].
    pub fn has_header(&self) -> Result<bool> {
        header::is_header(&self.sample[0], &self.sample[1..])
    }

    /// Reads some columns as `features` and some as `text`, each in the order given. It uses the
    /// current rayon pool.
    pub fn read(&self, has_header: bool, features: &[usize], text: &[usize]) -> Result<Table> {
        let (mut records, mut record) =
            (Records::new(&self.text, self.separator), Record::default());
        for _ in 0..self.n_titles + usize::from(has_header) {
            records.read(&mut record)?;
        }
        let (body, first_line) = records.rest();
        let plain = PlainReader::new(self.separator, self.n_columns, features, text);
        if let Some(table) = plain.and_then(|plain| plain.read(body, first_line)) {
            return Ok(table);
        }
        let (mut values, mut lines) = (Vec::new(), Vec::new());
        let mut columns = vec![TextColumn::default(); text.len()];
        while records.read(&mut record)? {
            self.check_length(&record)?;
            for &column in features {
                values.push(match finite_number(record.raw(column)) {
                    Some(value) => value,
                    None => self.padded_number(&record, column, has_header)?,
                });
            }
            for (cells, &column) in columns.iter_mut().zip(text) {
                cells.push(&record.cell(column));
            }
            lines.push(record.line);
        }
        if lines.is_empty() {
            return Err(Error::NoRows);
        }
        let features = Array2::from_shape_vec((lines.len(), features.len()), values);
        let features = Matrix::Dense(features.expect("every row has all features"));
        Ok(Table { features, text: columns, lines })
    }

    fn check_length(&self, record: &Record) -> Result<()> {
        let (found, expected) = (record.len(), self.n_columns);
        if found == expected || (found > expected && record.filled_len() <= expected) {
            return Ok(());
        }
        Err(Error::Ragged { line: record.line, found, first: self.sample[0].line, expected })
    }

    fn padded_number(&self, record: &Record, column: usize, has_header: bool) -> Result<f64> {
        parse_number(&record.cell(column)).map_err(|cause| {
            let place = match has_header {
                true => format!("column {}", Quoted(&self.sample[0].cell(column))),
                false => format!("column {}", column + 1),
            };
            Error::Number { line: record.line, place, cause }
        })
    }
}
