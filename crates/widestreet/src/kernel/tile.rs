//! The one routine that computes kernel values.
//!
//! A few points at a time meet a panel, with all their sums in registers. The values are finished
//! and handed on while they are still in the first-level cache.
//!
//! A value's arithmetic is symmetric in its two points and doesn't depend on their neighbours, so
//! it has the same bits whichever is packed and however the work is divided. Leaving out a feature
//! that is zero in all the points that meet a panel changes no bit either.

use fearless_simd::{dispatch, prelude::*};

use super::formula::Metric;
use super::panels::{Panels, panel_vectors};
use super::points::Points;
use super::space::Space;
use crate::Result;
use crate::runtime::Buffer;
use crate::runtime::simd::{Real, Vector, load};

/// The points that meet a panel at once. Their sums, their features and the panel's must fit in
/// registers together, in whatever order the compiler loads them.
pub(super) const ROWS: usize = 4;
/// Kernel values are handed on in batches of about this size.
const BATCH_BYTES: usize = 16 << 10;
/// Features are taken this many at a time, so that the panels' part stays in the cache.
const FEATURES_AT_ONCE: usize = 1024;

/// How many points one thread should take at a time, if each is worth `work` multiply-adds.
pub(super) fn points_per_task(work: f64) -> usize {
    const TASK_WORK: f64 = 2e6;
    ROWS * ((TASK_WORK / work) as usize / ROWS).clamp(24, 768)
}

/// Computes the kernel values of `rows` with `panels`. Each batch goes to `consume` with the
/// position of its first row, as rows of `panels.lanes()` values. The last is filled up to a whole
/// tile with rows that mean nothing.
pub(super) fn stream<T: Real>(
    space: &Space,
    points: &Points<T>,
    rows: &[u32],
    panels: &Panels<T>,
    mut consume: impl FnMut(usize, &[T]),
) -> Result<()> {
    let batch = ROWS * (BATCH_BYTES / (ROWS * panels.lanes() * size_of::<T>())).max(1);
    let mut scratch =
        Buffer::zeroed(batch.min(rows.len().next_multiple_of(ROWS)) * panels.lanes())?;
    for (number, rows) in rows.chunks(batch).enumerate() {
        evaluate(space, points, rows, panels, &mut scratch);
        consume(number * batch, &scratch[..rows.len().next_multiple_of(ROWS) * panels.lanes()]);
    }
    Ok(())
}

/// `out` has room for the rows rounded up to whole tiles.
fn evaluate<T: Real>(
    space: &Space,
    points: &Points<T>,
    rows: &[u32],
    panels: &Panels<T>,
    out: &mut [T],
) {
    let metric = space.formula.metric;
    // Each arm names its metric, so that it is a constant in the innermost loop.
    macro_rules! sum_heads_by {
        ($metric:expr, $skips:literal) => {
            dispatch!(space.level, simd => {
                sum_heads::<_, _, $skips>(simd, $metric, points, rows, panels, out)
            })
        };
    }
    match metric {
        _ if space.skips_zeros(panels.lanes()) => sum_heads_by!(Metric::Product, true),
        Metric::Product | Metric::ExpandedSquare => sum_heads_by!(Metric::Product, false),
        Metric::Square => sum_heads_by!(Metric::Square, false),
        Metric::Absolute => sum_heads_by!(Metric::Absolute, false),
        Metric::ChiSquared => sum_heads_by!(Metric::ChiSquared, false),
    }
    let out = &mut out[..rows.len() * panels.lanes()];
    if !panels.postings.is_empty() {
        for (&row, sums) in rows.iter().zip(out.chunks_exact_mut(panels.lanes())) {
            panels.postings.add_overlaps(metric, points.tail(row), sums);
        }
    }
    dispatch!(space.level, simd => space.formula.finish.apply(simd, out));
}

