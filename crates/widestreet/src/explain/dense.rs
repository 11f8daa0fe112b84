//! Dense copies of rows, since the points of a plane have no zeros to speak of.

use ndarray::Array2;

use crate::data::Features;
use crate::error::{Error, Result};

const MAX_COLUMNS: usize = 5000;

/// The first `n_columns` of `x`, which sparse rows may fall short of or exceed.
pub(super) fn dense(x: Features, n_columns: usize) -> Result<Array2<f64>> {
    if n_columns > MAX_COLUMNS {
        return Err(Error::Setting {
            name: "the number of columns under a slice or projection",
            requirement: "at most 5000",
            value: n_columns.to_string(),
        });
    }
    let mut cells = Array2::zeros((x.n_rows(), n_columns));
    for (row, mut cells) in cells.outer_iter_mut().enumerate() {
        x.for_each_nonzero(row, |column, value| {
            if let Some(cell) = cells.get_mut(column) {
                *cell = value;
            }
        });
    }
    Ok(cells)
}
