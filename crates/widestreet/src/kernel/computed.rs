//! The kernel matrix of a built-in kernel, computed by the tile.

use std::ops::Range;

use super::classes::Class;
use super::expansion::{Expansion, Term};
use super::formula::Extent;
use super::panels::Panels;
use super::points::Source;
use super::space::Space;
use super::{Costs, KernelMatrix, Reuse, Rounding, tile};
use crate::Result;
use crate::runtime::Job;
use crate::runtime::simd::Real;

/// The most batches of panels that are held at once, which bounds their memory.
const MAX_BATCHES: usize = 16;
/// A block with this many times more columns than rows packs its rows instead of its columns.
const WIDE_BLOCK: usize = 2;
/// For up to this many targets, packing the sources would cost more than the arithmetic.
const FEW_TARGETS: usize = 16;
/// A task that prepares its own points takes few enough to reuse its memory, and keep it in cache.
const MAX_TASK_BYTES: usize = 1 << 20;

pub(super) struct Computed<'a, T> {
    pub space: &'a Space,
    pub source: Source<'a, T>,
    pub extents: &'a [Extent],
    /// The points that stay packed, if any.
    pub classes: &'a [Class<T>],
    pub job: &'a Job<'a>,
}

impl<T: Real> KernelMatrix<T> for Computed<'_, T> {
    fn len(&self) -> usize {
        self.extents.len()
    }

    fn costs(&self) -> Costs {
        Costs {
            value: self.space.cost(),
            overhead: self.space.layout.overhead(),
            is_symmetric: true,
            favours_whole_rows: !self.classes.is_empty(),
        }
    }

    fn diagonal(&self, row: u32) -> f64 {
        self.space.formula.diagonal(self.extents[row as usize])
    }

    fn rounding(&self, row: u32) -> Rounding {
        self.space.rounding::<T>(self.extents[row as usize])
    }

    fn block(&self, rows: &[u32], columns: &[u32], out: &mut [&mut [T]]) -> Result<()> {
        if let Some(classes) = Class::making_up(self.classes, columns) {
            let mut start = 0;
            return classes.into_iter().flatten().try_for_each(|class| {
                let places = start..start + class.len();
                start = places.end;
                class.fill(self, rows, out.iter_mut().map(|row| &mut row[places.clone()]))
            });
        }
        let at_once = MAX_BATCHES * Panels::<T>::capacity(self.space);
        // Packing a column costs as much as transposing its values with this many rows.
        let break_even = self.space.layout.width as f64 + self.space.layout.overhead();
        if columns.len() > WIDE_BLOCK * rows.len() && (rows.len() as f64) < break_even {
            let mut parts = rows.chunks(at_once).zip(out.chunks_mut(at_once));
            return parts.try_for_each(|(rows, out)| self.wide_block(rows, columns, out));
        }
        let mut parts = columns.chunks(at_once).enumerate();
        parts.try_for_each(|(part, columns)| {
            let places = part * at_once..part * at_once + columns.len();
            self.fill_from_panels(rows, &self.pack(columns)?, places, out)
        })
    }

    fn accumulate(
        &self,
        sources: &[u32],
        weights: &[f64],
        targets: &[u32],
        _: Reuse,
    ) -> Result<Vec<f64>> {
        if (1..=FEW_TARGETS).contains(&targets.len()) {
            return self.accumulate_few(sources, weights, targets);
        }
        let Self { space, source, job, .. } = *self;
        let mut sums = vec![0.0; targets.len()];
        let (sources, weights) = interleave_signs(sources, weights);
        // Scaled by a power of two, which is exact, so that they neither overflow nor vanish in `T`.
        let largest =
            weights.iter().fold(f64::MIN_POSITIVE, |largest, weight| weight.abs().max(largest));
        let scale = largest.log2().floor().exp2();
        let weights: Vec<f64> = weights.iter().map(|weight| weight / scale).collect();

        let at_once = MAX_BATCHES * Panels::<T>::capacity(space);
        for (sources, weights) in sources.chunks(at_once).zip(weights.chunks(at_once)) {
            let expansion = Expansion::new(
                space,
                source,
                sources,
                &[Term { start: 0, weights, output: 0 }],
                1,
                job,
            )?;
            let (per_task, work) = self.division(sources.len(), targets.len());
            job.map(
                targets.chunks(per_task).zip(sums.chunks_mut(per_task)),
                work,
                |(targets, sums)| {
                    source.with(space, targets, |points, targets| {
                        expansion.add_to(space, points, targets, sums, job)
                    })
                },
            )?;
        }
        sums.iter_mut().for_each(|sum| *sum *= scale);
        Ok(sums)
    }
}

