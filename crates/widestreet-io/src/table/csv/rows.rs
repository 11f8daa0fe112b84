//! Parsing a chunk of rows.

use widestreet::TextColumn;

use super::cursor::{Blank, Cursor};
use super::recent::{Recent, Spelling};
use crate::table::batch::{Batch, Role, Selection};
use crate::table::chunks::Chunk;
use crate::table::columns::Heading;
use crate::table::error::{BadNumber, Error, Result};
use crate::table::marks::is_missing;
use crate::table::number::{finite_number, truth_value};

/// What the first rows have shown of the syntax of all.
pub(super) struct Dialect {
    pub separator: u8,
    /// The line of the first row, which sets the number of columns.
    pub first_line: usize,
    /// For each column, whether it has numbers. Among those, `true` is a stray word.
    pub has_numbers: Vec<bool>,
    pub keeps_empty_rows: bool,
}

pub(super) struct Parser<'a> {
    dialect: &'a Dialect,
    heading: &'a Heading,
    selection: &'a Selection,
    roles: Vec<Role>,
}

/// The working space for one chunk.
struct Scratch {
    number: String,
    recent: Recent,
}

impl<'a> Parser<'a> {
    pub fn new(dialect: &'a Dialect, heading: &'a Heading, selection: &'a Selection) -> Self {
        Self { dialect, heading, selection, roles: selection.roles(heading.n_columns) }
    }

    pub fn parse(&self, chunk: &Chunk) -> Result<Batch> {
        let mut cursor = Cursor::new(&chunk.text, self.dialect.separator, chunk.first_line);
        let mut batch = Batch::new(self.selection);
        let mut scratch = Scratch { number: String::new(), recent: Recent::new(batch.text.len()) };
        while !cursor.is_at_end() {
            let line = cursor.line;
            match cursor.pass_blank_row()? {
                None => self.parse_row(&mut cursor, &mut batch, &mut scratch)?,
                Some(blank) if self.keeps(blank) => batch.push_empty_row(line),
                Some(_) => {}
            }
        }
        Ok(batch)
    }

    /// With one column, an empty cell is written as a blank line.
    fn keeps(&self, blank: Blank) -> bool {
        self.dialect.keeps_empty_rows && (blank == Blank::Cells || self.heading.n_columns == 1)
    }

    fn parse_row(
        &self,
        cursor: &mut Cursor,
        batch: &mut Batch,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let (start, line, mark) = (cursor.clone(), cursor.line, self.heading.notation.mark());
        let (numbers, text) = batch.push_row(line);
        for (column, role) in self.roles.iter().enumerate() {
            if column > 0 && !cursor.next_cell() {
                return self.check_length(start);
            }
            match (role.number, role.text) {
                (Some(slot), None) if let Some(value) = cursor.number(mark) => {
                    numbers[slot as usize] = value;
                }
                (Some(slot), text_slot) => {
                    let cell = cursor.cell()?;
                    text_slot.inspect(|&slot| push(&mut text[slot as usize], &cell));
                    let number = self.number(&cell, column, &mut scratch.number);
                    numbers[slot as usize] = number.or_else(|cause| {
                        // A cell too many or too few puts words under numbers.
                        self.check_length(start.clone())?;
                        Err(self.heading.bad_number(line, column, cause))
                    })?;
                }
                (None, Some(slot)) => {
                    self.text(cursor, slot, &mut text[slot as usize], &mut scratch.recent)?;
                }
                (None, None) => _ = cursor.cell()?,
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

    #[inline(always)]
    fn text(
        &self,
        cursor: &mut Cursor,
        slot: u32,
        cells: &mut TextColumn,
        recent: &mut Recent,
    ) -> Result<()> {
        let rest = cursor.rest();
        let short = Spelling::of(rest, self.dialect.separator, slot);
        if let Some((spelling, length)) = short
            && let Some((known, row)) = *recent.slot(&spelling)
            && known == spelling
        {
            cursor.pass(length);
            cells.push_copy(row);
            return Ok(());
        }
        push(cells, &cursor.cell()?);
        // A separator in quotes isn't the cell's end.
        if let Some((spelling, _)) = short.filter(|it| it.1 == rest.len() - cursor.rest().len()) {
            *recent.slot(&spelling) = Some((spelling, cells.len() - 1));
        }
        Ok(())
    }

    fn number(&self, cell: &str, column: usize, scratch: &mut String) -> Result<f64, BadNumber> {
        let notation = self.heading.notation;
        if let Some(value) = notation.takes_plain_numbers().then(|| finite_number(cell)).flatten() {
            return Ok(value);
        } else if is_missing(cell) || self.heading.marks.contains(cell) {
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
            Some(row) if row.cells.len() == 1 && expected > 1 => {
                Err(Error::LoneCell { line: row.line, text: row.cell(0).into(), first, expected })
            }
            Some(row) if row.cells.len() < expected || row.filled_len() > expected => {
                Err(Error::Ragged { line: row.line, found: row.cells.len(), first, expected })
            }
            _ => Ok(()),
        }
    }
}

fn push(cells: &mut TextColumn, cell: &str) {
    cells.push(Some(cell).filter(|cell| !cell.is_empty()));
}
