//! Linear models by stochastic gradient descent, all at once or batch by batch.

mod check;
mod state;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

pub use self::state::{Iterate, SgdFit, SgdState};
use super::FitOptions;
use super::one_vs_rest::{self, Coding};
use super::training_set::labels_of;
use super::used_columns::UsedColumns;
use crate::data::{ClassWeight, Features, Rows, Sample, Targets, check_values};
use crate::error::{Error, Result};
use crate::model::{LinearModel, Model, Penalty, Sgd, Task, check_weight_count};
use crate::runtime::Job;
use crate::solver::sgd::{Example, Examples, HeldOutScore, SgdOutcome, SgdProblem, SgdSolver};

/// Everything about a descent other than the data and the settings.
#[derive(Clone, Copy, Default)]
pub struct SgdOptions<'a> {
    /// A row's weight multiplies its steps, and a row that weighs nothing is left out. A `start`
    /// must be a linear model of the same task, and changes the result.
    pub fit: FitOptions<'a>,
    /// A descent to carry on, in place of `fit.start`.
    pub state: Option<&'a SgdState>,
    /// Whether to measure the objective after each epoch, which takes a pass over the rows.
    pub record_objective: bool,
    /// The seed of each function's shuffle. Missing ones come from the context's seed.
    pub seeds: &'a [u32],
    /// The rows that early stopping holds out, instead of random ones.
    pub held_out: Option<&'a [usize]>,
}

impl Sgd {
    /// Fits a model from zero weights.
    pub fn fit<'x>(&self, x: impl Into<Features<'x>>, y: Targets) -> Result<LinearModel> {
        self.fit_with(x, y, &SgdOptions::default())?.into_model(self)
    }

    /// Carries `state` on for one epoch over these rows. After an error it is unchanged.
    ///
    /// ```
    /// use ndarray::array;
    /// use widestreet::{Sgd, Targets};
    /// use widestreet::estimator::SgdState;
    /// use widestreet::model::Task;
    ///
    /// let (sgd, mut state) = (Sgd::default(), SgdState::new(Task::Classification(vec![0, 1]), 1)?);
    /// sgd.partial_fit(&mut state, &array![[-2.0], [-3.0]], Targets::Classes(&[0, 0]))?;
    /// sgd.partial_fit(&mut state, &array![[2.0], [3.0]], Targets::Classes(&[1, 1]))?;
    /// assert_eq!(state.to_model(&sgd)?.predict(&array![[-1.0], [1.0]])?.into_labels()?, [0, 1]);
    /// # Ok::<(), widestreet::Error>(())
    /// ```
    pub fn partial_fit<'x>(
        &self,
        state: &mut SgdState,
        x: impl Into<Features<'x>>,
        y: Targets,
    ) -> Result<()> {
        if self.validation.is_some() || self.class_weight == ClassWeight::Balanced {
            let cause = "early stopping and balanced class weights need all rows at once";
            return Err(Error::Unsupported(cause));
        }
        let options = SgdOptions { state: Some(state), ..SgdOptions::default() };
        *state = Self { max_epochs: 1, ..self.clone() }.fit_with(x, y, &options)?.state;
        Ok(())
    }

    /// [`fit`](Self::fit) with options, and with all that the descent found.
    pub fn fit_with<'x>(
        &self,
        x: impl Into<Features<'x>>,
        y: Targets,
        options: &SgdOptions,
    ) -> Result<SgdFit> {
        self.fit_features(x.into(), y, options)
    }

    fn fit_features(&self, x: Features, y: Targets, options: &SgdOptions) -> Result<SgdFit> {
        let mut sample = Sample::new(x, options.fit.rows, options.fit.weights)?;
        y.check_count(x.n_rows())?;
        let (task, factors) = match y {
            Targets::Classes(y) => {
                sample = sample.without_labels(y, &self.class_weight.left_out()?);
                self.find_classes(&sample, y, options.state)?
            }
            Targets::Values(_) => (Task::Regression, vec![1.0]),
            Targets::None => (Task::NoveltyDetection, vec![1.0]),
        };
        self.check(&task)?;
        check_weight_count(task.n_functions().saturating_mul(x.n_columns()))?;
        // From a start of zero, the weights of empty columns stay there.
        let is_cold = options.state.is_none() && options.fit.start.is_none();
        let (used, narrow) =
            if is_cold { UsedColumns::narrow(&x) } else { (UsedColumns::all(&x), None) };
        let x = narrow.as_ref().map_or(x.reborrow(), Features::from);
        let state = match (options.state, options.fit.start.map(Model::as_linear)) {
            (Some(state), _) => state,
            (None, Some(Some(model))) => &SgdState::from(model),
            (None, Some(None)) => {
                return Err(Error::Unsupported("SGD can only start from a linear model"));
            }
            (None, None) => &SgdState::new(task.clone(), x.n_columns())?,
        };
        if state.task != task {
            return Err(Error::Unsupported(
                "the model to start from has another task or other classes",
            ));
        }
        state.check(x.n_columns())?;

        let work = x.reading_work(sample.len()) * self.max_epochs.min(self.patience) as f64;
        let fit = Job::run(&options.fit.context, work, |job| {
            let (describe, mut copy) = (|row| stratum_and_target(&task, y, row), None);
            let examples = Examples::new(Rows::new(&x, &mut copy), &sample, describe, job)?;
            self.descend(examples, &factors, state, options, job)
        });
        let mut fit = fit.map_err(|error| used.locate(error))?;
        if narrow.is_some() {
            let SgdState { latest, average, .. } = &mut fit.state;
            for Iterate { weights, .. } in average.iter_mut().chain([latest]) {
                let functions =
                    weights.as_slice().expect("they were stacked").chunks(x.n_columns());
                *weights = used.widen(&Vec::from_iter(functions));
            }
        }
        Ok(fit)
    }

    /// The task, and each class's weight.
    fn find_classes(
        &self,
        sample: &Sample,
        y: &[i64],
        state: Option<&SgdState>,
    ) -> Result<(Task, Vec<f64>)> {
        match state.map(|state| &state.task) {
            _ if sample.rows.is_empty() => Err(Error::AllWeightsZero),
            // A batch may lack some of the classes.
            Some(task @ Task::Classification(labels))
                if self.class_weight != ClassWeight::Balanced =>
            {
                let given = self.class_weight.given()?;
                Ok((
                    task.clone(),
                    labels.iter().map(|label| *given.get(label).unwrap_or(&1.0)).collect(),
                ))
            }
            _ => {
                let (classes, _) = sample.stratify(Some(y));
                Ok((
                    Task::Classification(labels_of(&classes)),
                    self.class_weight.factors(&classes)?,
                ))
            }
        }
    }

    fn descend(
        &self,
        mut examples: Examples,
        factors: &[f64],
        state: &SgdState,
        options: &SgdOptions,
        job: &Job,
    ) -> Result<SgdFit> {
        // The steps are mixed in, so that equal batches are shuffled differently.
        let seed = options.fit.context.seed ^ state.latest.steps.rotate_left(32);
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        match (self.validation, options.held_out) {
            (Some(_), Some(rows)) => examples.hold_out(rows)?,
            (Some(share), None) => examples.hold_out(&examples.draw(share, &mut random))?,
            (None, _) => {}
        }
        let (problem, codings) =
            (self.problem(&state.task, options.record_objective), Coding::one_vs_rest(factors));
        let seeds =
            options.seeds.iter().copied().chain(std::iter::repeat_with(|| random.next_u32()));
        let seeds = Vec::from_iter(seeds.take(codings.len()));
        let outcomes = one_vs_rest::solve_each(&codings, job, |function, coding, share| {
            let recode = |example: &Example| Example {
                target: coding.target(example.stratum as usize) * example.target,
                weight: coding.factor(example.stratum as usize) * example.weight,
                ..*example
            };
            let (latest, average) = (
                state.latest.function(function),
                state.average.as_ref().map(|it| it.function(function)),
            );
            SgdSolver::new(&problem, &examples, &recode, latest, average)?.run(
                seeds[function],
                share,
                job,
            )
        })?;
        Ok(join(state.task.clone(), outcomes))
    }

    fn problem(&self, task: &Task, record_objective: bool) -> SgdProblem {
        let Self {
            loss,
            alpha,
            schedule,
            intercept_rate,
            shuffle,
            average_from,
            max_epochs,
            tol,
            patience,
            ..
        } = *self;
        let (l1, l2) = match self.penalty {
            Penalty::L2 => (0.0, alpha),
            Penalty::L1 => (alpha, 0.0),
            Penalty::ElasticNet { l1_ratio } => (l1_ratio * alpha, (1.0 - l1_ratio) * alpha),
            Penalty::None => (0.0, 0.0),
        };
        let intercept_cost = if *task == Task::NoveltyDetection { alpha } else { 0.0 };
        let score =
            if *task == Task::Regression { HeldOutScore::RSquared } else { HeldOutScore::Accuracy };
        SgdProblem {
            loss,
            l1,
            l2,
            intercept_cost,
            schedule,
            alpha,
            intercept_rate,
            shuffle,
            average_from,
            max_epochs,
            tol,
            patience,
            score,
            record_objective,
        }
    }
}

