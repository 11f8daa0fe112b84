//! From the caller's data to a descent for each decision function.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

use super::descent::{Descent, Outcome};
use super::examples::{Examples, Sides};
use super::{Iterate, Sgd, SgdFit, SgdState};
use crate::data::{Rows, Sample};
use crate::error::{check_count, check_setting};
use crate::linear::fit::check_weight_count;
use crate::linear::labelled::Labelled;
use crate::linear::used::UsedColumns;
use crate::runtime::Job;
use crate::{ClassWeight, Error, Features, FitOptions, LinearModel, Model, Result, Targets, Task};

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
    /// use widestreet::{Sgd, SgdState, Targets, Task};
    ///
    /// let (sgd, mut state) = (Sgd::default(), SgdState::new(Task::Classification(vec![0, 1]), 1)?);
    /// sgd.partial_fit(&mut state, &array![[-2.0], [-3.0]], Targets::Classes(&[0, 0]))?;
    /// sgd.partial_fit(&mut state, &array![[2.0], [3.0]], Targets::Classes(&[1, 1]))?;
    /// assert_eq!(state.to_model(&sgd)?.predict_labels(&array![[-1.0], [1.0]])?, [0, 1]);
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
        let (task, factors) = self.find_task(&mut sample, y, options.state)?;
        self.check(&task)?;
        check_weight_count(task.n_functions().saturating_mul(x.n_columns()))?;
        // From a start of zero, the weights of empty columns stay there.
        let is_cold = options.state.is_none() && options.fit.start.is_none();
        let (used, narrow) =
            if is_cold { UsedColumns::narrow(&x) } else { (UsedColumns::all(&x), None) };
        let x = narrow.as_ref().map_or(x.reborrow(), Features::from);
        let fresh;
        let state = match (options.state, options.fit.start) {
            (Some(state), _) => state,
            (None, start) => {
                fresh = match start {
                    Some(Model::Linear(model)) => model.into(),
                    Some(_) => {
                        return Err(Error::Unsupported("SGD can only start from a linear model"));
                    }
                    None => SgdState::new(task.clone(), x.n_columns())?,
                };
                &fresh
            }
        };
        if state.task != task {
            return Err(Error::Unsupported(
                "the model to start from has another task or other classes",
            ));
        }
        state.check(x.n_columns())?;
        let work = x.reading_work(sample.len()) * self.max_epochs.min(self.patience) as f64;
        let fit = Job::run(&options.fit.context, work, |job| {
            let mut copy = None;
            let labels = if let Task::Classification(labels) = &task { &labels[..] } else { &[] };
            let examples = Examples::new(Rows::new(&x, &mut copy), &sample, y, labels, job)?;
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

    /// The task, and each class's weight. Drops the rows of classes that weigh nothing.
    fn find_task(
        &self,
        sample: &mut Sample,
        y: Targets,
        state: Option<&SgdState>,
    ) -> Result<(Task, Vec<f64>)> {
        let check_length =
            |length| check_count("targets, one for each row", sample.features.n_rows(), length);
        let y = match y {
            Targets::Classes(y) => check_length(y.len()).map(|()| y)?,
            Targets::Values(y) => {
                return check_length(y.len()).map(|()| (Task::Regression, vec![]));
            }
            Targets::None => return Ok((Task::NoveltyDetection, vec![])),
        };
        let given =
            if let ClassWeight::Given(given) = &self.class_weight { &given[..] } else { &[] };
        let factor_of = |label| given.iter().rfind(|it| it.0 == label).map_or(1.0, |it| it.1);
        let (labels, factors) = match state.map(|state| &state.task) {
            // A batch may lack some of the classes.
            Some(Task::Classification(labels)) if self.class_weight != ClassWeight::Balanced => {
                for &(_, factor) in given {
                    let is_weight = factor >= 0.0 && factor.is_finite();
                    check_setting("a class weight", factor, is_weight, "finite and not negative")?;
                }
                (labels.clone(), labels.iter().map(|&label| factor_of(label)).collect())
            }
            _ => {
                let found = Labelled::new(sample.clone(), y, &self.class_weight)?;
                (found.labels, found.factors)
            }
        };
        if given.iter().any(|&(_, factor)| factor == 0.0) {
            let kept =
                (0..sample.len()).filter(|&position| factor_of(y[sample.rows[position]]) > 0.0);
            *sample = sample.select(&kept.collect::<Vec<_>>());
        }
        if sample.rows.is_empty() {
            return Err(Error::AllWeightsZero);
        }
        Ok((Task::Classification(labels), factors))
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
        let sides: Vec<Sides> = match *factors {
            [] => vec![Sides::NONE],
            [first, second] => vec![Sides { positive: 1, factors: [first, second] }],
            _ => (0..)
                .zip(factors)
                .map(|(positive, &own)| Sides { positive, factors: [1.0, own] })
                .collect(),
        };
        let seeds =
            options.seeds.iter().copied().chain(std::iter::repeat_with(|| random.next_u32()));
        let functions: Vec<_> = sides.into_iter().zip(seeds).enumerate().collect();
        let outcomes = job.map_long(&functions, |&(function, (sides, seed))| {
            let share = 1.0 / functions.len() as f64;
            let descent = Descent::new(self, &examples, sides, state, function)?;
            descent.run(seed, options.record_objective, share, job)
        })?;
        Ok(join(state.task.clone(), outcomes))
    }
}

fn join(task: Task, outcomes: Vec<Outcome>) -> SgdFit {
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
