//! What can go wrong.

/// The result of anything that can refuse its input.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Input that can't be used. How a solve ended is no error: see [`Status`](crate::Status).
///
/// Rows and columns count from 0.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum Error {
    /// A setting is outside its range.
    #[error("{name} must be {requirement}, but is {value}")]
    Setting { name: &'static str, requirement: &'static str, value: String },

    /// A regressor's held-out rows or groups are too few for an interval that covers so much.
    #[error("a coverage of {coverage} is more than the model's held-out rows or groups can vouch for; the most is {:.3}", (largest * 1e3).floor() / 1e3)]
    CoverageTooHigh { coverage: f64, largest: f64 },

    /// There are no rows, or no features.
    #[error("the data has no {0}")]
    Empty(&'static str),

    /// Two counts that must agree don't.
    #[error("expected {expected} {what}, but got {found}")]
    Shape { what: &'static str, expected: usize, found: usize },

    /// A feature isn't finite, or lies outside the kernel's domain.
    #[error("the feature at row {row}, column {column} is {}; it must be {requirement}", spell(*value))]
    Feature { row: usize, column: usize, value: f64, requirement: &'static str },

    /// A regression's target isn't finite.
    #[error("the target of row {row} is {}; it must be a finite number", spell(*value))]
    Target { row: usize, value: f64 },

    /// A row's weight is negative, or isn't finite.
    #[error("the weight of row {row} is {}; it must be finite and not negative", spell(*value))]
    Weight { row: usize, value: f64 },

    /// No row counts.
    #[error("every row has a weight of zero; at least one must be positive")]
    AllWeightsZero,

    /// [`FitOptions::rows`](crate::FitOptions::rows) names a row past the end.
    #[error("row {row} was asked for, but the data has only {rows} rows")]
    NoSuchRow { row: usize, rows: usize },

    /// There are too few rows or groups for a split.
    #[error("the data has {found} {what}, which is too few to split into {parts} parts")]
    TooFewToSplit { what: &'static str, found: usize, parts: usize },

    /// A table lacks columns that the pipeline was fitted on.
    #[error("the model needs columns that the table lacks: {}", first_few(.0))]
    MissingColumns(Vec<String>),

    /// A column that had numbers in training has a word.
    #[error("{column} holds numbers, but row {row} has {text:?}")]
    NotANumber { row: usize, column: String, text: String },

    /// A column of dates has a cell that is none.
    #[error("{column} holds dates, but row {row} has {text:?}")]
    NotADate { row: usize, column: String, text: String },

    /// No date of a column shows whether the day or the month comes first.
    #[error(
        "{column} has {text:?} in row {row}, which can be read in two ways; say whether the day \
         or the month comes first"
    )]
    AmbiguousDate { row: usize, column: String, text: String },

    /// A column of text is past the limit.
    #[error("{column} has {found} categories, and the limit is {limit}; is it an identifier?")]
    TooManyCategories { column: String, found: usize, limit: usize },

    /// A linear model would be past [`MAX_WEIGHTS`](crate::model::MAX_WEIGHTS).
    #[error(
        "a linear model of this data would have {found} weights (features × classes), and the \
         limit is {limit}; number the features consecutively"
    )]
    TooManyWeights { found: usize, limit: usize },

    /// The three arrays of a sparse matrix don't fit together.
    #[error("the sparse matrix is broken: {0}")]
    Sparse(String),

    /// A classifier has nothing to tell apart.
    #[error(
        "a classifier needs at least two classes with a positive weight, but the data has 1 class"
    )]
    OneClass,

    /// The target is past [`MAX_CLASSES`](crate::data::MAX_CLASSES).
    #[error(
        "the data has {found} classes, and the limit is {limit}; is the target a quantity or an identifier?"
    )]
    TooManyClasses { found: usize, limit: usize },

    /// The smaller class of a pair can't supply its share of support vectors.
    #[error(
        "nu = {nu} is infeasible for these class sizes; the largest nu that works is {largest}"
    )]
    InfeasibleNu { nu: f64, largest: f64 },

    /// An infinite C has no solution.
    #[error(
        "two of the classes are not separable with this kernel at working precision, \
         so there is no hard margin; use a finite C"
    )]
    NotSeparable,

    /// A fit left the range of `f64`.
    #[error(
        "the kernel values are not finite: the numbers are too large for this kernel; \
         scale the features, or lower gamma, the degree or C"
    )]
    Overflow,

    /// A prediction left the range of `f64`.
    #[error(
        "the prediction for row {row} is not finite: its features are too large for this model"
    )]
    PredictionOverflow { row: usize },

    /// SGD's weights left the range of `f64`.
    #[error("SGD had diverged by epoch {epoch}; scale the features, or lower the learning rate")]
    Diverged { epoch: u64 },

    /// A label is none of the model's.
    #[error("row {row} has the class {label}, which the model doesn't have")]
    UnknownClass { row: usize, label: i64 },

    /// Polynomial or similarity features would be past a limit.
    #[error(
        "the {step} would be {count:.0} {what}, and the limit is {limit}; \
         a kernel does the same work without storing them"
    )]
    Expansion { step: &'static str, what: &'static str, count: f64, limit: usize },

    /// A [`CustomKernel`](crate::CustomKernel) returned an error.
    #[error("the custom kernel failed: {0}")]
    CustomKernel(#[source] Box<dyn std::error::Error + Send + Sync>),

    /// A search's own scoring function returned an error.
    #[error("the scoring function failed: {0}")]
    CustomScore(#[source] Box<dyn std::error::Error + Send + Sync>),

    /// Every fit of a search failed.
    #[error("no setting could be scored: {0}")]
    NoScore(String),

    /// [`Partitions`](crate::Partitions) returned an error.
    #[error("{0}")]
    Partition(Box<dyn std::error::Error + Send + Sync>),

    /// A partition's answer doesn't fit its question.
    #[error("a partition's rows or notes changed during the fit")]
    Garbled,

    /// This model or these settings can't do what was asked.
    #[error("{0}")]
    Unsupported(&'static str),

    /// Stored parts don't make a model.
    #[error("the model is broken: {0}")]
    Model(String),

    /// A large array doesn't fit.
    #[error("there is not enough memory for another {} MiB", bytes.div_ceil(1 << 20))]
    OutOfMemory { bytes: usize },

    /// The monitor stopped the work before there was anything to return.
    #[error("cancelled")]
    Cancelled,
}

fn first_few(names: &[String]) -> String {
    const SHOWN: usize = 8;
    let shown = Vec::from_iter(names.iter().take(SHOWN).map(|name| format!("{name:?}"))).join(", ");
    match names.len().saturating_sub(SHOWN) {
        0 => shown,
        rest => format!("{shown} and {rest} more"),
    }
}

impl Error {
    /// Makes an error about a row of a selection name the row that it was selected from.
    pub fn among_rows(mut self, selected: &[usize]) -> Self {
        if let Self::Feature { row, .. }
        | Self::PredictionOverflow { row }
        | Self::NotANumber { row, .. }
        | Self::NotADate { row, .. }
        | Self::AmbiguousDate { row, .. } = &mut self
        {
            *row = selected.get(*row).copied().unwrap_or(*row);
        }
        self
    }
}

fn spell(value: f64) -> String {
    match value {
        f64::INFINITY => "infinity".to_owned(),
        f64::NEG_INFINITY => "-infinity".to_owned(),
        _ => format!("{value:?}"),
    }
}

/// Refuses the setting `name` unless it is `valid`.
pub(crate) fn check_setting(
    name: &'static str,
    value: f64,
    valid: bool,
    requirement: &'static str,
) -> Result<()> {
    if valid { Ok(()) } else { Err(Error::Setting { name, requirement, value: spell(value) }) }
}

pub(crate) fn check_positive(name: &'static str, value: f64) -> Result<()> {
    check_setting(name, value, value > 0.0 && value.is_finite(), "positive and finite")
}

pub(crate) fn check_not_negative(name: &'static str, value: f64) -> Result<()> {
    check_setting(name, value, value >= 0.0 && value.is_finite(), "finite and not negative")
}

/// Refuses a count of `what` that isn't the expected one.
pub(crate) fn check_count(what: &'static str, expected: usize, found: usize) -> Result<()> {
    if expected == found { Ok(()) } else { Err(Error::Shape { what, expected, found }) }
}

/// Refuses a model with this `fault`, unless what it denies `holds`.
pub(crate) fn require(holds: bool, fault: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Model(fault.to_owned())) }
}
