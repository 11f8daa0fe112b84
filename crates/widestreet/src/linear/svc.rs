//! The linear classifier.

use super::fit::{Earlier, check_settings, split, with_design};
use super::labelled::Labelled;
use super::{Contest, Functions, Intercept, LinearModel, Origin, Task};
use crate::data::Sample;
use crate::error::{check_count, check_memory};
use crate::solver::linear::{
    Criterion, Design, LinearSettings, LinearSolution, LinearSolver, PenaltyNorm,
};
use crate::{ClassWeight, Features, FitOptions, Result, Stopping};

/// A solve has a dual for each row and function, and holds about this much for each.
const BYTES_PER_DUAL: usize = 48;

/// The settings of a linear support vector classifier, which minimises
/// penalty(w) + C·Σ weight·loss(row).
#[derive(Clone, Debug, PartialEq)]
pub struct LinearSvc {
    /// The cost of a violation; 1 by default.
    pub c: f64,
    /// The loss and the penalty.
    pub loss: SvcLoss,
    /// Free by default.
    pub intercept: Intercept,
    /// Factors on the weights of each class's rows.
    pub class_weight: ClassWeight,
    /// When to stop. `tol` bounds the relative duality gap, and is 10⁻⁴ by default.
    pub stopping: Stopping,
}

/// What a [`LinearSvc`] minimises. With y = ±1, a row's violation is max(0, 1 − y·f(x)). All but
/// the last tell each of more than two classes from the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SvcLoss {
    /// The violation's square, with the penalty ½‖w‖².
    #[default]
    SquaredHinge,
    /// The violation, with the penalty ½‖w‖².
    Hinge,
    /// The violation's square, with the penalty ‖w‖₁, which sets weights to zero.
    SquaredHingeL1,
    /// All classes at once: how far a row's own class is from beating every other by 1, with the
    /// penalty ½‖w‖² on each class.
    CrammerSinger,
}

impl Default for LinearSvc {
    fn default() -> Self {
        Self {
            c: 1.0,
            loss: SvcLoss::default(),
            intercept: Intercept::default(),
            class_weight: ClassWeight::default(),
            stopping: Stopping { tol: 1e-4, ..Stopping::default() },
        }
    }
}

