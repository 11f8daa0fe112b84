//! Linear SVMs: optimality on random problems, and the options of a fit.

use std::ops::ControlFlow;
use std::time::Duration;

use ndarray::{Array1, Array2, Axis, ShapeBuilder};
use widestreet::model::{Hyperplanes, Trainer};
use widestreet::*;

use crate::case::Form;
use crate::data::{Random, to_sparse};

const SVC_LOSSES: [SvcLoss; 4] =
    [SvcLoss::SquaredHinge, SvcLoss::Hinge, SvcLoss::SquaredHingeL1, SvcLoss::CrammerSinger];
const SVR_LOSSES: [SvrLoss; 2] = [SvrLoss::EpsilonInsensitive, SvrLoss::SquaredEpsilonInsensitive];

pub struct Problem {
    pub trainer: Trainer,
    pub x: Array2<f64>,
    pub labels: Vec<i64>,
    pub values: Vec<f64>,
    pub weights: Vec<f64>,
}

impl Problem {
    /// The trainer is the `number`th kind, and the rows are well scaled.
    pub fn new(number: usize, shape: (usize, usize), random: &mut Random) -> Self {
        let (n_classes, c) = (2 + random.below(3), 10f64.powf(random.between(-2.0, 2.0)));
        let penalized = Intercept::Penalized { scaling: 2.0 };
        let intercept = random.pick(&[Intercept::Free, penalized, Intercept::None]);
        let trainer = match SVC_LOSSES.get(number % 6) {
            Some(&loss) => Trainer::Svc(LinearSvc { c, loss, intercept, ..LinearSvc::default() }),
            None => {
                let (loss, epsilon) = (SVR_LOSSES[number % 2], random.pick(&[0.0, 0.3]));
                Trainer::Svr(LinearSvr { c, epsilon, loss, intercept, ..LinearSvr::default() })
            }
        };
        let x = random.clouds(shape, n_classes);
        let values = x.column(0).iter().map(|x| 2.0 * x + 3.0 + random.normal()).collect();
        let labels = (0..shape.0).map(|row| (row % n_classes) as i64).collect();
        let weights = (0..shape.0).map(|_| random.pick(&[1.0, 1.0, 0.5, 3.0])).collect();
        Self { trainer, x, labels, values, weights }
    }

    /// Gives columns wild scales and offsets, and makes some constant or equal.
    pub fn spoil(&mut self, random: &mut Random) {
        let mut spoilt = self.x.clone();
        for column in 0..self.x.ncols() {
            let scale = 10f64.powf(random.between(-3.0, 4.0));
            let offset = random.pick(&[0.0, 0.0, 1e3, -1e5]);
            let source = self.x.column(random.pick(&[column, column, column, 0])).to_owned();
            let scale = random.pick(&[scale, scale, scale, 1.0, 0.0]);
            spoilt.column_mut(column).assign(&(source * scale + offset));
        }
        self.x = spoilt;
    }

    fn stopping(&mut self) -> &mut Stopping {
        match &mut self.trainer {
            Trainer::Svc(svc) => &mut svc.stopping,
            Trainer::Svr(svr) => &mut svr.stopping,
            Trainer::Sgd(_) => unreachable!(),
        }
    }

    fn fit_with(&self, x: Features, options: FitOptions) -> Result<LinearModel> {
        let options = FitOptions { weights: Some(&self.weights), ..options };
        match &self.trainer {
            Trainer::Svc(svc) => {
                svc.fit_with(x, &self.labels, &options).map(LinearClassifier::into_numbered)
            }
            Trainer::Svr(svr) => {
                svr.fit_with(x, &self.values, &options).map(|it| LinearModel::clone(&it))
            }
            Trainer::Sgd(_) => unreachable!(),
        }
    }

    pub fn fit(&self) -> LinearModel {
        self.fit_with((&self.x).into(), FitOptions::default()).unwrap()
    }

