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
//! `plan` chooses from the data's shape. `newton` takes few features in its stride whatever their
//! scale, and sees the rows only as `blocks`. `coordinate` goes first where a Newton step is
//! costly, and hands over if it grinds. `l1` serves the penalty ‖w‖₁.

mod blocks;
mod columns;
mod coordinate;
mod design;
mod direction;
mod gram;
mod hessian;
mod in_memory;
mod l1;
mod lasso;
mod line;
mod loss;
mod newton;
mod plan;
mod referee;
mod schedule;
mod settle;

pub(crate) use design::Design;
pub(crate) use loss::{Band, Loss};
pub(crate) use plan::{Penalty, Problem, Solution, Solver};
pub(crate) use referee::Goal;
