//! The automatic model: an SVM that learns its own scales.
//!
//! Standardising gives every column the same weight, which is the wrong one. So `scales` are learned
//! from the `slopes` of models that were fitted in the scales before. The `plan` alternates that with
//! steps of γ and C, and compares the outcome with the plain models, by a smooth `loss` on held-out
//! rows. Each fold of the `trials` learns scales of its own, so that its rows stay unseen; the final
//! ones are their mean. All work is bounded by numbers of rows, and never by the clock.

mod bounds;
mod loss;
mod novelty;
mod plan;
mod scales;
mod slopes;
mod terms;
mod trials;
mod tuning;
mod uncertainty;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use self::loss::ErrorMeasure;
use self::plan::Plan;
use self::scales::{Axes, Scales};
use self::trials::{Candidate, FeatureSpace, Judge, Run, Trials, Tried};
use self::tuning::*;
use super::{Ending, Findings, Metric, Split, Splitter};
use crate::data::splits::INNER_FOLDS;
use crate::data::{ClassWeight, Matrix, Sample, Stratum, Table, Targets, checked_rows, pick};
use crate::error::{Error, Result};
use crate::estimator::{Estimator, FitOptions};
use crate::kernel::Kernel;
use crate::model::{Sigmoid, Svc, Svr};
use crate::pipeline::{DecisionRule, Intervals, Recipe};
use crate::prepare::{Encoding, Prepared, Preprocessor, Step, TargetLink, TargetScale};
use crate::runtime::{Allowance, Job, Stopping, memory_budget};

/// The settings of the automatic model, which learns a scale for each column and chooses the kernel,
/// γ, C and ε by held-out scores. [`Training`](super::Training) takes it.
///
/// ```
/// use widestreet::pipeline::Dataset;
/// use widestreet::select::{AutoModel, Training};
/// use widestreet::{Cells, Context, Table};
///
/// let noise = |step: f64| Cells::Numbers((0..300).map(|row| (step * f64::from(row)).sin()).collect());
/// let load = (0..300).map(|row| (0.7 * f64::from(row)).sin().abs()).collect();
/// let columns = [("a", noise(0.7)), ("b", noise(1.9)), ("c", noise(2.3)), ("load", Cells::Numbers(load))];
/// let (data, _notes) = Dataset::from_table(Table::from_columns(columns)?, "load")?;
///
/// let trained = Training::new(AutoModel::default()).run(&data, &Context::default())?;
/// assert!(trained.pipeline.column_weights()[0] > 0.9);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct AutoModel {
    /// Factors on the weights of each class's rows, in the fits and in the loss.
    pub class_weight: ClassWeight,
    /// Whether the final classifier has probabilities.
    pub probability: bool,
    /// What to aim for, and to report of each trial. By default, accuracy or R².
    pub metric: Option<Metric>,
    /// Whether to search on more rows and for more rounds, which takes several times as long.
    pub is_thorough: bool,
    /// The search ends after this time, once it has a score. The result then depends on the clock.
    pub budget: Option<Duration>,
    /// When the final fit stops.
    pub stopping: Stopping,
    /// Without a target, the model detects novelty, and flags about this share of new normal rows;
    /// 0.05 by default.
    pub nu: f64,
}

impl Default for AutoModel {
    fn default() -> Self {
        Self {
            class_weight: ClassWeight::default(),
            probability: false,
            metric: None,
            is_thorough: false,
            budget: None,
            stopping: Stopping::default(),
            nu: 0.05,
        }
    }
}

/// All that the stages of one search share.
struct Chooser<'a> {
    settings: &'a AutoModel,
    table: &'a Table,
    y: Targets<'a>,
    splitter: Splitter<'a>,
    weights: Option<&'a [f64]>,
    /// The training rows that have any weight.
    rows: &'a [usize],
    /// The plain preparation of all those rows.
    plain: &'a Preprocessor,
    run: &'a Run<'a>,
}

