//! Fits in partitions, against the same problems with all rows at hand.

use std::ops::{ControlFlow, Range};

use ndarray::{Array2, Axis};
use widestreet::model::Trainer;
use widestreet::*;

use crate::data::{Random, to_sparse};
use crate::linear::Problem;

/// Runs of one matrix's rows, each dense or sparse.
struct Runs<'a> {
    parts: Vec<(Range<usize>, Matrix, Vec<u8>)>,
    y: Targets<'a>,
    weights: &'a [f64],
    questions: usize,
}

impl<'a> Runs<'a> {
    /// Up to five runs, after an empty one and one of a single row.
    fn new(x: &Array2<f64>, y: Targets<'a>, weights: &'a [f64], random: &mut Random) -> Self {
        let mut cuts = vec![0, 0, 1, x.nrows()];
        cuts.extend((0..random.below(5)).map(|_| random.below(x.nrows())));
        cuts.sort_unstable();
        let part = |ends: &[usize]| {
            let dense = x.slice_axis(Axis(0), (ends[0]..ends[1]).into()).to_owned();
            let is_sparse = x.ncols() > 100 || random.chance(0.3);
            let x =
                if is_sparse { Matrix::Sparse(to_sparse(&dense)) } else { Matrix::Dense(dense) };
            (ends[0]..ends[1], x, Vec::new())
        };
        Self { parts: cuts.windows(2).map(part).collect(), y, weights, questions: 0 }
    }

    fn fit(&mut self, estimator: &Estimator) -> Result<Model> {
        estimator.fit_partitions(self, &Context::default())
    }
}

impl Partitions for Runs<'_> {
    fn ask(&mut self, question: &Question) -> Result<Answer> {
        let mut total = Answer::default();
        self.questions += 1;
        let question = &Question::from_bytes(&question.to_bytes())?;
        for (rows, x, notes) in &mut self.parts {
            let y = match self.y {
                Targets::Classes(y) => Targets::Classes(&y[rows.clone()]),
                Targets::Values(y) => Targets::Values(&y[rows.clone()]),
                Targets::None => Targets::None,
            };
            if !question.needs_notes() {
                notes.clear();
            }
            let weights = Some(&self.weights[rows.clone()]);
            let partition = Partition { x: x.view(), y, weights, rows: None };
            let (answer, new) = partition.answer(question, notes, &Context::default())?;
            total.add(Answer::from_bytes(&answer.to_bytes())?);
            new.into_iter().for_each(|new| *notes = new);
        }
        Ok(total)
    }
}

fn assert_optimal_on(
    shapes: &[(usize, usize)],
    count: u64,
    prepare: fn(&mut Problem, &mut Random),
) {
    for seed in (0..count).filter(|seed| seed % 6 != 2) {
        let random = &mut Random::new(seed);
        let mut problem = Problem::new(seed as usize, random.pick(shapes), random);
        prepare(&mut problem, random);
        let (estimator, y) = match problem.trainer.clone() {
            Trainer::Svc(svc) => (Estimator::LinearSvc(svc), Targets::Classes(&problem.labels)),
            Trainer::Svr(svr) => (Estimator::LinearSvr(svr), Targets::Values(&problem.values)),
            Trainer::Sgd(_) => unreachable!(),
        };
        let fitted = Runs::new(&problem.x, y, &problem.weights, random).fit(&estimator);
        let Ok(Model::Linear(model)) = fitted else { panic!("seed {seed}: {fitted:?}") };
        problem.assert_optimal(&model, &problem.fit(), &format!("seed {seed}"));
    }
}

#[test]
fn linear_fits_are_optimal() {
    assert_optimal_on(&[(12, 3), (60, 8), (30, 40), (1500, 6)], 120, |_, _| {});
}

#[test]
fn wild_scales_do_no_harm() {
    assert_optimal_on(&[(60, 8), (1500, 6)], 60, Problem::spoil);
}

#[test]
fn many_features_are_solved_without_their_matrix() {
    assert_optimal_on(&[(80, 2500)], 6, |problem, random| {
        problem.x.mapv_inplace(|value| if random.chance(0.01) { value } else { 0.0 });
    });
}

#[test]
fn every_kernel_gets_the_landmarks_and_the_objective_of_the_whole() {
    let gamma = Gamma::Scale;
    let kernels = [
        Kernel::Rbf { gamma },
        Kernel::Laplacian { gamma },
        Kernel::ChiSquared { gamma },
        Kernel::Polynomial { degree: 2, gamma, coef0: 1.0 },
        Kernel::Linear,
    ];
    for (seed, kernel) in (0..).zip(kernels) {
        let random = &mut Random::new(seed);
        let Problem { x, labels, values, weights, .. } = Problem::new(0, (6000, 4), random);
        let (x, landmarks, stopping) =
            (x.abs(), Some(24), Stopping { tol: Some(1e-5), ..Stopping::default() });
        let class_weight = ClassWeight::Balanced;
        let svc =
            Svc { kernel: kernel.clone(), class_weight, landmarks, stopping, ..Svc::default() };
        let svr = Svr { kernel, landmarks, stopping, ..Svr::default() };
        let fits = [
            (Estimator::Svc(svc), Targets::Classes(&labels)),
            (Estimator::Svr(svr), Targets::Values(&values)),
        ];
        for (estimator, y) in fits {
            let options = FitOptions { weights: Some(&weights), ..FitOptions::default() };
            let whole = estimator.fit(&x, y, &options).unwrap();
            let parted = Runs::new(&x, y, &weights, random).fit(&estimator).unwrap();
            assert_eq!(parted.machine().unwrap().support(), whole.machine().unwrap().support());
            assert_eq!(parted.report().status, Status::Converged);
            let ratio = parted.report().objective / whole.report().objective;
            assert!((ratio - 1.0).abs() <= 1e-5, "{estimator:?}: {ratio}");
        }
    }
}

