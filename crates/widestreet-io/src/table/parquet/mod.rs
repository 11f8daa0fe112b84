//! Parquet files, read a page of each column at a time.

mod column;
mod copy;

use parquet::column::reader::ColumnReader;
use parquet::file::metadata::ParquetMetaData;
use parquet::file::reader::{ChunkReader, FileReader};
use parquet::file::serialized_reader::SerializedFileReader;
use widestreet::data::MissingMarks;

use self::column::{Meaning, Value};
use super::batch::{Batch, Role, Selection};
use super::chunks::Parsed;
use super::error::{Error, Quoted, Result, broken};
use super::heading::Heading;
use super::kind::Kind;
use super::limits::MAX_COLUMNS;
use super::number::Notation;
use super::options::Options;
use super::room::{Room, check_expansion};

pub(super) const MAGIC: &[u8] = b"PAR1";
/// So many cells are filled in column by column, since they fit the processor's cache.
const CELLS_AT_ONCE: usize = 1 << 16;

pub(super) struct Parquet {
    file: Box<dyn FileReader>,
    /// Where each column lies among the file's leaves, and what its values mean.
    columns: Vec<Option<(usize, Meaning)>>,
    next_group: usize,
    /// The selected columns of the row group under way.
    readers: Vec<(usize, Role, ColumnReader)>,
    rows_left_in_group: usize,
    n_rows_read: usize,
}

/// The columns that pandas says are the frame's index.
fn index_names(metadata: &ParquetMetaData) -> Option<Vec<String>> {
    let entries = metadata.file_metadata().key_value_metadata()?;
    let pandas = entries.iter().find(|entry| entry.key == "pandas")?.value.as_ref()?;
    let pandas: serde_json::Value = serde_json::from_str(pandas).ok()?;
    let names = pandas["index_columns"].as_array()?.iter().filter_map(|name| name.as_str());
    Some(names.map(str::to_owned).collect())
}

/// What the file says that it unpacks to. A cell is at least a byte, though a run of equal ones is
/// stored as one.
fn unpacked_size(metadata: &ParquetMetaData) -> u64 {
    let chunks = metadata.row_groups().iter().flat_map(|group| {
        group.columns().iter().map(|chunk| chunk.uncompressed_size().max(group.num_rows()))
    });
    chunks.fold(0, |sum, size| sum.saturating_add(size.unsigned_abs()))
}

impl Parquet {
    pub fn new(input: impl ChunkReader + 'static, options: &Options) -> Result<(Self, Heading)> {
        let packed = input.len();
        let file = Box::new(SerializedFileReader::new(input).map_err(broken)?);
        let schema = file.metadata().file_metadata().schema_descr();
        let fields = schema.root_schema().get_fields();
        if fields.len() > MAX_COLUMNS {
            return Err(Error::TooManyColumns);
        }
        check_expansion(packed, unpacked_size(file.metadata()))?;
        let mut columns = vec![None; fields.len()];
        for (leaf, descriptor) in schema.columns().iter().enumerate() {
            let column = schema.get_column_root_idx(leaf);
            if fields[column].is_primitive() && descriptor.max_rep_level() == 0 {
                columns[column] = Meaning::of(descriptor).map(|meaning| (leaf, meaning));
            }
        }
        // pandas stores the index last, but in CSV it comes first, and may have no name.
        let index = index_names(file.metadata()).unwrap_or_default();
        let is_expected =
            |name: &str| options.expected_names.into_iter().flatten().any(|it| it == name);
        let is_unnamed = |name: &str| name.starts_with("__index_level_") && !is_expected(name);
        let mut named = Vec::from_iter(fields.iter().map(|field| field.name()).zip(columns));
        named.sort_by_key(|&(name, _)| !is_unnamed(name) && !index.iter().any(|it| it == name));
        let shown = |name| if is_unnamed(name) { String::new() } else { name.trim().to_owned() };
        let (names, columns) =
            named.into_iter().map(|(name, column)| (shown(name), column)).unzip();
        let heading = Heading {
            n_columns: fields.len(),
            names: Some(names),
            notation: Notation::PLAIN,
            marks: MissingMarks::new(options.missing),
            row_noun: "row",
        };
        let (next_group, readers, rows_left_in_group, n_rows_read) = Default::default();
        Ok((Self { file, columns, next_group, readers, rows_left_in_group, n_rows_read }, heading))
    }

