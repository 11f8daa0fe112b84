//! What `train` says about the held-out rows and the model's score on them.

use anyhow::Result;
use serde_json::{Value, json};
use widestreet::Error;
use widestreet::select::{
    ClassScore, ClassScores, Confusion, Estimate, OutOfFold, Residuals, Score, Scores, ValueScores,
};

use super::summary::Report;
use super::tune::SearchReport;
use crate::console::{Summary, count, interval, rounded, with_interval};
use crate::describe::column_name;
use crate::layout::{four_decimals, name, percent};
use crate::output::is_same_file;

impl Report<'_> {
    pub fn describe_score(
        &self,
        summary: &mut Summary,
        search: Option<SearchReport>,
    ) -> Result<()> {
        summary.paragraph();
        summary.field("held_out", Value::Null);
        let held_out = match &self.trained.score {
            Score::Measured(held_out) => held_out,
            Score::Unwanted => return Ok(()),
            Score::Impossible(Error::OneClass) => {
                summary.line("No score", "the split leaves only one class to train on");
                return Ok(());
            }
            Score::Impossible(reason) => {
                summary.line("No score", reason);
                return Ok(());
            }
        };
        let (method, text) = self.method(held_out);
        summary.line("Held out", text + "; 95% intervals in brackets");
        let test = self.flags.score.test.as_ref();
        if test.is_some_and(|test| is_same_file(test, &self.flags.data.path)) {
            summary.line("Caution", "these are the training rows, so the score is too good");
        }
        let mut fields = match held_out.scores()? {
            Scores::Classes { scores, auc, baseline } => {
                let fields = self.describe_labels(summary, held_out, &scores, auc, &baseline);
                let rarer = self.trained.baseline.rarer_of_two();
                search.inspect(|search| search.describe_held_out(summary, &scores, auc, rarer));
                fields
            }
            Scores::Values { scores, baseline } => describe_values(summary, scores, baseline),
            Scores::Outliers(share) => describe_outliers(summary, share),
        };
        let are_counted = test.is_none() && self.flags.memory.is_none();
        fields["copied_rows"] = are_counted.then_some(self.trained.n_copies).into();
        fields["method"] = method.into();
        fields["rows"] = held_out.n_rows().into();
        summary.field("held_out", fields);
        Ok(())
    }

    /// Which rows were held out: for JSON, and in words.
    fn method(&self, held_out: &OutOfFold) -> (&'static str, String) {
        let rows = count(held_out.n_rows(), "row");
        if let Some(path) = &self.flags.score.test {
            return ("file", format!("{rows} of {}", path.display()));
        }
        let (method, mut text) = match (held_out.n_folds, self.is_in_time_order) {
            (1, false) => ("holdout", format!("{rows} at random (seed {})", self.flags.seed)),
            (1, true) => ("holdout", format!("the latest {rows}")),
            (n, false) => ("folds", format!("{rows} in {n} folds (seed {})", self.flags.seed)),
            (n, true) => ("folds", format!("{rows} in {n} folds, each after its training rows")),
        };
        if self.flags.columns.group.is_some() {
            text += ", in whole groups";
        }
        if let n @ 1.. = self.trained.n_copies {
            text += &format!("; {} counted with the original", count(n, "copied row"));
        }
        (method, text)
    }

    fn describe_labels(
        &self,
        summary: &mut Summary,
        held_out: &OutOfFold,
        scores: &ClassScores,
        auc: Option<Estimate>,
        baseline: &Confusion,
    ) -> Value {
        let spelled = self.classes.expect("a classifier has classes").spelled();
        let (trivial, shown) = (&held_out.labels.trivial, |label: i64| name(&spelled[&label]));
        let answer = match trivial.iter().all(|&label| label == trivial[0]) {
            true => shown(trivial[0]),
            false => "the commonest class".to_owned(),
        };
        let (accuracy, trivial) = (with_interval(scores.accuracy, percent), baseline.accuracy());
        let against = format!("against {} for always answering {answer}", percent(trivial));
        summary.line("Accuracy", format!("{accuracy}, {against}"));

        let rare = held_out.rare_class(&self.trained.baseline);
        let is_binary = spelled.len() == 2;
        if rare.is_some() {
            let balanced = with_interval(scores.balanced_accuracy, percent);
            let trivial = percent(baseline.balanced_accuracy());
            summary.line("Balanced", format!("{balanced} mean recall, against {trivial}"));
        }
        if let Some(auc) = auc.filter(|_| is_binary || rare.is_some()) {
            let auc = with_interval(auc, four_decimals);
            summary.line("ROC AUC", format!("{auc}, against 0.5 for guessing"));
        }
        let mut recalls = Vec::new();
        for (&label, name) in spelled {
            let recall = class_score(scores, label).map(|class| class.recall);
            let value = recall.map(|recall| recall.value);
            recalls.push(json!({"label": name, "recall": value, "interval": interval(recall)}));
            if is_binary {
                let text =
                    recall.map_or("none was held out".into(), |it| with_interval(it, percent));
                let title = if recalls.len() == 1 { "Recall" } else { "" };
                summary.line(title, format!("of {}: {text}", shown(label)));
            }
        }
        let mut fields = json!({
            "accuracy": scores.accuracy.value,
            "balanced_accuracy": scores.balanced_accuracy.value,
            "roc_auc": auc.map(|auc| auc.value),
            "recalls": recalls,
            "intervals": {
                "accuracy": interval(scores.accuracy),
                "balanced_accuracy": interval(scores.balanced_accuracy),
                "roc_auc": interval(auc),
            },
            "baseline": {
                "accuracy": baseline.accuracy(),
                "balanced_accuracy": baseline.balanced_accuracy(),
            },
        });
        if let Some((label, share)) = rare {
            let class = class_score(scores, label);
            let found = class.map_or("none was held out".to_owned(), |class| {
                let [recall, precision] =
                    [class.recall, class.precision].map(|it| with_interval(it, percent));
                format!("recall {recall}, precision {precision}")
            });
            let rare = shown(label);
            summary.line("Rare", format!("{rare} is {:.1}% of the rows: {found}", 100.0 * share));
            if self.flags.model.class_weight().is_none() && self.flags.threshold.is_none() {
                let or_threshold = if is_binary { " or --threshold auto" } else { "" };
                summary
                    .line("", format!("to find more, try --class-weight balanced{or_threshold}"));
            }
            let (recall, precision) = class.map(|it| (it.recall.value, it.precision.value)).unzip();
            fields["rare_class"] = json!({"label": spelled[&label], "share": share, "recall": recall, "precision": precision});
        }
        fields
    }

    /// Cautions against the columns that give the target away.
    pub fn describe_leak(&self, summary: &mut Summary) {
        let columns = self.trained.revealing_columns.iter();
        let names = Vec::from_iter(columns.map(|&at| column_name(&self.trained.pipeline, at)));
        summary.field("revealing_columns", &names[..]);
        let names = Vec::from_iter(names.iter().map(|it| name(it)));
        if !names.is_empty() {
            let advice = "use --ignore for what won't be known when you predict";
            summary.line(
                "Caution",
                format!("the target follows exactly from {}; {advice}", names.join(" and ")),
            );
        }
    }
}

