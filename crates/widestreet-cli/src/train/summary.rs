//! What `train` says when it is done.

use std::time::Duration;

use widestreet::{Pipeline, Status, Step};
use widestreet_io::table::Quoted;

use super::Train;
use super::flags::{SolverName, name_of};
use crate::console::{Summary, count, list, rounded};
use crate::data::Dataset;
use crate::labels::ClassNames;

impl Train {
    pub(super) fn summary(
        &self,
        pipeline: &Pipeline,
        objectives: &[f64],
        data: &Dataset,
        time: Duration,
    ) -> Summary {
        let mut summary = Summary::default();
        describe_data(&mut summary, pipeline, data.n_rows());
        self.describe_model(&mut summary, pipeline);
        describe_solve(&mut summary, pipeline, self.model.solver, time);
        if !objectives.is_empty() {
            summary.field("objectives", objectives);
        }
        for (epoch, &objective) in (1..).zip(objectives) {
            summary.line("Objective", format!("{} after epoch {epoch}", rounded(objective)));
        }
        summary.field("output", self.output.to_string_lossy());
        summary.line("Saved", self.output.display());
        summary
    }

    fn describe_model(&self, summary: &mut Summary, pipeline: &Pipeline) {
        let mut text = name_of(self.model.model);
        summary.field("model", text.clone());
        if let Some(machine) = pipeline.model().machine() {
            let (kernel, n_support) =
                (name_of(self.model.kernel.unwrap_or_default()), machine.support().len());
            text += &format!(", {kernel} kernel");
            if machine.gamma() > 0.0 {
                text += &format!(", gamma {}", rounded(machine.gamma()));
            }
            text += &format!(", {}", count(n_support, "support vector"));
            summary.field("kernel", kernel);
            summary.field("gamma", machine.gamma());
            summary.field("support_vectors", n_support);
        }
        summary.line("Model", text);
    }
}

fn describe_data(summary: &mut Summary, pipeline: &Pipeline, n_rows: usize) {
    let n_features = pipeline.n_features();
    let is_scaled =
        pipeline.steps().iter().any(|step| matches!(step, Step::Scale(_) | Step::MinMax(_)));
    summary.field("rows", n_rows);
    summary.field("features", n_features);
    summary.field("scaled", is_scaled);
    let (rows, features) = (count(n_rows, "row"), count(n_features, "feature"));
    summary.line(
        "Data",
        format!("{rows}, {features}, {}", if is_scaled { "scaled" } else { "not scaled" }),
    );
    if pipeline.steps().iter().any(|step| step.scaling().is_none()) {
        summary.field("expanded_features", pipeline.model().n_features());
        summary.line("Expanded", format!("to {}", count(pipeline.model().n_features(), "feature")));
    }
    if let Some(name) = &pipeline.schema().target_name {
        summary.field("target", name.clone());
        summary.line("Target", Quoted(name));
    }
    if pipeline.model().labels().is_some() {
        let classes: Vec<String> = ClassNames::of(pipeline).spelled().values().cloned().collect();
        summary.line("Classes", list(&classes));
        summary.field("classes", classes);
    }
}

fn describe_solve(summary: &mut Summary, pipeline: &Pipeline, solver: SolverName, time: Duration) {
    let (mut report, seconds) = (pipeline.model().report(), time.as_secs_f64());
    if solver == SolverName::Sgd {
        // The classes go through their epochs side by side.
        let epochs = pipeline.model().reports().iter().map(|report| report.iterations);
        report.iterations = epochs.max().unwrap_or(0);
    }
    let status = match report.status {
        Status::Converged => "converged",
        Status::IterationLimit => "iteration limit",
        Status::TimeLimit => "time limit",
        Status::Stalled => "stalled",
        Status::Cancelled => "cancelled",
    };
    summary.field("status", status.replace(' ', "_"));
    summary.field("converged", report.status == Status::Converged);
    summary.field("iterations", report.iterations);
    summary.field("objective", report.objective);
    summary.field("gap", report.gap);
    summary.field("seconds", seconds);
    let iterations = report.iterations as usize;
    let (effort, reached) = match solver {
        SolverName::Exact => (count(iterations, "iteration"), format!("gap {:.1e}", report.gap)),
        SolverName::Sgd => {
            (count(iterations, "epoch"), format!("objective {}", rounded(report.objective)))
        }
    };
    summary.line("Solver", format!("{status} after {effort} and {seconds:.2} s, {reached}"));
}
