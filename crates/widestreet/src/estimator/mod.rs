//! Settings and predictions of any kind, for code that treats all models alike.

pub mod parameters;
mod path;
mod predictions;
mod setting;

pub use predictions::Predictions;
pub use setting::Setting;

use crate::{
    ClassWeight, Error, Features, FitOptions, Kernel, LinearSvc, LinearSvr, Model, OneClass,
    Result, Sgd, SgdOptions, Svc, Svr, Targets, TaskKind, Trainer,
};

/// The settings of any model.
///
/// ```
/// use ndarray::array;
/// use widestreet::{Context, Estimator, FitOptions, LinearSvc, Predictions, Svc, Targets};
///
/// let x = array![[0.0], [1.0], [4.0], [5.0]];
/// for estimator in [Estimator::Svc(Svc::default()), Estimator::LinearSvc(LinearSvc::default())] {
///     let model = estimator.fit(&x, Targets::Classes(&[3, 3, 8, 8]), &FitOptions::default())?;
///     let predicted = model.predict(&array![[4.5]], &Context::default())?;
///     assert_eq!(predicted, Predictions::Labels(vec![8]));
/// }
/// # Ok::<(), widestreet::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub enum Estimator {
    /// A kernel classifier.
    Svc(Svc),
    /// A kernel regressor.
    Svr(Svr),
    /// A kernel novelty detector.
    OneClass(OneClass),
    /// A linear classifier, solved to its optimum.
    LinearSvc(LinearSvc),
    /// A linear regressor, solved to its optimum.
    LinearSvr(LinearSvr),
    /// A linear model of this task, by stochastic gradient descent.
    Sgd(Sgd, TaskKind),
}

impl Estimator {
    /// What the model will predict.
    pub fn task(&self) -> TaskKind {
        match self {
            Self::Svc(_) | Self::LinearSvc(_) => TaskKind::Classification,
            Self::Svr(_) | Self::LinearSvr(_) => TaskKind::Regression,
            Self::OneClass(_) => TaskKind::NoveltyDetection,
            Self::Sgd(_, task) => *task,
        }
    }

    /// The kernel, which is linear for the models that are a weight vector.
    pub fn kernel(&self) -> &Kernel {
        match self {
            Self::Svc(svc) => &svc.kernel,
            Self::Svr(svr) => &svr.kernel,
            Self::OneClass(one_class) => &one_class.kernel,
            Self::LinearSvc(_) | Self::LinearSvr(_) | Self::Sgd(..) => &Kernel::Linear,
        }
    }

    /// The number of landmarks, if the fit is approximate.
    pub fn landmarks(&self) -> Option<usize> {
        match self {
            Self::Svc(Svc { landmarks, .. }) | Self::Svr(Svr { landmarks, .. }) => *landmarks,
            _ => None,
        }
    }

    /// A classifier's class weights.
    pub fn class_weight_mut(&mut self) -> Option<&mut ClassWeight> {
        match self {
            Self::Svc(Svc { class_weight, .. })
            | Self::LinearSvc(LinearSvc { class_weight, .. })
            | Self::Sgd(Sgd { class_weight, .. }, TaskKind::Classification) => Some(class_weight),
            _ => None,
        }
    }

    /// Fits a model to the rows of `x` and their targets, which must suit the [`task`](Self::task).
    pub fn fit<'x>(
        &self,
        x: impl Into<Features<'x>>,
        y: Targets,
        options: &FitOptions,
    ) -> Result<Model> {
        self.fit_features(x.into(), y, options)
    }

    fn fit_features(&self, x: Features, y: Targets, options: &FitOptions) -> Result<Model> {
        match (self, y) {
            (Self::Svc(svc), Targets::Classes(y)) => Ok(svc.fit_with(x, y, options)?.into()),
            (Self::Svr(svr), Targets::Values(y)) => Ok(svr.fit_with(x, y, options)?.into()),
            (Self::OneClass(one), Targets::None) => Ok(one.fit_with(x, options)?.into()),
            (Self::LinearSvc(svc), Targets::Classes(y)) => Ok(svc.fit_with(x, y, options)?.into()),
            (Self::LinearSvr(svr), Targets::Values(y)) => Ok(svr.fit_with(x, y, options)?.into()),
            (Self::Sgd(sgd, task), y) if *task == y.task() => {
                let options = SgdOptions { fit: *options, ..SgdOptions::default() };
                Ok(sgd.fit_with(x, y, &options)?.into_model(sgd)?.into())
            }
            _ => Err(Error::Unsupported(match self.task() {
                TaskKind::Classification => "a classifier needs classes as its targets",
                TaskKind::Regression => "a regressor needs values as its targets",
                TaskKind::NoveltyDetection => "a novelty detector takes no targets",
            })),
        }
    }
}

impl Model {
    /// The settings that it was fitted with.
    pub fn estimator(&self) -> Estimator {
        match self {
            Self::Classifier(model) => Estimator::Svc(model.settings().clone()),
            Self::Regressor(model) => Estimator::Svr(model.settings().clone()),
            Self::NoveltyDetector(model) => Estimator::OneClass(model.settings().clone()),
            Self::Linear(model) => match model.trainer().clone() {
                Trainer::Svc(svc) => Estimator::LinearSvc(svc),
                Trainer::Svr(svr) => Estimator::LinearSvr(svr),
                Trainer::Sgd(sgd) => Estimator::Sgd(sgd, self.task()),
            },
        }
    }
}