    /// The objective as the documentation states it.
    fn objective(&self, w: &Array2<f64>, b: &Array1<f64>) -> f64 {
        let (c, intercept, svc_loss) = match &self.trainer {
            Trainer::Svc(svc) => (svc.c, svc.intercept, Some(svc.loss)),
            Trainer::Svr(svr) => (svr.c, svr.intercept, None),
            Trainer::Sgd(_) => unreachable!(),
        };
        let together = svc_loss == Some(SvcLoss::CrammerSinger);
        let penalty = |w: f64| match svc_loss {
            Some(SvcLoss::SquaredHingeL1) => w.abs(),
            _ => w * w / if together && b.len() == 1 { 4.0 } else { 2.0 },
        };
        let mut total = w.mapv(penalty).sum();
        match intercept {
            Intercept::Penalized { scaling } => total += (b / scaling).mapv(penalty).sum(),
            Intercept::None if b.iter().any(|&b| b != 0.0) => return f64::INFINITY,
            _ => {}
        }
        for (row, f) in (self.x.dot(&w.t()) + b).outer_iter().enumerate() {
            let own = self.labels[row] as usize;
            let hinges = f
                .iter()
                .zip(usize::from(f.len() == 1)..)
                .map(|(f, class)| (1.0 - if class == own { *f } else { -f }).max(0.0));
            let loss = match &self.trainer {
                Trainer::Svr(svr) => {
                    let power = if svr.loss == SvrLoss::EpsilonInsensitive { 1 } else { 2 };
                    ((self.values[row] - f[0]).abs() - svr.epsilon).max(0.0).powi(power)
                }
                _ if together && f.len() > 1 => {
                    (0..f.len()).map(|j| f64::from(j != own) + f[j] - f[own]).fold(0.0, f64::max)
                }
                _ if together || svc_loss == Some(SvcLoss::Hinge) => hinges.sum(),
                _ => hinges.map(|hinge| hinge * hinge).sum(),
            };
            total += c * self.weights[row] * loss;
        }
        total
    }

    fn objective_of(&self, model: &LinearModel) -> f64 {
        self.objective(&model.weights().to_owned(), &model.intercepts().to_vec().into())
    }

    /// The model has converged, reports its own objective, and no point that we try is lower than
    /// its gap allows: neither `rival` nor a move of any one weight.
    pub fn assert_optimal(&self, model: &LinearModel, rival: &LinearModel, name: &str) {
        let (report, objective) = (model.report(), self.objective_of(model));
        let name = format!("{name}: {:?} on {:?}: {report:?}", self.trainer, self.x.dim());
        assert!(report.status == Status::Converged && report.gap <= 1e-4, "{name}");
        assert!((report.objective / objective - 1.0).abs() < 1e-6, "{name}, but {objective}");
        let floor = objective / (1.0 + report.gap) * (1.0 - 1e-6);
        assert!(self.objective_of(rival) >= floor, "{name}");
        let (w, b) = (model.weights().to_owned(), Array1::from(model.intercepts().to_vec()));
        for change in [-0.1, -1e-3, 1e-3, 0.1] {
            assert!(self.objective(&w, &(&b + change)) >= floor, "{name}");
            for column in 0..w.ncols().min(3) {
                let mut moved = w.clone();
                moved[(0, column)] += change * w[(0, column)].abs().max(1e-3);
                assert!(self.objective(&moved, &b) >= floor, "{name}");
            }
        }
    }
}

fn assert_optimal_on(
    shapes: &[(usize, usize)],
    count: u64,
    prepare: fn(&mut Problem, &mut Random),
) {
    for seed in 0..count {
        let random = &mut Random::new(seed);
        let mut problem = Problem::new(seed as usize, random.pick(shapes), random);
        prepare(&mut problem, random);
        let sparse = to_sparse(&problem.x);
        let x = if random.chance(0.5) { Features::from(&sparse) } else { (&problem.x).into() };
        let model = problem.fit_with(x, FitOptions::default()).unwrap();
        problem.stopping().tol = Some(1e-7);
        problem.assert_optimal(&model, &problem.fit(), &format!("seed {seed}"));
    }
}

#[test]
fn small_problems_are_solved() {
    assert_optimal_on(&[(4, 1), (5, 9), (40, 3), (150, 8), (1500, 6)], 240, |_, _| {});
}

#[test]
fn badly_scaled_problems_are_solved() {
    assert_optimal_on(&[(60, 2), (200, 6), (1500, 6)], 240, Problem::spoil);
}

#[test]
fn wide_problems_are_solved() {
    assert_optimal_on(&[(80, 400), (200, 2500)], 36, |problem, random| {
        problem.x.mapv_inplace(|x| if random.chance(0.02) { x.abs() } else { 0.0 });
        // Equal rows of different classes make coordinate descent grind.
        let first = problem.x.row(0).to_owned();
        problem.x.row_mut(1).assign(&first);
    });
}

