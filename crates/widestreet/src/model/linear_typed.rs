//! Linear models whose task is part of their type.

use std::ops::Deref;

use super::LinearModel;
use crate::data::{Features, Label};
use crate::error::Result;
use crate::runtime::Context;

/// A fitted [`LinearSvc`](super::LinearSvc), whose classes have labels of the type `L`. It
/// dereferences to the [`LinearModel`] that has its weights, decision values and report.
#[derive(Clone, Debug)]
pub struct LinearClassifier<L = i64> {
    pub(crate) model: LinearModel,
    pub(crate) labels: Vec<L>,
}

/// A fitted [`LinearSvr`](super::LinearSvr). It dereferences to the [`LinearModel`] that has its
/// weights and report.
#[derive(Clone, Debug)]
pub struct LinearRegressor(pub(crate) LinearModel);

impl<L: Label> LinearClassifier<L> {
    /// The label of each class, in increasing order.
    pub fn labels(&self) -> &[L] {
        &self.labels
    }

    /// The same classifier with the [numbers](Label) of its labels.
    pub fn into_numbered(self) -> LinearModel {
        self.model
    }

    /// The label of each row.
    pub fn predict<'x>(&self, x: impl Into<Features<'x>>) -> Result<Vec<L>> {
        self.predict_with(x, &Context::default())
    }

    /// [`predict`](Self::predict) in a given context.
    pub fn predict_with<'x>(
        &self,
        x: impl Into<Features<'x>>,
        context: &Context,
    ) -> Result<Vec<L>> {
        self.model.choose(&self.labels, x.into(), context)
    }
}

impl LinearRegressor {
    /// The function's value at each row.
    pub fn predict<'x>(&self, x: impl Into<Features<'x>>) -> Result<Vec<f64>> {
        self.predict_with(x, &Context::default())
    }

    /// [`predict`](Self::predict) in a given context.
    pub fn predict_with<'x>(
        &self,
        x: impl Into<Features<'x>>,
        context: &Context,
    ) -> Result<Vec<f64>> {
        self.0.predict_with(x, context)?.into_values()
    }
}

impl<L> Deref for LinearClassifier<L> {
    type Target = LinearModel;

    fn deref(&self) -> &LinearModel {
        &self.model
    }
}

impl Deref for LinearRegressor {
    type Target = LinearModel;

    fn deref(&self) -> &LinearModel {
        &self.0
    }
}
