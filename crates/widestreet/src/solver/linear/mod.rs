//! The solvers that reach the optimum of a linear SVM, and prove it.
//!
//! ```text
//! minimise  penalty(w) + Σ costᵢ·loss(rᵢ)   where   rᵢ = targetᵢ − w·xᵢ
//! ```
//!
//! Each x ends with a constant, whose weight gives the intercept. Every loss is the maximum of
//! a·r − loss*(a) over a *dual* a in a small convex set, so any duals give a lower bound on the
//! optimum. A solve stops when the objective is within `tol` of that bound, relative to it.
//!
//! `plan` follows the `route` that the data suggests. `newton` takes few features in its stride whatever their
//! scale, and sees the rows only as `blocks`. `coordinate` goes first where a Newton step is
//! costly, and hands over if it grinds. Few long rows are solved in their `subspace`.
//! `l1` serves the penalty ‖w‖₁. `hosted` runs `newton` alone,
//! on rows that are elsewhere or that are `similarities` to landmarks.

mod blocks;
mod coordinate;
mod design;
mod direction;
mod gram;
mod hosted;
mod in_memory;
mod l1;
mod line;
mod loss;
mod metric;
mod newton;
mod operator;
mod plan;
mod referee;
mod route;
mod schedule;
mod settle;
mod similarities;
mod subspace;

pub(crate) use blocks::{RowBlocks, Sums};
pub(crate) use design::{Design, check_cost};
pub(crate) use hosted::{Hosted, Stage};
pub(crate) use in_memory::InMemory;
pub(crate) use line::Search;
pub(crate) use loss::{Band, Loss};
pub(crate) use metric::Metric;
pub(crate) use operator::Operator;
pub(crate) use plan::{Penalty, Problem, Solution, Solver};
pub(crate) use referee::{Goal, Outline};
pub(crate) use route::MAX_FACTORED;
pub(crate) use similarities::Similarities;
