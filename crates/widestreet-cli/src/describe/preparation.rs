//! What stands between the user's columns and the model.

use widestreet::Pipeline;
use widestreet::prepare::{ColumnCode, Encoding, Step};

use super::column_name;
use crate::console::{Summary, count};
use crate::layout::{few, name};

const SHOWN_COLUMNS: usize = 4;

pub fn preparation(summary: &mut Summary, pipeline: &Pipeline) {
    let mut phrases = pipeline.encoding().map(encoded).unwrap_or_default();
    let scalings = Vec::from_iter(pipeline.steps().iter().filter_map(scaling_name));
    if scalings.is_empty() {
        phrases.push("not scaled".to_owned());
    }
    phrases.extend(pipeline.steps().iter().map(|step| phrase(step, pipeline)));
    if pipeline.target_scale().is_some() {
        phrases.push("target standardised".to_owned());
    }
    summary.field("features", pipeline.n_features());
    summary.field("scaled", !scalings.is_empty());
    summary.field("scaling", scalings.first().copied().unwrap_or("none"));
    summary.field("scaled_target", pipeline.target_scale().is_some());
    summary.field("expanded_features", pipeline.model().n_features());
    summary.line("Prepared", phrases.join("; "));
}

fn encoded(encoding: &Encoding) -> Vec<String> {
    let mut totals = [(0, 0); 3];
    for code in encoding.columns() {
        let (columns, features) = match code {
            ColumnCode::Number { .. } => continue,
            ColumnCode::Category { .. } => &mut totals[0],
            ColumnCode::Text(_) => &mut totals[1],
            ColumnCode::Date(_) => &mut totals[2],
        };
        (*columns, *features) = (*columns + 1, *features + code.n_outputs());
    }
    let [categories, text, dates] = totals.map(|total| (total.0 > 0).then_some(total));
    let phrases = [
        categories.map(|(n, width)| format!("{} one-hot encoded as {width}", count(n, "column"))),
        text.map(|(n, width)| format!("{} as {}", count(n, "text column"), count(width, "term"))),
        dates.map(|(n, width)| {
            format!("{} as {}", count(n, "date column"), count(width, "feature"))
        }),
    ];
    phrases.into_iter().flatten().collect()
}

fn scaling_name(step: &Step) -> Option<&'static str> {
    match step {
        Step::Scale(_) => Some("standard"),
        Step::MinMax(_) => Some("min-max"),
        Step::SharedScale(_) => Some("shared"),
        _ => None,
    }
}

fn phrase(step: &Step, pipeline: &Pipeline) -> String {
    match step {
        Step::Warp(_) => "scales learned".to_owned(),
        Step::Tails(tails) => {
            let column_of = |feature| match pipeline.encoding() {
                Some(encoding) => encoding.sources().nth(feature).map_or(feature, |it| it.0),
                None => feature,
            };
            let mut columns = Vec::from_iter(tails.columns().iter().map(|it| column_of(it.column)));
            columns.dedup();
            let names = columns.into_iter().map(|column| name(&column_name(pipeline, column)));
            format!("outliers split off from {}", few(names, SHOWN_COLUMNS))
        }
        Step::Scale(_) => "numbers standardised".to_owned(),
        Step::MinMax(_) => "numbers scaled to a range".to_owned(),
        Step::SharedScale(_) => "numbers brought to the one scale that most share".to_owned(),
        Step::Polynomial(products) => {
            format!("{} up to degree {}", count(step.n_outputs(), "product"), products.degree())
        }
        Step::Similarity(_) => format!("similarities to {}", count(step.n_outputs(), "landmark")),
    }
}
