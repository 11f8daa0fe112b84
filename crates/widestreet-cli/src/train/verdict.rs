//! What `train` says about the held-out rows and the model's score on them.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::{Value, json};
use widestreet::select::{Confusion, Residuals};

use super::held_out::{Answers, Baseline, HeldOut};
use super::problem::Problem;
use super::score::Score;
use super::target::Target;
use crate::console::{Summary, count, rounded};
use crate::labels::Classes;
use crate::layout::percent;
use crate::output::is_same_file;

/// A class is rare if it has less than this part of an even share: a fifth of the rows, if there
/// are two classes.
const RARE: f64 = 0.4;
/// So few different rows, with this many copies each, are combinations of categories.
const FEW_DIFFERENT_ROWS: usize = 100;
const MANY_COPIES: usize = 5;

impl Problem<'_> {
    pub fn describe_score(&self, summary: &mut Summary, score: &Score) -> Result<()> {
        summary.paragraph();
        summary.field("held_out", Value::Null);
        let held_out = match score {
            Score::Unwanted => return Ok(()),
            Score::Impossible(reason) => {
                summary.line("No score", reason);
                return Ok(());
            }
            Score::Measured(held_out) => held_out,
        };
        let (method, text) = self.method(held_out);
        summary.line("Held out", text);
        if let Some(caution) = self.caution() {
            summary.line("Caution", caution);
        }
        let mut fields = match &self.target {
            Target::Classes(classes) => self.describe_labels(summary, held_out, classes)?,
            Target::Values(_) => describe_values(summary, held_out)?,
            Target::None => describe_outliers(summary, held_out),
        };
        fields["method"] = method.into();
        fields["rows"] = held_out.weights.len().into();
        summary.field("held_out", fields);
        Ok(())
    }

    /// Which rows were held out: for JSON, and in words.
    fn method(&self, held_out: &HeldOut) -> (&'static str, String) {
        let rows = count(held_out.weights.len(), "row");
        if let Some(path) = &self.flags.score.test {
            return ("file", format!("{rows} of {}", path.display()));
        }
        let (method, mut text) = match (held_out.n_splits, self.flags.columns.time.is_some()) {
            (1, false) => ("holdout", format!("{rows} at random (seed {})", self.flags.seed)),
            (1, true) => ("holdout", format!("the latest {rows}")),
            (n, false) => ("folds", format!("{rows} in {n} folds (seed {})", self.flags.seed)),
            (n, true) => ("folds", format!("{rows} in {n} folds, each after its training rows")),
        };
        if self.flags.columns.group.is_some() {
            text += ", in whole groups";
        }
        if let Some((_, n @ 1..)) = self.copies_kept_together() {
            text += &format!("; {} kept with the original", count(n, "repeated row"));
        }
        (method, text)
    }

    /// The numbers of different rows and of repeated ones, unless the splits part the copies.
    fn copies_kept_together(&self) -> Option<(usize, usize)> {
        let flags = &self.flags.score;
        let copies =
            self.copies.as_ref().filter(|_| flags.splits_rows() && self.data.times.is_none())?;
        let n_different = copies.iter().enumerate().filter(|&(row, &first)| row == first).count();
        (n_different >= flags.folds.unwrap_or(2))
            .then_some((n_different, copies.len() - n_different))
    }

    /// Why the score may say little about new rows.
    fn caution(&self) -> Option<String> {
        if self.flags.score.test.as_ref().is_some_and(|it| is_same_file(it, &self.flags.data.path))
        {
            return Some("these are the training rows, so the score is too good".to_owned());
        }
        let (n_different, n_repeated) = self.copies_kept_together()?;
        (n_different <= FEW_DIFFERENT_ROWS && n_repeated >= MANY_COPIES * n_different).then(|| {
            format!(
                "only {n_different} rows differ in their features, and those held out are all new \
                 to the model; if new rows will repeat these, score with --test"
            )
        })
    }

    fn describe_labels(
        &self,
        summary: &mut Summary,
        held_out: &HeldOut,
        classes: &Classes,
    ) -> Result<Value> {
        let (Answers { actual, predicted, trivial }, auc) = (&held_out.labels, held_out.auc());
        let model = Confusion::new(actual, predicted, Some(&held_out.weights))?;
        let baseline = Confusion::new(actual, trivial, Some(&held_out.weights))?;
        let answer = match trivial.iter().all(|&label| label == trivial[0]) {
            true => classes.shown(trivial[0]),
            false => "the commonest class".to_owned(),
        };
        let [accuracy, trivial] = [&model, &baseline].map(|it| percent(it.accuracy()));
        summary.line(
            "Accuracy",
            format!("{accuracy}, against {trivial} for always answering {answer}"),
        );
        let scores = |it: &Confusion| json!({"accuracy": it.accuracy(), "balanced_accuracy": it.balanced_accuracy()});
        let mut fields = scores(&model);
        fields["baseline"] = scores(&baseline);
        fields["roc_auc"] = auc.into();

        let Some((label, share)) = self.rare_class(actual) else { return Ok(fields) };
        let class = model.class(label).filter(|&class| model.support(class) > 0.0);
        let (recall, precision) = class.map(|it| (model.recall(it), model.precision(it))).unzip();
        let [balanced, trivial] = [&model, &baseline].map(|it| percent(it.balanced_accuracy()));
        summary
            .line("Balanced", format!("{balanced} mean recall of the classes, against {trivial}"));
        if let Some(auc) = auc {
            summary.line("ROC AUC", format!("{auc:.4}, against 0.5 for guessing"));
        }
        let found =
            recall.zip(precision).map_or("none was held out".to_owned(), |(recall, precision)| {
                format!("recall {}, precision {}", percent(recall), percent(precision))
            });
        let rare = classes.shown(label);
        summary.line("Rare", format!("{rare} is {:.1}% of the rows: {found}", 100.0 * share));
        if self.flags.model.class_weight.is_none() && self.flags.threshold.is_none() {
            let is_binary = classes.lookup.spelled().len() == 2;
            let or_threshold = if is_binary { " or --threshold auto" } else { "" };
            summary.line("", format!("to find more, try --class-weight balanced{or_threshold}"));
        }
        let label = &classes.lookup.spelled()[&label];
        fields["rare_class"] =
            json!({"label": label, "share": share, "recall": recall, "precision": precision});
        Ok(fields)
    }

    /// The smallest rare class and its share of all rows. One that is among the `held_out` labels
    /// comes first, so that a single mistyped label doesn't hide it.
    fn rare_class(&self, held_out: &[i64]) -> Option<(i64, f64)> {
        let Baseline { class_weights: sizes, weight: total, .. } = self.baseline(&self.rows());
        let scored = BTreeSet::from_iter(held_out);
        let shares = sizes.iter().map(|(&label, size)| (label, size / total));
        let rare = shares.filter(|&(_, share)| share < RARE / sizes.len() as f64);
        let is_unscored = |label: i64| !scored.contains(&label);
        rare.min_by(|a, b| is_unscored(a.0).cmp(&is_unscored(b.0)).then(a.1.total_cmp(&b.1)))
    }
}

