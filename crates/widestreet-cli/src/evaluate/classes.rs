//! A classifier's scores, class by class.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use widestreet::select::{ClassScores, Confusion, Estimate};

use crate::console::{Summary, interval};
use crate::layout::{Grid, name};

/// Past this many classes, the tables are only in the JSON.
const SHOWN_CLASSES: usize = 50;

/// Precision, recall and F1, and the confusion matrix. Labels without a name are unknown ones.
pub(super) fn describe(
    summary: &mut Summary,
    ClassScores { confusion, classes: estimates, .. }: &ClassScores,
    names: &BTreeMap<i64, String>,
) {
    let names = Vec::from_iter(confusion.labels().iter().map(|label| names.get(label)));
    let classes = 0..names.len();
    let counts = |actual| classes.clone().map(move |other| confusion.count(actual, other) as u64);
    let field = |class: usize| {
        json!({
            "label": names[class],
            "rows": confusion.support(class) as u64,
            "precision": confusion.precision(class),
            "recall": confusion.recall(class),
            "f1": confusion.f1(class),
            "intervals": {
                "precision": interval(estimates[class].precision),
                "recall": interval(estimates[class].recall),
                "f1": interval(estimates[class].f1),
            },
        })
    };
    summary.field("classes", Vec::from_iter(classes.clone().map(field)));
    summary
        .field("confusion", Vec::from_iter(classes.clone().map(|it| Value::from_iter(counts(it)))));

    let shown =
        Vec::from_iter(names.iter().map(|it| it.map_or("(unknown)".to_owned(), |it| name(it))));
    let mut scores = Grid::new(["Class", "Rows", "Precision", "Recall", "F1"], 1);
    for class in classes.clone().take(SHOWN_CLASSES) {
        let shares = [estimates[class].precision, estimates[class].recall, estimates[class].f1];
        let start = [shown[class].clone(), confusion.support(class).to_string()];
        scores.row(start.into_iter().chain(shares.map(narrow)));
    }
    summary.grid(&scores, names.len().saturating_sub(SHOWN_CLASSES));

    let matrix = |titles: &[String], headings: &[String]| {
        let mut grid = Grid::new(
            ["Actual \\ predicted"].into_iter().chain(headings.iter().map(|it| &**it)),
            1,
        );
        for (class, title) in titles.iter().enumerate() {
            grid.row([title.clone()].into_iter().chain(counts(class).map(|it| it.to_string())));
        }
        Some(grid).filter(Grid::fits)
    };
    // Long names make way for numbers, and a matrix that is still too wide for its largest cells.
    let numbers = Vec::from_iter((1..=shown.len()).map(|number| format!("#{number}")));
    let numbered =
        Vec::from_iter(numbers.iter().zip(&shown).map(|(at, name)| format!("{at} {name}")));
    let is_small = names.len() <= SHOWN_CLASSES;
    match is_small.then(|| matrix(&shown, &shown).or_else(|| matrix(&numbered, &numbers))).flatten()
    {
        Some(matrix) => summary.grid(&matrix, 0),
        None => describe_mistakes(summary, confusion, &shown),
    }
}

/// A share with its interval, narrow enough for three on a line. The ends are rounded outward.
fn narrow(Estimate { value, low, high }: Estimate) -> String {
    format!("{:.1}% ({}–{})", 100.0 * value, (100.0 * low).floor(), (100.0 * high).ceil())
}

fn describe_mistakes(summary: &mut Summary, confusion: &Confusion, names: &[String]) {
    const SHOWN: usize = 10;
    let cells =
        (0..names.len()).flat_map(|actual| (0..names.len()).map(move |other| (actual, other)));
    let counted = cells.map(|(actual, other)| (confusion.count(actual, other), actual, other));
    let mut mistakes = Vec::from_iter(counted.filter(|&(rows, a, b)| a != b && rows > 0.0));
    mistakes.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut grid = Grid::new(["Commonest mistakes", "Taken for", "Rows"], 2);
    for &(rows, actual, other) in mistakes.iter().take(SHOWN) {
        grid.row([names[actual].clone(), names[other].clone(), rows.to_string()]);
    }
    if !mistakes.is_empty() {
        summary.grid(&grid, mistakes.len().saturating_sub(SHOWN));
    }
}
