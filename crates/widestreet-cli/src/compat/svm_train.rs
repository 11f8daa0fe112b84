//! `svm-train`.

use anyhow::{Context as _, Result, ensure};
use clap::{ArgAction, Args};
use ndarray::Array2;
use widestreet::estimator::parameters::{Kind, Value};
use widestreet::{Classifier, Estimator, Matrix, Model, TaskKind};
use widestreet_io::foreign::{LibsvmModel, Rows, Rule};

use super::problem::{Common, Problem};
use super::{cannot_read, probability, read_rows, say, short, solves, whole};
use crate::output::write_text;

// By the numbers of `-s` and `-t`.
const KINDS: [Kind; 5] = [Kind::Svc, Kind::NuSvc, Kind::OneClass, Kind::Svr, Kind::NuSvr];
const KERNELS: [&str; 5] = ["linear", "poly", "rbf", "sigmoid", "precomputed"];

#[derive(Args)]
#[command(args_override_self = true, arg_required_else_help = true, disable_help_flag = true)]
pub struct SvmTrain {
    /// The model: 0 C-SVC, 1 nu-SVC, 2 one-class SVM, 3 epsilon-SVR, 4 nu-SVR
    #[arg(short = 's', default_value_t = 0, value_parser = whole::<u8>(0..=4))]
    kind: u8,

    /// The kernel: 0 linear, 1 polynomial, 2 RBF, 3 sigmoid, 4 precomputed
    #[arg(short = 't', default_value_t = 2, value_parser = whole::<u8>(0..=4))]
    kernel: u8,

    /// The polynomial's degree
    #[arg(short = 'd', default_value_t = 3, value_parser = whole::<u32>(0..=u32::MAX))]
    degree: u32,

    /// The kernel's gamma; 0 stands for 1 / the largest feature index
    #[arg(short = 'g', default_value_t = 0.0, allow_hyphen_values = true)]
    gamma: f64,

    /// The constant of the polynomial and sigmoid kernels
    #[arg(short = 'r', default_value_t = 0.0, allow_hyphen_values = true)]
    coef0: f64,

    /// The cost of a violation, for -s 0, 3 and 4
    #[arg(short = 'c', default_value_t = 1.0, allow_hyphen_values = true)]
    c: f64,

    /// The share of rows that may be violations, for -s 1, 2 and 4
    #[arg(short = 'n', default_value_t = 0.5, allow_hyphen_values = true)]
    nu: f64,

    /// Half the tube's width, for -s 3
    #[arg(short = 'p', default_value_t = 0.1, allow_hyphen_values = true)]
    epsilon: f64,

    /// The most megabytes of kernel values to keep [default: a third of the free memory]
    #[arg(short = 'm', value_name = "MB")]
    cache: Option<f64>,

    /// The largest violation of the optimality conditions to accept
    #[arg(short = 'e', default_value_t = 0.001, allow_hyphen_values = true)]
    tol: f64,

    /// Shrinking, which this solver has no use for
    #[arg(short = 'h', value_name = "0|1", value_parser = whole::<u8>(0..=1))]
    _shrinking: Option<u8>,

    /// Whether to add probability terms to the model
    #[arg(short = 'b', value_name = "0|1", default_value_t = 0)]
    #[arg(value_parser = whole::<u8>(0..=1))]
    probability: u8,

    #[command(flatten)]
    pub common: Common,

    /// Print help
    #[arg(long, action = ArgAction::Help)]
    help: Option<bool>,
}

/// A precomputed kernel's file may hold more columns than rows, and its rows in any order.
struct Serials {
    /// The file's column that stands for each training row.
    columns: Vec<usize>,
    n_columns: usize,
}

