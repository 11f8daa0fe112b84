//! What the class pairs of one fit share when kernel values are costly: each class's packed points,
//! and the values between its own members, which every pair that it is in would compute again.
//! Text stays packed even for a single problem, as one class, since packing it is slow.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::cache::{MIN_COST_TO_KEEP, RowCache};
use super::computed::Computed;
use super::panels::Panels;
use crate::Result;
use crate::runtime::Arena;
use crate::runtime::simd::Real;

/// A smaller class has too little to share.
const MIN_MEMBERS: usize = 128;
/// The values within classes are kept if they need at most this share of the memory budget.
const MAX_BUDGET_SHARE: f64 = 0.25;

/// Consecutive points.
pub(super) struct Class<T> {
    members: Range<u32>,
    panels: Vec<Panels<T>>,
    own_rows: Option<Mutex<RowCache>>,
}

impl<T: Real> Class<T> {
    /// Those of the classes in `ranges` that are worth sharing, in order.
    pub fn all(
        matrix: &Computed<T>,
        ranges: &[Range<usize>],
        arena: &Arc<Arena>,
    ) -> Result<Vec<Self>> {
        if matrix.space.cost() < MIN_COST_TO_KEEP {
            return Ok(Vec::new());
        }
        if ranges.len() < 3 {
            let members = 0..matrix.extents.len() as u32;
            let whole = || {
                let panels = matrix.pack(&Vec::from_iter(members.clone()))?;
                Ok(Self { members, panels, own_rows: None })
            };
            return matrix.space.layout.has_long_tails().then(whole).into_iter().collect();
        }
        let ranges = ranges.iter().filter(|range| range.len() >= MIN_MEMBERS);
        let bytes = |range: &Range<usize>| range.len().pow(2) * size_of::<T>() + arena.slab_bytes();
        let needed = ranges.clone().map(bytes).sum::<usize>() as f64;
        let keeps = arena.budget_covers((needed / MAX_BUDGET_SHARE) as usize);

        let work = 100.0 * matrix.extents.len() as f64 * matrix.space.cost();
        matrix.job.map(ranges, work, |range| {
            let members = range.start as u32..range.end as u32;
            let own_rows = keeps.then(|| Mutex::new(RowCache::new::<T>(range.len(), arena)));
            Ok(Self { panels: matrix.pack(&Vec::from_iter(members.clone()))?, members, own_rows })
        })
    }

    /// The one or two of `classes` that make up `columns`, if there are such.
    pub fn making_up<'c>(classes: &'c [Self], columns: &[u32]) -> Option<[Option<&'c Self>; 2]> {
        let starting_at = |position: usize| {
            let first = columns.get(position)?;
            Some(&classes[classes.binary_search_by_key(first, |class| class.members.start).ok()?])
        };
        let first = starting_at(0)?;
        let found = [Some(first), starting_at(first.len())];
        let members = found.iter().flatten().flat_map(|class| class.members.clone());
        members.eq(columns.iter().copied()).then_some(found)
    }

    pub fn len(&self) -> usize {
        self.members.len()
    }

    /// Writes the kernel values of each of `rows` with this class to its slice of `out`.
    pub fn fill<'o>(
        &self,
        matrix: &Computed<T>,
        rows: &[u32],
        out: impl Iterator<Item = &'o mut [T]>,
    ) -> Result<()> {
        // Waiting for another pair could deadlock the pool, and a fresh value has the same bits.
        let mut cache = self.own_rows.as_ref().and_then(|cache| cache.try_lock().ok());
        let (mut own, mut own_out, mut others, mut others_out) = (vec![], vec![], vec![], vec![]);
        for (&row, out) in rows.iter().zip(out) {
            if cache.is_some() && self.members.contains(&row) {
                own.push(row - self.members.start);
                own_out.push(out);
            } else {
                others.push(row);
                others_out.push(out);
            }
        }
        let compute = |rows: &[u32], out: &mut [&mut [T]]| {
            matrix.fill_from_panels(rows, &self.panels, 0..self.len(), out)
        };
        if let Some(cache) = &mut cache {
            let capacity = cache.grow_for(&own)?;
            for (own, out) in own.chunks(capacity).zip(own_out.chunks_mut(capacity)) {
                cache.fetch(own, |missing, _, out| {
                    compute(
                        &Vec::from_iter(missing.iter().map(|row| self.members.start + row)),
                        out,
                    )
                })?;
                let kept = own.iter().filter_map(|&row| cache.row(row));
                out.iter_mut().zip(kept).for_each(|(out, kept)| out.copy_from_slice(kept));
            }
        }
        drop(cache);
        compute(&others, &mut others_out)
    }
}
