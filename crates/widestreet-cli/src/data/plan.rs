//! What each column of a file is for, and how a batch of its rows becomes a dataset.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::mem::take;

use anyhow::{Context, Result, anyhow};
use unicode_normalization::{UnicodeNormalization, is_nfc};
use widestreet::Table;
use widestreet::data::TextColumn;
use widestreet::pipeline::Schema;
use widestreet_io::table::{
    BadNumber, Batch, ColumnReader, DateOrder, Error, Quoted, Selection, Strays, parse_number,
    without_marks,
};

use super::batches::Skipped;
use super::columns::Columns;
use super::dataset::{Dataset, Origin};
use super::screen::{Feature, Screening};
use super::spellings::Spellings;
use super::times::read_times;
use super::totals::ends_with_totals;

/// Columns count from 0.
pub(super) struct Plan {
    pub columns: Columns,
    /// In the model's order.
    pub features: Vec<Feature>,
    /// What the table calls the features, if not what the file does.
    pub names: Names,
    pub target: Option<usize>,
    pub weight: Option<usize>,
    pub group: Option<usize>,
    pub time: Option<(usize, Option<DateOrder>)>,
    pub kept: Vec<usize>,
    pub blanks: Blanks,
    pub spellings: Spellings,
    /// Present in training, until the first batch has been screened.
    pub screening: Option<Screening>,
}

pub(super) enum Names {
    OfFile,
    OfModel(Vec<String>),
    None,
}

/// What becomes of rows without a target.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Blanks {
    Skipped,
    /// If no row has a target, all stay.
    SkippedUnlessAll,
    Kept,
}

impl Plan {
    pub fn new(columns: Columns, features: Vec<Feature>, target: Option<usize>) -> Self {
        let (weight, group, time, kept, spellings, screening) = Default::default();
        let (names, blanks) = (Names::OfFile, Blanks::Skipped);
        Self {
            columns,
            features,
            names,
            target,
            weight,
            group,
            time,
            kept,
            blanks,
            spellings,
            screening,
        }
    }

    pub fn selection(&self) -> Selection {
        let features = |is_text| self.features.iter().filter(move |it| it.is_text == is_text);
        let others = [self.target, self.weight, self.group, self.time.map(|time| time.0)];
        let mut text = Vec::from_iter(features(true).map(|feature| feature.column));
        text.extend(others.iter().flatten().chain(&self.kept));
        text.sort_unstable();
        text.dedup();
        Selection { numbers: features(false).map(|feature| feature.column).collect(), text }
    }

    /// Adds the flags that settle a word among a feature's numbers.
    pub fn advise(&self, error: Error) -> anyhow::Error {
        match error {
            Error::Number { column: Some(column), cause: BadNumber::Text(ref word), .. }
                if self.columns.name(column).as_ref() == Some(word) =>
            {
                anyhow!("{error}; if the header is repeated there, remove that line")
            }
            Error::Number { column: Some(_), cause: BadNumber::Text(ref word), .. }
                if word.len() <= 3 && !word.contains(char::is_alphanumeric) =>
            {
                anyhow!("{error}; if it stands for no value, use --missing {}", Quoted(word))
            }
            Error::Number { column: Some(column), cause: BadNumber::Text(ref word), .. }
                if self.screening.is_some() && Some(column) != self.target =>
            {
                let (label, word) = (self.columns.label(column), Quoted(word));
                anyhow!(
                    "{error}; correct it, or use --missing {word} if it stands for no value, \
                     --categorical {label} if the column holds a few codes, or --ignore {label}"
                )
            }
            Error::Number {
                column: Some(column),
                cause: BadNumber::Unit(_) | BadNumber::OtherUnit(_),
                ..
            } if self.screening.is_some() && Some(column) != self.target => {
                let label = self.columns.label(column);
                anyhow!(
                    "{error}; write the column as bare numbers in one unit, or use --categorical {label} \
                     if it holds a few codes, or --ignore {label}"
                )
            }
            error => error.into(),
        }
    }

