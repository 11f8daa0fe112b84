//! Writing the rows of a data file out again, as they were.

use std::io::{self, Cursor, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use flate2::Compression;
use flate2::write::GzEncoder;
use widestreet_io::dataset::DataSource;
use widestreet_io::table::{self, ColumnReader, DataFile, Encoding, Options, Selection};

use crate::output::CsvWriter;

pub(super) enum Rows<'a> {
    /// With where each row starts, and where the last one ends. The header comes before them.
    Text {
        text: String,
        bounds: Vec<usize>,
        has_mark: bool,
    },
    Parquet(&'a DataSource<'a>),
}

impl<'a> Rows<'a> {
    /// Finds the rows that start on these `lines` of a `source` that is in memory.
    pub fn new(source: &'a DataSource, lines: impl Iterator<Item = &'a usize>) -> Result<Self> {
        let (content, encoding) = (source.bytes()?, source.options.encoding);
        let text = table::read_text(Cursor::new(content.clone()), encoding);
        let Some(text) = text.map_err(|error| source.unreadable(error))? else {
            return Ok(Self::Parquet(source));
        };
        let mut wanted = lines.peekable();
        let (mut bounds, mut position) = (Vec::new(), 0);
        for (number, line) in (1..).zip(table::lines(&text)) {
            bounds.extend(wanted.next_if_eq(&&number).map(|_| position));
            position += line.len();
        }
        bounds.push(position);
        // The output is UTF-8. A byte-order mark says so even to a reader that is given --encoding.
        let has_mark = encoding.is_some() || Encoding::for_bom(&content).is_some();
        Ok(Self::Text { text, bounds, has_mark })
    }

    /// Writes some `rows`, which are in increasing order, in the form that `path` names.
    pub fn write(&self, rows: &[usize], path: &Path, output: &mut dyn Write) -> Result<()> {
        if !has_ending(path, "gz") {
            return self.write_plain(rows, path, output);
        }
        let mut packer = io::BufWriter::new(GzEncoder::new(output, Compression::default()));
        self.write_plain(rows, &path.with_extension(""), &mut packer)?;
        Ok(packer.into_inner().map_err(io::Error::from)?.finish().map(drop)?)
    }

    fn write_plain(&self, rows: &[usize], path: &Path, output: &mut dyn Write) -> Result<()> {
        match self {
            Self::Text { .. } if has_ending(path, "parquet") => {
                bail!("the rows are text, and stay so; give {} another name", path.display())
            }
            Self::Text { text, bounds, has_mark } => {
                let mark = if *has_mark { "\u{feff}" } else { "" };
                write!(output, "{mark}{}", &text[..bounds[0]])?;
                let text_of = |&row: &usize| &text.as_bytes()[bounds[row]..bounds[row + 1]];
                Ok(rows.iter().map(text_of).try_for_each(|row| output.write_all(row))?)
            }
            Self::Parquet(source) => {
                // The cells that `--missing` names stay as they are.
                let file = DataFile::from_reader(Cursor::new(source.bytes()?), &Options::default());
                let reader = file?.into_columns().expect("Parquet has columns");
                if has_ending(path, "csv") {
                    return write_csv(reader, rows, output);
                }
                let copy = reader.copy_parquet(rows).map_err(|it| source.unreadable(it))?;
                Ok(output.write_all(&copy)?)
            }
        }
    }
}

fn write_csv(mut reader: ColumnReader, rows: &[usize], output: &mut dyn Write) -> Result<()> {
    let all = Selection { numbers: Vec::new(), text: (0..reader.n_columns()).collect() };
    let columns = reader.read(&all, usize::MAX)?.context("it has no rows")?.text;
    let mut writer = CsvWriter::new(output);
    writer.text_row(reader.names().unwrap_or_default().iter().map(String::as_str))?;
    for &row in rows {
        writer.text_row(columns.iter().map(|cells| cells.get(row).unwrap_or_default()))?;
    }
    Ok(writer.flush()?)
}

fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(ending))
}
