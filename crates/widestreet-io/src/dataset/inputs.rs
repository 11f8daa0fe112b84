//! What a model takes from a new file.

use widestreet::data::{Column, TextRole};
use widestreet::pipeline::Schema;
use widestreet::prepare::ColumnCode;
use widestreet::{Kernel, Pipeline};

use super::rows::FileRows;

/// How much the target of a new file is needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TargetNeed {
    /// It isn't read.
    Ignored,
    /// Rows without one are skipped, unless no row has one.
    Optional,
    /// Rows without one are skipped, and a file without its column is refused.
    Required,
}

/// What training has shown of one feature.
pub(super) enum Known<'a> {
    /// Their median, if that is known.
    Numbers(Option<f64>),
    Categories(Vec<&'a str>),
    /// Free text or dates.
    Text,
}

/// What a model takes from a new file: a `&Pipeline` converts to it. The training file shows this
/// too, so a test file can be read before there is a model.
pub struct Inputs<'a> {
    pub(super) schema: &'a Schema,
    n_features: usize,
    /// Empty if all are numbers of which nothing is known.
    features: Vec<Known<'a>>,
    /// Empty unless the model is known to be a classifier.
    pub(super) classes: Vec<String>,
    /// The training file's targets, where there is no model yet.
    targets: Vec<&'a str>,
    pub(super) is_precomputed: bool,
    /// Such a model knows its columns only up to its last support vector's.
    pub(super) is_imported: bool,
}

impl<'a> Inputs<'a> {
    /// Those of a model that will be trained on these `rows`.
    pub fn after_training(rows: &'a FileRows, is_precomputed: bool) -> Self {
        let data = &rows.dataset;
        let known = |position| match data.table.column(position) {
            Column::Numbers(_) => Known::Numbers(None),
            Column::Text(cells) if cells.role() != TextRole::Category => Known::Text,
            Column::Text(cells) => Known::Categories(cells.values().collect()),
        };
        let n_known = data.table.text().last().map_or(0, |(position, _)| position + 1);
        Self {
            schema: &data.schema,
            n_features: data.table.n_columns(),
            features: (0..n_known).map(known).collect(),
            classes: Vec::new(),
            targets: rows.target_cells.iter().flat_map(|cells| cells.values()).collect(),
            is_precomputed,
            is_imported: false,
        }
    }

    pub(super) fn n_features(&self) -> usize {
        self.n_features
    }

    pub(super) fn feature(&self, position: usize) -> &Known<'a> {
        self.features.get(position).unwrap_or(&Known::Numbers(None))
    }

    pub(super) fn labels(&self) -> impl Iterator<Item = &str> {
        self.classes.iter().map(String::as_str).chain(self.targets.iter().copied())
    }

    /// The categories of each feature that has any, with its position.
    pub(super) fn categories(&self) -> impl Iterator<Item = (usize, &[&str])> {
        self.features.iter().enumerate().filter_map(|(position, known)| match known {
            Known::Categories(names) => Some((position, &names[..])),
            Known::Numbers(_) | Known::Text => None,
        })
    }

    /// All labels and categories.
    pub(super) fn words(&self) -> impl Iterator<Item = &str> {
        self.labels().chain(self.categories().flat_map(|(_, names)| names).copied())
    }
}

impl<'a> From<&'a Pipeline> for Inputs<'a> {
    fn from(pipeline: &'a Pipeline) -> Self {
        let known = |code: &'a ColumnCode| match code {
            ColumnCode::Number { fill } => Known::Numbers(Some(*fill)),
            ColumnCode::Category { names, .. } => {
                Known::Categories(names.iter().map(String::as_str).collect())
            }
            ColumnCode::Text(_) | ColumnCode::Date(_) => Known::Text,
        };
        let labels = pipeline.model().labels().unwrap_or_default();
        Self {
            schema: pipeline.schema(),
            n_features: pipeline.n_features(),
            features: pipeline.encoding().iter().flat_map(|it| it.columns()).map(known).collect(),
            classes: labels.iter().map(|&label| pipeline.class_name(label)).collect(),
            targets: Vec::new(),
            is_precomputed: matches!(pipeline.model().kernel(), Kernel::Precomputed),
            is_imported: pipeline.model().report().objective.is_nan(),
        }
    }
}
