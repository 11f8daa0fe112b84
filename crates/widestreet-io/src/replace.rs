//! Writing a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;

/// Fills the file at `path` by `write`. Whatever happens, it is the old file or the whole new one.
///
/// A file that is replaced keeps its permissions, and a read-only one is refused. A symbolic link
/// is followed. A device or a pipe is written to, not replaced.
pub fn replace(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let fill = |file: &mut dyn Write| {
        let mut buffered = BufWriter::with_capacity(1 << 16, file);
        write(&mut buffered)?;
        buffered.flush()
    };
    let Some(mut file) = open_replacement(path)? else { return fill(&mut File::create(path)?) };
    fill(&mut file)?;
    file.commit()
}

/// The file that is to take the place of `path`, or none if that is a device or a pipe.
pub(crate) fn open_replacement(path: &Path) -> io::Result<Option<AtomicWriteFile>> {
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
