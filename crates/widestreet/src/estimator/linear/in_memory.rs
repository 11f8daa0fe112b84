//! A linear SVM on rows that are at hand, for which the linear solver has all its methods.

use super::{LinearFunctions, LinearSvm};
use crate::data::{Features, Rows, Targets};
use crate::error::Result;
use crate::estimator::FitOptions;
use crate::estimator::one_vs_rest::{self, Coding};
use crate::estimator::origin::LocalOrigin;
use crate::estimator::training_set::TrainingSet;
use crate::estimator::tuning::BYTES_PER_DUAL;
use crate::estimator::used_columns::UsedColumns;
use crate::model::{LinearModel, Model, check_weight_count};
use crate::runtime::{Context, Job, check_memory};
use crate::solver::linear::{
    Criterion, Design, Intercept, LinearSettings, LinearSolution, LinearSolver, PenaltyNorm,
};

impl LinearSvm<'_> {
    pub fn fit(&self, x: Features, y: Targets, options: &FitOptions) -> Result<LinearModel> {
        let data = TrainingSet::new(x, y, self.class_weight, self.intercept, options)?;
        // The solvers of the L2 penalty centre the rows themselves.
        if (self.penalty, self.intercept) == (PenaltyNorm::L1, Intercept::Free)
            && let Some(origin) = LocalOrigin::find(&data.sample, data.strata.len())
        {
            let near = self.fit(
                origin.subtract_from(&x)?.view(),
                y,
                &FitOptions { start: None, ..*options },
            )?;
            let (weights, mut intercepts) = (near.weights().to_owned(), near.intercepts().to_vec());
            origin.move_back(&weights, &mut intercepts);
            let functions =
                LinearFunctions { weights, intercepts, reports: near.reports().to_vec() };
            return self.finish(near.task().clone(), functions);
        }
        let task = self.task(&data.strata);
        check_weight_count(task.n_functions().saturating_mul(x.n_columns()))?;
        let is_alike =
            |model: &&LinearModel| *model.task() == task && model.n_features() == x.n_columns();
        let start = options.start.and_then(Model::as_linear).filter(is_alike);
        let functions =
            self.with_design(&data, self.c, &options.context, |design, used, job| {
                self.solve_all(&data, design, used, start, job)
            })?;
        self.finish(task, functions)
    }

    /// See [`LinearSvc::l1_min_c`](crate::LinearSvc::l1_min_c).
    pub fn l1_min_c(&self, x: Features, y: &[i64], options: &FitOptions) -> Result<f64> {
        let data =
            TrainingSet::new(x, Targets::Classes(y), self.class_weight, self.intercept, options)?;
        check_weight_count(x.n_columns())?;
        self.with_design(&data, 1.0, &options.context, |design, _, job| {
            let mut steepest = 0.0f64;
            for coding in Coding::one_vs_rest(&data.factors) {
                let signs = class_targets(&data, &coding);
                steepest =
                    steepest.max(weighted(design, &data, &coding).steepest_slope(&signs, job)?);
            }
            Ok(1.0 / steepest)
        })
    }

    /// Runs `task` on the context's threads with the rows, whose costs are `c` times their weights.
    fn with_design<R: Send>(
        &self,
        TrainingSet { sample, .. }: &TrainingSet,
        c: f64,
        context: &Context,
        task: impl FnOnce(&Design, &UsedColumns, &Job) -> Result<R> + Send,
    ) -> Result<R> {
        let (used, narrow) = UsedColumns::narrow(&sample.features);
        let x = &narrow.as_ref().map_or(sample.features.reborrow(), Features::from);
        Job::run(context, x.reading_work(sample.len()) + x.n_columns() as f64 * 1e3, |job| {
            let (costs, mut copy) =
                (sample.weights.iter().map(|weight| c * weight).collect(), None);
            let design = Design::new(
                Rows::new(x, &mut copy),
                (&sample.rows).into(),
                costs,
                self.intercept,
                job,
            );
            task(&design.map_err(|error| used.locate(error))?, &used, job)
        })
    }

    fn solve_all(
        &self,
        data: &TrainingSet,
        design: &Design,
        used: &UsedColumns,
        start: Option<&LinearModel>,
        job: &Job,
    ) -> Result<LinearFunctions> {
        let (loss, codings) = self.problems(&data.factors);
        check_memory(BYTES_PER_DUAL * data.sample.len() * loss.n_functions())?;
        let (penalty, stopping, criterion) = (self.penalty, self.stopping, Criterion::RelativeGap);
        let settings =
            |n_problems| LinearSettings { loss, penalty, stopping, criterion, n_problems };
        // Solves whose costs are the same share the products of their rows.
        let shared = || LinearSolver::new(design, settings(codings.len()), job);
        let shared = codings.iter().all(Coding::is_unweighted).then(shared).transpose()?;
        let solved = one_vs_rest::solve_each(&codings, job, |number, coding, share| {
            let start = start.map(|model| {
                let point = (number..number + loss.n_functions()).flat_map(|function| {
                    let intercept = model.intercepts()[function] - data.offset;
                    design.join(used.weights_of(model, function).into_iter(), intercept)
                });
                LinearSolution { point: point.collect(), duals: None }
            });
            let targets =
                if self.has_classes() { &class_targets(data, coding) } else { &data.targets };
            match &shared {
                Some(solver) => solver.solve(targets, start, share),
                None => LinearSolver::new(&weighted(design, data, coding), settings(1), job)?
                    .solve(targets, start, share),
            }
        })?;
        let functions =
            Vec::from_iter(solved.iter().flat_map(|(it, _)| it.point.chunks(design.dim())));
        Ok(LinearFunctions {
            weights: used.widen(&functions),
            intercepts: functions.iter().map(|it| design.split(it).1 + data.offset).collect(),
            reports: solved.iter().map(|&(_, report)| report).collect(),
        })
    }
}

fn class_targets(data: &TrainingSet, coding: &Coding) -> Vec<f64> {
    data.stratum_of.iter().map(|&class| coding.target(class as usize)).collect()
}

/// `design` with the coding's factor on the costs of each class.
fn weighted<'d>(design: &Design<'d>, data: &TrainingSet, coding: &Coding) -> Design<'d> {
    let mut design = design.clone();
    for (cost, &class) in design.costs.iter_mut().zip(&data.stratum_of) {
        *cost *= coding.factor(class as usize);
    }
    design
}
