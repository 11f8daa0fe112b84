//! Weighted sums of kernel values: f(x) = Σ wⱼ K(x, zⱼ), for several sets of weights at once.

use fearless_simd::{dispatch, prelude::*};

use super::panels::Panels;
use super::points::{Points, Source};
use super::space::Space;
use super::tile::{self, ROWS};
use crate::Result;
use crate::runtime::simd::{self, Real, Vector, load};
use crate::runtime::{Buffer, Job};

/// A run of consecutive points and their weights in one of the sums.
#[derive(Clone, Copy)]
pub(crate) struct Term<'a> {
    pub start: usize,
    pub weights: &'a [f64],
    /// Which sum.
    pub output: usize,
}

/// Packed points with their weights. Each point is evaluated once for all the sums.
pub(super) struct Expansion<T> {
    batches: Vec<Batch<T>>,
    n_outputs: usize,
}

struct Batch<T> {
    panels: Panels<T>,
    /// The weights of each span in turn, padded with zeros to whole vectors.
    weights: Buffer<T>,
    spans: Vec<Span>,
}

/// The whole vectors of a batch that a term touches.
struct Span {
    lanes: std::ops::Range<usize>,
    output: usize,
}

impl<T: Real> Expansion<T> {
    /// Packs the `wanted` points, in which the terms' positions lie.
    pub fn new(
        space: &Space,
        source: Source<T>,
        wanted: &[u32],
        terms: &[Term],
        n_outputs: usize,
        job: &Job,
    ) -> Result<Self> {
        let capacity = Panels::<T>::capacity(space);
        let work = 100.0 * wanted.len() as f64 * space.cost();
        let batches = job.map(wanted.chunks(capacity).enumerate(), work, |(number, wanted)| {
            Batch::new(space, Panels::new(space, source, wanted)?, number * capacity, terms)
        })?;
        Ok(Self { batches, n_outputs })
    }

    /// Adds the sums at each of `rows` to its row of `out`.
    pub fn add_to(
        &self,
        space: &Space,
        points: &Points<T>,
        rows: &[u32],
        out: &mut [f64],
        job: &Job,
    ) -> Result<()> {
        for batch in &self.batches {
            job.checkpoint()?;
            tile::stream(space, points, rows, &batch.panels, |first, values| {
                let out = &mut out[first * self.n_outputs..];
                dispatch!(space.level, simd => batch.reduce(simd, values, out, self.n_outputs));
            })?;
        }
        Ok(())
    }
}

impl<T: Real> Batch<T> {
    /// `first` is the position of the first of the panels' points.
    fn new(space: &Space, panels: Panels<T>, first: usize, terms: &[Term]) -> Result<Self> {
        let lanes = simd::lanes::<T>(space.level);
        let (mut spans, mut padded) = (Vec::new(), Vec::new());
        for term in terms {
            let start = term.start.max(first);
            let end = (term.start + term.weights.len()).min(first + panels.lanes());
            if start < end {
                let span = (start - first) / lanes * lanes..(end - first).next_multiple_of(lanes);
                padded.resize(padded.len() + start - first - span.start, T::default());
                padded.extend(
                    term.weights[start - term.start..end - term.start]
                        .iter()
                        .map(|&w| T::from_f64(w)),
                );
                padded.resize(padded.len().next_multiple_of(lanes), T::default());
                spans.push(Span { lanes: span, output: term.output });
            }
        }
        let mut weights = Buffer::zeroed(padded.len())?;
        weights.copy_from_slice(&padded);
        Ok(Self { panels, weights, spans })
    }

    /// A span is short, so it is summed in `T`; the spans add up in `f64`.
    #[inline(always)]
    fn reduce<S: Simd>(&self, simd: S, values: &[T], out: &mut [f64], n_outputs: usize) {
        let (lanes, stride) = (Vector::<T, S>::LEN, self.panels.lanes());
        let mut unused = &self.weights[..];
        for span in &self.spans {
            let weights;
            (weights, unused) = unused.split_at(span.lanes.len());
            // Several rows at a time share the loads of the weights, and overlap their sums.
            let groups = values.chunks_exact(ROWS * stride);
            for (values, out) in groups.zip(out.chunks_mut(ROWS * n_outputs)) {
                let mut rows: [&[T]; ROWS] = [&[]; ROWS];
                for (row, slice) in rows.iter_mut().enumerate() {
                    *slice = &values[row * stride + span.lanes.start..][..weights.len()];
                }
                let mut sums = [Vector::<T, S>::splat(simd, T::default()); ROWS];
                for start in (0..weights.len() / lanes).map(|vector| vector * lanes) {
                    let [weights] = load::<T, S, 1>(simd, &weights[start..]);
                    for row in 0..ROWS {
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
