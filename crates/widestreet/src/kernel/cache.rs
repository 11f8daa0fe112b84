//! A principal submatrix of a kernel matrix that keeps its rows, where they are costly.
//!
//! Whether rows are kept depends on the data's shape alone, and a kept value has the same bits as
//! a fresh one. So the memory budget changes the time that a fit takes, and nothing else.

use std::cell::RefCell;

use fearless_simd::{Level, dispatch};

use super::{KernelMatrix, Reuse, Rounding};
use crate::Result;
use crate::runtime::simd::Real;
use crate::runtime::{Arena, Buffer, Job};

/// Below this many multiply-adds, computing a value again is faster than storing and loading it.
const MIN_COST_TO_KEEP: f64 = 76.0;
/// Rows of working space, for when the arena has nothing to lend.
const WORKING_ROWS: usize = 16;
/// Loading a kept value is worth about this many multiply-adds.
const LOAD_COST: f64 = 16.0;
const ABSENT: u32 = u32::MAX;

/// The rows and columns of a parent matrix at some indices. Submatrices nest.
pub(crate) struct Submatrix<'a, T> {
    parent: &'a dyn KernelMatrix<T>,
    indices: Vec<u32>,
    cache: Option<RefCell<RowCache<'a>>>,
    job: &'a Job<'a>,
}

impl<'a, T: Real> Submatrix<'a, T> {
    pub fn new(
        parent: &'a dyn KernelMatrix<T>,
        indices: Vec<u32>,
        arena: &'a Arena,
        job: &'a Job<'a>,
    ) -> Self {
        let cache = (parent.cost() >= MIN_COST_TO_KEEP)
            .then(|| RefCell::new(RowCache::new::<T>(indices.len(), arena)));
        Self { parent, indices, cache, job }
    }

    fn in_parent(&self, rows: &[u32]) -> Vec<u32> {
        rows.iter().map(|&row| self.indices[row as usize]).collect()
    }
}

impl<T: Real> KernelMatrix<T> for Submatrix<'_, T> {
    fn len(&self) -> usize {
        self.indices.len()
    }

    fn cost(&self) -> f64 {
        self.parent.cost()
    }

    fn diagonal(&self, row: u32) -> f64 {
        self.parent.diagonal(self.indices[row as usize])
    }

    fn rounding(&self, row: u32) -> Rounding {
        self.parent.rounding(self.indices[row as usize])
    }

    fn block(&self, rows: &[u32], columns: &[u32], out: &mut [&mut [T]]) -> Result<()> {
        let cache = self.cache.as_ref().map(RefCell::borrow);
        let (mut kept, mut missing, mut missing_out) = (Vec::new(), Vec::new(), Vec::new());
        for (&row, out) in rows.iter().zip(out) {
            if let Some(values) = cache.as_ref().and_then(|cache| cache.row::<T>(row)) {
                kept.push((values, out));
            } else {
                missing.push(self.indices[row as usize]);
                missing_out.push(&mut **out);
            }
        }
        let work = 4.0 * LOAD_COST * (kept.len() * columns.len()) as f64;
        self.job.map(kept.chunks_mut(16), work, |kept| {
            for (values, out) in kept {
                out.iter_mut()
                    .zip(columns)
                    .for_each(|(out, &column)| *out = values[column as usize]);
            }
            Ok(())
        })?;
        if missing.is_empty() {
            return Ok(());
        }
        self.parent.block(&missing, &self.in_parent(columns), &mut missing_out)
    }

    fn accumulate(
        &self,
        sources: &[u32],
        weights: &[f64],
        targets: &[u32],
        reuse: Reuse,
    ) -> Result<Vec<f64>> {
        let Some(cache) = self.cache.as_ref().filter(|_| reuse == Reuse::Likely) else {
            return self.parent.accumulate(
                &self.in_parent(sources),
                weights,
                &self.in_parent(targets),
                reuse,
            );
        };
        let mut cache = cache.borrow_mut();
        let mut sums = vec![0.0; self.len()];
        let capacity = cache.grow_for(sources)?;
        for (sources, weights) in sources.chunks(capacity).zip(weights.chunks(capacity)) {
            cache.fetch(sources, |missing, out| {
                self.parent.block(&self.in_parent(missing), &self.indices, out)
            })?;
            let rows: Vec<&[T]> = sources.iter().filter_map(|&source| cache.row(source)).collect();
            add_rows(&rows, weights, &mut sums, self.job)?;
        }
        Ok(targets.iter().map(|&target| sums[target as usize]).collect())
    }
}

/// Adds weighted rows to `sums` strictly in order, so that it doesn't matter how they are batched.
fn add_rows<T: Real>(rows: &[&[T]], weights: &[f64], sums: &mut [f64], job: &Job) -> Result<()> {
    const COLUMNS_PER_TASK: usize = 2048;
    let work = LOAD_COST * (rows.len() * sums.len()) as f64;
    job.map(sums.chunks_mut(COLUMNS_PER_TASK).enumerate(), work, |(task, sums)| {
        let first = task * COLUMNS_PER_TASK;
        let ((fours, last_rows), (four_weights, last_weights)) =
            (rows.as_chunks::<4>(), weights.as_chunks::<4>());
        dispatch!(Level::new(), _ => {
            for (rows, weights) in fours.iter().zip(four_weights) {
                add_together(rows, weights, first, sums);
            }
            for (&row, &weight) in last_rows.iter().zip(last_weights) {
                add_together(&[row], &[weight], first, sums);
            }
        });
        Ok(())
    })?;
    Ok(())
}