/// A row's class, or 0; and its value, or a 1 for a coding to give the sign.
fn stratum_and_target(task: &Task, y: Targets, row: usize) -> Result<(usize, f64)> {
    match (task, y) {
        (Task::Classification(labels), Targets::Classes(y)) => {
            match labels.binary_search(&y[row]) {
                Ok(class) => Ok((class, 1.0)),
                Err(_) => Err(Error::UnknownClass { row, label: y[row] }),
            }
        }
        (_, Targets::Values(y)) => check_values(y, &[row]).map(|()| (0, y[row])),
        _ => Ok((0, 1.0)),
    }
}

fn join(task: Task, outcomes: Vec<SgdOutcome>) -> SgdFit {
    let epochs = outcomes.iter().map(|outcome| outcome.objectives.len()).max().unwrap_or(0);
    // A function that has stopped keeps its last objective.
    let after = |epoch: usize| {
        outcomes.iter().map(move |it| it.objectives[epoch.min(it.objectives.len() - 1)])
    };
    let objectives = (0..epochs).map(|epoch| after(epoch).sum()).collect();
    let reports = outcomes.iter().map(|outcome| outcome.report).collect();
    let (latest, averages): (Vec<_>, Vec<_>) =
        outcomes.into_iter().map(|it| (it.latest, it.average)).unzip();
    let average = averages.into_iter().collect::<Option<_>>().map(Iterate::stack);
    let average = average.filter(|average| average.steps > 0);
    SgdFit {
        state: SgdState { task, latest: Iterate::stack(latest), average },
        reports,
        objectives,
    }
}