/// The best candidate of a sample, and what its held-out rows say of its errors.
struct Winner {
    tried: Tried,
    sigmoids: Option<Vec<Sigmoid>>,
    intervals: Option<Intervals>,
}

/// The winner, with the steps that give its features.
struct Choice {
    outcome: Winner,
    steps: Vec<Step>,
}

impl AutoModel {
    /// The recipe for the options' rows of `table`, which has learned its preparation from them, and
    /// the trials that chose it. With too few rows to hold any out, it is the plain one, untried.
    pub fn choose(
        &self,
        table: &Table,
        y: Targets,
        splitter: &Splitter,
        options: &FitOptions,
    ) -> Result<(Recipe, Option<Findings>)> {
        let settings = &self.aimed_at_metric();
        let plain = Recipe::new(settings.finished(match y {
            Targets::Classes(_) => Estimator::Svc(Svc {
                class_weight: settings.class_weight.clone(),
                ..Svc::default()
            }),
            Targets::Values(_) => Estimator::Svr(Svr::default()),
            Targets::None => return Ok((novelty::choose(self, table, splitter, options)?, None)),
        }));
        let (rows, _) = checked_rows(table.n_rows(), options.rows, options.weights)?;
        let preprocessor = plain.prepare(table, y, options)?.preprocessor().clone();
        Job::run(&options.context, f64::INFINITY, |job| {
            let cache = Allowance::new(memory_budget(options.context.cache_bytes), job.threads());
            let (seed, budget, metric) = (options.context.seed, self.budget, self.metric);
            let run = &Run { job, seed, cache, budget, metric, log: Mutex::default() };
            let (splitter, weights) = (*splitter, options.weights);
            let chooser = Chooser {
                settings,
                table,
                y,
                splitter,
                weights,
                rows: &rows,
                plain: &preprocessor,
                run,
            };
            let (Some(choice), is_complete) = chooser.search()? else {
                return job.checkpoint().map(|()| (plain, None));
            };
            let ending = match job.checkpoint() {
                _ if is_complete => Ending::Finished,
                Ok(()) => Ending::OutOfTime,
                Err(_) => Ending::Cancelled,
            };
            let findings =
                Findings::of_losses(run.lock_log().clone(), choice.outcome.tried.number, ending);
            Ok((chooser.recipe(choice), Some(findings)))
        })
    }

    /// Metrics that count each class alike call for balanced weights.
    fn aimed_at_metric(&self) -> Self {
        let is_by_class =
            matches!(self.metric, Some(Metric::BalancedAccuracy | Metric::MacroF1 | Metric::F1(_)));
        match self.class_weight {
            ClassWeight::Uniform if is_by_class => {
                Self { class_weight: ClassWeight::Balanced, ..self.clone() }
            }
            _ => self.clone(),
        }
    }

    /// Whether a candidate has balanced weights that weren't asked for.
    fn has_balanced(&self, estimator: &Estimator) -> bool {
        estimator.clone().class_weight_mut().is_some_and(|weights| *weights != self.class_weight)
    }

    /// A candidate's estimator with the settings that only the final fit needs.
    fn finished(&self, mut estimator: Estimator) -> Estimator {
        match &mut estimator {
            Estimator::Svc(svc) => svc.stopping = self.stopping,
            Estimator::Svr(svr) => {
                let tol =
                    self.stopping.tol.or(svr.stopping.tol.filter(|&tol| tol < Stopping::KKT_TOL));
                svr.stopping = Stopping { tol, ..self.stopping };
            }
            Estimator::LinearSvc(svc) => svc.stopping = self.stopping,
            Estimator::LinearSvr(svr) => svr.stopping = self.stopping,
            Estimator::OneClass(_) | Estimator::Sgd(..) => {}
        }
        estimator.with_probability(self.probability)
    }
}

