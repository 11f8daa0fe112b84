//! Where a data file is, and what the user has said about its form.

use std::fs::File;
use std::io::{self, Cursor};
use std::path::Path;
use std::sync::Arc;

use super::error::{Error, Result};
use crate::table::{self, DataFile, Options, read_bytes};

/// A data file, and what the user has said about its form.
#[derive(Clone, Debug)]
pub struct DataSource<'a> {
    /// What messages call it.
    pub name: String,
    /// Where its bytes come from.
    pub location: Location<'a>,
    /// How it is written. A model adds what it knows of its training file.
    pub options: Options<'a>,
    /// The target's column: a name, or a number from 1. By default it is the last, or the model's.
    pub target: Option<&'a str>,
    /// The index of the first feature in LIBSVM text. By default the model or the file shows it.
    pub first_index: Option<usize>,
}

/// Where the bytes of a data file come from.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the names are the definitions")]
pub enum Location<'a> {
    Path(&'a Path),
    StandardInput,
    Memory(Arc<[u8]>),
}

impl<'a> DataSource<'a> {
    /// The file at `path`, whose content decides the rest.
    pub fn file(path: &'a Path) -> Self {
        let (name, location) = (path.display().to_string(), Location::Path(path));
        Self { name, location, options: Options::default(), target: None, first_index: None }
    }

    /// All its bytes, for a caller that needs them twice.
    pub fn bytes(&self) -> Result<Arc<[u8]>> {
        let bytes = match &self.location {
            Location::Path(path) => File::open(path).map_err(table::Error::Io).and_then(read_bytes),
            Location::StandardInput => read_bytes(io::stdin()),
            Location::Memory(bytes) => return Ok(bytes.clone()),
        };
        bytes.map(Arc::from).map_err(|error| self.unreadable(error))
    }

    /// Says which file an `error` in reading is about.
    pub fn unreadable(&self, error: impl Into<Error>) -> Error {
        unreadable(&self.name, error.into())
    }

    pub(super) fn open(&self, options: Options) -> Result<DataFile> {
        let header_if_unclear = names_a_column(self.target).or(options.header_if_unclear);
        let options = &Options { header_if_unclear, ..options };
        let file = match &self.location {
            Location::Path(path) => DataFile::open(path, options),
            Location::StandardInput => DataFile::from_reader(io::stdin(), options),
            Location::Memory(bytes) => DataFile::from_reader(Cursor::new(bytes.clone()), options),
        }?;
        match file {
            DataFile::Libsvm(_) => refuse_for_libsvm([
                ("target", self.target.is_some()),
                ("header", self.options.header == Some(true)),
                ("missing", !self.options.missing.is_empty()),
            ])?,
            DataFile::Columns(_) if self.first_index.is_some() => {
                return Err(Error::of_choice(
                    "first-index",
                    "is for indices, but it is no LIBSVM text",
                ));
            }
            DataFile::Columns(_) => {}
        }
        Ok(file)
    }
}

pub(super) fn unreadable(name: &str, error: Error) -> Error {
    error.at(format_args!("can't read {name}"))
}

/// Refuses the first of the `choices` that was made.
pub(super) fn refuse_for_libsvm<const N: usize>(choices: [(&'static str, bool); N]) -> Result<()> {
    match choices.into_iter().find(|&(_, is_made)| is_made) {
        Some((choice, _)) => Err(Error::of_choice(
            choice,
            "doesn't suit it: it is LIBSVM text, which has no columns",
        )),
        None => Ok(()),
    }
}

/// True if any of the `choices` is a name and no number, for which the file must have a header.
pub(super) fn names_a_column<'a>(choices: impl IntoIterator<Item = &'a str>) -> Option<bool> {
    let is_name = |choice: &str| choice.trim().parse::<usize>().is_err();
    choices.into_iter().flat_map(|list| list.split(',')).any(is_name).then_some(true)
}
