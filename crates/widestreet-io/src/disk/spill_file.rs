//! Numbered records, in memory while they fit an allowance and in a nameless file beyond that.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::dataset::{Fault, Result};

/// The system removes the file however the process ends.
pub(super) struct SpillFile<'a, T = f64> {
    folder: &'a Path,
    contents: Mutex<Contents<T>>,
}

#[derive(Default)]
struct Contents<T> {
    slots: Vec<Slot<T>>,
    /// The bytes of memory that are left.
    allowance: usize,
    file: Option<File>,
    end: u64,
}

#[derive(Clone, Default)]
enum Slot<T> {
    #[default]
    Empty,
    InMemory(Arc<Vec<T>>),
    /// The start is in bytes, and the rest in numbers.
    OnDisk {
        start: u64,
        len: usize,
        capacity: usize,
    },
}

impl<'a, T: Pod + Default> SpillFile<'a, T> {
    pub fn new(folder: &'a Path, allowance: usize) -> Self {
        Self { folder, contents: Mutex::new(Contents { allowance, ..Contents::default() }) }
    }

    pub fn len(&self) -> usize {
        self.lock().slots.len()
    }

    pub fn push(&self, record: Vec<T>) -> Result<()> {
        self.put(self.len(), record)
    }

    /// Adds or replaces a record.
    pub fn put(&self, number: usize, mut record: Vec<T>) -> Result<()> {
        let mut contents = self.lock();
        if number >= contents.slots.len() {
            contents.slots.resize(number + 1, Slot::Empty);
        }
        let old = std::mem::take(&mut contents.slots[number]);
        if let Slot::InMemory(old) = &old {
            contents.allowance += size_of_val(&old[..]);
        }
        contents.slots[number] = match contents.allowance.checked_sub(size_of_val(&record[..])) {
            Some(left) => {
                contents.allowance = left;
                record.shrink_to_fit();
                Slot::InMemory(record.into())
            }
            None => contents.write(&record, old, self.folder).map_err(|it| self.blame(it))?,
        };
        Ok(())
    }

    /// A record that was never put is empty.
    pub fn get(&self, number: usize) -> Result<Arc<Vec<T>>> {
        let slot = self.lock().slots.get(number).cloned().unwrap_or_default();
        match slot {
            Slot::Empty => Ok(Arc::default()),
            Slot::InMemory(record) => Ok(record),
            Slot::OnDisk { start, len, .. } => {
                let mut record = vec![T::zeroed(); len];
                let mut contents = self.lock();
                let file = contents.seek(start, self.folder);
                file.and_then(|file| file.read_exact(cast_slice_mut(&mut record)))
                    .map_err(|it| self.blame(it))?;
                Ok(record.into())
            }
        }
    }

    fn lock(&self) -> MutexGuard<'_, Contents<T>> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn blame(&self, cause: io::Error) -> Fault {
        Fault::Spill { folder: self.folder.to_owned(), cause }
    }
}

impl<T: Pod> Contents<T> {
    fn seek(&mut self, start: u64, folder: &Path) -> io::Result<&mut File> {
        let file = self.file.take().map_or_else(|| tempfile::tempfile_in(folder), Ok)?;
        let file = self.file.insert(file);
        file.seek(SeekFrom::Start(start))?;
        Ok(file)
    }

    /// Writes over the `old` record if it fits. One that has grown gets room to grow further.
    fn write(&mut self, record: &[T], old: Slot<T>, folder: &Path) -> io::Result<Slot<T>> {
        let len = record.len();
        let (start, capacity) = match old {
            Slot::OnDisk { start, capacity, .. } if len <= capacity => (start, capacity),
            Slot::OnDisk { .. } => (self.end, len + len / 2),
            _ => (self.end, len),
        };
        self.end = self.end.max(start + (capacity * size_of::<T>()) as u64);
        self.seek(start, folder)?.write_all(cast_slice(record))?;
        Ok(Slot::OnDisk { start, len, capacity })
    }
}
