//! Cells whose spelling leaves their meaning open: `NA` among labels, and `yes` beside `Yes`.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};
use clap::ValueEnum;
use unicode_normalization::UnicodeNormalization;
use widestreet::data::TextColumn;
use widestreet_io::table::{Decimal, Quoted, is_missing, parse_number, read_number};

use super::inputs::Inputs;

/// What becomes of labels that differ only in letter case or in a final point.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum LookAlikes {
    Merge,
    Keep,
}

/// How the labels and categories of one file are read, over all its batches.
#[derive(Default)]
pub(super) struct Spellings {
    /// Labels that stay as they are written, though they would be missing or be respelled.
    literal_labels: HashSet<String>,
    /// The same for categories, each with its feature's position.
    literal_categories: HashSet<(usize, String)>,
    /// Whether the labels are those that a model will learn.
    is_training: bool,
    look_alikes: Option<LookAlikes>,
    /// The first label that had each look.
    by_look: HashMap<String, String>,
}

impl Spellings {
    pub fn for_training(kept_labels: &[String], look_alikes: Option<LookAlikes>) -> Self {
        let literal_labels = kept_labels.iter().cloned().collect();
        Self { literal_labels, is_training: true, look_alikes, ..Self::default() }
    }

    /// What the model learned as a label or a category stays one.
    pub fn of_model(inputs: &Inputs) -> Self {
        let is_amount = |label| parse_number(label).is_err() && read_number(label, None).is_ok();
        let labels = inputs.labels().filter(|label| is_missing(label) || is_amount(label));
        let categories = inputs.categories().flat_map(|(position, names)| {
            let marks = names.iter().filter(|name| is_missing(name));
            marks.map(move |&name| (position, name.to_owned()))
        });
        let literal_labels = labels.map(str::to_owned).collect();
        Self { literal_labels, literal_categories: categories.collect(), ..Self::default() }
    }

    pub fn has_literal_labels(&self) -> bool {
        !self.literal_labels.is_empty()
    }

    /// The `cells` of the feature at `position`, with marks such as `NA` as missing cells.
    pub fn categories(&self, position: usize, cells: TextColumn) -> TextColumn {
        let is_mark = |cell: &str| {
            is_missing(cell) && !self.literal_categories.contains(&(position, cell.to_owned()))
        };
        let has_marks = cells.values().any(is_mark);
        match has_marks {
            true => cells.map(|cell| (!is_mark(cell)).then(|| cell.to_owned())),
            false => cells,
        }
    }

    /// The rows of the target's `cells` that have a label. The error is for a mark that may be one.
    pub fn labelled_rows(
        &self,
        cells: &TextColumn,
        place: impl Fn(usize) -> String,
    ) -> Result<Vec<usize>> {
        let is_label = |cell: &str| !is_missing(cell) || self.literal_labels.contains(cell);
        let are_labels = Vec::from_iter(cells.values().map(is_label));
        let could_be_label = |cell: &str| !is_label(cell) && cell.starts_with(char::is_alphabetic);
        if self.is_training
            && let Some(mark) = cells.values().find(|cell| could_be_label(cell))
            && are_words(cells.values().filter(|cell| is_label(cell)))
        {
            let (place, mark) = (place(first_row(cells, mark)), Quoted(mark));
            bail!(
                "{place}: {mark} may be a class or a missing label; say which with --keep-label \
                 {mark} or --missing {mark}"
            );
        }
        Ok((0..cells.len())
            .filter(|&row| cells.code(row).is_some_and(|it| are_labels[it]))
            .collect())
    }

    /// The target's `cells`, with the first spelling for those that look alike if they are to be
    /// merged. It is an error if that hasn't been said.
    pub fn unify(
        &mut self,
        cells: TextColumn,
        place: impl Fn(usize) -> String,
    ) -> Result<TextColumn> {
        if !self.is_training || self.look_alikes == Some(LookAlikes::Keep) {
            return Ok(cells);
        }
        let mut twins = HashMap::new();
        for label in cells.values().filter(|label| parse_number(label).is_err()) {
            let first = self.by_look.entry(look(label)).or_insert_with(|| label.to_owned());
            if first != label && self.look_alikes.is_none() {
                bail!(
                    "{}: the labels {} and {} look alike; say whether they are one class with \
                     --look-alikes merge or --look-alikes keep",
                    place(first_row(&cells, label)),
                    Quoted(label),
                    Quoted(first)
                );
            }
            twins.extend((first != label).then(|| (label.to_owned(), first.clone())));
        }
        Ok(match twins.is_empty() {
            true => cells,
            false => cells.map(|label| Some(twins.get(label).map_or(label, |it| it).to_owned())),
        })
    }
}

fn first_row(cells: &TextColumn, value: &str) -> usize {
    cells.iter().position(|cell| cell == Some(value)).expect("each value is in a row")
}

/// Whether most `labels` are words. Beside numbers or truth values, `NA` is plainly missing.
fn are_words<'a>(labels: impl Iterator<Item = &'a str>) -> bool {
    let is_value = |label: &str| {
        read_number(label, Some(Decimal::Point)).is_ok()
            || matches!(&*look(label), "true" | "false")
    };
    labels.map(|label| if is_value(label) { -1 } else { 1 }).sum::<isize>() > 0
}

/// What `Yes`, `yes` and `yes.` share.
pub fn look(name: &str) -> String {
    name.trim_end_matches('.').nfkc().collect::<String>().to_lowercase()
}

/// Two `names` that have one look.
pub(super) fn look_alikes<'a>(names: impl IntoIterator<Item = &'a str>) -> Option<[&'a str; 2]> {
    let mut seen = HashMap::new();
    names.into_iter().find_map(|name| Some([seen.insert(look(name), name)?, name]))
}
