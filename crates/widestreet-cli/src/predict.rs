//! `widestreet predict`.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use ndarray::Array2;
use serde_json::Value;
use widestreet_io::model;
use widestreet_io::table::parse_number;

use crate::console::{self, Summary};
use crate::data::{DataArgs, Target};
use crate::labels::ClassNames;
use crate::predictor::{Predictions, Predictor};
use crate::workers::WorkerArgs;

#[derive(Args)]
pub struct Predict {
    /// A model file
    model: PathBuf,

    #[command(flatten)]
    data: DataArgs,

    /// Add the decision value, or each class's score if there are three or more
    #[arg(long)]
    decision_values: bool,

    /// Add each class's probability, if the model was trained with --probability
    #[arg(long)]
    probabilities: bool,

    /// Write one JSON object, with an array for each column
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    workers: WorkerArgs,
}

/// The name and the cells of a column of output.
type Column = (String, Predictions);

impl Predict {
    pub fn run(self) -> Result<()> {
        let (pipeline, workers) = (model::load(&self.model)?, self.workers.start()?);
        let data = workers.run(|| self.data.read_for(&pipeline, Target::Optional))?;
        let predictor = Predictor::new(&pipeline, &data, &workers)?;
        let classes = ClassNames::of(&pipeline);

        let mut columns = Vec::new();
        if self.decision_values {
            columns.extend(by_class("decision", &predictor.decision_values()?, &classes));
        }
        if self.probabilities {
            columns.extend(by_class("probability", &predictor.probabilities()?, &classes));
        }
        columns.insert(0, ("prediction".to_owned(), predictor.predictions()?));
        if self.json {
            return to_json(columns, &classes).print(true);
        }
        console::print(|output| write_csv(output, &columns, data.n_rows(), &classes))
    }
}

fn by_class(title: &str, values: &Array2<f64>, classes: &ClassNames) -> Vec<Column> {
    let names = match values.ncols() {
        1 => vec![title.to_owned()],
        _ => classes.spelled().values().map(|class| format!("{title}_{class}")).collect(),
    };
    let cells = values.columns().into_iter().map(|column| Predictions::Values(column.to_vec()));
    names.into_iter().zip(cells).collect()
}

fn to_json(columns: Vec<Column>, classes: &ClassNames) -> Summary {
    let mut summary = Summary::default();
    for (name, cells) in columns {
        let cells: Value = match cells {
            Predictions::Labels(labels) => {
                labels.iter().map(|label| &*classes.spelled()[label]).collect()
            }
            Predictions::Values(values) => values.into(),
            Predictions::Inside(inside) => inside.into_iter().map(sign).collect(),
        };
        summary.field(&name, cells);
    }
    summary
}

fn write_csv(
    output: &mut dyn Write,
    columns: &[Column],
    n_rows: usize,
    classes: &ClassNames,
) -> io::Result<()> {
    let names: BTreeMap<_, _> =
        classes.spelled().iter().map(|(label, name)| (label, inert(name))).collect();
    let (mut writer, mut cell) = (csv::Writer::from_writer(output), String::new());
    writer.write_record(columns.iter().map(|(name, _)| name)).map_err(io_error)?;
    for row in 0..n_rows {
        for (_, cells) in columns {
            cell.clear();
            match cells {
                Predictions::Labels(labels) => cell.write_str(&names[&labels[row]]),
                // The shortest digits that read back as the same number.
                Predictions::Values(values) => write!(cell, "{:?}", values[row]),
                Predictions::Inside(inside) => write!(cell, "{}", sign(inside[row])),
            }
            .map_err(io::Error::other)?;
            writer.write_field(&cell).map_err(io_error)?;
        }
        writer.write_record(None::<&str>).map_err(io_error)?;
    }
    writer.flush()
}

/// Unlike the `csv` crate's own conversion, this keeps the kind that tells of a closed pipe.
fn io_error(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}

fn sign(inside: bool) -> i8 {
    if inside { 1 } else { -1 }
}

/// The label in a form that a spreadsheet won't run as a formula.
fn inert(label: &str) -> String {
    let is_formula =
        label.trim_start().starts_with(['=', '+', '-', '@']) && parse_number(label).is_err();
    if is_formula { format!("'{label}") } else { label.to_owned() }
}
