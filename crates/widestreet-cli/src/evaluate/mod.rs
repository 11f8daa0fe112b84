//! `widestreet evaluate`.

mod classes;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Args;
use widestreet::select::{Confusion, Residuals, Roc};
use widestreet::{Predictions, TaskKind};
use widestreet_io::model::load;
use widestreet_io::table::Quoted;

use crate::console::{Summary, list, rounded, warn};
use crate::data::{DataArgs, Dataset, Target};
use crate::labels::{ClassNames, UNKNOWN, is_same};
use crate::layout::percent;
use crate::predictor::Predictor;
use crate::workers::WorkerArgs;

const EXAMPLES: &str = "\
Examples:
  widestreet evaluate penguins.model held-out.csv
  widestreet evaluate houses.model sold.csv --target price --json
  widestreet evaluate pumps.model today.csv --target state --inlier ok";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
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
        let need = match (pipeline.model().task(), &self.inlier) {
            (TaskKind::NoveltyDetection, None) => Target::Optional,
            (TaskKind::NoveltyDetection, Some(_)) | (_, None) => Target::Required,
            (_, Some(_)) => bail!("--inlier is only for novelty models"),
        };
        let data = workers.run(|| self.data.read_for(&pipeline, need))?;
        let path = self.data.name();
        ensure!(data.target.is_some() || need == Target::Optional, "{path} has no labels");

        let mut summary = Summary::default();
        summary.field("rows", data.n_rows());
        summary.line("Rows", data.n_rows());
        let predictor = Predictor::new(&pipeline, &data, &workers)?;
        predictor.warn_of_unseen();
        match predictor.predictions()? {
            Predictions::Labels(predicted) => {
                let classes = ClassNames::of(&pipeline);
                let actual = classes.labels_of(&data)?;
                summary.field("unknown_labels", actual.iter().filter(|&&it| it == UNKNOWN).count());
                let auc = predictor.auc(&actual, None)?;
                score_labels(&mut summary, &actual, &predicted, auc, classes.spelled())?;
            }
            Predictions::Values(values) => score_values(&mut summary, &data.values()?, &values)?,
            Predictions::Inside(inside) => {
                self.score_frontier(&mut summary, &inside, &data, &predictor)?;
            }
        }
        summary.print(self.json)
    }

    fn score_frontier(
        &self,
        summary: &mut Summary,
        inside: &[bool],
        data: &Dataset,
        predictor: &Predictor,
    ) -> Result<()> {
        let outliers = inside.iter().filter(|&&inside| !inside).count();
        let fraction = outliers as f64 / inside.len() as f64;
        summary.field("outliers", outliers);
        summary.field("outlier_fraction", fraction);
        summary.line("Outliers", format!("{} ({outliers})", percent(fraction)));
        if data.target.is_none() {
            return Ok(());
        }
        let normal = self.normal_rows(data)?;
        let roc = Roc::new(&normal, &predictor.decision_values()?.column(0).to_vec(), None)?;
        let [actual, predicted] =
            [&normal, inside].map(|rows| Vec::from_iter(rows.iter().map(|&it| i64::from(it))));
        let names = BTreeMap::from([(0, "outlier".to_owned()), (1, "normal".to_owned())]);
        score_labels(summary, &actual, &predicted, roc.map(|roc| roc.auc()), &names)
    }

    fn normal_rows(&self, data: &Dataset) -> Result<Vec<bool>> {
        let labels = data.labels()?.iter().map(Option::unwrap_or_default);
        let inlier = self.inlier.as_deref().unwrap_or("1");
        let normal: Vec<bool> = labels.clone().map(|label| is_same(label, inlier)).collect();
        let is_stray = |&(row, label): &(usize, &str)| !normal[row] && !is_same(label, "-1");
        if self.inlier.is_some() && !normal.contains(&true) {
            let found = list(BTreeSet::from_iter(labels));
            warn(format!("no row has the label {}; the labels are {found}", Quoted(inlier)));
        } else if self.inlier.is_none()
            && let Some((row, label)) = labels.enumerate().find(is_stray)
        {
            let (place, label) = (data.place(row, &data.target_name()), Quoted(label));
            bail!(
                "{place}: {label} is neither 1 nor -1; name the normal rows' label with --inlier"
            );
        }
        Ok(normal)
    }
}

fn score_labels(
    summary: &mut Summary,
    actual: &[i64],
    predicted: &[i64],
    auc: Option<f64>,
    names: &BTreeMap<i64, String>,
) -> Result<()> {
    let confusion = Confusion::new(actual, predicted, None)?;
    let correct = actual.iter().zip(predicted).filter(|(a, b)| a == b).count();
    summary.field("correct", correct);
    summary.field("accuracy", confusion.accuracy());
    summary.field("balanced_accuracy", confusion.balanced_accuracy());
    summary.field("macro_f1", confusion.macro_f1());
    summary.field("roc_auc", auc);
    summary.line("Accuracy", format!("{} ({correct} correct)", percent(confusion.accuracy())));
    summary.line("Balanced accuracy", percent(confusion.balanced_accuracy()));
    if let Some(auc) = auc {
        let how = if names.len() > 2 { " (the mean of each class against the rest)" } else { "" };
        summary.line("ROC AUC", format!("{auc:.4}{how}"));
    }
    classes::describe(summary, &confusion, names);
    Ok(())
}

fn score_values(summary: &mut Summary, actual: &[f64], predicted: &[f64]) -> Result<()> {
    let residuals = Residuals::new(actual, predicted, None)?;
    let r2 = actual.iter().any(|&value| value != actual[0]).then_some(residuals.r2);
    summary.field("rmse", residuals.rmse());
    summary.field("mae", residuals.mae);
    summary.field("r2", r2);
    summary.line("RMSE", rounded(residuals.rmse()));
    summary.line("MAE", rounded(residuals.mae));
    summary.line("R²", r2.map_or("undefined, as the target is constant".to_owned(), rounded));
    Ok(())
}
