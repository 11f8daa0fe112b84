//! The linear kernel with a finite C or with ν, solved for its weights by the linear solver. That doesn't
//! mind the features' scales or a large C, and gives the dual coefficients too.
//!
//! The KKT conditions are measured with the solver's own weights, and the model keeps those. On
//! unscaled data, weights summed from the coefficients have lost too many digits.

mod nu;

use super::calibration::{FOLDS, HeldOut, cross_validate};
use super::classes::{Grouped, pair_index, pairs};
use super::fit::{Function, check_room_for_pairs};
use super::pair::Pair;
use super::pair_task::is_feasible;
use super::{Classifier, FitOptions, Machine, MachineParts, Margin, Model, Svc, Svr, Tube};
use crate::data::{Rows, Sample};
use crate::runtime::Job;
use crate::solver::linear::{
    Criterion, Design, LinearProblem, LinearSettings, LinearSolution, LinearSolver, Loss,
    PenaltyNorm, ScalarLoss,
};
use crate::{Intercept, Report, Result, Status, Stopping};

/// What all problems of one fit share.
#[derive(Clone, Copy)]
struct Fit<'a> {
    rows: Rows<'a>,
    /// Unless a classifier's ν sets it.
    c: f64,
    band: ScalarLoss,
    stopping: Stopping,
    job: &'a Job<'a>,
}

/// The rows of one problem, with a target and a weight for each. The weight may be zero.
#[derive(Clone, Copy)]
struct Posed<'a> {
    members: &'a [usize],
    targets: &'a [f64],
    weights: &'a [f64],
}

/// One decision function, with a coefficient for each of its rows.
#[derive(Clone)]
struct Plane {
    weights: Vec<f64>,
    intercept: f64,
    coefficients: Vec<f64>,
}

impl Fit<'_> {
    fn run<R: Send>(
        sample: &Sample,
        (c, band, stopping): (f64, ScalarLoss, Stopping),
        options: &FitOptions,
        task: impl FnOnce(&Fit) -> Result<R> + Send,
    ) -> Result<R> {
        Job::run(&options.context, sample.features.reading_work(sample.len()), |job| {
            let mut copy = None;
            task(&Fit { rows: Rows::new(&sample.features, &mut copy), c, band, stopping, job })
        })
    }

    fn solve(
        &self,
        Posed { members, targets, weights }: Posed,
        start: Option<&Plane>,
        share: f64,
    ) -> Result<(Plane, Report)> {
        let kept = Vec::from_iter((0..members.len()).filter(|&i| weights[i] > 0.0));
        let costs = kept.iter().map(|&i| self.c * weights[i]).collect();
        let targets = Vec::from_iter(kept.iter().map(|&i| targets[i]));
        let rows = kept.iter().map(|&i| members[i]).collect();
        let design = Design::new(self.rows, rows, costs, Intercept::Free, self.job)?;
        let start = start.map(|old| LinearSolution {
            point: design.join(old.weights.iter().copied(), old.intercept),
            duals: Some(
                kept.iter()
                    .zip(&design.costs)
                    .map(|(&i, cost)| old.coefficients[i] / cost)
                    .collect(),
            ),
        });
        let (loss, rule) = (Loss::Scalar(self.band), (self.stopping, Criterion::Kkt));
        let solver = LinearSolver::new(
            &design,
            LinearSettings {
                loss,
                penalty: PenaltyNorm::L2,
                stopping: rule.0,
                criterion: rule.1,
                n_problems: 1,
            },
            self.job,
        )?;
        let (mut solution, report) = solver.solve(&targets, start, share)?;
        let duals = design.feasible_duals(LinearProblem { loss, targets: &targets }, &mut solution);

        let mut coefficients = vec![0.0; members.len()];
        for ((&i, dual), cost) in kept.iter().zip(duals).zip(&design.costs) {
            coefficients[i] = dual * cost;
        }
        let (weights, intercept) = design.split(&solution.point);
        Ok((Plane { weights: weights.to_vec(), intercept, coefficients }, report))
    }
}

impl Plane {
    /// One function of an earlier machine, which has these coefficients on the present rows.
    fn of(
        machine: &Machine,
        function: usize,
        coefficients: Vec<f64>,
        sample: &Sample,
    ) -> Option<Self> {
        let planes = machine.hyperplanes()?;
        (machine.n_features() == sample.features.n_columns()).then(|| Self {
            weights: planes.weights.row(function).to_vec(),
            intercept: planes.intercepts[function],
            coefficients,
        })
    }

    fn into_function(self, positions: impl Iterator<Item = usize>, report: Report) -> Function {
        let terms = positions.map(|position| position as u32).zip(self.coefficients);
        Function { weights: Some(self.weights), ..Function::new(terms, self.intercept, report) }
    }
}

