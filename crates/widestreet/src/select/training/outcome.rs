//! What training gives.

use std::time::Duration;

use super::{Tuning, Validation};
use crate::error::{Error, Result};
use crate::pipeline::{Dataset, Pipeline};
use crate::runtime::Context;
use crate::select::{Baseline, Fold, OutOfFold, Sampling, TestRows, cross_validate, find_copies};

/// A pipeline of all rows, its score, and what its owner should be told.
#[derive(Debug)]
pub struct Trained {
    /// Fitted to all rows.
    pub pipeline: Pipeline,
    /// How the same procedure did on rows that it never saw.
    pub score: Score,
    /// The search that chose the pipeline's settings.
    pub tuning: Option<Tuning>,
    /// That of all rows, with the classes' shares.
    pub baseline: Baseline,
    /// How long the final fit took.
    pub duration: Duration,
    /// SGD's objective after each epoch, if it was [asked for](super::Training::record_objective).
    pub objectives: Vec<f64>,
    /// What the weights were [multiplied by](super::weight_factor), unless they stayed as they were.
    pub weight_factor: Option<f64>,
    /// How many rows were copies, which splits keep with their original and scores count once.
    pub n_copies: usize,
    /// The columns that [give the target away](crate::select::revealing_columns).
    pub revealing_columns: Vec<usize>,
}

/// What became of the score.
#[derive(Debug)]
pub enum Score {
    /// None was asked for.
    Unwanted,
    /// [`Validation::Auto`] couldn't make or fit its split, for this reason.
    Impossible(Error),
    /// The answers for the held-out rows.
    Measured(Box<OutOfFold>),
}

impl Score {
    /// Calls `cross_validate`, if `validation` holds out any rows.
    pub fn measure(
        validation: Validation,
        cross_validate: impl FnOnce() -> Result<OutOfFold>,
    ) -> Result<Self> {
        if validation == Validation::None {
            return Ok(Self::Unwanted);
        }
        match cross_validate() {
            Ok(answers) => Ok(Self::Measured(answers.into())),
            Err(Error::Cancelled) => Err(Error::Cancelled),
            // If the fault isn't the split's, the fit to all rows will meet it too.
            Err(error) if validation == Validation::Auto => Ok(Self::Impossible(error)),
            Err(error) => Err(error),
        }
    }

    /// The answers for the held-out rows, if there are any.
    pub fn measured(&self) -> Option<&OutOfFold> {
        if let Self::Measured(answers) = self { Some(answers) } else { None }
    }
}

impl Trained {
    /// Replaces the score with that on other rows, whose target was
    /// [read like](crate::prepare::TargetCells::read_like) the training rows'. Errors count its rows.
    pub fn test(&mut self, data: &Dataset, context: &Context) -> Result<()> {
        data.check_lengths(None)?;
        let y = data.target.view();
        // Copies of a row count in the scores, but make them no surer.
        let copies = find_copies(&data.table, y, context)?;
        let clusters = Some(data.groups.as_deref().unwrap_or(&copies));
        let sampling = Sampling { weights: data.weights.as_deref(), clusters };
        self.test_batches(Box::new(|visit| visit(&data.table, y, sampling)), context)
    }

    /// The same for rows that come in batches.
    pub fn test_batches(&mut self, test: TestRows, context: &Context) -> Result<()> {
        let fold = Fold { pipeline: self.pipeline.clone(), baseline: self.baseline.clone(), test };
        self.score = Score::Measured(cross_validate([Ok(fold)], context)?.into());
        Ok(())
    }
}
