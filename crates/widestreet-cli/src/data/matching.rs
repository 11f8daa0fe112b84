//! Reading a new file as the model's training file was read.

use anyhow::{Result, bail, ensure};
use widestreet::{Kernel, Pipeline, Schema};
use widestreet_io::table::{Csv, DataFile, Libsvm, Quoted};

use super::columns::Columns;
use super::outside::kernel_of;
use super::{DataArgs, Dataset, Outside};
use crate::console::{count, list, warn};

/// How much a command needs the target.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Optional,
    Required,
}

/// The columns of the features, in the model's order, and that of the target.
type Layout = (Vec<usize>, Option<usize>);

impl DataArgs {
    pub fn read_for(&self, pipeline: &Pipeline, need: Target) -> Result<Dataset> {
        self.read(|file| match file {
            DataFile::Csv(csv) => self.matching_csv(&csv, pipeline, need),
            DataFile::Libsvm(libsvm) => self.matching_libsvm(&libsvm, pipeline),
        })
    }

    fn matching_csv(&self, csv: &Csv, pipeline: &Pipeline, need: Target) -> Result<Dataset> {
        let trained = pipeline.schema();
        let has_header = self.has_header(csv, trained.feature_names.as_deref())?;
        let columns = Columns::new(csv, has_header);
        let chosen =
            self.target.as_ref().map(|choice| columns.chosen("--target", choice)).transpose()?;
        let (features, target) = match &trained.feature_names {
            Some(names) if has_header => by_name(&columns, names, trained, chosen, need)?,
            _ => by_position(&columns, pipeline, chosen)?,
        };
        if target.is_none() && need == Target::Required {
            let name = trained.target_name.as_deref().map(|name| format!(" {}", Quoted(name)));
            bail!("it has no target column{}; name one with --target", name.unwrap_or_default());
        }
        let schema = Schema {
            feature_names: features.iter().map(|&column| columns.name(column)).collect(),
            target_name: target.and_then(|column| columns.name(column)),
            ..Schema::default()
        };
        Ok(Dataset::new(self, csv.read(has_header, &features, target.as_slice())?, schema))
    }

    fn matching_libsvm(&self, libsvm: &Libsvm, pipeline: &Pipeline) -> Result<Dataset> {
        let (lowest, highest) = libsvm.indices().map_or((1, 0), |indices| indices.into_inner());
        let (n_features, kernel) = (pipeline.n_features(), kernel_of(pipeline.model()));
        let is_precomputed = matches!(kernel, Kernel::Precomputed);
        // A precomputed kernel's index 0 may hold serial numbers, so the highest index decides.
        let shown = match (lowest, highest) {
            _ if highest == n_features && (is_precomputed || lowest > 0) => Some(1),
            (0, _) => Some(0),
            _ if highest > n_features || highest == 0 => Some(1),
            _ => None,
        };
        let given = self.first_index.map(usize::from).or(pipeline.schema().first_index);
        let Some(first) = given.or(shown) else {
            bail!(
                "its indices, {lowest} to {highest}, could count the model's {n_features} features \
                 from 0 or from 1; say which with --first-index"
            );
        };
        let indices = first..first.saturating_add(n_features);

        let schema = Schema { first_index: Some(first), ..Schema::default() };
        let mut dataset = Dataset::new(self, libsvm.read(indices.clone()), schema);
        if dataset.target.as_ref().is_some_and(|labels| labels.iter().all(str::is_empty)) {
            dataset.target = None;
        }
        if is_precomputed {
            let rows = count(n_features, "row");
            ensure!(
                highest < indices.end,
                "it has index {highest}, but the model was trained on {rows}"
            );
        } else if lowest < indices.start || highest >= indices.end {
            let outside = Outside::measure(libsvm, &indices, kernel);
            warn(format!(
                "{} has {} outside the model's indices, {first} to {}",
                self.path.display(),
                count(outside.n_values, "value"),
                indices.end - 1
            ));
            dataset.outside = Some(outside);
        }
        Ok(dataset)
    }
}

fn by_name(
    columns: &Columns,
    names: &[String],
    trained: &Schema,
    chosen: Option<usize>,
    need: Target,
) -> Result<Layout> {
    let found = names.iter().map(|name| columns.named(name)).collect::<Result<Vec<_>>>()?;
    let Some(features) = found.iter().copied().collect::<Option<Vec<usize>>>() else {
        let missing = names.iter().zip(found).filter(|(_, found)| found.is_none());
        bail!(
            "the model needs columns that it lacks: {}; it has {}",
            list(missing.map(|(name, _)| name)),
            list(columns.names().unwrap_or_default())
        );
    };
    let target = match (chosen, &trained.target_name) {
        (Some(column), _) => {
            ensure!(!features.contains(&column), "--target names one of the model's features");
            Some(column)
        }
        (None, Some(name)) => columns.named(name)?,
        // A model from Python doesn't know its target's name.
        (None, None) if need == Target::Required => Some(columns.others(&features))
            .filter(|others| others.len() == 1)
            .map(|others| others[0]),
        (None, None) => None,
    };
    Ok((features, target))
}

fn by_position(columns: &Columns, pipeline: &Pipeline, chosen: Option<usize>) -> Result<Layout> {
    let (trained, n_features) = (pipeline.schema(), pipeline.n_features());
    let mut present = columns.others(chosen.as_slice());
    if present.len() == n_features {
        return Ok((present, chosen));
    }
    let skipped: Vec<usize> =
        trained.target_column.iter().chain(&trained.other_columns).copied().collect();
    let full_width = n_features.saturating_add(skipped.len().max(1));
    present.extend(chosen);
    present.sort_unstable();
    if present.len() == full_width {
        let skipped = if skipped.is_empty() { vec![n_features] } else { skipped };
        let at = |position: usize| present.get(position).copied();
        let target = if trained.other_columns.is_empty() {
            at(skipped[0])
        } else {
            trained.target_column.and_then(at)
        };
        let kept = (0..full_width).filter(|position| !skipped.contains(position));
        let features: Vec<usize> = kept.filter_map(at).collect();
        if features.len() == n_features && chosen.is_none_or(|column| !features.contains(&column)) {
            return Ok((features, chosen.or(target)));
        }
    }
    bail!(
        "it has {}, but the model takes {}: alone, or in {full_width} columns as in training",
        count(columns.len(), "column"),
        count(n_features, "feature")
    )
}