#[test]
fn problems_with_a_few_hundred_features_are_solved() {
    assert_optimal_on(&[(700, 200)], 12, |_, _| {});
}

#[test]
fn few_rows_with_many_features_alike_are_solved() {
    assert_optimal_on(&[(30, 600), (130, 300)], 18, |problem, random| {
        let hidden = problem.x.select(Axis(1), &[0, 1, 2]);
        problem.x = 0.3 * &problem.x + hidden.dot(&random.clouds((3, problem.x.ncols()), 1));
        let first = problem.x.row(0).to_owned();
        problem.x.row_mut(1).assign(&first);
        problem.x.row_mut(2).fill(0.0);
    });
}

#[test]
fn a_time_in_nanoseconds_is_a_feature_like_any_other() {
    for number in 0..12 {
        let mut problem = Problem::new(number, (500, 4), &mut Random::new(number as u64));
        match &mut problem.trainer {
            Trainer::Svc(svc) => svc.intercept = Intercept::Free,
            Trainer::Svr(svr) => svr.intercept = Intercept::Free,
            Trainer::Sgd(_) => unreachable!(),
        }
        // At either scale its weight costs nothing, and the intercept takes up the offset.
        problem.x.column_mut(0).mapv_inplace(|x| 1e6 * x);
        let expected = problem.objective_of(&problem.fit());
        problem.x.column_mut(0).mapv_inplace(|x| 1.7e18 + 1e10 * x);
        let model = problem.fit();
        assert_eq!(model.report().status, Status::Converged, "{number}");
        assert!((problem.objective_of(&model) / expected - 1.0).abs() < 2e-4, "{number}");
    }
}

#[test]
fn values_depend_on_neither_the_batch_nor_the_layout_of_the_weights() {
    let random = &mut Random::new(0);
    let (x, context) = (random.clouds((23, 11), 2), Context::default());
    for n_functions in [1, 3, 4, 7, 8, 10, 21] {
        let weights = random.clouds((n_functions, 11), 1);
        let by_feature = weights.t().as_standard_layout().into_owned();
        let intercepts = Array1::from_shape_fn(n_functions, |_| random.normal());
        let expected = x.dot(&weights.t()) + &intercepts;
        for form in [Form::Dense, Form::ColumnMajor, Form::Sparse] {
            let values = |weights, x: &Array2<f64>| {
                let planes = Hyperplanes { weights, intercepts: intercepts.as_slice().unwrap() };
                form.lend(x, |x| planes.values(x, &context)).unwrap()
            };
            let all = values(weights.view(), &x);
            assert!((&all - &expected).iter().all(|error| error.abs() < 1e-12));
            assert_eq!(values(by_feature.t(), &x), all);
            for weights in [weights.view(), by_feature.t()] {
                assert_eq!(values(weights, &x.select(Axis(0), &[5])).row(0), all.row(5));
            }
        }
    }
}

#[test]
fn threads_layout_and_precision_of_storage_change_no_bit() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    for number in 0..6 {
        let mut problem = Problem::new(number, (12_000, 12), &mut Random::new(number as u64));
        let narrow = problem.x.mapv(|x| x as f32);
        problem.x = narrow.mapv(f64::from);
        let mut by_columns = Array2::zeros(problem.x.dim().f());
        by_columns.assign(&problem.x);
        let fit = |x, threads| {
            let context = Context { threads, ..Context::default() };
            let model =
                problem.fit_with(x, FitOptions { context, ..FitOptions::default() }).unwrap();
            (model.weights().to_owned(), model.decision_values_with(x, &context).unwrap())
        };
        let expected = fit((&problem.x).into(), Threads::One);
        assert_eq!(fit((&narrow).into(), Threads::Pool(&pool)), expected);
        assert_eq!(fit(Features::F64(by_columns.view()), Threads::Pool(&pool)), expected);
    }
}

#[test]
fn a_subset_is_the_same_as_its_copy() {
    for number in 0..6 {
        let mut problem = Problem::new(number, (90, 4), &mut Random::new(7));
        let rows = Vec::from_iter(10..70);
        let options = FitOptions { rows: Some(&rows), ..FitOptions::default() };
        let subset = problem.fit_with((&problem.x).into(), options).unwrap();
        problem.x = problem.x.select(Axis(0), &rows);
        problem.labels = problem.labels[10..70].to_vec();
        (problem.values, problem.weights) =
            (problem.values[10..70].into(), problem.weights[10..70].into());
        assert_eq!(subset.weights(), problem.fit().weights());
    }
}

