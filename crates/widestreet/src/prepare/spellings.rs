//! Labels whose spelling leaves their meaning open: `NA` among words, `-999`, and `yes` beside `Yes`.

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::error::{DataError, TargetFault};
use super::sentinels::codes_that_stand_out;
use crate::data::{TextColumn, finite_number, is_missing};

/// What becomes of labels that differ only in letter case or in a final point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LookAlikes {
    /// They are one class, with the first spelling.
    Merge,
    /// They are separate classes.
    Keep,
}

/// What the user has said about the labels' spellings.
#[derive(Clone, Debug, Default)]
pub struct LabelRules {
    /// Labels that are classes, though they usually mark a missing value.
    pub kept: Vec<String>,
    /// Without this, labels that look alike are an error.
    pub look_alikes: Option<LookAlikes>,
}

/// The first spelling of each label, over all batches of a table.
#[derive(Clone, Debug, Default)]
pub struct FirstSpellings(FxHashMap<String, String>);

impl LabelRules {
    fn is_kept(&self, cell: &str) -> bool {
        self.kept.iter().any(|label| label == cell)
    }

    fn is_label(&self, cell: &str) -> bool {
        !is_missing(cell) || self.is_kept(cell)
    }

    /// The rows of the target's `cells` that have a label. A code such as `-999` is none, unless
    /// it blends in with other targets.
    pub fn labelled_rows(&self, cells: &TextColumn) -> Vec<usize> {
        let is_label =
            |(cell, is_code): (&str, bool)| self.is_kept(cell) || !(is_code || is_missing(cell));
        let are_labels =
            Vec::from_iter(cells.values().zip(codes_that_stand_out(cells)).map(is_label));
        (0..cells.len()).filter(|&row| cells.code(row).is_some_and(|it| are_labels[it])).collect()
    }

    /// Refuses a mark such as `NA` among words, where it may be a class. Among truth values, and
    /// cells for which `is_number` holds, it is plainly missing.
    pub fn check_marks(
        &self,
        cells: &TextColumn,
        is_number: fn(&str) -> bool,
    ) -> Result<(), DataError> {
        let is_mark = |cell: &&str| !self.is_label(cell) && cell.starts_with(char::is_alphabetic);
        let Some(mark) = cells.values().find(is_mark) else { return Ok(()) };
        let labels = cells.values().filter(|cell| self.is_label(cell));
        let is_word = |cell: &&str| !is_number(cell) && !matches!(&*folded(cell), "true" | "false");
        match 2 * labels.clone().filter(is_word).count() > labels.count() {
            true => Err(TargetFault::MaybeMissing(mark.into()).in_row(first_row(cells, mark))),
            false => Ok(()),
        }
    }

    /// The target's `cells`, with those that look alike merged if that is the rule.
    pub fn unify(
        &self,
        cells: TextColumn,
        seen: &mut FirstSpellings,
    ) -> Result<TextColumn, DataError> {
        if self.look_alikes == Some(LookAlikes::Keep) {
            return Ok(cells);
        }
        let mut merged = FxHashMap::default();
        for label in cells.values().filter(|label| finite_number(label).is_none()) {
            let first = seen.0.entry(folded(label)).or_insert_with(|| label.to_owned());
            if first != label && self.look_alikes.is_none() {
                let fault = TargetFault::LookAlike(label.into(), first.clone());
                return Err(fault.in_row(first_row(&cells, label)));
            }
            merged.extend((first != label).then(|| (label.to_owned(), first.clone())));
        }
        Ok(match merged.is_empty() {
            true => cells,
            false => cells.map(|label| Some(merged.get(label).map_or(label, |it| it).to_owned())),
        })
    }
}

fn first_row(cells: &TextColumn, value: &str) -> usize {
    cells.iter().position(|cell| cell == Some(value)).expect("each value is in a row")
}

/// `name` without its letter case and a final point, so that `Yes`, `yes` and `yes.` are equal.
pub fn folded(name: &str) -> String {
    name.trim_end_matches('.').nfkc().collect::<String>().to_lowercase()
}
