//! What a search found.

use std::cmp::Ordering;

use super::axis::DataScale;
use crate::data::TaskKind;
use crate::error::{Error, Result};
use crate::estimator::Estimator;

/// Means that differ by less than this share differ only by the order of their sums.
const TIE: f64 = 1e-12;

/// One estimator, cross-validated.
#[derive(Clone, Debug)]
pub struct Trial {
    /// The position of the search's candidate that it comes from.
    pub candidate: usize,
    /// The settings that were tried.
    pub estimator: Estimator,
    /// The most rows that it was fitted on. An automatic search starts with subsets.
    pub n_rows: usize,
    /// One for each split. It is NaN where the fit failed, and for a split that can give no
    /// score, such as one with a single class to learn from.
    pub scores: Vec<f64>,
    /// Why a fit failed, if one did.
    pub failure: Option<String>,
    /// Whether every fit reached its tolerance.
    pub converged: bool,
}

/// Why a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// There was nothing left to try.
    Finished,
    /// The budget ran out.
    OutOfTime,
    /// The monitor stopped it.
    Cancelled,
}

/// The trials of a search, of which at least one has a score.
#[derive(Clone, Debug)]
pub struct Findings {
    trials: Vec<Trial>,
    ranking: Vec<usize>,
    ending: Ending,
}

impl Trial {
    fn known_scores(&self) -> impl Iterator<Item = f64> {
        self.scores.iter().copied().filter(|score| !score.is_nan() && self.failure.is_none())
    }

    /// The mean of the splits that have a score; NaN if none has, or if a fit failed.
    pub fn mean(&self) -> f64 {
        self.known_scores().sum::<f64>() / self.known_scores().count() as f64
    }

    /// The standard deviation of those scores.
    pub fn deviation(&self) -> f64 {
        let mean = self.mean();
        let squares: f64 = self.known_scores().map(|score| (score - mean).powi(2)).sum();
        (squares / self.known_scores().count() as f64).sqrt()
    }

    /// Whether neither scores better than the other.
    pub(super) fn ties_with(&self, other: &Self) -> bool {
        let (mean, other) = (self.mean(), other.mean());
        mean.total_cmp(&other).is_eq() || (mean - other).abs() <= TIE * mean.abs().min(other.abs())
    }
}

/// The positions of the trials that have a score, from the best on: those with the most rows by
/// their score, and then the others likewise. Ties go to the simpler model.
pub(super) fn rank(trials: &[Trial], scale: &DataScale) -> Vec<usize> {
    let mut order = Vec::from_iter((0..trials.len()).filter(|&i| !trials[i].mean().is_nan()));
    order.sort_by(|&a, &b| {
        let (a, b) = (&trials[a], &trials[b]);
        b.n_rows.cmp(&a.n_rows).then(b.mean().total_cmp(&a.mean()))
    });
    let are_tied = |&a: &usize, &b: &usize| {
        trials[a].n_rows == trials[b].n_rows && trials[a].ties_with(&trials[b])
    };
    for tied in order.chunk_by_mut(are_tied) {
        tied.sort_by(|&a, &b| {
            let [a, b] = [a, b].map(|i| scale.complexity(&trials[i].estimator));
            a.partial_cmp(&b).unwrap_or(Ordering::Equal)
        });
    }
    order
}

impl Findings {
    pub(super) fn new(trials: Vec<Trial>, ending: Ending, scale: &DataScale) -> Result<Self> {
        let ranking = rank(&trials, scale);
        if ranking.is_empty() {
            let failure = trials.iter().find_map(|trial| trial.failure.clone());
            let too_few = match trials.first().map(|trial| trial.estimator.task()) {
                Some(TaskKind::Regression) => {
                    "the score is undefined on every split; R² needs two held-out rows"
                }
                _ => "every split has one class to learn from, or an undefined score",
            };
            return Err(match ending {
                Ending::Cancelled => Error::Cancelled,
                _ => Error::NoScore(failure.unwrap_or_else(|| too_few.to_owned())),
            });
        }
        Ok(Self { trials, ranking, ending })
    }

    /// The automatic model's trials, which rank by their losses. The `best` comes first even if
    /// another, that was never followed up, has a slightly lower one.
    pub(super) fn of_losses(log: Vec<(Trial, f64)>, best: usize, ending: Ending) -> Self {
        let mut ranking = Vec::from_iter(0..log.len());
        ranking.sort_by(|&a, &b| {
            let by_rows = log[b].0.n_rows.cmp(&log[a].0.n_rows);
            (b == best).cmp(&(a == best)).then(by_rows).then(log[a].1.total_cmp(&log[b].1))
        });
        Self { trials: log.into_iter().map(|(trial, _)| trial).collect(), ranking, ending }
    }

    /// The trials that were completed. Those of a grid are in the candidates' order.
    pub fn trials(&self) -> &[Trial] {
        &self.trials
    }

    /// The positions of the trials that have a score, from the best on. A trial on more rows comes
    /// before one on fewer. Ties go to the simpler model: the linear kernel, and then a lower
    /// degree, a lower C, a lower γ, a higher ν and a higher ε.
    pub fn ranking(&self) -> &[usize] {
        &self.ranking
    }

    /// The winner. Its score is a little too kind, having been picked for being the highest.
    pub fn best(&self) -> &Trial {
        &self.trials[self.ranking[0]]
    }

    /// Why the search ended.
    pub fn ending(&self) -> Ending {
        self.ending
    }
}
