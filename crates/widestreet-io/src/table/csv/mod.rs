//! Tables of separated cells. The first rows show how all are written.

mod cursor;
mod layout;
mod recent;
mod rows;

use std::collections::{HashMap, HashSet};

use widestreet::TextColumn;

pub(super) use self::cursor::last_row_end;
use self::cursor::{Cursor, Record};
use self::rows::{Dialect, Parser};
use super::Options;
use super::batch::{Batch, Selection};
use super::chunks::{Chunks, read_more};
use super::columns::Heading;
use super::error::{Error, Result};
use super::kind::Kind;
use super::marks::{Marks, is_missing};
use super::number::{Decimal, Notation, finite_number, is_number};
use super::source::{Text, lines};

/// In a tie the first wins, since commas also occur inside the cells of the others.
const SEPARATORS: [u8; 4] = [b'\t', b';', b',', b'|'];
const SEPARATOR_SAMPLE_ROWS: usize = 30;
const SAMPLE_ROWS: usize = 200;
/// How many chunks are searched for a cell of a column that starts empty.
const MAX_CHUNKS_AHEAD: usize = 1024;

pub(super) struct Csv {
    chunks: Chunks,
    dialect: Dialect,
    /// What the first rows show of each column.
    kinds: Vec<Option<Kind>>,
}

impl Csv {
    /// Reads up to the first row of data.
    pub fn new(mut text: Text, separator: u8, options: &Options) -> Result<(Self, Heading)> {
        text.take(comments_length(&text.buffer, Some(separator)));
        // The first row may have line ends in quotes.
        while !text.is_complete && whole_rows(&text, separator).is_empty() {
            read_more(&mut text)?;
        }
        let mut cursor = Cursor::new(whole_rows(&text, separator), separator, text.line);
        let records = std::iter::from_fn(|| cursor.record().transpose());
        let mut sample = records.take(SAMPLE_ROWS).collect::<Result<Vec<_>>>()?;
        let marks = Marks::new(options.missing);
        let cells = sample.iter_mut().flat_map(|row| &mut row.cells);
        cells.filter(|cell| marks.contains(cell)).for_each(|cell| *cell = "NA".into());
        let n_titles = layout::count_titles(&sample);
        let rows = &sample[n_titles..];
        let (first, below) = rows.split_first().ok_or(Error::NoRows)?;
        let has_header = match options.header {
            Some(has_header) => has_header,
            None => has_names(first, options.expected_names) || layout::is_header(first, below)?,
        };
        let data = if has_header { below } else { rows };

        // Separators at the end of every line make no columns.
        let filled_len = rows.iter().map(Record::filled_len).max().unwrap_or(0);
        let n_columns = filled_len.max(options.min_columns).min(first.cells.len());
        let kinds = Vec::from_iter((0..n_columns).map(|column| sample_kind(data, column)));
        let decimal = options.decimal.or_else(|| vote_on_decimal(data, &kinds));
        let names = first.cells[..n_columns].iter().map(|name| name.to_string());
        let heading = Heading {
            n_columns,
            names: has_header.then(|| names.collect()),
            notation: Notation { decimal, trusts_point: separator != b';' },
            marks,
            row_noun: "line",
        };
        let has_numbers = |column| data.iter().any(|row| is_number(row.cell(column)));
        let has_numbers = (0..n_columns).map(has_numbers).collect();
        let keeps_empty_rows = options.keeps_empty_rows;
        let dialect = Dialect { separator, first_line: first.line, has_numbers, keeps_empty_rows };

        // Without a header or titles, the data may start with empty rows.
        let start = if n_titles > 0 { first.span.start } else { 0 };
        text.take(if has_header { first.span.end } else { start });
        Ok((Self { chunks: Chunks::new(text, Some(separator)), dialect, kinds }, heading))
    }

    /// Looks further ahead for the columns that start empty.
    pub fn kinds(&mut self, heading: &Heading) -> Result<Vec<Kind>> {
        for position in 0..MAX_CHUNKS_AHEAD {
            let open = (0..self.kinds.len()).filter(|&column| self.kinds[column].is_none());
            let selection = Selection { numbers: Vec::new(), text: open.collect() };
            let chunk = (!selection.text.is_empty()).then(|| self.chunks.peek(position));
            let Some(chunk) = chunk.flatten() else { break };
            let mut batch = Parser::new(&self.dialect, heading, &selection).parse(chunk)?;
            heading.marks.clear(&mut batch);
            for (&column, cells) in selection.text.iter().zip(&batch.text) {
                self.kinds[column] = Kind::of(cells);
                self.dialect.has_numbers[column] = cells.values().any(is_number);
            }
        }
        Ok(self.kinds.iter().map(|kind| kind.unwrap_or(Kind::Numbers)).collect())
    }

