//! How a classifier's scores become its labels.

use crate::data::{Features, first_largest};
use crate::error::{Error, Result, check_setting, require};
use crate::model::{Model, Predictions};
use crate::runtime::Context;

/// How a classifier's scores become its labels.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum DecisionRule {
    /// The model's own.
    #[default]
    Plain,
    /// The class with the largest [score](Model::scores), so that the decision values settle a tie
    /// in the votes of a kernel classifier with three classes or more.
    BreakTies,
    /// The later of two classes wherever its [evidence](Model::evidence) is above this.
    Threshold(f64),
}

impl Model {
    /// For the later of two classes, what speaks for it in each row: its probability if the model
    /// is calibrated, and otherwise the decision value.
    pub fn evidence<'x>(&self, x: impl Into<Features<'x>>, context: &Context) -> Result<Vec<f64>> {
        require_two_classes(self)?;
        Ok(match self.has_probabilities() {
            true => self.probabilities(x, context)?.column(1).to_vec(),
            false => self.scores(x, context)?.column(0).to_vec(),
        })
    }
}

impl DecisionRule {
    pub(super) fn check(self, model: &Model) -> Result<()> {
        match self {
            Self::Plain => Ok(()),
            Self::BreakTies => {
                let votes = matches!(model, Model::Classifier(it) if it.classes().labels.len() > 2
                    && !it.classes().answers_likeliest);
                require(votes, "it breaks ties, but has no votes")
            }
            Self::Threshold(value) => {
                require_two_classes(model)?;
                let (is_valid, requirement) = match model.has_probabilities() {
                    true => ((0.0..=1.0).contains(&value), "a probability, from 0 to 1"),
                    false => (value.is_finite(), "finite"),
                };
                check_setting("the threshold", value, is_valid, requirement)
            }
        }
    }

    pub(super) fn apply(
        self,
        model: &Model,
        x: Features,
        context: &Context,
    ) -> Result<Predictions> {
        let labels = model.labels().unwrap_or_default();
        Ok(Predictions::Labels(match self {
            Self::Plain => return model.predict(x, context),
            Self::BreakTies => {
                let scores = model.scores(x, context)?;
                scores.outer_iter().map(|row| labels[first_largest(row.iter())]).collect()
            }
            Self::Threshold(threshold) => {
                let evidence = model.evidence(x, context)?;
                evidence.into_iter().map(|value| labels[usize::from(value > threshold)]).collect()
            }
        }))
    }
}

pub(crate) fn require_two_classes(model: &Model) -> Result<()> {
    match model.labels() {
        Some([_, _]) => Ok(()),
        _ => Err(Error::Unsupported("a threshold needs a classifier with two classes")),
    }
}