#[test]
fn a_step_takes_about_two_questions() {
    let random = &mut Random::new(0);
    let x = random.clouds((20_000, 10), 2);
    let (y, weights) = (Vec::from_iter((0..20_000).map(|row| row % 2)), vec![1.0; 20_000]);
    for (loss, most) in [(SvcLoss::SquaredHinge, 15), (SvcLoss::Hinge, 40)] {
        let mut runs = Runs::new(&x, Targets::Classes(&y), &weights, random);
        let svc = LinearSvc { loss, ..LinearSvc::default() };
        let steps = runs.fit(&Estimator::LinearSvc(svc)).unwrap().report().iterations as usize;
        assert!(runs.questions <= most.min(3 * steps + 3), "{} for {steps}", runs.questions);
    }
}

#[test]
fn the_answers_that_find_landmarks_are_small_next_to_the_rows() {
    struct Measured<'a>(Runs<'a>, usize);
    impl Partitions for Measured<'_> {
        fn ask(&mut self, question: &Question) -> Result<Answer> {
            let answer = self.0.ask(question)?;
            // The survey and the draw.
            if self.0.questions <= 2 {
                self.1 = self.1.max(answer.to_bytes().len());
            }
            Ok(answer)
        }
    }
    let x = Random::new(0).clouds((10_000, 2), 2);
    let (y, weights) = (Vec::from_iter((0..10_000).map(|row| row % 2)), vec![1.0; 10_000]);
    let part = |rows: Range<usize>| {
        let x = Matrix::Dense(x.slice_axis(Axis(0), rows.clone().into()).to_owned());
        (rows, x, Vec::new())
    };
    let parts = (0..10_000).step_by(200).map(|start| part(start..start + 200)).collect();
    let runs = Runs { parts, y: Targets::Classes(&y), weights: &weights, questions: 0 };
    let (mut measured, svc) = (Measured(runs, 0), Svc { landmarks: Some(100), ..Svc::default() });
    Estimator::Svc(svc).fit_partitions(&mut measured, &Context::default()).unwrap();
    assert!(measured.1 < 2500 * size_of::<f64>(), "{}", measured.1);
}

#[test]
fn bad_rows_and_other_models_are_refused() {
    let random = &mut Random::new(0);
    let (mut x, y) = (random.clouds((9, 2), 2), [0, 1, 0, 1, 0, 1, 0, 1, 0]);
    let linear = |loss| Estimator::LinearSvc(LinearSvc { loss, ..LinearSvc::default() });
    let mut error = |x: &Array2<f64>, y, weights: &[f64], estimator| {
        Runs::new(x, y, weights, random).fit(&estimator).unwrap_err().to_string()
    };
    let (classes, ones, hinge) = (Targets::Classes(&y), [1.0; 9], SvcLoss::Hinge);
    assert!(error(&x, classes, &ones, linear(SvcLoss::SquaredHingeL1)).contains("L1"));
    assert!(error(&x, classes, &ones, Estimator::Svc(Svc::default())).contains("landmarks"));
    assert!(error(&x, classes, &[0.0; 9], linear(hinge)).contains("weight of zero"));
    assert!(error(&x, Targets::Classes(&[4; 9]), &ones, linear(hinge)).contains("1 class"));
    assert!(error(&x, Targets::Values(&ones), &ones, linear(hinge)).contains("task"));
    x[(0, 1)] = f64::NAN;
    assert!(error(&x, classes, &ones, linear(hinge)).contains("row 0, column 1 is NaN"));
}

#[test]
fn a_cancelled_fit_stops_asking() {
    struct Slow<'a>(Runs<'a>);
    impl Partitions for Slow<'_> {
        fn ask(&mut self, question: &Question) -> Result<Answer> {
            std::thread::sleep(std::time::Duration::from_millis(50));
            self.0.ask(question)
        }
    }
    let random = &mut Random::new(0);
    let Problem { x, values, weights, .. } = Problem::new(0, (100, 3), random);
    let mut slow = Slow(Runs::new(&x, Targets::Values(&values), &weights, random));
    let context = Context { monitor: Some(&|_| ControlFlow::Break(())), ..Context::default() };
    let model = Estimator::LinearSvr(LinearSvr::default()).fit_partitions(&mut slow, &context);
    assert!(slow.0.questions <= 1);
    assert!(model.is_err() || model.is_ok_and(|model| model.report().status == Status::Cancelled));
}