    pub fn read(
        &mut self,
        heading: &Heading,
        selection: &Selection,
        max_bytes: usize,
    ) -> Result<Option<Batch>> {
        let parser = Parser::new(&self.dialect, heading, selection);
        self.chunks.parse(max_bytes, |chunk| parser.parse(chunk))
    }
}

/// The separator that splits the most rows into the same number of cells, other than one.
pub(super) fn detect_separator(text: &Text) -> u8 {
    let rows_that_agree = |&separator: &u8| {
        let start = &text.buffer[comments_length(&text.buffer, Some(separator))..];
        let mut cursor = Cursor::new(start, separator, 1);
        let mut rows_of_width = HashMap::<usize, usize>::new();
        for _ in 0..SEPARATOR_SAMPLE_ROWS {
            let width = match cursor.record() {
                Ok(Some(record)) => record.cells.len(),
                Err(Error::TooManyColumns) => return usize::MAX,
                _ => break,
            };
            *rows_of_width.entry(width).or_default() += usize::from(width > 1);
        }
        rows_of_width.into_values().max().unwrap_or(0)
    };
    let present = SEPARATORS.into_iter().filter(|&byte| text.buffer.contains(char::from(byte)));
    match Vec::from_iter(present)[..] {
        [only] => only,
        ref present => present.iter().copied().rev().max_by_key(rows_that_agree).unwrap_or(b','),
    }
}

/// The length of the comments and blank lines at the start. A first cell such as `#red` is data, and
/// so may any such line be while the separator is unknown.
pub(super) fn comments_length(text: &str, separator: Option<u8>) -> usize {
    let is_comment = |line: &&str| match line.strip_prefix('#') {
        Some(rest) if rest.starts_with([' ', '#', '\n', '\r']) => true,
        Some(rest) => separator.is_some_and(|separator| !rest.contains(char::from(separator))),
        None => line.trim().is_empty(),
    };
    lines(text).take_while(is_comment).map(str::len).sum()
}

/// The start of the text, up to the end of a row.
fn whole_rows(text: &Text, separator: u8) -> &str {
    if text.is_complete {
        return &text.buffer;
    }
    let end = last_row_end(text.buffer.trim_end_matches('\r').as_bytes(), separator);
    &text.buffer[..end.map_or(0, |end| end + 1)]
}

fn has_names(row: &Record, names: Option<&[String]>) -> bool {
    names.is_some_and(|names| {
        let cells: HashSet<&str> = row.cells.iter().map(|cell| &**cell).collect();
        names.iter().all(|name| cells.contains(name.trim()))
    })
}

fn sample_kind(rows: &[Record], column: usize) -> Option<Kind> {
    let cells = rows.iter().map(|row| row.cell(column));
    let mut filled = cells.clone().filter(|cell| !is_missing(cell)).peekable();
    filled.peek()?;
    match filled.all(|cell| finite_number(cell).is_some()) {
        true => Some(Kind::Numbers),
        false => Kind::of(&TextColumn::from_iter(cells)),
    }
}

/// The decimal mark that most numbers show, of the first few that can be read only one way.
fn vote_on_decimal(rows: &[Record], kinds: &[Option<Kind>]) -> Option<Decimal> {
    const VOTES: usize = 101;
    let mut scratch = String::new();
    let cells = rows.iter().flat_map(|row| row.cells.iter().zip(kinds));
    let has_mark = |cell: &str| cell.bytes().any(|byte| byte == b'.' || byte == b',');
    let numbers = cells.filter(|&(cell, &kind)| kind == Some(Kind::Numbers) && has_mark(cell));
    let votes = numbers.filter_map(|(cell, _)| Decimal::shown_by(cell, &mut scratch)).take(VOTES);
    let lead = votes.map(|mark| if mark == Decimal::Point { 1 } else { -1 }).reduce(|a, b| a + b);
    lead.map(|lead| if lead >= 0 { Decimal::Point } else { Decimal::Comma })
}
