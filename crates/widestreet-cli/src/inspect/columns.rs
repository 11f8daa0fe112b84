//! The columns that a pipeline takes, and what it does with each.

use serde_json::{Value, json};
use widestreet::Pipeline;
use widestreet::data::DateOrder;
use widestreet::prepare::{ColumnCode, ColumnScale, Step};

use crate::console::{Summary, count, rounded};
use crate::describe::{column_name, has_learned_scales};
use crate::layout::{Grid, few, name, percent};

const SHOWN_CATEGORIES: usize = 8;

pub(super) fn describe(summary: &mut Summary, pipeline: &Pipeline, top: usize) {
    let n_columns = pipeline.n_features();
    if pipeline.encoding().is_none() && pipeline.schema().feature_names.is_none() {
        return summary.line("Columns", format!("{}, without names", count(n_columns, "number")));
    }
    // A learned scale is a curve, which has no one center.
    let weights = has_learned_scales(pipeline).then(|| pipeline.column_weights());
    let scale: &[&str] = if weights.is_some() { &["Weight"] } else { &["Center", "Scale"] };
    let mut grid = Grid::new(["Column", "If missing"].into_iter().chain(scale.iter().copied()), 2);
    let (mut fields, mut categories, mut feature) = (Vec::new(), Vec::new(), 0);
    for column in 0..n_columns {
        let code = pipeline.encoding().map(|encoding| &encoding.columns()[column]);
        let title = column_name(pipeline, column);
        let (mut field, cells) = match code {
            Some(ColumnCode::Category { names, missing }) => {
                let (fill, shown) = (names.get(*missing), names.iter().map(|it| name(it)));
                if column < top {
                    categories.push((name(&title), few(shown, SHOWN_CATEGORIES)));
                }
                let cells = vec![fill.map_or("(a category of its own)".into(), |it| name(it))];
                (json!({"kind": "category", "categories": names, "fill": fill}), cells)
            }
            Some(ColumnCode::Text(vocabulary)) => {
                let (words, grams) = (vocabulary.words().len(), vocabulary.grams().len());
                if column < top {
                    let terms =
                        format!("{} and pairs, {}", count(words, "word"), count(grams, "n-gram"));
                    categories.push((name(&title), terms));
                }
                (json!({"kind": "text", "words": words, "grams": grams}), vec!["(no words)".into()])
            }
            Some(ColumnCode::Date(calendar)) => {
                let parts = Vec::from_iter(calendar.parts().map(|(part, _)| part.name()));
                if column < top && !parts.is_empty() {
                    categories.push((name(&title), parts.join(", ")));
                }
                let order = calendar.order().map(|order| match order {
                    DateOrder::DayFirst => "day-first",
                    DateOrder::MonthFirst => "month-first",
                });
                let field = json!({"kind": "date", "parts": parts, "order": order});
                (field, vec!["(each feature's median)".into()])
            }
            Some(&ColumnCode::Number { fill }) => {
                number(Some(fill), first_scale(pipeline, feature))
            }
            None => number(None, first_scale(pipeline, feature)),
        };
        if column < top {
            let weight = weights.as_ref().and_then(|all| all.get(column)).map(|&it| percent(it));
            grid.row([name(&title)].into_iter().chain(cells).chain(weight));
        }
        if let [Step::Tails(tails), ..] = pipeline.steps()
            && field["kind"] == "number"
            && let Some(range) = tails.columns().iter().find(|range| range.column == feature)
        {
            field["limits"] = json!([range.low, range.high]);
        }
        field["name"] = title.into();
        fields.push(field);
        feature += code.map_or(1, ColumnCode::n_outputs);
    }
    summary.field("columns", fields);
    summary.grid(&grid, n_columns.saturating_sub(top));
    summary.paragraph();
    categories.into_iter().for_each(|(title, names)| summary.line(title, names));
}

/// What the first scaling does to a feature, if it changes it.
fn first_scale(pipeline: &Pipeline, feature: usize) -> Option<ColumnScale> {
    let column = pipeline
        .steps()
        .iter()
        .take_while(|step| step.keeps_features())
        .find_map(Step::scaling)?
        .of_column(feature);
    (column.center != 0.0 || column.scale != 1.0).then_some(column)
}

fn number(fill: Option<f64>, scale: Option<ColumnScale>) -> (Value, Vec<String>) {
    let (center, divisor) = scale.map_or((0.0, 1.0), |scale| (scale.center, scale.scale));
    let mut cells = vec![fill.map_or("(an error)".to_owned(), rounded)];
    cells.extend(scale.iter().flat_map(|_| [center, divisor].map(rounded)));
    (json!({"kind": "number", "fill": fill, "center": center, "scale": divisor}), cells)
}
