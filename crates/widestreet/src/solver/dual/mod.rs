//! The quadratic program behind every kernel SVM, and its solver.
//!
//! ```text
//! minimise ½ βᵀKβ − pᵀβ   subject to   lower ≤ β ≤ upper   and a fixed sum of β in each group
//! ```
//!
//! There are one or two groups. With g = p − Kβ, a point is optimal when, in each group, no
//! variable that can rise has a larger g than one that can fall. The largest such difference is
//! the *gap*, and the solver stops when the gap, plus a bound on its rounding error, is at most
//! the tolerance.
//!
//! `solver` chooses the precision, once `merge` has joined copies, and `attempt` vouches for the
//! gap. `descent` closes the gap through active sets and blocks, which `subset` sizes and `select`
//! fills. `smo` solves a block, and `newton` takes over where that grinds.

mod attempt;
mod budget;
mod carry;
mod descent;
mod merge;
mod newton;
mod problem;
mod select;
mod smo;
mod solver;
mod state;
mod subset;

pub(crate) use problem::Problem;
pub(crate) use solver::{Solution, Solver, Start};
