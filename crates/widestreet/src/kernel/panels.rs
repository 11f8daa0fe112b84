//! Points packed feature by feature, so that one vector holds a feature of many points.

use super::points::{Points, Source};
use super::postings::Postings;
use super::space::Space;
use crate::Result;
use crate::runtime::Buffer;
use crate::runtime::simd::{self, Real};

/// Heads of one `Panels` should stay in the second-level cache while other points stream past.
const HEAD_BYTES: usize = 320 << 10;
/// Few enough that their kernel values stay in the first-level cache.
const MAX_POINTS: usize = 512;
/// Looking up a tail column costs the same however many points are listed there, so take more.
const MAX_POINTS_WITH_TAILS: usize = 2048;
/// A multiple of every level's widest panel.
const POINT_MULTIPLE: usize = 64;

/// The vectors in the next panel, when `left` lanes remain. The widest panel leaves registers for
/// all of the tile's sums: AVX-512 and NEON have 32 registers, and the other levels 16.
#[inline(always)]
pub(super) fn panel_vectors<T>(left: usize, lanes: usize) -> usize {
    let many_registers = lanes * size_of::<T>() == 64 || cfg!(target_arch = "aarch64");
    if many_registers && left >= 4 * lanes { 4 } else { 1 + usize::from(left >= 2 * lanes) }
}

/// A cache-sized batch of points.
pub(super) struct Panels<T> {
    /// Panels, the widest first. Each holds its points' first feature, then their second, and so
    /// on. Lanes past the last point repeat it.
    pub heads: Buffer<T>,
    /// One for each lane.
    pub offsets: Buffer<T>,
    pub postings: Postings<T>,
}

impl<T: Real> Panels<T> {
    /// How many points to pack together.
    pub fn capacity(space: &Space) -> usize {
        if space.layout.has_long_tails() {
            return MAX_POINTS_WITH_TAILS;
        }
        let fitting = HEAD_BYTES / (space.layout.width.max(1) * size_of::<T>());
        (fitting / POINT_MULTIPLE * POINT_MULTIPLE).clamp(POINT_MULTIPLE, MAX_POINTS)
    }

    /// Packs the `wanted` points, of which there is at least one.
    pub fn new(space: &Space, source: Source<T>, wanted: &[u32]) -> Result<Self> {
        source.with(space, wanted, |points, wanted| Self::pack(space, points, wanted))
    }

    fn pack(space: &Space, points: &Points<T>, wanted: &[u32]) -> Result<Self> {
        let lanes = simd::lanes::<T>(space.level);
        let (padded, width) = (wanted.len().next_multiple_of(lanes), space.layout.width);
        let point_in = |lane: usize| wanted[lane.min(wanted.len() - 1)];

        let mut heads = Buffer::zeroed(padded * width)?;
        let mut start = 0;
        while start < padded {
            let span = lanes * panel_vectors::<T>(padded - start, lanes);
            let panel = &mut heads[start * width..][..span * width];
            // Two lanes divide every panel, and more at a time would use the cache better.
            match lanes {
                16 => transpose::<T, 16>(panel, span, |lane| points.head(point_in(start + lane))),
                8 => transpose::<T, 8>(panel, span, |lane| points.head(point_in(start + lane))),
                _ => transpose::<T, 2>(panel, span, |lane| points.head(point_in(start + lane))),
            }
            start += span;
        }
        let mut offsets = Buffer::zeroed(padded)?;
        for (lane, offset) in offsets.iter_mut().enumerate() {
            *offset = points.offsets[point_in(lane) as usize];
        }
        let postings = Postings::new(space.layout.tail_width, points, wanted);
        Ok(Self { heads, offsets, postings })
    }

    /// The number of points, rounded up to whole vectors.
    pub fn lanes(&self) -> usize {
        self.offsets.len()
    }
}

/// Fills a panel of `span` lanes from each lane's head, `N` lanes at a time.
fn transpose<'a, T: Real, const N: usize>(
    panel: &mut [T],
    span: usize,
    head: impl Fn(usize) -> &'a [T],
) {
    let width = panel.len() / span;
    for first in (0..span).step_by(N) {
        let heads: [&[T]; N] = std::array::from_fn(|lane| &head(first + lane)[..width]);
        for (feature, lanes) in (0..width).zip(panel.chunks_exact_mut(span)) {
            lanes[first..][..N].copy_from_slice(&heads.map(|head| head[feature]));
        }
    }
}
