//! What a model takes from a new file.

use widestreet::{Kernel, Pipeline, Schema};

use super::Dataset;
use crate::describe::is_recorded;

/// The training file shows this too, so a test file can be read before there is a model.
pub struct Inputs<'a> {
    pub(super) schema: &'a Schema,
    pub(super) n_features: usize,
    /// The positions of the features that hold categories, in increasing order.
    pub(super) categorical: Vec<usize>,
    pub(super) is_precomputed: bool,
    /// Such a model knows its columns only up to its last support vector's.
    pub(super) is_imported: bool,
}

impl<'a> Inputs<'a> {
    /// Those of a model that will be trained on `data`.
    pub fn after_training(data: &'a Dataset, is_precomputed: bool) -> Self {
        Self {
            schema: &data.schema,
            n_features: data.table.n_columns(),
            categorical: data.table.text().iter().map(|(position, _)| *position).collect(),
            is_precomputed,
            is_imported: false,
        }
    }
}

impl<'a> From<&'a Pipeline> for Inputs<'a> {
    fn from(pipeline: &'a Pipeline) -> Self {
        let n_encoded = pipeline.encoding().map_or(0, |encoding| encoding.columns().len());
        Self {
            schema: pipeline.schema(),
            n_features: pipeline.n_features(),
            categorical: (0..n_encoded).filter(|&at| pipeline.is_categorical(at)).collect(),
            is_precomputed: matches!(pipeline.model().kernel(), Kernel::Precomputed),
            is_imported: !is_recorded(pipeline.model()),
        }
    }
}
