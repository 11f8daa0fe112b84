//! Finding a file's columns by name or by number.

use std::cell::OnceCell;
use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::error::{Error, Result, count};
use crate::table::{ColumnReader, Quoted};

type Index = HashMap<String, Vec<usize>>;

pub(super) struct Columns {
    len: usize,
    names: Option<Vec<String>>,
    by_name: Index,
    by_loose_name: OnceCell<Index>,
}

impl Columns {
    pub fn new(reader: &ColumnReader) -> Self {
        let names = reader.names().map(<[_]>::to_vec);
        let by_name = index(names.as_deref(), str::to_owned);
        Self { len: reader.n_columns(), names, by_name, by_loose_name: OnceCell::new() }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn names(&self) -> Option<&[String]> {
        self.names.as_deref()
    }

    pub fn name(&self, column: usize) -> Option<String> {
        self.names().map(|names| names[column].clone())
    }

    /// Whether the header leaves this column's name empty, as pandas does for its row index.
    pub fn is_unnamed(&self, column: usize) -> bool {
        self.names().is_some_and(|names| names[column].is_empty())
    }

    /// The column's name in quotes, or else its number.
    pub fn label(&self, column: usize) -> String {
        match self.name(column).filter(|name| !name.is_empty()) {
            Some(name) => Quoted(&name).to_string(),
            None => (column + 1).to_string(),
        }
    }

    /// The column with this name, or else the only one that differs from it as `Body Mass` does
    /// from `body_mass`. Two with the very name are an error.
    pub fn named(&self, name: &str) -> Result<Option<usize>> {
        let by_loose_name = || self.by_loose_name.get_or_init(|| index(self.names(), loosen));
        match self.by_name.get(name.trim()).map(Vec::as_slice) {
            Some([first, second, ..]) => {
                let (first, second, name) = (first + 1, second + 1, Quoted(name));
                Err(Error::invalid(format!("columns {first} and {second} are both named {name}")))
            }
            Some(found) => Ok(found.first().copied()),
            None => {
                Ok(by_loose_name().get(&loosen(name)).filter(|it| it.len() == 1).map(|it| it[0]))
            }
        }
    }

    /// The column that the `choice` for this `purpose` stands for.
    pub fn chosen(&self, purpose: &'static str, choice: &str) -> Result<usize> {
        let number = choice.trim().parse().ok().filter(|number| (1..=self.len).contains(number));
        match (self.named(choice)?.or(number.map(|number: usize| number - 1)), self.names()) {
            (Some(column), _) => Ok(column),
            (None, Some(names)) => {
                let hint =
                    nearest(choice, names).map(|it| format!("; did you mean {}?", Quoted(it)));
                let (choice, hint) = (Quoted(choice), hint.unwrap_or_default());
                let names = Quoted::list(names);
                Err(Error::of_choice(
                    purpose,
                    format!("{choice} is none of its columns: {names}{hint}"),
                ))
            }
            (None, None) => {
                let (last, columns) = (self.len, count(self.len, "column"));
                let problem =
                    format!("takes a number from 1 to {last}, as it has {columns} and no header");
                Err(Error::of_choice(purpose, problem))
            }
        }
    }

    pub fn optional(&self, purpose: &'static str, choice: Option<&str>) -> Result<Option<usize>> {
        choice.map(|choice| self.chosen(purpose, choice)).transpose()
    }

    /// The columns in the `values` for this `purpose`. Each is one name, or a list with commas.
    pub fn listed(&self, purpose: &'static str, values: &[String]) -> Result<Vec<usize>> {
        let mut columns = Vec::new();
        for value in values {
            match self.named(value)? {
                Some(column) => columns.push(column),
                None => {
                    for choice in value.split(',') {
                        columns.push(self.chosen(purpose, choice)?);
                    }
                }
            }
        }
        Ok(columns)
    }

    /// For each column, whether it is one of these.
    pub fn mark(&self, columns: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let mut is_marked = vec![false; self.len];
        columns.into_iter().for_each(|column| is_marked[column] = true);
        is_marked
    }

    /// All columns but the `taken` and the unnamed ones.
    pub fn others(&self, taken: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let is_taken = self.mark(taken);
        (0..self.len).filter(|&column| !is_taken[column] && !self.is_unnamed(column)).collect()
    }
}

fn index(names: Option<&[String]>, key: fn(&str) -> String) -> Index {
    let mut index = Index::new();
    for (column, name) in names.into_iter().flatten().enumerate() {
        index.entry(key(name)).or_default().push(column);
    }
    index
}

/// The one of `names` that `choice` is likely a slip for.
fn nearest<'a>(choice: &str, names: &'a [String]) -> Option<&'a String> {
    const LEAST_LIKENESS: f64 = 0.85;
    let choice = loosen(choice);
    let scored = names.iter().map(|name| (strsim::jaro(&choice, &loosen(name)), name));
    scored.filter(|it| it.0 >= LEAST_LIKENESS).max_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1)
}

/// Whether two names differ at most as `Body Mass` does from `body_mass`.
pub fn is_loosely_same(name: &str, other: &str) -> bool {
    loosen(name) == loosen(other)
}

/// NumPy writes `#` before a header, and CSV for spreadsheets `'` before what looks like a formula.
fn loosen(name: &str) -> String {
    name.trim()
        .trim_start_matches(['#', '\''])
        .trim()
        .nfc()
        .collect::<String>()
        .to_lowercase()
        .replace(' ', "_")
}
