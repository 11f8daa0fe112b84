//! What the fits of linear SVMs share.

use super::used::UsedColumns;
use super::{Functions, Intercept, LinearModel, Task};
use crate::data::{Rows, Sample};
use crate::error::{check_memory, check_setting};
use crate::runtime::Job;
use crate::solver::linear::{Design, LinearSolution};
use crate::{Features, FitOptions, Model, Report, Result, Stopping};

/// The most weights that a linear model may have, counting features times functions. They take a
/// gigabyte.
pub const MAX_WEIGHTS: usize = 1 << 27;

/// The most weights that a kernel model keeps if they take more room than its rows.
pub(crate) const MAX_SPARE_WEIGHTS: usize = 1 << 22;

pub(crate) fn check_settings(c: f64, intercept: Intercept, stopping: &Stopping) -> Result<()> {
    let check_positive = |name, value: f64| {
        check_setting(name, value, value > 0.0 && value.is_finite(), "positive and finite")
    };
    check_positive("C", c)?;
    if let Intercept::Penalized { scaling } = intercept {
        check_positive("the intercept's scaling", scaling)?;
    }
    stopping.check()
}

/// Refuses more weights than make a gigabyte, or than leave room for the copies that a fit holds.
pub(crate) fn check_weight_count(count: usize) -> Result<()> {
    match count {
        ..=MAX_WEIGHTS => check_memory(3 * size_of::<f64>() * count),
        found => Err(crate::Error::TooManyWeights { found, limit: MAX_WEIGHTS }),
    }
}

/// Runs `task` on the context's threads with the sample's rows, whose costs are `c` times their
/// weights.
pub(super) fn with_design<R: Send>(
    sample: &Sample,
    (c, intercept, n_functions): (f64, Intercept, usize),
    options: &FitOptions,
    task: impl FnOnce(&Design, &UsedColumns, &Job) -> Result<R> + Send,
) -> Result<R> {
    let features = &sample.features;
    check_weight_count(n_functions.saturating_mul(features.n_columns()))?;
    let (used, narrow) = UsedColumns::narrow(features);
    let features = &narrow.as_ref().map_or(features.reborrow(), Features::from);
    let work = features.reading_work(sample.len()) + features.n_columns() as f64 * 1e3;
    Job::run(&options.context, work, |job| {
        let mut copy = None;
        let rows = Rows::new(features, &mut copy);
        let costs = sample.weights.iter().map(|weight| c * weight).collect();
        let design = Design::new(rows, (&sample.rows).into(), costs, intercept, job);
        task(&design.map_err(|error| used.locate(error))?, &used, job)
    })
}

/// A model to start from.
#[derive(Clone, Copy)]
pub(super) struct Earlier<'a> {
    model: &'a LinearModel,
    used: &'a UsedColumns,
}

impl<'a> Earlier<'a> {
    /// The model in `options`, if it is one for this task and these features.
    pub fn find(options: &FitOptions<'a>, task: &Task, used: &'a UsedColumns) -> Option<Self> {
        let Model::Linear(model) = options.start? else { return None };
        (model.task() == task && model.n_features() == used.n_features)
            .then_some(Self { model, used })
    }

    /// One of its functions as a start.
    pub fn start(self, function: usize, design: &Design) -> LinearSolution {
        let weights = self.used.weights_of(self.model, function).into_iter();
        LinearSolution {
            point: design.join(weights, self.model.intercepts()[function]),
            duals: None,
        }
    }
}

/// The functions that these `points` of `design` hold.
pub(super) fn split(
    (design, used): (&Design, &UsedColumns),
    points: &[Vec<f64>],
    reports: Vec<Report>,
) -> Functions {
    let functions = Vec::from_iter(points.iter().flat_map(|point| point.chunks(design.dim())));
    let intercepts = functions.iter().map(|function| design.split(function).1).collect();
    Functions { weights: used.widen(&functions), intercepts, reports }
}