#[inline(always)]
fn sum_heads<T: Real, S: Simd, const SKIPS_ZEROS: bool>(
    simd: S,
    metric: Metric,
    points: &Points<T>,
    rows: &[u32],
    panels: &Panels<T>,
    out: &mut [T],
) {
    let (lanes, stride) = (Vector::<T, S>::LEN, panels.lanes());
    let (packed, packed_offsets) = (&panels.heads[..], &panels.offsets[..]);
    let (heads, width) = (&points.heads[..], packed.len() / stride);
    let mut list = [0; FEATURES_AT_ONCE];

    for first in (0..width.max(1)).step_by(FEATURES_AT_ONCE) {
        let count = FEATURES_AT_ONCE.min(width - first);
        for (rows, out) in rows.chunks(ROWS).zip(out.chunks_exact_mut(ROWS * stride)) {
            let mut tile = Tile {
                heads: [&[]; ROWS],
                offsets: [T::default(); ROWS],
                in_use: None,
                is_first: first == 0,
                is_last: first + count == width,
            };
            for slot in 0..ROWS {
                let row = rows[slot.min(rows.len() - 1)] as usize;
                (tile.heads[slot], tile.offsets[slot]) =
                    (&heads[row * width + first..][..count], points.offsets[row]);
            }
            if SKIPS_ZEROS {
                tile.in_use = Some(list_in_use(simd, tile.heads, &mut list));
            }
            let mut start = 0;
            while start < stride {
                let vectors = panel_vectors::<T>(stride - start, lanes);
                let panel = &packed[start * width + first * vectors * lanes..];
                let (offsets, out) = (&packed_offsets[start..], &mut out[start..]);
                match vectors {
                    4 => tile.meet::<S, 4>(simd, metric, panel, offsets, out, stride),
                    2 => tile.meet::<S, 2>(simd, metric, panel, offsets, out, stride),
                    _ => tile.meet::<S, 1>(simd, metric, panel, offsets, out, stride),
                }
                start += vectors * lanes;
            }
        }
    }
}

/// The features that aren't zero in all of `heads`.
#[inline(always)]
fn list_in_use<'l, T: Real, S: Simd>(
    simd: S,
    heads: [&[T]; ROWS],
    list: &'l mut [u16; FEATURES_AT_ONCE],
) -> &'l [u16] {
    let (lanes, width) = (Vector::<T, S>::LEN, heads[0].len());
    let (whole, mut count) = (width / lanes * lanes, 0);
    let mut note = |feature: usize, is_in_use: bool| {
        list[count % FEATURES_AT_ONCE] = feature as u16;
        count += usize::from(is_in_use);
    };
    for first in (0..whole).step_by(lanes) {
        let mut largest = Vector::<T, S>::splat(simd, T::default());
        for head in heads {
            largest = largest.max(load::<T, S, 1>(simd, &head[first..])[0].abs());
        }
        let bits = largest.simd_gt(T::default()).to_bitmask();
        (0..lanes).for_each(|lane| note(first + lane, bits >> lane & 1 == 1));
    }
    for feature in whole..width {
        note(feature, heads.iter().fold(false, |any, head| any | (head[feature] != T::default())));
    }
    &list[..count]
}

/// Some consecutive features of a few points.
struct Tile<'a, T> {
    heads: [&'a [T]; ROWS],
    offsets: [T; ROWS],
    /// The features to visit, if not all.
    in_use: Option<&'a [u16]>,
    /// Whether they are the points' first features, and whether their last.
    is_first: bool,
    is_last: bool,
}

impl<T: Real> Tile<'_, T> {
    /// Adds to the sums with a panel of `V` vectors, which lie in rows `stride` apart.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "these loops unroll into registers")]
    fn meet<S: Simd, const V: usize>(
        &self,
        simd: S,
        metric: Metric,
        panel: &[T],
        offsets: &[T],
        out: &mut [T],
        stride: usize,
    ) {
        let (lanes, width) = (Vector::<T, S>::LEN, self.heads[0].len());
        let (span, panel) = (V * lanes, &panel[..width * V * lanes]);
        let mut sums = [[Vector::<T, S>::splat(simd, T::default()); V]; ROWS];
        if !self.is_first {
            for row in 0..ROWS {
                sums[row] = load::<T, S, V>(simd, &out[row * stride..][..span]);
            }
        }
        if let Some(features) = self.in_use {
            for feature in features.iter().map(|&feature| usize::from(feature)) {
                let packed = &panel[feature * span..feature * span + span];
                self.add::<S, V>(simd, metric, feature, packed, &mut sums);
            }
        } else {
            for (feature, packed) in (0..width).zip(panel.chunks_exact(span)) {
                self.add::<S, V>(simd, metric, feature, packed, &mut sums);
            }
        }
        if self.is_last {
            let offsets = load::<T, S, V>(simd, &offsets[..span]);
            for row in 0..ROWS {
                for v in 0..V {
                    sums[row][v] += offsets[v] + self.offsets[row];
                }
            }
        }
        for row in 0..ROWS {
            let out = &mut out[row * stride..][..span];
            for v in 0..V {
                sums[row][v].store_slice(&mut out[v * lanes..][..lanes]);
            }
        }
    }

    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "these loops unroll into registers")]
    fn add<S: Simd, const V: usize>(
        &self,
        simd: S,
        metric: Metric,
        feature: usize,
        packed: &[T],
        sums: &mut [[Vector<T, S>; V]; ROWS],
    ) {
        let z = load::<T, S, V>(simd, packed);
        for row in 0..ROWS {
            let x = self.heads[row][..self.heads[0].len()][feature];
            for v in 0..V {
                sums[row][v] = metric.add::<T, S>(sums[row][v], x, z[v]);
            }
        }
    }
}
