//! Which solver each kind of problem goes to.

use ndarray::Array2;
use widestreet::*;

use crate::data::Random;

/// The solver that ran on two clouds, whose first column is multiplied by `scale`.
fn solver_of(estimator: Estimator, shape: (usize, usize), scale: f64) -> SolverKind {
    let mut x: Array2<f64> = Random::new(3).clouds(shape, 2);
    x.column_mut(0).mapv_inplace(|value| scale * value);
    let labels = Vec::from_iter((0..shape.0).map(|row| (row / 3 % 2) as i64));
    let values = Vec::from_iter(labels.iter().map(|&label| label as f64));
    let y = match estimator.task() {
        TaskKind::Classification => Targets::Classes(&labels),
        TaskKind::Regression => Targets::Values(&values),
        TaskKind::NoveltyDetection => Targets::None,
    };
    let report = estimator.fit(&x, y, &FitOptions::default()).unwrap().report();
    assert_eq!(report.status, Status::Converged, "{estimator:?}");
    report.solver
}

fn kernel_svms(kernel: &Kernel, landmarks: Option<usize>) -> [Estimator; 2] {
    [
        Estimator::Svc(Svc { kernel: kernel.clone(), landmarks, ..Svc::default() }),
        Estimator::Svr(Svr { kernel: kernel.clone(), landmarks, ..Svr::default() }),
    ]
}

#[test]
fn a_kernel_is_solved_in_the_dual_unless_it_has_landmarks() {
    for (landmarks, expected) in [(None, SolverKind::Smo), (Some(10), SolverKind::Newton)] {
        for estimator in kernel_svms(&Kernel::default(), landmarks) {
            assert_eq!(solver_of(estimator, (120, 3), 1.0), expected);
        }
    }
}

#[test]
fn a_linear_kernel_is_solved_for_its_weights_on_tall_data() {
    for (shape, expected) in [((120, 3), SolverKind::Newton), ((40, 30), SolverKind::Smo)] {
        for estimator in kernel_svms(&Kernel::Linear, None) {
            assert_eq!(solver_of(estimator, shape, 1.0), expected);
        }
    }
}

#[test]
fn the_linear_solver_takes_over_where_smo_fails_on_unscaled_data() {
    for estimator in kernel_svms(&Kernel::Linear, None) {
        assert_eq!(solver_of(estimator, (210, 30), 1e7), SolverKind::Newton);
    }
}

#[test]
fn nu_on_few_rows_and_a_frontier_stay_in_the_dual() {
    let kernel = Kernel::Linear;
    let svc = Svc { kernel: kernel.clone(), margin: Margin::Nu(0.98), ..Svc::default() };
    for estimator in
        [Estimator::Svc(svc), Estimator::OneClass(OneClass { kernel, ..OneClass::default() })]
    {
        assert_eq!(solver_of(estimator, (120, 3), 1.0), SolverKind::Smo);
    }
}

#[test]
fn linear_models_have_solvers_of_their_own() {
    let svc = |loss| Estimator::LinearSvc(LinearSvc { loss, ..LinearSvc::default() });
    for (estimator, expected) in [
        (svc(SvcLoss::SquaredHinge), SolverKind::Newton),
        (svc(SvcLoss::SquaredHingeL1), SolverKind::ProximalNewton),
        (Estimator::LinearSvr(LinearSvr::default()), SolverKind::Newton),
        (Estimator::Sgd(Sgd::regression(), TaskKind::Regression), SolverKind::Sgd),
    ] {
        assert_eq!(solver_of(estimator, (120, 3), 1.0), expected);
    }
}
