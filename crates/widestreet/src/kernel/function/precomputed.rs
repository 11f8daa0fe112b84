//! Reading a precomputed kernel, whose values are the data.

use ndarray::ArrayView1;

use crate::data::Features;
use crate::runtime::simd::Real;

/// Copies the given columns of a row of a table.
pub(in crate::kernel) fn read<T: Real>(
    table: &Features,
    row: usize,
    columns: &[usize],
    out: &mut [T],
) {
    fn gather<F: Real, T: Real>(row: ArrayView1<F>, columns: &[usize], out: &mut [T]) {
        let pairs = out.iter_mut().zip(columns);
        match row.as_slice() {
            Some(row) => pairs.for_each(|(out, &column)| *out = T::from_f64(row[column].to_f64())),
            None => pairs.for_each(|(out, &column)| *out = T::from_f64(row[column].to_f64())),
        }
    }
    match table {
        Features::F32(table) => gather(table.row(row), columns, out),
        Features::F64(table) => gather(table.row(row), columns, out),
        Features::Sparse(_) if table.n_columns() <= 16 * (table.row_size() + columns.len()) => {
            gather(ArrayView1::from(table.dense_row(row, &mut Vec::new())), columns, out);
        }
        Features::Sparse(_) => {
            // The table is too wide for a dense row.
            let mut entries = Vec::new();
            table.for_each_nonzero(row, |column, value| entries.push((column, value)));
            for (out, column) in out.iter_mut().zip(columns) {
                let found = entries.binary_search_by_key(column, |entry| entry.0);
                *out = T::from_f64(found.map_or(0.0, |position| entries[position].1));
            }
        }
    }
}

pub(in crate::kernel) fn entry(table: &Features, row: usize, column: usize) -> f64 {
    let mut value = [0.0f64];
    read(table, row, &[column], &mut value);
    value[0]
}
