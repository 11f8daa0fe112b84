//! Files of every released format version still open and predict the same. They are never
//! written again: a new version gets a folder of its own.
//!
//! The values in `expected.json` were computed from the files' arrays with NumPy.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use ndarray::Array2;
use serde::Deserialize;
use widestreet::{Cells, Context, Labels, Matrix, Model, Predictions, Table};
use widestreet_io::model::load;

use crate::examples::outputs;

const VERSION_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/model/fixtures/v1");
const VERSION_2: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/model/fixtures/v2");
const VERSION_3: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/model/fixtures/v3");

#[derive(Deserialize)]
struct Recorded {
    rows: Vec<Vec<f64>>,
    outputs: Vec<f64>,
    /// By the pipeline's rule.
    labels: Option<Vec<i64>>,
    /// In the target's units.
    values: Option<Vec<f64>>,
    /// Of the 90% intervals: each row's lower bound, and its upper one.
    #[serde(default)]
    bounds: Vec<f64>,
}

#[test]
fn files_of_each_version_predict_the_recorded_values() {
    [VERSION_1, VERSION_2, VERSION_3]
        .map(Path::new)
        .into_iter()
        .for_each(assert_predict_as_recorded);
}

fn assert_predict_as_recorded(folder: &Path) {
    let recorded: BTreeMap<String, Recorded> =
        serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
    assert_eq!(recorded.len(), fs::read_dir(folder).unwrap().count() - 1, "every file is recorded");
    for (name, Recorded { rows, outputs: mut expected, labels, values, bounds }) in recorded {
        let x = Array2::from_shape_vec((rows.len(), rows[0].len()), rows.concat()).unwrap();
        let pipeline = load(&folder.join(&name)).unwrap();
        let (mut found, table) = (outputs(&pipeline, &x), Matrix::Dense(x).into());
        if !bounds.is_empty() {
            let intervals = pipeline.rows(&table).unwrap().intervals(0.9, &Context::default());
            found.extend(intervals.unwrap().iter().flat_map(|it| [it.lower, it.upper]));
            expected.extend(bounds);
        }
        if let Some(values) = values {
            found.extend(pipeline.predict(&table).unwrap().into_values().unwrap());
            expected.extend(values);
        }
        if let Some(labels) = labels {
            let predicted = pipeline.predict(&table).unwrap();
            assert_eq!(predicted, Predictions::Labels(labels), "{name}");
        }
        assert_eq!(found.len(), expected.len(), "{name}");
        for (found, expected) in found.into_iter().zip(expected) {
            assert!((found - expected).abs() < 1e-10, "{name}: {found} instead of {expected}");
        }
    }
}

#[test]
fn a_version_1_file_keeps_its_names() {
    let pipeline = load(&Path::new(VERSION_1).join("pipeline.model")).unwrap();
    assert_eq!(pipeline.schema().feature_names.as_ref().unwrap()[0], "größe");
    assert_eq!(pipeline.schema().target_name.as_deref(), Some("種類"));
    assert_eq!(pipeline.schema().first_index, Some(1));
    assert_eq!(
        pipeline.labels(),
        Some(&Labels::Text(["007", "inf", "true"].map(String::from).to_vec()))
    );
    assert!(
        matches!(pipeline.model(), Model::Classifier(model) if model.classes().labels == [0, 1, 2])
    );
}

#[test]
fn a_version_1_file_predicts_on_a_table_in_the_users_units() {
    let pipeline = load(&Path::new(VERSION_1).join("table.model")).unwrap();
    let towns = Cells::Text([Some("Bühl"), None, Some("unseen")].into_iter().collect());
    let table = Table::from_columns([
        ("town", towns),
        ("area", Cells::Numbers(vec![f64::NAN, 120.0, 60.0])),
    ]);
    let Predictions::Values(found) = pipeline.predict(&table.unwrap()).unwrap() else { panic!() };
    let expected = [19710.01598592391, 18589.726424017426, 6222.333409761671];
    assert!(found.len() == 3 && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-7));
}
