//! A JSON object with an array for each column, whose cells arrive a batch of rows at a time.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use anyhow::{Context, Result};
use serde_json::Value;
use tempfile::SpooledTempFile;

/// Beyond this, the arrays wait in a temporary file.
const MEMORY_BYTES: usize = 1 << 20;

pub struct Arrays {
    spool: SpooledTempFile,
    /// Where each column's batches lie in the spool, without their brackets.
    pieces: BTreeMap<String, Vec<Range<u64>>>,
}

impl Arrays {
    pub fn new() -> Self {
        Self { spool: SpooledTempFile::new(MEMORY_BYTES), pieces: BTreeMap::new() }
    }

    /// There must be some `cells`.
    pub fn extend(&mut self, name: &str, cells: Vec<Value>) -> Result<()> {
        let (start, text) = (self.spool.stream_position()?, serde_json::to_vec(&cells)?);
        self.spool.write_all(&text).with_context(|| {
            format!("can't write a temporary file in {}", std::env::temp_dir().display())
        })?;
        let piece = start + 1..start + text.len() as u64 - 1;
        self.pieces.entry(name.to_owned()).or_default().push(piece);
        Ok(())
    }

    pub fn write(mut self, output: &mut dyn Write) -> io::Result<()> {
        let comma = |position: usize| if position > 0 { "," } else { "" };
        write!(output, "{{")?;
        for (column, (name, pieces)) in self.pieces.into_iter().enumerate() {
            write!(output, "{}{}:[", comma(column), Value::from(name))?;
            for (batch, piece) in pieces.into_iter().enumerate() {
                write!(output, "{}", comma(batch))?;
                self.spool.seek(SeekFrom::Start(piece.start))?;
                io::copy(&mut (&mut self.spool).take(piece.end - piece.start), output)?;
            }
            write!(output, "]")?;
        }
        writeln!(output, "}}")
    }
}