    /// Nothing if all the batch's rows are skipped. It `is_whole` if the file has no other.
    pub fn assemble(
        &mut self,
        mut batch: Batch,
        (reader, file): (&ColumnReader, &str),
        is_whole: bool,
        skipped: &mut Skipped,
    ) -> Result<Option<Dataset>> {
        let text_columns = self.selection().text;
        let slot = |column: usize| text_columns.partition_point(|&other| other < column);
        let mut origin =
            Origin { file: file.to_owned(), has_lines: !reader.is_parquet(), ..Origin::default() };

        if is_whole && ends_with_totals(batch.matrix(), &batch.text) {
            origin.totals = batch.lines.last().copied();
            skipped.totals = origin.totals;
            batch.keep_rows(&Vec::from_iter(0..batch.lines.len() - 1));
        }
        let mut target = self.target;
        if let Some(column) = target.filter(|_| self.blanks != Blanks::Kept) {
            let place = |row| self.columns.place(reader, batch.lines[row], column);
            let rows = self.spellings.labelled_rows(&batch.text[slot(column)], place)?;
            if rows.is_empty() && self.blanks == Blanks::SkippedUnlessAll {
                target = None;
            } else if rows.len() < batch.lines.len() {
                skipped.without_target += batch.lines.len() - rows.len();
                batch.keep_rows(&rows);
            }
        }
        if batch.lines.is_empty() {
            return Ok(None);
        }
        origin.lines = batch.lines.clone();

        let cells = |column: usize| &batch.text[slot(column)];
        let interpret = |column, cells, strays| {
            reader.interpret(column, cells, &origin.lines, strays).map_err(|it| self.advise(it))
        };
        let plain = |column| interpret(column, cells(column).clone(), Strays::Kept);
        let weights =
            self.weight.map(|column| read_weights(&plain(column)?, &origin)).transpose()?;
        let groups = self.group.map(|column| read_groups(cells(column)));
        let times = self.time.map(|(column, order)| {
            read_times(&plain(column)?, order, &origin, &self.columns.label(column))
        });
        let times = times.transpose()?;
        let name =
            |column: usize| self.columns.name(column).unwrap_or(format!("column_{}", column + 1));
        let kept = self.kept.iter().map(|&column| (name(column), cells(column).clone())).collect();

        let mut take_cells = |column: usize| composed(take(&mut batch.text[slot(column)]));
        let labels = target.map(|column| match take_cells(column) {
            cells if self.spellings.has_literal_labels() => Ok(cells),
            cells => interpret(column, cells, Strays::Kept),
        });
        let labels = labels.transpose()?;
        let text = self.features.iter().enumerate().filter(|(_, feature)| feature.is_text);
        let text = text.map(|(position, feature)| {
            let cells = take_cells(feature.column);
            match feature.is_declared_text || self.screening.is_none() {
                true => Ok(self.spellings.categories(position, cells)),
                false => interpret(feature.column, cells, Strays::Refused),
            }
        });
        let text = text.collect::<Result<Vec<_>>>()?;
        let target = target.zip(labels).map(|(column, labels)| {
            self.spellings
                .unify(labels, |row| self.columns.place(reader, origin.lines[row], column))
        });
        let target = target.transpose()?;
        if let Some(screening) = self.screening.take() {
            screening.apply(&mut self.features, &self.columns, batch.matrix(), &text, is_whole)?;
        }

        let table = self.table(batch, text)?;
        origin.columns = self.used().map(|feature| feature.column).collect();
        let dataset = Dataset::new(table, target, self.schema(), origin);
        Ok(Some(Dataset { weights, groups, times, kept, ..dataset }))
    }

    fn used(&self) -> impl Iterator<Item = &Feature> {
        self.features.iter().filter(|feature| !feature.is_left_out)
    }

    /// Joins the batch's numbers with the `text` features, without those that are left out.
    fn table(&self, mut batch: Batch, text: Vec<TextColumn>) -> Result<Table> {
        let are_used = |is_text| {
            let features = self.features.iter().filter(move |it| it.is_text == is_text);
            features.map(|feature| !feature.is_left_out)
        };
        batch.keep_numbers(&Vec::from_iter(are_used(false)));
        let text = text.into_iter().zip(are_used(true)).filter_map(|(it, used)| used.then_some(it));
        let positions = self.used().enumerate().filter(|(_, it)| it.is_text).map(|(at, _)| at);
        let table = Table::new(batch.take_matrix(), positions.zip(text).collect())?;
        let names = match &self.names {
            Names::OfFile => self.feature_names(),
            Names::OfModel(names) => Some(names.clone()),
            Names::None => None,
        };
        Ok(match names {
            Some(names) => table.with_names(names)?,
            None => table,
        })
    }

    fn feature_names(&self) -> Option<Vec<String>> {
        self.used().map(|feature| self.columns.name(feature.column)).collect()
    }

    fn schema(&self) -> Schema {
        let is_known = self.columns.mark(self.used().map(|it| it.column).chain(self.target));
        Schema {
            feature_names: self.feature_names(),
            target_name: self.target.and_then(|column| self.columns.name(column)),
            target_column: self.target,
            other_columns: (0..self.columns.len()).filter(|&column| !is_known[column]).collect(),
            ..Schema::default()
        }
    }
}

/// Joins letters and their accents, which some systems store apart.
fn composed(cells: TextColumn) -> TextColumn {
    if cells.values().all(|cell| cell.is_ascii() || is_nfc(cell)) {
        return cells;
    }
    cells.map(|cell| Some(cell.nfc().collect::<String>()))
}

fn read_weights(cells: &TextColumn, origin: &Origin) -> Result<Vec<f64>> {
    let parse = |(row, cell): (usize, Option<&str>)| {
        let place = || format!("{}, weight", origin.row_name(row));
        parse_number(cell.unwrap_or_default()).with_context(place)
    };
    cells.iter().enumerate().map(parse).collect()
}

/// A hash of each row's group, which is thus the same in every batch. Rows whose group isn't known
/// may belong together, so they form one.
fn read_groups(cells: &TextColumn) -> Vec<usize> {
    let (cells, hasher) =
        (without_marks(composed(cells.clone())), BuildHasherDefault::<DefaultHasher>::new());
    let hashes = Vec::from_iter(cells.values().map(|name| hasher.hash_one(name) as usize));
    cells.codes().map(|code| code.map_or(0, |code| hashes[code])).collect()
}
