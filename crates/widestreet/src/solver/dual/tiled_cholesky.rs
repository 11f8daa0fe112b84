//! The Cholesky factorisation on threads. Its tiles are fixed, so its bits don't depend on them.

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::reborrow::{IntoConst, Reborrow, ReborrowMut};
use faer::{Accum, MatMut, Par};

use super::tuning::CHOLESKY_TILE;
use crate::error::Result;
use crate::runtime::Job;
use crate::solver::cholesky::cholesky_in_place;

/// Replaces the lower triangle of `matrix` with its factor. Tells whether it has one.
pub(super) fn cholesky(mut matrix: MatMut<f64>, job: &Job) -> Result<bool> {
    while matrix.nrows() > 0 {
        let width = CHOLESKY_TILE.min(matrix.nrows());
        let (mut corner, _, mut below, mut rest) = matrix.split_at_mut(width, width);
        if !cholesky_in_place(corner.rb_mut()) {
            return Ok(false);
        }
        let (corner, len) = (corner.into_const(), rest.nrows());
        let work = (len * width * width) as f64;
        job.map(columns(below.rb_mut().transpose_mut(), CHOLESKY_TILE), work, |rows| {
            solve_lower_triangular_in_place(corner, rows, Par::Seq);
            Ok(())
        })?;
        let below = below.rb();
        let work = (len * len * width) as f64;
        job.map(columns(rest.rb_mut(), CHOLESKY_TILE).enumerate(), work, |(number, strip)| {
            let (first, width) = (number * CHOLESKY_TILE, strip.ncols());
            let (square, under) = strip.subrows_mut(first, len - first).split_at_row_mut(width);
            let (beside, lower) = below.subrows(first, len - first).split_at_row(width);
            let (triangle, whole) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
            let across = beside.transpose();
            triangular::matmul(
                square,
                triangle,
                Accum::Add,
                beside,
                whole,
                across,
                whole,
                -1.0,
                Par::Seq,
            );
            matmul(under, Accum::Add, lower, across, -1.0, Par::Seq);
            Ok(())
        })?;
        matrix = rest;
    }
    Ok(true)
}

/// The strips of `width` columns that make up a matrix.
pub(super) fn columns(
    matrix: MatMut<'_, f64>,
    width: usize,
) -> impl Iterator<Item = MatMut<'_, f64>> {
    let mut rest = Some(matrix);
    std::iter::from_fn(move || {
        let matrix = rest.take().filter(|matrix| matrix.ncols() > 0)?;
        let width = width.min(matrix.ncols());
        let (strip, right) = matrix.split_at_col_mut(width);
        rest = Some(right);
        Some(strip)
    })
}
