//! Models that are a weight for each feature, and their solvers.

mod contest;
mod fit;
mod hyperplanes;
mod labelled;
mod model;
mod origin;
mod products;
mod sgd;
mod svc;
mod svr;
mod used;

pub use crate::solver::linear::Intercept;
pub(crate) use contest::{Contest, Functions};
pub use fit::MAX_WEIGHTS;
pub(crate) use fit::{MAX_SPARE_WEIGHTS, check_settings, check_weight_count};
pub use hyperplanes::Hyperplanes;
pub use model::{LinearModel, Task, Trainer};
pub(crate) use origin::Origin;
pub use sgd::{Iterate, Penalty, Schedule, Sgd, SgdFit, SgdLoss, SgdOptions, SgdState};
pub use svc::{LinearSvc, SvcLoss};
pub use svr::{LinearSvr, SvrLoss};