impl Chooser<'_> {
    /// The best choice, if there is any, and whether the search ran to its end.
    fn search(&self) -> Result<(Option<Choice>, bool)> {
        let effort = if self.settings.is_thorough { THOROUGH_ROWS } else { 1 };
        let mut axes = None;
        let (outcome, is_complete) = self.on_sample(effort * SAMPLED_ROWS, |plan, encoded| {
            self.learn_scales(plan, encoded, &mut axes)?;
            let x = self.apply(&self.plain.steps, encoded)?;
            let sample = Sample::new(x.view(), None, plan.trials.weights)?;
            let variance = sample.checked_variance(self.run.job)?;
            let gamma = Kernel::default().scale_gamma(x.view().n_columns(), variance)?;
            let is_text = self.plain.encoding.as_ref().is_some_and(Encoding::is_text_alone);
            plan.try_plain_scaling(
                x,
                gamma,
                if is_text { TEXT_CONTENTION } else { PLAIN_CONTENTION },
            )
        })?;
        let Some(outcome) = outcome else { return Ok((None, is_complete)) };
        let steps = match outcome.tried.candidate.space.scales.as_ref().zip(axes.as_ref()) {
            Some(((norm, all), axes)) => {
                vec![Step::Warp(axes.warp(&Scales::mean(all, axes, *norm))?)]
            }
            None => self.plain_steps(outcome.tried.candidate.target)?,
        };
        if !is_complete || self.rows.len() < 2 * effort * SAMPLED_ROWS {
            return Ok((Some(Choice { outcome, steps }), is_complete));
        }
        let (adjusted, is_complete) = self.on_sample(effort * ADJUSTED_ROWS, |plan, encoded| {
            let space =
                Arc::new(FeatureSpace { scales: None, x: vec![self.apply(&steps, encoded)?] });
            plan.adjust(Candidate { space, ..outcome.tried.candidate.clone() })
        })?;
        Ok((Some(Choice { outcome: adjusted.unwrap_or(outcome), steps }), is_complete))
    }

    /// Tries learned scales. Even if that is cancelled, `chosen` has the axes of the best so far.
    fn learn_scales(
        &self,
        plan: &mut Plan,
        encoded: &Matrix,
        chosen: &mut Option<Axes>,
    ) -> Result<()> {
        let Some(encoding) = &self.plain.encoding else { return Ok(()) };
        let terms = terms::telling_terms(encoding, encoded.view(), plan.trials)?;
        *chosen = Axes::new(encoding, encoded.view(), terms.clone(), false);
        let Some(axes) = chosen else { return Ok(()) };
        plan.try_learned_scales(axes, encoded)?;
        // A value such as −999 may tell something, or only set its row apart from all that are like it.
        let filled = axes.has_sentinels().then(|| Axes::new(encoding, encoded.view(), terms, true));
        let Some(filled) = filled.flatten() else { return Ok(()) };
        let mut rival = Plan { best: None, ..*plan };
        rival.try_learned_scales(&filled, encoded)?;
        if let (Some(new), Some(old)) = (rival.best, &plan.best)
            && new.loss.is_below(1.0, old.loss)
        {
            (plan.best, *axes) = (Some(new), filled);
        }
        Ok(())
    }

    /// The plain scaling, with bounds if the `target` is a logarithm.
    fn plain_steps(&self, target: Option<TargetScale>) -> Result<Vec<Step>> {
        let mut steps = self.plain.steps.clone();
        if target.is_some_and(|it| matches!(it.link, TargetLink::Log { .. })) {
            steps.push(Step::Warp(bounds::clipping(self.plain, self.table, self.rows)?));
        }
        Ok(steps)
    }

    /// Lets `stage` try candidates on up to `n_rows`, which it gets encoded. Gives the best of them,
    /// and whether the stage ran to its end.
    fn on_sample(
        &self,
        n_rows: usize,
        stage: impl FnOnce(&mut Plan, &Matrix) -> Result<()>,
    ) -> Result<(Option<Winner>, bool)> {
        let rows = match n_rows as f64 / self.rows.len() as f64 {
            share if share < 1.0 => {
                let Splitter { classes, seed, .. } = self.splitter;
                Splitter { classes, seed, ..Splitter::default() }.holdout(self.rows, share)?.test
            }
            _ => self.rows.to_vec(),
        };
        let splits = self.splits(&rows);
        if splits.is_empty() {
            return Ok((None, true));
        }
        let labels = self.y.classes().map(|all| pick(all, &rows));
        let values = self.y.values().map(|all| pick(all, &rows));
        let y = labels.as_deref().map(Targets::Classes).or(values.as_deref().map(Targets::Values));
        let weights = self.weights.map(|all| pick(all, &rows));
        let (target, log_target) = self.target_scales()?;
        let (importance, judge) =
            self.judge(labels.as_deref(), weights.as_deref(), rows.len(), log_target.is_some())?;
        let (y, weights) = (y.unwrap_or(Targets::None), weights.as_deref());
        let (run, predictions) = (self.run, Mutex::default());
        let trials = &Trials { y, weights, importance, splits, judge, run, predictions };

        let mut plan = Plan { settings: self.settings, trials, target, log_target, best: None };
        let table = self.table.select_rows(&rows);
        let encoder =
            Preprocessor { encoding: self.plain.encoding.clone(), ..Preprocessor::default() };
        let encoded = encoder.apply(&table).map_err(|error| error.among_rows(&rows))?.into_matrix();
        let is_complete = match stage(&mut plan, &encoded) {
            Ok(()) => true,
            Err(Error::Cancelled) => false,
            Err(error) => return Err(error.among_rows(&rows)),
        };
        let Some(tried) = plan.best else { return Ok((None, is_complete)) };
        // A model of more rows than the sample's is surer than its folds, and calibrates itself.
        let calibrates = self.settings.probability && rows.len() == self.rows.len();
        let sigmoids =
            if calibrates { trials.sigmoids(&tried, &self.splitter, &rows)? } else { None };
        let clusters = self.splitter.clusters().map(|all| pick(all, &rows));
        let intervals = trials.intervals(&tried, clusters.as_deref());
        Ok((Some(Winner { tried, sigmoids, intervals }), is_complete))
    }

    /// Enough folds of the sampled `rows` to judge by, with positions among those. In time order,
    /// they are the latest.
    fn splits(&self, rows: &[usize]) -> Vec<Split> {
        let folds = self.splitter.latest_folds(rows, INNER_FOLDS).ok();
        let effort = if self.settings.is_thorough { THOROUGH_ROWS * THOROUGH_ROWS } else { 1 };
        let positions =
            |some: Vec<usize>| some.iter().map(|row| rows.partition_point(|it| it < row)).collect();
        let (mut splits, mut n_held_out) = (Vec::new(), 0);
        for split in folds.filter(|_| rows.len() >= MIN_ROWS).into_iter().flatten() {
            let has_classes = self.y.classes().is_none_or(|y| split.has_two_classes(y));
            let Split { train, test } = split;
            if has_classes && n_held_out < effort * HELD_OUT_ROWS {
                n_held_out += test.len();
                splits.push(Split { train: positions(train), test: positions(test) });
            }
        }
        splits
    }

    /// What each of `n_rows` counts in the loss, and which loss that is.
    fn judge(
        &self,
        labels: Option<&[i64]>,
        weights: Option<&[f64]>,
        n_rows: usize,
        is_skewed: bool,
    ) -> Result<(Vec<f64>, Judge)> {
        let mut importance = weights.map_or(vec![1.0; n_rows], <[f64]>::to_vec);
        let Some(labels) = labels else {
            let measure = match self.settings.metric {
                Some(Metric::NegativeMae) => ErrorMeasure::Absolute,
                _ if is_skewed => ErrorMeasure::Squared,
                _ => ErrorMeasure::Product,
            };
            let largest = MAX_ERROR * self.plain.target_scale.map_or(1.0, |target| target.scale);
            return Ok((importance, Judge::Errors { measure, largest }));
        };
        let mut classes = BTreeMap::new();
        for (&label, weight) in labels.iter().zip(&importance) {
            let class = classes.entry(label).or_insert(Stratum { label, count: 0, weight: 0.0 });
            (class.count, class.weight) = (class.count + 1, class.weight + weight);
        }
        let classes = Vec::from_iter(classes.into_values());
        let total: f64 = importance.iter().sum();
        let is_rare = self.settings.class_weight == ClassWeight::Uniform
            && classes.iter().any(|class| class.weight < RARE_SHARE * total);
        let ranks = classes.len() == 2 && (is_rare || self.settings.metric == Some(Metric::RocAuc));
        let factors = self.settings.class_weight.factors(&classes)?;
        for (label, weight) in labels.iter().zip(&mut importance) {
            *weight *= factors[classes.partition_point(|class| class.label < *label)];
        }
        Ok((importance, if ranks { Judge::Ranking } else { Judge::Brier }))
    }

    /// A regression target's plain scale, and its logarithmic one if it is skewed and not negative.
    fn target_scales(&self) -> Result<(Option<TargetScale>, Option<TargetScale>)> {
        let Some((y, plain)) = self.y.values().zip(self.plain.target_scale) else {
            return Ok((None, None));
        };
        let mut sorted = pick(y, self.rows);
        sorted.sort_unstable_by(f64::total_cmp);
        if sorted[0] < 0.0 {
            return Ok((Some(plain), None));
        }
        let is_skewed = plain.center - sorted[sorted.len() / 2] > MIN_SKEW * plain.scale;
        // Zeros have no logarithm, so then all values are raised by a small one of their own.
        let positive = &sorted[sorted.partition_point(|&value| value == 0.0)..];
        let shift =
            positive.get(positive.len() / 20).filter(|_| sorted[0] == 0.0).map_or(0.0, |it| *it);
        let options =
            FitOptions { rows: Some(self.rows), weights: self.weights, ..FitOptions::default() };
        let logarithmic =
            is_skewed.then(|| TargetScale::learn_linked(y, TargetLink::Log { shift }, &options));
        // In time order, the latest rows may only rest at a level that the next ones pass.
        let link = bounds::ceiling(y, self.rows, self.splitter.groups)
            .filter(|_| self.splitter.times.is_none())
            .map_or(TargetLink::NonNegative, |ceiling| TargetLink::Capped { ceiling });
        Ok((Some(TargetScale { link, ..plain }), logarithmic.transpose()?))
    }

    fn apply(&self, steps: &[Step], encoded: &Matrix) -> Result<Matrix> {
        let preprocessor = Preprocessor { steps: steps.to_vec(), ..Preprocessor::default() };
        Ok(preprocessor.apply_steps(Prepared::Borrowed(encoded.view()))?.into_matrix())
    }

    fn recipe(&self, Choice { outcome, steps }: Choice) -> Recipe {
        let Winner { tried: outcome, sigmoids, intervals } = outcome;
        let Candidate { estimator, target, .. } = outcome.candidate;
        // Balanced weights were chosen to rank the rows, and the answer is still the likelier class.
        let (rule, offset) =
            match (self.settings.has_balanced(&estimator), self.settings.probability) {
                (false, _) => (DecisionRule::Plain, outcome.loss.offset),
                (true, false) => (DecisionRule::Plain, -outcome.loss.threshold),
                (true, true) => (DecisionRule::Threshold(0.5), 0.0),
            };
        let learned =
            Preprocessor { encoding: self.plain.encoding.clone(), steps, target_scale: target };
        Recipe {
            rule,
            offset,
            sigmoids,
            intervals,
            learned: Some(learned),
            ..Recipe::new(self.settings.finished(estimator))
        }
    }
}
