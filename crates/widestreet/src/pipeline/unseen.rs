//! Counting the categories that a model never saw.

use std::collections::BTreeMap;

use crate::prepare::Unseen;

/// The categories that a model never saw, over any number of batches and in bounded memory.
#[derive(Clone, Debug, Default)]
pub struct UnseenCategories(BTreeMap<usize, UnseenTally>);

/// Those of one column.
#[derive(Clone, Debug, Default)]
pub struct UnseenTally {
    /// How many rows have one.
    pub n_rows: usize,
    /// The first few.
    pub names: Vec<String>,
    /// Whether there are others.
    pub has_more: bool,
}

impl UnseenCategories {
    /// Adds those of one batch.
    pub fn add(&mut self, unseen: &[Unseen]) {
        const MAX_NAMES: usize = 8;
        for Unseen { column, categories } in unseen {
            let tally = self.0.entry(*column).or_default();
            for (name, n_rows) in categories {
                tally.n_rows += n_rows;
                match tally.names.contains(name) {
                    true => {}
                    false if tally.names.len() < MAX_NAMES => tally.names.push(name.clone()),
                    false => tally.has_more = true,
                }
            }
        }
    }

    /// Each column that has any, by its position among the pipeline's.
    pub fn columns(&self) -> impl Iterator<Item = (usize, &UnseenTally)> {
        self.0.iter().map(|(&column, tally)| (column, tally))
    }
}
