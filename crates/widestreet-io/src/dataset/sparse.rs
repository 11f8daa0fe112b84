//! How rows of LIBSVM text become a dataset.

use std::mem::take;
use std::ops::RangeInclusive;

use widestreet::pipeline::{Dataset, Schema};
use widestreet::{Matrix, SparseMatrix};

use super::error::{Error, Fault, Result, count};
use super::inputs::Inputs;
use super::rows::{FileRows, RowOrigin};
use crate::table::LibsvmRows;

pub(super) struct SparsePlan {
    /// The index of the first feature. Unless it is given, the first batch settles it.
    first: Option<usize>,
    /// The model's number of features, unless the file is to train one.
    n_features: Option<usize>,
    is_precomputed: bool,
    is_imported: bool,
    /// How many values so far lay outside the model's features.
    n_outside: usize,
}

impl SparsePlan {
    pub fn for_training(first: Option<usize>, is_precomputed: bool) -> Self {
        Self { first, n_features: None, is_precomputed, is_imported: false, n_outside: 0 }
    }

    pub fn for_model(first: Option<usize>, inputs: &Inputs) -> Self {
        Self {
            first: first.or(inputs.schema.first_index),
            n_features: Some(inputs.n_features()),
            is_precomputed: inputs.is_precomputed,
            is_imported: inputs.is_imported,
            n_outside: 0,
        }
    }

    /// The `rows` are `is_whole` if the file has no others.
    pub fn assemble(&mut self, mut rows: LibsvmRows, is_whole: bool) -> Result<FileRows> {
        let lines = take(&mut rows.lines);
        let labels = Some(take(&mut rows.labels))
            .filter(|labels| self.n_features.is_none() || labels.values().len() > 0);
        let features = match self.n_features {
            Some(n_features) => self.model_features(rows, n_features)?,
            None => self.training_features(rows, &lines, is_whole)?,
        };
        let schema = Schema { first_index: self.first, ..Schema::default() };
        let dataset = Dataset { schema, ..Dataset::new(features.into()) };
        let origin = RowOrigin { lines, has_lines: true, ..RowOrigin::default() };
        Ok(FileRows { dataset, target_cells: labels, copied: Vec::new(), origin })
    }

    /// How many values have lain outside the model's indices, if any, and what those are.
    pub fn outside(&self) -> Option<(usize, RangeInclusive<usize>)> {
        let (first, n_features) = self.first.zip(self.n_features).filter(|_| self.n_outside > 0)?;
        Some((self.n_outside, first..=first + (n_features - 1)))
    }

    fn training_features(
        &mut self,
        rows: LibsvmRows,
        lines: &[usize],
        is_whole: bool,
    ) -> Result<Matrix> {
        let indices = rows
            .indices()
            .or((!is_whole).then_some(1..=1))
            .ok_or_else(|| Error::invalid("it has no features"))?;
        let (lowest, mut end) = (usize::min(*indices.start(), 1), indices.end() + 1);
        let first = self.first.get_or_insert(lowest);
        if *first > lowest {
            return Err(Fault::IndexZero.into());
        } else if self.is_precomputed && *first == 0 && end == rows.n_rows() + 1 {
            check_serial_numbers(&rows, lines)?;
            *first = 1;
        } else if self.is_precomputed {
            end = end.max(*first + rows.n_rows());
        }
        Ok(match is_whole {
            true => rows.into_matrix(*first..end),
            false => Matrix::Sparse(rows.into_sparse(*first..end)),
        })
    }

    fn model_features(&mut self, rows: LibsvmRows, n_features: usize) -> Result<Matrix> {
        let (lowest, highest) = rows.indices().map_or((1, 0), |indices| indices.into_inner());
        // A precomputed kernel's index 0 may hold serial numbers, so the highest index decides.
        let shown = match (lowest, highest) {
            _ if highest == n_features && (self.is_precomputed || lowest > 0) => Some(1),
            (0, _) => Some(0),
            _ if highest > n_features || highest == 0 => Some(1),
            _ => None,
        };
        let first =
            self.first.or(shown).ok_or(Fault::UnclearIndices { lowest, highest, n_features })?;
        self.first = Some(first);
        let known = first..first.saturating_add(n_features);
        if self.is_precomputed && !self.is_imported && highest >= known.end {
            let trained = count(n_features, "row");
            return Err(Error::invalid(format!(
                "it has index {highest}, but the model was trained on {trained}"
            )));
        }
        if self.is_precomputed || (lowest >= known.start && highest < known.end) {
            return Ok(rows.into_matrix(known));
        }
        let indices = rows.rows().flat_map(|(indices, _)| indices);
        self.n_outside += indices.filter(|index| !known.contains(index)).count();
        // The pipeline takes extra columns at the end, so an index 0 that it lacks goes there.
        let end = known.end.max(highest + 1);
        let all = rows.into_sparse(0..end);
        let column = |&index: &usize| index.checked_sub(first).unwrap_or(end - 1);
        let columns = all.columns().iter().map(column).collect();
        Ok(Matrix::Sparse(SparseMatrix::new(
            end,
            all.row_starts().into(),
            columns,
            all.values().into(),
        )?))
    }
}

fn check_serial_numbers(rows: &LibsvmRows, lines: &[usize]) -> Result<()> {
    for ((indices, values), (serial, line)) in rows.rows().zip((1u32..).zip(lines)) {
        if (indices.first(), values.first()) != (Some(&0), Some(&f64::from(serial))) {
            return Err(Error::invalid(format!(
                "line {line} must start with its serial number, 0:{serial}"
            )));
        }
    }
    Ok(())
}
