//! A problem of any formulation, and random ones that are awkward in the ways that real data is.

use ndarray::{Array2, Axis};
use widestreet::*;

use crate::data::{Random, to_sparse};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Formulation {
    CSvc,
    NuSvc,
    EpsilonSvr,
    NuSvr,
    OneClass,
    Ball,
}

pub const FORMULATIONS: [Formulation; 6] = {
    use Formulation::*;
    [CSvc, NuSvc, EpsilonSvr, NuSvr, OneClass, Ball]
};

/// How the features are handed to the library.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Dense,
    ColumnMajor,
    Single,
    Sparse,
}

impl Form {
    pub fn lend<R>(self, x: &Array2<f64>, task: impl FnOnce(Features) -> R) -> R {
        match self {
            Self::Dense => task(x.into()),
            Self::ColumnMajor => task(x.t().as_standard_layout().t().into()),
            Self::Single => task((&x.mapv(|value| value as f32)).into()),
            Self::Sparse => task((&to_sparse(x)).into()),
        }
    }
}

#[derive(Clone)]
pub struct Case {
    pub formulation: Formulation,
    pub kernel: Kernel,
    pub c: f64,
    pub nu: f64,
    pub epsilon: f64,
    pub class_weight: ClassWeight,
    pub probability: bool,
    pub stopping: Stopping,
    pub form: Form,
    pub x: Array2<f64>,
    pub labels: Vec<i64>,
    pub targets: Vec<f64>,
    pub weights: Vec<f64>,
    /// How the case was made, for the message of a failure.
    pub notes: Vec<String>,
}

pub fn builtin_kernels(gamma: Gamma) -> [Kernel; 6] {
    [
        Kernel::Rbf { gamma },
        Kernel::Laplacian { gamma },
        Kernel::ChiSquared { gamma },
        Kernel::Linear,
        Kernel::Polynomial { degree: 3, gamma, coef0: 1.0 },
        Kernel::Sigmoid { gamma, coef0: -1.0 },
    ]
}

impl Case {
    /// Plain data with the RBF kernel.
    pub fn plain(
        formulation: Formulation,
        seed: u64,
        shape: (usize, usize),
        n_classes: usize,
    ) -> Self {
        let mut random = Random::new(seed);
        let x = random.clouds(shape, n_classes);
        Self {
            formulation,
            kernel: Kernel::default(),
            c: 1.0,
            nu: 0.4,
            epsilon: 0.1,
            class_weight: ClassWeight::Uniform,
            probability: false,
            stopping: Stopping::default(),
            form: Form::Dense,
            labels: (0..shape.0).map(|row| (row % n_classes) as i64 * 3 - 2).collect(),
            targets: x
                .column(0)
                .iter()
                .map(|value| (2.0 * value).sin() + 0.2 * random.normal())
                .collect(),
            weights: vec![1.0; shape.0],
            x,
            notes: vec![format!("seed {seed}, shape {shape:?}, {n_classes} classes")],
        }
    }

    /// Random settings on data with random flaws.
    pub fn random(formulation: Formulation, seed: u64, shape: (usize, usize)) -> Self {
        let random = &mut Random::new(!seed);
        let mut case =
            Self::plain(formulation, seed, shape, random.pick(&[2, 2, 3, 5]).min(shape.0));
        let given = Gamma::Value(random.between(0.3, 3.0) / shape.1 as f64);
        let kernels = builtin_kernels(random.pick(&[Gamma::Scale, Gamma::Auto, given]));
        case.kernel = if random.chance(0.3) { kernels[0].clone() } else { random.pick(&kernels) };
        case.form =
            random.pick(&[Form::Dense, Form::Dense, Form::ColumnMajor, Form::Single, Form::Sparse]);
        case.c = random.pick(&[0.01, 1.0, 1.0, 10.0]);
        case.epsilon = random.pick(&[0.0, 0.1, 0.5]);
        case.stopping.tol = Some(random.pick(&[1e-2, 1e-3, 1e-3, 1e-5, 1e-8]));
        case.add_flaws(random);
        case.nu = random.between(0.1, 0.9);
        if formulation == Formulation::NuSvc {
            // A smaller ν than the classes' overlap leaves no street to find.
            case.nu = random.between(0.6, 0.99) * case.largest_nu();
        }
        case.conform();
        case
    }

    fn add_flaws(&mut self, random: &mut Random) {
        let (n_rows, n_features) = self.x.dim();
        let notes = &mut self.notes;
        let mut has = |random: &mut Random, flaw: &str, probability| {
            random.chance(probability).then(|| notes.push(flaw.to_owned())).is_some()
        };
        if has(random, "zeros", if self.form == Form::Sparse { 0.9 } else { 0.1 }) {
            let kept = random.pick(&[0.05, 0.5]);
            self.x.mapv_inplace(|value| if random.chance(kept) { value } else { 0.0 });
        }
        if has(random, "duplicates", 0.3) {
            for _ in 0..n_rows / 3 {
                let original = self.x.row(random.below(n_rows)).to_owned();
                self.x.row_mut(random.below(n_rows)).assign(&original);
            }
        }
        if has(random, "a constant column", 0.25) {
            self.x.column_mut(random.below(n_features)).fill(2.5);
        }
        // The other kernels' values grow with the data, until f64 can't resolve the tolerance.
        if matches!(self.kernel, Kernel::Rbf { .. } | Kernel::Laplacian { .. }) {
            if has(random, "a huge offset", 0.25) {
                self.x += if self.form == Form::Single { 1e4 } else { random.pick(&[1e4, 1e9]) };
            }
            if has(random, "an outlier", 0.25) {
                self.x.row_mut(random.below(n_rows)).mapv_inplace(|value| value + 1e4);
            }
        }
        if has(random, "weights", 0.4) {
            self.weights.fill_with(|| random.between(0.1, 3.0));
            // The first rows keep every class present.
            self.weights.iter_mut().skip(5).step_by(7).for_each(|weight| *weight = 0.0);
        }
        if self.formulation == Formulation::CSvc {
            let given = ClassWeight::Given(vec![(1, 5.0)]);
            self.class_weight = random.pick(&[ClassWeight::Uniform, ClassWeight::Balanced, given]);
        }
    }

