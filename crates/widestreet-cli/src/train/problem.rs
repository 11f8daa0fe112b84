//! A training file, and what the flags ask to be done with it.

use anyhow::{Result, ensure};
use widestreet::prepare::TargetScale;
use widestreet::select::{Splitter, find_copies};
use widestreet::{Context, Estimator, FitOptions, Recipe, Table, Targets, TaskKind};

use super::Train;
use super::fit::Threshold;
use super::held_out::Baseline;
use super::target::Target;
use super::tune::Tuned;
use crate::console::{note, rounded};
use crate::data::Dataset;
use crate::workers::Workers;

pub(super) struct Problem<'a> {
    pub flags: &'a Train,
    pub recipe: Recipe,
    /// Why the task was inferred, unless the flags chose it.
    pub reason: Option<String>,
    /// What `--tune` chooses among.
    pub candidates: Vec<Estimator>,
    /// The latest search, whose winner replaces the recipe.
    pub tuned: Option<Tuned>,
    /// Whether Ctrl-C has ended a search. No other is started after that.
    pub is_interrupted: bool,
    pub data: &'a Dataset,
    pub size: Size,
    pub target: Target,
    pub workers: &'a Workers,
    /// The row that each is a copy of, or else itself, if any rows are to be split.
    pub copies: Option<Vec<usize>>,
}

/// How many rows a file has, and how many of their cells are missing.
#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    pub n_rows: usize,
    pub missing_numbers: usize,
    pub missing_text: usize,
}

/// What to multiply weights by, from the sum and the number of those that aren't zero. Shares that
/// sum to 1 would otherwise act like a tiny C. Larger weights are counts of rows, and stay.
pub(super) fn weight_factor(total: f64, n_weighted: usize) -> f64 {
    let mean = total / n_weighted as f64;
    if !(mean.is_normal() && mean > 0.0 && mean < 1.0 - 1e-9) {
        return 1.0;
    }
    note(format!("the weights have a mean of {}, and are rescaled to a mean of 1", rounded(mean)));
    mean.recip()
}

impl Size {
    pub fn add(&mut self, table: &Table) {
        self.n_rows += table.n_rows();
        for row in 0..table.n_rows() {
            let count = |_, value: f64| self.missing_numbers += usize::from(value.is_nan());
            table.numbers().for_each_nonzero(row, count);
        }
        let text = table.text().iter().flat_map(|(_, cells)| cells.codes());
        self.missing_text += text.filter(Option::is_none).count();
    }
}

impl<'a> Problem<'a> {
    pub fn new(
        flags: &'a Train,
        chosen: Option<TaskKind>,
        data: &'a Dataset,
        workers: &'a Workers,
    ) -> Result<Self> {
        let (mut recipe, reason) = flags.recipe_for_data(chosen, data)?;
        let target = Target::read(data, recipe.estimator.task())?;
        let mut candidates = flags.candidates(recipe.estimator.task())?;
        let estimators = candidates.iter_mut().chain([&mut recipe.estimator]);
        for estimator in estimators {
            if let Some(class_weight) = estimator.class_weight_mut() {
                *class_weight = target.class_weight(flags.model.class_weight())?;
            }
            // A search must try the weights that the threshold will be chosen with.
            if let Some(Threshold::Auto) = flags.threshold {
                *estimator = estimator.clone().balanced_unless_weighted();
            }
        }
        if let (Some(_), Some(classes)) = (flags.threshold, target.classes()) {
            let (name, n) = (data.target_name(), classes.lookup.spelled().len());
            ensure!(n == 2, "--threshold needs two classes, but {name} has {n}");
        }
        let splits = flags.score.splits_rows()
            || flags.tune.tune
            || matches!(flags.threshold, Some(Threshold::Auto));
        let compare = |context: Context| find_copies(&data.table, target.targets(), &context);
        let copies = (splits && flags.memory.is_none())
            .then(|| workers.watch("Comparing", compare))
            .transpose()?;
        let (mut size, tuned, is_interrupted) = (Size::default(), None, false);
        size.add(&data.table);
        Ok(Self {
            flags,
            recipe,
            reason,
            candidates,
            tuned,
            is_interrupted,
            data,
            size,
            target,
            workers,
            copies,
        })
    }

    /// All rows that have any weight.
    pub fn rows(&self) -> Vec<usize> {
        let counts = |&row: &usize| self.data.weights.as_ref().is_none_or(|all| all[row] != 0.0);
        (0..self.data.n_rows()).filter(counts).collect()
    }

    pub fn splitter(&self) -> Splitter<'_> {
        Splitter {
            classes: self.target.targets().classes(),
            groups: self.data.groups.as_deref(),
            copies: self.copies.as_deref(),
            times: self.data.times.as_deref(),
            seed: self.flags.seed,
        }
    }

    /// The weights, the seed and the memory that the flags give.
    pub fn options<'o>(&'o self, context: Context<'o>) -> FitOptions<'o> {
        let cache_bytes = self.flags.cache_size.map(|size| size.saturating_mul(1 << 20));
        let context = Context { cache_bytes, seed: self.flags.seed, ..context };
        FitOptions { weights: self.data.weights.as_deref(), context, ..FitOptions::default() }
    }

    /// The size, in the target's units, of the unit that a model of these `rows` learns in.
    pub fn target_unit(&self, rows: &[usize]) -> Result<f64> {
        match self.target.targets() {
            Targets::Values(values) if self.recipe.preparation.scale_target => {
                let options = FitOptions { rows: Some(rows), ..self.options(Context::default()) };
                Ok(TargetScale::learn(values, &options).map_err(|it| self.data.explain(it))?.scale)
            }
            _ => Ok(1.0),
        }
    }

    /// What these `rows` would answer without their features.
    pub fn baseline(&self, rows: &[usize]) -> Baseline {
        let mut baseline = Baseline::default();
        baseline.add(self.target.targets(), self.data.weights.as_deref(), rows.iter().copied());
        baseline
    }
}
