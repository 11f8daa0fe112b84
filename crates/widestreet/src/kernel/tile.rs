//! The one routine that computes kernel values.
//!
//! A few points at a time meet a panel, with all their sums in registers. The values are finished
//! and handed on while they are still in the first-level cache.
//!
//! A value's arithmetic is symmetric in its two points and doesn't depend on their neighbours, so
//! it has the same bits whichever is packed and however the work is divided.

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
        ($metric:expr) => {
            dispatch!(space.level, simd => sum_heads(simd, $metric, points, rows, panels, out))
        };
    }
    match metric {
        Metric::Product | Metric::ExpandedSquare => sum_heads_by!(Metric::Product),
        Metric::Square => sum_heads_by!(Metric::Square),
        Metric::Absolute => sum_heads_by!(Metric::Absolute),
        Metric::ChiSquared => sum_heads_by!(Metric::ChiSquared),
    }
    let out = &mut out[..rows.len() * panels.lanes()];
    if !panels.postings.is_empty() {
        add_tails(metric, points, rows, panels, out);
    }
    dispatch!(space.level, simd => space.formula.finish.apply(simd, out));
}

#[inline(always)]
fn sum_heads<T: Real, S: Simd>(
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

    for (rows, out) in rows.chunks(ROWS).zip(out.chunks_exact_mut(ROWS * stride)) {
        let mut tile = Tile { heads: [&[]; ROWS], offsets: [T::default(); ROWS] };
        for slot in 0..ROWS {
            let row = rows[slot.min(rows.len() - 1)] as usize;
            (tile.heads[slot], tile.offsets[slot]) =
                (&heads[row * width..][..width], points.offsets[row]);
        }
        let mut start = 0;
        while start < stride {
            let (panel, offsets) = (&packed[start * width..], &packed_offsets[start..]);
            let (vectors, out) = (panel_vectors::<T>(stride - start, lanes), &mut out[start..]);
            match vectors {
                4 => tile.meet::<S, 4>(simd, metric, panel, offsets, out, stride),
                2 => tile.meet::<S, 2>(simd, metric, panel, offsets, out, stride),
                _ => tile.meet::<S, 1>(simd, metric, panel, offsets, out, stride),
            }
            start += vectors * lanes;
        }
    }
}

struct Tile<'a, T> {
    heads: [&'a [T]; ROWS],
    offsets: [T; ROWS],
}

impl<T: Real> Tile<'_, T> {
    /// Stores the sums with a panel of `V` vectors, in rows `stride` apart.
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
        let mut sums = [[Vector::<T, S>::splat(simd, T::default()); V]; ROWS];
        for (feature, packed) in (0..width).zip(panel[..width * V * lanes].chunks_exact(V * lanes))
        {
            let z = load::<T, S, V>(simd, packed);
            for row in 0..ROWS {
                let x = self.heads[row][..width][feature];
                for v in 0..V {
                    sums[row][v] = metric.add::<T, S>(sums[row][v], x, z[v]);
                }
            }
        }
        let offsets = load::<T, S, V>(simd, &offsets[..V * lanes]);
        for row in 0..ROWS {
            let out = &mut out[row * stride..][..V * lanes];
            for v in 0..V {
                (sums[row][v] + (offsets[v] + self.offsets[row]))
                    .store_slice(&mut out[v * lanes..][..lanes]);
            }
        }
    }
}

fn add_tails<T: Real>(
    metric: Metric,
    points: &Points<T>,
    rows: &[u32],
    panels: &Panels<T>,
    out: &mut [T],
) {
    for (&row, sums) in rows.iter().zip(out.chunks_exact_mut(panels.lanes())) {
        for entry in points.tail(row) {
            let starts = &panels.posting_starts[entry.index as usize..][..2];
            for posting in &panels.postings[starts[0] as usize..starts[1] as usize] {
                sums[posting.index as usize] += metric.overlap(entry.value, posting.value);
            }
        }
    }
}
