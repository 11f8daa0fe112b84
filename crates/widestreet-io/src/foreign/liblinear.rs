//! LIBLINEAR's model file.

use ndarray::{Array2, Axis};
use widestreet::model::{Task, Trainer};
use widestreet::{
    Estimator, Intercept, Kernel, LinearModel, LinearSvc, LinearSvr, Model, OneClass, SvcLoss,
    SvrLoss, TaskKind,
};

use super::error::{Error, Result};
use super::header::{Header, decode, parse_values, push, push_line};
use super::planes::Planes;
use super::{Exact, Format, Rule, UNKNOWN_REPORT, check_finite, check_fits_int, sorting_order};

const KEYS: [&str; 6] = ["solver_type", "nr_class", "label", "nr_feature", "bias", "rho"];
const SOLVERS: [(u8, &str); 12] = [
    (0, "L2R_LR"),
    (1, "L2R_L2LOSS_SVC_DUAL"),
    (2, "L2R_L2LOSS_SVC"),
    (3, "L2R_L1LOSS_SVC_DUAL"),
    (4, "MCSVM_CS"),
    (5, "L1R_L2LOSS_SVC"),
    (6, "L1R_LR"),
    (7, "L2R_LR_DUAL"),
    (11, "L2R_L2LOSS_SVR"),
    (12, "L2R_L2LOSS_SVR_DUAL"),
    (13, "L2R_L1LOSS_SVR_DUAL"),
    (21, "ONECLASS_SVM"),
];

/// One of LIBLINEAR's SVM solvers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Solver(u8);

/// What a LIBLINEAR model file holds. Its first feature has the index 1.
#[derive(Clone, Debug)]
pub struct LiblinearModel {
    /// A linear model, or one with the linear kernel and a single function.
    pub rule: Rule,
    /// It must suit the model's task.
    pub solver: Solver,
    /// The value of the feature whose weight gives the intercept. Negative if there is none.
    pub bias: f64,
    /// A classifier's labels, in the order in which the file lists them.
    pub labels: Vec<i64>,
}

impl Solver {
    /// The solver that LIBLINEAR's `-s` knows by this number, if any.
    pub fn new(number: u8) -> Result<Option<Self>> {
        if [0, 6, 7].contains(&number) {
            return Err(Error::Logistic);
        }
        Ok(SOLVERS.iter().any(|solver| solver.0 == number).then_some(Self(number)))
    }

    /// The one whose problem is nearest to the model's.
    pub(super) fn of(model: &Model) -> Self {
        let trainer = if let Model::Linear(model) = model { Some(model.trainer()) } else { None };
        Self(match (model.task(), trainer) {
            (_, Some(Trainer::Svc(svc))) if svc.loss == SvcLoss::SquaredHinge => 2,
            (_, Some(Trainer::Svc(svc))) if svc.loss == SvcLoss::CrammerSinger => 4,
            (_, Some(Trainer::Svc(svc))) if svc.loss == SvcLoss::SquaredHingeL1 => 5,
            (_, Some(Trainer::Svr(svr))) if svr.loss == SvrLoss::SquaredEpsilonInsensitive => 11,
            (TaskKind::Classification, _) => 3,
            (TaskKind::Regression, _) => 13,
            (TaskKind::NoveltyDetection, _) => 21,
        })
    }

    /// Its number for `-s`.
    pub fn number(self) -> u8 {
        self.0
    }

    /// The problem that it solves, with this `intercept` and otherwise default settings.
    pub fn estimator(self, intercept: Intercept) -> Estimator {
        let svc = |loss| Estimator::LinearSvc(LinearSvc { loss, intercept, ..Default::default() });
        let svr = |loss| Estimator::LinearSvr(LinearSvr { loss, intercept, ..Default::default() });
        match self.0 {
            1 | 2 => svc(SvcLoss::SquaredHinge),
            3 => svc(SvcLoss::Hinge),
            4 => svc(SvcLoss::CrammerSinger),
            5 => svc(SvcLoss::SquaredHingeL1),
            11 | 12 => svr(SvrLoss::SquaredEpsilonInsensitive),
            13 => svr(SvrLoss::EpsilonInsensitive),
            _ => Estimator::OneClass(OneClass { kernel: Kernel::Linear, ..OneClass::default() }),
        }
    }

    /// Crammer and Singer's keeps both of two classes' opposite functions.
    fn n_functions(self, n_classes: usize) -> usize {
        if n_classes == 2 && self.0 != 4 { 1 } else { n_classes }
    }
}

