//! `widestreet train`.

mod fit;
mod flags;
mod linear;
mod lists;
mod memory;
mod notice;
mod output;
mod score;
mod settings;
mod sgd;
mod steps;
mod summary;
mod target;
mod tune;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use widestreet::{Estimator, Pipeline, Recipe, Status, TaskKind};
use widestreet_io::model;

use self::fit::{Problem, Threshold};
use self::flags::{KernelName, ModelArgs};
use self::score::ScoreArgs;
use self::steps::StepArgs;
use self::summary::Size;
use self::target::{Target, infer_task};
use self::tune::TuneArgs;
use crate::console::{Summary, count, warn};
use crate::data::{ColumnArgs, DataArgs, Dataset, Wanted};
use crate::describe::task_names;
use crate::output::check_apart;
use crate::predictor::load;
use crate::workers::{WorkerArgs, Workers};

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
    /// probability; auto finds the best balanced accuracy by cross-validation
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
        chosen.map(|task| self.recipe(task)).transpose()?;
        let inputs = [&self.data.path].into_iter().chain(&self.score.test);
        let (path, _) = self.output_path();
        let inputs = inputs.map(PathBuf::as_path);
        check_apart(&path, inputs.clone())?;
        self.tune.check_heat_map(inputs.chain([path.as_path()]))?;
        model::check_writable(&path)?;
        match &self.score.test {
            Some(path) if path == "-" => {
                ensure!(
                    !self.data.is_standard_input(),
                    "DATA and --test can't both be standard input"
                );
            }
            Some(path) => {
                path.metadata().with_context(|| format!("can't read {}", path.display()))?;
            }
            None => {}
        }
        if let Some(megabytes) = self.memory {
            return self.run_within(megabytes, chosen);
        }
        let start = self.warm_start.as_deref().map(load).transpose()?;

        let workers = self.workers.start()?;
        let wanted = Wanted {
            target: chosen != Some(TaskKind::NoveltyDetection),
            precomputed: matches!(self.model.kernel_name(), KernelName::Precomputed),
        };
        let data = workers.run(|| self.data.read_for_training(&self.columns, wanted))?;
        let (recipe, reason) = self.recipe_for_data(chosen, &data)?;
        let problem = self.problem(recipe, &data, &workers)?;
        let test = self.score.test.as_deref().map(|path| problem.read_test(path, wanted));
        let test = test.transpose()?;
        problem.announce_long_fit();
        let mut score = problem.score_by_splits()?;
        problem.tune_for_all_rows()?;

        let started = Instant::now();
        let fitted =
            problem.fit("Training", &problem.rows(), start.as_ref().map(Pipeline::model))?;
        let mut summary =
            problem.describe_fit(&fitted, reason.as_deref(), started.elapsed().as_secs_f64());
        if let Some(test) = &test {
            score = problem.score_on(&fitted.pipeline, test)?;
        }
        let tuned = problem.tuned.take();
        tuned.iter().for_each(|tuned| tuned.describe(&mut summary));
        problem.describe_score(&mut summary, &score)?;
        tuned.iter().try_for_each(|tuned| tuned.describe_held_out(&mut summary, &score))?;
        self.save(&fitted.pipeline, data.n_rows(), &mut summary)?;
        summary.print(self.json)?;
        tuned.zip(self.tune.heat_map.as_ref()).map_or(Ok(()), |(tuned, path)| tuned.draw(path))
    }

    /// The settings of each combination of the flags' values, of which only `--tune` takes several.
    fn candidates(&self, task: TaskKind) -> Result<Vec<Estimator>> {
        let combinations = self.model.combinations()?.into_iter();
        let candidates = combinations.map(|it| it.estimator(task)).collect::<Result<Vec<_>>>()?;
        self.tune.check(&candidates)?;
        Ok(candidates)
    }

    fn recipe(&self, task: TaskKind) -> Result<Recipe> {
        let estimator = self.candidates(task)?.swap_remove(0);
        let is_svc = matches!(estimator, Estimator::Svc(_));
        ensure!(!self.break_ties || is_svc, "--break-ties is for svc and nu-svc");
        let classifies = task == TaskKind::Classification;
        ensure!(self.threshold.is_none() || classifies, "--threshold is for classification");
        if let (Some(Threshold::Value(value)), true) = (self.threshold, self.model.probability) {
            let is_probability = (0.0..=1.0).contains(&value);
            ensure!(is_probability, "with --probability, --threshold must be from 0 to 1");
        }
        Ok(Recipe { preparation: self.steps.preparation(&estimator)?, ..Recipe::new(estimator) })
    }

    /// The recipe, and the reason for its task unless that was `chosen`.
    fn recipe_for_data(
        &self,
        chosen: Option<TaskKind>,
        data: &Dataset,
    ) -> Result<(Recipe, Option<String>)> {
        match chosen {
            Some(task) => Ok((self.recipe(task)?, None)),
            None => self.inferred_recipe(data).map(|(recipe, reason)| (recipe, Some(reason))),
        }
    }

    /// The recipe for the task that the target shows, and the reason for that task.
    fn inferred_recipe(&self, data: &Dataset) -> Result<(Recipe, String)> {
        let (task, reason) = infer_task(data)?;
        let other = match task {
            TaskKind::Classification => TaskKind::Regression,
            _ => TaskKind::Classification,
        };
        let recipe = self.recipe(task).map_err(|error| match self.recipe(other) {
            Ok(_) => {
                let (noun, flag) = (task_names(task).1, task_names(other).0);
                anyhow!("{error}; the task is {noun}, as {reason}; did you mean --task {flag}?")
            }
            Err(_) => error,
        });
        Ok((recipe?, reason))
    }

    fn problem<'a>(
        &'a self,
        mut recipe: Recipe,
        data: &'a Dataset,
        workers: &'a Workers,
    ) -> Result<Problem<'a>> {
        let target = Target::read(data, recipe.estimator.task())?;
        let mut candidates = self.candidates(recipe.estimator.task())?;
        let estimators = candidates.iter_mut().chain([&mut recipe.estimator]);
        for class_weight in estimators.filter_map(Estimator::class_weight_mut) {
            *class_weight = target.class_weight(self.model.class_weight.as_deref())?;
        }
        if let (Some(_), Some(classes)) = (self.threshold, target.classes()) {
            let (name, n) = (data.target_name(), classes.lookup.spelled().len());
            ensure!(n == 2, "--threshold needs two classes, but {name} has {n}");
        }
        let splits = self.score.splits_rows()
            || self.tune.tune
            || matches!(self.threshold, Some(Threshold::Auto));
        let find_copies = || workers.watch("Comparing", |context| data.table.originals(&context));
        let copies = (splits && self.memory.is_none()).then(find_copies).transpose()?;
        let mut size = Size::default();
        size.add(&data.table);
        Ok(Problem {
            flags: self,
            recipe,
            candidates,
            tuned: Default::default(),
            is_interrupted: Default::default(),
            data,
            size,
            target,
            workers,
            copies,
        })
    }

    /// Where the model goes, and the usual default if that is taken.
    fn output_path(&self) -> (PathBuf, Option<PathBuf>) {
        self.output
            .clone()
            .map_or_else(|| output::default_path(&self.data.path), |path| (path, None))
    }

    fn save(&self, pipeline: &Pipeline, n_rows: usize, summary: &mut Summary) -> Result<()> {
        let (path, taken) = self.output_path();
        model::save(pipeline, &path)?;
        let status = pipeline.model().report().status;
        if status != Status::Converged {
            warn(status);
        }
        let aside = taken.map_or(String::new(), |it| format!(" ({} exists already)", it.display()));
        summary.field("output", path.to_string_lossy());
        summary.paragraph();
        let rows = count(n_rows, "row");
        summary.line("Saved", format!("{}{aside}, fitted to all {rows}", path.display()));
        Ok(())
    }
}