impl<T: Real> Computed<'_, T> {
    /// How many of the streamed points make a task, and the work of all tasks.
    fn division(&self, packed: usize, streamed: usize) -> (usize, f64) {
        let per_point =
            packed.next_multiple_of(16) as f64 * self.space.cost() + self.space.layout.overhead();
        let mut per_task = tile::points_per_task(per_point);
        if let Source::Data(..) = self.source {
            let fitting = MAX_TASK_BYTES / (size_of::<T>() * self.space.layout.width.max(1));
            per_task = per_task.min(fitting.next_multiple_of(tile::ROWS).max(tile::ROWS));
        }
        (per_task, per_point * streamed as f64)
    }

    pub fn pack(&self, wanted: &[u32]) -> Result<Vec<Panels<T>>> {
        let batches = wanted.chunks(Panels::<T>::capacity(self.space));
        let work = 100.0 * wanted.len() as f64 * self.space.cost();
        self.job.map(batches, work, |wanted| Panels::new(self.space, self.source, wanted))
    }

    /// Passes the kernel values of the `streamed` points with all `batches` to `consume`: the
    /// positions of the first streamed and packed point, the values, and the length of their rows.
    fn stream(
        &self,
        streamed: &[u32],
        batches: &[Panels<T>],
        mut consume: impl FnMut(usize, usize, &[T], usize),
    ) -> Result<()> {
        let capacity = Panels::<T>::capacity(self.space);
        self.source.with(self.space, streamed, |points, streamed| {
            batches.iter().enumerate().try_for_each(|(number, panels)| {
                self.job.checkpoint()?;
                tile::stream(self.space, points, streamed, panels, |first, values| {
                    consume(first, number * capacity, values, panels.lanes());
                })
            })
        })
    }

    /// Packs the targets, and streams the sources.
    fn accumulate_few(
        &self,
        sources: &[u32],
        weights: &[f64],
        targets: &[u32],
    ) -> Result<Vec<f64>> {
        let batches = self.pack(targets)?;
        let (per_task, work) = self.division(targets.len(), sources.len());
        let tasks = sources.chunks(per_task).zip(weights.chunks(per_task));
        let parts = self.job.map(tasks, work, |(sources, weights)| {
            let mut sums = [0.0; FEW_TARGETS];
            self.stream(sources, &batches, |first, _, values, lanes| {
                for (values, weight) in values.chunks_exact(lanes).zip(&weights[first..]) {
                    sums.iter_mut().zip(values).for_each(|(sum, k)| *sum += weight * k.to_f64());
                }
            })?;
            Ok(sums)
        })?;
        Ok((0..targets.len()).map(|target| parts.iter().map(|sums| sums[target]).sum()).collect())
    }

    /// Writes the values of `rows` with packed columns to these `places` in each row of `out`.
    pub fn fill_from_panels(
        &self,
        rows: &[u32],
        batches: &[Panels<T>],
        places: Range<usize>,
        out: &mut [&mut [T]],
    ) -> Result<()> {
        let (per_task, work) = self.division(places.len(), rows.len());
        self.job.map(
            rows.chunks(per_task).zip(out.chunks_mut(per_task)),
            work,
            |(rows, out)| {
                self.stream(rows, batches, |first_row, first_column, values, lanes| {
                    let count = lanes.min(places.len() - first_column);
                    for (values, out) in values.chunks_exact(lanes).zip(&mut out[first_row..]) {
                        out[places.start + first_column..][..count]
                            .copy_from_slice(&values[..count]);
                    }
                })
            },
        )?;
        Ok(())
    }

    /// Packs the rows, and transposes the values.
    fn wide_block(&self, rows: &[u32], columns: &[u32], out: &mut [&mut [T]]) -> Result<()> {
        let batches = self.pack(rows)?;
        let (per_task, work) = self.division(rows.len(), columns.len());
        let mut pieces: Vec<_> = out.iter_mut().map(|row| row.chunks_mut(per_task)).collect();
        let tasks = columns.chunks(per_task).map(|columns| {
            (columns, pieces.iter_mut().filter_map(Iterator::next).collect::<Vec<_>>())
        });
        self.job.map(tasks, work, |(columns, mut out)| {
            self.stream(columns, &batches, |first_column, first_row, values, lanes| {
                for (lane, out) in (0..lanes).zip(&mut out[first_row..]) {
                    for (out, values) in
                        out[first_column..].iter_mut().zip(values.chunks_exact(lanes))
                    {
                        *out = values[lane];
                    }
                }
            })
        })?;
        Ok(())
    }
}

/// Reorders sources so that each lane of a sum sees both signs in turn. Partial sums then stay
/// small, and so do their rounding errors.
fn interleave_signs(sources: &[u32], weights: &[f64]) -> (Vec<u32>, Vec<f64>) {
    const RUN: usize = 16;
    let pairs = sources.iter().copied().zip(weights.iter().copied());
    let (positive, negative): (Vec<_>, Vec<_>) = pairs.partition(|&(_, weight)| weight > 0.0);
    let (mut positive, mut negative) = (positive.chunks(RUN), negative.chunks(RUN));
    let mut ordered = (Vec::with_capacity(sources.len()), Vec::with_capacity(sources.len()));
    let mut total = 0.0;
    while let Some(run) = if total > 0.0 {
        negative.next().or_else(|| positive.next())
    } else {
        positive.next().or_else(|| negative.next())
    } {
        total += run.iter().map(|&(_, weight)| weight).sum::<f64>();
        ordered.extend(run.iter().copied());
    }
    ordered
}