impl Svc {
    pub(super) fn fit_weights(
        &self,
        grouped: &Grouped,
        options: &FitOptions,
    ) -> Result<Classifier> {
        check_room_for_pairs(grouped.labels.len(), grouped.sample.len(), 1)?;
        let all_pairs = Vec::from_iter(pairs(grouped.labels.len()));
        Fit::run(&grouped.sample, (1.0, ScalarLoss::hinge(false), self.stopping), options, |fit| {
            let fitted = fit
                .job
                .map_long(&all_pairs, |&classes| self.fit_plane(fit, grouped, classes, options))?;
            let (functions, held_out): (Vec<_>, Vec<_>) = fitted.into_iter().unzip();
            self.combine(0.0, grouped, &functions, held_out.into_iter().collect(), fit.job)
        })
    }

    fn fit_plane(
        &self,
        fit: &Fit,
        grouped: &Grouped,
        (first, second): (usize, usize),
        options: &FitOptions,
    ) -> Result<(Function, Option<HeldOut>)> {
        let (sample, k) = (&grouped.sample, grouped.labels.len());
        let positions = grouped.ranges[first].clone().chain(grouped.ranges[second].clone());
        let members = Vec::from_iter(positions.clone().map(|position| sample.rows[position]));
        let pair_with = |margin, factors| Pair::new(grouped, (first, second), margin, factors);
        let factors = grouped.factors((first, second));
        let mut pair = pair_with(self.margin, factors);
        let signs = Vec::from_iter((0..members.len()).map(|row| pair.sign(row)));
        let start = match options.start {
            Some(Model::Classifier(old)) if old.classes().labels == grouped.labels => {
                let labels = [first, second].map(|class| grouped.labels[class]);
                let by_row = old.coefficients_by_row(labels, sample.features.n_rows());
                let coefficients = members.iter().map(|&row| by_row[row]).collect();
                Plane::of(old.machine(), pair_index(first, second, k), coefficients, sample)
            }
            _ => None,
        };
        let n_solves = if self.probability { 1 + FOLDS } else { 1 };
        let share = members.len() as f64 / (n_solves * (k - 1) * sample.len()) as f64;
        let solve = |pair: &Pair, start| {
            let posed = Posed { members: &members, targets: &signs, weights: &pair.weights };
            match (pair.margin, pair.class_sum()) {
                (Margin::C(c), _) => {
                    let (plane, report) = Fit { c, ..*fit }.solve(posed, start, share)?;
                    Ok((plane, report, c))
                }
                (Margin::Nu(_), sum) => fit.solve_for_mass(posed, 2.0 * sum.unwrap_or(0.0), share),
            }
        };
        if let Margin::Nu(nu) = self.margin
            && !is_feasible(nu, grouped.largest_nu((first, second), factors))
        {
            let (.., c) = solve(&pair_with(self.margin, [1.0; 2]), None)?;
            pair.margin = Margin::C(c / (factors[0] * factors[1]).sqrt());
        }
        let (plane, mut report, _) = solve(&pair, start.as_ref())?;

        let values = |plane: &Plane| -> Vec<f64> {
            members
                .iter()
                .map(|&row| fit.rows.get(row).dot(&plane.weights) + plane.intercept)
                .collect()
        };
        let refit = |rest: &Pair| {
            solve(rest, Some(&plane)).map(|(fold, report, _)| (values(&fold), report.status))
        };
        let validate =
            || cross_validate(&pair, (values(&plane), report.status), refit, options.context.seed);
        let (held_out, late) = self.probability.then(validate).transpose()?.unzip();
        if late == Some(true) {
            report.status = Status::TimeLimit;
        }
        Ok((plane.into_function(positions, report), held_out))
    }
}

impl Svr {
    pub(super) fn fit_weights(
        &self,
        sample: &Sample,
        targets: &[f64],
        options: &FitOptions,
    ) -> Result<MachineParts> {
        // The intercept takes up an offset, which would otherwise cost the residuals their digits.
        let offset = targets[targets.len() / 2];
        let targets = Vec::from_iter(targets.iter().map(|target| target - offset));
        let start = options.start.and_then(Model::machine).and_then(|old| {
            let plane = Plane::of(
                old,
                0,
                super::fit::starting_coefficients(options.start, sample),
                sample,
            )?;
            Some(Plane { intercept: plane.intercept - offset, ..plane })
        });
        let epsilon = if let Tube::Epsilon(epsilon) = self.tube { epsilon } else { 0.0 };
        let band = ScalarLoss { epsilon, squared: false, one_sided: false };
        let posed = Posed { members: &sample.rows, targets: &targets, weights: &sample.weights };
        Fit::run(sample, (self.c, band, self.stopping), options, |fit| {
            let (mut plane, report) = match self.tube {
                Tube::Epsilon(_) => fit.solve(posed, start.as_ref(), 1.0)?,
                Tube::Nu(nu) => {
                    let mass = nu * sample.weights.iter().sum::<f64>();
                    let (plane, report, _) = fit.solve_for_mass(posed, mass, 1.0)?;
                    (plane, report)
                }
            };
            plane.intercept += offset;
            let function = plane.into_function(0..sample.len(), report);
            function.into_parts((&self.kernel, 0.0), sample, fit.job)
        })
    }
}
