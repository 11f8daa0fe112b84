//! The tails of packed points as an inverted index: for each column, the lanes that have it.

use super::layout::TailEntry;
use super::points::Points;
use super::tuning::BUCKETS_PER_ENTRY;
use crate::kernel::function::Summand;
use crate::runtime::simd::Real;

#[derive(Default)]
pub(super) struct Postings<T> {
    /// This many low bits of a column choose its bucket b, which is `list[starts[b]..starts[b + 1]]`.
    bits: u32,
    starts: Vec<u32>,
    list: Vec<Posting<T>>,
}

#[derive(Clone, Copy, Default)]
struct Posting<T> {
    lane: u16,
    /// The column's other bits.
    tag: u16,
    value: T,
}

impl<T: Real> Postings<T> {
    /// Sorts the entries of the `wanted` points by bucket, by counting.
    pub fn new(columns: usize, points: &Points<T>, wanted: &[u32]) -> Self {
        if columns == 0 {
            return Self::default();
        }
        let tails = wanted.iter().map(|&point| points.tail(point));
        let total: usize = tails.clone().map(<[_]>::len).sum();
        let needed = (BUCKETS_PER_ENTRY * total).max(columns.div_ceil(1 << u16::BITS));
        let buckets = needed.min(columns).next_power_of_two();
        let (bits, mut starts) = (buckets.ilog2(), vec![0; buckets.min(columns) + 1]);
        tails.clone().flatten().for_each(|entry| starts[split(entry.index, bits).0] += 1);
        let mut end = 0;
        for start in &mut starts {
            end += *start;
            *start = end;
        }
        // Each bucket's mark now stands at its end, and moves to its start as the bucket fills.
        let mut list = vec![Posting::default(); total];
        for (lane, tail) in tails.enumerate().rev() {
            for &TailEntry { index, value } in tail {
                let (bucket, tag) = split(index, bits);
                starts[bucket] -= 1;
                list[starts[bucket] as usize] = Posting { lane: lane as u16, tag, value };
            }
        }
        Self { bits, starts, list }
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// Adds to each lane's sum what its tail has in common with `tail`.
    #[inline]
    pub fn add_overlaps(&self, summand: Summand, tail: &[TailEntry<T>], sums: &mut [T]) {
        for entry in tail {
            let (bucket, tag) = split(entry.index, self.bits);
            let ends = &self.starts[bucket..][..2];
            for posting in &self.list[ends[0] as usize..ends[1] as usize] {
                if posting.tag == tag {
                    sums[usize::from(posting.lane)] += summand.overlap(entry.value, posting.value);
                }
            }
        }
    }
}

/// A column's bucket and tag.
#[inline(always)]
fn split(column: u32, bits: u32) -> (usize, u16) {
    let column = u64::from(column);
    ((column & ((1 << bits) - 1)) as usize, (column >> bits) as u16)
}
