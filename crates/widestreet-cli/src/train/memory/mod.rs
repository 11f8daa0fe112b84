//! `--memory`: training on a file that is never all in memory.
//!
//! The file is parsed once, into a `spool` on disk. Each fit learns its preparation in passes over
//! that, and puts the prepared rows in a `stock` of partitions, which answer the solver.

mod budget;
mod keys;
mod record;
mod score;
mod shelf;
mod spool;
mod stock;

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use widestreet::pipeline::PipelineParts;
use widestreet::{Context, Estimator, Pipeline, SvcLoss, TaskKind};

use self::budget::{Budget, LEAST_MEGABYTES};
use self::spool::{Filter, Spool};
use self::stock::{Stock, carry};
use super::Train;
use super::batch::Batch;
use super::fit::{Fitted, Threshold};
use super::held_out::Baseline;
use super::problem::Problem;
use super::verdict::describe_leak;
use crate::data::Wanted;

/// A problem whose dataset is only the digest of its spool.
struct Spooled<'a> {
    problem: Problem<'a>,
    spool: &'a Spool<'a>,
    /// In megabytes, and where the rest goes.
    memory: (usize, &'a Path),
}

impl Train {
    pub(super) fn run_within(&self, megabytes: usize, chosen: Option<TaskKind>) -> Result<()> {
        self.check_streamable(megabytes, chosen)?;
        let (workers, folder) = (self.workers.start()?, self.scratch_folder());
        let wanted = Wanted { target: true, precomputed: false };
        let spool = &workers.run(|| {
            let batches = self.data.training_batches(&self.columns, wanted)?;
            Spool::read(batches, &folder)
        })?;
        let problem =
            Problem { size: spool.size, ..Problem::new(self, chosen, &spool.digest, &workers)? };
        spool.settle(&problem.target)?;
        let spooled = Spooled { problem, spool, memory: (megabytes, &folder) };
        let test = self.score.test.as_deref().map(|path| spooled.read_test(path)).transpose()?;
        let mut score = self.score.measure(|| spooled.hold_out(&spool.make_keys(self.seed)?))?;

        let started = Instant::now();
        let (pipeline, baseline) = spooled.fit("Training", None)?;
        let (problem, fitted) = (&spooled.problem, Fitted { pipeline, objectives: Vec::new() });
        let mut summary = problem.describe_fit(&fitted, started.elapsed().as_secs_f64());
        if let Some(test) = &test {
            score = problem.score_on(&fitted.pipeline, &baseline, &mut |it| test.pass(None, it))?;
        }
        problem.describe_score(&mut summary, &score)?;
        let sample = spool.first_batch()?;
        describe_leak(&mut summary, &fitted.pipeline, &sample.data.table, sample.targets());
        self.save(&fitted.pipeline, problem.size.n_rows, &mut summary)?;
        summary.print(self.json)
    }

    /// Refuses what needs all rows at once.
    fn check_streamable(&self, megabytes: usize, chosen: Option<TaskKind>) -> Result<()> {
        ensure!(megabytes >= LEAST_MEGABYTES, "--memory must be at least {LEAST_MEGABYTES}");
        let Some(recipe) = self.check_flags(chosen)? else { return Ok(()) };
        match &recipe.estimator {
            Estimator::LinearSvc(svc) if svc.loss == SvcLoss::SquaredHingeL1 => {
                bail!("--penalty l1 needs all rows at once, so it can't go with --memory")
            }
            Estimator::LinearSvc(_) | Estimator::LinearSvr(_) => {}
            estimator => ensure!(
                estimator.landmarks().is_some(),
                "--memory needs --landmarks, --model linear-svc or --model linear-svr"
            ),
        }
        // That would take a list of all the groups that come early.
        let has_both = self.columns.group.is_some() && self.columns.time.is_some();
        ensure!(
            !(has_both && self.score.splits_rows()),
            "with --memory, rows are held out by --group or by --time, but not by both"
        );
        let flags = [
            ("--similarity-features", recipe.preparation.similarity.is_some()),
            ("--threshold auto", matches!(self.threshold, Some(Threshold::Auto))),
            ("--warm-start", self.warm_start.is_some()),
            ("--cache-size", self.cache_size.is_some()),
        ];
        match flags.into_iter().find(|&(_, is_given)| is_given) {
            Some((flag, _)) => bail!("{flag} can't go with --memory"),
            None => Ok(()),
        }
    }

    /// The model's folder by default, since the system's temporary one is often in memory.
    fn scratch_folder(&self) -> PathBuf {
        if let Some(folder) = std::env::var_os("TMPDIR").filter(|it| !it.is_empty()) {
            return folder.into();
        }
        let output = self.output_path().0;
        let folder = output.parent().filter(|it| it.is_dir() && !output.starts_with("/dev"));
        folder.unwrap_or(Path::new(".")).to_owned()
    }
}

impl Spooled<'_> {
    fn n_classes(&self) -> usize {
        self.problem.target.classes().map_or(1, |classes| classes.lookup.spelled().len())
    }

    /// Learns everything from the `wanted` rows.
    fn fit(&self, title: &str, wanted: Filter) -> Result<(Pipeline, Baseline)> {
        let Problem { flags, recipe, data: digest, workers, .. } = &self.problem;
        let budget_for = |n_features| {
            let shape = (n_features, self.n_classes(), digest.table.numbers().is_sparse());
            Budget::new(self.memory, &recipe.estimator, shape, workers.count())
        };
        // Many columns take memory to prepare too.
        budget_for(self.spool.n_columns)?;
        let preprocessor =
            recipe.preparation.learn_batches(recipe.estimator.kernel(), &mut |visit| {
                let mut show = |batch: &Batch| {
                    let data = &batch.data;
                    visit(&data.table, batch.targets(), data.weights.as_deref())
                        .map_err(|error| data.explain(error))
                };
                self.spool.pass(wanted, &mut show).map_err(carry)
            })?;
        let budget = budget_for(preprocessor.n_outputs().unwrap_or(self.spool.n_columns))?;
        let (mut stock, mut baseline) =
            (Stock::new(budget, workers, self.spool), Baseline::default());
        self.spool.pass(wanted, &mut |batch| {
            baseline.add(batch.targets(), batch.data.weights.as_deref(), 0..batch.data.n_rows());
            stock.add(batch, &preprocessor)
        })?;

        let recipe =
            self.problem.recipe_in_units(preprocessor.target_scale.map_or(1.0, |it| it.scale));
        let model = workers.watch(title, |context| {
            recipe.estimator.fit_partitions(&mut stock, &Context { seed: flags.seed, ..context })
        })?;
        let parts = PipelineParts { preprocessor, ..model.into() };
        Ok((self.problem.name(parts)?, baseline))
    }
}
