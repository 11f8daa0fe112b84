//! Linear decision functions, whichever kind of model they come from or go to.

use ndarray::{Array2, Axis};
use widestreet::data::MAX_CLASSES;
use widestreet::model::{Classes, Hyperplanes, MAX_WEIGHTS, Machine, MachineParts};
use widestreet::{
    Classifier, Context, Features, Frontier, Kernel, LinearModel, Matrix, Model, NoveltyDetector,
    OneClass, Regressor, Scaling, Svc, Svr, TaskKind,
};

use super::UNKNOWN_REPORT;
use super::error::{Error, Result};

/// Functions w·x + intercept, in the model's own order.
pub(super) struct Planes {
    pub weights: Array2<f64>,
    pub intercepts: Vec<f64>,
}

impl Planes {
    /// Those of a linear model or a linear kernel. A ball has none.
    pub fn of(model: &Model) -> Result<Option<Self>> {
        let weights = match model {
            Model::Linear(model) => model.weights().to_owned(),
            Model::NoveltyDetector(model) if model.settings().frontier == Frontier::Ball => {
                return Ok(None);
            }
            _ => match model.machine().and_then(Machine::linear_weights) {
                Some(weights) => to_dense(weights.view())?,
                None => return Ok(None),
            },
        };
        Ok(Some(Self { weights, intercepts: model.intercepts().to_vec() }))
    }

    /// Those of a model that its support vectors can't stand for: it has none, or it was solved
    /// for its weights, and on unscaled data their sum misses those by more than the tolerance.
    pub fn of_inexact_expansion(model: &Model) -> Result<Option<Self>> {
        let Some(machine) = model.machine() else { return Self::of(model) };
        let Some(weights) = &machine.parts().weights else { return Ok(None) };
        let bare = model.with_parts(MachineParts { weights: None, ..machine.parts().clone() })?;
        let Some(summed) = Self::of(&bare)? else { return Ok(None) };
        let (errors, zeros) = (summed.weights - weights, vec![0.0; weights.nrows()]);
        let drifts = Hyperplanes { weights: errors.view(), intercepts: &zeros }
            .values(machine.support_vectors().view(), &Context::default())?;
        let tol = match model {
            Model::Classifier(model) => model.settings().stopping.kkt_tol(),
            Model::Regressor(model) => model.settings().stopping.kkt_tol(),
            _ => 0.0,
        };
        Ok(Self::of(model)?.filter(|_| drifts.iter().any(|drift| drift.abs() > tol)))
    }

    /// Makes the functions take the rows that `scaling` takes.
    pub fn absorb(&mut self, scaling: &Scaling) {
        for (mut weights, intercept) in self.weights.outer_iter_mut().zip(&mut self.intercepts) {
            for column in scaling.columns() {
                weights[column.column] /= column.scale;
                *intercept -= weights[column.column] * column.center;
            }
        }
    }

    /// A model of the same kind as `like`, with these functions.
    pub fn into_model(self, like: &Model) -> Result<Model> {
        let Model::Linear(old) = like else { return self.into_kernel_model(like) };
        let (trainer, task, reports) = (old.trainer().clone(), old.task().clone(), old.reports());
        Ok(LinearModel::from_parts(trainer, task, self.weights, self.intercepts, reports.to_vec())?
            .into())
    }

    /// The model with the linear kernel that has these weight vectors as its support vectors, and
    /// the classes of `like`.
    pub fn into_kernel_model(self, like: &Model) -> Result<Model> {
        let kernel = Kernel::Linear;
        Ok(match (like, like.labels()) {
            (Model::Classifier(old), _) => {
                let settings = old.settings().clone();
                let (support_counts, parts) = self.by_pair(old.classes().labels.len());
                let classes = Classes { support_counts, ..old.classes().clone() };
                Classifier::from_parts(settings, classes, parts)?.into()
            }
            (_, Some(labels)) => {
                let k = labels.len();
                if k > MAX_CLASSES {
                    // A function for each pair would fill the memory before the library could refuse.
                    let cause =
                        format!("it has {k} classes, and a kernel model at most {MAX_CLASSES}");
                    return Err(Error::inexpressible(cause));
                }
                let (support_counts, parts) =
                    if k == 2 { self.by_pair(k) } else { self.by_class() };
                let classes = Classes {
                    labels: labels.to_vec(),
                    support_counts,
                    weights: vec![1.0; k],
                    sigmoids: None,
                    // A tie goes to the later class of a pair, and in a linear model to the first.
                    libsvm_order: Some((0..k).rev().collect()),
                    answers_likeliest: false,
                };
                Classifier::from_parts(Svc { kernel, ..Svc::default() }, classes, parts)?.into()
            }
            _ if like.task() == TaskKind::Regression => {
                Regressor::from_parts(Svr { kernel, ..Svr::default() }, self.by_pair(2).1)?.into()
            }
            _ => self.into_detector()?,
        })
    }

    /// The one-class SVM whose frontier is the only plane.
    pub fn into_detector(self) -> Result<Model> {
        let settings = OneClass { kernel: Kernel::Linear, ..OneClass::default() };
        Ok(NoveltyDetector::from_parts(settings, -self.intercepts[0], self.by_pair(2).1)?.into())
    }

    /// Each pair's vector counts for its first class, and only against its second.
    fn by_pair(self, k: usize) -> (Vec<usize>, MachineParts) {
        let rows = Vec::from_iter((0..k).flat_map(|first| first..k - 1));
        let coefficient = |(row, vector): (usize, usize)| f64::from(rows[vector] == row);
        let coefficients = Array2::from_shape_fn((k - 1, rows.len()), coefficient);
        ((0..k).rev().collect(), self.parts(coefficients))
    }

    /// A pair's function is the difference of its classes', so the class with the largest value
    /// wins all its pairs.
    fn by_class(self) -> (Vec<usize>, MachineParts) {
        let (k, own) = (self.intercepts.len(), &self.intercepts);
        let against = |first: usize| own[first + 1..].iter().map(move |later| later - own[first]);
        let intercepts = (0..k).flat_map(against).collect();
        let sign = |(row, class)| if row < class { 1.0 } else { -1.0 };
        (vec![1; k], Self { intercepts, ..self }.parts(Array2::from_shape_fn((k - 1, k), sign)))
    }

    fn parts(self, coefficients: Array2<f64>) -> MachineParts {
        MachineParts {
            gamma: 0.0,
            n_features: self.weights.ncols(),
            support: (0..self.weights.nrows()).collect(),
            support_vectors: Matrix::Dense(self.weights.as_standard_layout().into_owned()),
            coefficients,
            reports: vec![UNKNOWN_REPORT; self.intercepts.len()],
            intercepts: self.intercepts,
            weights: None,
        }
    }
}

/// Sparse support vectors can have far more features than dense weights have room for.
fn to_dense(x: Features) -> Result<Array2<f64>> {
    if x.n_rows().saturating_mul(x.n_columns()) > MAX_WEIGHTS {
        return Err(Error::inexpressible(format!(
            "its {} features make more than {MAX_WEIGHTS} weights; number them consecutively",
            x.n_columns()
        )));
    }
    let mut dense = Array2::zeros(x.shape());
    for (row, mut values) in dense.axis_iter_mut(Axis(0)).enumerate() {
        x.for_each_nonzero(row, |column, value| values[column] = value);
    }
    Ok(dense)
}
