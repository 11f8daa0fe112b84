//! The flags that choose a model. A flag that is `None` or empty wasn't given.

use std::time::Duration;

use clap::{Args, ValueEnum};
use widestreet::{Gamma, TaskKind};

use super::sgd::SgdArgs;

#[derive(Args, Clone)]
#[command(next_help_heading = "Model")]
pub(super) struct ModelArgs {
    /// What to learn [default: the model's task, or what the target shows]
    #[arg(long)]
    pub task: Option<TaskName>,

    /// The kind of SVM [default: svc, svr or one-class, by the task]
    #[arg(long)]
    pub model: Option<ModelName>,

    /// The cost of errors; with svc, inf is the hard margin [default: 1]
    #[arg(short = 'C', long, allow_negative_numbers = true, value_delimiter = ',')]
    pub cost: Vec<f64>,

    /// The largest share of margin errors or outliers, in (0, 1] [default: 0.5; novelty: 0.05]
    #[arg(long, allow_negative_numbers = true, value_delimiter = ',')]
    pub nu: Vec<f64>,

    /// The error that svr ignores, in the target's units [default: 0.1 standard deviations of
    /// the target; linear-svr: 0]
    #[arg(long, allow_negative_numbers = true, value_delimiter = ',')]
    pub epsilon: Vec<f64>,

    /// `balanced`, or a list such as spam=5,ham=1
    #[arg(long, value_name = "WEIGHTS", allow_hyphen_values = true)]
    pub class_weight: Option<String>,

    /// Calibrate probabilities by cross-validation
    #[arg(long)]
    pub probability: bool,

    /// A linear model's cost of an error [default: squared-hinge, with SGD hinge; for regression
    /// epsilon-insensitive]
    #[arg(long)]
    pub loss: Option<LossName>,

    /// A linear model's cost of its weights [default: l2]
    #[arg(long)]
    pub penalty: Option<PenaltyName>,

    /// Fit a linear model without a constant term
    #[arg(long)]
    pub no_intercept: bool,

    /// Penalise a linear SVM's intercept as the weight of a constant feature [default size: 1]
    #[arg(long, value_name = "SIZE", num_args = 0..=1, require_equals = true, default_missing_value = "1", conflicts_with = "no_intercept")]
    pub penalize_intercept: Option<f64>,

    /// The similarity of two rows [default: rbf]
    #[arg(long, help_heading = "Kernel", value_delimiter = ',')]
    pub kernel: Vec<KernelName>,

    /// `scale` (from the variance), `auto` (1 / features) or a number [default: scale]
    #[arg(long, value_parser = parse_gamma, allow_negative_numbers = true, help_heading = "Kernel", value_delimiter = ',')]
    pub gamma: Vec<Gamma>,

    /// The degree of poly [default: 3]
    #[arg(long, help_heading = "Kernel", value_delimiter = ',')]
    pub degree: Vec<u32>,

    /// The constant of poly and sigmoid [default: 0]
    #[arg(long, allow_hyphen_values = true, help_heading = "Kernel", value_delimiter = ',')]
    pub coef0: Vec<f64>,

    /// Approximate svc or svr with so many rows as its support vectors, in a time that is linear
    /// in the rows
    #[arg(long, value_name = "M", conflicts_with = "probability", help_heading = "Kernel")]
    pub landmarks: Option<usize>,

    /// sgd fits a linear svc, svr or one-class model by stochastic gradient descent
    #[arg(long, default_value = "exact", help_heading = "Solver")]
    pub solver: SolverName,

    /// The KKT gap at which to stop; with SGD, the least progress [default: 0.001]. For linear-svc,
    /// linear-svr and --landmarks, the relative duality gap [default: 0.0001]
    #[arg(long, allow_negative_numbers = true, help_heading = "Solver")]
    pub tol: Option<f64>,

    /// Stop after so many iterations, and save the model so far
    #[arg(long, value_name = "N", help_heading = "Solver")]
    pub max_iter: Option<u64>,

    /// Stop after so long, and save the model so far
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, help_heading = "Solver")]
    pub max_time: Option<Duration>,

    #[command(flatten)]
    pub sgd: SgdArgs,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum TaskName {
    Classify,
    Regress,
    Novelty,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum ModelName {
    Svc,
    NuSvc,
    Svr,
    NuSvr,
    LinearSvc,
    LinearSvr,
    OneClass,
    Svdd,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum SolverName {
    Exact,
    Sgd,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum LossName {
    Hinge,
    SquaredHinge,
    CrammerSinger,
    Perceptron,
    Logistic,
    ModifiedHuber,
    SquaredError,
    Huber,
    EpsilonInsensitive,
    SquaredEpsilonInsensitive,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum PenaltyName {
    L2,
    L1,
    ElasticNet,
    None,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub(super) enum KernelName {
    #[default]
    Rbf,
    Linear,
    Poly,
    Sigmoid,
    Laplacian,
    Chi2,
    Precomputed,
}

impl TaskName {
    pub fn kind(self) -> TaskKind {
        match self {
            Self::Classify => TaskKind::Classification,
            Self::Regress => TaskKind::Regression,
            Self::Novelty => TaskKind::NoveltyDetection,
        }
    }
}

impl ModelName {
    pub fn task(self) -> TaskKind {
        match self {
            Self::Svc | Self::NuSvc | Self::LinearSvc => TaskKind::Classification,
            Self::Svr | Self::NuSvr | Self::LinearSvr => TaskKind::Regression,
            Self::OneClass | Self::Svdd => TaskKind::NoveltyDetection,
        }
    }
}

/// A choice as it is typed.
pub(super) fn name_of(choice: impl ValueEnum) -> String {
    choice.to_possible_value().expect("no choice is hidden").get_name().to_owned()
}

pub(super) fn parse_gamma(text: &str) -> Result<Gamma, &'static str> {
    match text {
        "scale" => Ok(Gamma::Scale),
        "auto" => Ok(Gamma::Auto),
        _ => text.parse().map(Gamma::Value).map_err(|_| "it must be `scale`, `auto` or a number"),
    }
}

pub(super) fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or("it must be a number of seconds")
}
