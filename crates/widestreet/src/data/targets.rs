//! What a model is to learn.

use crate::error::{Error, Result, check_count};

/// What a model is to learn, with an entry for each row.
#[derive(Clone, Copy, Debug)]
pub enum Targets<'a> {
    /// Class labels.
    Classes(&'a [i64]),
    /// Quantities.
    Values(&'a [f64]),
    /// A novelty detector learns what is normal from the rows alone.
    None,
}

/// What a model predicts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaskKind {
    /// A class.
    Classification,
    /// A quantity.
    Regression,
    /// Whether a row is like those that the model was fitted on.
    NoveltyDetection,
}

impl<'a> Targets<'a> {
    /// The task that has such targets.
    pub fn task(&self) -> TaskKind {
        match self {
            Self::Classes(_) => TaskKind::Classification,
            Self::Values(_) => TaskKind::Regression,
            Self::None => TaskKind::NoveltyDetection,
        }
    }

    /// The labels, if the targets are classes.
    pub fn classes(&self) -> Option<&'a [i64]> {
        if let Self::Classes(labels) = self { Some(labels) } else { None }
    }

    /// Refuses targets that aren't one for each of `n_rows`.
    pub(crate) fn check_count(&self, n_rows: usize) -> Result<()> {
        match self {
            Self::Classes(y) => check_count("labels, one for each row", n_rows, y.len()),
            Self::Values(y) => check_count("targets, one for each row", n_rows, y.len()),
            Self::None => Ok(()),
        }
    }

    /// The values, if the targets are quantities.
    pub fn values(&self) -> Option<&'a [f64]> {
        if let Self::Values(values) = self { Some(values) } else { None }
    }
}

/// Refuses the first of the `rows` whose value isn't finite.
pub(crate) fn check_values(values: &[f64], rows: &[usize]) -> Result<()> {
    match rows.iter().find(|&&row| !values[row].is_finite()) {
        Some(&row) => Err(Error::Target { row, value: values[row] }),
        None => Ok(()),
    }
}

/// The entries of some `rows`.
pub(crate) fn pick<T: Copy>(all: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| all[row]).collect()
}
