//! Which columns of the data go where.
//!
//! The *head* is a dense block that the SIMD tile multiplies. The *tail* holds the rare columns
//! of sparse data, which meet through an inverted index. Dense data is all head.

use rustc_hash::FxHashMap;

use crate::runtime::Job;
use crate::{Features, Result};

/// A tail column costs one scalar update for each pair of rows that both have it, and a head
/// column a small part of one for every pair. They break even at about this density.
const HEAD_DENSITY: f64 = 0.125;
/// Multiply-adds of the tile that take as long as one update of the tail.
const TAIL_UPDATE_COST: f64 = 1.0 / (HEAD_DENSITY * HEAD_DENSITY);
/// The same for finding a tail column's points, which mispredicts a branch or misses the cache.
const TAIL_LOOKUP_COST: f64 = 250.0;
/// The most columns that go to the head because of their magnitude alone.
const MAX_HUGE_COLUMNS: usize = 64;
/// The centre is found from this many rows, a power of three.
const CENTRE_SAMPLE: usize = 27;

pub(super) struct Layout {
    /// The place of each sparse column that occurs: below `width` in the head, and from there on
    /// in the tail. `None` if each column is its own place.
    places: Option<FxHashMap<usize, u32>>,
    /// The number of head columns.
    pub width: usize,
    pub tail_width: usize,
    /// The mean number of tail entries in a row.
    pub tail_size: f64,
    /// The mean number of tail columns that two rows share.
    pub tail_overlap: f64,
}

/// An entry of a point's tail, or of a tail column's list of points.
#[derive(Clone, Copy, Default)]
pub(super) struct Entry<T> {
    pub index: u32,
    pub value: T,
}

impl Layout {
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
        let mut census = FxHashMap::<usize, (u32, f32)>::default();
        for (position, &row) in rows.iter().enumerate() {
            if position % 256 == 0 {
                job.checkpoint()?;
            }
            features.for_each_nonzero(row, |column, value| {
                let (count, largest) = census.entry(column).or_default();
                (*count, *largest) = (*count + 1, largest.max(value.abs() as f32));
            });
        }
        let mut columns: Vec<_> = census.into_iter().collect();
        columns.sort_unstable_by_key(|&(column, _)| column);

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
        layout.places =
            Some(head.iter().chain(&tail).map(|&(column, _)| column).zip(0..).collect());
        Ok(layout)
    }

    /// Whether rows are mostly tail, as those of text are.
    pub fn has_long_tails(&self) -> bool {
        self.tail_size > 16.0
    }

    /// The multiply-adds that the tails' part of a sum is worth.
    pub fn tail_cost(&self) -> f64 {
        TAIL_UPDATE_COST * self.tail_overlap
    }

    /// The multiply-adds that looking up one point's tail is worth, however few points it meets.
    pub fn overhead(&self) -> f64 {
        TAIL_LOOKUP_COST * self.tail_size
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
        features.for_each_nonzero(row, |column, value| match places.get(&column) {
            Some(&place) if (place as usize) < self.width => scratch[place as usize] = value,
            place => rest(place.map(|place| place - self.width as u32), value),
        });
        scratch
    }

    /// A point in the midst of the heads of `rows`: medians of medians, so that outliers don't drag
    /// it away, and a column that mostly has one value becomes mostly zero.
    pub fn centre(&self, features: &Features, rows: &[usize]) -> Vec<f64> {
        if rows.is_empty() {
            return vec![0.0; self.width];
        }
        let sample: [_; CENTRE_SAMPLE] =
            std::array::from_fn(|position| rows[position * rows.len() / CENTRE_SAMPLE]);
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
