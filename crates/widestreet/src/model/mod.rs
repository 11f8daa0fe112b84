//! Fitted models, their parts, and prediction.
//!
//! A kernel model is a [`Machine`], which has the decision functions, and the rule that turns their
//! values into an answer. A [`LinearModel`] has a weight vector for each function. [`Model`] is any
//! of them. Each keeps the settings that it was fitted with, and can be restored from its parts.

mod any;
mod classes;
mod classifier;
mod detector;
mod hyperplanes;
mod linear;
mod linear_typed;
mod machine;
mod predictions;
mod probability;
mod products;
mod regressor;
mod settings;
mod terms;
mod voting;
mod width;

pub use any::Model;
pub use classes::{Classes, class_pairs};
pub(crate) use classes::{coefficient_row, consecutive_ranges, pair_index};
pub use classifier::Classifier;
pub use detector::NoveltyDetector;
pub use hyperplanes::Hyperplanes;
pub use linear::{LinearModel, MAX_WEIGHTS, Task, Trainer};
pub(crate) use linear::{check_weight_count, report_of_descents};
pub use linear_typed::{LinearClassifier, LinearRegressor};
pub use machine::{Machine, MachineParts};
pub use predictions::Predictions;
pub use probability::{MIN_PAIRWISE, Sigmoid};
pub(crate) use probability::{couple, logistic, softmax};
pub use regressor::Regressor;
pub use settings::{
    Frontier, LinearSvc, LinearSvr, Margin, OneClass, Penalty, Sgd, Svc, SvcLoss, Svr, SvrLoss,
    Tube,
};
pub(crate) use terms::kernel_terms;
