//! Which solvers are tried, and for how long.
//!
//! A factored Newton step doesn't mind scales or C, but costs many passes over the rows unless the
//! features are few. Cheaper methods go first, each with a budget that is a share of that cost.

use super::{Design, Loss, Operator, Penalty};
use crate::data::dot;

/// The most weights whose curvature is formed and factored.
pub(crate) const MAX_FACTORED: usize = 2048;
/// With no more weights than this, one function's factored steps cost little more than a pass.
const FEW_WEIGHTS: usize = 64;
/// Coordinate descent isn't tried with less than this budget, unless it should need no more, and
/// never gets more than that, in visits for each row.
const MIN_VISITS: f64 = 30.0;
const MAX_VISITS: f64 = 300.0;
/// What factored steps would take in all, over the budgets of coordinate descent and of conjugate
/// gradients.
const PASSES_PER_VISIT: f64 = 5.0;
const PASSES_PER_PRODUCT: f64 = 2.0;
/// Conjugate gradients aren't tried with less than this budget, in passes.
const MIN_PRODUCTS: f64 = 30.0;
/// Above this stiffness, conjugate gradients beat coordinate descent on a smooth loss, if there
/// are this many rows for each weight.
const STIFF: f64 = 4.0;
const TALL: usize = 2;

#[derive(Clone, Copy)]
pub(super) struct Route {
    /// The budget of coordinate descent, if it goes first. Under the L1 penalty, whether to read the
    /// rows by columns.
    pub visits: Option<f64>,
    /// The budget of Newton's method with conjugate gradients, if that goes next. It is infinite
    /// where nothing can follow.
    pub products: Option<f64>,
    /// The mean of cost·‖x‖². The passes that coordinate descent needs may grow in proportion.
    pub stiffness: f64,
}

impl Route {
    /// For `n_problems` that share the products of their rows.
    pub fn new(design: &Design, loss: Loss, penalty: Penalty, n_problems: usize) -> Self {
        let (size, n_values) = (loss.width() * design.span(), design.len() * loss.width());
        let stiffness = dot(&design.costs, &design.squared_norms) / design.len() as f64;
        // What factored steps would take in all, in passes over the rows.
        let steps = if loss.is_smooth() { 12.0 } else { 50.0 };
        let factoring = (size as f64).powi(3) / (design.row_work() * n_values as f64);
        let summing = (0.5 + 1.5 / n_problems as f64) * design.outer_work() / design.row_work();
        let passes =
            if size > MAX_FACTORED { f64::INFINITY } else { steps * (1.0 + factoring) + summing };

        let visits = MAX_VISITS.min(passes / PASSES_PER_VISIT);
        let needed = 3.0 + 12.0 * stiffness;
        let is_stiff = loss.is_smooth() && stiffness > STIFF && design.len() >= TALL * size;
        let visits = match (loss, penalty) {
            (Loss::Classes(_), _) => Some(visits.max(MAX_VISITS)),
            _ if size <= FEW_WEIGHTS => None,
            (_, Penalty::L1) => (visits >= MIN_VISITS).then_some(visits),
            _ if is_stiff => None,
            _ => (visits >= MIN_VISITS.min(needed)).then_some(visits),
        };
        let products = passes / PASSES_PER_PRODUCT;
        let iterates = products.is_infinite() || loss.is_smooth() && products >= MIN_PRODUCTS;
        Self {
            visits,
            products: (iterates && penalty == Penalty::L2).then_some(products),
            stiffness,
        }
    }
}