    pub fn kinds(&self) -> Vec<Kind> {
        let kind = |column: &Option<(_, Meaning)>| column.map_or(Kind::Other, |(_, m)| m.kind());
        self.columns.iter().map(kind).collect()
    }

    pub fn copy(&self, rows: &[usize]) -> Result<Vec<u8>> {
        copy::copy_rows(&*self.file, rows).map_err(broken)
    }

    /// A cell counts as eight bytes.
    pub fn read(
        &mut self,
        heading: &Heading,
        selection: &Selection,
        max_bytes: usize,
    ) -> Result<Option<Batch>> {
        let width = selection.numbers.len() + selection.text.len() + 1;
        let max_rows = (max_bytes / 8 / width).max(1);
        let groups = self.file.metadata().row_groups().iter();
        let n_rows =
            groups.fold(0usize, |sum, group| sum.saturating_add(group.num_rows() as usize));
        let mut room = Room::default();
        room.check(0, n_rows.min(max_rows).saturating_mul(8 * width))?;

        let mut batch = Batch::new(selection);
        while batch.n_rows() < max_rows && self.find_rows(heading, selection)? {
            let n_rows = self.rows_left_in_group.min(max_rows - batch.n_rows());
            self.read_rows(n_rows.min(CELLS_AT_ONCE.div_ceil(width)), heading, &mut batch)?;
            room.check(batch.n_bytes(), batch.n_bytes())?;
        }
        Ok((batch.n_rows() > 0).then_some(batch))
    }

    /// Moves on to a row group that has rows left, unless there is none.
    fn find_rows(&mut self, heading: &Heading, selection: &Selection) -> Result<bool> {
        while self.rows_left_in_group == 0 {
            if self.next_group == self.file.num_row_groups() {
                return Ok(false);
            }
            let group = self.file.get_row_group(self.next_group).map_err(broken)?;
            self.readers.clear();
            for (column, role) in selection.roles(self.columns.len()).into_iter().enumerate() {
                if role.number.or(role.text).is_none() {
                    continue;
                }
                let (leaf, _) = self.columns[column].ok_or_else(|| {
                    let name = heading.names.as_ref().map_or("", |names| &names[column]);
                    Error::Parquet(format!("column {} is neither numbers nor text", Quoted(name)))
                })?;
                self.readers.push((column, role, group.get_column_reader(leaf).map_err(broken)?));
            }
            self.rows_left_in_group = group.metadata().num_rows().try_into().map_err(broken)?;
            self.next_group += 1;
        }
        Ok(true)
    }

    fn read_rows(&mut self, n_rows: usize, heading: &Heading, batch: &mut Batch) -> Result<()> {
        let first = batch.n_rows();
        for row in 0..n_rows {
            batch.push_row(self.n_rows_read + row + 1);
        }
        let (width, mut scratch) = (batch.numbers.len() / batch.n_rows(), String::new());
        for (column, role, reader) in &mut self.readers {
            let (_, meaning) = self.columns[*column].expect("a reader's column has a meaning");
            let mut row = first;
            meaning.read(reader, n_rows, &mut |value: Value| {
                let is_mark = matches!(value, Value::Text(text) if heading.marks.contains(text));
                let value = if is_mark { Value::Missing } else { value };
                if let Some(slot) = role.number {
                    let bad = |cause| heading.bad_number(batch.lines[row], *column, cause);
                    batch.numbers[row * width + slot as usize] = value.number().map_err(bad)?;
                }
                if let Some(slot) = role.text {
                    batch.text[slot as usize].push(value.text(&mut scratch));
                }
                row += 1;
                Ok(())
            })?;
        }
        self.rows_left_in_group -= n_rows;
        self.n_rows_read += n_rows;
        Ok(())
    }
}