impl SvmTrain {
    pub fn run(&self) -> Result<()> {
        let common = &self.common;
        ensure!(self.cache.is_none_or(|size| size > 0.0), "-m must be positive");
        let path = common.folds.is_none().then(|| common.model_path()).transpose()?;
        let rows = read_rows(&common.data)?;
        let indices = rows.indices();
        let serials = (self.kernel == 4).then(|| Serials::new(&rows));
        let serials = serials.transpose().with_context(|| cannot_read(&common.data))?;
        let x =
            serials.as_ref().map_or_else(|| rows.features(indices.clone()), |it| it.square(&rows));
        let mut estimator = self.estimator(indices.end - 1)?;
        let mut problem = Problem::new(x, &rows, estimator.task(), common)?;
        drop(rows);
        problem.cache_bytes = self.cache.map(|size| (size * f64::from(1 << 20)) as usize);
        if let (0, Some(class_weight)) = (self.kind, estimator.class_weight_mut()) {
            *class_weight = common.class_weight(&problem);
        }
        let Some(path) = path else {
            return problem.cross_validate(&estimator, common.folds.unwrap_or_default());
        };

        let rule = problem.fit(&estimator, None, None)?;
        let mut file =
            LibsvmModel::new(rule.clone(), if self.kernel == 4 { 1 } else { indices.start });
        let mut log = None;
        if let Rule::Fitted(model) = &rule {
            let model = listed_in(model, &problem.order_of(&rule))?;
            log = (!common.quiet).then(|| solves::describe(&model, &problem)).transpose()?;
            self.add_probability_terms(&mut file, &estimator, &problem)?;
            file.rule = Rule::Fitted(match &serials {
                Some(serials) => serials.renumber(&model)?,
                None => model,
            });
        }
        // The model comes first, so that a log on a full disk doesn't cost the fit.
        write_text(Some(&path), &file.to_text()?)?;
        let Some(log) = log else { return Ok(()) };
        say(log)?;
        let scale = file.error_scale.map(short);
        scale.map_or(Ok(()), |scale| say(format_args!("{} {scale}", probability::ERROR_LINES)))
    }

    fn estimator(&self, largest_index: usize) -> Result<Estimator> {
        let gamma = if self.gamma == 0.0 { 1.0 / largest_index.max(1) as f64 } else { self.gamma };
        let values = [
            ("kernel", Value::Name(KERNELS[usize::from(self.kernel)])),
            ("degree", Value::Count(self.degree.into())),
            ("gamma", gamma.into()),
            ("coef0", self.coef0.into()),
            ("C", self.c.into()),
            ("nu", self.nu.into()),
            ("epsilon", self.epsilon.into()),
            ("tol", self.tol.into()),
            ("probability", Value::Switch(self.probability == 1)),
        ];
        Ok(KINDS[usize::from(self.kind)].build(&values)?.estimator)
    }

    /// A classifier's are part of its fit.
    fn add_probability_terms(
        &self,
        file: &mut LibsvmModel,
        estimator: &Estimator,
        problem: &Problem,
    ) -> Result<()> {
        match (self.probability, estimator.task(), &file.rule) {
            (1, TaskKind::NoveltyDetection, Rule::Fitted(model)) => {
                file.density_marks = probability::density_marks(model, problem)?;
            }
            (1, TaskKind::Regression, _) => {
                file.error_scale = Some(probability::error_scale(estimator, problem)?);
            }
            _ => {}
        }
        Ok(())
    }
}

impl Serials {
    fn new(rows: &Rows) -> Result<Self> {
        let n_columns = rows.indices().end - 1;
        Ok(Self { columns: rows.serial_columns(n_columns)?, n_columns })
    }

    /// The kernel values of the training rows with each other.
    fn square(&self, rows: &Rows) -> Matrix {
        let mut square = Array2::zeros((self.columns.len(), self.columns.len()));
        for (mut row, (indices, values)) in square.outer_iter_mut().zip(rows.entries()) {
            for (entry, column) in row.iter_mut().zip(&self.columns) {
                // As a rule, a row has every index.
                let is_in_place = indices.get(column + 1) == Some(&(column + 1));
                let found =
                    if is_in_place { Ok(column + 1) } else { indices.binary_search(&(column + 1)) };
                *entry = found.map_or(0.0, |position| values[position]);
            }
        }
        Matrix::Dense(square)
    }

    /// The model that takes the file's columns.
    fn renumber(&self, model: &Model) -> Result<Model> {
        let mut parts = model.machine().expect("it has a kernel").parts().clone();
        if let Matrix::Dense(rows) = &mut parts.support_vectors {
            rows.mapv_inplace(|row| self.columns[row as usize] as f64);
        }
        parts.n_features = self.n_columns;
        Ok(model.with_parts(parts)?)
    }
}

/// The model with its classes, if it has any, in this `order`.
fn listed_in(model: &Model, order: &[i64]) -> Result<Model> {
    let Model::Classifier(old) = model else { return Ok(model.clone()) };
    let mut classes = old.classes().clone();
    let positions = order.iter().map(|label| classes.labels.binary_search(label).ok());
    classes.libsvm_order = positions.collect();
    Ok(Classifier::from_parts(old.settings().clone(), classes, old.machine().parts().clone())?
        .into())
}
