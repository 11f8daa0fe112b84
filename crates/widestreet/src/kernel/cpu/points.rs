//! Rows of data made ready for the tile: centred, in one precision, and split into head and tail.

use fearless_simd::dispatch;

use super::layout::TailEntry;
use super::setup::Cpu;
use super::tuning::TILE_ROWS;
use crate::data::Features;
use crate::error::Result;
use crate::kernel::backend::Extent;
use crate::kernel::function::Summand;
use crate::runtime::simd::Real;
use crate::runtime::{Buffer, Job};

pub(in crate::kernel) struct Points<T> {
    width: usize,
    /// Row-major.
    pub(super) heads: Buffer<T>,
    pub(super) offsets: Vec<T>,
    /// Empty if the layout has no tail.
    tail_ends: Vec<usize>,
    tails: Vec<TailEntry<T>>,
}

/// All of a run of points but their heads.
#[derive(Default)]
struct PointRun<T> {
    tail_ends: Vec<usize>,
    tails: Vec<TailEntry<T>>,
    extents: Vec<Extent>,
}

impl<T: Real> Points<T> {
    pub(super) fn new(
        cpu: &Cpu,
        features: &Features,
        rows: &[usize],
    ) -> Result<(Self, Vec<Extent>)> {
        let mut heads = Buffer::zeroed(rows.len() * cpu.layout.width)?;
        let run = PointRun::new(cpu, features, rows, &mut heads);
        Ok(Self::from_runs(cpu, heads, vec![run]))
    }

    pub(super) fn in_parallel(
        cpu: &Cpu,
        features: &Features,
        rows: &[usize],
        job: &Job,
    ) -> Result<(Self, Vec<Extent>)> {
        let width = cpu.layout.width;
        let mut heads = Buffer::zeroed(rows.len() * width)?;
        let mut unfilled = &mut heads[..];
        let runs = rows.chunks(features.run_length()).map(|rows| {
            (
                rows,
                unfilled.split_off_mut(..rows.len() * width).expect("there is a head for each row"),
            )
        });
        let work = features.reading_work(rows.len());
        let runs =
            job.map(runs, work, |(rows, heads)| Ok(PointRun::new(cpu, features, rows, heads)))?;
        Ok(Self::from_runs(cpu, heads, runs))
    }

    fn from_runs(cpu: &Cpu, heads: Buffer<T>, runs: Vec<PointRun<T>>) -> (Self, Vec<Extent>) {
        let mut runs = runs.into_iter();
        let PointRun { mut tail_ends, mut tails, mut extents } = runs.next().unwrap_or_default();
        tails.reserve(runs.as_slice().iter().map(|run| run.tails.len()).sum());
        for run in runs {
            tail_ends.extend(run.tail_ends.iter().map(|end| tails.len() + end));
            tails.extend(run.tails);
            extents.extend(run.extents);
        }
        let offsets = extents.iter().map(|extent| T::from_f64(extent.offset)).collect();
        (Self { width: cpu.layout.width, heads, offsets, tail_ends, tails }, extents)
    }

    /// How many head features aren't zero in all of a tile's points, on average over a few tiles.
    pub(super) fn features_in_use(&self) -> Option<f64> {
        let len = self.offsets.len();
        let n_tiles = (len / (16 * TILE_ROWS)).min(16);
        let in_use = (0..n_tiles).map(|tile| {
            let heads: [_; TILE_ROWS] =
                std::array::from_fn(|slot| self.head((tile * len / n_tiles + 3 * slot) as u32));
            (0..self.width).filter(|&at| heads.iter().any(|head| head[at] != T::default())).count()
        });
        (n_tiles > 0).then(|| in_use.sum::<usize>() as f64 / n_tiles as f64)
    }

    #[inline]
    pub(super) fn head(&self, point: u32) -> &[T] {
        &self.heads[point as usize * self.width..][..self.width]
    }

    #[inline]
    pub(super) fn tail(&self, point: u32) -> &[TailEntry<T>] {
        let start = point.checked_sub(1).map_or(0, |before| self.tail_ends[before as usize]);
        &self.tails[start..self.tail_ends[point as usize]]
    }
}

impl<T: Real> PointRun<T> {
    fn new(cpu: &Cpu, features: &Features, rows: &[usize], heads: &mut [T]) -> Self {
        dispatch!(cpu.level, _ => Self::fill(cpu, features, rows, heads))
    }

    #[inline(always)]
    fn fill(cpu: &Cpu, features: &Features, rows: &[usize], heads: &mut [T]) -> Self {
        let (layout, summand, centre) = (&cpu.layout, cpu.formula.summand, cpu.centre::<T>());
        let mut run = Self { extents: Vec::with_capacity(rows.len()), ..Self::default() };
        if layout.tail_width > 0 {
            run.tails.reserve(rows.len() * features.row_size());
        }
        let mut scratch = Vec::new();
        for (position, &row) in rows.iter().enumerate() {
            let mut extent = Extent::default();
            let head = layout.split(features, row, &mut scratch, |column, value| {
                extent.squared_norm += value * value;
                extent.offset += summand.alone(value);
                run.tails
                    .extend(column.map(|index| TailEntry { index, value: T::from_f64(value) }));
            });
            let head_size =
                centre_into(&mut heads[position * layout.width..][..layout.width], head, centre);
            extent.squared_norm += head_size;
            if summand == Summand::ExpandedSquare {
                extent.offset -= 0.5 * head_size;
            }
            run.extents.push(extent);
            if layout.tail_width > 0 {
                run.tail_ends.push(run.tails.len());
            }
        }
        run
    }
}

/// Writes `values − centre` and returns its squared length, summed in independent chains that the
/// compiler can vectorise.
#[inline(always)]
fn centre_into<T: Real>(out: &mut [T], values: &[f64], centre: &[f64]) -> f64 {
    let write = |out: &mut T, value: f64, centre: f64| {
        *out = T::from_f64(value - centre);
        (value - centre).powi(2)
    };
    let (outs, last_outs) = out.as_chunks_mut::<8>();
    let (values, last_values) = values.as_chunks::<8>();
    let (centres, last_centres) = centre.as_chunks::<8>();
    let mut sizes = [0.0; 8];
    for ((out, values), centre) in outs.iter_mut().zip(values).zip(centres) {
        for lane in 0..8 {
            sizes[lane] += write(&mut out[lane], values[lane], centre[lane]);
        }
    }
    let mut size = sizes.iter().sum();
    for ((out, &value), &centre) in last_outs.iter_mut().zip(last_values).zip(last_centres) {
        size += write(out, value, centre);
    }
    size
}
