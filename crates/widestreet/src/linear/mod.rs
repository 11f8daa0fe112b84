//! Models that are a weight for each feature, and their solvers.

mod hyperplanes;
mod model;
mod svc;
mod svr;

pub use hyperplanes::Hyperplanes;
pub use model::{Intercept, LinearModel, Task, Trainer};
pub use svc::{LinearSvc, SvcLoss};
pub use svr::{LinearSvr, SvrLoss};