impl LinearSvc {
    /// Fits a classifier to the rows of `x` and their labels `y`.
    ///
    /// ```
    /// use ndarray::array;
    /// use widestreet::LinearSvc;
    ///
    /// let x = array![[0.0, 1.0], [1.0, 2.0], [3.0, 0.0], [4.0, 1.0]];
    /// let model = LinearSvc::default().fit(&x, &[7, 7, 9, 9])?;
    /// assert_eq!(model.predict_labels(&array![[0.0, 2.0], [5.0, 0.0]])?, [7, 9]);
    /// assert!(model.report().gap <= 1e-4);
    /// # Ok::<(), widestreet::Error>(())
    /// ```
    pub fn fit<'x>(&self, x: impl Into<Features<'x>>, y: &[i64]) -> Result<LinearModel> {
        self.fit_with(x, y, &FitOptions::default())
    }

    /// [`fit`](Self::fit) with weights, a subset of the rows, a starting point or a context.
    pub fn fit_with<'x>(
        &self,
        x: impl Into<Features<'x>>,
        y: &[i64],
        options: &FitOptions,
    ) -> Result<LinearModel> {
        self.fit_features(x.into(), y, options)
    }

    /// The largest C at which [`SvcLoss::SquaredHingeL1`] leaves every penalised weight at zero,
    /// with this intercept and these class weights. It is infinite if every C does.
    pub fn l1_min_c<'x>(
        &self,
        x: impl Into<Features<'x>>,
        y: &[i64],
        options: &FitOptions,
    ) -> Result<f64> {
        let data = self.label(x.into(), y, options)?;
        let (_, contests) =
            Self { loss: SvcLoss::SquaredHingeL1, ..self.clone() }.contests(&data.factors)?;
        with_design(&data.sample, (1.0, self.intercept, 1), options, |design, _, job| {
            let mut strongest = 0.0f64;
            for Contest { targets, factors } in &contests {
                let signs = Vec::from_iter(data.by_row(targets));
                strongest = strongest.max(data.weigh(design, factors).steepest_slope(&signs, job)?);
            }
            Ok(1.0 / strongest)
        })
    }

    fn label<'x>(&self, x: Features<'x>, y: &[i64], options: &FitOptions) -> Result<Labelled<'x>> {
        check_settings(self.c, self.intercept, &self.stopping)?;
        check_count("labels, one for each row", x.n_rows(), y.len())?;
        Labelled::new(Sample::new(x, options.rows, options.weights)?, y, &self.class_weight)
    }

    fn fit_features(&self, x: Features, y: &[i64], options: &FitOptions) -> Result<LinearModel> {
        let data = self.label(x, y, options)?;
        // The solvers of the L2 penalty centre the rows themselves.
        if (self.loss, self.intercept) == (SvcLoss::SquaredHingeL1, Intercept::Free)
            && let Some(origin) = Origin::find(&data.sample, data.labels.len())
        {
            let options = FitOptions { start: None, ..*options };
            let near = self.fit_with(&origin.subtract_from(&x)?, y, &options)?;
            let (weights, mut intercepts) = (near.weights().to_owned(), near.intercepts().to_vec());
            origin.move_back(&weights, &mut intercepts);
            let functions = Functions { weights, intercepts, reports: near.reports().to_vec() };
            return functions.into_model(near.trainer().clone(), near.task().clone());
        }
        let (loss, contests) = self.contests(&data.factors)?;
        check_memory(BYTES_PER_DUAL * data.sample.len() * loss.n_functions())?;
        let penalty =
            if self.loss == SvcLoss::SquaredHingeL1 { PenaltyNorm::L1 } else { PenaltyNorm::L2 };
        let (task, rule) =
            (Task::Classification(data.labels.clone()), (self.stopping, Criterion::RelativeGap));
        let shape = (self.c, self.intercept, task.n_functions());
        with_design(&data.sample, shape, options, |design, used, job| {
            let old = Earlier::find(options, &task, used);
            let is_plain = contests.iter().flat_map(|it| &it.factors).all(|&factor| factor == 1.0);
            let settings = |n_problems| LinearSettings {
                loss,
                penalty,
                stopping: rule.0,
                criterion: rule.1,
                n_problems,
            };
            let shared = || LinearSolver::new(design, settings(contests.len()), job);
            let shared = is_plain.then(shared).transpose()?;
            let numbered = Vec::from_iter(contests.iter().enumerate());
            let solved = job.map_long(&numbered, |&(number, Contest { targets, factors })| {
                let start = old.map(|old| {
                    let functions = number..number + loss.n_functions();
                    let point = functions.flat_map(|function| old.start(function, design).point);
                    LinearSolution { point: point.collect(), duals: None }
                });
                let (targets, share) =
                    (Vec::from_iter(data.by_row(targets)), 1.0 / contests.len() as f64);
                let (solution, report) = match &shared {
                    Some(solver) => solver.solve(&targets, start, share)?,
                    None => LinearSolver::new(&data.weigh(design, factors), settings(1), job)?
                        .solve(&targets, start, share)?,
                };
                Ok((solution.point, report))
            })?;
            let (points, reports): (Vec<_>, _) = solved.into_iter().unzip();
            self.conclude(data.labels.clone(), split((design, used), &points, reports))
        })
    }
}

impl Labelled<'_> {
    /// `design` with a factor on the costs of each class.
    fn weigh<'d>(&self, design: &Design<'d>, factors: &[f64]) -> Design<'d> {
        let mut design = design.clone();
        design.costs.iter_mut().zip(self.by_row(factors)).for_each(|(cost, by)| *cost *= by);
        design
    }
}