#[test]
fn a_warm_start_saves_steps_and_reaches_the_same_optimum() {
    let mut steps = [0, 0];
    for number in 0..12 {
        let problem = Problem::new(number, (3000, 10), &mut Random::new(number as u64));
        let cold = problem.fit();
        let start = Model::from(cold.clone());
        let options = FitOptions { start: Some(&start), ..FitOptions::default() };
        let warm = problem.fit_with((&problem.x).into(), options).unwrap();
        problem.assert_optimal(&warm, &cold, "warm");
        steps = [steps[0] + cold.report().iterations, steps[1] + warm.report().iterations];
    }
    assert!(3 * steps[1] < 2 * steps[0], "{steps:?}");
}

#[test]
fn a_fit_that_is_stopped_says_so_and_bounds_its_gap() {
    for number in 0..6 {
        let mut problem = Problem::new(number, (3000, 10), &mut Random::new(3));
        let optimum = problem.objective_of(&problem.fit());
        for (max_iter, max_time, status) in [
            (Some(1), None, Status::IterationLimit),
            (None, Some(Duration::ZERO), Status::TimeLimit),
        ] {
            *problem.stopping() = Stopping { tol: Some(1e-12), max_iter, max_time };
            let model = problem.fit();
            let is_solved = model.report().status == Status::Converged && number == 5;
            assert!(model.report().status == status || is_solved, "{number}: {model:?}");
            assert!(problem.objective_of(&model) / optimum - 1.0 <= model.report().gap + 1e-12);
        }
    }
}

#[test]
fn a_long_fit_can_be_cancelled() {
    let problem = Problem::new(3, (20_000, 120), &mut Random::new(1));
    let context = Context { monitor: Some(&|_| ControlFlow::Break(())), ..Context::default() };
    match problem.fit_with((&problem.x).into(), FitOptions { context, ..FitOptions::default() }) {
        Ok(model) => assert_eq!(model.report().status, Status::Cancelled),
        Err(error) => assert!(matches!(error, Error::Cancelled), "{error}"),
    }
}

#[test]
fn l1_min_c_is_where_the_first_weight_appears() {
    for seed in 0..12 {
        let problem = Problem::new(2, (61, 5), &mut Random::new(seed));
        let Trainer::Svc(svc) = problem.trainer else { unreachable!() };
        let svc = LinearSvc { class_weight: ClassWeight::Given(vec![(1, 2.5)]), ..svc };
        let least = svc.l1_min_c(&problem.x, &problem.labels, &FitOptions::default()).unwrap();
        let size_at = |c| {
            let model = LinearSvc { c, ..svc.clone() }.fit(&problem.x, &problem.labels).unwrap();
            let intercepts = model.intercepts().iter().filter(|_| svc.intercept != Intercept::Free);
            model.weights().iter().chain(intercepts).map(|w| w.abs()).sum::<f64>()
        };
        assert!(size_at(0.999 * least) == 0.0 && size_at(1.001 * least) > 0.0, "seed {seed}");
    }
}

#[test]
fn bad_input_is_named() {
    let mut problem = Problem::new(0, (20, 3), &mut Random::new(0));
    let (model, svc) = (problem.fit(), LinearSvc::default());
    let refusal =
        |svc: LinearSvc, x: &Array2<f64>| svc.fit(x, &[0, 1].repeat(10)).unwrap_err().to_string();
    assert!(
        refusal(LinearSvc { c: f64::INFINITY, ..svc.clone() }, &problem.x).starts_with("C must be")
    );
    let intercept = Intercept::Penalized { scaling: 0.0 };
    assert!(
        refusal(LinearSvc { intercept, ..svc.clone() }, &problem.x).contains("scaling must be")
    );
    assert!(refusal(svc.clone(), &(&problem.x * 1e200)).contains("scale the features"));
    problem.x[(7, 2)] = f64::NAN;
    assert!(refusal(svc, &problem.x).contains("row 7, column 2 is NaN"));
    assert!(model.predict(&problem.x).unwrap_err().to_string().contains("row 7, column 2"));
    let targets = [[f64::INFINITY; 1], [0.0; 1]].concat().repeat(10);
    let error = LinearSvr::default().fit(&Array2::<f64>::ones((20, 1)), &targets).unwrap_err();
    assert!(error.to_string().contains("target of row 0 is infinity"));
}
