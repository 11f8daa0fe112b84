//! Why a model can't be saved or opened.

use std::io;
use std::path::PathBuf;

use super::FORMAT_VERSION;

pub(super) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a model can't be turned into bytes, or bytes into a model.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum Error {
    /// See [`Model::into_precomputed`](widestreet::Model::into_precomputed).
    #[error(
        "a model with a custom kernel can't be saved, because the kernel is code; \
         use a built-in or a precomputed kernel"
    )]
    CustomKernel,

    /// The header is too large for the format.
    #[error("the model can't be stored: {0}")]
    Unstorable(String),

    /// The file doesn't begin as a model file does.
    #[error("it is not a widestreet model file")]
    Foreign,

    /// The file has no bytes.
    #[error("the model file is empty")]
    Empty,

    /// The file is shorter than its table of contents says.
    #[error("the model file is truncated: it ends after {length} bytes")]
    Truncated { length: usize },

    /// The checksum is wrong, or the parts don't make a model.
    #[error("the model file is damaged: {0}")]
    Damaged(String),

    /// A later release wrote the file.
    #[error(
        "the model file has format version {version}, but this widestreet reads only up to \
         version {FORMAT_VERSION}; upgrade widestreet"
    )]
    Newer { version: u64 },

    /// The file is LIBSVM's or LIBLINEAR's, and has a fault.
    #[error(transparent)]
    Imported(#[from] crate::foreign::Error),

    /// The system couldn't read or write the file, or has no memory for it.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// An [`Error`] with the file that it is about.
#[derive(Debug, thiserror::Error)]
#[error("can't {action} {}: {cause}", path.display())]
pub struct FileError {
    pub(super) action: &'static str,
    /// The file, as the caller named it.
    pub path: PathBuf,
    /// What went wrong.
    pub cause: Error,
}

impl Error {
    pub(super) fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string())
    }

    pub(super) fn unstorable(cause: impl ToString) -> Self {
        Self::Unstorable(cause.to_string())
    }
}

/// The library refuses parts that don't make a model.
impl From<widestreet::Error> for Error {
    fn from(error: widestreet::Error) -> Self {
        match error {
            widestreet::Error::OutOfMemory { .. } => {
                io::Error::new(io::ErrorKind::OutOfMemory, error).into()
            }
            widestreet::Error::Model(cause) => Self::Damaged(cause),
            _ => Self::damaged(error),
        }
    }
}
