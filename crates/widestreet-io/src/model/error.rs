//! Why a model can't be saved or opened.

use std::io;
use std::path::PathBuf;

use super::FORMAT_VERSION;

pub(super) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a model can't be turned into bytes, or bytes into a model.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the variants")]
pub enum Error {
    #[error(
        "a model with a custom kernel can't be saved, because the kernel is code; \
         use a built-in or a precomputed kernel"
    )]
    CustomKernel,

    #[error("the model can't be stored: {0}")]
    Unstorable(String),

    #[error("it is not a widestreet model file")]
    Foreign,

    #[error("the model file is empty")]
    Empty,

    #[error("the model file is truncated: it ends after {length} bytes")]
    Truncated { length: usize },

    #[error("the model file is damaged: {0}")]
    Damaged(String),

    #[error(
        "the model file has format version {version}, but this widestreet reads only up to \
         version {FORMAT_VERSION}; upgrade widestreet"
    )]
    Newer { version: u64 },

    #[error(transparent)]
    Imported(#[from] crate::foreign::Error),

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
