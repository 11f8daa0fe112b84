//! What stands between the user's columns and the model.

use widestreet::{Pipeline, Step};

use super::column_name;
use crate::console::{Summary, count};
use crate::layout::{few, name};

const SHOWN_COLUMNS: usize = 4;

pub fn preparation(summary: &mut Summary, pipeline: &Pipeline) {
    let mut phrases = Vec::new();
    if let Some(encoding) = pipeline.encoding().filter(|encoding| encoding.has_categories()) {
        let n_columns = pipeline.n_features();
        let n_text = (0..n_columns).filter(|&column| pipeline.is_categorical(column)).count();
        let n_indicators = encoding.n_outputs() - (n_columns - n_text);
        phrases.push(format!("{} one-hot encoded as {n_indicators}", count(n_text, "column")));
    }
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
        Step::Clip(clipping) => {
            let column_of = |feature| match pipeline.encoding() {
                Some(encoding) => encoding.sources().nth(feature).map_or(feature, |it| it.0),
                None => feature,
            };
            let columns = clipping.columns().iter().map(|range| column_of(range.column));
            let names = columns.map(|column| name(&column_name(pipeline, column)));
            format!("outliers clipped in {}", few(names, SHOWN_COLUMNS))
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