impl LiblinearModel {
    /// Reads a model file. It doesn't record C, ν or ε: the model's settings have their defaults.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        if Format::of(bytes) != Some(Format::Liblinear) {
            return Err(Error::NotOf("LIBLINEAR"));
        }
        let text = decode(bytes);
        let header = Header::parse(&text, &KEYS, "w")?;
        let name: String = header.one("solver_type")?;
        let solver = SOLVERS.iter().find(|solver| solver.1 == name).map(|it| Solver::new(it.0));
        let solver = solver.transpose()?.flatten().ok_or_else(|| header.refuse("solver_type"))?;
        let bias = header.finite("bias", 1)?.ok_or(Error::Missing("bias"))?[0];
        let intercept =
            if bias > 0.0 { Intercept::Penalized { scaling: bias } } else { Intercept::None };
        let estimator = solver.estimator(intercept);
        let (k, labels) = match (estimator.task(), header.one("nr_class")?) {
            (TaskKind::Classification, k @ 1..) => (k, header.list("label", k)?),
            (_, 2) => (2, Vec::new()),
            _ => return Err(header.refuse("nr_class")),
        };
        let mut planes = read_planes(&header, solver.n_functions(k), bias)?;

        let linear = |trainer, task, Planes { weights, intercepts }| {
            let model =
                LinearModel::from_parts(trainer, task, weights, intercepts, vec![UNKNOWN_REPORT]);
            model.map(|model| Rule::Fitted(model.into()))
        };
        let rule = match estimator {
            _ if k == 1 => Rule::Constant(labels[0]),
            Estimator::LinearSvc(svc) => {
                let order = sorting_order(&labels);
                let sorted = order.iter().map(|&class| labels[class]).collect();
                let planes = match k {
                    2 => planes.select(&[0], first_sign(&labels) * planes.intercepts.len() as f64),
                    _ => planes.select(&order, 1.0),
                };
                linear(Trainer::Svc(svc), Task::Classification(sorted), planes)?
            }
            Estimator::LinearSvr(svr) => linear(Trainer::Svr(svr), Task::Regression, planes)?,
            _ => {
                planes.intercepts[0] -= header.one::<f64>("rho")?;
                Rule::Fitted(planes.into_detector()?)
            }
        };
        Ok(Self { rule, solver, bias, labels })
    }

    /// The content of the file. Every number reads back exactly.
    pub fn to_text(&self) -> Result<String> {
        let planes = match &self.rule {
            Rule::Constant(_) => Planes { weights: Array2::zeros((1, 1)), intercepts: vec![0.0] },
            Rule::Fitted(model) => {
                check_fits_int(&self.labels, model.n_features().saturating_add(1))?;
                self.arrange(model, Planes::of(model)?.ok_or_else(Error::not_linear)?)?
            }
        };
        let weight = |intercept| if self.bias > 0.0 { intercept / self.bias } else { 0.0 };
        let of_bias = Vec::from_iter(planes.intercepts.iter().map(weight));
        check_finite(planes.weights.iter().chain(&of_bias))?;
        let name = SOLVERS.iter().find(|solver| solver.0 == self.solver.0).map(|it| it.1);
        let mut text = String::new();
        push_line(&mut text, "solver_type", name);
        push_line(
            &mut text,
            "nr_class",
            [if self.labels.is_empty() { 2 } else { self.labels.len() }],
        );
        if !self.labels.is_empty() {
            push_line(&mut text, "label", &self.labels);
        }
        push_line(&mut text, "nr_feature", [planes.weights.ncols()]);
        push_line(&mut text, "bias", [Exact(self.bias)]);
        if self.solver.0 == 21 {
            push_line(&mut text, "rho", [Exact(-planes.intercepts[0])]);
        }
        text.push_str("w\n");
        let mut push_row = |weights: &mut dyn Iterator<Item = f64>| {
            // Adding 0 takes the sign from −0.
            weights.for_each(|weight| push(&mut text, format_args!("{} ", Exact(weight + 0.0))));
            text.push('\n');
        };
        planes.weights.columns().into_iter().for_each(|row| push_row(&mut row.iter().copied()));
        if self.bias >= 0.0 {
            push_row(&mut of_bias.into_iter());
        }
        Ok(text)
    }

    /// The model's functions as the file lists them.
    fn arrange(&self, model: &Model, planes: Planes) -> Result<Planes> {
        let Some(sorted) = model.labels() else { return Ok(planes) };
        if model.has_probabilities() {
            return Err(Error::no_probabilities());
        }
        match self.solver.n_functions(sorted.len()) {
            1 => Ok(planes.select(&[0], first_sign(&self.labels))),
            2 => {
                let mut both = planes.select(&[0, 0], first_sign(&self.labels) / 2.0);
                both.weights.row_mut(1).mapv_inplace(|weight| -weight);
                both.intercepts[1] *= -1.0;
                Ok(both)
            }
            _ if model.machine().is_some() => Err(Error::inexpressible(
                "it has a function for each pair of classes, and LIBLINEAR one for each class; \
                 write it for LIBSVM",
            )),
            _ => {
                let order = self.labels.iter().filter_map(|label| sorted.binary_search(label).ok());
                Ok(planes.select(&Vec::from_iter(order), 1.0))
            }
        }
    }
}

/// The file's function of two classes is positive for the first, and a model's for the larger.
fn first_sign(labels: &[i64]) -> f64 {
    if labels[0] > labels[1] { 1.0 } else { -1.0 }
}

/// The file has a line for each feature, and one more for the bias.
fn read_planes(header: &Header, n_functions: usize, bias: f64) -> Result<Planes> {
    let n_features = header.one::<u32>("nr_feature")? as usize;
    let mut values = Vec::new();
    for (line, text) in header.body() {
        values.append(&mut parse_values::<f64>(text, n_functions, line)?);
    }
    let n_lines = values.len() / n_functions;
    Error::check_count("lines of weights", n_features + usize::from(bias >= 0.0), n_lines)?;
    let lines = Array2::from_shape_vec((n_lines, n_functions), values).expect("lines are whole");
    let (weights, of_bias) = lines.view().split_at(Axis(0), n_features);
    let intercepts = of_bias.sum_axis(Axis(0)) * bias.max(0.0);
    Ok(Planes { weights: weights.t().to_owned(), intercepts: intercepts.to_vec() })
}

impl Planes {
    /// Some of the functions, times a `factor`.
    fn select(&self, functions: &[usize], factor: f64) -> Self {
        Self {
            weights: self.weights.select(Axis(0), functions) * factor,
            intercepts: functions.iter().map(|&it| self.intercepts[it] * factor).collect(),
        }
    }
}
