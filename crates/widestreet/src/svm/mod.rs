//! Each kind of SVM as a set-up of the one quadratic program, and the models that result.

mod by_weights;
mod calibration;
mod classes;
mod classifier;
mod fit;
mod libsvm_rules;
mod machine;
mod machine_weights;
mod model;
mod novelty;
mod pair;
mod pair_task;
mod prediction;
mod regression;
mod route;
mod svc;
mod width;

pub use calibration::Sigmoid;
pub use classes::{Classes, pairs};
pub(crate) use classes::{Grouped, ranges};
pub use classifier::Classifier;
pub use fit::FitOptions;
pub(crate) use fit::{Stage, check_room_for_pairs};
pub use machine::{Machine, MachineParts};
pub use model::Model;
pub use novelty::{Frontier, NoveltyDetector, OneClass};
pub use regression::{Regressor, Svr, Tube};
pub use svc::{Margin, Svc};