/// Unless no row of the class was held out.
fn class_score(scores: &ClassScores, label: i64) -> Option<ClassScore> {
    let class = scores.confusion.class(label).filter(|&at| scores.confusion.support(at) > 0.0)?;
    Some(scores.classes[class])
}

fn describe_values(summary: &mut Summary, scores: ValueScores, baseline: Residuals) -> Value {
    let ValueScores { rmse, mae, r2 } = scores;
    let against = |estimate, trivial, show: fn(f64) -> String| {
        format!("{}, against {}", with_interval(estimate, show), show(trivial))
    };
    summary
        .line("RMSE", against(rmse, baseline.rmse(), rounded) + " for always answering the mean");
    summary.line("MAE", against(mae, baseline.mae, rounded));
    if let Some(r2) = r2 {
        summary.line("R²", against(r2, baseline.r2, four_decimals));
    }
    json!({
        "rmse": rmse.value,
        "mae": mae.value,
        "r2": r2.map(|r2| r2.value),
        "intervals": {"rmse": interval(rmse), "mae": interval(mae), "r2": interval(r2)},
        "baseline": {"rmse": baseline.rmse(), "mae": baseline.mae, "r2": r2.map(|_| baseline.r2)},
    })
}

fn describe_outliers(summary: &mut Summary, share: Estimate) -> Value {
    let text = with_interval(share, percent);
    summary.line("Outliers", format!("{text} of them lie outside the frontier"));
    json!({"outlier_fraction": share.value, "intervals": {"outlier_fraction": interval(share)}})
}
