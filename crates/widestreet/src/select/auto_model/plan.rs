//! Which candidates the automatic model tries, and in what order.

use std::sync::Arc;

use super::AutoModel;
use super::scales::{Axes, Norm, Scales};
use super::trials::{Candidate, FeatureSpace, Judge, Trials, Tried};
use super::tuning::*;
use crate::data::{ClassWeight, Matrix};
use crate::error::Result;
use crate::estimator::{Estimator, Setting};
use crate::kernel::{Gamma, Kernel};
use crate::model::{LinearSvc, LinearSvr, Svc, Svr, SvrLoss};
use crate::prepare::{DatePart, TargetScale};
use crate::runtime::Stopping;

/// Factors on γ and C. A larger γ makes each support vector count for more, so it takes less C.
const MORE_C: [f64; 2] = [1.0, 3.0];
const SLIGHTLY_MORE_C: [f64; 2] = [1.0, 2.0];
const MORE_GAMMA: [f64; 2] = [2.0, 1.0];
const NARROWER: [f64; 2] = [2.0, 0.6];

pub(super) struct Plan<'a> {
    pub settings: &'a AutoModel,
    pub trials: &'a Trials<'a>,
    /// The target's plain scale, and its logarithmic one if that is worth a try.
    pub target: Option<TargetScale>,
    pub log_target: Option<TargetScale>,
    /// The best so far, which outlasts a cancelled search.
    pub best: Option<Tried>,
}

