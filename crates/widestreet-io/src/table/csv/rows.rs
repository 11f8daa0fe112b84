//! Parsing a chunk of rows.

use super::cursor::Cursor;
use crate::table::batch::{Batch, Role, Selection};
use crate::table::chunks::Chunk;
use crate::table::columns::Heading;
use crate::table::error::{BadNumber, Error, Result};
use crate::table::number::{finite_number, is_missing, truth_value};

/// What the first rows have shown of the syntax of all.
pub(super) struct Dialect {
    pub separator: u8,
    /// The line of the first row, which sets the number of columns.
    pub first_line: usize,
    /// For each column, whether it has numbers. Among those, `true` is a stray word.
    pub has_numbers: Vec<bool>,
}

pub(super) struct Parser<'a> {
    dialect: &'a Dialect,
    heading: &'a Heading,
    selection: &'a Selection,
    roles: Vec<Role>,
}

impl<'a> Parser<'a> {
    pub fn new(dialect: &'a Dialect, heading: &'a Heading, selection: &'a Selection) -> Self {
        Self { dialect, heading, selection, roles: selection.roles(heading.n_columns) }
    }

    pub fn parse(&self, chunk: &Chunk) -> Result<Batch> {
        let mut cursor = Cursor::new(&chunk.text, self.dialect.separator, chunk.first_line);
        let (mut batch, mut scratch) = (Batch::new(self.selection), String::new());
        while cursor.find_row()? {
            self.parse_row(&mut cursor, &mut batch, &mut scratch)?;
        }
        batch.n_empty_rows = cursor.n_empty_rows;
        Ok(batch)
    }

    fn parse_row(
        &self,
        cursor: &mut Cursor,
        batch: &mut Batch,
        scratch: &mut String,
    ) -> Result<()> {
        let (start, line) = (cursor.clone(), cursor.line);
        let is_plain = self.heading.notation.takes_plain_numbers();
        let (numbers, text) = batch.push_row(line);
        for (column, role) in self.roles.iter().enumerate() {
            if column > 0 && !cursor.next_cell() {
                return self.check_length(start);
            }
            if let (Some(slot), None, true) = (role.number, role.text, is_plain)
                && let Some(value) = cursor.number()
            {
                numbers[slot as usize] = value;
                continue;
            }
            let cell = cursor.cell()?;
            if let Some(slot) = role.text {
                text[slot as usize].push(Some(&*cell).filter(|cell| !cell.is_empty()));
            }
            if let Some(slot) = role.number {
                numbers[slot as usize] = self.number(&cell, column, scratch).or_else(|cause| {
                    // A cell too many or too few puts words under numbers.
                    self.check_length(start.clone())?;
                    Err(self.heading.bad_number(line, column, cause))
                })?;
            }
        }
        while cursor.next_cell() {
            if !cursor.cell()?.is_empty() {
                return self.check_length(start);
            }
        }
        cursor.next_row();
        Ok(())
    }

    fn number(&self, cell: &str, column: usize, scratch: &mut String) -> Result<f64, BadNumber> {
        let notation = self.heading.notation;
        if let Some(value) = notation.takes_plain_numbers().then(|| finite_number(cell)).flatten() {
            return Ok(value);
        } else if is_missing(cell) {
            return Ok(f64::NAN);
        }
        let flag = truth_value(cell).filter(|_| !self.dialect.has_numbers[column]);
        flag.map_or_else(|| notation.read(cell, scratch), Ok)
    }

    /// Refuses the row at `start` if it has too few cells, or too many that are filled.
    #[cold]
    fn check_length(&self, mut start: Cursor) -> Result<()> {
        let (first, expected) = (self.dialect.first_line, self.heading.n_columns);
        match start.record()? {
            Some(row) if row.cells.len() < expected || row.filled_len() > expected => {
                Err(Error::Ragged { line: row.line, found: row.cells.len(), first, expected })
            }
            _ => Ok(()),
        }
    }
}
