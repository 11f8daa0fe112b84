//! `liblinear-train`.

use anyhow::{Context as _, Result, bail, ensure};
use clap::Args;
use widestreet::estimator::parameters::Value;
use widestreet::{Estimator, Intercept, Model};
use widestreet_io::foreign::{LiblinearModel, Rule, Solver};

use super::problem::{Common, Problem};
use super::search::Search;
use super::{read_rows_from_one, say};
use crate::output::write_text;

#[derive(Args)]
#[command(args_override_self = true, arg_required_else_help = true)]
pub struct LiblinearTrain {
    /// The problem: 1 or 2 squared hinge, 3 hinge, 4 Crammer-Singer, 5 squared hinge with an L1
    /// penalty, 11 or 12 squared SVR, 13 SVR, 21 one-class SVM [default: 1, or 2 with -C]
    #[arg(short = 's', value_parser = super::whole::<u8>(0..=21))]
    solver: Option<u8>,

    /// The cost of a violation [default: 1]
    #[arg(short = 'c', allow_hyphen_values = true)]
    c: Option<f64>,

    /// Half the width of a regression's tube [default: 0.1]
    #[arg(short = 'p', allow_hyphen_values = true)]
    epsilon: Option<f64>,

    /// The share of rows that may be novelties, for -s 21
    #[arg(short = 'n', default_value_t = 0.5, allow_hyphen_values = true)]
    nu: f64,

    /// A tolerance, which counts if it is below the solver's own: 0.0001, or 0.001 for -s 21
    #[arg(short = 'e', allow_hyphen_values = true)]
    tol: Option<f64>,

    /// Add a feature with this value, whose weight gives an intercept; none if it is negative
    #[arg(short = 'B', default_value_t = -1.0, allow_hyphen_values = true)]
    bias: f64,

    /// Leave the intercept out of the penalty; needs -B 1
    #[arg(short = 'R')]
    free_intercept: bool,

    /// Search for the best C, and for -s 11 the best -p, by cross-validation; write no model
    #[arg(short = 'C')]
    search: bool,

    #[command(flatten)]
    pub common: Common,
}

impl LiblinearTrain {
    pub fn run(&self) -> Result<()> {
        let common = &self.common;
        let number = self.solver.unwrap_or(if self.search { 2 } else { 1 });
        let solver =
            Solver::new(number)?.with_context(|| format!("there is no solver -s {number}"))?;
        let mut estimator = self.estimator(solver)?;
        let writes = !self.search && common.folds.is_none();
        let path = writes.then(|| common.model_path()).transpose()?;
        let rows = read_rows_from_one(&common.data)?;
        let problem = Problem::new(rows.features(rows.indices()), &rows, estimator.task(), common)?;
        drop(rows);
        if let Some(class_weight) = estimator.class_weight_mut() {
            *class_weight = common.class_weight(&problem);
        }
        if self.search {
            let search = Search { problem: &problem, bias: self.bias, quiet: common.quiet };
            return search.run(estimator, common.folds.unwrap_or(5), self.c, self.epsilon);
        }
        let Some(path) = path else {
            return problem.cross_validate(&estimator, common.folds.unwrap_or_default());
        };

        let rule = problem.fit(&estimator, None, None)?;
        let file =
            LiblinearModel { labels: problem.order_of(&rule), rule, solver, bias: self.bias };
        write_text(Some(&path), &file.to_text()?)?;
        match &file.rule {
            Rule::Fitted(model) if !common.quiet => self.describe(model, &file),
            _ => Ok(()),
        }
    }

    fn estimator(&self, solver: Solver) -> Result<Estimator> {
        ensure!(self.bias.is_finite(), "-B must be finite");
        ensure!(self.bias < 0.0 || solver.number() != 21, "-s 21 has its own intercept; drop -B");
        ensure!(self.tol.is_none_or(|tol| tol > 0.0), "-e must be positive");
        let intercept = match self.bias {
            1.0 if self.free_intercept => Intercept::Free,
            _ if self.free_intercept => bail!("-R needs -B 1"),
            scaling if scaling > 0.0 => Intercept::Penalized { scaling },
            _ => Intercept::None,
        };
        ensure!(!self.search || solver.number() != 21, "-C can't search for a one-class SVM");
        let estimator = solver.estimator(intercept);
        let mut values =
            Vec::from_iter(estimator.values().into_iter().map(|(it, value)| (it.name, value)));
        let own_tol = estimator.value("tol").and_then(|tol| tol.number());
        values.extend([
            ("C", self.c.unwrap_or(1.0).into()),
            ("epsilon", self.epsilon.unwrap_or(0.1).into()),
            ("nu", self.nu.into()),
        ]);
        values.extend(
            self.tol.filter(|&tol| Some(tol) < own_tol).map(|tol| ("tol", Value::Number(tol))),
        );
        Ok(estimator.kind().build(&values)?.estimator)
    }

    /// LIBLINEAR's dual solvers show the dual objective as a minimum: the primal's negative.
    fn describe(&self, model: &Model, file: &LiblinearModel) -> Result<()> {
        let (solver, reports) = (file.solver.number(), model.reports());
        let sign = if [1, 3, 4, 12, 13].contains(&solver) { -1.0 } else { 1.0 };
        let sorted = model.labels().unwrap_or_default();
        let order = file.labels.iter().filter_map(|label| sorted.binary_search(label).ok());
        for function in if reports.len() > 1 { order.collect() } else { vec![0] } {
            let (iterations, objective) =
                (reports[function].iterations, reports[function].objective);
            say(format_args!("\noptimization finished, #iter = {iterations}"))?;
            say(format_args!("Objective value = {:.6}", sign * objective))?;
            match model {
                Model::Linear(model) if solver == 5 => {
                    let intercept = (self.bias >= 0.0).then_some(&model.intercepts()[function]);
                    let all = model.weights().index_axis_move(ndarray::Axis(0), function);
                    let all = all.iter().chain(intercept);
                    let used = all.clone().filter(|&&weight| weight != 0.0).count();
                    say(format_args!("#nonzeros/#features = {used}/{}", all.count()))?;
                }
                Model::NoveltyDetector(model) => {
                    let (n_support, rho) = (model.machine().support().len(), model.offset());
                    say(format_args!("nSV = {n_support}\nrho = {rho:.6}"))?;
                }
                _ => {}
            }
        }
        Ok(())
    }
}
