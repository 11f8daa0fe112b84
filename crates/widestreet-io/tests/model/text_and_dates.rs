//! Columns of free text and of dates in a model file.

use widestreet::data::{TextColumn, TextRole};
use widestreet::{Cells, Estimator, FitOptions, Pipeline, Recipe, Svc, Table, Targets};
use widestreet_io::model::{from_bytes, to_bytes};

use crate::broken::replaced;

fn pipeline() -> Pipeline {
    let column = |cells: [&str; 2], role| Cells::Text(TextColumn::from_iter(cells).with_role(role));
    let table = Table::from_columns([
        ("body", column(["apple \"pie\"", "mango 日本"], TextRole::Words)),
        ("sent", column(["01/13/2024 08:15", "02/01/2024"], TextRole::Dates(None))),
    ]);
    let recipe = Recipe::new(Estimator::Svc(Svc::default()));
    recipe.fit(&table.unwrap(), Targets::Classes(&[0, 1]), &FitOptions::default()).unwrap()
}

#[test]
fn the_encoding_is_saved_whole() {
    let pipeline = pipeline();
    let loaded = from_bytes(&to_bytes(&pipeline).unwrap()).unwrap();
    assert_eq!(loaded.preprocessor(), pipeline.preprocessor());
}

#[test]
fn a_broken_encoding_is_refused() {
    let good = to_bytes(&pipeline()).unwrap();
    for (old, new, cause) in [
        ("apple", "zebra", "terms of a text column"),
        ("columns.0.idf", "columns.1.idf", "no array `columns.0.idf`"),
        ("hour_sine", "hour_sign", "features of a date column"),
        ("season", "monday", "features of a date column"),
        ("month_first", "years_first", "years_first"),
    ] {
        let message = from_bytes(&replaced(good.clone(), old, new)).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
