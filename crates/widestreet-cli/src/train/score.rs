//! Which rows a model is scored on.

use std::path::PathBuf;

use clap::Args;
use widestreet::select::Validation;

#[derive(Args)]
#[command(next_help_heading = "Scoring (the saved model learns from all rows of DATA)")]
#[group(multiple = false)]
pub(super) struct ScoreArgs {
    /// The share of the rows to hold out [default: 0.2]
    #[arg(long, value_name = "SHARE", allow_negative_numbers = true)]
    pub test_size: Option<f64>,

    /// Cross-validate on so many folds instead
    #[arg(long, value_name = "N")]
    pub folds: Option<usize>,

    /// Score on this file instead
    #[arg(long, value_name = "FILE")]
    pub test: Option<PathBuf>,

    /// Don't score
    #[arg(long)]
    pub no_score: bool,
}

impl ScoreArgs {
    pub fn validation(&self) -> Validation {
        match (self.folds, self.test_size) {
            _ if self.test.is_some() || self.no_score => Validation::None,
            (Some(n_folds), _) => Validation::Folds(n_folds),
            (_, Some(share)) => Validation::Holdout(share),
            _ => Validation::Auto,
        }
    }
}
