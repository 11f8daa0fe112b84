//! When a solve stops, and how it ended.

use std::fmt;
use std::time::Duration;

use crate::error::{Result, check_positive};

/// When to stop.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stopping {
    /// The largest violation of the optimality (KKT) conditions to accept, by default
    /// [`KKT_TOL`](Self::KKT_TOL). For a linear SVM or a fit with landmarks, it is the largest
    /// relative duality gap, by default [`GAP_TOL`](Self::GAP_TOL).
    pub tol: Option<f64>,
    /// The most steps for each decision function. A kernel solver's step moves two coefficients;
    /// a linear solver's is a Newton step, or a few passes over the rows.
    pub max_iter: Option<u64>,
    /// The time after which the fit returns the best model so far.
    pub max_time: Option<Duration>,
}

impl Stopping {
    /// The default `tol` where that is a KKT violation.
    pub const KKT_TOL: f64 = 1e-3;
    /// The default `tol` where that is a relative duality gap.
    pub const GAP_TOL: f64 = 1e-4;

    /// The tolerance of a solve that stops on the KKT conditions.
    pub fn kkt_tol(&self) -> f64 {
        self.tol.unwrap_or(Self::KKT_TOL)
    }

    /// The tolerance of a solve that stops on the relative duality gap.
    pub fn gap_tol(&self) -> f64 {
        self.tol.unwrap_or(Self::GAP_TOL)
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.tol.map_or(Ok(()), |tol| check_positive("tol", tol))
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

/// The algorithm that found a solution. Where one hands over to another, it is the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SolverKind {
    /// Sequential minimal optimisation (SMO) of the dual, over a kernel matrix.
    Smo,
    /// Newton's method on the weights of a linear model, or of landmarks.
    Newton,
    /// Dual coordinate descent for a linear model.
    CoordinateDescent,
    /// The proximal Newton method, for a linear model with the L1 penalty.
    ProximalNewton,
    /// Stochastic gradient descent.
    Sgd,
    /// Not the same one for all decision functions of a model. Each has its own report.
    Mixed,
    /// None ran, or the model came from a file that doesn't say.
    Unknown,
}

impl SolverKind {
    /// Every kind.
    pub fn all() -> &'static [Self] {
        use SolverKind::*;
        &[Smo, Newton, CoordinateDescent, ProximalNewton, Sgd, Mixed, Unknown]
    }

    /// Its name in Python and in the command's JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Smo => "smo",
            Self::Newton => "newton",
            Self::CoordinateDescent => "coordinate_descent",
            Self::ProximalNewton => "proximal_newton",
            Self::Sgd => "sgd",
            Self::Mixed => "mixed",
            Self::Unknown => "unknown",
        }
    }

    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unknown, known) | (known, Self::Unknown) => known,
            _ if self == other => self,
            _ => Self::Mixed,
        }
    }
}

/// The outcome of a solve.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Report {
    /// Which solver ran.
    pub solver: SolverKind,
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
    pub(crate) const EMPTY: Self = Self {
        solver: SolverKind::Unknown,
        status: Status::Converged,
        iterations: 0,
        objective: 0.0,
        gap: 0.0,
    };

    /// Two independent solves as one: the worse status and gap, and the sums of the rest.
    pub(crate) fn and(self, other: Self) -> Self {
        Self {
            solver: self.solver.and(other.solver),
            status: self.status.max(other.status),
            iterations: self.iterations.saturating_add(other.iterations),
            objective: self.objective + other.objective,
            gap: self.gap.max(other.gap),
        }
    }
}
