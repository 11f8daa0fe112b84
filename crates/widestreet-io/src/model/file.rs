//! Models on disk.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use widestreet::Pipeline;

use super::container::{SIGNATURE_END, check_signature};
use super::error::{FileError, Result};
use super::{from_bytes, to_bytes};

/// Opens the model file at `path`.
pub fn load(path: &Path) -> Result<Pipeline, FileError> {
    let pipeline = read(path).and_then(|bytes| from_bytes(&bytes));
    pipeline.map_err(|cause| FileError { action: "open", path: path.to_owned(), cause })
}

/// Saves `pipeline` atomically: whatever happens, `path` holds the old file or the whole new one.
///
/// A file that is replaced keeps its permissions, and a read-only one is refused. A symbolic link
/// is followed. A device or a pipe is written to, not replaced.
pub fn save(pipeline: &Pipeline, path: &Path) -> Result<(), FileError> {
    let saved = to_bytes(pipeline).and_then(|bytes| Ok(write(path, &bytes)?));
    saved.map_err(|cause| FileError { action: "save", path: path.to_owned(), cause })
}

/// Fails if [`save`] couldn't write to `path`, so that no fit is wasted. It changes nothing.
pub fn check_writable(path: &Path) -> Result<(), FileError> {
    let checked =
        open_replacement(path).and_then(|file| file.map_or(Ok(()), |file| file.discard()));
    checked.map_err(|cause| FileError {
        action: "save",
        path: path.to_owned(),
        cause: cause.into(),
    })
}

/// Looks at the start first, so that a large data file given by mistake isn't read whole.
fn read(path: &Path) -> Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    (&file).take(SIGNATURE_END as u64).read_to_end(&mut bytes)?;
    check_signature(&bytes)?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let Some(mut file) = open_replacement(path)? else { return fs::write(path, bytes) };
    file.write_all(bytes)?;
    file.commit()
}

/// The file that is to take the place of `path`, or none if that is a device or a pipe.
fn open_replacement(path: &Path) -> io::Result<Option<AtomicWriteFile>> {
    match fs::metadata(path) {
        Ok(old) if old.is_dir() => return Err(ErrorKind::IsADirectory.into()),
        Ok(old) if !old.is_file() => return Ok(None),
        // Renaming over a file needs no permission to write to it.
        Ok(old) if old.permissions().readonly() => {
            return Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
        }
        // A loop of links ends here.
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    // Unlike `canonicalize`, this also follows a link whose target doesn't exist yet.
    if let Ok(target) = fs::read_link(path) {
        return open_replacement(&path.with_file_name(target));
    }
    AtomicWriteFile::open(path).map(Some)
}
