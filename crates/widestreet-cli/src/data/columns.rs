//! Finding the columns of a CSV file by name or by number.

use std::collections::HashMap;

use anyhow::{Result, bail};
use widestreet_io::table::{Csv, Quoted};

use crate::console::{count, list, warn};

pub(super) struct Columns {
    len: usize,
    names: Option<Vec<String>>,
    by_name: HashMap<String, Vec<usize>>,
}

impl Columns {
    pub fn new(csv: &Csv, has_header: bool) -> Self {
        let names = has_header.then(|| csv.first_row());
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for (column, name) in names.iter().flatten().enumerate() {
            by_name.entry(name.clone()).or_default().push(column);
        }
        Self { len: csv.n_columns(), names, by_name }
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

    /// The column with this name, if there is one. Two are an error.
    pub fn named(&self, name: &str) -> Result<Option<usize>> {
        match self.by_name.get(name.trim()).map(Vec::as_slice) {
            Some([first, second, ..]) => {
                bail!("columns {} and {} are both named {}", first + 1, second + 1, Quoted(name))
            }
            found => Ok(found.map(|columns| columns[0])),
        }
    }

    /// The column that the value of `flag` stands for.
    pub fn chosen(&self, flag: &str, choice: &str) -> Result<usize> {
        let number = choice.parse().ok().filter(|number| (1..=self.len).contains(number));
        match (self.named(choice)?.or(number.map(|number: usize| number - 1)), self.names()) {
            (Some(column), _) => Ok(column),
            (None, Some(names)) => {
                bail!("{flag} {} is none of its columns: {}", Quoted(choice), list(names))
            }
            (None, None) => bail!(
                "it has {} and no header, so {flag} takes a number from 1 to {}",
                count(self.len, "column"),
                self.len
            ),
        }
    }

    pub fn is_unnamed(&self, column: usize) -> bool {
        self.names().is_some_and(|names| names[column].is_empty())
    }

    /// All columns but the `taken` ones and, with a warning, those whose header cell is empty.
    pub fn others(&self, taken: &[usize]) -> Vec<usize> {
        let others = (0..self.len).filter(|column| !taken.contains(column));
        let (unnamed, named): (Vec<_>, _) = others.partition(|&column| self.is_unnamed(column));
        match unnamed[..] {
            [] => {}
            [column] => warn(format!("column {} has no name, and is left out", column + 1)),
            _ => warn(format!("{} columns have no name, and are left out", unnamed.len())),
        }
        named
    }
}
