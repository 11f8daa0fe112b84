//! The linear classifier.

use std::ops::Range;

use super::exact::{Band, Design, Goal, Loss, Penalty, Solution, Solver};
use super::fit::{Earlier, assemble, check_settings, with_design};
use super::{Intercept, LinearModel, Task, Trainer};
use crate::data::Sample;
use crate::error::check_count;
use crate::runtime::Job;
use crate::svm::Grouped;
use crate::{ClassWeight, Features, FitOptions, Report, Result, Stopping};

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

/// The rows of the classes that have any weight, in the caller's order.
struct Labelled<'a> {
    sample: Sample<'a>,
    labels: Vec<i64>,
    /// The factor on the weights of each class.
    factors: Vec<f64>,
    /// Each row's position among `labels`.
    classes: Vec<usize>,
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
        with_design(&data.sample, (1.0, self.intercept, 1), options, |design, _, job| {
            let mut strongest = 0.0f64;
            for class in data.positive_classes() {
                let design = data.weigh(design, |other| data.factor_against(class, other));
                strongest = strongest.max(design.strongest_pull(&data.signs(class), job)?);
            }
            Ok(1.0 / strongest)
        })
    }

    fn label<'x>(&self, x: Features<'x>, y: &[i64], options: &FitOptions) -> Result<Labelled<'x>> {
        check_settings(self.c, self.intercept, &self.stopping)?;
        check_count("labels, one for each row", x.n_rows(), y.len())?;
        let sample = Sample::new(x, options.rows, options.weights)?;
        let Grouped { labels, weights: factors, .. } =
            Grouped::new(&sample, y, &self.class_weight)?;
        let classes = sample.rows.iter().map(|&row| labels.binary_search(&y[row]).ok());
        let (kept, classes): (Vec<usize>, _) =
            classes.enumerate().filter_map(|(position, class)| Some((position, class?))).unzip();
        let sample = if kept.len() < sample.len() { sample.select(&kept) } else { sample };
        Ok(Labelled { sample, labels, factors, classes })
    }

    fn fit_features(&self, x: Features, y: &[i64], options: &FitOptions) -> Result<LinearModel> {
        let data = self.label(x, y, options)?;
        let task = Task::Classification(data.labels.clone());
        with_design(
            &data.sample,
            (self.c, self.intercept, data.positive_classes().len()),
            options,
            |design, used, job| {
                let old = Earlier::find(options, &task, used);
                let (points, reports): (Vec<_>, _) = match self.loss {
                    SvcLoss::CrammerSinger => self.fit_together(&data, design, old, job)?,
                    _ => self.fit_against_rest(&data, design, old, job)?,
                };
                let functions: Vec<&[f64]> =
                    points.iter().flat_map(|all| all.chunks(design.span())).collect();
                assemble(
                    (Trainer::Svc(self.clone()), task.clone()),
                    (design, used),
                    &functions,
                    reports,
                )
            },
        )
    }

    fn fit_against_rest(
        &self,
        data: &Labelled,
        design: &Design,
        old: Option<Earlier>,
        job: &Job,
    ) -> Result<Fitted> {
        let penalty = if self.loss == SvcLoss::SquaredHingeL1 { Penalty::L1 } else { Penalty::L2 };
        let objective = (Loss::Band(Band::hinge(self.loss != SvcLoss::Hinge)), penalty);
        let rule = (self.stopping, Goal::RelativeGap);
        let is_uniform = data.factors.iter().all(|&factor| factor == 1.0);
        let shared = is_uniform.then(|| Solver::new(design, objective, rule, job)).transpose()?;
        let classes = Vec::from_iter(data.positive_classes());
        let fitted = job.map_long(&classes, |&class| {
            let start = old.map(|old| old.start(class - classes[0], design));
            let (signs, share) = (data.signs(class), 1.0 / classes.len() as f64);
            let (solution, report) = match &shared {
                Some(solver) => solver.solve(&signs, start, share)?,
                None => {
                    let design = data.weigh(design, |other| data.factor_against(class, other));
                    Solver::new(&design, objective, rule, job)?.solve(&signs, start, share)?
                }
            };
            Ok((solution.point, report))
        })?;
        Ok(fitted.into_iter().unzip())
    }

    fn fit_together(
        &self,
        data: &Labelled,
        design: &Design,
        old: Option<Earlier>,
        job: &Job,
    ) -> Result<Fitted> {
        let k = data.labels.len();
        let rule = (self.stopping, Goal::RelativeGap);
        if k == 2 {
            // The two functions are opposite, and their difference is the hinge's solution at 2C.
            let design = data.weigh(design, |class| 2.0 * data.factors[class]);
            let solver =
                Solver::new(&design, (Loss::Band(Band::hinge(false)), Penalty::L2), rule, job)?;
            let start = old.map(|old| old.start(0, &design));
            let (solution, report) = solver.solve(&data.signs(1), start, 1.0)?;
            let report = Report { objective: report.objective / 2.0, ..report };
            return Ok((vec![solution.point], vec![report]));
        }
        let design = data.weigh(design, |class| data.factors[class]);
        let start = old.map(|old| {
            let point = (0..k).flat_map(|class| old.start(class, &design).point).collect();
            Solution { point, duals: None }
        });
        let targets: Vec<f64> = data.classes.iter().map(|&class| class as f64).collect();
        let solver = Solver::new(&design, (Loss::Classes(k), Penalty::L2), rule, job)?;
        let (mut solution, report) = solver.solve(&targets, start, 1.0)?;
        if self.intercept == Intercept::Free {
            // Only their differences count.
            let intercepts = (1..=k).map(|class| class * design.span() - 1);
            let mean = intercepts.clone().map(|i| solution.point[i]).sum::<f64>() / k as f64;
            intercepts.for_each(|i| solution.point[i] -= mean);
        }
        Ok((vec![solution.point], vec![report]))
    }
}

/// The point and the report of each solve.
type Fitted = (Vec<Vec<f64>>, Vec<Report>);

impl Labelled<'_> {
    /// The classes that are each told from the rest.
    fn positive_classes(&self) -> Range<usize> {
        usize::from(self.labels.len() == 2)..self.labels.len()
    }

    fn signs(&self, positive: usize) -> Vec<f64> {
        self.classes.iter().map(|&class| if class == positive { 1.0 } else { -1.0 }).collect()
    }

    /// As in LIBLINEAR, a class's factor doesn't apply while it is one of several in the rest.
    fn factor_against(&self, positive: usize, class: usize) -> f64 {
        if class == positive || self.labels.len() == 2 { self.factors[class] } else { 1.0 }
    }

    /// `design` with a factor on the costs of each class.
    fn weigh<'d>(&self, design: &Design<'d>, factor: impl Fn(usize) -> f64) -> Design<'d> {
        let mut design = design.clone();
        design
            .costs
            .iter_mut()
            .zip(&self.classes)
            .for_each(|(cost, &class)| *cost *= factor(class));
        design
    }
}
