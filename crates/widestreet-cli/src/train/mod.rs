//! `widestreet train`.

mod flags;
mod scale;
mod settings;
mod summary;
mod target;

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Args;
use widestreet::{Context, FitOptions, Kernel, Matrix, Pipeline, Schema, Status};
use widestreet_io::model;

use self::flags::ModelArgs;
use self::scale::Scale;
use self::settings::Settings;
use self::target::{Target, Task};
use crate::console::warn;
use crate::data::{DataArgs, Dataset, Wanted};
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

    /// A column of row weights in CSV
    #[arg(long, value_name = "COLUMN", help_heading = "Data")]
    weight: Option<String>,

    /// How to scale the features; the model keeps it [default: standard]
    #[arg(long, help_heading = "Data")]
    scale: Option<Scale>,

    /// Write the summary as one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    workers: WorkerArgs,

    #[command(flatten)]
    model: ModelArgs,

    /// Start from a model of the same rows
    #[arg(long, value_name = "MODEL", help_heading = "Solver")]
    warm_start: Option<PathBuf>,

    /// The most memory for kernel values [default: a third of what is free]
    #[arg(long, value_name = "MEGABYTES", help_heading = "Solver")]
    cache_size: Option<usize>,

    /// Seeds the folds of --probability
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Solver")]
    seed: u64,
}

impl Train {
    pub fn run(self) -> Result<()> {
        let settings = self.model.clone().settings()?;
        let scale = Scale::choose(self.scale, settings.kernel())?;
        let output = self.output.display();
        ensure!(!is_same_file(&self.output, &self.data.path), "-o {output} would replace the data");
        model::check_writable(&self.output)?;
        let start = self.warm_start.as_deref().map(model::load).transpose()?;

        let workers = self.workers.start()?;
        let wanted = Wanted {
            target: settings.task() != Task::Novelty,
            weight: self.weight.as_deref(),
            precomputed: matches!(settings.kernel(), Kernel::Precomputed),
        };
        let data = workers.run(|| self.data.read_for_training(wanted))?;
        let started = Instant::now();
        let pipeline = self.fit(&settings, scale, &data, start.as_ref(), &workers)?;
        let summary = self.summary(&pipeline, &data, started.elapsed());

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
        scale: Scale,
        data: &Dataset,
        start: Option<&Pipeline>,
        workers: &Workers,
    ) -> Result<Pipeline> {
        let explain = |error| data.explain(error);
        let steps = scale.fit(&data.features, settings.kernel()).map_err(explain)?;
        let mut prepared: Option<Matrix> = None;
        for step in &steps {
            prepared =
                Some(step.apply(prepared.as_ref().unwrap_or(&data.features)).map_err(explain)?);
        }
        let x = prepared.as_ref().unwrap_or(&data.features);

        let target = Target::read(data, settings.task(), self.model.class_weight.as_deref())?;
        let model = workers.watch("Training", |context| {
            let cache_bytes = self.cache_size.map(|megabytes| megabytes.saturating_mul(1 << 20));
            let options = FitOptions {
                weights: data.weights.as_deref(),
                start: start.map(Pipeline::model),
                context: Context { cache_bytes, seed: self.seed, ..context },
                ..FitOptions::default()
            };
            settings.fit(x.view(), &target, &options)
        });
        let schema = Schema { class_spellings: target.spellings, ..data.schema.clone() };
        Ok(Pipeline::new(schema, steps, model.map_err(explain)?, target.names)?)
    }
}

/// Only regular files are compared, since opening a pipe could wait for ever.
fn is_same_file(path: &Path, other: &Path) -> bool {
    path.is_file() && other.is_file() && same_file::is_same_file(path, other).unwrap_or(false)
}
