//! Fast, exact support vector machines: classification, regression and novelty detection, with a
//! kernel or without, on dense or sparse rows.
//!
//! Settings are plain structs with defaults. Their `fit` gives a model, which predicts:
//!
//! ```
//! use ndarray::array;
//! use widestreet::{Margin, Status, Svc};
//!
//! // No line separates these classes, but the default RBF kernel does.
//! let x = array![[0.0, 0.0], [1.0, 1.0], [0.0, 1.0], [1.0, 0.0]];
//! let y = [0, 0, 1, 1];
//! let model = Svc { margin: Margin::C(10.0), ..Svc::default() }.fit(&x, &y)?;
//!
//! assert_eq!(model.predict(&array![[0.9, 0.8], [0.1, 0.9]])?, [0, 1]);
//! assert_eq!(model.machine().support(), [0, 1, 2, 3]);
//! let report = model.machine().report();
//! assert!(report.status == Status::Converged && report.gap <= 1e-3);
//! # Ok::<(), widestreet::Error>(())
//! ```
//!
//! # Models
//!
//! | Task | Settings | Fitted model |
//! |---|---|---|
//! | Classification (C-SVC, ν-SVC, hard margin) | [`Svc`] | [`Classifier`] |
//! | Regression (ε-SVR, ν-SVR) | [`Svr`] | [`Regressor`] |
//! | Novelty detection (one-class SVM, SVDD) | [`OneClass`] | [`NoveltyDetector`] |
//! | Linear classification | [`LinearSvc`] | [`LinearClassifier`] |
//! | Linear regression | [`LinearSvr`] | [`LinearRegressor`] |
//! | A linear model of any task, one row at a time | [`Sgd`] | [`LinearModel`] |
//! | Any of these | [`Estimator`] | [`Model`] |
//!
//! # Where to find the rest
//!
//! | To | Use |
//! |---|---|
//! | Pass dense or sparse rows, of `f32` or `f64` | [`Features`], which borrows an `ndarray` array, a [`SparseMatrix`] or a [`SparseView`] |
//! | Choose a kernel, or write one | [`Kernel`], [`CustomKernel`] |
//! | Weigh rows, fit a subset, or start from a model | [`FitOptions`] |
//! | Set threads, memory and the seed; show progress; cancel | [`Context`] |
//! | Read a model's numbers | [`model::Machine`], [`pipeline::LinearFunction`] |
//! | Fit named columns with text and gaps, and scale them | A [`Recipe`], which fits a [`Pipeline`] to a [`Table`] |
//! | Score, cross-validate and find the best settings | [`select`] |
//! | Fit millions of rows, or more than fit in memory | [`Svc::landmarks`], [`Partitions`] |
//! | Choose a slice or projection to draw a model over | [`explain`] |
//! | Restore a model from its parts, or build a tool on the library | The modules, one for each layer |
//! | Make up data | [`generate`] |
//! | Read data files; save and load models | The `widestreet-io` crate |
//!
//! # What always holds
//!
//! - Bad input is an [`Error`]. How a solve ended is a [`Status`] in the model's [`Report`], and
//!   the model is usable whatever that is.
//! - The same input and seed give the same model, bit for bit, whatever the threads and memory.
//! - Only a [`Recipe`] scales the features, which every kernel needs to be of similar sizes.
//! - Models are `Send` and `Sync`, and cheap to clone. The crate prints nothing.

pub mod data;
mod error;
pub mod estimator;
pub mod explain;
pub mod generate;
mod kernel;
pub mod model;
pub mod pipeline;
pub mod prepare;
pub mod runtime;
pub mod select;
mod solver;

pub use data::{
    Cells, ClassWeight, Features, Indices, Label, Matrix, SparseMatrix, SparseView, Table, Targets,
    TaskKind, Values,
};
pub use error::{Error, Result};
pub use estimator::{Estimator, FitOptions};
pub use kernel::{CustomKernel, Gamma, Kernel};
pub use model::{
    Classifier, Frontier, LinearClassifier, LinearModel, LinearRegressor, LinearSvc, LinearSvr,
    Margin, Model, NoveltyDetector, OneClass, Penalty, Predictions, Regressor, Sgd, Svc, SvcLoss,
    Svr, SvrLoss, Tube,
};
pub use ndarray;
pub use pipeline::{Pipeline, Recipe};
pub use prepare::{Labels, PolynomialFeatures, Preparation, Scale, Scaling, SimilarityFeatures};
pub use runtime::{Context, Report, SolverKind, Status, Stopping, Threads};
pub use solver::linear::Intercept;
pub use solver::partition::{Answer, Partition, Partitions, Question};
pub use solver::sgd::{Schedule, SgdLoss};
