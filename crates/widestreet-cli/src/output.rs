//! Files of rows that a command writes.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use widestreet_io::table::parse_number;

use crate::console;

/// Refuses an `output` that is one of the `inputs`.
pub fn check_apart<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    for input in inputs {
        let is_same = is_same_file(output, input);
        ensure!(!is_same, "writing {} would replace {}", output.display(), input.display());
    }
    Ok(())
}

/// Only regular files are compared, since opening a pipe could wait for ever.
pub fn is_same_file(path: &Path, other: &Path) -> bool {
    path.is_file() && other.is_file() && same_file::is_same_file(path, other).unwrap_or(false)
}

/// Lets `fill` write to standard output, or to a file that replaces `path` once all has gone well.
pub fn write(path: Option<&Path>, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut failure = None;
    let fill = |output: &mut dyn Write| {
        // A bare I/O error comes from the output. Any other goes round the writer's own message.
        fill(output).map_err(|error| match error.chain().len() == 1 && error.is::<io::Error>() {
            true => error.downcast().expect("it is one"),
            false => {
                failure = Some(error);
                io::ErrorKind::Other.into()
            }
        })
    };
    let outcome = match path {
        Some(path) => widestreet_io::replace(path, fill)
            .with_context(|| format!("can't write {}", path.display())),
        None => console::print(fill),
    };
    failure.map_or(outcome, Err)
}

/// Writes CSV whose cells a spreadsheet won't run as formulas.
pub struct CsvWriter<'a>(csv::Writer<&'a mut dyn Write>);

impl<'a> CsvWriter<'a> {
    pub fn new(output: &'a mut dyn Write) -> Self {
        Self(csv::Writer::from_writer(output))
    }

    pub fn cell(&mut self, cell: &str) -> io::Result<()> {
        let is_number =
            || parse_number(cell).is_ok() || parse_number(&cell.replace(',', ".")).is_ok();
        match cell.trim_start().starts_with(['=', '+', '-', '@']) && !is_number() {
            true => self.0.write_field(format!("'{cell}")),
            false => self.0.write_field(cell),
        }
        .map_err(io_error)
    }

    pub fn end_row(&mut self) -> io::Result<()> {
        self.0.write_record(None::<&str>).map_err(io_error)
    }

    pub fn text_row<'c>(&mut self, cells: impl IntoIterator<Item = &'c str>) -> io::Result<()> {
        cells.into_iter().try_for_each(|cell| self.cell(cell))?;
        self.end_row()
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Unlike the `csv` crate's own conversion, this keeps the kind that tells of a closed pipe.
fn io_error(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}
