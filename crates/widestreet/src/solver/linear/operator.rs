//! The rows of a problem as a matrix that need not be stored.

use fearless_simd::Level;

use super::design::{Design, RowTerm};
use super::tuning::{BLOCK_WORK, MAX_BLOCK_ROWS, MAX_PARTS, MIN_BLOCK_ROWS};
use crate::data::add_scaled;
use crate::error::Result;
use crate::runtime::Job;

/// Rows that each have a cost, and end with a constant. A *point* holds the weights of each
/// function in turn, each followed by the constant's.
pub(crate) trait Operator: Sync {
    fn costs(&self) -> &[f64];

    /// The number of features, and one for the constant.
    fn dim(&self) -> usize;

    fn level(&self) -> Level;

    /// The multiply-adds of the kernel tile that take as long as reading one row.
    fn row_work(&self) -> f64;

    /// The value of each function of `point` at consecutive rows from `first`.
    fn evaluate(&self, first: usize, point: &[f64], values: &mut [f64]) -> Result<()>;

    /// Adds Σ factor·x to `sum`.
    fn add_rows(&self, terms: &[RowTerm], sum: &mut [f64]) -> Result<()>;

    /// Writes z·√factor for each term, where z is its row less its constant times `centre`.
    fn gather(&self, terms: &[RowTerm], centre: &[f64], out: &mut [f64]) -> Result<()>;

    /// The rows themselves, if they are stored.
    fn stored(&self) -> Option<&Design<'_>>;

    /// The rows that one thread takes at a time. Their residuals and duals fit in the first-level
    /// cache.
    fn block_length(&self) -> usize {
        ((BLOCK_WORK / self.row_work()) as usize).clamp(MIN_BLOCK_ROWS, MAX_BLOCK_ROWS)
    }

    fn n_rows(&self) -> usize {
        self.costs().len()
    }

    /// Every row with its cost.
    fn terms(&self) -> Vec<RowTerm> {
        (0..).zip(self.costs().iter().copied()).collect()
    }
}

/// The length of the parts of `count` items, each worth `work`, that add to a sum of this
/// `length`. It doesn't depend on the threads.
pub(super) fn part_length(count: usize, length: usize, work: f64) -> usize {
    // A part must be worth its accumulator.
    let least = ((1e6 + 200.0 * length as f64) / work).ceil() as usize;
    count.div_ceil(1 << (count / least).clamp(1, MAX_PARTS).ilog2()).max(1)
}

/// Lets `add` add parts of `items`, each of which is worth `work`, to `sum`.
pub(super) fn add_parts<T: Sync>(
    items: &[T],
    sum: &mut [f64],
    work: f64,
    job: &Job,
    add: &Adder<T>,
) -> Result<()> {
    let (length, mut first) = (sum.len(), Some(&mut *sum));
    let parts = items.chunks(part_length(items.len(), length, work));
    let parts = parts.map(|part| (part, first.take()));
    let others = job.map(parts, work * items.len() as f64, |(part, sum)| {
        let mut own = vec![0.0; if sum.is_some() { 0 } else { length }];
        add(part, sum.unwrap_or(&mut own))?;
        Ok(own)
    })?;
    others.iter().for_each(|own| add_scaled(sum, 1.0, own));
    Ok(())
}

type Adder<'a, T> = dyn Fn(&[T], &mut [f64]) -> Result<()> + Sync + 'a;
