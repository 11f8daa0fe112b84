//! How the intercept enters the problem.

use serde::{Deserialize, Serialize};

/// The constant term of a linear SVM.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Intercept {
    /// It costs nothing, as in the textbook problem.
    #[default]
    Free,
    /// As in LIBLINEAR, it comes from one more feature, whose weight is penalised like any other.
    Penalized {
        /// That feature's value in every row. The larger, the less the intercept costs.
        scaling: f64,
    },
    /// It is zero.
    None,
}

impl Intercept {
    /// The value of the feature whose weight gives the intercept.
    pub(crate) fn constant(self) -> f64 {
        match self {
            Self::Free => 1.0,
            Self::Penalized { scaling } => scaling,
            Self::None => 0.0,
        }
    }
}
