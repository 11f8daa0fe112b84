//! The settings that a model is fitted with, and remembers. The estimator layer gives them `fit`.

mod kernel_svm;
mod linear_svm;
mod sgd;

pub use kernel_svm::{Frontier, Margin, OneClass, Svc, Svr, Tube};
pub use linear_svm::{LinearSvc, LinearSvr, SvcLoss, SvrLoss};
pub use sgd::{Penalty, Sgd};
