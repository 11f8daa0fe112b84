//! Judging models and choosing among them: metrics, splits, cross-validation and search.
//! [`Training`] puts them together.

mod auto_model;
mod axis;
mod confusion;
mod estimate;
mod findings;
mod fold_sums;
mod halving;
mod intervals;
mod leaks;
mod metric;
mod out_of_fold;
mod prepared_folds;
mod reliability;
mod residuals;
mod roc;
mod scores;
mod search;
mod threshold;
mod training;
mod validation;

pub use crate::data::repeats::{NaturalRepeats, RowSample, find_copies};
pub use crate::data::splits::{Split, Splitter};
pub use auto_model::AutoModel;
pub use confusion::Confusion;
pub use estimate::{Estimate, Sampling};
pub use findings::{Ending, Findings, Trial};
pub use leaks::revealing_columns;
pub use metric::{CustomScore, HeldOut, Metric, Scoring};
pub use out_of_fold::{
    Answers, Baseline, Fold, OutOfFold, Scores, TestRows, TestVisitor, cross_validate,
};
pub use reliability::{Reliability, ReliabilityBin};
pub use residuals::Residuals;
pub use roc::{Roc, RocPoint};
pub use scores::{ClassScore, ClassScores, MeanAuc, ValueScores, interval_coverage, outlier_share};
pub use search::Search;
pub use training::{
    Phase, Score, Selection, Threshold, Trained, Training, Tuning, Validation, weight_factor,
};

/// The weight of `row`, which is 1 without `weights`.
fn weight_of(weights: Option<&[f64]>, row: usize) -> f64 {
    weights.map_or(1.0, |weights| weights[row])
}

/// Refuses lists that don't have an entry for each of some rows.
fn check_rows(
    n_rows: usize,
    n_predictions: usize,
    weights: Option<&[f64]>,
) -> crate::error::Result<()> {
    use crate::error::check_count;
    check_count("predictions, one for each row", n_rows, n_predictions)?;
    check_count("weights, one for each row", n_rows, weights.map_or(n_rows, <[f64]>::len))?;
    if n_rows == 0 { Err(crate::error::Error::Empty("rows")) } else { Ok(()) }
}
