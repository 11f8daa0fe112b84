//! The user's names for the classes.

use crate::data::TextColumn;
use crate::error::{Error, Result};

/// The user's name for class label 0, 1, 2 and so on, in the type that the user gave.
#[derive(Clone, Debug, PartialEq)]
pub enum Labels {
    /// Whole numbers.
    Integers(Vec<i64>),
    /// Numbers that may have fractions.
    Floats(Vec<f64>),
    /// Truth values.
    Booleans(Vec<bool>),
    /// Words.
    Text(Vec<String>),
}

impl Labels {
    /// A label for each of the `cells`, none of which may be missing, and the names that those
    /// stand for, in increasing order.
    pub fn of_text(cells: &TextColumn) -> Result<(Vec<i64>, Self)> {
        let mut names = Vec::from_iter(cells.values().map(str::to_owned));
        names.sort_unstable();
        let label = |(row, cell): (usize, Option<&str>)| match cell {
            Some(cell) => Ok(names.partition_point(|name| name.as_str() < cell) as i64),
            None => Err(Error::Target { row, value: f64::NAN }),
        };
        let labels = cells.iter().enumerate().map(label).collect::<Result<_>>()?;
        Ok((labels, Self::Text(names)))
    }

    /// The number of names.
    pub fn len(&self) -> usize {
        match self {
            Self::Integers(names) => names.len(),
            Self::Floats(names) => names.len(),
            Self::Booleans(names) => names.len(),
            Self::Text(names) => names.len(),
        }
    }

    /// Whether there are no names.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The name of the class `label` as text, if it has one.
    pub fn name(&self, label: i64) -> Option<String> {
        let index = usize::try_from(label).ok()?;
        match self {
            Self::Integers(names) => names.get(index).map(i64::to_string),
            Self::Floats(names) => names.get(index).map(f64::to_string),
            Self::Booleans(names) => names.get(index).map(bool::to_string),
            Self::Text(names) => names.get(index).cloned(),
        }
    }
}
