//! `liblinear-train -C`: LIBLINEAR's grid of settings (Chu and others, 2015; Hsia and Lin, 2020).
//! C doubles from a value at which the weights are next to nothing, each fit starting from the last.

use anyhow::Result;
use widestreet::select::Split;
use widestreet::{Estimator, TaskKind};

use super::problem::Problem;
use super::score::Score;
use super::{say, short};

const MAX_CLASSIFIER_C: f64 = 1024.0;
const MAX_REGRESSOR_C: f64 = 1024.0 * 1024.0;
/// ε takes this many steps from the largest target down to 0.
const EPSILON_STEPS: usize = 20;

pub struct Search<'a> {
    pub problem: &'a Problem,
    pub bias: f64,
    pub quiet: bool,
}

/// Settings, and their score as an error: a classifier's is minus its accuracy.
#[derive(Clone, Copy)]
struct Trial {
    c: f64,
    epsilon: f64,
    error: f64,
}

impl Search<'_> {
    /// C rises from `first_c`, and ε falls from `first_epsilon`, if they are given.
    pub fn run(
        &self,
        mut estimator: Estimator,
        n_folds: u32,
        first_c: Option<f64>,
        first_epsilon: Option<f64>,
    ) -> Result<()> {
        say(format_args!("Doing parameter search with {n_folds}-fold cross validation."))?;
        let (folds, y) = (self.problem.folds(n_folds as usize)?, &self.problem.y);
        let (first_c, reach) = (first_c.filter(|&c| c > 0.0), self.largest_squared_norm());
        let rounded = |c: f64| first_c.unwrap_or(c.log2().floor().exp2());
        let mut best = Trial { c: f64::NAN, epsilon: 0.0, error: f64::INFINITY };
        if estimator.task() == TaskKind::Classification {
            let c = rounded(1.0 / (2.0 * y.len() as f64 * reach));
            self.climb(&mut estimator, &folds, (c, MAX_CLASSIFIER_C), &mut best)?;
            let (c, percent) = (short(best.c), short(-best.error));
            return say(format_args!("Best C = {c}  CV accuracy = {percent}%"));
        }
        let largest = y.iter().fold(0.0, |largest, it| it.abs().max(largest));
        let grid =
            (0..EPSILON_STEPS).rev().map(|step| step as f64 * largest / EPSILON_STEPS as f64);
        for epsilon in
            grid.filter(|&it| first_epsilon.is_none_or(|first| first <= 0.0 || it <= first))
        {
            let loss: f64 = y.iter().map(|it| (it.abs() - epsilon).max(0.0).powi(2)).sum();
            let total: f64 = y.iter().map(|it| it.abs()).sum();
            if let Estimator::LinearSvr(svr) = &mut estimator {
                svr.epsilon = epsilon;
            }
            let c = rounded(loss / (800.0 * total * total * reach));
            self.climb(&mut estimator, &folds, (c, MAX_REGRESSOR_C), &mut best)?;
        }
        let [c, epsilon, error] = [best.c, best.epsilon, best.error].map(short);
        say(format_args!("Best C = {c} Best p = {epsilon}  CV MSE = {error}"))
    }

    fn largest_squared_norm(&self) -> f64 {
        let x = self.problem.x.view();
        let squared_norm = |row| {
            let mut sum = self.bias.max(0.0).powi(2);
            x.for_each_nonzero(row, |_, value| sum += value * value);
            sum
        };
        (0..x.n_rows()).map(squared_norm).fold(0.0, f64::max)
    }

    fn climb(
        &self,
        estimator: &mut Estimator,
        folds: &[Split],
        (first, last): (f64, f64),
        best: &mut Trial,
    ) -> Result<()> {
        let (mut c, mut models) = (first.min(last).max(f64::MIN_POSITIVE), vec![None; folds.len()]);
        while c <= last {
            let mut tube = None;
            match estimator {
                Estimator::LinearSvc(svc) => svc.c = c,
                Estimator::LinearSvr(svr) => (svr.c, tube) = (c, Some(svr.epsilon)),
                _ => unreachable!("only these are searched"),
            }
            let predicted = self.problem.predict_held_out(estimator, folds, &mut models)?;
            let score = Score::new(&self.problem.y, &predicted);
            let (error, line) = match tube {
                None => (-score.percent(), format!("rate={}", short(score.percent()))),
                Some(epsilon) => {
                    let error = score.mean_squared_error();
                    (error, format!("p={epsilon:7.2}\tMean squared error={}", short(error)))
                }
            };
            if !self.quiet {
                say(format_args!("log2c={:7.2}\t{line}", c.log2()))?;
            }
            if error < best.error {
                *best = Trial { c, epsilon: tube.unwrap_or(0.0), error };
            }
            c *= 2.0;
        }
        Ok(())
    }
}