impl Plan<'_> {
    /// Learns scales with the Laplacian kernel, and hands them on to the RBF kernel.
    pub fn try_learned_scales(&mut self, axes: &Axes, encoded: &Matrix) -> Result<()> {
        let space = |norm, scales| FeatureSpace::learned(axes, encoded, norm, scales);
        let effort = if self.settings.is_thorough { THOROUGH_ROUNDS } else { 0 };
        let even = space(Norm::Manhattan, axes.even_scales(Norm::Manhattan))?;
        let first = self.candidate(even, Kernel::Laplacian { gamma: Gamma::Value(2.0) }, 1.0, 3.0);
        let mut current = self.try_variants(first)?;
        for round in 1..=MAX_ROUNDS + effort {
            let scales = self.followed(&current, axes, Norm::Manhattan, 1.0)?;
            let next = self.next(&current, space(Norm::Manhattan, scales)?)?;
            let has_gained = next.loss.is_below(1.0 - MIN_ROUND_GAIN, current.loss);
            current = if round == 1 { self.climb(next, &[MORE_C, NARROWER])? } else { next };
            if round >= MIN_ROUNDS + effort && !has_gained {
                break;
            }
        }
        current = self.climb(current, &[SLIGHTLY_MORE_C, NARROWER])?;

        let learned = current.candidate.space.scales.as_ref().map_or(&[][..], |it| &it.1);
        let smoothed =
            Vec::from_iter(learned.iter().map(|scales| axes.smoothed(scales, RBF_POWER)));
        let kernel = Kernel::Rbf { gamma: Gamma::Value(1.0) };
        let first = self.like_best(space(Norm::Euclidean, smoothed)?, kernel, 1.0, 3.0);
        let laplacian = self.best.as_ref().unwrap_or(&current).loss;
        let first = self.evaluate(first, Some(&current))?;
        current = self.try_other_link(first)?;
        for round in 1..=MAX_ROUNDS + effort {
            let allowance = if round == 1 { CONTENTION } else { LATE_CONTENTION };
            if !current.loss.is_below(allowance, laplacian) {
                break;
            }
            let (scales, last) =
                (self.followed(&current, axes, Norm::Euclidean, RBF_POWER)?, current.loss);
            let next = self.next(&current, space(Norm::Euclidean, scales)?)?;
            current = self.climb(next, &[MORE_GAMMA, MORE_C])?;
            if round > 1 + effort && !current.loss.is_below(1.0 - 2.0 * MIN_ROUND_GAIN, last) {
                break;
            }
        }
        if self.target.is_some() && axes.has(DatePart::Trend) {
            // Within one year, the season passes for the trend, and then falls back on New Year's Day.
            self.try_trend(axes, encoded, false)?;
            if axes.has(DatePart::Season) {
                self.try_trend(axes, encoded, true)?;
            }
        }
        self.try_text(axes, encoded)
    }

    /// Learns scales for the RBF kernel in which time stays faint. Its slope would give it a large
    /// scale, across which the kernel forgets a trend as soon as the training rows end.
    fn try_trend(&mut self, axes: &Axes, encoded: &Matrix, has_seasons: bool) -> Result<()> {
        let space = |scales: Vec<Scales>| {
            let faint =
                scales.into_iter().map(|it| axes.with_faint_trend(it, has_seasons)).collect();
            FeatureSpace::learned(axes, encoded, Norm::Euclidean, faint)
        };
        let rival = self.best.as_ref().map(|best| best.loss);
        let kernel = Kernel::Rbf { gamma: Gamma::Value(TREND_GAMMA) };
        let first = self.candidate(space(axes.even_scales(Norm::Euclidean))?, kernel, 1.0, TREND_C);
        let mut current = self.try_variants(first)?;
        for round in 1..=MAX_ROUNDS {
            let scales = self.followed(&current, axes, Norm::Euclidean, RBF_POWER)?;
            let next = self.next(&current, space(scales)?)?;
            let has_gained = next.loss.is_below(1.0 - 2.0 * MIN_ROUND_GAIN, current.loss);
            current = next;
            if round >= MIN_ROUNDS && !has_gained {
                break;
            }
        }
        if rival.is_none_or(|rival| current.loss.is_below(CONTENTION, rival)) {
            self.climb(current, &[MORE_GAMMA, MORE_C])?;
        }
        Ok(())
    }

    /// Gives free text a growing part in the best learned scales, for as long as that helps.
    fn try_text(&mut self, axes: &Axes, encoded: &Matrix) -> Result<()> {
        let Some(mut current) = self.best.clone() else { return Ok(()) };
        let Some((norm, learned)) = current.candidate.space.scales.clone() else { return Ok(()) };
        for distance in TEXT_DISTANCES {
            let Some(scales) = axes.with_text(&learned, norm, distance) else { break };
            let next = self.next(&current, FeatureSpace::learned(axes, encoded, norm, scales)?)?;
            if !next.loss.is_below(1.0 - MIN_ROUND_GAIN, current.loss) {
                break;
            }
            current = self.climb(next, &[MORE_C, NARROWER])?;
        }
        Ok(())
    }

    /// Tries the linear and the RBF kernel on the plain scaling, for which `gamma` is `scale`. The
    /// second is tuned if its first loss is within `contention` times the best.
    pub fn try_plain_scaling(&mut self, x: Matrix, gamma: f64, contention: f64) -> Result<()> {
        let space = Arc::new(FeatureSpace { scales: None, x: vec![x] });
        // Rows of length 1 suit a C of 1, and γ is the inverse of their squared length.
        let linear_c = gamma.clamp(*C_RANGE.start(), *C_RANGE.end());
        for (kernel, c) in
            [(Kernel::Linear, linear_c), (Kernel::Rbf { gamma: Gamma::Value(gamma) }, 1.0)]
        {
            let (is_linear, to_beat) =
                (kernel == Kernel::Linear, self.best.as_ref().map(|it| it.loss));
            let candidate = self.like_best(space.clone(), kernel, gamma, c);
            let mut first = match to_beat {
                Some(_) => self.evaluate(candidate, None)?,
                None => self.try_variants(candidate)?,
            };
            if is_linear && to_beat.is_some() {
                first = self.try_other_link(first)?;
            }
            // Least squares finds the mean of a skewed target, where the others find its median.
            if let Estimator::LinearSvr(svr) = &first.candidate.estimator {
                let loss = SvrLoss::SquaredEpsilonInsensitive;
                let estimator =
                    Estimator::LinearSvr(LinearSvr { loss, epsilon: 0.0, ..svr.clone() });
                first = self.better(
                    Candidate { estimator, target: self.target, ..first.candidate.clone() },
                    first,
                )?;
            }
            // The linear kernel takes next to no time, so it is always tuned.
            if is_linear || to_beat.is_none_or(|best| first.loss.is_below(contention, best)) {
                let tuned = self.climb(first, &[MORE_C, MORE_GAMMA, SLIGHTLY_MORE_C])?;
                if self.target.is_some() {
                    // One more trial, with the ε that its errors call for.
                    self.next(&tuned, space.clone())?;
                }
            }
        }
        Ok(())
    }

    /// Adjusts γ and C to more rows than the `chosen` candidate was tuned on.
    pub fn adjust(&mut self, chosen: Candidate) -> Result<()> {
        let first = self.evaluate(chosen, None)?;
        self.climb(first, &[NARROWER, SLIGHTLY_MORE_C]).map(drop)
    }

    /// The better of a `candidate` and its variant for a rare class or for a skewed target.
    fn try_variants(&mut self, candidate: Candidate) -> Result<Tried> {
        let plain = self.evaluate(candidate, None)?;
        if self.trials.judge != Judge::Ranking || self.settings.class_weight != ClassWeight::Uniform
        {
            return self.try_other_link(plain);
        }
        let estimator = balanced(plain.candidate.estimator.clone());
        self.better(Candidate { estimator, ..plain.candidate.clone() }, plain)
    }

    /// The better of an `outcome` and the same with or without the logarithm of the target.
    fn try_other_link(&mut self, outcome: Tried) -> Result<Tried> {
        let Some((own, logarithmic)) = outcome.candidate.target.zip(self.log_target) else {
            return Ok(outcome);
        };
        let other = self.target.filter(|_| own == logarithmic).unwrap_or(logarithmic);
        let Candidate { estimator, .. } = &outcome.candidate;
        let epsilon = estimator.get(Setting::Epsilon).unwrap_or(0.0) / own.bulk_share;
        let estimator = with_epsilon(estimator.clone(), epsilon * other.bulk_share);
        self.better(
            Candidate { estimator, target: Some(other), ..outcome.candidate.clone() },
            outcome,
        )
    }

    fn better(&mut self, candidate: Candidate, known: Tried) -> Result<Tried> {
        let outcome = self.evaluate(candidate, None)?;
        Ok(if outcome.loss.is_below(1.0, known.loss) { outcome } else { known })
    }

    fn followed(
        &self,
        outcome: &Tried,
        axes: &Axes,
        norm: Norm,
        power: f64,
    ) -> Result<Vec<Scales>> {
        let changes = self.trials.changes(outcome, axes)?;
        Ok(changes.iter().map(|changes| axes.follow(changes, norm, power)).collect())
    }

    /// The `last` candidate in another `space`, with the ε that its errors call for.
    fn next(&mut self, last: &Tried, space: Arc<FeatureSpace>) -> Result<Tried> {
        let estimator = with_epsilon(last.candidate.estimator.clone(), epsilon_after(last));
        self.evaluate(Candidate { space, estimator, ..last.candidate.clone() }, Some(last))
    }

    fn candidate(
        &self,
        space: Arc<FeatureSpace>,
        kernel: Kernel,
        natural_gamma: f64,
        c: f64,
    ) -> Candidate {
        let class_weight = self.settings.class_weight.clone();
        let (stopping, is_linear) =
            (Stopping { tol: Some(TRIAL_TOL), ..Stopping::default() }, kernel == Kernel::Linear);
        let estimator = match self.target {
            // With many classes, pairs give truer probabilities than each class against the rest.
            None if is_linear && !self.settings.probability => {
                Estimator::LinearSvc(LinearSvc { class_weight, stopping, ..LinearSvc::default() })
            }
            None => Estimator::Svc(Svc { kernel, class_weight, stopping, ..Svc::default() }),
            Some(_) if is_linear => {
                Estimator::LinearSvr(LinearSvr { stopping, ..LinearSvr::default() })
            }
            Some(_) => Estimator::Svr(Svr { kernel, stopping, ..Svr::default() }),
        };
        let epsilon = FIRST_EPSILON * self.target.map_or(1.0, |target| target.bulk_share);
        let estimator = with_epsilon(estimator.with(Setting::C, c), epsilon);
        Candidate { space, estimator, target: self.target, natural_gamma }
    }

    /// A candidate with the class weights, the target's scale and the ε of the best so far.
    fn like_best(
        &self,
        space: Arc<FeatureSpace>,
        kernel: Kernel,
        natural_gamma: f64,
        c: f64,
    ) -> Candidate {
        let mut candidate = self.candidate(space, kernel, natural_gamma, c);
        if let Some(best) = &self.best {
            if self.settings.has_balanced(&best.candidate.estimator) {
                candidate.estimator = balanced(candidate.estimator);
            }
            candidate.estimator = with_epsilon(candidate.estimator, epsilon_after(best));
            candidate.target = best.candidate.target;
        }
        candidate
    }

    fn evaluate(&mut self, candidate: Candidate, start: Option<&Tried>) -> Result<Tried> {
        let outcome = self.trials.evaluate(candidate, start)?;
        Ok(self.consider(outcome))
    }

    fn climb(&mut self, start: Tried, directions: &[[f64; 2]]) -> Result<Tried> {
        let outcome = self.trials.climb(start, directions)?;
        Ok(self.consider(outcome))
    }

    fn consider(&mut self, outcome: Tried) -> Tried {
        let beats = |best: &Tried| {
            let kernels = [best, &outcome].map(|it| it.candidate.estimator.kernel());
            let is_doubted = matches!(kernels, [Kernel::Laplacian { .. }, Kernel::Rbf { .. }]);
            outcome.loss.is_below(if is_doubted { 1.0 - RBF_LEAD } else { 1.0 }, best.loss)
        };
        if self.best.as_ref().is_none_or(beats) {
            self.best = Some(outcome.clone());
        }
        outcome
    }
}

fn balanced(estimator: Estimator) -> Estimator {
    let c = estimator.get(Setting::C).unwrap_or(1.0) / BALANCED_C_DIVISOR;
    estimator.balanced_unless_weighted().with(Setting::C, c.max(*C_RANGE.start()))
}

fn epsilon_after(outcome: &Tried) -> f64 {
    let bulk = outcome.candidate.target.map_or(1.0, |target| target.bulk_share);
    (EPSILON_SHARE * outcome.loss.error).clamp(MIN_EPSILON * bulk, bulk)
}

/// A kernel regressor's tolerance is in the units of ε, and must be well below it.
fn with_epsilon(mut estimator: Estimator, epsilon: f64) -> Estimator {
    if let Estimator::Svr(svr) = &mut estimator {
        svr.stopping.tol = Some(TRIAL_TOL.min(epsilon / 2.0));
    }
    estimator.with(Setting::Epsilon, epsilon)
}
