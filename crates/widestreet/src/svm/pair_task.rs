//! All that a classifier's fit does for one pair of classes: each stage, and its calibration.

use super::fit::{Function, Stage, growth};
use super::pair::Pair;
use super::{Grouped, Margin, Model, Sigmoid, Svc, calibration};
use crate::dual::{Solver, Start};
use crate::kernel::{Gram, Matrices};
use crate::{Report, Result, Status};

pub(super) struct PairTask<'a> {
    pub grouped: &'a Grouped<'a>,
    pub classes: (usize, usize),
    /// Its part in the job's progress.
    pub share: f64,
    pub seed: u64,
}

impl PairTask<'_> {
    /// The function of each stage, and its sigmoid if it is calibrated.
    pub fn fit(
        &self,
        gram: &Gram,
        stages: &[Stage<Svc>],
    ) -> Result<Vec<(Function, Option<Sigmoid>)>> {
        let (ranges, (first, second)) = (&self.grouped.ranges, self.classes);
        let members = ranges[first].clone().chain(ranges[second].clone());
        let positions = Vec::from_iter(members.map(|position| position as u32));
        gram.with_submatrix(positions.clone(), |matrices| {
            let mut last = (vec![0.0; positions.len()], stages[0].settings.margin);
            let fit_stage = |&Stage { settings, start }| {
                let settings: &Svc = settings;
                let start = match (start, last.1, settings.margin) {
                    (Some(Model::Classifier(old)), ..) => {
                        let Grouped { sample, labels, .. } = self.grouped;
                        let labels = [labels[first], labels[second]];
                        let by_row = old.coefficients_by_row(labels, sample.features.n_rows());
                        positions.iter().map(|&at| by_row[sample.rows[at as usize]]).collect()
                    }
                    (_, Margin::C(old), Margin::C(new)) => {
                        let growth = growth(old, new);
                        last.0.iter().map(|beta| growth * beta).collect()
                    }
                    _ => last.0.clone(),
                };
                let solved = self.solve(settings, matrices, start, stages.len())?;
                let (coefficients, intercept, report, sigmoid) = solved;
                let terms = positions.iter().copied().zip(coefficients.iter().copied());
                let function = Function::new(terms, intercept, report);
                last = (coefficients, settings.margin);
                Ok((function, sigmoid))
            };
            stages.iter().map(fit_stage).collect()
        })
    }

    /// The coefficients, the intercept, the report and the sigmoid of one of `n_stages`.
    fn solve(
        &self,
        svc: &Svc,
        matrices: Matrices,
        start: Vec<f64>,
        n_stages: usize,
    ) -> Result<(Vec<f64>, f64, Report, Option<Sigmoid>)> {
        let Self { grouped, classes, share, seed } = *self;
        let pair_with = |margin, factors| Pair::new(grouped, classes, margin, factors);
        let factors = grouped.factors(classes);
        let n_solves = n_stages * if svc.probability { 1 + calibration::FOLDS } else { 1 };
        let solver =
            || Solver::new(matrices, svc.stopping, share / n_solves as f64).one_of(n_stages);
        let solve =
            |pair: &Pair| pair.solve(solver(), Start::Point(pair.rescale_start(start.clone())));
        let margin = match svc.margin {
            Margin::Nu(nu) if !is_feasible(nu, grouped.largest_nu(classes, factors)) => {
                let c = solve(&pair_with(svc.margin, [1.0; 2]))?.scale.abs();
                Margin::C(c / (factors[0] * factors[1]).sqrt())
            }
            margin => margin,
        };
        let pair = pair_with(margin, factors);
        let street = solve(&pair)?;
        let refit =
            |rest: &Pair| Ok(rest.solve(solver(), Start::Solution(&street.solution))?.outcome());
        let calibrate = || calibration::calibrate(&pair, street.outcome(), refit, seed);
        let (sigmoid, late) = svc.probability.then(calibrate).transpose()?.unzip();
        let status = if late == Some(true) { Status::TimeLimit } else { street.report.status };
        let report = Report { status, ..street.report };
        Ok((street.coefficients().collect(), street.intercept, report, sigmoid))
    }
}

pub(super) fn is_feasible(nu: f64, largest: f64) -> bool {
    nu <= largest * (1.0 + 1e-14)
}
