//! Weighted sums of kernel values: f(x) = Σ wⱼ K(x, zⱼ), for several sets of weights at once.

use fearless_simd::{dispatch, prelude::*};

use super::panels::Panels;
use super::points::{Points, Source};
use super::space::Space;
use super::tile;
use crate::Result;
use crate::runtime::simd::{self, Real, Vector};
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
        let lanes = Vector::<T, S>::LEN;
        let mut unused = &self.weights[..];
        for span in &self.spans {
            let weights;
            (weights, unused) = unused.split_at(span.lanes.len());
            for (values, out) in
                values.chunks_exact(self.panels.lanes()).zip(out.chunks_exact_mut(n_outputs))
            {
                let mut sum = Vector::<T, S>::splat(simd, T::default());
                for (values, weights) in
                    values[span.lanes.clone()].chunks_exact(lanes).zip(weights.chunks_exact(lanes))
                {
                    let weights = Vector::<T, S>::from_slice(simd, weights);
                    sum = Vector::<T, S>::from_slice(simd, values).mul_add(weights, sum);
                }
                out[span.output] += sum.reduce_sum().to_f64();
            }
        }
    }
}
