//! When a solve stops, and how it ended.

use std::fmt;
use std::time::Duration;

use crate::Result;
use crate::error::check_setting;

/// When to stop.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stopping {
    /// The largest violation of the optimality (KKT) conditions to accept. The default is 10⁻³.
    /// For a linear SVM or a fit with landmarks, it is the largest relative duality gap.
    pub tol: f64,
    /// The most steps for each decision function. A kernel solver's step moves two coefficients;
    /// a linear solver's is a Newton step, or a few passes over the rows.
    pub max_iter: Option<u64>,
    /// The time after which the fit returns the best model so far.
    pub max_time: Option<Duration>,
}

impl Default for Stopping {
    fn default() -> Self {
        Self { tol: 1e-3, max_iter: None, max_time: None }
    }
}

impl Stopping {
    pub(crate) fn check(&self) -> Result<()> {
        check_setting(
            "tol",
            self.tol,
            self.tol > 0.0 && self.tol.is_finite(),
            "positive and finite",
        )
    }
}

/// How a solve ended, from best to worst. The model is usable in every case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// The gap is within the tolerance.
    Converged,
    /// [`Stopping::max_iter`] was reached.
    IterationLimit,
    /// [`Stopping::max_time`] was reached.
    TimeLimit,
    /// The gap can't be closed further at working precision.
    Stalled,
    /// The monitor cancelled the fit.
    Cancelled,
}

impl Status {
    /// Its name in Python and in the command's JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Converged => "converged",
            Self::IterationLimit => "iteration_limit",
            Self::TimeLimit => "time_limit",
            Self::Stalled => "stalled",
            Self::Cancelled => "cancelled",
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Converged => "the solver converged",
            Self::IterationLimit => {
                "the solver stopped at the iteration limit; raise it, or scale the features"
            }
            Self::TimeLimit => "the solver stopped at the time limit, with the best model so far",
            Self::Stalled => {
                "the solver stalled short of the tolerance; scale the features, \
                 lower C, gamma or the degree, or raise nu or tol"
            }
            Self::Cancelled => "the fit was cancelled",
        })
    }
}

/// The outcome of a solve.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Report {
    /// How it ended.
    pub status: Status,
    /// The steps that it took.
    pub iterations: u64,
    /// The dual objective, as a minimum; for a linear model or landmarks, the primal one. It is NaN
    /// in a model that came from another library.
    pub objective: f64,
    /// An upper bound on what [`Stopping::tol`] limits. SGD has none, and reports infinity.
    pub gap: f64,
}

impl Report {
    /// The report of no solve at all.
    pub(crate) const EMPTY: Self =
        Self { status: Status::Converged, iterations: 0, objective: 0.0, gap: 0.0 };

    /// Two independent solves as one: the worse status and gap, and the sums of the rest.
    pub(crate) fn and(self, other: Self) -> Self {
        Self {
            status: self.status.max(other.status),
            iterations: self.iterations.saturating_add(other.iterations),
            objective: self.objective + other.objective,
            gap: self.gap.max(other.gap),
        }
    }
}
