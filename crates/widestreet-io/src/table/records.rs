//! The rows of a CSV file, without blank ones and leading comments.

use std::borrow::Cow;

use super::error::{Error, Result};
use super::text::count_line_ends;

/// One row, and the line on which it starts.
#[derive(Clone, Debug, Default)]
pub(super) struct Record {
    cells: csv::StringRecord,
    pub line: usize,
}

impl Record {
    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// The number of cells up to the last that isn't empty.
    pub fn filled_len(&self) -> usize {
        self.cells.iter().rev().skip_while(|cell| cell.trim().is_empty()).count()
    }

    /// The cell as the file has it, but for quotes. Past the end of the row it is empty.
    #[inline]
    pub fn raw(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or_default()
    }

    /// The cell without its padding.
    pub fn cell(&self, column: usize) -> Cow<'_, str> {
        let (raw, cell) = (self.raw(column), self.raw(column).trim());
        // The parser takes a quote for text if a space comes before it.
        match cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(quoted) if !raw.starts_with('"') => quoted.trim().replace("\"\"", "\"").into(),
            _ => cell.into(),
        }
    }

    pub fn cells(&self) -> impl Iterator<Item = Cow<'_, str>> {
        (0..self.len()).map(|column| self.cell(column))
    }
}

pub(super) struct Records<'a> {
    text: &'a str,
    comment_lines: usize,
    reader: csv::Reader<&'a [u8]>,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, separator: u8) -> Self {
        // A first cell such as `#red` is data.
        let is_comment = |line: &&str| match line.strip_prefix('#') {
            Some(rest) => rest.starts_with([' ', '#']) || !rest.contains(char::from(separator)),
            None => line.trim().is_empty(),
        };
        let length = text.split_inclusive('\n').take_while(is_comment).map(str::len).sum();
        let (comments, text) = text.split_at(length);
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(separator).has_headers(false).flexible(true).buffer_capacity(1 << 16);
        let reader = builder.from_reader(text.as_bytes());
        Self { text, comment_lines: count_line_ends(comments), reader }
    }

    /// The text that hasn't been read, and the line on which it starts.
    pub fn rest(&self) -> (&'a str, usize) {
        let position = self.reader.position();
        (&self.text[position.byte() as usize..], self.comment_lines + position.line() as usize)
    }

    /// Reads the next row into `record`, unless there is none.
    pub fn read(&mut self, record: &mut Record) -> Result<bool> {
        loop {
            let start = self.reader.position().clone();
            if !self.reader.read_record(&mut record.cells).map_err(std::io::Error::from)? {
                return Ok(false);
            }
            let end = self.reader.position();
            let source = &self.text[start.byte() as usize..end.byte() as usize];
            let empty_lines = source.bytes().take_while(|&byte| byte == b'\n').count();
            let line = start.line() as usize + empty_lines;
            record.line = self.comment_lines + line;
            // The parser would let an open quote swallow the rows after it.
            let spans_lines = end.line() as usize > line + usize::from(source.ends_with('\n'));
            if spans_lines && source.matches('"').count() % 2 == 1 {
                return Err(Error::OpenQuote { line: record.line });
            }
            if record.cells.iter().any(|cell| !cell.trim().is_empty()) {
                return Ok(true);
            }
        }
    }
}
