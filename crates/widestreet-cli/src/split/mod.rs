//! `widestreet split`.

mod rows;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use widestreet::Targets;
use widestreet::data::TextColumn;
use widestreet::select::{Split as Sides, Splitter, find_copies};

use self::rows::Rows;
use crate::console::{Summary, count};
use crate::data::{ColumnArgs, DataArgs, Dataset};
use crate::labels::Classes;
use crate::output::{self, check_apart, is_same_file};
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

    /// Where to write the training rows, in the format of DATA; gzipped if the name ends in .gz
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

impl Split {
    pub fn run(self) -> Result<()> {
        self.check_outputs()?;
        let workers = self.workers.start()?;
        // Standard input can be read only once, and the rows are needed twice.
        let content = self.data.content()?;
        let explain = |error| self.data.explain(error);
        let data = workers.run(|| {
            let file = self.data.open_content(content.clone()).map_err(explain)?;
            self.data.read_for_splitting(file, &self.columns, !self.no_target)
        })?;
        let (sides, method) = self.divide(&data, &workers)?;
        let rows = Rows::new(&self.data, content, &data).map_err(explain)?;

        // One file is written while the other is still open, so that a failure replaces neither.
        output::write(Some(&self.train), |train| {
            rows.write(&sides.train, &self.train, train)?;
            train.flush()?;
            output::write(Some(&self.test), |test| rows.write(&sides.test, &self.test, test))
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
        ensure!(!is_same_file(&self.train, &self.test), "--train and --test are the same file");
        for path in [&self.train, &self.test] {
            check_apart(path, [&*self.data.path])?;
        }
        Ok(())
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
        // Quantities are only compared, which their codes serve for.
        let codes = data.target.iter().flat_map(TextColumn::codes);
        let codes = Vec::from_iter(codes.map(|code| code.map_or(-1.0, |code| code as f64)));
        let y = match (&classes, &data.target) {
            (Some(labels), _) => Targets::Classes(labels),
            (None, Some(_)) => Targets::Values(&codes),
            (None, None) => Targets::None,
        };
        let copies = match data.table.n_columns() {
            0 => None,
            _ => Some(workers.watch("Comparing", |context| find_copies(&data.table, y, &context))?),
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
}
