//! Reducing a batch's kernel values against the weights of several sums at once.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::tuning::TILE_ROWS;
use crate::error::Result;
use crate::kernel::backend::WeightRun;
use crate::runtime::Buffer;
use crate::runtime::simd::{Real, Vector, load};

/// The weights of the points in one batch of panels.
pub(in crate::kernel) struct BatchWeights<T> {
    /// The weights of each span in turn, padded with zeros to whole vectors.
    weights: Buffer<T>,
    spans: Vec<WeightSpan>,
    /// The lanes of the batch.
    stride: usize,
    n_outputs: usize,
}

/// The whole vectors of a batch that a run of weights touches.
struct WeightSpan {
    lanes: Range<usize>,
    output: usize,
}

impl<T: Real> BatchWeights<T> {
    /// The parts of `runs` at the positions of a `batch`, which is whole vectors of `lanes` each.
    pub(super) fn new(
        batch: Range<usize>,
        lanes: usize,
        runs: &[WeightRun],
        n_outputs: usize,
    ) -> Result<Self> {
        let first = batch.start;
        let (mut spans, mut padded) = (Vec::new(), Vec::new());
        for run in runs {
            let start = run.start.max(first);
            let end = (run.start + run.weights.len()).min(batch.end);
            if start < end {
                let span = (start - first) / lanes * lanes..(end - first).next_multiple_of(lanes);
                padded.resize(padded.len() + start - first - span.start, T::default());
                padded.extend(
                    run.weights[start - run.start..end - run.start].iter().map(|&w| T::from_f64(w)),
                );
                padded.resize(padded.len().next_multiple_of(lanes), T::default());
                spans.push(WeightSpan { lanes: span, output: run.output });
            }
        }
        let mut weights = Buffer::zeroed(padded.len())?;
        weights.copy_from_slice(&padded);
        Ok(Self { weights, spans, stride: batch.len(), n_outputs })
    }

    /// Adds the sums of whole tiles of `values` to the rows of `out` from `first_row` on. A span is
    /// short, so it is summed in `T`; the spans add up in `f64`.
    #[inline(always)]
    pub(super) fn reduce<S: Simd>(&self, simd: S, values: &[T], first_row: usize, out: &mut [f64]) {
        let (lanes, stride, n_outputs) = (Vector::<T, S>::LEN, self.stride, self.n_outputs);
        let out = &mut out[first_row * n_outputs..];
        let mut unused = &self.weights[..];
        for span in &self.spans {
            let weights;
            (weights, unused) = unused.split_at(span.lanes.len());
            // Several rows at a time share the loads of the weights, and overlap their sums.
            let groups = values.chunks_exact(TILE_ROWS * stride);
            for (values, out) in groups.zip(out.chunks_mut(TILE_ROWS * n_outputs)) {
                let mut rows: [&[T]; TILE_ROWS] = [&[]; TILE_ROWS];
                for (row, slice) in rows.iter_mut().enumerate() {
                    *slice = &values[row * stride + span.lanes.start..][..weights.len()];
                }
                let mut sums = [Vector::<T, S>::splat(simd, T::default()); TILE_ROWS];
                for start in (0..weights.len() / lanes).map(|vector| vector * lanes) {
                    let [weights] = load::<T, S, 1>(simd, &weights[start..]);
                    for row in 0..TILE_ROWS {
                        let [values] = load::<T, S, 1>(simd, &rows[row][start..]);
                        sums[row] = values.mul_add(weights, sums[row]);
                    }
                }
                for (sum, out) in sums.iter().zip(out.chunks_exact_mut(n_outputs)) {
                    out[span.output] += sum.reduce_sum().to_f64();
                }
            }
        }
    }
}