#[inline(always)]
fn add_together<T: Real, const N: usize>(
    rows: &[&[T]; N],
    weights: &[f64; N],
    first: usize,
    sums: &mut [f64],
) {
    let rows = rows.map(|row| &row[first..][..sums.len()]);
    for column in 0..sums.len() {
        for row in 0..N {
            sums[column] += weights[row] * rows[row][column].to_f64();
        }
    }
}

/// Rows of a square matrix in slots; the least recently used gives way.
struct RowCache<'a> {
    arena: &'a Arena,
    row_bytes: usize,
    /// The distance between rows, which start on cache lines.
    stride: usize,
    rows_per_slab: usize,
    slabs: Vec<Buffer<u8>>,
    /// Whether the one slab is working space instead of the arena's.
    unfunded: bool,
    slot_of_row: Vec<u32>,
    slots: Vec<Slot>,
    clock: u64,
}

#[derive(Clone, Copy)]
struct Slot {
    row: u32,
    last_used: u64,
}

impl<'a> RowCache<'a> {
    fn new<T>(len: usize, arena: &'a Arena) -> Self {
        let row_bytes = len * size_of::<T>();
        let stride = row_bytes.next_multiple_of(64);
        Self {
            arena,
            row_bytes,
            stride,
            rows_per_slab: arena.slab_bytes() / stride,
            slabs: Vec::new(),
            unfunded: false,
            slot_of_row: vec![ABSENT; len],
            slots: Vec::new(),
            clock: 0,
        }
    }

    fn row<T: Real>(&self, row: u32) -> Option<&[T]> {
        let slot = Some(self.slot_of_row[row as usize]).filter(|&slot| slot != ABSENT)? as usize;
        let slab = &self.slabs[slot / self.rows_per_slab];
        Some(bytemuck::cast_slice(
            &slab[slot % self.rows_per_slab * self.stride..][..self.row_bytes],
        ))
    }

    fn capacity(&self) -> usize {
        self.slabs.len() * self.rows_per_slab
    }

    /// Makes room for `rows` as far as the budget allows, and returns how many rows fit.
    fn grow_for(&mut self, rows: &[u32]) -> Result<usize> {
        let missing = rows.iter().filter(|&&row| self.slot_of_row[row as usize] == ABSENT).count();
        while !self.unfunded && self.capacity() < (self.slots.len() + missing).max(1) {
            match self.arena.lend(self.slabs.len()) {
                Some(slab) => self.slabs.push(slab),
                None if self.slabs.is_empty() => {
                    self.slabs.push(Buffer::zeroed(WORKING_ROWS * self.stride)?);
                    (self.unfunded, self.rows_per_slab) = (true, WORKING_ROWS);
                }
                None => break,
            }
        }
        Ok(self.capacity())
    }

    /// Has `compute` fill in those of `rows` that are missing. They must all fit.
    fn fetch<T: Real>(
        &mut self,
        rows: &[u32],
        compute: impl FnOnce(&[u32], &mut [&mut [T]]) -> Result<()>,
    ) -> Result<()> {
        self.clock += 1;
        let mut missing = Vec::new();
        for &row in rows {
            match self.slot_of_row[row as usize] {
                ABSENT => missing.push(row),
                slot => self.slots[slot as usize].last_used = self.clock,
            }
        }
        if missing.is_empty() {
            return Ok(());
        }
        let vacated = self.vacate(missing.len());
        let mut unclaimed = &vacated[..];
        let mut out = Vec::with_capacity(missing.len());
        for (number, slab) in self.slabs.iter_mut().enumerate() {
            let here = unclaimed.partition_point(|&slot| slot < (number + 1) * self.rows_per_slab);
            let (mut places, mut next) =
                (slab.chunks_exact_mut(self.stride), number * self.rows_per_slab);
            for &slot in &unclaimed[..here] {
                let place = places.nth(slot - next).expect("the slot lies in this slab");
                out.push(bytemuck::cast_slice_mut(&mut place[..self.row_bytes]));
                next = slot + 1;
            }
            unclaimed = &unclaimed[here..];
        }
        compute(&missing, &mut out)?;
        for (row, slot) in missing.into_iter().zip(vacated) {
            self.slots[slot] = Slot { row, last_used: self.clock };
            self.slot_of_row[row as usize] = slot as u32;
        }
        Ok(())
    }

    /// Empties `count` slots, new ones first, and returns them in order.
    fn vacate(&mut self, count: usize) -> Vec<usize> {
        let in_use = self.slots.len();
        self.slots.resize(self.capacity().min(in_use + count), Slot { row: ABSENT, last_used: 0 });
        if self.slots.len() == in_use + count {
            return (in_use..self.slots.len()).collect();
        }
        let mut oldest: Vec<usize> = (0..self.slots.len()).collect();
        oldest.select_nth_unstable_by_key(count - 1, |&slot| self.slots[slot].last_used);
        oldest.truncate(count);
        oldest.sort_unstable();
        for &slot in &oldest {
            let row = std::mem::replace(&mut self.slots[slot].row, ABSENT);
            if row != ABSENT {
                self.slot_of_row[row as usize] = ABSENT;
            }
        }
        oldest
    }
}

impl Drop for RowCache<'_> {
    fn drop(&mut self) {
        if !self.unfunded {
            self.slabs.drain(..).for_each(|slab| self.arena.take_back(slab));
        }
    }
}
