//! What `train` says about the data and the model.

use super::fit::Fitted;
use super::problem::{Problem, Size};
use crate::console::{Summary, count, rounded};
use crate::describe;
use crate::layout::few;

const SHOWN_CLASSES: usize = 8;

impl Problem<'_> {
    /// `seconds` is how long the final fit took.
    pub fn describe_fit(&self, fitted: &Fitted, seconds: f64) -> Summary {
        let (mut summary, pipeline) = (Summary::default(), &fitted.pipeline);
        let (n_rows, n_features) = (self.size.n_rows, pipeline.n_features());
        summary.field("rows", n_rows);
        summary.line("Data", format!("{}, {}", count(n_rows, "row"), count(n_features, "feature")));
        describe::task(&mut summary, pipeline, self.reason.as_deref());
        if let Some(classes) = self.target.classes() {
            let all = self.baseline(&self.rows());
            let shares = all.class_weights.iter().map(|(&label, size)| {
                format!("{} ({:.1}%)", classes.shown(label), 100.0 * size / all.weight)
            });
            summary.line("Classes", few(shares, SHOWN_CLASSES));
        }
        describe::preparation(&mut summary, pipeline);
        self.describe_gaps(&mut summary);
        describe::model(&mut summary, pipeline);
        describe::rule(&mut summary, pipeline);
        describe::solve(&mut summary, pipeline.model(), Some(seconds));
        if !fitted.objectives.is_empty() {
            summary.field("objectives", &fitted.objectives[..]);
        }
        for (epoch, &objective) in (1..).zip(&fitted.objectives) {
            summary.line("Objective", format!("{} after epoch {epoch}", rounded(objective)));
        }
        summary
    }

    fn describe_gaps(&self, summary: &mut Summary) {
        let Size { missing_numbers: numbers, missing_text: text, .. } = self.size;
        summary.field("missing_cells", numbers + text);
        let phrases = [
            (numbers > 0).then(|| format!("{} filled with medians", count(numbers, "number"))),
            (text > 0).then(|| format!("{} made their own category", count(text, "text cell"))),
        ];
        if numbers + text > 0 {
            summary.line("Missing", Vec::from_iter(phrases.into_iter().flatten()).join("; "));
        }
    }
}
