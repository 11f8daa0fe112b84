//! Data files: CSV and LIBSVM text, gzipped or not.
//!
//! A file is opened first, which shows what columns or indices it has. The caller then says which
//! of them to take.
//!
//! ```
//! use widestreet_io::table::DataFile;
//!
//! let text = "height,kind\n1.5,cat\n\n4,dog\n";
//! let DataFile::Csv(csv) = DataFile::from_bytes(text.into(), None)? else { unreachable!() };
//! let table = csv.read(csv.has_header()?, &[0], &[1])?;
//! assert_eq!(table.features.view().shape(), (2, 1));
//! assert_eq!(table.text[0].iter().collect::<Vec<_>>(), ["cat", "dog"]);
//! assert_eq!(table.lines, [2, 4]);
//! # Ok::<(), widestreet_io::table::Error>(())
//! ```

mod cells;
mod csv;
mod error;
mod format;
mod header;
mod libsvm;
mod plain;
mod records;
mod text;

use std::fs;
use std::path::Path;

use widestreet::Matrix;

pub use self::csv::Csv;
pub use cells::{TextColumn, is_missing, parse_number};
pub use error::{BadNumber, Error, Quoted};
pub use format::Format;
pub use libsvm::Libsvm;

/// A data file in memory.
#[derive(Debug)]
#[allow(missing_docs)]
pub enum DataFile {
    Csv(Csv),
    Libsvm(Libsvm),
}

/// The rows of a data file. There is at least one.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// The columns that were read as numbers. All are finite.
    pub features: Matrix,
    /// The columns that were read as text.
    pub text: Vec<TextColumn>,
    /// The line on which each row starts, counting from 1.
    pub lines: Vec<usize>,
}

impl DataFile {
    /// Reads the file at `path`. Without a `format`, the content decides.
    pub fn open(path: &Path, format: Option<Format>) -> Result<Self, Error> {
        Self::from_bytes(fs::read(path)?, format)
    }

    /// Takes the content of a file. LIBSVM text is parsed here, on the current rayon pool.
    pub fn from_bytes(bytes: Vec<u8>, format: Option<Format>) -> Result<Self, Error> {
        let text = text::decode(bytes)?;
        match format.unwrap_or_else(|| Format::detect(&text)) {
            Format::Csv { separator } => Csv::new(text, separator).map(Self::Csv),
            Format::Libsvm => Libsvm::parse(&text).map(Self::Libsvm),
        }
    }
}
