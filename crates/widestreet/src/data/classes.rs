//! Rows by their labels, and the weights of the classes.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Sample;
use crate::error::{Error, Result, check_not_negative};

/// The most classes that a model may have. Their pairs number two million.
pub const MAX_CLASSES: usize = 2000;

/// Factors on the weights of each class's rows.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum ClassWeight {
    /// 1 for all.
    #[default]
    Uniform,
    /// Those that give every class the same total weight.
    Balanced,
    /// By [label](super::Label); 1 for one that isn't listed. A class with the factor 0 is left out.
    Given(Vec<(i64, f64)>),
}

/// The rows that share a label. Rows without labels are one stratum, with the label 0.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Stratum {
    pub label: i64,
    pub count: usize,
    pub weight: f64,
}

impl ClassWeight {
    /// The factors that are given, by label.
    pub(crate) fn given(&self) -> Result<BTreeMap<i64, f64>> {
        let Self::Given(factors) = self else { return Ok(BTreeMap::new()) };
        factors.iter().try_for_each(|&(_, factor)| check_not_negative("a class weight", factor))?;
        Ok(factors.iter().copied().collect())
    }

    /// The labels whose factor is zero, in order.
    pub(crate) fn left_out(&self) -> Result<Vec<i64>> {
        let given = self.given()?.into_iter();
        Ok(given.filter(|&(_, factor)| factor == 0.0).map(|(label, _)| label).collect())
    }

    /// The factor of each of the classes that aren't left out. Refuses too few or too many.
    pub(crate) fn factors(&self, classes: &[Stratum]) -> Result<Vec<f64>> {
        match classes.len() {
            0 => return Err(Error::AllWeightsZero),
            1 => return Err(Error::OneClass),
            found => check_class_count(found)?,
        }
        let given = self.given()?;
        let mean = classes.iter().map(|class| class.weight).sum::<f64>() / classes.len() as f64;
        let factor = |class: &Stratum| match self {
            Self::Balanced => mean / class.weight,
            Self::Uniform | Self::Given(_) => given.get(&class.label).copied().unwrap_or(1.0),
        };
        Ok(classes.iter().map(factor).collect())
    }
}

impl Sample<'_> {
    /// Drops the rows whose label in `y` is one of the sorted `labels`.
    pub fn without_labels(self, y: &[i64], labels: &[i64]) -> Self {
        if labels.is_empty() {
            return self;
        }
        let is_kept = |&position: &usize| labels.binary_search(&y[self.rows[position]]).is_err();
        self.select(&Vec::from_iter((0..self.len()).filter(is_kept)))
    }

    /// The strata in the order of their labels, and the stratum of each row.
    pub fn stratify(&self, y: Option<&[i64]>) -> (Vec<Stratum>, Vec<u32>) {
        let Some(y) = y else {
            let all = Stratum { label: 0, count: self.len(), weight: self.weights.iter().sum() };
            return (vec![all], vec![0; self.len()]);
        };
        // Strata are first numbered as they appear.
        let (mut numbers, mut strata) = (FxHashMap::default(), Vec::new());
        let count_row = |(&row, weight): (&usize, &f64)| {
            let number = *numbers.entry(y[row]).or_insert_with(|| {
                strata.push(Stratum { label: y[row], ..Stratum::default() });
                strata.len() - 1
            });
            strata[number].count += 1;
            strata[number].weight += weight;
            number as u32
        };
        let mut of_rows = Vec::from_iter(self.rows.iter().zip(&self.weights).map(count_row));
        strata.sort_unstable_by_key(|stratum| stratum.label);
        let mut ranks = vec![0; strata.len()];
        (0..).zip(&strata).for_each(|(rank, stratum)| ranks[numbers[&stratum.label]] = rank);
        of_rows.iter_mut().for_each(|number| *number = ranks[*number as usize]);
        (strata, of_rows)
    }
}

pub(crate) fn check_class_count(found: usize) -> Result<()> {
    if found > MAX_CLASSES {
        Err(Error::TooManyClasses { found, limit: MAX_CLASSES })
    } else {
        Ok(())
    }
}

/// The position of the largest value, the first of them in a tie.
pub(crate) fn first_largest<T: PartialOrd>(values: impl Iterator<Item = T>) -> usize {
    values
        .enumerate()
        .reduce(|best, next| if next.1 > best.1 { next } else { best })
        .map_or(0, |best| best.0)
}
