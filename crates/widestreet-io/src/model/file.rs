//! Models on disk.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use widestreet::Pipeline;

use super::container::{SIGNATURE_END, check_signature};
use super::decode::read_own;
use super::error::{FileError, Result};
use super::{Encoded, from_bytes};
use crate::foreign;
use crate::replace::{open_draft, replace};

/// Opens the model file at `path`, which may also be LIBSVM's or LIBLINEAR's.
pub fn load(path: &Path) -> Result<Pipeline, FileError> {
    read(path).map_err(|cause| FileError { action: "open", path: path.to_owned(), cause })
}

/// Saves `pipeline` atomically: whatever happens, `path` holds the old file or the whole new one.
///
/// A file that is replaced keeps its permissions, and a read-only one is refused. A symbolic link
/// is followed. A device or a pipe is written to, not replaced.
pub fn save(pipeline: &Pipeline, path: &Path) -> Result<(), FileError> {
    let saved =
        Encoded::new(pipeline).and_then(|model| Ok(replace(path, |file| model.write_to(file))?));
    saved.map_err(|cause| FileError { action: "save", path: path.to_owned(), cause })
}

/// Fails if [`save`] couldn't write to `path`, so that no fit is wasted. It changes nothing.
pub fn check_writable(path: &Path) -> Result<(), FileError> {
    let checked = open_draft(path).map(drop);
    checked.map_err(|cause| FileError {
        action: "save",
        path: path.to_owned(),
        cause: cause.into(),
    })
}

/// Looks at the start first, so that a large data file given by mistake isn't read whole.
fn read(path: &Path) -> Result<Pipeline> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    (&file).take(SIGNATURE_END.max(foreign::SIGNATURE_END) as u64).read_to_end(&mut bytes)?;
    if foreign::Format::of(&bytes).is_none() {
        check_signature(&bytes)?;
        let metadata = file.metadata()?;
        if let (true, Ok(length)) = (metadata.is_file(), metadata.len().try_into()) {
            return read_own(&mut bytes.chain(BufReader::new(file)), length);
        }
    }
    file.read_to_end(&mut bytes)?;
    from_bytes(&bytes)
}
