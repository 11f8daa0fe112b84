//! `widestreet predict`.

mod arrays;
mod sheet;

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use ndarray::Array2;
use widestreet::pipeline::UnseenCategories;
use widestreet::prepare::ClassNames;
use widestreet::{Pipeline, Predictions};
use widestreet_io::dataset::{FileRows, TargetNeed};
use widestreet_io::model::load;
use widestreet_io::table::Quoted;

use self::sheet::{Cells, Sheet};
use crate::data::DataArgs;
use crate::predictor::Predictor;
use crate::workers::{WorkerArgs, Workers};
use crate::{notes, output};

const EXAMPLES: &str = "\
Examples:
  widestreet predict penguins.model new.csv
  widestreet predict churn.model new.parquet --keep id -o predictions.csv
  widestreet predict churn.model new.csv --probabilities --decision-values
  zcat huge.csv.gz | widestreet predict churn.model - | head";

/// How much of the file is held at a time.
const BATCH_BYTES: usize = 2 << 20;

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Predict {
    /// A model file
    model: PathBuf,

    #[command(flatten)]
    data: DataArgs,

    /// Where to write the predictions [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Copy these columns of the data, such as an identifier: a,b,c
    #[arg(long, value_name = "COLUMNS")]
    keep: Vec<String>,

    /// Add the decision value, or each class's score if there are three or more
    #[arg(long, alias = "scores")]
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

impl Predict {
    pub fn run(self) -> Result<()> {
        output::check_either_apart(self.output.as_deref(), [&*self.model, &self.data.path])?;
        let (pipeline, workers) = (load(&self.model)?, self.workers.start()?);
        output::write(self.output.as_deref(), |output| self.stream(&pipeline, &workers, output))
    }

    fn stream(&self, pipeline: &Pipeline, workers: &Workers, output: &mut dyn Write) -> Result<()> {
        let classes = ClassNames::of(pipeline);
        let mut batches =
            self.data.source().for_model(pipeline, TargetNeed::Ignored, &self.keep)?;
        let (mut sheet, mut unseen) =
            (Sheet::new(output, &classes, self.json), UnseenCategories::default());
        let mut last = None;
        while let Some(data) = workers.run(|| batches.next(BATCH_BYTES))? {
            let predictor = Predictor::new(pipeline, &data, workers)?;
            unseen.add(predictor.unseen());
            sheet.write(&self.columns(&predictor, &data, &classes)?, data.n_rows())?;
            last = Some(data);
        }
        sheet.finish()?;
        notes::of_file(&batches);
        last.inspect(|data| notes::of_unseen(&unseen, data));
        Ok(())
    }

    fn columns<'a>(
        &self,
        predictor: &Predictor,
        data: &'a FileRows,
        classes: &ClassNames,
    ) -> Result<Vec<(String, Cells<'a>)>> {
        let mut columns = vec![("prediction".to_owned(), Cells::Answers(predictor.predictions()?))];
        if self.decision_values {
            columns.extend(by_class("decision", &predictor.decision_values()?, classes));
        }
        if self.probabilities {
            columns.extend(by_class("probability", &predictor.probabilities()?, classes));
        }
        columns.splice(
            ..0,
            data.copied.iter().map(|(name, cells)| (name.clone(), Cells::Kept(cells))),
        );
        let mut names = BTreeSet::new();
        for (name, _) in &columns {
            ensure!(names.insert(name), "--keep would make two columns named {}", Quoted(name));
        }
        Ok(columns)
    }
}

fn by_class<'a>(
    title: &str,
    values: &Array2<f64>,
    classes: &ClassNames,
) -> Vec<(String, Cells<'a>)> {
    let names = match values.ncols() {
        1 => vec![title.to_owned()],
        _ => classes.spelled().values().map(|class| format!("{title}_{class}")).collect(),
    };
    let cells = values.columns().into_iter().map(|column| Predictions::Values(column.to_vec()));
    names.into_iter().zip(cells.map(Cells::Answers)).collect()
}
