//! The rows of a problem as a matrix that need not be stored.

use fearless_simd::Level;

use super::Design;
use super::design::Term;
use crate::Result;
use crate::data::add_scaled;
use crate::runtime::Job;

/// A sum over rows is split into at most this many parts, each with its own accumulator.
const MAX_PARTS: usize = 16;

/// Rows that each have a cost, and end with a constant. A *point* holds the weights of each
/// function in turn, each followed by the constant's.
pub(crate) trait Operator: Sync {
    fn costs(&self) -> &[f64];

    /// The number of features, and one for the constant.
    fn span(&self) -> usize;

    fn level(&self) -> Level;

    /// The multiply-adds of the kernel tile that take as long as reading one row.
    fn row_work(&self) -> f64;

    /// The value of each function of `point` at consecutive rows from `first`.
    fn evaluate(&self, first: usize, point: &[f64], values: &mut [f64]) -> Result<()>;

    /// Σ factor·x
    fn combine(&self, terms: &[Term], job: &Job) -> Result<Vec<f64>>;

    /// The lower triangle of Σ factor·zzᵀ, column by column, where z is a row less its constant
    /// times `centre`. No factor is negative.
    fn gram(&self, terms: &[Term], centre: &[f64], job: &Job) -> Result<Vec<f64>>;

    /// The rows themselves, which conjugate gradients read one at a time.
    fn stored(&self) -> Result<&Design<'_>>;

    fn n_rows(&self) -> usize {
        self.costs().len()
    }

    /// Every row with its cost.
    fn terms(&self) -> Vec<Term> {
        (0..).zip(self.costs().iter().copied()).collect()
    }
}

/// Adds up the vectors of this `length` that `add` makes of parts of `items`, each of which is
/// worth `work`. The parts don't depend on the threads.
pub(super) fn sum_parts<T: Sync>(
    items: &[T],
    length: usize,
    work: f64,
    job: &Job,
    add: &Adder<T>,
) -> Result<Vec<f64>> {
    // A part must be worth its accumulator.
    let least = ((1e6 + 200.0 * length as f64) / work).ceil() as usize;
    let n_parts = 1 << (items.len() / least).clamp(1, MAX_PARTS).ilog2();
    let parts = items.chunks(items.len().div_ceil(n_parts).max(1));
    let sums = job.map(parts, work * items.len() as f64, |part| {
        let mut sum = vec![0.0; length];
        add(part, &mut sum).map(|()| sum)
    })?;
    let total = sums.into_iter().reduce(|mut total, sum| {
        add_scaled(&mut total, 1.0, &sum);
        total
    });
    Ok(total.unwrap_or_else(|| vec![0.0; length]))
}

type Adder<'a, T> = dyn Fn(&[T], &mut [f64]) -> Result<()> + Sync + 'a;
