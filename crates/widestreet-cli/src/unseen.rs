//! The warning of categories that a model never saw.

use std::collections::BTreeMap;

use widestreet::prepare::Unseen;

use crate::console::{count, list, warn};
use crate::data::Dataset;

const SHOWN: usize = 8;

/// Gathers them over any number of batches, in bounded memory.
#[derive(Default)]
pub struct UnseenCategories(BTreeMap<usize, Tally>);

#[derive(Default)]
struct Tally {
    column: String,
    n_rows: usize,
    /// The first few, and one more to show that there are more.
    names: Vec<String>,
}

impl UnseenCategories {
    pub fn add(&mut self, unseen: &[Unseen], data: &Dataset) -> &Self {
        for Unseen { column, categories } in unseen {
            let start = || Tally { column: data.feature_name(*column), ..Tally::default() };
            let Tally { n_rows, names, .. } = self.0.entry(*column).or_insert_with(start);
            for (name, rows) in categories {
                *n_rows += rows;
                if names.len() <= SHOWN && !names.contains(name) {
                    names.push(name.clone());
                }
            }
        }
        self
    }

    pub fn warn(&self) {
        for Tally { column, n_rows, names } in self.0.values() {
            let (rows, shown) = (count(*n_rows, "row"), list(names.iter().take(SHOWN)));
            let more = if names.len() > SHOWN { " and more" } else { "" };
            warn(format!(
                "{column} has categories that the model never saw, in {rows}: {shown}{more}"
            ));
        }
    }
}
