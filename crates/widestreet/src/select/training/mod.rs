//! From a dataset to a pipeline and a true score: the one entry point for training.
//!
//! All that is learned or chosen, from a column's median to C and the threshold, is learned anew
//! from the training rows of each split. So the score is one of the whole procedure, which then
//! runs once more on all rows.

mod outcome;
mod searches;
mod session;

pub use outcome::{Score, Trained};
pub use searches::Tuning;

use self::session::Session;
use super::{AutoModel, Search};
use crate::error::{Error, Result};
use crate::estimator::{Estimator, Setting};
use crate::model::Model;
use crate::pipeline::{Dataset, DecisionRule, Pipeline, PipelineParts, Recipe, Schema};
use crate::prepare::{Preprocessor, TargetScale};
use crate::runtime::Context;

/// How to train a pipeline and score it.
///
/// ```
/// use widestreet::pipeline::Dataset;
/// use widestreet::select::{Scores, Training, Validation};
/// use widestreet::{Cells, Context, Estimator, Recipe, Svc, Table};
///
/// let table = Table::from_columns([
///     ("kg", Cells::Numbers((0..40).map(|row| 0.1 * row as f64 + [3.0, 25.0][row % 2]).collect())),
///     ("kind", Cells::Text((0..40).map(|row| ["cat", "dog"][row % 2]).collect())),
/// ])?;
/// let (data, _notes) = Dataset::from_table(table, "kind")?;
/// let recipe = Recipe::new(Estimator::Svc(Svc::default()));
/// let training = Training { validation: Validation::Folds(4), ..Training::new(recipe) };
/// let trained = training.run(&data, &Context::default())?;
///
/// assert_eq!(trained.pipeline.class_name(1), "dog");
/// let held_out = trained.score.measured().expect("the rows can be split");
/// assert!(matches!(held_out.scores()?, Scores::Classes { scores, .. } if scores.accuracy.value == 1.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Training<'a> {
    /// How the settings are chosen.
    pub selection: Selection<'a>,
    /// Which rows are held out for the score.
    pub validation: Validation,
    /// Where the later of two classes begins.
    pub threshold: Option<Threshold>,
    /// Whether the decision values settle a tie in the votes of three classes or more.
    pub break_ties: bool,
    /// Whether a regressor gets [intervals](Pipeline::intervals), by a cross-validation of their own.
    /// The automatic model always has them, from its search.
    pub intervals: bool,
    /// Whether the estimators' ε is in the target's units, and not in standard deviations of its bulk.
    pub epsilon_in_target_units: bool,
    /// A model for the final fit to start from. It has seen the test rows, so no other fit uses it.
    pub start: Option<&'a Model>,
    /// Whether SGD measures its objective after each epoch.
    pub record_objective: bool,
    /// Called as each phase begins. The context's monitor then follows that phase from 0 to 1.
    pub on_phase: Option<&'a dyn Fn(Phase)>,
}

/// How training rows become settings.
#[derive(Clone)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "a training has only one")]
pub enum Selection<'a> {
    /// They are given.
    Fixed(Recipe),
    /// By cross-validation within those rows. The budget is that of all searches together.
    Search(Search<'a>),
    /// By the automatic model, which also learns a scale for each column.
    Automatic(AutoModel),
}

/// Which rows are held out for the score.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Validation {
    /// A fifth of them. If that split can't be made or fitted, training goes on without a score.
    #[default]
    Auto,
    /// This share of them.
    Holdout(f64),
    /// Each once, in so many folds.
    Folds(usize),
    /// None. [`Trained::test`] scores on another table instead.
    None,
}

/// Where the later of two classes begins.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Threshold {
    /// As in [`Recipe::with_best_threshold`].
    Auto,
    /// Above this [evidence](Model::evidence).
    Value(f64),
}

/// What training is busy with. If the monitor cancels a search, its best settings so far are kept
/// and no other search is begun. If it cancels any other phase, training ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is the `number`th of `total`, from 1")]
pub enum Phase {
    /// Finding the copies of rows, which stay on one side of a split.
    Comparing,
    /// Choosing the settings.
    Searching { number: usize, total: usize },
    /// Fitting a split's training rows, and predicting its test rows.
    Scoring { number: usize, total: usize },
    /// Fitting all rows.
    Fitting,
}