    /// Makes `x` hold just what the kernel and the form can take.
    pub fn conform(&mut self) {
        if matches!(self.kernel, Kernel::ChiSquared { .. }) {
            self.x.mapv_inplace(f64::abs);
        }
        if self.form == Form::Single {
            self.x.mapv_inplace(|value| f64::from(value as f32));
        }
    }

    pub fn class_total(&self, label: i64) -> f64 {
        self.labels
            .iter()
            .zip(&self.weights)
            .filter(|(other, _)| **other == label)
            .map(|(_, w)| w)
            .sum()
    }

    /// The largest ν at which a classifier is feasible.
    fn largest_nu(&self) -> f64 {
        let totals = self.labels.iter().take(5).map(|&label| self.class_total(label));
        let (least, most) =
            totals.fold((f64::MAX, 0.0), |(least, most), t| (t.min(least), t.max(most)));
        2.0 * least / (least + most)
    }

    pub fn first_rows(&self, count: usize) -> Array2<f64> {
        self.x.slice_axis(Axis(0), (..count.min(self.x.nrows())).into()).to_owned()
    }

    pub fn fit(&self) -> Model {
        self.try_fit(FitOptions::default()).unwrap_or_else(|error| panic!("{self}: {error}"))
    }

    pub fn fit_in(&self, context: Context) -> Model {
        self.try_fit(FitOptions { context, ..FitOptions::default() }).unwrap()
    }

    /// Fits with the case's own weights.
    pub fn try_fit(&self, options: FitOptions) -> Result<Model> {
        let weights = self.weights.iter().any(|&weight| weight != 1.0).then_some(&self.weights[..]);
        let options = &FitOptions { weights, ..options };
        let Self { c, nu, probability, stopping, .. } = *self;
        let (kernel, class_weight) = (|| self.kernel.clone(), self.class_weight.clone());
        let svc = |margin| Svc {
            margin,
            kernel: kernel(),
            class_weight,
            probability,
            landmarks: None,
            stopping,
        };
        let svr = |tube| Svr { c, tube, kernel: kernel(), landmarks: None, stopping };
        let one_class = |frontier| OneClass { nu, frontier, kernel: kernel(), stopping };
        self.form.lend(&self.x, |x| {
            Ok(match self.formulation {
                Formulation::CSvc => svc(Margin::C(c)).fit_with(x, &self.labels, options)?.into(),
                Formulation::NuSvc => {
                    svc(Margin::Nu(nu)).fit_with(x, &self.labels, options)?.into()
                }
                Formulation::EpsilonSvr => {
                    svr(Tube::Epsilon(self.epsilon)).fit_with(x, &self.targets, options)?.into()
                }
                Formulation::NuSvr => svr(Tube::Nu(nu)).fit_with(x, &self.targets, options)?.into(),
                Formulation::OneClass => {
                    one_class(Frontier::Hyperplane).fit_with(x, options)?.into()
                }
                Formulation::Ball => one_class(Frontier::Ball).fit_with(x, options)?.into(),
            })
        })
    }
}

impl std::fmt::Display for Case {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { formulation, kernel, c, nu, epsilon, class_weight, form, .. } = self;
        let (notes, tol) = (self.notes.join(", "), self.stopping.kkt_tol());
        write!(formatter, "{formulation:?} ({notes}; {form:?}, {kernel:?}, {class_weight:?}, ")?;
        write!(formatter, "C {c}, nu {nu}, epsilon {epsilon}, tol {tol:e})")
    }
}

/// The library's real-valued outputs, with one column for each pair of classes, or just one.
pub fn try_decision_values(model: &Model, x: Features, context: &Context) -> Result<Array2<f64>> {
    let column = |values: Vec<f64>| Array2::from_shape_vec((values.len(), 1), values).unwrap();
    match model {
        Model::Classifier(model) => model.decision_values_with(x, context),
        Model::Linear(model) => model.decision_values_with(x, context),
        Model::Regressor(model) => model.predict_with(x, context).map(column),
        Model::NoveltyDetector(model) => model.decision_values_with(x, context).map(column),
    }
}

pub fn decision_values<'a>(model: &Model, x: impl Into<Features<'a>>) -> Array2<f64> {
    try_decision_values(model, x.into(), &Context::default()).unwrap()
}

/// The largest difference between the decision values of two models on `x`.
pub fn disagreement(a: &Model, b: &Model, x: &Array2<f64>) -> f64 {
    let differences = decision_values(a, x) - decision_values(b, x);
    differences.iter().map(|difference| difference.abs()).max_by(f64::total_cmp).unwrap()
}
