//! Fast, exact support vector machines.
//!
//! ```
//! use ndarray::array;
//! use widestreet::{Margin, Status, Svc};
//!
//! // No line separates these classes, but the default RBF kernel does.
//! let x = array![[0.0, 0.0], [1.0, 1.0], [0.0, 1.0], [1.0, 0.0]];
//! let y = [0, 0, 1, 1];
//! let model = Svc { margin: Margin::C(10.0), ..Svc::default() }.fit(x.view(), &y)?;
//!
//! assert_eq!(model.predict(&array![[0.9, 0.8], [0.1, 0.9]])?, [0, 1]);
//! assert_eq!(model.machine().support(), [0, 1, 2, 3]);
//! let report = model.machine().report();
//! assert!(report.status == Status::Converged && report.gap <= 1e-3);
//! # Ok::<(), widestreet::Error>(())
//! ```
//!
//! | Task | Settings | Fitted model |
//! |---|---|---|
//! | Classification (C-SVC, ν-SVC, hard margin) | [`Svc`] | [`Classifier`] |
//! | Regression (ε-SVR, ν-SVR) | [`Svr`] | [`Regressor`] |
//! | Linear classification and regression | [`LinearSvc`], [`LinearSvr`] | [`LinearModel`] |
//! | Novelty detection (one-class SVM, SVDD) | [`OneClass`] | [`NoveltyDetector`] |
//!
//! Data comes as [`Features`]: `ndarray` views of `f32` or `f64`, or sparse rows. [`FitOptions`]
//! add weights, row subsets and warm starts, and a [`Context`] sets threads, memory, progress and
//! cancellation. A [`Recipe`] fits a [`Pipeline`] to a [`Table`] with text and missing cells: a
//! model with its preparation and names, which the `widestreet-io` crate saves and loads.
//!
//! Bad input is an [`Error`]. How a solve ended is a [`Status`] in the model's [`Report`]. The
//! same input and seed give the same model, bit for bit, whatever the threads and memory.

mod data;
mod dual;
mod error;
mod estimator;
pub mod generate;
mod kernel;
mod large;
mod linear;
mod pipeline;
mod prepare;
mod runtime;
pub mod select;
mod svm;

pub use data::{Cells, Column, Table, TextColumn};
pub use data::{Features, Indices, Matrix, SparseMatrix, SparseView, Values};
pub use dual::{Report, Status, Stopping};
pub use error::{Error, Result};
pub use estimator::{Estimator, Predictions, Setting, Targets, TaskKind};
pub use kernel::{CustomKernel, Gamma, Kernel};
pub use large::{Answer, Partition, Partitions, Question};
pub use linear::{
    Hyperplanes, Intercept, LinearModel, LinearSvc, LinearSvr, SvcLoss, SvrLoss, Task, Trainer,
};
pub use linear::{Iterate, Penalty, Schedule, Sgd, SgdFit, SgdLoss, SgdOptions, SgdState};
pub use pipeline::{
    DecisionRule, Labels, Pipeline, PipelineParts, PreparedRows, PreparedTable, Recipe, Schema,
};
pub use prepare::{
    ColumnCode, ColumnScale, Encoding, PolynomialFeatures, Preparation, Prepared, Preprocessor,
    Scale, Scaling, SimilarityFeatures, Step, TargetScale, Unseen, Visitor,
};
pub use runtime::{Context, Monitor, Threads, available_memory};
pub use svm::{
    ClassWeight, Classes, Classifier, FitOptions, Frontier, MAX_CLASSES, Machine, MachineParts,
    Margin, Model, NoveltyDetector, OneClass, Regressor, Sigmoid, Svc, Svr, Tube,
};
