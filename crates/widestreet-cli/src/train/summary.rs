//! What `train` says about the data and the model.

use anyhow::Result;
use widestreet::prepare::{ClassNames, ColumnCode, TaskReason};
use widestreet::select::Trained;
use widestreet_io::dataset::CellCounts;

use super::Train;
use super::tune::SearchReport;
use crate::console::{Summary, count, note, rounded};
use crate::describe;
use crate::layout::{few, name};

const SHOWN_CLASSES: usize = 8;

/// All that there is to say after training.
pub(super) struct Report<'a> {
    pub flags: &'a Train,
    pub trained: Trained,
    pub counts: CellCounts,
    /// Those of the training rows, of which a class without weight is none of the model's.
    pub classes: Option<&'a ClassNames>,
    /// Why the task was inferred, unless the flags chose it.
    pub reason: Option<TaskReason>,
    pub is_automatic: bool,
    /// Whether the latest rows were held out.
    pub is_in_time_order: bool,
}

impl Report<'_> {
    /// Saves the model, and prints the summary.
    pub fn conclude(self) -> Result<()> {
        let Self { flags, trained, .. } = &self;
        if let Some(mean) = trained.weight_factor.map(|factor| rounded(factor.recip())) {
            note(format!("the weights have a mean of {mean}, and are rescaled to a mean of 1"));
        }
        let metric = flags.tune.metric_name(trained.pipeline.model().task(), flags.threshold);
        let search = trained.tuning.as_ref().map(|tuning| SearchReport { tuning, metric });
        let mut summary = self.describe_fit();
        search.inspect(|search| search.describe(&mut summary, flags.tune.tune));
        self.describe_score(&mut summary, search)?;
        self.describe_leak(&mut summary);
        flags.save(&trained.pipeline, self.counts.n_rows, &mut summary)?;
        summary.print(flags.json)?;
        search.zip(flags.tune.heat_map.as_ref()).map_or(Ok(()), |(search, path)| search.draw(path))
    }

    fn describe_fit(&self) -> Summary {
        let (mut summary, trained) = (Summary::default(), &self.trained);
        let pipeline = &trained.pipeline;
        let (n_rows, n_features) = (self.counts.n_rows, pipeline.n_features());
        summary.field("rows", n_rows);
        summary.line("Data", format!("{}, {}", count(n_rows, "row"), count(n_features, "feature")));
        describe::task(&mut summary, pipeline, self.reason.map(|it| it.to_string()).as_deref());
        if let Some(classes) = self.classes {
            let shares = trained.baseline.shares().map(|(label, share)| {
                format!("{} ({:.1}%)", name(&classes.spelled()[&label]), 100.0 * share)
            });
            summary.line("Classes", few(shares, SHOWN_CLASSES));
        }
        describe::preparation(&mut summary, pipeline);
        self.describe_gaps(&mut summary);
        describe::model(&mut summary, pipeline);
        summary.field("automatic", self.is_automatic);
        if self.is_automatic {
            describe::column_weights(&mut summary, pipeline);
        }
        describe::rule(&mut summary, pipeline);
        describe::solve(&mut summary, pipeline.model(), Some(trained.duration.as_secs_f64()));
        if !trained.objectives.is_empty() {
            summary.field("objectives", &trained.objectives[..]);
        }
        for (epoch, &objective) in (1..).zip(&trained.objectives) {
            summary.line("Objective", format!("{} after epoch {epoch}", rounded(objective)));
        }
        summary
    }

    fn describe_gaps(&self, summary: &mut Summary) {
        let CellCounts { missing_numbers: numbers, missing_text: text, .. } = self.counts;
        summary.field("missing_cells", numbers + text);
        let mut codes = self.trained.pipeline.encoding().into_iter().flat_map(|it| it.columns());
        let fate = match codes.any(|it| matches!(it, ColumnCode::Text(_) | ColumnCode::Date(_))) {
            true => "taken as a category, as no words or as the median date",
            false => "made their own category",
        };
        let phrases = [
            (numbers > 0).then(|| format!("{} filled with medians", count(numbers, "number"))),
            (text > 0).then(|| format!("{} {fate}", count(text, "text cell"))),
        ];
        if numbers + text > 0 {
            summary.line("Missing", Vec::from_iter(phrases.into_iter().flatten()).join("; "));
        }
    }
}
