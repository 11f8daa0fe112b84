//! What `train` and `inspect` say about a pipeline.

mod preparation;
mod settings;

use std::collections::BTreeSet;

use widestreet::pipeline::DecisionRule;
use widestreet::prepare::ClassNames;
use widestreet::{Estimator, Model, Pipeline, Status, TaskKind};

pub use preparation::{column_weights, has_learned_scales, has_log_target, preparation};
pub use settings::{epsilon, model, short};

use crate::console::{Summary, count, rounded};
use crate::layout::name;

/// The task as `--task` takes it, and as a noun.
pub fn task_names(task: TaskKind) -> (&'static str, &'static str) {
    match task {
        TaskKind::Classification => ("classify", "classification"),
        TaskKind::Regression => ("regress", "regression"),
        TaskKind::NoveltyDetection => ("novelty", "novelty detection"),
    }
}

/// The user's name for a column, or else its number in the training file, which flags take too.
pub fn column_name(pipeline: &Pipeline, column: usize) -> String {
    let schema = pipeline.schema();
    let others = BTreeSet::from_iter(schema.other_columns.iter().chain(&schema.target_column));
    match (&schema.feature_names, schema.first_index) {
        (Some(names), _) => names[column].clone(),
        (None, Some(first)) => format!("index {}", first + column),
        (None, None) => {
            let position = others.iter().fold(column, |at, &&other| at + usize::from(other <= at));
            format!("column {}", position + 1)
        }
    }
}

/// The task and its target. `reason` is why that task was inferred.
pub fn task(summary: &mut Summary, pipeline: &Pipeline, reason: Option<&str>) {
    let (flag, noun) = task_names(pipeline.model().task());
    let mut text = noun.to_owned();
    summary.field("task", flag);
    if let Some(target) = &pipeline.schema().target_name {
        summary.field("target", target.clone());
        if pipeline.model().task() != TaskKind::NoveltyDetection {
            text += &format!(" of {}", name(target));
        }
    }
    if pipeline.model().labels().is_some() {
        summary
            .field("classes", Vec::from_iter(ClassNames::of(pipeline).spelled().values().cloned()));
    }
    summary.line("Task", text + &reason.map_or(String::new(), |reason| format!(", as {reason}")));
}

/// How a classifier chooses its label, unless that is the plain way.
pub fn rule(summary: &mut Summary, pipeline: &Pipeline) {
    match pipeline.rule() {
        DecisionRule::Plain => {}
        DecisionRule::BreakTies => {
            summary.field("break_ties", true);
            summary.line("Ties", "broken by the decision values");
        }
        DecisionRule::Threshold(threshold) => {
            let classes = ClassNames::of(pipeline);
            let later = classes.spelled().values().last().map_or(String::new(), |it| name(it));
            let is_calibrated = pipeline.model().has_probabilities();
            let score = if is_calibrated { "its probability" } else { "the decision value" };
            summary.field("threshold", threshold);
            summary.line("Threshold", format!("{later} if {score} is above {}", threshold as f32));
        }
    }
}

/// Models from other libraries keep only what prediction needs.
pub fn is_recorded(model: &Model) -> bool {
    !model.report().objective.is_nan()
}

/// How the solve ended, and how many `seconds` the fit took if that is known.
pub fn solve(summary: &mut Summary, model: &Model, seconds: Option<f64>) {
    let report = model.report();
    if !is_recorded(model) {
        return summary.line("Solver", "the file doesn't record C, nu, epsilon or the solve");
    }
    let is_sgd = matches!(model.estimator(), Estimator::Sgd(..));
    summary.field("solver", report.solver.name());
    summary.field("status", report.status.name());
    summary.field("converged", report.status == Status::Converged);
    summary.field("iterations", report.iterations);
    summary.field("objective", report.objective);
    summary.field("gap", report.gap);
    let iterations = report.iterations as usize;
    let (mut effort, reached) = match is_sgd {
        false => (count(iterations, "iteration"), format!("gap {:.1e}", report.gap)),
        true => (count(iterations, "epoch"), format!("objective {}", rounded(report.objective))),
    };
    if let Some(seconds) = seconds {
        summary.field("seconds", seconds);
        effort += &format!(" and {seconds:.2} s");
    }
    let status = report.status.name().replace('_', " ");
    summary.line("Solver", format!("{status} after {effort}, {reached}"));
}
