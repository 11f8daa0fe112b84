//! Limits, stalls and cancellation.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use ndarray::array;
use widestreet::*;

use crate::case::{Case, FORMULATIONS, Formulation, decision_values};
use crate::kkt::assert_honest;

/// Far more than a prompt stop takes, even on a busy machine.
const PROMPTLY: Duration = Duration::from_secs(5);

/// Noise at a huge C, which takes far longer than any test waits.
fn endless() -> Case {
    let mut case = Case { c: 1e7, ..Case::plain(Formulation::CSvc, 1, (6000, 4), 2) };
    case.labels = (0..6000).map(|row| row / 2 % 2).collect();
    case
}

#[test]
fn an_iteration_limit_gives_a_feasible_model_with_an_honest_gap() {
    for formulation in FORMULATIONS {
        for (n_rows, limit) in [(60, 3), (1200, 40)] {
            let mut case = Case::plain(formulation, 2, (n_rows, 5), 2);
            case.stopping.max_iter = Some(limit);
            let model = case.fit();
            let report = model.machine().unwrap().report();
            assert_eq!(
                (report.status, report.iterations),
                (Status::IterationLimit, limit),
                "{case}"
            );
            assert_honest(&case, &model);
        }
    }
}

#[test]
fn a_time_limit_gives_the_best_model_so_far() {
    for limit in [Duration::ZERO, Duration::from_millis(50)] {
        let mut case = endless();
        case.stopping.max_time = Some(limit);
        let started = Instant::now();
        let model = case.fit();
        assert!(started.elapsed() < PROMPTLY);
        assert_eq!(model.machine().unwrap().report().status, Status::TimeLimit);
        assert_honest(&case, &model);
    }
}

#[test]
fn the_monitor_runs_on_the_callers_thread_and_cancels() {
    for threads in [Threads::One, Threads::Current] {
        let (caller, shares) = (std::thread::current().id(), Mutex::new(vec![]));
        let monitor = |share| {
            assert_eq!(std::thread::current().id(), caller);
            let mut shares = shares.lock().unwrap();
            shares.push(share);
            if shares.len() < 3 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let context = Context { threads, monitor: Some(&monitor), ..Context::default() };
        let started = Instant::now();
        match endless().try_fit(FitOptions { context, ..FitOptions::default() }) {
            Ok(model) => assert_eq!(model.machine().unwrap().report().status, Status::Cancelled),
            Err(error) => assert!(matches!(error, Error::Cancelled)),
        }
        assert!(started.elapsed() < PROMPTLY);
        let shares = shares.into_inner().unwrap();
        assert!(
            shares.len() == 3 && shares.is_sorted() && shares[0] >= 0.0 && shares[2] <= 1.0,
            "{shares:?}"
        );
    }
}

#[test]
fn a_tolerance_beyond_f64_ends() {
    for formulation in FORMULATIONS {
        let mut case = Case::plain(formulation, 3, (300, 4), 2);
        case.stopping =
            Stopping { tol: Some(1e-300), max_time: Some(PROMPTLY), ..Stopping::default() };
        let model = case.fit();
        let report = model.machine().unwrap().report();
        assert!(report.status == Status::Stalled && report.gap < 1e-8, "{case}: {report:?}");
        assert_honest(&case, &model);
    }
}

#[test]
fn an_unscaled_polynomial_is_solved_or_blamed_on_the_scaling() {
    let x = array![[1.0, 99999.0], [2.0, 99999.0]];
    let kernel = Kernel::Polynomial { degree: 2, gamma: Gamma::Auto, coef0: 0.0 };
    let stopping = Stopping { max_time: Some(PROMPTLY), ..Stopping::default() };
    let model = Model::from(Svc { kernel, stopping, ..Svc::default() }.fit(&x, &[0, 1]).unwrap());
    let (status, values) = (model.machine().unwrap().report().status, decision_values(&model, &x));
    match status {
        Status::Converged => assert!(values[[0, 0]] < 0.0 && values[[1, 0]] > 0.0, "{values}"),
        _ => assert!(status == Status::Stalled && status.to_string().contains("scal"), "{status}"),
    }
}

#[test]
fn a_limit_leaves_each_solver_its_own_tolerance() {
    let x = crate::data::Random::new(2).clouds((3000, 8), 2);
    let y = Vec::from_iter((0..3000).map(|row| row / 3 % 2));
    let (stopping, loss) =
        (Stopping { max_iter: Some(1000), ..Stopping::default() }, SvcLoss::Hinge);
    for estimator in [
        Estimator::LinearSvc(LinearSvc { loss, stopping, ..LinearSvc::default() }),
        Estimator::Svc(Svc { landmarks: Some(30), stopping, ..Svc::default() }),
    ] {
        let model = estimator.fit(&x, Targets::Classes(&y), &FitOptions::default()).unwrap();
        assert_eq!(estimator.tol(), Some(1e-4));
        assert!(model.report().gap <= 1e-4, "{:?}", model.report());
    }
    assert_eq!(Estimator::Svc(Svc { stopping, ..Svc::default() }).tol(), Some(1e-3));
}
