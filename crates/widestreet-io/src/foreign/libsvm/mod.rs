//! LIBSVM's model file.

mod listing;
mod read;
mod write;

pub use listing::Listing;

use widestreet::Pipeline;

use super::Rule;
use super::error::Result;

/// What a LIBSVM model file holds.
#[derive(Clone, Debug)]
pub struct LibsvmModel {
    /// The model. A classifier lists its classes in its `libsvm_order`, if it has one.
    pub rule: Rule,
    /// The index of the model's first feature: 0 or 1.
    pub first_index: usize,
    /// A regressor's probability term: the scale of a Laplace distribution of its errors.
    pub error_scale: Option<f64>,
    /// A novelty detector's probability terms: decision values that part the training rows into
    /// bands, from the least normal to the most.
    pub density_marks: Option<Vec<f64>>,
}

impl LibsvmModel {
    /// How many [`density_marks`](Self::density_marks) there are.
    pub const N_MARKS: usize = 10;

    /// The file of a model without further probability terms.
    pub fn new(rule: Rule, first_index: usize) -> Self {
        Self { rule, first_index, error_scale: None, density_marks: None }
    }

    /// The model as a pipeline, whose schema keeps the further probability terms.
    pub fn into_pipeline(self) -> Result<Pipeline> {
        let terms = self.density_marks.unwrap_or(Vec::from_iter(self.error_scale));
        self.rule.into_pipeline(self.first_index, terms)
    }
}
