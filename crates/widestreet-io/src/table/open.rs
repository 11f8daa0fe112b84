//! Opening a data file, and telling its format.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs::Encoding;
use widestreet::Table;

use super::chunks::{CHUNK_BYTES, read_more};
use super::columns::{Body, ColumnReader};
use super::csv::{Csv, comments_length, detect_separator};
use super::error::{Error, Result};
use super::libsvm::{LibsvmReader, is_libsvm};
use super::limits::MAX_ROW_BYTES;
use super::options::{Format, Options};
use super::parquet::{self, Parquet};
use super::room::Room;
use super::source::{Bytes, Text, count_line_ends, lines, read_piece};

/// The format is told from at least this many lines, unless they are very long.
const MIN_SAMPLE_LINES: usize = 30;

/// An open data file, of which only the start has been read.
pub enum DataFile {
    /// CSV or Parquet.
    Columns(ColumnReader),
    /// LIBSVM text.
    Libsvm(LibsvmReader),
}

impl DataFile {
    /// Opens the file at `path`.
    pub fn open(path: &Path, options: &Options) -> Result<Self> {
        let file = File::open(path)?;
        let bytes = Bytes::new(Box::new(file.try_clone()?))?;
        match is_parquet(&bytes) && !bytes.is_packed && file.metadata()?.is_file() {
            true => Self::parquet(file, options),
            false => Self::from_bytes(bytes, options),
        }
    }

    /// Opens a stream. Parquet has its index at the end, so it is first copied into memory.
    pub fn from_reader(input: impl Read + Send + 'static, options: &Options) -> Result<Self> {
        Self::from_bytes(Bytes::new(Box::new(input))?, options)
    }

    /// The reader of its columns, unless it is LIBSVM text.
    pub fn into_columns(self) -> Option<ColumnReader> {
        if let Self::Columns(reader) = self { Some(reader) } else { None }
    }

    fn from_bytes(bytes: Bytes, options: &Options) -> Result<Self> {
        if is_parquet(&bytes) {
            return Self::parquet(bytes::Bytes::from(read_bytes(bytes.input)?), options);
        }
        let mut text = match options.encoding {
            Some(_) => Text::new(bytes, options.encoding),
            None => Text::utf8_or(bytes, options.trained_encoding()),
        };
        skip_lines(&mut text, options.skip_lines)?;
        while !text.is_complete && is_too_short(&text.buffer) {
            read_more(&mut text)?;
        }
        let separator = match options.format {
            Some(Format::Csv { separator }) => separator,
            None if !is_libsvm(&text.buffer) => detect_separator(&text),
            _ => return Ok(Self::Libsvm(LibsvmReader::new(text))),
        };
        let (csv, heading) = Csv::new(text, separator, options)?;
        Ok(Self::Columns(ColumnReader { heading, body: Body::Csv(Box::new(csv)) }))
    }

    fn parquet(
        input: impl ::parquet::file::reader::ChunkReader + 'static,
        options: &Options,
    ) -> Result<Self> {
        let (parquet, heading) = Parquet::new(input, options)?;
        Ok(Self::Columns(ColumnReader { heading, body: Body::Parquet(parquet) }))
    }
}

/// Reads a whole file: every column that has a name, or the features of LIBSVM text. Those count
/// from index 1, unless there is an index 0.
pub fn read_table(path: &Path, options: &Options) -> Result<Table> {
    match DataFile::open(path, options)? {
        DataFile::Columns(reader) => reader.into_table(),
        DataFile::Libsvm(mut reader) => {
            let rows = reader.read(usize::MAX)?.ok_or(Error::NoRows)?;
            let (lowest, highest) = rows.indices().map_or((1, 0), |all| all.into_inner());
            Ok(rows.into_matrix(lowest.min(1)..highest + 1).into())
        }
    }
}

/// All the bytes of `input` as they are, unless they outgrow the memory.
pub fn read_bytes(mut input: impl Read) -> Result<Vec<u8>> {
    const PIECE_BYTES: u64 = 1 << 24;
    let (mut all, mut room) = (Vec::new(), Room::default());
    while read_piece(&mut input, PIECE_BYTES, &mut all)? > 0 {
        room.check_growth(all.len() + PIECE_BYTES as usize)?;
    }
    all.shrink_to_fit();
    Ok(all)
}

/// All the text of a file, unpacked and decoded, unless it is Parquet.
pub fn read_text(
    input: impl Read + Send + 'static,
    encoding: Option<&'static Encoding>,
) -> Result<Option<String>> {
    let bytes = Bytes::new(Box::new(input))?;
    if is_parquet(&bytes) {
        return Ok(None);
    }
    let (mut text, mut room) = (Text::new(bytes, encoding), Room::default());
    while !text.is_complete {
        // The decoder touches all spare capacity, so small pieces would take quadratic time.
        text.read(text.buffer.len().max(CHUNK_BYTES))?;
        room.check(text.buffer.len(), 3 * text.buffer.len())?;
    }
    Ok(Some(text.buffer))
}

/// A header may start with `PAR1` too, but no control character follows it there.
fn is_parquet(bytes: &Bytes) -> bool {
    let is_binary = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
    bytes.start.strip_prefix(parquet::MAGIC).is_some_and(|rest| rest.iter().any(is_binary))
}

/// Notes and blank lines at the start show nothing.
fn is_too_short(text: &str) -> bool {
    let sample = &text[comments_length(text, None)..];
    match count_line_ends(sample) {
        0 => true,
        n_lines if sample.len() < CHUNK_BYTES / 2 || n_lines < MIN_SAMPLE_LINES => {
            sample.len() < MAX_ROW_BYTES / 16
        }
        _ => false,
    }
}

fn skip_lines(text: &mut Text, n_lines: usize) -> Result<()> {
    while text.line <= n_lines && !(text.is_complete && text.buffer.is_empty()) {
        if !text.is_complete {
            read_more(text)?;
        }
        let is_whole = |end: usize| text.is_complete || end < text.buffer.len();
        let ends = lines(&text.buffer).scan(0, |end, line| {
            *end += line.len();
            Some(*end)
        });
        let length = ends.take(n_lines + 1 - text.line).take_while(|&end| is_whole(end)).last();
        text.take(length.unwrap_or(0));
    }
    Ok(())
}
