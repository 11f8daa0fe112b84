//! LIBSVM text: on each line a label, and `index:value` for the features that aren't zero.

mod block;

use std::ops::{Range, RangeInclusive};

use ndarray::Array2;
use rayon::prelude::*;
use widestreet::{Matrix, SparseMatrix};

use self::block::Block;
use super::error::{Error, Result};
use super::text::{Run, split_into_runs};
use super::{Table, TextColumn};

/// A file that gives at least one value in this many is read dense.
const DENSE_ENOUGH: usize = 10;

/// A parsed file of LIBSVM text.
#[derive(Debug)]
pub struct Libsvm {
    blocks: Vec<Block>,
}

impl Libsvm {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let parse = |run: Run| Block::parse(run.text, run.first_line);
        // Collected in two steps, so that the first error in the file wins on any thread.
        let blocks: Vec<_> = split_into_runs(text, 1).into_par_iter().map(parse).collect();
        let file = Self { blocks: blocks.into_iter().collect::<Result<_>>()? };
        if file.n_rows() == 0 { Err(Error::NoRows) } else { Ok(file) }
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.blocks.iter().map(|block| block.lines.len()).sum()
    }

    /// The indices, in increasing order, and the values of each row.
    pub fn rows(&self) -> impl Iterator<Item = (&[usize], &[f64])> {
        self.blocks.iter().flat_map(Block::rows)
    }

    /// From the smallest index to the largest, unless there are none.
    pub fn indices(&self) -> Option<RangeInclusive<usize>> {
        let ends =
            self.rows().filter_map(|(indices, _)| Some((*indices.first()?, *indices.last()?)));
        ends.reduce(|all, row| (all.0.min(row.0), all.1.max(row.1))).map(|(low, high)| low..=high)
    }

    /// The features with these `indices`, and the labels as the one text column. A row without a
    /// label has an empty one.
    pub fn read(&self, indices: Range<usize>) -> Table {
        let (mut labels, mut lines) = (TextColumn::default(), Vec::with_capacity(self.n_rows()));
        for block in &self.blocks {
            labels.append(&block.labels);
            lines.extend(&block.lines);
        }
        let n_entries = self.rows_within(&indices).map(|(indices, _)| indices.len()).sum::<usize>();
        let is_dense = n_entries * DENSE_ENOUGH >= lines.len().saturating_mul(indices.len());
        let features =
            if is_dense { self.to_dense(&indices) } else { self.to_sparse(&indices, n_entries) };
        Table { features, text: vec![labels], lines }
    }

    fn rows_within(&self, range: &Range<usize>) -> impl Iterator<Item = (&[usize], &[f64])> {
        self.rows().map(|(indices, values)| {
            let before = indices.iter().take_while(|&&index| index < range.start).count();
            let after =
                indices[before..].iter().rev().take_while(|&&index| index >= range.end).count();
            (&indices[before..indices.len() - after], &values[before..values.len() - after])
        })
    }

    fn to_dense(&self, range: &Range<usize>) -> Matrix {
        let mut dense = Array2::zeros((self.n_rows(), range.len()));
        for (mut row, (indices, values)) in dense.outer_iter_mut().zip(self.rows_within(range)) {
            indices.iter().zip(values).for_each(|(index, &value)| row[index - range.start] = value);
        }
        Matrix::Dense(dense)
    }

    fn to_sparse(&self, range: &Range<usize>, n_entries: usize) -> Matrix {
        let (mut columns, mut all_values) =
            (Vec::with_capacity(n_entries), Vec::with_capacity(n_entries));
        let mut row_starts = vec![0];
        for (indices, values) in self.rows_within(range) {
            columns.extend(indices.iter().map(|index| index - range.start));
            all_values.extend_from_slice(values);
            row_starts.push(columns.len());
        }
        let sparse = SparseMatrix::new(range.len(), row_starts, columns, all_values);
        Matrix::Sparse(sparse.expect("the indices lie in the range"))
    }
}
