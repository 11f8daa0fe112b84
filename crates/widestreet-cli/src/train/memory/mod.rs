//! `--memory`: training on a file that is never all in memory.
//!
//! The file is parsed once, into a `spool` on disk. Each fit learns its preparation in passes over
//! that, and puts the prepared rows in a `stock` of partitions, which answer the solver.

mod budget;
mod record;
mod score;
mod shelf;
mod spool;
mod stock;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use widestreet::{
    Context, DecisionRule, Estimator, Pipeline, PipelineParts, SvcLoss, Targets, TaskKind,
};

use self::budget::{Budget, LEAST_MEGABYTES};
use self::spool::{Batch, Spool};
use self::stock::{Stock, carry};
use super::Train;
use super::fit::{Fitted, Problem, Threshold};
use super::score::Score;
use crate::data::Wanted;

/// A problem whose dataset is only the digest of its spool.
struct Spooled<'a> {
    problem: Problem<'a>,
    spool: Spool<'a>,
    /// In megabytes, and where the rest goes.
    memory: (usize, &'a Path),
}

/// What the rows that a model learns from would answer without their features.
#[derive(Default)]
struct Baseline {
    class_weights: BTreeMap<i64, f64>,
    mean: f64,
    weight: f64,
}

impl Train {
    pub(super) fn run_within(&self, megabytes: usize, chosen: Option<TaskKind>) -> Result<()> {
        self.check_streamable(megabytes, chosen)?;
        let (workers, folder) = (self.workers.start()?, self.scratch_folder());
        let wanted = Wanted { target: true, precomputed: false };
        let (mut spool, digest) = workers
            .run(|| Spool::read(self.data.training_batches(&self.columns, wanted)?, &folder))?;
        let (recipe, reason) = self.recipe_for_data(chosen, &digest)?;
        let problem = Problem { size: spool.size, ..self.problem(recipe, &digest, &workers)? };
        spool.settle(&digest, &problem.target)?;
        let spooled = Spooled { problem, spool, memory: (megabytes, &folder) };
        let mut score = spooled.score_by_splits()?;

        let started = Instant::now();
        let (pipeline, baseline) = spooled.fit("Training", None)?;
        let (problem, seconds) = (&spooled.problem, started.elapsed().as_secs_f64());
        if let Some(path) = &self.score.test {
            score = Score::Measured(spooled.score_on(&pipeline, &baseline, path)?.into());
        }
        let fitted = Fitted { pipeline, objectives: Vec::new() };
        let mut summary = problem.describe_fit(&fitted, reason.as_deref(), seconds);
        problem.describe_score(&mut summary, &score)?;
        self.save(&fitted.pipeline, problem.size.n_rows, &mut summary)?;
        summary.print(self.json)
    }

    /// Refuses what needs all rows at once.
    fn check_streamable(&self, megabytes: usize, chosen: Option<TaskKind>) -> Result<()> {
        ensure!(megabytes >= LEAST_MEGABYTES, "--memory must be at least {LEAST_MEGABYTES}");
        let recipe = match chosen {
            Some(task) => self.recipe(task)?,
            None => self
                .recipe(TaskKind::Classification)
                .or_else(|error| self.recipe(TaskKind::Regression).map_err(|_| error))?,
        };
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
        let splits_in_order = self.columns.group.is_some() || self.columns.time.is_some();
        ensure!(
            !(splits_in_order && self.score.splits_rows()),
            "with --memory, rows can't be held out by --group or --time; use --test or --no-score"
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
    fn pass(
        &self,
        wanted: Option<&dyn Fn(f64) -> bool>,
        visit: &mut dyn FnMut(&Batch) -> Result<()>,
    ) -> Result<()> {
        self.spool.pass((self.problem.data, self.problem.flags.seed), wanted, visit)
    }

    fn n_classes(&self) -> usize {
        self.problem.target.classes().map_or(1, |classes| classes.lookup.spelled().len())
    }

    /// Learns everything from the rows whose lots are `wanted`.
    fn fit(
        &self,
        title: &str,
        wanted: Option<&dyn Fn(f64) -> bool>,
    ) -> Result<(Pipeline, Baseline)> {
        let Problem { flags, recipe, data: digest, workers, .. } = &self.problem;
        let budget_for = |n_features| {
            let shape = (n_features, self.n_classes(), digest.table.numbers().is_sparse());
            Budget::new(self.memory, &recipe.estimator, shape, workers.count())
        };
        // Many columns take memory to prepare too.
        budget_for(self.spool.n_columns)?;
        let preprocessor = recipe.prepare_batches(&mut |visit| {
            let mut show = |batch: &Batch| {
                let data = &batch.data;
                visit(&data.table, batch.targets(), data.weights.as_deref())
                    .map_err(|error| data.explain(error))
            };
            self.pass(wanted, &mut show).map_err(carry)
        })?;
        let budget = budget_for(preprocessor.n_outputs().unwrap_or(self.spool.n_columns))?;
        let (mut stock, mut baseline) = (Stock::new(budget, workers, digest), Baseline::default());
        self.pass(wanted, &mut |batch| {
            baseline.add(batch);
            stock.add(batch, &preprocessor)
        })?;

        let recipe =
            self.problem.recipe_in_units(preprocessor.target_scale.map_or(1.0, |it| it.scale));
        let model = workers.watch(title, |context| {
            recipe.estimator.fit_partitions(&mut stock, &Context { seed: flags.seed, ..context })
        })?;
        let rule = match flags.threshold {
            Some(Threshold::Value(value)) => DecisionRule::Threshold(value),
            _ => DecisionRule::Plain,
        };
        let parts = PipelineParts { preprocessor, rule, ..model.into() };
        Ok((self.problem.name(parts)?, baseline))
    }
}

impl Baseline {
    fn add(&mut self, batch: &Batch) {
        for row in 0..batch.data.n_rows() {
            let weight = batch.weight(row);
            self.weight += weight;
            match batch.targets() {
                Targets::Classes(labels) => {
                    *self.class_weights.entry(labels[row]).or_default() += weight;
                }
                Targets::Values(values) => {
                    self.mean += (values[row] - self.mean) * weight / self.weight;
                }
                Targets::None => {}
            }
        }
    }

    /// The first of the heaviest classes.
    fn commonest(&self) -> i64 {
        let classes = self.class_weights.iter().rev();
        classes.max_by(|a, b| a.1.total_cmp(b.1)).map_or(0, |(&label, _)| label)
    }
}
