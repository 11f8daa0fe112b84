//! Which classes a classifier takes for which.

use rustc_hash::FxHashMap;

use super::{check_rows, weight_of};
use crate::error::Result;

/// The weight of the rows of each actual class that got each predicted one. A class is named by
/// its position in [`labels`](Self::labels), and a share of nothing counts as 0.
///
/// ```
/// use widestreet::select::Confusion;
///
/// let confusion = Confusion::new(&[0, 0, 0, 7], &[0, 0, 7, 7], None)?;
/// assert_eq!(confusion.accuracy(), 0.75);
/// assert_eq!((confusion.precision(1), confusion.recall(1)), (0.5, 1.0));
/// # Ok::<(), widestreet::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Confusion {
    labels: Vec<i64>,
    cells: FxHashMap<(usize, usize), f64>,
    actual: Vec<f64>,
    predicted: Vec<f64>,
}

fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

impl Confusion {
    /// Counts the rows, each with its weight or else 1.
    pub fn new(actual: &[i64], predicted: &[i64], weights: Option<&[f64]>) -> Result<Self> {
        check_rows(actual.len(), predicted.len(), weights)?;
        let mut labels = [actual, predicted].concat();
        labels.sort_unstable();
        labels.dedup();
        let zeros = vec![0.0; labels.len()];
        let mut counts =
            Self { labels, cells: FxHashMap::default(), actual: zeros.clone(), predicted: zeros };
        for (row, (actual, predicted)) in actual.iter().zip(predicted).enumerate() {
            let class = |label| counts.labels.partition_point(|other| other < label);
            let (cell, weight) = ((class(actual), class(predicted)), weight_of(weights, row));
            *counts.cells.entry(cell).or_default() += weight;
            counts.actual[cell.0] += weight;
            counts.predicted[cell.1] += weight;
        }
        Ok(counts)
    }

    /// The labels that occur, as actual or as predicted, in increasing order.
    pub fn labels(&self) -> &[i64] {
        &self.labels
    }

    /// The position of `label`, if it occurs.
    pub fn class(&self, label: i64) -> Option<usize> {
        self.labels.binary_search(&label).ok()
    }

    /// The weight of the rows of the class `actual` that were taken for `predicted`.
    pub fn count(&self, actual: usize, predicted: usize) -> f64 {
        self.cells.get(&(actual, predicted)).copied().unwrap_or(0.0)
    }

    /// The weight of the rows that are of `class`.
    pub fn support(&self, class: usize) -> f64 {
        self.actual[class]
    }

    /// The weight of all rows.
    pub fn total(&self) -> f64 {
        self.actual.iter().sum()
    }

    /// The share of all rows that are right.
    pub fn accuracy(&self) -> f64 {
        share((0..self.labels.len()).map(|class| self.count(class, class)).sum(), self.total())
    }

    /// The mean recall of the classes that have rows.
    pub fn balanced_accuracy(&self) -> f64 {
        self.mean(|class| self.recall(class), |class| f64::from(self.actual[class] > 0.0))
    }

    /// The share of the rows taken for `class` that are of it.
    pub fn precision(&self, class: usize) -> f64 {
        share(self.count(class, class), self.predicted[class])
    }

    /// The share of the rows of `class` that were taken for it.
    pub fn recall(&self, class: usize) -> f64 {
        share(self.count(class, class), self.actual[class])
    }

    /// The harmonic mean of precision and recall.
    pub fn f1(&self, class: usize) -> f64 {
        share(2.0 * self.count(class, class), self.actual[class] + self.predicted[class])
    }

    /// The plain mean of the classes' F1.
    pub fn macro_f1(&self) -> f64 {
        self.mean(|class| self.f1(class), |_| 1.0)
    }

    fn mean(&self, value: impl Fn(usize) -> f64, weight: impl Fn(usize) -> f64) -> f64 {
        let classes = 0..self.labels.len();
        let sum = classes.clone().map(|class| weight(class) * value(class)).sum();
        share(sum, classes.map(weight).sum())
    }
}
