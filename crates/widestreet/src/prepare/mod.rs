//! Steps that turn the user's features into those that a model sees.

mod moments;
mod scaling;

pub use scaling::{ColumnScale, Scaling};

use crate::{Features, Matrix, Result};

/// One fitted step of a [`Pipeline`](crate::Pipeline).
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// Shifts and scales columns.
    Scale(Scaling),
}

impl Step {
    /// The number of columns that the step takes.
    pub fn n_inputs(&self) -> usize {
        match self {
            Self::Scale(scaling) => scaling.n_features(),
        }
    }

    /// The number of columns that the step gives.
    pub fn n_outputs(&self) -> usize {
        match self {
            Self::Scale(scaling) => scaling.n_features(),
        }
    }

    /// Transforms the rows of `x`.
    pub fn apply<'a>(&self, x: impl Into<Features<'a>>) -> Result<Matrix> {
        match self {
            Self::Scale(scaling) => scaling.apply(x),
        }
    }
}
