//! The loss's curvature H over a working set of weights, read one weight at a time.

use super::columns::{Columns, Entry};
use super::design::Term;
use crate::Result;
use crate::data::add_scaled;

/// The *image* of a vector p is one from which each entry of Hp can be read.
pub(super) enum Hessian {
    /// H itself, and the image is Hp.
    Dense { size: usize, entries: Vec<f64> },
    /// A matrix A with H = AᵀA, and the image is Ap.
    Factored { n_rows: usize, columns: Columns },
}

impl Hessian {
    /// `gain` times the `working` part of the `lower` triangle of a matrix of order `span`.
    pub fn from_triangle(lower: &[f64], span: usize, working: &[usize], gain: f64) -> Self {
        let column =
            |&j: &usize| working.iter().map(move |&i| gain * lower[i.min(j) * span + i.max(j)]);
        Self::Dense { size: working.len(), entries: working.iter().flat_map(column).collect() }
    }

    /// `gain` times Σ factor·xxᵀ over `terms`, which are among `n_rows`.
    pub fn from_columns(
        columns: &Columns,
        (terms, n_rows): (&[Term], usize),
        working: &[usize],
        gain: f64,
    ) -> Result<Self> {
        let mut roots = vec![0.0; n_rows];
        for &(position, factor) in terms {
            roots[position as usize] = (gain * factor).sqrt() as f32;
        }
        Ok(Self::Factored { n_rows, columns: columns.scaled(working, &roots)? })
    }

    pub fn zero_image(&self) -> Vec<f64> {
        let (Self::Dense { size: length, .. } | Self::Factored { n_rows: length, .. }) = self;
        vec![0.0; *length]
    }

    /// The numbers that moving weight `j` changes.
    pub fn cost(&self, j: usize) -> usize {
        match self {
            Self::Dense { size, .. } => *size,
            Self::Factored { columns, .. } => columns.get(j).len(),
        }
    }

    pub fn diagonal(&self, j: usize) -> f64 {
        match self {
            Self::Dense { size, entries } => entries[j * size + j],
            Self::Factored { columns, .. } => columns.sum(j, |_, value| value * value),
        }
    }

    /// Entry `j` of Hp.
    #[inline]
    pub fn read(&self, j: usize, image: &[f64]) -> f64 {
        match self {
            Self::Dense { .. } => image[j],
            Self::Factored { columns, .. } => columns.sum(j, |row, value| value * image[row]),
        }
    }

    /// Adds `change` to entry `j` of p.
    #[inline]
    pub fn add(&self, j: usize, change: f64, image: &mut [f64]) {
        match self {
            Self::Dense { size, entries } => {
                add_scaled(image, change, &entries[j * size..][..*size]);
            }
            Self::Factored { columns, .. } => {
                let mut add = |entry: &Entry| {
                    image[entry.position as usize] += change * f64::from(entry.value);
                };
                let (fours, rest) = columns.get(j).as_chunks::<4>();
                fours.iter().for_each(|four| four.iter().for_each(&mut add));
                rest.iter().for_each(add);
            }
        }
    }
}