fn describe_values(summary: &mut Summary, held_out: &HeldOut) -> Result<Value> {
    let Answers { actual, predicted, trivial } = &held_out.values;
    let model = Residuals::new(actual, predicted, Some(&held_out.weights))?;
    let baseline = Residuals::new(actual, trivial, Some(&held_out.weights))?;
    let varies = actual.iter().any(|&value| value != actual[0]);
    let (rmse, mae) =
        ([model.rmse(), baseline.rmse()].map(rounded), [model.mae, baseline.mae].map(rounded));
    summary.line("RMSE", format!("{}, against {} for always answering the mean", rmse[0], rmse[1]));
    summary.line("MAE", format!("{}, against {}", mae[0], mae[1]));
    if varies {
        summary.line("R²", format!("{:.4}, against {:.4}", model.r2, baseline.r2));
    }
    let scores =
        |it: Residuals| json!({"rmse": it.rmse(), "mae": it.mae, "r2": varies.then_some(it.r2)});
    let mut fields = scores(model);
    fields["baseline"] = scores(baseline);
    Ok(fields)
}

fn describe_outliers(summary: &mut Summary, held_out: &HeldOut) -> Value {
    let outside = held_out.weights.iter().zip(&held_out.inside).filter(|(_, inside)| !**inside);
    let outside = outside.fold(0.0, |sum, (weight, _)| sum + weight);
    let fraction = outside / held_out.weights.iter().sum::<f64>();
    summary.line("Outliers", format!("{} of them lie outside the frontier", percent(fraction)));
    json!({"outlier_fraction": fraction})
}
