//! Rows as one record of a spill file, which can be read in place.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use ndarray::ArrayView2;
use widestreet::data::TextColumn;
use widestreet::{Features, Indices, Result, SparseView, Values};

/// Lists, each after its length.
#[derive(Default)]
pub(super) struct RecordWriter(pub Vec<f64>);

pub(super) struct RecordReader<'a>(pub &'a [f64]);

const MISSING: u32 = u32::MAX;

impl RecordWriter {
    pub fn list<T: Pod>(&mut self, items: &[T]) -> &mut Self {
        let length = size_of_val(items).div_ceil(size_of::<f64>());
        self.0.reserve_exact(1 + length);
        self.0.push(items.len() as f64);
        let start = self.0.len();
        self.0.resize(start + length, 0.0);
        cast_slice_mut(&mut self.0[start..])[..items.len()].copy_from_slice(items);
        self
    }

    pub fn text(&mut self, cells: &TextColumn) -> &mut Self {
        let codes = cells.codes().map(|code| code.map_or(MISSING, |code| code as u32));
        self.list(&Vec::from_iter(cells.values().map(str::len)));
        self.list(String::from_iter(cells.values()).as_bytes()).list(&Vec::from_iter(codes))
    }

    pub fn features(&mut self, x: Features) -> &mut Self {
        let dense = if let Features::F64(array) = x { array.to_slice() } else { None };
        self.list(&[x.n_rows(), x.n_columns(), dense.is_none().into()]);
        if let Some(values) = dense {
            return self.list(values);
        }
        let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in 0..x.n_rows() {
            x.for_each_nonzero(row, |column, value| {
                columns.push(column);
                values.push(value);
            });
            starts.push(values.len());
        }
        self.list(&values).list(&starts).list(&columns)
    }
}

impl<'a> RecordReader<'a> {
    pub fn list<T: Pod>(&mut self) -> &'a [T] {
        let count = self.0[0] as usize;
        let (items, rest) =
            self.0[1..].split_at((count * size_of::<T>()).div_ceil(size_of::<f64>()));
        self.0 = rest;
        &cast_slice(items)[..count]
    }

    pub fn text(&mut self) -> TextColumn {
        let (lengths, mut text) =
            (self.list::<usize>(), str::from_utf8(self.list()).expect("text was written"));
        let values = Vec::from_iter(lengths.iter().map(|&length| {
            let value;
            (value, text) = text.split_at(length);
            value
        }));
        self.list::<u32>().iter().map(|&code| values.get(code as usize).copied()).collect()
    }

    /// Sparse rows get at least `min_columns`.
    pub fn features(&mut self, min_columns: usize) -> Result<Features<'a>> {
        let (shape, values) = (self.list::<usize>(), self.list());
        if shape[2] == 0 {
            let rows = ArrayView2::from_shape((shape[0], shape[1]), values);
            return Ok(rows.expect("all rows were written").into());
        }
        let (starts, columns) = (Indices::Usize(self.list()), Indices::Usize(self.list()));
        Ok(SparseView::new(shape[1].max(min_columns), starts, columns, Values::F64(values))?.into())
    }
}
