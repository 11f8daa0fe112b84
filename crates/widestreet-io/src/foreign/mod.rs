//! The files of LIBSVM and LIBLINEAR: their models, and the ranges of `svm-scale`.
//!
//! [`model::load`](crate::model::load) opens both kinds of model file too. The types here also keep
//! what only those tools' own commands use.
//!
//! ```
//! use ndarray::array;
//! use widestreet::{Context, Model, Pipeline, Svr};
//! use widestreet_io::foreign::Export;
//!
//! let x = array![[0.0], [1.0], [2.0]];
//! let model = Model::from(Svr::default().fit(&x, &[0.0, 1.0, 4.0])?);
//! let text = Export::default().libsvm(&Pipeline::from(model.clone()))?.0.to_text()?;
//! assert!(text.starts_with("svm_type epsilon_svr\nkernel_type rbf\n"));
//!
//! let (loaded, context) = (widestreet_io::model::from_bytes(text.as_bytes())?, Context::default());
//! assert_eq!(loaded.model().predict(&x, &context)?, model.predict(&x, &context)?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod export;
mod header;
mod liblinear;
mod libsvm;
mod number;
mod planes;
mod ranges;
mod rows;

use widestreet::pipeline::Schema;
use widestreet::{Model, Pipeline, Report, SolverKind, Status};

pub use error::Error;
pub use export::Export;
pub use liblinear::{LiblinearModel, Solver};
pub use libsvm::{LibsvmModel, Listing};
pub use number::{Exact, General};
pub use ranges::{Interval, Ranges};
pub use rows::Rows;

use error::Result;

/// Neither file says how its solve ended.
const UNKNOWN_REPORT: Report = Report {
    solver: SolverKind::Unknown,
    status: Status::Converged,
    iterations: 0,
    objective: f64::NAN,
    gap: f64::NAN,
};

/// How many bytes of a file [`Format::of`] needs.
pub(crate) const SIGNATURE_END: usize = 32;

/// Whose model file it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Libsvm,
    Liblinear,
}

/// What a model file predicts by.
#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "there are never many")]
pub enum Rule {
    /// Decision functions.
    Fitted(Model),
    /// The label of the only class that the training data had.
    Constant(i64),
}

impl Format {
    /// The format of the file that starts with these bytes, if it is one of the two.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let (start, ..) = encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(SIGNATURE_END)]);
        match start.split_ascii_whitespace().next()? {
            "svm_type" => Some(Self::Libsvm),
            "solver_type" => Some(Self::Liblinear),
            _ => None,
        }
    }

    /// The model in such a file.
    pub fn read(self, bytes: &[u8]) -> Result<Pipeline> {
        match self {
            Self::Libsvm => LibsvmModel::parse(bytes, 1..1)?.into_pipeline(),
            Self::Liblinear => LiblinearModel::parse(bytes)?.rule.into_pipeline(1, Vec::new()),
        }
    }
}

impl Rule {
    fn into_pipeline(self, first_index: usize, libsvm_terms: Vec<f64>) -> Result<Pipeline> {
        let schema = Schema { first_index: Some(first_index), libsvm_terms, ..Schema::default() };
        match self {
            Self::Fitted(model) => Ok(Pipeline::new(schema, Vec::new(), model, None)?),
            Self::Constant(label) => Err(Error::Constant(label)),
        }
    }
}

/// The positions of `labels` from the smallest label to the largest.
fn sorting_order(labels: &[i64]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..labels.len());
    order.sort_by_key(|&position| labels[position]);
    order
}

/// Folding one finite number into another may overflow.
fn check_finite<'a>(values: impl IntoIterator<Item = &'a f64>) -> Result<()> {
    match values.into_iter().all(|value| value.is_finite()) {
        true => Ok(()),
        false => Err(Error::inexpressible("its numbers would overflow in this format")),
    }
}

/// Both tools keep labels and indices in a C `int`.
fn check_fits_int(labels: &[i64], last_index: usize) -> Result<()> {
    if let Some(label) = labels.iter().find(|&&label| i32::try_from(label).is_err()) {
        return Err(Error::inexpressible(format!("its label {label} doesn't fit in 32 bits")));
    }
    let cause = || format!("its feature index {last_index} doesn't fit in 32 bits");
    i32::try_from(last_index).map(drop).map_err(|_| Error::inexpressible(cause()))
}
