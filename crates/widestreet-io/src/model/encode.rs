//! From a pipeline to the bytes of a model file.

use widestreet::{
    Classes, DecisionRule, Labels, MachineParts, Model, Pipeline, Report, Status, TargetScale,
};

use super::container::Writer;
use super::error::Result;
use super::header::{self, ClassNames, Header, STATUSES};
use super::linear::Linear;
use super::matrix::write_matrix;
use super::steps::{write_encoding, write_step};
use super::{FORMAT_VERSION, settings};

/// The bytes of the model file for `pipeline`. The same pipeline always gives the same bytes.
pub fn to_bytes(pipeline: &Pipeline) -> Result<Vec<u8>> {
    let mut file = Writer::default();
    let schema = pipeline.schema().clone();
    let steps = pipeline.steps().iter().enumerate();
    let header = Header {
        format_version: FORMAT_VERSION,
        feature_names: schema.feature_names,
        target_name: schema.target_name,
        first_index: schema.first_index,
        target_column: schema.target_column,
        other_columns: schema.other_columns,
        class_spellings: schema.class_spellings,
        class_names: pipeline.labels().cloned().map(class_names),
        steps: steps.map(|(position, step)| write_step(&mut file, position, step)).collect(),
        columns: pipeline.encoding().map(write_encoding),
        target_scale: pipeline
            .target_scale()
            .map(|TargetScale { center, scale }| header::TargetScale { center, scale }),
        rule: match pipeline.rule() {
            DecisionRule::Plain => None,
            DecisionRule::BreakTies => Some(header::Rule::BreakTies),
            DecisionRule::Threshold(value) => Some(header::Rule::Threshold(value)),
        },
        model: write_model(&mut file, pipeline.model())?,
        machine: pipeline
            .model()
            .machine()
            .map(|machine| write_machine(&mut file, machine.parts())),
    };
    file.finish(&header)
}

fn class_names(labels: Labels) -> ClassNames {
    match labels {
        Labels::Integers(names) => ClassNames::Integers(names),
        Labels::Floats(names) => ClassNames::Floats(names.into_iter().map(Into::into).collect()),
        Labels::Booleans(names) => ClassNames::Booleans(names),
        Labels::Text(names) => ClassNames::Text(names),
    }
}

fn write_model(file: &mut Writer, model: &Model) -> Result<header::Model> {
    Ok(match model {
        Model::Classifier(classifier) => {
            let classes = classifier.classes();
            write_classes(file, classes);
            header::Model::Classifier {
                settings: settings::Svc::encode(classifier.settings())?,
                labels: classes.labels.clone(),
                calibrated: classes.sigmoids.is_some(),
                libsvm_order: classes.libsvm_order.clone(),
            }
        }
        Model::Regressor(regressor) => {
            header::Model::Regressor { settings: settings::Svr::encode(regressor.settings())? }
        }
        Model::NoveltyDetector(detector) => header::Model::NoveltyDetector {
            settings: settings::OneClass::encode(detector.settings())?,
            offset: detector.offset().into(),
        },
        Model::Linear(model) => header::Model::Linear(Linear::write(file, model)),
    })
}

fn write_classes(file: &mut Writer, classes: &Classes) {
    file.vector("classes.support_counts", classes.support_counts.iter().copied());
    file.vector("classes.weights", classes.weights.iter().copied());
    if let Some(sigmoids) = &classes.sigmoids {
        file.vector("sigmoids.slopes", sigmoids.iter().map(|sigmoid| sigmoid.slope));
        file.vector("sigmoids.offsets", sigmoids.iter().map(|sigmoid| sigmoid.offset));
    }
}

fn write_machine(file: &mut Writer, parts: &MachineParts) -> header::Machine {
    file.vector("support", parts.support.iter().copied());
    file.array("coefficients", parts.coefficients.shape(), parts.coefficients.iter().copied());
    file.vector("intercepts", parts.intercepts.iter().copied());
    write_reports(file, &parts.reports);
    if let Some(weights) = &parts.weights {
        file.array("weights", weights.shape(), weights.iter().copied());
    }
    header::Machine {
        has_weights: parts.weights.is_some(),
        gamma: parts.gamma.into(),
        n_features: parts.n_features,
        support_vectors: write_matrix(file, "support_vectors", &parts.support_vectors),
    }
}

pub(super) fn write_reports(file: &mut Writer, reports: &[Report]) {
    file.vector("reports.status", reports.iter().map(|report| status_code(report.status)));
    file.vector("reports.iterations", reports.iter().map(|report| report.iterations));
    file.vector("reports.objective", reports.iter().map(|report| report.objective));
    file.vector("reports.gap", reports.iter().map(|report| report.gap));
}

fn status_code(status: Status) -> usize {
    STATUSES.iter().position(|&listed| listed == status).expect("every status is listed")
}
