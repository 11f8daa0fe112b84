//! `widestreet split`.

use std::io::{self, Cursor, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use flate2::Compression;
use flate2::write::GzEncoder;
use widestreet::TextColumn;
use widestreet::select::{Split as Sides, Splitter};
use widestreet_io::table::{self, DataFile, Encoding, Selection};

use crate::console::{Summary, count};
use crate::data::{ColumnArgs, DataArgs, Dataset};
use crate::labels::Classes;
use crate::output::{self, CsvWriter};
use crate::workers::{WorkerArgs, Workers};

const EXAMPLES: &str = "\
Examples:
  widestreet split penguins.csv --target species --train a.csv --test b.csv
  widestreet split visits.csv --group patient --train a.csv --test b.csv
  widestreet split a9a.gz --test-size 0.1 --seed 7 --train a.gz --test b.gz";

/// A target with at most this many values, or this many rows for each, is split value by value.
const FEW_VALUES: usize = 20;
const ROWS_PER_VALUE: usize = 5;

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Split {
    #[command(flatten)]
    data: DataArgs,

    /// Where to write the training rows; gzipped if the name ends in .gz
    #[arg(long, value_name = "FILE")]
    train: PathBuf,

    /// Where to write the test rows
    #[arg(long, value_name = "FILE")]
    test: PathBuf,

    /// The share of the rows to test on
    #[arg(long, value_name = "SHARE", default_value_t = 0.2)]
    test_size: f64,

    /// Seeds the choice of rows
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// The data has no target, so all its columns are features
    #[arg(long, conflicts_with = "target")]
    no_target: bool,

    /// Write the summary as one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    workers: WorkerArgs,

    #[command(flatten)]
    columns: ColumnArgs,
}

/// The rows of the input, ready to be written.
enum Rows {
    /// With where each row starts, and where the last one ends. The header comes before them.
    Text { text: String, bounds: Vec<usize>, has_mark: bool },
    /// Parquet's names and columns.
    Cells(Vec<String>, Vec<TextColumn>),
}

impl Split {
    pub fn run(self) -> Result<()> {
        self.check_outputs()?;
        let workers = self.workers.start()?;
        // Standard input can be read only once, and the rows are needed twice.
        let content: Arc<[u8]> = self.content().map_err(|it| self.data.explain(it.into()))?.into();
        let explain = |error| self.data.explain(error);
        let data = workers.run(|| {
            let file = self.data.open_content(Cursor::new(content.clone())).map_err(explain)?;
            self.data.read_for_splitting(file, &self.columns, !self.no_target)
        })?;
        let (sides, method) = self.divide(&data, &workers)?;
        let rows = self.rows(content, &data).map_err(explain)?;

        // One file is written while the other is still open, so that a failure replaces neither.
        output::write(Some(&self.train), |train| {
            rows.write(&sides.train, &self.train, train)?;
            train.flush()?;
            output::write(Some(&self.test), |test| Ok(rows.write(&sides.test, &self.test, test)?))
        })?;

        let mut summary = Summary::default();
        for (title, path, rows) in
            [("Train", &self.train, &sides.train), ("Test", &self.test, &sides.test)]
        {
            summary.field(&format!("{}_rows", title.to_lowercase()), rows.len());
            summary.line(title, format!("{} in {}", count(rows.len(), "row"), path.display()));
        }
        summary.line("Split", method);
        summary.print(self.json)
    }

    fn check_outputs(&self) -> Result<()> {
        let resolve = |path: &Path| {
            let folder = path.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new("."));
            let in_folder = || Some(folder.canonicalize().ok()?.join(path.file_name()?));
            path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.to_owned())
        };
        ensure!(
            resolve(&self.train) != resolve(&self.test),
            "--train and --test are the same file"
        );
        for path in [&self.train, &self.test] {
            output::check_apart(path, [&*self.data.path])?;
            ensure!(
                !has_ending(path, "parquet"),
                "split writes text, so name {} .csv",
                path.display()
            );
        }
        Ok(())
    }

    fn content(&self) -> io::Result<Vec<u8>> {
        if !self.data.is_standard_input() {
            return std::fs::read(&self.data.path);
        }
        let mut content = Vec::new();
        io::stdin().read_to_end(&mut content).map(|_| content)
    }

    /// The two sides, and how they were chosen.
    fn divide(&self, data: &Dataset, workers: &Workers) -> Result<(Sides, String)> {
        let has_classes = |cells: &&TextColumn| {
            cells.values().len() <= FEW_VALUES.max(cells.len() / ROWS_PER_VALUE)
        };
        // Rows without a target form a class of their own.
        let classes = data.target.as_ref().filter(has_classes).map(|cells| {
            Classes::learn(&cells.iter().map(Option::unwrap_or_default).collect()).labels
        });
        let copies = match data.table.n_columns() {
            0 => None,
            _ => Some(workers.watch("Comparing", |context| data.table.originals(&context))?),
        };
        let splitter = Splitter {
            classes: classes.as_deref(),
            groups: data.groups.as_deref(),
            copies: copies.as_deref(),
            times: data.times.as_deref(),
            seed: self.seed,
        };
        let sides = splitter.holdout(&Vec::from_iter(0..data.n_rows()), self.test_size)?;

        let mut method = match (&data.times, &classes) {
            (Some(_), _) => "in time order".to_owned(),
            (None, Some(_)) => format!("stratified by {}, seed {}", data.target_name(), self.seed),
            (None, None) => format!("at random, seed {}", self.seed),
        };
        if data.groups.is_some() {
            method += ", whole groups";
        }
        if let n_rows @ 1.. = data.n_rows() - sides.train.len() - sides.test.len() {
            method += &format!("; left out {} of groups seen earlier", count(n_rows, "late row"));
        }
        Ok((sides, method))
    }

    fn rows(&self, content: Arc<[u8]>, data: &Dataset) -> Result<Rows> {
        // The output is UTF-8. A byte-order mark says so even to a reader that is given --encoding.
        let has_mark = self.data.encoding.is_some() || Encoding::for_bom(&content).is_some();
        if let Some(text) = table::read_text(Cursor::new(content.clone()), self.data.encoding)? {
            let mut wanted = data.origin.lines.iter().chain(&data.origin.totals).peekable();
            let (mut bounds, mut position) = (Vec::new(), 0);
            for (number, line) in (1..).zip(table::lines(&text)) {
                bounds.extend(wanted.next_if_eq(&&number).map(|_| position));
                position += line.len();
            }
            bounds.push(position);
            return Ok(Rows::Text { text, bounds, has_mark });
        }
        let DataFile::Columns(mut reader) = self.data.open_content(Cursor::new(content))? else {
            bail!("it is neither text nor Parquet");
        };
        let all = Selection { numbers: Vec::new(), text: (0..reader.n_columns()).collect() };
        let batch = reader.read(&all, usize::MAX)?.context("it has no rows")?;
        Ok(Rows::Cells(reader.names().unwrap_or_default().to_vec(), batch.text))
    }
}

impl Rows {
    fn write(&self, rows: &[usize], path: &Path, output: &mut dyn Write) -> io::Result<()> {
        if !has_ending(path, "gz") {
            return self.write_plain(rows, output);
        }
        let mut packer = io::BufWriter::new(GzEncoder::new(output, Compression::default()));
        self.write_plain(rows, &mut packer)?;
        packer.into_inner()?.finish().map(drop)
    }

    fn write_plain(&self, rows: &[usize], output: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Text { text, bounds, has_mark } => {
                write!(
                    output,
                    "{}{}",
                    if *has_mark { "\u{feff}" } else { "" },
                    &text[..bounds[0]]
                )?;
                let text_of = |&row: &usize| &text.as_bytes()[bounds[row]..bounds[row + 1]];
                rows.iter().map(text_of).try_for_each(|row| output.write_all(row))
            }
            Self::Cells(names, columns) => {
                let mut writer = CsvWriter::new(output);
                writer.text_row(names.iter().map(String::as_str))?;
                for &row in rows {
                    writer
                        .text_row(columns.iter().map(|cells| cells.get(row).unwrap_or_default()))?;
                }
                writer.flush()
            }
        }
    }
}

fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(ending))
}
