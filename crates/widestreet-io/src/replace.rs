//! Writing a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf, is_separator};

use atomic_write_file::AtomicWriteFile;
use tempfile::{Builder, NamedTempFile};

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
    match open_draft(path)? {
        Draft::Replacement(mut file) => fill(&mut file).and_then(|()| file.commit()),
        Draft::New(mut file, path) => {
            fill(file.as_file_mut())?;
            Ok(file.persist(path).map(drop)?)
        }
        Draft::Device => fill(&mut File::create(path)?),
    }
}

/// Where the content goes until it is whole. Dropping it leaves nothing behind.
pub(crate) enum Draft {
    /// It is synced before it takes the old file's place, so that a power cut leaves one of them.
    Replacement(AtomicWriteFile),
    /// It has nothing to lose, and syncing takes longer than a small fit.
    New(NamedTempFile, PathBuf),
    /// A device or a pipe, which gets it as it comes.
    Device,
}

pub(crate) fn open_draft(path: &Path) -> io::Result<Draft> {
    match fs::metadata(path) {
        Ok(old) if old.is_dir() => return Err(ErrorKind::IsADirectory.into()),
        Ok(old) if !old.is_file() => return Ok(Draft::Device),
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
        return open_draft(&path.with_file_name(target));
    }
    if path.exists() {
        return AtomicWriteFile::open(path).map(Draft::Replacement);
    }
    if path.to_string_lossy().ends_with(is_separator) {
        return Err(ErrorKind::IsADirectory.into());
    }
    let (folder, name) = path.parent().zip(path.file_name()).ok_or(ErrorKind::NotFound)?;
    // The library's own way to make the file would keep others from reading it.
    let file = Builder::new().make_in(folder, |path| File::create_new(path))?;
    Ok(Draft::New(file, folder.join(name)))
}
