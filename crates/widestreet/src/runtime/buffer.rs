//! Zeroed memory that is aligned for SIMD and, when large, cheap to touch.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};
use memmap2::MmapMut;

use crate::{Error, Result};

pub(super) const HUGE_PAGE: usize = 2 << 20;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

enum Storage {
    Heap(Vec<CacheLine>),
    Mapped(MmapMut),
}

/// A fixed-length slice that starts on a cache line.
pub(crate) struct Buffer<T> {
    storage: Storage,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    pub fn zeroed(len: usize) -> Result<Self> {
        let bytes = len.saturating_mul(size_of::<T>());
        let storage = if bytes < HUGE_PAGE {
            Storage::Heap(vec![CacheLine::zeroed(); bytes.div_ceil(size_of::<CacheLine>())])
        } else {
            // Linux aligns a mapping for huge pages only if it is a whole number of them.
            let whole_pages = bytes.checked_next_multiple_of(HUGE_PAGE).unwrap_or(bytes);
            let map = MmapMut::map_anon(whole_pages).map_err(|_| Error::OutOfMemory { bytes })?;
            // Faulting in small pages costs more than the arithmetic. This is only advice.
            #[cfg(target_os = "linux")]
            let _ = map.advise_range(memmap2::Advice::HugePage, 0, bytes);
            Storage::Mapped(map)
        };
        Ok(Self { storage, len, element: PhantomData })
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        let all: &[T] = match &self.storage {
            Storage::Heap(lines) => bytemuck::cast_slice(lines),
            Storage::Mapped(map) => bytemuck::cast_slice(map),
        };
        &all[..self.len]
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        let all: &mut [T] = match &mut self.storage {
            Storage::Heap(lines) => bytemuck::cast_slice_mut(lines),
            Storage::Mapped(map) => bytemuck::cast_slice_mut(map),
        };
        &mut all[..self.len]
    }
}
