//! Which columns of the data go where.
//!
//! The *head* is a dense block that the SIMD tile multiplies. The *tail* holds the rare columns
//! of sparse data, which meet through an inverted index. Dense data is all head.

use std::num::NonZeroU32;

use super::column_map::ColumnMap;
use super::tuning::{CENTRE_SAMPLE, HEAD_DENSITY, LONG_TAIL, MAX_HUGE_COLUMNS, TINY_CENTRE_SAMPLE};
use crate::data::Features;
use crate::error::Result;
use crate::kernel::tuning::MAX_TINY_ROWS;
use crate::runtime::Job;

pub(super) struct ColumnLayout {
    /// The place of each sparse column that occurs, from 1: up to `width` in the head, and after
    /// that in the tail. `None` if each column is its own place.
    places: Option<ColumnMap<Option<NonZeroU32>>>,
    /// The number of head columns.
    pub width: usize,
    pub tail_width: usize,
    /// The mean number of tail entries in a row.
    pub tail_size: f64,
    /// The mean number of tail columns that two rows share.
    pub tail_overlap: f64,
}

/// An entry of a point's tail.
#[derive(Clone, Copy, Default)]
pub(super) struct TailEntry<T> {
    pub index: u32,
    pub value: T,
}

impl ColumnLayout {
    /// The layout for `rows`. A sparse column with a value beyond `huge` goes to the head, where
    /// differences can be taken without cancellation.
    pub fn new(features: &Features, rows: &[usize], huge: f64, job: &Job) -> Result<Self> {
        let mut layout = Self {
            places: None,
            width: features.n_columns(),
            tail_width: 0,
            tail_size: 0.0,
            tail_overlap: 0.0,
        };
        if !features.is_sparse() {
            return Ok(layout);
        }
        let (n_columns, n_values) = (features.n_columns(), rows.len() * features.row_size());
        let mut census = ColumnMap::<(u32, f32)>::new(n_columns, n_values);
        for (position, &row) in rows.iter().enumerate() {
            if position % 256 == 0 {
                job.checkpoint()?;
            }
            features.for_each_nonzero(row, |column, value| {
                let (count, largest) = census.entry(column);
                (*count, *largest) = (*count + 1, largest.max(value.abs() as f32));
            });
        }
        let columns = census.into_entries();

        job.checkpoint()?;
        let density = |count: u32| f64::from(count) / rows.len() as f64;
        let mut huge_columns = 0;
        let (head, tail): (Vec<_>, Vec<_>) =
            columns.into_iter().partition(|&(_, (count, largest))| {
                density(count) >= HEAD_DENSITY || {
                    huge_columns += usize::from(f64::from(largest) > huge);
                    f64::from(largest) > huge && huge_columns <= MAX_HUGE_COLUMNS
                }
            });
        (layout.width, layout.tail_width) = (head.len(), tail.len());
        for &(_, (count, _)) in &tail {
            layout.tail_size += density(count);
            layout.tail_overlap += density(count).powi(2);
        }
        let mut places = ColumnMap::new(n_columns, n_values);
        for (&(column, _), place) in head.iter().chain(&tail).zip(1..) {
            *places.entry(column) = NonZeroU32::new(place);
        }
        layout.places = Some(places);
        Ok(layout)
    }

    /// Whether rows are mostly tail, as those of text are.
    pub fn has_long_tails(&self) -> bool {
        self.tail_size > LONG_TAIL
    }

    /// Returns the head of `row`, and passes each other value to `rest` with its tail column, or
    /// with `None` if the layout has never seen its column.
    #[inline(always)]
    pub fn split<'s>(
        &self,
        features: &'s Features,
        row: usize,
        scratch: &'s mut Vec<f64>,
        mut rest: impl FnMut(Option<u32>, f64),
    ) -> &'s [f64] {
        let Some(places) = &self.places else { return features.dense_row(row, scratch) };
        scratch.clear();
        scratch.resize(self.width, 0.0);
        features.for_each_nonzero(row, |column, value| {
            match places.get(column).map(|place| place.get() - 1) {
                Some(place) if (place as usize) < self.width => scratch[place as usize] = value,
                place => rest(place.map(|place| place - self.width as u32), value),
            }
        });
        scratch
    }

    /// A point in the midst of the heads of `rows`: medians of medians, so that outliers don't drag
    /// it away, and a column that mostly has one value becomes mostly zero.
    pub fn centre(&self, features: &Features, rows: &[usize]) -> Vec<f64> {
        if rows.is_empty() {
            return vec![0.0; self.width];
        }
        let count = if rows.len() > MAX_TINY_ROWS { CENTRE_SAMPLE } else { TINY_CENTRE_SAMPLE };
        let sample = Vec::from_iter((0..count).map(|at| rows[at * rows.len() / count]));
        self.median(features, &sample)
    }

    fn median(&self, features: &Features, rows: &[usize]) -> Vec<f64> {
        let thirds: [_; 3] =
            std::array::from_fn(|at| &rows[at * rows.len() / 3..][..rows.len() / 3]);
        let mut scratch = [(); 3].map(|()| Vec::new());
        let mut parts = thirds.iter().zip(&mut scratch).map(|(&rows, scratch)| match rows {
            &[row] => self.split(features, row, scratch, |_, _| {}),
            _ => {
                *scratch = self.median(features, rows);
                scratch
            }
        });
        let [a, b, c] = [(); 3].map(|()| parts.next().expect("there are three"));
        a.iter().zip(b).zip(c).map(|((&a, &b), &c)| a.min(b).max(a.max(b).min(c))).collect()
    }
}
