//! `widestreet evaluate`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Args;
use widestreet::{Predictions, TaskKind};
use widestreet_io::table::Quoted;

use crate::console::{Summary, count, list, rounded, warn};
use crate::data::{DataArgs, Dataset, Target};
use crate::labels::{ClassNames, is_same};
use crate::predictor::{Predictor, load};
use crate::workers::WorkerArgs;

#[derive(Args)]
pub struct Evaluate {
    /// A model file
    model: PathBuf,

    #[command(flatten)]
    data: DataArgs,

    /// For a novelty model, the label of normal rows [default: 1, and -1 for outliers]
    #[arg(long, value_name = "LABEL", allow_negative_numbers = true)]
    inlier: Option<String>,

    /// Write the scores as one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    workers: WorkerArgs,
}

impl Evaluate {
    pub fn run(self) -> Result<()> {
        let (pipeline, workers) = (load(&self.model)?, self.workers.start()?);
        let need = match (pipeline.model().task() == TaskKind::NoveltyDetection, &self.inlier) {
            (true, None) => Target::Optional,
            (false, Some(_)) => bail!("--inlier is only for novelty models"),
            _ => Target::Required,
        };
        let data = workers.run(|| self.data.read_for(&pipeline, need))?;
        let path = self.data.path.display();
        ensure!(data.target.is_some() || need == Target::Optional, "{path} has no labels");

        let mut summary = Summary::default();
        summary.field("rows", data.n_rows());
        summary.line("Rows", data.n_rows());
        match Predictor::new(&pipeline, &data, &workers)?.predictions()? {
            Predictions::Labels(labels) => {
                score_labels(&mut summary, &labels, &data, &ClassNames::of(&pipeline))?;
            }
            Predictions::Values(values) => score_values(&mut summary, &values, &data.values()?),
            Predictions::Inside(inside) => self.score_frontier(&mut summary, &inside, &data)?,
        }
        summary.print(self.json)
    }

    fn score_frontier(&self, summary: &mut Summary, inside: &[bool], data: &Dataset) -> Result<()> {
        let outliers = inside.iter().filter(|&&inside| !inside).count();
        let fraction = outliers as f64 / inside.len() as f64;
        summary.field("outliers", outliers);
        summary.field("outlier_fraction", fraction);
        summary.line("Outliers", format!("{} ({outliers})", percent(fraction)));
        if data.target.is_none() {
            return Ok(());
        }
        let (labels, inlier) = (data.labels()?, self.inlier.as_deref().unwrap_or("1"));
        let normal: Vec<bool> =
            labels.iter().flatten().map(|label| is_same(label, inlier)).collect();
        let is_stray = |&(row, label): &(usize, &str)| !normal[row] && !is_same(label, "-1");
        if self.inlier.is_some() && !normal.contains(&true) {
            let found = list(labels.values().collect::<BTreeSet<_>>());
            warn(format!("no row has the label {}; the labels are {found}", Quoted(inlier)));
        } else if self.inlier.is_none()
            && let Some((row, label)) = labels.iter().flatten().enumerate().find(is_stray)
        {
            let (place, label) = (data.place(row, &data.target_name()), Quoted(label));
            bail!(
                "{place}: {label} is neither 1 nor -1; name the normal rows' label with --inlier"
            );
        }
        score_hits(
            summary,
            normal.iter().zip(inside).map(|(normal, inside)| (normal, normal == inside)),
        );
        Ok(())
    }
}

fn score_labels(
    summary: &mut Summary,
    predicted: &[i64],
    data: &Dataset,
    classes: &ClassNames,
) -> Result<()> {
    let truth: Vec<_> =
        data.labels()?.iter().flatten().map(|text| classes.find(text).ok_or(text)).collect();
    let unknown: Vec<&str> = truth.iter().filter_map(|label| label.err()).collect();
    if !unknown.is_empty() {
        let (found, known) =
            (list(BTreeSet::from_iter(&unknown)), list(classes.spelled().values()));
        ensure!(
            unknown.len() < truth.len(),
            "the data's labels, {found}, are none of the model's: {known}"
        );
        let rows = count(unknown.len(), "row");
        warn(format!("labels that the model never saw count as wrong, in {rows}: {found}"));
    }
    score_hits(
        summary,
        truth.iter().zip(predicted).map(|(truth, &label)| (truth, *truth == Ok(label))),
    );
    summary.field("unknown_labels", unknown.len());
    Ok(())
}

/// Scores rows, each given as its true class and whether it was predicted.
fn score_hits<C: Ord>(summary: &mut Summary, rows: impl Iterator<Item = (C, bool)>) {
    let mut classes = BTreeMap::<C, (usize, usize)>::new();
    for (class, is_hit) in rows {
        let (hits, size) = classes.entry(class).or_default();
        (*hits, *size) = (*hits + usize::from(is_hit), *size + 1);
    }
    let (correct, total) =
        classes.values().fold((0, 0), |sum, class| (sum.0 + class.0, sum.1 + class.1));
    let accuracy = correct as f64 / total as f64;
    let recalls = classes.values().map(|&(hits, size)| hits as f64 / size as f64);
    let balanced = recalls.sum::<f64>() / classes.len() as f64;
    summary.field("correct", correct);
    summary.field("accuracy", accuracy);
    summary.field("balanced_accuracy", balanced);
    summary.line("Accuracy", format!("{} ({correct} correct)", percent(accuracy)));
    summary.line("Balanced accuracy", percent(balanced));
}

fn score_values(summary: &mut Summary, predicted: &[f64], truth: &[f64]) {
    let n = truth.len() as f64;
    let errors = predicted.iter().zip(truth).map(|(predicted, truth)| predicted - truth);
    // Unlike a sum of squares, `hypot` neither overflows nor vanishes.
    let error_norm = errors.clone().fold(0.0, f64::hypot);
    let offsets = truth.iter().map(|value| value - truth[0]);
    let mean_offset = offsets.clone().map(|offset| offset / n).sum::<f64>();
    let spread = offsets.map(|offset| offset - mean_offset).fold(0.0, f64::hypot);

    let (rmse, mae) = (error_norm / n.sqrt(), errors.map(|error| error.abs() / n).sum::<f64>());
    let r2 = (spread > 0.0).then(|| 1.0 - (error_norm / spread).powi(2));
    summary.field("rmse", rmse);
    summary.field("mae", mae);
    summary.field("r2", r2);
    summary.line("RMSE", rounded(rmse));
    summary.line("MAE", rounded(mae));
    summary.line("R2", r2.map_or("undefined, as the target is constant".to_owned(), rounded));
}

fn percent(fraction: f64) -> String {
    format!("{:.2}%", 100.0 * fraction)
}
