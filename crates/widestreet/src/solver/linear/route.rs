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
/// Dense rows may be solved in their subspace with this many features for each row, and in all.
const WIDE: (usize, usize) = (2, 256);
/// Finding it costs a visit to each row for this many rows. That is done at once if it is no more
/// than these visits for each function.
const ROWS_PER_VISIT: f64 = 20.0;
const FEW_VISITS: f64 = 3.0;

#[derive(Clone, Copy)]
pub(super) struct Route {
    /// The budget of coordinate descent, if it goes first. Under the L1 penalty, whether to read the
    /// rows by columns.
    pub visits: Option<f64>,
    /// Whether the rows' subspace is tried, after any coordinate descent.
    pub has_subspace: bool,
    /// The budget of Newton's method with conjugate gradients, if that goes next. It is infinite
    /// where nothing can follow.
    pub products: Option<f64>,
    /// The mean of cost·‖x‖². The passes that coordinate descent needs may grow in proportion.
    pub stiffness: f64,
}

impl Route {
    /// For `n_problems` that share the products of their rows. Only a solve that `runs_to_a_gap`,
    /// with no limit on its steps, may go through the subspace.
    pub fn new(
        design: &Design,
        loss: Loss,
        penalty: Penalty,
        n_problems: usize,
        runs_to_a_gap: bool,
    ) -> Self {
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
            (Loss::Classes(_), _) => Some(visits.max(MIN_VISITS)),
            _ if size <= FEW_WEIGHTS => None,
            (_, Penalty::L1) => (visits >= MIN_VISITS).then_some(visits),
            _ if is_stiff => None,
            _ => (visits >= MIN_VISITS.min(needed)).then_some(visits),
        };
        let is_wide =
            design.len() <= MAX_FACTORED && design.span() > WIDE.1.max(WIDE.0 * design.len());
        let has_subspace =
            is_wide && runs_to_a_gap && penalty == Penalty::L2 && !design.is_sparse();
        let finding = design.len() as f64 / ROWS_PER_VISIT;
        let visits = match visits {
            _ if has_subspace && finding <= FEW_VISITS * (n_problems * loss.width()) as f64 => None,
            Some(visits) if has_subspace => Some(visits.min(finding)),
            visits => visits,
        };
        let products = passes / PASSES_PER_PRODUCT;
        let iterates = products.is_infinite() || loss.is_smooth() && products >= MIN_PRODUCTS;
        Self {
            visits,
            has_subspace,
            products: (iterates && penalty == Penalty::L2).then_some(products),
            stiffness,
        }
    }
}
