//! All that a classifier's fit does for one pair of classes: each stage, and its folds.

use super::calibration::HeldOut;
use super::fit::{Function, Stage};
use super::pair::{Pair, Street};
use super::{Grouped, Margin, Model, Svc, calibration};
use crate::kernel::{Gram, Matrices};
use crate::solver::dual::{DualSolver, Start};
use crate::{Result, Status};

pub(super) struct PairTask<'a> {
    pub grouped: &'a Grouped<'a>,
    pub classes: (usize, usize),
    /// Its part in the job's progress.
    pub share: f64,
    pub seed: u64,
}

impl PairTask<'_> {
    /// The function of each stage, and its held-out decision values if it is to be calibrated.
    pub fn fit(
        &self,
        gram: &Gram,
        stages: &[Stage<Svc>],
    ) -> Result<Vec<(Function, Option<HeldOut>)>> {
        let (ranges, (first, second)) = (&self.grouped.ranges, self.classes);
        let members = ranges[first].clone().chain(ranges[second].clone());
        let positions = Vec::from_iter(members.map(|position| position as u32));
        gram.with_submatrix(&positions, Some([first, second]), |matrices| {
            let (mut fitted, mut last) = (Vec::with_capacity(stages.len()), None);
            for &Stage { settings, start } in stages {
                let coefficients = self.coefficients_of(start, &positions);
                let start = |pair: &Pair| match (start, &last) {
                    (None, Some(Street { problem, solution, .. })) => {
                        Start::Neighbour(problem, solution)
                    }
                    _ => Start::Point(pair.rescale_start(coefficients.clone())),
                };
                let share = self.share / stages.len() as f64;
                let (street, held_out) = self.solve(settings, matrices, &start, share)?;
                let terms = positions.iter().copied().zip(street.coefficients());
                fitted.push((Function::new(terms, street.intercept, street.report), held_out));
                last = Some(street);
            }
            Ok(fitted)
        })
    }

    /// The coefficients that `model` gives these positions of the sample in the pair's function.
    fn coefficients_of(&self, model: Option<&Model>, positions: &[u32]) -> Vec<f64> {
        let Some(Model::Classifier(model)) = model else { return vec![0.0; positions.len()] };
        let (Grouped { sample, labels, .. }, (first, second)) = (self.grouped, self.classes);
        let by_row =
            model.coefficients_by_row([labels[first], labels[second]], sample.features.n_rows());
        positions.iter().map(|&position| by_row[sample.rows[position as usize]]).collect()
    }

    fn solve<'s>(
        &self,
        svc: &Svc,
        matrices: Matrices,
        start: &dyn Fn(&Pair) -> Start<'s>,
        share: f64,
    ) -> Result<(Street, Option<HeldOut>)> {
        let Self { grouped, classes, seed, .. } = *self;
        let pair_with = |margin, factors| Pair::new(grouped, classes, margin, factors);
        let factors = grouped.factors(classes);
        let share = if svc.probability { share / (1 + calibration::FOLDS) as f64 } else { share };
        let solver = |matrices| DualSolver::new(matrices, svc.stopping, share);
        let solve = |pair: &Pair| pair.solve(solver(matrices), start(pair));
        let margin = match svc.margin {
            Margin::Nu(nu) if !is_feasible(nu, grouped.largest_nu(classes, factors)) => {
                let c = solve(&pair_with(svc.margin, [1.0; 2]))?.scale.abs();
                Margin::C(c / (factors[0] * factors[1]).sqrt())
            }
            margin => margin,
        };
        let pair = pair_with(margin, factors);
        let mut street = solve(&pair)?;
        let refit = |rest: &Pair| {
            let solver = solver(Matrices { wants_optimum: false, ..matrices });
            Ok(rest.solve(solver, Start::Solution(&street.solution))?.outcome())
        };
        let validate = || calibration::cross_validate(&pair, street.outcome(), refit, seed);
        let (held_out, late) = svc.probability.then(validate).transpose()?.unzip();
        if late == Some(true) {
            street.report.status = Status::TimeLimit;
        }
        Ok((street, held_out))
    }
}

pub(super) fn is_feasible(nu: f64, largest: f64) -> bool {
    nu <= largest * (1.0 + 1e-14)
}
