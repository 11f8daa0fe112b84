//! Choosing the settings from training rows alone, once for each split and once for all rows.

use std::time::{Duration, Instant};

use super::session::Session;
use super::{Phase, Selection, Threshold, scale_epsilon};
use crate::data::ClassWeight;
use crate::data::splits::INNER_FOLDS;
use crate::error::{Error, Result};
use crate::pipeline::Recipe;
use crate::prepare::TargetScale;
use crate::select::{AutoModel, Ending, Findings, Search, Split};

/// A search that chose a pipeline's settings.
#[derive(Clone, Debug)]
pub struct Tuning {
    /// The best settings, with ε in the units that it was given in.
    pub recipe: Recipe,
    /// All that was tried, with ε in the units that the models learned in.
    pub findings: Findings,
    /// The size of that unit, in the target's.
    pub target_unit: f64,
    /// How the last search ended. If it was cut short, the rest may be an earlier one's that got
    /// further.
    pub ending: Ending,
    /// How many rows it had.
    pub n_rows: usize,
    /// The most rows that one of its folds had to train on.
    pub n_fold_rows: usize,
    /// How long it took.
    pub duration: Duration,
}

/// The searches of one training so far.
#[derive(Default)]
pub(super) struct Searches {
    count: usize,
    /// The latest, unless that was cut short before it got as far as an earlier one.
    furthest: Option<Tuning>,
    is_cancelled: bool,
}

impl Selection<'_> {
    /// The recipe, if there is nothing to choose.
    pub fn fixed(&self) -> Option<&Recipe> {
        if let Self::Fixed(recipe) = self { Some(recipe) } else { None }
    }
}

impl Searches {
    /// The settings for a model of these `rows`. After a search that was cancelled, there are none.
    pub fn choose(&mut self, session: &Session, rows: &[usize]) -> Result<Recipe> {
        let tuning = match &session.training.selection {
            Selection::Fixed(recipe) => return Ok(recipe.clone()),
            _ if self.is_cancelled => return Err(Error::Cancelled),
            Selection::Search(search) => {
                self.begin(session).and_then(|()| tune(search, session, rows))
            }
            Selection::Automatic(model) => {
                match self.begin(session).and_then(|()| choose_automatically(model, session, rows))
                {
                    Ok((recipe, None)) => return Ok(recipe),
                    Ok((_, Some(tuning))) => Ok(tuning),
                    Err(error) => Err(error),
                }
            }
        };
        self.is_cancelled = match &tuning {
            Ok(tuning) => tuning.ending == Ending::Cancelled,
            Err(error) => matches!(error, Error::Cancelled),
        };
        let tuning = tuning?;
        let recipe = tuning.recipe.clone();
        self.furthest = Some(match self.furthest.take() {
            Some(earlier) if got_further(&earlier.findings, &tuning.findings) => {
                Tuning { ending: tuning.ending, ..earlier }
            }
            _ => tuning,
        });
        Ok(recipe)
    }

    /// The same, but after a search that was cancelled, the best settings so far.
    pub fn choose_or_keep(&mut self, session: &Session, rows: &[usize]) -> Result<Recipe> {
        match (self.choose(session, rows), &self.furthest) {
            (Err(Error::Cancelled), Some(tuning)) => Ok(tuning.recipe.clone()),
            (outcome, _) => outcome,
        }
    }

    /// The settings for the final fit, which any search may give, as no rows are left to test.
    pub fn choose_finally(
        mut self,
        session: &Session,
        rows: &[usize],
    ) -> Result<(Recipe, Option<Tuning>)> {
        let outcome = self.choose(session, rows);
        match (outcome, self.furthest) {
            (Ok(_) | Err(Error::Cancelled), Some(mut tuning)) => {
                tuning.ending = if self.is_cancelled { Ending::Cancelled } else { tuning.ending };
                // An earlier search had fewer rows, and so perhaps fewer classes.
                tuning.recipe.sigmoids.take_if(|_| tuning.n_rows < rows.len());
                Ok((tuning.recipe.clone(), Some(tuning)))
            }
            (outcome, _) => Ok((outcome?, None)),
        }
    }

