//! The kernel values of any rows with a fixed set of points.

use super::formula::{Extent, Formula};
use super::panels::Panels;
use super::points::{Points, Source};
use super::space::{Embedding, Space};
use super::{Kernel, tile};
use crate::runtime::{Job, simd};
use crate::{Error, Features, Result};

/// Points that are packed once.
pub(crate) struct Landmarks {
    space: Space,
    batches: Vec<Panels<f64>>,
    len: usize,
}

/// The values of consecutive rows with consecutive landmarks.
#[derive(Clone, Copy)]
pub(crate) struct Patch<'a> {
    pub first_row: usize,
    pub first_landmark: usize,
    pub n_landmarks: usize,
    /// Whole rows, `stride` apart.
    pub values: &'a [f64],
    pub stride: usize,
}

impl<'a> Patch<'a> {
    /// The number and the values of each row.
    #[inline(always)]
    pub fn rows(self) -> impl Iterator<Item = (usize, &'a [f64])> {
        let rows = self.values.chunks(self.stride).map(move |row| &row[..self.n_landmarks]);
        (self.first_row..).zip(rows)
    }
}

impl Landmarks {
    pub fn new(kernel: &Kernel, gamma: f64, points: &Features, job: &Job) -> Result<Self> {
        let formula = Formula::new(kernel, gamma)
            .ok_or(Error::Unsupported("landmarks need a built-in kernel"))?;
        let (len, level) = (points.n_rows(), simd::level()?);
        let (rows, all) = (Vec::from_iter(0..len), Vec::from_iter(0..len as u32));
        let embedding = Embedding::<f32>::new(formula, points, &rows, level, job)?.checked()?;
        let (space, source) = (embedding.space, Source::Data(points.reborrow(), &rows));
        let pack = |wanted| Panels::new(&space, source, wanted);
        let batches =
            all.chunks(Panels::<f64>::capacity(&space)).map(pack).collect::<Result<_>>()?;
        Ok(Self { space, batches, len })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The multiply-adds that one value is worth.
    pub fn cost(&self) -> f64 {
        self.space.cost() + self.space.layout.overhead() / self.len as f64
    }

    /// The largest K(x, x) of rows with at most this ‖x‖².
    pub fn largest_diagonal(&self, squared_norm: f64) -> f64 {
        self.space.formula.diagonal(Extent { size: squared_norm, offset: 0.0 })
    }

    /// The first landmark and the number of landmarks of each [`Patch`] that a row is in.
    pub fn spans(&self) -> impl Iterator<Item = (usize, usize)> {
        let (capacity, len) = (Panels::<f64>::capacity(&self.space), self.len);
        (0..len).step_by(capacity).map(move |first| (first, capacity.min(len - first)))
    }

    /// Visits all values of `rows`, which the patches number from zero.
    pub fn stream(&self, x: &Features, rows: &[usize], visit: &mut dyn FnMut(Patch)) -> Result<()> {
        let points = Points::<f64>::new(&self.space, x, rows)?;
        let all = Vec::from_iter(0..rows.len() as u32);
        for (panels, (first_landmark, n_landmarks)) in self.batches.iter().zip(self.spans()) {
            let stride = panels.lanes();
            tile::stream(&self.space, &points, &all, panels, |first_row, values| {
                let values = &values[..values.len().min((rows.len() - first_row) * stride)];
                visit(Patch { first_row, first_landmark, n_landmarks, values, stride });
            })?;
        }
        Ok(())
    }

    /// Writes all values of `rows` to the starts of rows of `out`, `stride` apart.
    pub fn fill(&self, x: &Features, rows: &[usize], out: &mut [f64], stride: usize) -> Result<()> {
        self.stream(x, rows, &mut |patch| {
            for (row, values) in patch.rows() {
                out[row * stride + patch.first_landmark..][..values.len()].copy_from_slice(values);
            }
        })
    }
}
