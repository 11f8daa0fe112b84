//! A kernel SVM by SMO on its dual, for one setting or for a path of them.

use super::PathStep;
use super::assembly::{DecisionFunction, KernelFit};
use super::formulation::{BinaryProblem, DualFunction, Formulation, KernelSvm};
use super::one_vs_one::{self, FunctionProblem};
use super::training_set::TrainingSet;
use crate::error::Result;
use crate::kernel::{Gram, Matrices};
use crate::runtime::{Context, Job};
use crate::solver::dual::{DualSolver, Start};

/// Fits each step of a path. They differ only in C, ν and ε, and so share their kernel values.
pub(super) fn fit(
    path: &[PathStep<KernelSvm>],
    data: &TrainingSet,
    context: &Context,
) -> Result<Vec<KernelFit>> {
    let (KernelSvm { kernel, formulation, .. }, sample) = (*path[0].settings, &data.sample);
    one_vs_one::check_room(data.strata.len(), sample.len(), path.len())?;
    let classes = if data.strata.len() > 1 { &data.ranges[..] } else { &[] };
    let work = (sample.len() as f64).powi(2) * (sample.features.row_size() + 12) as f64;
    Job::run(context, work, |job| {
        let gram = Gram::new(kernel, sample, classes, context, job)?;
        let mut fitted = one_vs_one::fit_each(&data.strata, job, |subproblem| {
            let subproblem =
                FunctionProblem { share: subproblem.share / path.len() as f64, ..*subproblem };
            let follow =
                |matrices: Matrices| follow_path(path, data, &subproblem, matrices, context.seed);
            let positions = Vec::from_iter(subproblem.positions(&data.ranges).map(|it| it as u32));
            let functions =
                gram.with_submatrix(&positions, subproblem.pair, |matrices| match formulation {
                    Formulation::Regression(_) => matrices.for_regression(follow),
                    Formulation::Classification(_) | Formulation::Novelty(_) => follow(matrices),
                });
            functions.map(Vec::into_iter)
        })?;
        let assemble_next = |_| {
            let functions = fitted.iter_mut().filter_map(Iterator::next).collect();
            KernelFit::on_training_set(kernel, gram.gamma, data, functions, job)
        };
        path.iter().map(assemble_next).collect()
    })
}

/// One subproblem's function at each step. A step without a start of its own starts from the last.
fn follow_path(
    path: &[PathStep<KernelSvm>],
    data: &TrainingSet,
    subproblem: &FunctionProblem,
    matrices: Matrices,
    seed: u64,
) -> Result<Vec<DecisionFunction>> {
    let (mut functions, mut last) = (Vec::with_capacity(path.len()), None);
    for &PathStep { settings: svm, start } in path {
        let start = || match (start, &last) {
            (None, Some(DualFunction { problem, solution, .. })) => {
                Start::Neighbour(problem, solution)
            }
            _ => Start::Point(data.starting_coefficients(start, subproblem)),
        };
        let solver = || DualSolver::new(matrices, svm.stopping, subproblem.share);
        let mut function = DecisionFunction::EMPTY;
        let solved = match svm.formulation {
            Formulation::Classification(classification) => {
                let solve = |problem: &BinaryProblem, whole: Option<&DualFunction>| {
                    let wants_optimum = matrices.wants_optimum && whole.is_none();
                    let solver = DualSolver::new(
                        Matrices { wants_optimum, ..matrices },
                        svm.stopping,
                        problem.share,
                    );
                    match whole {
                        Some(whole) => problem.solve_dual(solver, Start::Solution(&whole.solution)),
                        None => problem.solve_dual(solver, start()),
                    }
                };
                let (solved, held_out) =
                    classification.fit(data, subproblem, seed, solve, decision_values)?;
                (function.report, function.held_out) = (solved.report, held_out);
                solved.solution
            }
            Formulation::Regression(regression) => {
                let solved = regression.solve_dual(data, solver(), start())?;
                function.report = solved.solution.report;
                solved
            }
            Formulation::Novelty(novelty) => {
                let (solved, offset) =
                    novelty.solve_dual(svm, &data.sample.weights, solver(), start())?;
                (function.report, function.offset) = (solved.solution.report, offset);
                solved
            }
        };
        let terms =
            DecisionFunction::terms(subproblem.positions(&data.ranges), &solved.coefficients);
        functions.push(DecisionFunction { terms, intercept: solved.intercept, ..function });
        last = Some(solved);
    }
    Ok(functions)
}

/// Those of a classifier's own rows, from the gradient g = p − Kβ.
fn decision_values(function: &DualFunction) -> Vec<f64> {
    let sums = function.problem.linear.iter().zip(&function.solution.gradient).map(|(p, g)| p - g);
    sums.map(|sum| function.scale * sum + function.intercept).collect()
}
