//! `widestreet train`.

mod flags;
mod linear;
mod settings;
mod sgd;
mod steps;
mod summary;
mod target;

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Args;
use widestreet::{Context, FitOptions, Kernel, Pipeline, Schema, Status};
use widestreet_io::model;

use self::flags::ModelArgs;
use self::settings::Settings;
use self::steps::StepArgs;
use self::target::{Target, Task};
use crate::console::warn;
use crate::data::{ColumnArgs, DataArgs, Dataset, Wanted};
use crate::workers::{WorkerArgs, Workers};

const EXAMPLES: &str = "\
Examples:
  widestreet train iris.csv --target species -o iris.model
  widestreet train a9a.gz -C 10 --gamma 0.05 --probability -o a9a.model
  widestreet train houses.csv --model svr --epsilon 0.5 -o houses.model";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Train {
    #[command(flatten)]
    data: DataArgs,

    /// Where to save the model
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,

    /// Write the summary as one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    workers: WorkerArgs,

    #[command(flatten)]
    columns: ColumnArgs,

    #[command(flatten)]
    steps: StepArgs,

    #[command(flatten)]
    model: ModelArgs,

    /// Start from a model of the same rows
    #[arg(long, value_name = "MODEL", help_heading = "Solver")]
    warm_start: Option<PathBuf>,

    /// The most memory for kernel values [default: a third of what is free]
    #[arg(long, value_name = "MEGABYTES", help_heading = "Solver")]
    cache_size: Option<usize>,

    /// Seeds the folds of --probability, SGD and the choice of landmarks
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Solver")]
    seed: u64,
}

impl Train {
    pub fn run(self) -> Result<()> {
        let settings = self.model.clone().settings()?;
        self.steps.check(settings.kernel())?;
        let output = self.output.display();
        ensure!(!is_same_file(&self.output, &self.data.path), "-o {output} would replace the data");
        model::check_writable(&self.output)?;
        let start = self.warm_start.as_deref().map(model::load).transpose()?;

        let workers = self.workers.start()?;
        let wanted = Wanted {
            target: settings.task() != Task::Novelty,
            precomputed: matches!(settings.kernel(), Kernel::Precomputed),
        };
        let data = workers.run(|| self.data.read_for_training(&self.columns, wanted))?;
        let started = Instant::now();
        let (pipeline, objectives) = self.fit(&settings, &data, start.as_ref(), &workers)?;
        let summary = self.summary(&pipeline, &objectives, &data, started.elapsed());

        model::save(&pipeline, &self.output)?;
        let status = pipeline.model().report().status;
        if status != Status::Converged {
            warn(status);
        }
        summary.print(self.json)
    }

    fn fit(
        &self,
        settings: &Settings,
        data: &Dataset,
        start: Option<&Pipeline>,
        workers: &Workers,
    ) -> Result<(Pipeline, Vec<f64>)> {
        let explain = |error| data.explain(error);
        let (features, text) = data.table.clone().into_parts();
        ensure!(text.is_empty(), "the features must be numbers");
        let preparation =
            self.steps.fit(&features, settings.kernel(), self.seed).map_err(explain)?;
        let x = preparation.features();

        let target = Target::read(data, settings.task(), self.model.class_weight.as_deref())?;
        let outcome = workers.watch("Training", |context| {
            let cache_bytes = self.cache_size.map(|megabytes| megabytes.saturating_mul(1 << 20));
            let options = FitOptions {
                weights: data.weights.as_deref(),
                start: start.map(Pipeline::model),
                context: Context { cache_bytes, seed: self.seed, ..context },
                ..FitOptions::default()
            };
            settings.fit(x.view(), &target, &options)
        });
        let (model, objectives) = outcome.map_err(explain)?;
        let schema = Schema { class_spellings: target.spellings, ..data.schema.clone() };
        Ok((Pipeline::new(schema, preparation.steps, model, target.names)?, objectives))
    }
}

/// Only regular files are compared, since opening a pipe could wait for ever.
fn is_same_file(path: &Path, other: &Path) -> bool {
    path.is_file() && other.is_file() && same_file::is_same_file(path, other).unwrap_or(false)
}
