//! Fitting a classifier: one decision function for each pair of classes.

use ndarray::Array2;

use super::calibration::{HeldOut, fit_sigmoids};
use super::classes::{Grouped, pair_index, pairs};
use super::fit::{Function, Stage, assemble, check_nu, check_room_for_pairs};
use super::pair_task::{PairTask, is_feasible};
use super::route::{self, Route};
use super::{Classes, Classifier, FitOptions, Model};
use crate::error::{check_count, check_memory, check_setting};
use crate::large::Local;
use crate::runtime::Job;
use crate::{ClassWeight, Error, Features, Kernel, Result, Stopping, Targets};

/// The settings of a support vector classifier. More than two classes are told apart one against
/// one.
///
/// ```
/// use ndarray::array;
/// use widestreet::{Kernel, Margin, Svc};
///
/// // The widest street between the classes runs from 1 to 3.
/// let x = array![[0.0], [1.0], [3.0], [4.0]];
/// let svc = Svc { kernel: Kernel::Linear, margin: Margin::C(f64::INFINITY), ..Svc::default() };
/// let model = svc.fit(&x, &[-1, -1, 1, 1])?;
/// assert_eq!(model.machine().support(), [1, 2]);
/// assert_eq!(model.predict(&array![[1.9], [2.1]])?, [-1, 1]);
/// # Ok::<(), widestreet::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Svc {
    /// How the width of the street trades against the rows that violate it.
    pub margin: Margin,
    /// The default is RBF.
    pub kernel: Kernel,
    /// Factors on the weights of each class's rows.
    pub class_weight: ClassWeight,
    /// Whether to calibrate probabilities, by cross-validation. They are for the classes as the
    /// rows' weights have them, whatever the class weights.
    pub probability: bool,
    /// If given, the fit is Nyström's approximation: the best function whose support vectors are
    /// this many rows, drawn evenly from the classes by the context's seed. Its time is linear in
    /// the rows. It needs a finite C and no probabilities, and stops and reports as a
    /// [`LinearSvc`](crate::LinearSvc) does.
    pub landmarks: Option<usize>,
    /// When to stop.
    pub stopping: Stopping,
}

/// How the width of the street trades against the rows that violate it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Margin {
    /// The cost of a violation; 1 by default. Infinity allows none: the hard margin.
    C(f64),
    /// At most this share of the weight violates the street, and at least this share supports it.
    ///
    /// Where only the class weights make that impossible for a pair of classes, ν chooses the C of
    /// the pair without them, and they scale that C for each class about their geometric mean.
    Nu(f64),
}

impl Default for Margin {
    fn default() -> Self {
        Self::C(1.0)
    }
}

