//! The loss's Hessian H over a working set of weights, read one weight at a time.

use fearless_simd::{Level, dispatch};

use super::columns::{ColumnEntry, Columns};
use crate::data::{Values, add_scaled, dot};
use crate::error::Result;
use crate::runtime::{Buffer, Job};
use crate::solver::linear::design::{Design, RowTerm};

/// Dense rows are turned into columns this many at a time, which fill a cache line.
const TILE: usize = 16;

/// The *image* of a vector p is one from which each entry of Hp can be read.
pub(super) enum Hessian {
    /// H itself, and the image is Hp.
    Whole {
        size: usize,
        entries: Vec<f64>,
        level: Level,
    },
    /// The columns of a matrix A with H = AᵀA, and the image is Ap.
    Dense {
        n_rows: usize,
        columns: Buffer<f32>,
        level: Level,
    },
    Sparse {
        n_rows: usize,
        columns: Columns,
    },
}

impl Hessian {
    /// `scale` times the `working` part of the `lower` triangle of the design's Hessian.
    pub fn from_triangle(design: &Design, lower: &[f64], working: &[usize], scale: f64) -> Self {
        let dim = design.dim();
        let column =
            |&j: &usize| working.iter().map(move |&i| scale * lower[i.min(j) * dim + i.max(j)]);
        let entries = working.iter().flat_map(column).collect();
        Self::Whole { size: working.len(), entries, level: design.level }
    }

    /// `scale` times Σ factor·xxᵀ over `terms` of a dense design. The last working weight is the
    /// constant's.
    pub fn from_rows(
        design: &Design,
        terms: &[RowTerm],
        working: &[usize],
        scale: f64,
        job: &Job,
    ) -> Result<Self> {
        let n_rows = terms.len().next_multiple_of(TILE).max(TILE);
        let mut columns = Buffer::zeroed(n_rows * working.len())?;
        let (features, all) = (&working[..working.len() - 1], &mut columns[..]);
        let mut tile = vec![[0.0; TILE]; working.len()];
        for (number, terms) in terms.chunks(TILE).enumerate() {
            if terms.len() < TILE {
                tile.fill([0.0; TILE]);
            }
            for (slot, &(position, factor)) in (0..TILE).zip(terms) {
                let root = (scale * factor).sqrt();
                let put = |(to, x): (&mut [f32; TILE], f64)| to[slot] = (root * x) as f32;
                match design.row(position as usize).values {
                    Values::F32(x) => {
                        tile.iter_mut().zip(features.iter().map(|&j| x[j].into())).for_each(put);
                    }
                    Values::F64(x) => {
                        tile.iter_mut().zip(features.iter().map(|&j| x[j])).for_each(put);
                    }
                }
                put((&mut tile[features.len()], design.constant));
            }
            for (column, values) in all.chunks_exact_mut(n_rows).zip(&tile) {
                column[number * TILE..][..TILE].copy_from_slice(values);
            }
            job.checkpoint()?;
        }
        Ok(Self::Dense { n_rows, columns, level: design.level })
    }

    /// `scale` times Σ factor·xxᵀ over `terms`, which are among `n_rows`.
    pub fn from_columns(
        columns: &Columns,
        terms: &[RowTerm],
        n_rows: usize,
        working: &[usize],
        scale: f64,
    ) -> Result<Self> {
        let mut roots = vec![0.0; n_rows];
        for &(position, factor) in terms {
            roots[position as usize] = (scale * factor).sqrt() as f32;
        }
        Ok(Self::Sparse { n_rows, columns: columns.scaled(working, &roots)? })
    }

    pub fn zero_image(&self) -> Vec<f64> {
        let (Self::Whole { size: length, .. }
        | Self::Dense { n_rows: length, .. }
        | Self::Sparse { n_rows: length, .. }) = self;
        vec![0.0; *length]
    }

    /// The numbers that moving weight `j` changes, unless that is the same for all.
    pub fn cost(&self, j: usize) -> usize {
        if let Self::Sparse { columns, .. } = self { columns.get(j).len() } else { 0 }
    }

    pub fn diagonal(&self, j: usize) -> f64 {
        match *self {
            Self::Whole { size, ref entries, .. } => entries[j * size + j],
            Self::Dense { n_rows, ref columns, level } => {
                let column = &columns[j * n_rows..][..n_rows];
                dispatch!(level, _simd => dot(column, column))
            }
            Self::Sparse { ref columns, .. } => columns.sum(j, |_, value| value * value),
        }
    }

    /// Entry `j` of Hp.
    #[inline]
    pub fn read(&self, j: usize, image: &[f64]) -> f64 {
        match *self {
            Self::Whole { .. } => image[j],
            Self::Dense { n_rows, ref columns, level } => {
                dispatch!(level, _simd => dot(image, &columns[j * n_rows..]))
            }
            Self::Sparse { ref columns, .. } => columns.sum(j, |row, value| value * image[row]),
        }
    }

    /// Adds `change` to entry `j` of p.
    #[inline]
    pub fn add(&self, j: usize, change: f64, image: &mut [f64]) {
        match *self {
            Self::Whole { size, ref entries, level } => {
                dispatch!(level, _simd => add_scaled(image, change, &entries[j * size..][..size]));
            }
            Self::Dense { n_rows, ref columns, level } => {
                dispatch!(level, _simd => add_scaled(image, change, &columns[j * n_rows..][..n_rows]));
            }
            Self::Sparse { ref columns, .. } => {
                let mut add = |entry: &ColumnEntry| {
                    image[entry.position as usize] += change * f64::from(entry.value);
                };
                let (fours, rest) = columns.get(j).as_chunks::<4>();
                fours.iter().for_each(|four| four.iter().for_each(&mut add));
                rest.iter().for_each(add);
            }
        }
    }
}
