//! The classes of a kernel classifier, and how they pair up.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Sigmoid;
use crate::data::Sample;
use crate::error::require;
use crate::{ClassWeight, MAX_CLASSES, Result};

/// What a classifier knows of its classes. Each field has one entry for each class, in order.
#[derive(Clone, Debug, PartialEq)]
pub struct Classes {
    /// In increasing order. A class without weight is absent.
    pub labels: Vec<i64>,
    /// How many support vectors each has.
    pub support_counts: Vec<usize>,
    /// The factors that the [`ClassWeight`] came to.
    pub weights: Vec<f64>,
    /// In a calibrated classifier, one for each *pair* of classes.
    pub sigmoids: Option<Vec<Sigmoid>>,
    /// In a model that came from LIBSVM or scikit-learn, the classes' positions in the order in
    /// which it listed them. It then predicts as it did there: with tied votes going to the first
    /// in this order, and with probabilities coupled to LIBSVM's tolerance.
    pub libsvm_order: Option<Vec<usize>>,
    /// Whether it answers the likeliest class, and not the one with most votes. Only calibrated
    /// models from files of format version 1 do.
    pub answers_likeliest: bool,
}

impl Classes {
    pub(super) fn check(&self) -> Result<()> {
        let k = self.labels.len();
        require((2..=MAX_CLASSES).contains(&k), "it has too few or too many classes")?;
        require(
            self.weights.iter().any(|&weight| weight > 0.0),
            "none of its classes has a weight",
        )?;
        require(self.labels.is_sorted_by(|a, b| a < b), "its labels are out of order")?;
        require(
            [self.support_counts.len(), self.weights.len()] == [k; 2],
            "its classes' counts or weights are missing",
        )?;
        let has_each = |order: &Vec<usize>| order.len() == k && (0..k).all(|i| order.contains(&i));
        require(self.libsvm_order.as_ref().is_none_or(has_each), "its class order is invalid")?;
        let sound = |sigmoids: &Vec<Sigmoid>| {
            sigmoids.len() == k * (k - 1) / 2
                && sigmoids.iter().all(|s| s.slope.is_finite() && s.offset.is_finite())
        };
        require(!self.answers_likeliest || self.sigmoids.is_some(), "it has no likeliest class")?;
        require(self.sigmoids.as_ref().is_none_or(sound), "its calibration is invalid")
    }
}

/// A sample sorted by class.
pub(crate) struct Grouped<'a> {
    pub sample: Sample<'a>,
    pub labels: Vec<i64>,
    pub weights: Vec<f64>,
    /// The sum of each class's sample weights.
    pub totals: Vec<f64>,
    /// Where each class lies in the sample.
    pub ranges: Vec<Range<usize>>,
}

impl<'a> Grouped<'a> {
    pub fn new(sample: &Sample<'a>, y: &[i64], class_weight: &ClassWeight) -> Result<Self> {
        let mut members = FxHashMap::<i64, Vec<usize>>::default();
        for (position, &row) in sample.rows.iter().enumerate() {
            members.entry(y[row]).or_default().push(position);
        }
        let mut classes = Vec::from_iter(members);
        classes.sort_unstable_by_key(|&(label, _)| label);
        let total = |class: &[usize]| class.iter().map(|&i| sample.weights[i]).sum();
        let weights =
            class_weight.resolve(&mut classes, |(label, class)| (*label, total(class)))?;
        let (labels, members): (Vec<i64>, Vec<Vec<usize>>) = classes.into_iter().unzip();
        let totals = members.iter().map(|class| total(class)).collect();
        let ranges = ranges(&members.iter().map(Vec::len).collect::<Vec<_>>());
        Ok(Self { sample: sample.select(&members.concat()), labels, weights, totals, ranges })
    }

    /// The class weights of a pair of classes.
    pub fn factors(&self, (first, second): (usize, usize)) -> [f64; 2] {
        [self.weights[first], self.weights[second]]
    }

    /// The largest ν for a pair of classes whose weights are multiplied by `factors`.
    pub fn largest_nu(&self, (first, second): (usize, usize), factors: [f64; 2]) -> f64 {
        let (first, second) = (factors[0] * self.totals[first], factors[1] * self.totals[second]);
        2.0 * first.min(second) / (first + second)
    }
}

/// Consecutive ranges of these lengths.
pub(crate) fn ranges(lengths: &[usize]) -> Vec<Range<usize>> {
    let mut end = 0usize;
    lengths
        .iter()
        .map(|&length| {
            end..{
                end = end.saturating_add(length);
                end
            }
        })
        .collect()
}

/// The pairs of `k` classes, in the order of a kernel classifier's decision functions:
/// (0, 1), (0, 2), …, (k − 2, k − 1).
pub fn pairs(k: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..k).flat_map(move |first| (first + 1..k).map(move |second| (first, second)))
}

/// The position of a pair among [`pairs`].
pub(super) fn pair_index(first: usize, second: usize, k: usize) -> usize {
    first * (2 * k - first - 1) / 2 + second - first - 1
}
