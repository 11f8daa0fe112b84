//! One kernel matrix in the precisions that suit it.

use std::sync::Arc;

use fearless_simd::Level;

use super::matrix::KernelMatrix;
use super::stored::StoredMatrix;
use super::submatrix::Submatrix;
use crate::error::Result;
use crate::kernel::tuning::TINY;
use crate::runtime::{Arena, Job};

/// One kernel matrix in two precisions, and what a solver needs to work on it.
#[derive(Clone, Copy)]
pub(crate) struct Matrices<'a> {
    /// In `f32`, for the search; `None` where that is too inaccurate.
    pub narrow: Option<&'a dyn KernelMatrix<f32>>,
    /// In `f64`, for verifying the solution.
    pub exact: &'a dyn KernelMatrix<f64>,
    /// A number for each row that its duplicates share; empty if they weren't looked for.
    pub originals: &'a [u32],
    /// Whether a solve should go on from the tolerance to the optimum itself, as a tiny fit can.
    pub wants_optimum: bool,
    pub arena: &'a Arc<Arena>,
    pub job: &'a Job<'a>,
    pub level: Level,
}

impl Matrices<'_> {
    /// Calls `task` with the submatrices at these positions.
    pub fn with_submatrix<R>(
        self,
        positions: &[u32],
        task: impl FnOnce(Matrices) -> Result<R>,
    ) -> Result<R> {
        if positions.len() <= TINY {
            let stored = StoredMatrix::copy(self.exact, positions, self.level, self.job)?;
            return task(self.with_stored(&stored));
        }
        let originals = positions.iter().map_while(|&i| self.originals.get(i as usize).copied());
        let originals = &Vec::from_iter(originals);
        let narrow = self.narrow.map(|narrow| Submatrix::new(narrow, positions.to_vec(), self));
        let exact = &Submatrix::new(self.exact, positions.to_vec(), self);
        narrow.as_ref().map_or_else(|| exact.preload(), Submatrix::preload)?;
        let narrow = narrow.as_ref().map(|narrow| narrow as _);
        task(Matrices { narrow, exact, originals, ..self })
    }

    pub(super) fn with_stored<'s>(self, exact: &'s StoredMatrix) -> Matrices<'s>
    where
        Self: 's,
    {
        Matrices { narrow: None, exact, originals: &[], ..self }
    }

    /// The scale of the kernel's values: about the median size of K(x, x), where that isn't zero.
    pub fn typical_diagonal(&self) -> f64 {
        let len = self.exact.len();
        let rows = (0..len as u32).step_by(len.div_ceil(101));
        let sizes = rows.map(|row| self.exact.diagonal(row).abs());
        let mut sizes = Vec::from_iter(sizes.filter(|&size| size > 0.0));
        sizes.sort_unstable_by(f64::total_cmp);
        sizes.get(sizes.len().saturating_sub(1) / 2).copied().unwrap_or(0.0)
    }
}
