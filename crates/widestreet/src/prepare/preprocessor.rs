//! A fitted preparation.

use super::{Encoding, Step, TargetScale};
use crate::data::{Features, Matrix, Table};
use crate::error::{Error, Result, check_count};

/// All that a [`Preparation`](crate::Preparation) learned from its training rows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Preprocessor {
    /// Turns a table's columns into numbers. Without one, they must be numbers already.
    pub encoding: Option<Encoding>,
    /// What follows, in order.
    pub steps: Vec<Step>,
    /// The units in which a regressor learned its target, if not the user's.
    pub target_scale: Option<TargetScale>,
}

/// The features that a model sees. A reference to them converts to [`Features`].
#[derive(Clone, Debug)]
pub enum Prepared<'a> {
    /// The caller's own, as nothing had to change.
    Borrowed(Features<'a>),
    /// What the last step gave.
    Owned(Matrix),
}

impl Preprocessor {
    /// The features of the rows of `table`, whose columns must be in the order of training.
    pub fn apply<'a>(&self, table: &'a Table) -> Result<Prepared<'a>> {
        let encoded = match &self.encoding {
            Some(encoding) => encoding.apply(table)?.0,
            None if table.text().is_empty() => Prepared::Borrowed(table.numbers()),
            None => return Err(Error::Unsupported("a preparation of numbers can't take text")),
        };
        self.apply_steps(encoded).map_err(|error| self.locate(error))
    }

    /// The number of features that it gives, unless it takes any number and changes nothing.
    pub fn n_outputs(&self) -> Option<usize> {
        self.steps.last().map(Step::n_outputs).or(self.encoding.as_ref().map(Encoding::n_outputs))
    }

    /// Applies the steps to encoded rows. With no steps, nothing is copied.
    pub(crate) fn apply_steps<'a>(&self, x: Prepared<'a>) -> Result<Prepared<'a>> {
        self.steps.iter().try_fold(x, |x, step| step.apply(&x).map(Prepared::Owned))
    }

    /// Refuses parts that don't fit each other, or a model that takes `n_outputs`.
    pub(crate) fn check(&self, n_outputs: usize) -> Result<()> {
        let encoded = self.encoding.as_ref().map(Encoding::n_outputs);
        let mut width = encoded.or(self.steps.first().map(Step::n_inputs)).unwrap_or(n_outputs);
        for step in &self.steps {
            check_count("features from the step before", step.n_inputs(), width)?;
            width = step.n_outputs();
        }
        check_count("features from the last step", n_outputs, width)?;
        self.target_scale.as_ref().map_or(Ok(()), TargetScale::check)
    }

    /// Makes an error about an encoded feature name the user's column instead.
    pub(crate) fn locate(&self, mut error: Error) -> Error {
        if let (Error::Feature { column, .. }, Some(encoding)) = (&mut error, &self.encoding) {
            *column = encoding.sources().nth(*column).map_or(*column, |(source, _)| source);
        }
        error
    }
}

impl Prepared<'_> {
    /// The features, copied if they are borrowed.
    pub(crate) fn into_matrix(self) -> Matrix {
        match self {
            Self::Borrowed(features) => features.select_rows(&Vec::from_iter(0..features.n_rows())),
            Self::Owned(matrix) => matrix,
        }
    }

    /// Borrows the features.
    pub fn view(&self) -> Features<'_> {
        match self {
            Self::Borrowed(features) => features.reborrow(),
            Self::Owned(matrix) => matrix.view(),
        }
    }
}

impl<'a> From<&'a Prepared<'_>> for Features<'a> {
    fn from(prepared: &'a Prepared<'_>) -> Self {
        prepared.view()
    }
}
