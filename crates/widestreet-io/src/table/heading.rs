//! What CSV and Parquet have in common.

use widestreet::data::MissingMarks;

use super::error::{BadNumber, Error, Quoted};
use super::number::Notation;

/// What is known of a file's columns before its rows are read.
pub(super) struct Heading {
    pub n_columns: usize,
    pub names: Option<Vec<String>>,
    pub notation: Notation,
    pub marks: MissingMarks,
    /// What a message calls the place of a row.
    pub row_noun: &'static str,
}

impl Heading {
    pub fn bad_number(&self, line: usize, column: usize, cause: BadNumber) -> Error {
        let name = match self.names.as_ref().map(|names| &names[column]) {
            Some(name) if !name.is_empty() => Quoted(name).to_string(),
            _ => (column + 1).to_string(),
        };
        let place = format!("{} {line}, column {name}", self.row_noun);
        Error::Number { place, column: Some(column), cause }
    }
}