impl<'a> Training<'a> {
    /// Training with a [`Recipe`], a [`Search`] or an [`AutoModel`], scored on a fifth of the rows.
    pub fn new(selection: impl Into<Selection<'a>>) -> Self {
        Self {
            selection: selection.into(),
            validation: Validation::Auto,
            threshold: None,
            break_ties: false,
            intervals: false,
            epsilon_in_target_units: false,
            start: None,
            record_objective: false,
            on_phase: None,
        }
    }

    /// Scores the procedure on held-out rows of `data`, and then fits all rows. Weights with a mean
    /// below 1 are [rescaled](weight_factor) first.
    pub fn run(&self, data: &Dataset, context: &Context) -> Result<Trained> {
        Session::new(self, data, context)?.run()
    }

    /// Reports that a `phase` begins, and asks the monitor whether it may.
    pub fn begin(&self, phase: Phase, context: &Context) -> Result<()> {
        self.on_phase.inspect(|report| report(phase));
        match context.monitor.is_some_and(|monitor| monitor(0.0).is_break()) {
            true => Err(Error::Cancelled),
            false => Ok(()),
        }
    }

    /// The `estimator` with its ε in the units of a model that follows this `preprocessor`.
    pub fn in_model_units(&self, estimator: &Estimator, preprocessor: &Preprocessor) -> Estimator {
        scale_epsilon(estimator, self.epsilon_factor(preprocessor.target_scale))
    }

    /// What turns the estimators' ε into that of a model whose target has this scale.
    fn epsilon_factor(&self, target: Option<TargetScale>) -> f64 {
        match target {
            // The automatic model chooses ε in the units that it learns in.
            _ if matches!(self.selection, Selection::Automatic(_)) => 1.0,
            Some(target) if self.epsilon_in_target_units => target.scale.recip(),
            Some(target) => target.bulk_share,
            None => 1.0,
        }
    }

    /// Completes what was learned from `data` with its names, and with the rule that was asked for.
    pub fn finish(&self, mut parts: PipelineParts, data: &Dataset) -> Result<Pipeline> {
        // Two classes leave no tied votes, and a linear classifier has no votes.
        let has_ties =
            matches!(&parts.model, Model::Classifier(it) if it.classes().labels.len() > 2);
        parts.rule = match self.threshold {
            _ if self.break_ties && has_ties => DecisionRule::BreakTies,
            Some(Threshold::Value(value)) => DecisionRule::Threshold(value),
            _ => parts.rule,
        };
        let classes = data.target.class_names();
        let class_spellings = classes.map_or_else(Vec::new, |it| it.unusual_spellings().to_vec());
        parts.schema = Schema { class_spellings, ..data.schema.clone() };
        parts.labels = classes.and_then(|classes| classes.names().cloned());
        if parts.schema.first_index.is_some() {
            // LIBSVM text has no gaps to fill, however dense it is.
            parts.preprocessor.encoding = None;
        }
        Pipeline::from_parts(parts)
    }
}

impl From<Recipe> for Selection<'_> {
    fn from(recipe: Recipe) -> Self {
        Self::Fixed(recipe)
    }
}

impl<'a> From<Search<'a>> for Selection<'a> {
    fn from(search: Search<'a>) -> Self {
        Self::Search(search)
    }
}

impl From<AutoModel> for Selection<'_> {
    fn from(model: AutoModel) -> Self {
        Self::Automatic(model)
    }
}

impl Validation {
    /// The share of the rows that is held out, if there is a single split.
    pub fn test_share(self) -> Option<f64> {
        match self {
            Self::Auto => Some(0.2),
            Self::Holdout(share) => Some(share),
            Self::Folds(_) | Self::None => None,
        }
    }

    /// The number of splits.
    pub fn n_splits(self) -> usize {
        match self {
            Self::Auto | Self::Holdout(_) => 1,
            Self::Folds(n_folds) => n_folds,
            Self::None => 0,
        }
    }
}

/// What to multiply weights by, from the `mean` of those that aren't zero. Shares that sum to 1
/// would otherwise act like a tiny C. Larger weights are counts of rows, and stay as they are.
pub fn weight_factor(mean: f64) -> Option<f64> {
    (mean.is_normal() && mean > 0.0 && mean < 1.0 - 1e-9).then(|| mean.recip())
}

/// An ε that the estimator will refuse stays as it was given, for the message.
fn scale_epsilon(estimator: &Estimator, factor: f64) -> Estimator {
    match estimator.get(Setting::Epsilon).filter(|&epsilon| epsilon > 0.0) {
        Some(epsilon) => estimator.clone().with(Setting::Epsilon, factor * epsilon),
        None => estimator.clone(),
    }
}
