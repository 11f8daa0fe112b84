//! Rows with their classes.

use rustc_hash::FxHashMap;

use crate::data::Sample;
use crate::{ClassWeight, Result};

/// The rows of the classes that have any weight, in the caller's order.
pub(super) struct Labelled<'a> {
    pub sample: Sample<'a>,
    /// In increasing order.
    pub labels: Vec<i64>,
    /// The factor on the weights of each class.
    pub factors: Vec<f64>,
    /// Each row's position among `labels`.
    pub classes: Vec<u32>,
}

impl<'a> Labelled<'a> {
    pub fn new(mut sample: Sample<'a>, y: &[i64], class_weight: &ClassWeight) -> Result<Self> {
        // Classes are first numbered as they appear.
        let (mut numbers, mut found) = (FxHashMap::default(), Vec::new());
        let number = |(&row, weight): (&usize, &f64)| {
            let number = *numbers.entry(y[row]).or_insert_with(|| {
                found.push((y[row], found.len(), 0.0));
                found.len() - 1
            });
            found[number].2 += weight;
            number as u32
        };
        let mut classes = Vec::from_iter(sample.rows.iter().zip(&sample.weights).map(number));
        found.sort_unstable_by_key(|&(label, ..)| label);
        let factors = class_weight.resolve(&mut found, |&(label, _, total)| (label, total))?;

        const LEFT_OUT: u32 = u32::MAX;
        let mut positions = vec![LEFT_OUT; numbers.len()];
        (0..).zip(&found).for_each(|(position, &(_, number, _))| positions[number] = position);
        classes.iter_mut().for_each(|class| *class = positions[*class as usize]);
        if found.len() < numbers.len() {
            let kept = Vec::from_iter((0..sample.len()).filter(|&i| classes[i] != LEFT_OUT));
            sample = sample.select(&kept);
            classes.retain(|&class| class != LEFT_OUT);
        }
        let labels = found.iter().map(|&(label, ..)| label).collect();
        Ok(Self { sample, labels, factors, classes })
    }

    /// A value for each row, from one for each class.
    pub fn by_row(&self, by_class: &[f64]) -> impl Iterator<Item = f64> {
        self.classes.iter().map(|&class| by_class[class as usize])
    }
}
