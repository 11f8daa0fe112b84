//! Rows with the answers that are right for them.

use anyhow::Result;
use widestreet::Targets;

use super::target::Target;
use crate::data::{Dataset, pick};
use crate::labels::Tally;

/// Some rows of a file, or all.
pub(super) struct Batch {
    pub data: Dataset,
    /// One of these is empty, or both for novelty detection.
    pub labels: Vec<i64>,
    pub values: Vec<f64>,
}

/// Shows some rows to a visitor, a batch at a time.
pub(super) type Pass<'a> = dyn FnMut(&mut dyn FnMut(&Batch) -> Result<()>) -> Result<()> + 'a;

impl Batch {
    /// Reads the target's cells as training read its own. Unknown labels count in `tally`.
    pub fn read(data: Dataset, like: &Target, tally: &mut Tally) -> Result<Self> {
        let (labels, values) = match like {
            Target::Classes(classes) => (classes.lookup.look_up(&data, tally)?, Vec::new()),
            Target::Values(_) => (Vec::new(), data.values()?),
            Target::None => Default::default(),
        };
        Ok(Self { data, labels, values })
    }

    /// Copies some `rows` of `data`, which has these `targets`.
    pub fn select(data: &Dataset, targets: Targets, rows: &[usize]) -> Self {
        let (labels, values) = match targets {
            Targets::Classes(labels) => (pick(labels, rows), Vec::new()),
            Targets::Values(values) => (Vec::new(), pick(values, rows)),
            Targets::None => Default::default(),
        };
        let weights = data.weights.as_deref().map(|all| pick(all, rows));
        let groups = data.groups.as_deref().map(|all| pick(all, rows));
        let data = data.with_rows(data.table.select_rows(rows), pick(&data.origin.lines, rows));
        Self { data: Dataset { weights, groups, ..data }, labels, values }
    }

    pub fn targets(&self) -> Targets<'_> {
        match (&self.labels[..], &self.values[..]) {
            ([], []) => Targets::None,
            ([], values) => Targets::Values(values),
            (labels, _) => Targets::Classes(labels),
        }
    }
}