impl Svc {
    /// Fits a classifier to the rows of `x` and their labels `y`.
    pub fn fit<'x>(&self, x: impl Into<Features<'x>>, y: &[i64]) -> Result<Classifier> {
        self.fit_with(x, y, &FitOptions::default())
    }

    /// [`fit`](Self::fit) with weights, a subset of the rows, a starting point or a context.
    pub fn fit_with<'x>(
        &self,
        x: impl Into<Features<'x>>,
        y: &[i64],
        options: &FitOptions,
    ) -> Result<Classifier> {
        self.fit_features(x.into(), y, options)
    }

    fn fit_features(&self, x: Features, y: &[i64], options: &FitOptions) -> Result<Classifier> {
        check_count("labels, one for each row", x.n_rows(), y.len())?;
        if self.landmarks.is_some() {
            return Local::run(x, Targets::Classes(y), options, |site| site.classify(self));
        }
        let grouped = self.group(x, y, options)?;
        self.check_margin(&grouped)?;
        let k = grouped.labels.len();
        let refit = |x: Features, options: &FitOptions| self.fit_features(x, y, options);
        let problem = (&self.kernel, &grouped.sample, k * (k - 1) / 2);
        if let Some((near, origin)) = options.fit_around_origin(problem, refit)? {
            let parts = near.machine.moved_back(&origin, &x);
            return Classifier::from_parts(self.clone(), near.classes().clone(), parts);
        }
        let c = if let Margin::C(c) = self.margin { Some(c) } else { None };
        let fit = |route, stopping| {
            let svc = Self { stopping, ..self.clone() };
            match route {
                Route::Weights => svc.fit_weights(&grouped, options),
                Route::Kernel => {
                    let stage = Stage { settings: &svc, start: options.start };
                    Ok(Self::fit_duals(&[stage], &grouped, options)?.remove(0))
                }
            }
        };
        let shape = (&grouped.sample, k);
        let mut classifier =
            route::fit((&self.kernel, c, self.stopping), shape, fit, |it| it.machine().report())?;
        classifier.settings.stopping = self.stopping;
        Ok(classifier)
    }

    /// Fits stages that differ only in their margin, by the kernel solver.
    pub(crate) fn fit_path(
        stages: &[Stage<Self>],
        x: Features,
        y: &[i64],
        options: &FitOptions,
    ) -> Result<Vec<Model>> {
        check_count("labels, one for each row", x.n_rows(), y.len())?;
        let grouped = stages[0].settings.group(x, y, options)?;
        stages.iter().try_for_each(|stage| stage.settings.check_margin(&grouped))?;
        Ok(Self::fit_duals(stages, &grouped, options)?.into_iter().map(Model::from).collect())
    }

    fn group<'x>(&self, x: Features<'x>, y: &[i64], options: &FitOptions) -> Result<Grouped<'x>> {
        Grouped::new(&options.sample(x, &self.kernel, &self.stopping)?, y, &self.class_weight)
    }

    fn fit_duals(
        stages: &[Stage<Self>],
        grouped: &Grouped,
        options: &FitOptions,
    ) -> Result<Vec<Classifier>> {
        let k = grouped.labels.len();
        check_room_for_pairs(k, grouped.sample.len(), stages.len())?;
        // The largest pairs go first, so that the threads finish together.
        let work = |&(first, second): &(usize, usize)| {
            ((grouped.ranges[first].len() + grouped.ranges[second].len()) as f64).powi(2)
        };
        let mut schedule: Vec<_> = pairs(k).collect();
        schedule.sort_by(|a, b| work(b).total_cmp(&work(a)));
        let all_work: f64 = schedule.iter().map(work).sum();

        options.run(&stages[0].settings.kernel, &grouped.sample, &grouped.ranges, |gram, job| {
            let mut fitted = job.map_long(&schedule, |&classes| {
                let share = work(&classes) / all_work;
                let task = PairTask { grouped, classes, share, seed: options.context.seed };
                Ok((pair_index(classes.0, classes.1, k), task.fit(gram, stages)?.into_iter()))
            })?;
            fitted.sort_unstable_by_key(|(index, _)| *index);
            let combine = |stage: &Stage<Self>| {
                let (functions, held_out): (Vec<_>, Vec<_>) =
                    fitted.iter_mut().filter_map(|(_, stages)| stages.next()).unzip();
                let held_out = held_out.into_iter().collect();
                stage.settings.combine(gram.gamma, grouped, &functions, held_out, job)
            };
            stages.iter().map(combine).collect()
        })
    }

    fn check_margin(&self, grouped: &Grouped) -> Result<()> {
        let nu = match self.margin {
            Margin::C(c) => return check_setting("C", c, c > 0.0, "positive"),
            Margin::Nu(nu) => nu,
        };
        check_nu(nu)?;
        let largest_nus = pairs(grouped.labels.len()).map(|classes| {
            let plain = grouped.largest_nu(classes, [1.0; 2]);
            plain.max(grouped.largest_nu(classes, grouped.factors(classes)))
        });
        let largest = largest_nus.fold(1.0, f64::min);
        if is_feasible(nu, largest) { Ok(()) } else { Err(Error::InfeasibleNu { nu, largest }) }
    }

    /// Gathers the support vectors of all pairs, each once, and calibrates them on their
    /// `held_out` decision values if they have those.
    pub(super) fn combine(
        &self,
        gamma: f64,
        grouped: &Grouped,
        functions: &[Function],
        held_out: Option<Vec<HeldOut>>,
        job: &Job,
    ) -> Result<Classifier> {
        let sigmoids = held_out.map(|values| fit_sigmoids(grouped, &values, job)).transpose()?;
        let mut supports = vec![false; grouped.sample.len()];
        for &(position, _) in functions.iter().flat_map(|function| &function.terms) {
            supports[position as usize] = true;
        }
        let positions: Vec<u32> = (0..)
            .zip(&supports)
            .filter(|&(_, &supports)| supports)
            .map(|(position, _)| position)
            .collect();
        let k = grouped.labels.len();
        let mut columns = vec![0; supports.len()];
        (0..).zip(&positions).for_each(|(column, &position)| columns[position as usize] = column);
        check_memory(size_of::<f64>() * (k - 1) * positions.len())?;
        let mut coefficients = Array2::zeros((k - 1, positions.len()));
        for ((first, second), function) in pairs(k).zip(functions) {
            for &(position, coefficient) in &function.terms {
                let row = if grouped.ranges[first].contains(&(position as usize)) {
                    second - 1
                } else {
                    first
                };
                coefficients[(row, columns[position as usize])] = coefficient;
            }
        }
        let count = |range: &std::ops::Range<usize>| {
            supports[range.clone()].iter().filter(|&&supports| supports).count()
        };
        let support_counts = grouped.ranges.iter().map(count).collect();
        let classes = Classes {
            labels: grouped.labels.clone(),
            support_counts,
            weights: grouped.weights.clone(),
            sigmoids,
            libsvm_order: None,
            answers_likeliest: false,
        };
        let parts = assemble(
            (&self.kernel, gamma),
            &grouped.sample,
            &positions,
            coefficients,
            functions,
            job,
        )?;
        Ok(Classifier::new(self.clone(), classes, parts))
    }
}
