//! Reading a new file as the model's training file was read.

use anyhow::{Result, bail, ensure};
use widestreet::pipeline::Schema;
use widestreet_io::table::{ColumnReader, DataFile, Quoted};

use super::batches::{Batches, Source};
use super::columns::Columns;
use super::inputs::{Inputs, Known, Target};
use super::plan::{Blanks, Names, Plan};
use super::screen::Feature;
use super::shift::find_shift;
use super::sparse::SparsePlan;
use super::spellings::Spellings;
use super::{DataArgs, Dataset};
use crate::console::{count, list};

/// The columns of the features, in the model's order, and that of the target.
type Layout = (Vec<usize>, Option<usize>);

impl DataArgs {
    pub fn read_for<'m>(&self, model: impl Into<Inputs<'m>>, need: Target) -> Result<Dataset> {
        self.batches_for(model, need, &[])?.whole()
    }

    /// Each batch also has the columns that are named in `keep`.
    pub fn batches_for<'m>(
        &self,
        model: impl Into<Inputs<'m>>,
        need: Target,
        keep: &[String],
    ) -> Result<Batches<'_>> {
        let inputs: &Inputs = &model.into();
        let file = self.open_for(inputs, need);
        let source = file.and_then(|file| match file {
            DataFile::Columns(mut reader) => {
                let mut plan = self.matching_plan(&mut reader, inputs, need)?;
                plan.kept = plan.columns.listed("--keep", keep)?;
                Ok(Source::Columns(Box::new((reader, plan))))
            }
            DataFile::Libsvm(reader) => {
                ensure!(keep.is_empty(), "it is LIBSVM text, which has no columns for --keep");
                Ok(Source::Libsvm(reader, SparsePlan::for_model(self, inputs)))
            }
        });
        Batches::new(self, source)
    }

    fn matching_plan(
        &self,
        reader: &mut ColumnReader,
        inputs: &Inputs,
        need: Target,
    ) -> Result<Plan> {
        let (trained, columns) = (inputs.schema, Columns::new(reader));
        let chosen = columns.optional("--target", self.target.as_ref())?;
        let names = trained.feature_names.as_ref().filter(|_| columns.names().is_some());
        let (features, target) = match names {
            Some(names) => by_name(&columns, names, trained, chosen, need)?,
            None => {
                let (features, target) = by_position(&columns, inputs, chosen)?;
                let guessed = target.filter(|_| chosen.is_none());
                if let Some(target) = guessed
                    && let Some(sign) = find_shift(&reader.preview()?, inputs, &features, target)
                {
                    bail!(
                        "its columns are matched by position, but don't seem to stand as in training: \
                         {sign}; add a header, remove an extra column, or insist with --target {}",
                        target + 1
                    );
                }
                (features, target)
            }
        };
        if target.is_none() && need == Target::Required {
            let name = trained.target_name.as_deref().map(|name| format!(" {}", Quoted(name)));
            bail!("it has no target column{}; name one with --target", name.unwrap_or_default());
        }
        let feature = |(position, column)| {
            let is_text = !matches!(inputs.feature(position), Known::Numbers(_));
            Feature {
                column,
                is_text,
                is_declared_text: is_text,
                is_screened: false,
                is_left_out: false,
            }
        };
        let features = features.into_iter().enumerate().map(feature).collect();
        Ok(Plan {
            spellings: Spellings::of_model(inputs),
            names: names.cloned().map_or(Names::None, Names::OfModel),
            blanks: if need == Target::Optional {
                Blanks::SkippedUnlessAll
            } else {
                Blanks::Skipped
            },
            ..Plan::new(columns, features, target.filter(|_| need != Target::Ignored))
        })
    }
}

fn by_name(
    columns: &Columns,
    names: &[String],
    trained: &Schema,
    chosen: Option<usize>,
    need: Target,
) -> Result<Layout> {
    let mut found = names.iter().map(|name| columns.named(name)).collect::<Result<Vec<_>>>()?;
    // Where two names match one column, only the very same name counts.
    let mut n_claims = vec![0; columns.len()];
    found.iter().flatten().for_each(|&column| n_claims[column] += 1);
    for (found, name) in found.iter_mut().zip(names) {
        *found = found.filter(|&at| n_claims[at] == 1 || columns.name(at).as_ref() == Some(name));
    }
    let Some(features) = found.iter().copied().collect::<Option<Vec<usize>>>() else {
        let missing = names.iter().zip(found).filter(|(_, found)| found.is_none());
        bail!(
            "the model needs columns that it lacks: {}; it has {}",
            list(missing.map(|(name, _)| name)),
            list(columns.names().unwrap_or_default())
        );
    };
    ensure!(n_distinct(&features) == features.len(), "the model has two columns of one name");
    let target = match (chosen, &trained.target_name) {
        (Some(column), _) => {
            ensure!(!features.contains(&column), "--target names one of the model's features");
            Some(column)
        }
        (None, Some(name)) if need != Target::Ignored => {
            columns.named(name)?.filter(|column| !features.contains(column))
        }
        // A model from Python doesn't know its target's name.
        (None, None) if need == Target::Required => Some(columns.others(features.clone()))
            .filter(|others| others.len() == 1)
            .map(|others| others[0]),
        (None, _) => None,
    };
    Ok((features, target))
}

fn n_distinct(columns: &[usize]) -> usize {
    std::collections::HashSet::<_>::from_iter(columns).len()
}

/// The file has the features alone, or the columns of the training file with or without its target.
fn by_position(columns: &Columns, inputs: &Inputs, chosen: Option<usize>) -> Result<Layout> {
    let (trained, n_features) = (inputs.schema, inputs.n_features());
    let others = &trained.other_columns;
    let mut present = columns.others(chosen);
    if present.len() == n_features {
        return Ok((present, chosen));
    }
    // Of a model that knows no other column, an extra last one is the target.
    let target_position = trained.target_column.or(others.is_empty().then_some(n_features));
    let full_width =
        n_features.saturating_add(others.len() + usize::from(target_position.is_some()));
    if present.len() + usize::from(chosen.is_some()) == full_width {
        present.extend(chosen);
        present.sort_unstable();
    }
    let mut slots = Vec::from_iter(present.into_iter().map(Some));
    if let Some(position) =
        target_position.filter(|&at| slots.len() + 1 == full_width && at < full_width)
    {
        slots.insert(position, None);
    }
    if slots.len() == full_width {
        let mut take = |position: usize| slots.get_mut(position).and_then(Option::take);
        let target = target_position.and_then(&mut take);
        others.iter().for_each(|&position| _ = take(position));
        let features = Vec::from_iter(slots.into_iter().flatten());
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
