//! Why one of LIBSVM's or LIBLINEAR's files can't be read or written.

use crate::table;

pub(super) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why one of LIBSVM's or LIBLINEAR's files can't be read or written. Lines count from 1.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum Error {
    /// One line has a fault.
    #[error("line {line}: {cause}")]
    Line { line: usize, cause: String },

    /// A line of the header is absent.
    #[error("it has no {0} line")]
    Missing(&'static str),

    /// The file starts with the wrong word.
    #[error("it is not a {0} model file")]
    NotOf(&'static str),

    /// The file ends within a line.
    #[error("its last line has no end, so it may be truncated")]
    Unfinished,

    /// The file has too few lines, or too many.
    #[error("it has {found} {what}, but its header says {expected}")]
    Count { what: &'static str, expected: usize, found: usize },

    /// The model is of a kind that isn't offered.
    #[error(
        "logistic regression (LIBLINEAR's -s 0, 6 and 7) is no SVM, and widestreet doesn't offer it"
    )]
    Logistic,

    /// The file has no decision function.
    #[error("its training data had one class, so it is no model: it always says {0}")]
    Constant(i64),

    /// The format has no way to say what the model does.
    #[error("{0}")]
    Inexpressible(String),

    /// The rows or the support vectors are no valid LIBSVM text.
    #[error(transparent)]
    Rows(#[from] table::Error),

    /// The numbers don't make a model.
    #[error(transparent)]
    Model(#[from] widestreet::Error),
}

impl Error {
    pub(super) fn at(line: usize, cause: impl ToString) -> Self {
        Self::Line { line, cause: cause.to_string() }
    }

    pub(super) fn inexpressible(cause: impl ToString) -> Self {
        Self::Inexpressible(cause.to_string())
    }

    pub(super) fn not_linear() -> Self {
        Self::inexpressible("LIBLINEAR has no kernels and no SVDD; write it for LIBSVM")
    }

    pub(super) fn no_probabilities() -> Self {
        Self::inexpressible("LIBLINEAR has no probabilities for an SVM; write it for LIBSVM")
    }

    pub(super) fn check_count(what: &'static str, expected: usize, found: usize) -> Result<()> {
        if expected == found { Ok(()) } else { Err(Self::Count { what, expected, found }) }
    }
}
