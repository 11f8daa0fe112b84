//! Zeroed memory that is aligned for SIMD and, when large, cheap to touch.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;

use crate::error::{Error, Result};

pub(super) const HUGE_PAGE: usize = 2 << 20;

const CACHE_LINE: usize = 64;

enum Storage<T> {
    /// The elements from this position on. Allocators are slow to align memory themselves.
    Heap(Vec<T>, usize),
    Mapped(MmapMut),
}

/// A fixed-length slice that starts on a cache line.
pub(crate) struct Buffer<T> {
    storage: Storage<T>,
    len: usize,
}

impl<T: Pod> Buffer<T> {
    pub fn zeroed(len: usize) -> Result<Self> {
        let bytes = len.saturating_mul(size_of::<T>());
        let storage = if len == 0 {
            Storage::Heap(Vec::new(), 0)
        } else if bytes < HUGE_PAGE {
            let spare = CACHE_LINE / size_of::<T>();
            let elements = vec![T::zeroed(); len + spare];
            let start = elements.as_ptr().align_offset(CACHE_LINE).min(spare);
            Storage::Heap(elements, start)
        } else {
            // Linux aligns a mapping for huge pages only if it is a whole number of them.
            let whole_pages = bytes.checked_next_multiple_of(HUGE_PAGE).unwrap_or(bytes);
            let map = MmapMut::map_anon(whole_pages).map_err(|_| Error::OutOfMemory { bytes })?;
            // Faulting in small pages costs more than the arithmetic. This is only advice.
            #[cfg(target_os = "linux")]
            let _ = map.advise_range(memmap2::Advice::HugePage, 0, bytes);
            Storage::Mapped(map)
        };
        Ok(Self { storage, len })
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        let all: &[T] = match &self.storage {
            Storage::Heap(elements, start) => &elements[*start..],
            Storage::Mapped(map) => bytemuck::cast_slice(map),
        };
        &all[..self.len]
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        let all: &mut [T] = match &mut self.storage {
            Storage::Heap(elements, start) => &mut elements[*start..],
            Storage::Mapped(map) => bytemuck::cast_slice_mut(map),
        };
        &mut all[..self.len]
    }
}
