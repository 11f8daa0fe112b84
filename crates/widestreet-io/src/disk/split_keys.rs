//! Dividing rows that are never all at hand.
//!
//! Each row has a *key*: its time, or else a hash of its group or of its features. A part of a split
//! is a range of keys, so it takes whole groups and all copies of a row. A row that may repeat by
//! nature has a key of its own. The ranges are cut where a sample of the keys has the right shares.

use std::f64::consts::GOLDEN_RATIO;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use widestreet::Error;
use widestreet::select::NaturalRepeats;

use crate::dataset::FileRows;

const SAMPLED_KEYS: usize = 1 << 15;

/// A sample of the keys of the rows that have any weight.
pub(super) struct SplitKeys {
    seed: u64,
    /// What different keys stand for, for a message.
    noun: &'static str,
    /// The rows whose draw is below this are in the sample.
    share: f64,
    /// The draw and the key of each.
    sample: Vec<(f64, f64)>,
}

/// A number in [0, 1) for each line of a file. Any stretch of lines has them evenly spread.
pub(super) fn draw(line: usize) -> f64 {
    (line as f64 * GOLDEN_RATIO).fract()
}

impl SplitKeys {
    pub fn new(seed: u64) -> Self {
        Self { seed, noun: "rows", share: 1.0, sample: Vec::new() }
    }

    /// Gives the key of each row of a `batch`.
    pub fn add(&mut self, batch: &FileRows, repeats: &NaturalRepeats) -> Vec<f64> {
        let (hasher, seed) = (BuildHasherDefault::<DefaultHasher>::new(), self.seed);
        let hash =
            |group: &usize| (hasher.hash_one((group, seed)) >> 11) as f64 / (1u64 << 53) as f64;
        let (data, lines) = (&batch.dataset, &batch.origin.lines);
        let keys: Vec<f64>;
        (self.noun, keys) = match (&data.times, &data.groups) {
            (Some(times), _) => ("different times", times.clone()),
            (_, Some(groups)) => ("groups", groups.iter().map(hash).collect()),
            _ => {
                let key = |(row, row_hash)| match repeats.includes(&data.table, row) {
                    true => hash(&lines[row]),
                    false => row_hash,
                };
                let row_hashes = data.table.row_hashes(seed);
                ("different rows", row_hashes.into_iter().enumerate().map(key).collect())
            }
        };
        for (row, (&key, &line)) in keys.iter().zip(lines).enumerate() {
            if draw(line) < self.share && data.weights.as_ref().is_none_or(|all| all[row] != 0.0) {
                self.sample.push((draw(line), key));
            }
            if self.sample.len() == SAMPLED_KEYS {
                self.share /= 2.0;
                self.sample.retain(|&(draw, _)| draw < self.share);
            }
        }
        keys
    }

    /// Where each part starts, and where the last one ends. They have about these `shares` of the
    /// rows, and none is empty.
    pub fn cuts(&self, shares: &[f64]) -> Result<Vec<f64>, Error> {
        let mut keys = Vec::from_iter(self.sample.iter().map(|&(_, key)| key));
        keys.sort_unstable_by(f64::total_cmp);
        let mut distinct = keys.clone();
        distinct.dedup();
        let (found, parts) = (distinct.len(), shares.len());
        if found < parts {
            return Err(Error::TooFewToSplit { what: self.noun, found, parts });
        }
        let (mut cuts, mut below, mut start) = (vec![f64::NEG_INFINITY], 0.0, 0);
        for part in 1..parts {
            below += shares[part - 1];
            let wanted = keys[((below * keys.len() as f64).round() as usize).min(keys.len() - 1)];
            let position = distinct.partition_point(|&key| key < wanted);
            start = position.clamp(start + 1, found - (parts - part));
            cuts.push(distinct[start]);
        }
        cuts.push(f64::INFINITY);
        Ok(cuts)
    }

    /// The share of the rows whose key is at least this.
    pub fn share_from(&self, start: f64) -> f64 {
        self.sample.iter().filter(|&&(_, key)| key >= start).count() as f64
            / self.sample.len() as f64
    }
}
