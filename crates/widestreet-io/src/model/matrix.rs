//! A dense or sparse matrix, to the file and back.

use widestreet::{Matrix, SparseMatrix};

use super::container::{Reader, Writer};
use super::error::Result;
use super::header::Layout;

pub(super) fn write_matrix(file: &mut Writer, name: &str, matrix: &Matrix) -> Layout {
    match matrix {
        Matrix::Dense(array) => {
            file.array(name, array.shape(), array.iter().copied());
            Layout::Dense
        }
        Matrix::Sparse(sparse) => {
            file.vector(&format!("{name}.row_starts"), sparse.row_starts().iter().copied());
            file.vector(&format!("{name}.columns"), sparse.columns().iter().copied());
            file.vector(&format!("{name}.values"), sparse.values().iter().copied());
            Layout::Sparse { n_columns: sparse.shape().1 }
        }
    }
}

pub(super) fn read_matrix(file: &Reader, name: &str, layout: Layout) -> Result<Matrix> {
    Ok(match layout {
        Layout::Dense => Matrix::Dense(file.array(name)?),
        Layout::Sparse { n_columns } => Matrix::Sparse(SparseMatrix::new(
            n_columns,
            file.vector(&format!("{name}.row_starts"))?,
            file.vector(&format!("{name}.columns"))?,
            file.vector(&format!("{name}.values"))?,
        )?),
    })
}
