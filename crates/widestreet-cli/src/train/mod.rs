//! `widestreet train`.

mod batch;
mod fit;
mod flags;
mod held_out;
mod memory;
mod notice;
mod output;
mod problem;
mod recipe;
mod score;
mod settings;
mod steps;
mod summary;
mod target;
mod tune;
mod verdict;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Args;
use widestreet::{Pipeline, TaskKind};
use widestreet_io::model::{check_writable, load};

use self::fit::Threshold;
use self::flags::ModelArgs;
use self::problem::{Problem, weight_factor};
use self::score::ScoreArgs;
use self::steps::StepArgs;
use self::tune::TuneArgs;
use self::verdict::describe_leak;
use crate::data::{ColumnArgs, DataArgs, Wanted};
use crate::output::check_apart;
use crate::workers::WorkerArgs;

const EXAMPLES: &str = "\
Examples:
  widestreet train penguins.csv --target species
  widestreet train penguins.csv --target species --tune --heat-map search.png
  widestreet train houses.csv --target price --folds 5 -o houses.model
  widestreet train loans.csv --target default --threshold auto --time date
  widestreet train a9a -C 10 --gamma 0.05 --probability --test a9a.t
  widestreet train pumps.csv --task novelty --nu 0.01";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Train {
    #[command(flatten)]
    data: DataArgs,

    /// Where to save the model [default: a free name like DATA's, with .model]
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,

    /// Seeds the splits, the folds of --probability, SGD and the choice of landmarks
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// Write the summary as one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    workers: WorkerArgs,

    #[command(flatten)]
    columns: ColumnArgs,

    #[command(flatten)]
    score: ScoreArgs,

    #[command(flatten)]
    steps: StepArgs,

    #[command(flatten)]
    model: ModelArgs,

    #[command(flatten)]
    tune: TuneArgs,

    /// Answer the later of two classes above this decision value, or with --probability above this
    /// probability; auto balances the class weights, and finds the best balanced accuracy by
    /// cross-validation
    #[arg(long, value_name = "VALUE|auto", allow_negative_numbers = true, help_heading = "Model")]
    threshold: Option<Threshold>,

    /// Settle a tie in the votes of svc or nu-svc by the decision values
    #[arg(long, help_heading = "Model")]
    break_ties: bool,

    /// Start from a model of the same rows
    #[arg(long, value_name = "MODEL", help_heading = "Solver")]
    warm_start: Option<PathBuf>,

    /// The most memory for kernel values [default: a third of what is free]
    #[arg(long, value_name = "MEGABYTES", help_heading = "Solver")]
    cache_size: Option<usize>,

    /// Stay within about this much memory, however large DATA is, by keeping its rows on disk. For
    /// linear-svc, linear-svr and --landmarks
    #[arg(long, value_name = "MEGABYTES", help_heading = "Solver")]
    memory: Option<usize>,
}

impl Train {
    pub fn run(self) -> Result<()> {
        // What can be refused without the data is refused before it is read.
        let chosen = self.model.chosen_task()?;
        self.check_flags(chosen)?;
        self.check_files()?;
        match self.memory {
            Some(megabytes) => self.run_within(megabytes, chosen),
            None => self.run_in_memory(chosen),
        }
    }

    fn check_files(&self) -> Result<()> {
        let inputs = [&self.data.path].into_iter().chain(&self.score.test).map(PathBuf::as_path);
        let (path, _) = self.output_path();
        check_apart(&path, inputs.clone())?;
        self.tune.check_heat_map(inputs.chain([path.as_path()]))?;
        check_writable(&path)?;
        match &self.score.test {
            Some(path) if path == "-" => {
                let is_free = !self.data.is_standard_input();
                ensure!(is_free, "DATA and --test can't both be standard input");
            }
            Some(path) => {
                path.metadata().with_context(|| format!("can't read {}", path.display()))?;
            }
            None => {}
        }
        Ok(())
    }

    fn run_in_memory(&self, chosen: Option<TaskKind>) -> Result<()> {
        let start = self.warm_start.as_deref().map(load).transpose()?;
        let workers = self.workers.start()?;
        let wanted = Wanted {
            target: chosen != Some(TaskKind::NoveltyDetection),
            precomputed: self.model.is_precomputed(),
        };
        let mut data = workers.run(|| self.data.read_for_training(&self.columns, wanted))?;
        if let Some(weights) = data.weights.as_mut().filter(|all| all.iter().all(|&it| it >= 0.0)) {
            let n_weighted = weights.iter().filter(|&&weight| weight > 0.0).count();
            let factor = weight_factor(weights.iter().sum(), n_weighted);
            weights.iter_mut().for_each(|weight| *weight *= factor);
        }
        let mut problem = Problem::new(self, chosen, &data, &workers)?;
        let test = self.score.test.as_deref().map(|path| problem.read_test(path, wanted));
        let test = test.transpose()?;
        problem.announce_long_fit();
        let mut score = self.score.measure(|| problem.hold_out())?;
        problem.tune_for_all_rows()?;

        let (started, start) = (Instant::now(), start.as_ref().map(Pipeline::model));
        let fitted = problem.fit("Training", &problem.rows(), start)?;
        let mut summary = problem.describe_fit(&fitted, started.elapsed().as_secs_f64());
        if let Some(test) = &test {
            let baseline = problem.baseline(&problem.rows());
            score = problem.score_on(&fitted.pipeline, &baseline, &mut |visit| visit(test))?;
        }
        let tuned = problem.tuned.as_ref();
        tuned.iter().for_each(|tuned| tuned.describe(&mut summary));
        problem.describe_score(&mut summary, &score)?;
        tuned.iter().try_for_each(|tuned| tuned.describe_held_out(&mut summary, &score))?;
        describe_leak(&mut summary, &fitted.pipeline, &data.table, problem.target.targets());
        self.save(&fitted.pipeline, data.n_rows(), &mut summary)?;
        summary.print(self.json)?;
        tuned.zip(self.tune.heat_map.as_ref()).map_or(Ok(()), |(tuned, path)| tuned.draw(path))
    }
}
