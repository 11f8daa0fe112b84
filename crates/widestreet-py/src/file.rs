//! The model file.

use std::path::PathBuf;

use pyo3::prelude::*;
use widestreet::{Labels, Pipeline, PipelineParts, Schema};
use widestreet_io::model;

use crate::error::{file_error_to_python, to_python};
use crate::model::Model;
use crate::step::Step;

/// [`Labels`] as a Python list. A `bool` is also an `int`, and an `int` a `float`.
#[derive(FromPyObject, IntoPyObject)]
pub enum LabelList {
    Booleans(Vec<bool>),
    Integers(Vec<i64>),
    Floats(Vec<f64>),
    Text(Vec<String>),
}

/// What Python holds apart, and a file together.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct Contents {
    feature_names: Option<Vec<String>>,
    steps: Vec<Py<Step>>,
    model: Py<Model>,
    labels: Option<LabelList>,
}

#[pyfunction]
pub fn load(py: Python<'_>, path: PathBuf) -> PyResult<Contents> {
    let pipeline = py.detach(|| model::load(&path)).map_err(file_error_to_python)?;
    let PipelineParts { mut schema, preprocessor, model, labels, .. } = pipeline.into_parts();
    let feature_names = schema.feature_names.take();
    let steps = preprocessor.steps.into_iter().map(|step| Py::new(py, Step(step)));
    let model = Pipeline::new(schema, Vec::new(), model, None).map_err(to_python)?;
    Ok(Contents {
        feature_names,
        steps: steps.collect::<PyResult<_>>()?,
        model: Py::new(py, Model(model))?,
        labels: labels.map(LabelList::from),
    })
}

#[pyfunction]
pub fn save(py: Python<'_>, contents: Contents, path: PathBuf) -> PyResult<()> {
    let Contents { feature_names, steps, model, labels } = contents;
    let Model(bare) = model.get();
    let schema = Schema { feature_names, ..bare.schema().clone() };
    let steps = steps.iter().map(|step| step.get().0.clone()).collect();
    let pipeline = Pipeline::new(schema, steps, bare.model().clone(), labels.map(Labels::from))
        .map_err(to_python)?;
    py.detach(|| model::save(&pipeline, &path)).map_err(file_error_to_python)
}

impl From<Labels> for LabelList {
    fn from(labels: Labels) -> Self {
        match labels {
            Labels::Booleans(names) => Self::Booleans(names),
            Labels::Integers(names) => Self::Integers(names),
            Labels::Floats(names) => Self::Floats(names),
            Labels::Text(names) => Self::Text(names),
        }
    }
}

impl From<LabelList> for Labels {
    fn from(labels: LabelList) -> Self {
        match labels {
            LabelList::Booleans(names) => Self::Booleans(names),
            LabelList::Integers(names) => Self::Integers(names),
            LabelList::Floats(names) => Self::Floats(names),
            LabelList::Text(names) => Self::Text(names),
        }
    }
}