    fn begin(&mut self, session: &Session) -> Result<()> {
        self.count += 1;
        let phase = Phase::Searching { number: self.count, total: n_searches(session) };
        session.training.begin(phase, &session.context)
    }
}

fn n_searches(session: &Session) -> usize {
    session.training.validation.n_splits().saturating_add(1 + session.interval_folds.len())
}

fn got_further(earlier: &Findings, later: &Findings) -> bool {
    later.ending() != Ending::Finished
        && (earlier.ending() == Ending::Finished
            || earlier.best().n_rows > later.best().n_rows
            || earlier.trials().len() > later.trials().len())
}

fn tune(search: &Search, session: &Session, rows: &[usize]) -> Result<Tuning> {
    let (training, started) = (session.training, Instant::now());
    let values = session.y().values().filter(|_| search.preparation.scale_target);
    let target = values.map(|values| TargetScale::learn(values, &session.options(Some(rows))));
    let target = target.transpose()?;
    let (target_unit, factor) =
        (target.map_or(1.0, |it| it.scale), training.epsilon_factor(target));
    let candidates = search.candidates.iter().map(|it| scale_epsilon(it, factor));
    let candidates = candidates.map(|candidate| match training.threshold {
        // The search must try the class weights that the threshold will be chosen with.
        Some(Threshold::Auto) => candidate.balanced_unless_weighted(),
        _ => candidate,
    });
    let budget = search.budget.map(|all| all.div_f64(n_searches(session) as f64));
    let search = Search { candidates: candidates.collect(), budget, ..search.clone() };

    let folds = search_folds(session, rows)?;
    let findings = search.run(&session.data.table, session.y(), &folds, &session.options(None))?;
    let best = scale_epsilon(&findings.best().estimator, factor.recip());
    Ok(Tuning {
        recipe: Recipe { preparation: search.preparation, ..Recipe::new(best) },
        ending: findings.ending(),
        findings,
        target_unit,
        n_rows: rows.len(),
        n_fold_rows: folds.iter().map(|fold| fold.train.len()).max().unwrap_or(0),
        duration: started.elapsed(),
    })
}

/// There is no search if the `rows` are too few to hold any out.
fn choose_automatically(
    model: &AutoModel,
    session: &Session,
    rows: &[usize],
) -> Result<(Recipe, Option<Tuning>)> {
    let (started, mut model) = (Instant::now(), model.clone());
    model.budget = model.budget.map(|all| all.div_f64(n_searches(session) as f64));
    if session.training.threshold == Some(Threshold::Auto)
        && model.class_weight == ClassWeight::Uniform
    {
        model.class_weight = ClassWeight::Balanced;
    }
    let (table, options) = (&session.data.table, session.options(Some(rows)));
    let (recipe, findings) = model.choose(table, session.y(), &session.splitter(), &options)?;
    let target = recipe.learned.as_ref().and_then(|learned| learned.target_scale);
    let tuning = findings.map(|findings| Tuning {
        recipe: recipe.clone(),
        ending: findings.ending(),
        target_unit: target.map_or(1.0, |target| target.scale),
        n_rows: rows.len(),
        n_fold_rows: rows.len() - rows.len().div_ceil(INNER_FOLDS),
        findings,
        duration: started.elapsed(),
    });
    Ok((recipe, tuning))
}

/// R² needs two rows in a fold, so a handful of values make only two folds.
fn search_folds(session: &Session, rows: &[usize]) -> Result<Vec<Split>> {
    let folds = session.inner_folds(rows)?;
    let n_tested: usize = folds.iter().map(|fold| fold.test.len()).sum();
    match session.y().values().is_some() && n_tested < 2 * folds.len() {
        true => session.splitter().folds(rows, 2),
        false => Ok(folds),
    }
}
