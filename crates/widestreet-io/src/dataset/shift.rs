//! Telling whether columns without names stand where they did in training.
//!
//! Rows with an identifier in front and no target are as wide as rows with a target.

use widestreet::data::TextColumn;
use widestreet::prepare::folded;

use super::inputs::{Inputs, Known};
use crate::table::{Quoted, is_missing, read_number};

/// How many rows are looked at.
const SAMPLE: usize = 200;
/// So many consecutive integers count the rows, or half as many if they start at 0 or 1.
const MIN_COUNT: usize = 8;

/// A sign that the `columns` are one place to the right of the `features` and the `target`.
pub(super) fn find_shift(
    columns: &[TextColumn],
    inputs: &Inputs,
    features: &[usize],
    target: usize,
) -> Option<String> {
    let sample = |column: usize| -> Vec<&str> {
        let cells = columns.get(column).into_iter().flat_map(|cells| cells.iter().flatten());
        cells.filter(|cell| !is_missing(cell)).take(SAMPLE).collect()
    };
    let labels = sample(target);
    if !inputs.classes.is_empty() && !labels.is_empty() {
        let n_known = labels.iter().filter(|label| is_among(label, &inputs.classes)).count();
        if 2 * n_known >= labels.len() && labels.len() >= MIN_COUNT {
            return None;
        }
        // One value in all rows may stand in for targets that aren't known.
        let is_filler = labels.len() > 1 && labels.iter().all(|label| *label == labels[0]);
        if n_known == 0 && !is_filler && !is_only_word(labels[0], inputs) {
            let (column, label) = (target + 1, Quoted(labels[0]));
            return Some(format!("column {column} should hold classes, but has {label}"));
        }
    }
    if features.first() == Some(&0) && features.len() > 1 && counts_rows(&sample(0)) {
        return Some("column 1 should be a feature, but counts the rows".to_owned());
    }
    // Without the target, each feature would have one column more or one less before it.
    let shifted = |column: usize| if column < target { column + 1 } else { column };
    let misfits = |place: &dyn Fn(usize) -> usize| {
        let placed = features.iter().map(|&column| place(column)).enumerate();
        Vec::from_iter(placed.filter(|&(at, column)| !fits(&sample(column), inputs.feature(at))))
    };
    let (as_they_are, if_shifted) = (misfits(&|column| column), misfits(&shifted));
    let (_, column) = as_they_are.first().filter(|_| 2 * if_shifted.len() < as_they_are.len())?;
    Some(format!(
        "column {} is unlike the training rows', and the next one is like them",
        column + 1
    ))
}

/// Whether `cell` is text, which no feature of the model could be. Then it is a new class.
fn is_only_word(cell: &str, inputs: &Inputs) -> bool {
    number(cell).is_none() && !inputs.categories().any(|(_, names)| is_among(cell, names))
}

fn number(cell: &str) -> Option<f64> {
    read_number(cell, None).ok()
}

fn is_among(cell: &str, names: &[impl AsRef<str>]) -> bool {
    let mut names = names.iter().map(AsRef::as_ref);
    match number(cell) {
        Some(value) => names.any(|name| number(name) == Some(value)),
        None => {
            names.clone().any(|name| name == cell) || names.any(|name| folded(name) == folded(cell))
        }
    }
}

fn counts_rows(cells: &[&str]) -> bool {
    let follows = |[a, b]: &[&str; 2]| number(a).is_some_and(|a| Some(a + 1.0) == number(b));
    let least = if matches!(cells, ["0" | "1", ..]) { MIN_COUNT / 2 } else { MIN_COUNT };
    cells.len() >= least && cells.array_windows().all(follows)
}

/// Whether these `cells` could be those of the feature.
fn fits(cells: &[&str], feature: &Known) -> bool {
    match *feature {
        Known::Categories(ref names) => {
            cells.is_empty() || cells.iter().any(|it| is_among(it, names))
        }
        Known::Numbers(None) | Known::Text => true,
        Known::Numbers(Some(median)) => {
            let mut values = Vec::from_iter(cells.iter().filter_map(|cell| number(cell)));
            values.sort_unstable_by(f64::total_cmp);
            let Some((low, high)) = values.first().zip(values.last()) else { return true };
            // A few rows show little of their column's spread, so its size stands in for that.
            let slack = if values.len() < MIN_COUNT { (high - low).max(median.abs()) } else { 0.0 };
            (low - slack..=high + slack).contains(&median)
        }
    }
}
