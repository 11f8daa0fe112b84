//! A search scores as separate cold fits would, leaks nothing, and finds good settings by itself.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use ndarray::Array2;
use widestreet::estimator::Setting;
use widestreet::select::{Ending, Findings, HeldOut, Scoring, Search, Split, Splitter};
use widestreet::{
    Context, Error, Estimator, FitOptions, LinearSvc, LinearSvr, Margin, Matrix, Recipe, Stopping,
    Svc, Svr, Table, Targets, Threads, Tube,
};

use crate::data::Random;

fn table(x: Array2<f64>) -> Table {
    Matrix::Dense(x).into()
}

fn folds(table: &Table, y: Targets) -> Vec<Split> {
    let copies = table.originals(&Context::default()).unwrap();
    let splitter = Splitter { classes: y.classes(), copies: Some(&copies), ..Splitter::default() };
    splitter.folds(&Vec::from_iter(0..table.n_rows()), 3).unwrap()
}

fn run(search: &Search, table: &Table, y: Targets) -> Findings {
    search.run(table, y, &folds(table, y), &FitOptions::default()).unwrap()
}

fn svc() -> Estimator {
    Estimator::Svc(Svc::default())
}

fn grid(estimator: Estimator, lists: &[(Setting, &[f64])]) -> Vec<Estimator> {
    lists.iter().fold(vec![estimator], |so_far, &(setting, values)| {
        let vary = |it: Estimator| values.iter().map(move |&value| it.clone().with(setting, value));
        so_far.into_iter().flat_map(vary).collect()
    })
}

/// Stripes that are too narrow for the first grid's largest γ.
fn stripes(n_rows: usize) -> (Table, Vec<i64>) {
    let x = Array2::from_shape_fn((n_rows, 1), |(row, _)| row as f64);
    (table(x), (0..n_rows).map(|row| (40 * row / n_rows % 2) as i64).collect())
}

#[test]
fn every_model_is_the_one_that_a_cold_fit_of_the_fold_gives() {
    let mut random = Random::new(0);
    // Enough features for kernel rows to be kept, and columns that need scaling.
    let mut x = random.clouds((480, 70), 3);
    x.column_mut(0).mapv_inplace(|value| 1000.0 * value);
    let classes = Vec::from_iter((0..480).map(|row| row % 3));
    let values = Vec::from_iter(x.rows().into_iter().map(|row| 50.0 * row[1].sin() + row[2]));
    let weights = Vec::from_iter((0..480).map(|_| random.below(3) as f64));
    let (table, stopping) = (table(x), Stopping { tol: Some(1e-8), ..Stopping::default() });
    let (costs, nus) = ((Setting::C, &[10.0, 0.1, 1.0][..]), (Setting::Nu, &[0.3, 0.5][..]));
    let (gammas, tubes) =
        ((Setting::Gamma, &[0.003, 0.02][..]), (Setting::Epsilon, &[0.1, 0.5][..]));
    let (svc, svr) = (Svc { stopping, ..Svc::default() }, Svr { stopping, ..Svr::default() });
    let grids = [
        grid(Estimator::Svc(svc.clone()), &[costs, gammas]),
        grid(Estimator::Svc(Svc { margin: Margin::Nu(0.5), ..svc }), &[nus]),
        grid(Estimator::Svr(svr.clone()), &[costs, tubes]),
        grid(Estimator::Svr(Svr { tube: Tube::Nu(0.5), ..svr }), &[nus]),
        grid(Estimator::LinearSvc(LinearSvc { stopping, ..LinearSvc::default() }), &[costs]),
        grid(Estimator::LinearSvr(LinearSvr { stopping, ..LinearSvr::default() }), &[costs]),
    ];
    let mean_square = |scores: Array2<f64>| scores.pow2().mean().unwrap();
    let score = |it: HeldOut| Ok(mean_square(it.model.scores(it.features, &Context::default())?));
    for candidates in grids {
        let is_classifier = candidates[0].clone().class_weight_mut().is_some();
        let y = if is_classifier { Targets::Classes(&classes) } else { Targets::Values(&values) };
        let (splits, weights) = (folds(&table, y), Some(&weights[..]));
        let search =
            Search { scoring: Scoring::Custom(&score), ..Search::grid(candidates.clone()) };
        let options = FitOptions { weights, ..FitOptions::default() };
        let findings = search.run(&table, y, &splits, &options).unwrap();
        assert_eq!(findings.trials().len(), candidates.len());
        for (trial, estimator) in findings.trials().iter().zip(candidates) {
            for (Split { train, test }, found) in splits.iter().zip(&trial.scores) {
                let options = FitOptions { rows: Some(train), ..options };
                let cold = Recipe::new(estimator.clone()).prepare(&table, y, &options).unwrap();
                let (model, x) =
                    (cold.fit(&estimator, &options), cold.features().select_rows(test));
                let expected = mean_square(model.unwrap().scores(&x, &options.context).unwrap());
                assert!((found / expected - 1.0).abs() < 1e-3, "{estimator:?}: {found} {expected}");
            }
        }
    }
}

#[test]
fn random_labels_score_chance_though_every_row_has_a_copy() {
    let mut random = Random::new(1);
    let distinct = Array2::from_shape_simple_fn((300, 400), || random.normal());
    let table = table(Array2::from_shape_fn((600, 400), |(row, at)| distinct[[row % 300, at]]));
    let classes = Vec::from_iter((0..600).map(|row| row % 2));
    let y = Targets::Classes(&classes);
    // Every one of these can memorise a row, and the loose ones keep much of where they start.
    let limited = Stopping { max_iter: Some(3), ..Stopping::default() };
    let estimators = [
        svc(),
        Estimator::Svc(Svc { stopping: limited, ..Svc::default() }),
        Estimator::Svc(Svc { kernel: widestreet::Kernel::Linear, ..Svc::default() }),
        Estimator::LinearSvc(LinearSvc::default()),
    ];
    let candidates = estimators.map(|it| grid(it, &[(Setting::C, &[1e-9, 1.0, 100.0])])).concat();
    let search = Search::grid(candidates);
    let best = run(&search, &table, y).best().mean();
    assert!(best < 0.6, "{best}");

    let careless = Splitter::default().folds(&Vec::from_iter(0..600), 3).unwrap();
    let leaked = search.run(&table, y, &careless, &FitOptions::default()).unwrap();
    assert!(leaked.best().mean() > 0.75);
}

#[test]
fn an_automatic_search_goes_beyond_its_first_grid_and_ends_on_all_rows() {
    let (table, classes) = stripes(2400);
    let findings = run(&Search::automatic(svc()), &table, Targets::Classes(&classes));
    let (first, best) = (&findings.trials()[0], findings.best());
    assert_eq!((first.n_rows, best.n_rows), (534, 1600));
    assert!(best.estimator.get(Setting::Gamma) > Some(16.0) && best.mean() > 0.97);
}

#[test]
fn an_automatic_search_finds_the_same_model_in_any_units() {
    let mut random = Random::new(2);
    let x = Array2::from_shape_simple_fn((150, 2), || random.normal());
    let y =
        Vec::from_iter(x.rows().into_iter().map(|it| (2.0 * it[0]).sin() + 0.1 * random.normal()));
    for estimator in [Estimator::Svr(Svr::default()), Estimator::LinearSvr(LinearSvr::default())] {
        let mut search = Search::automatic(estimator);
        (search.preparation.scale, search.preparation.scale_target) =
            (widestreet::Scale::None, false);
        let scores = [(1.0, 1.0), (1024.0, 1.0 / 65536.0)].map(|(x_unit, y_unit)| {
            let y = Vec::from_iter(y.iter().map(|y| y * y_unit));
            run(&search, &table(&x * x_unit), Targets::Values(&y)).best().mean()
        });
        assert!((scores[0] - scores[1]).abs() < 0.01, "{scores:?}");
    }
}

#[test]
fn ties_go_to_the_simpler_model() {
    let x = Array2::from_shape_fn((60, 1), |(row, _)| (row + row / 30 * 500) as f64);
    let classes = Vec::from_iter((0..60).map(|row| row / 30));
    let lists = [(Setting::C, &[100.0, 1.0, 10.0][..]), (Setting::Gamma, &[1.0, 0.25, 0.5][..])];
    let findings = run(&Search::grid(grid(svc(), &lists)), &table(x), Targets::Classes(&classes));
    assert!(findings.trials().iter().all(|trial| trial.mean() == 1.0));
    assert_eq!(findings.best().estimator, svc().with(Setting::C, 1.0).with(Setting::Gamma, 0.25));
}

#[test]
fn threads_and_memory_change_no_score() {
    let x = Random::new(3).clouds((400, 70), 2);
    let (table, classes) = (table(x), Vec::from_iter((0..400).map(|row| row % 2)));
    let score = |it: HeldOut| Ok(it.model.scores(it.features, &Context::default())?.sum());
    let lists = [(Setting::C, &[1.0, 10.0][..]), (Setting::Gamma, &[0.01, 0.03][..])];
    let search = Search { scoring: Scoring::Custom(&score), ..Search::grid(grid(svc(), &lists)) };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap();
    let [lean, lavish] = [(Threads::One, Some(0)), (Threads::Pool(&pool), None)].map(|it| {
        let context = Context { threads: it.0, cache_bytes: it.1, ..Context::default() };
        let (y, options) =
            (Targets::Classes(&classes), FitOptions { context, ..Default::default() });
        let findings = search.run(&table, y, &folds(&table, y), &options).unwrap();
        Vec::from_iter(findings.trials().iter().map(|trial| trial.scores.clone()))
    });
    assert_eq!(lean, lavish);
}

#[test]
fn a_spent_budget_or_a_cancellation_keeps_the_best_so_far() {
    let (table, classes) = stripes(600);
    let (y, calls) = (Targets::Classes(&classes), AtomicUsize::new(0));
    let one = Context { threads: Threads::One, ..Context::default() };
    let candidates = grid(svc(), &[(Setting::Gamma, &[1.0, 2.0, 4.0, 8.0])]);
    let run = |search: Search, context| {
        let options = FitOptions { context, ..FitOptions::default() };
        let findings = search.run(&table, y, &folds(&table, y), &options).unwrap();
        (findings.ending(), findings.trials().len())
    };
    let hurried = Search { budget: Some(Duration::ZERO), ..Search::grid(candidates.clone()) };
    assert_eq!(run(hurried.clone(), one), (Ending::OutOfTime, 1));
    let path = grid(svc(), &[(Setting::C, &[1.0, 10.0, 100.0])]);
    assert_eq!(run(Search { candidates: path, ..hurried }, one), (Ending::OutOfTime, 1));

    // The monitor is called periodically, so the last score of the second trial waits for it.
    let score = |_: HeldOut| {
        if calls.fetch_add(1, Relaxed) == 5 {
            std::thread::sleep(Duration::from_millis(90));
        }
        Ok(0.0)
    };
    let monitor = |_| match calls.load(Relaxed) {
        ..6 => ControlFlow::Continue(()),
        _ => ControlFlow::Break(()),
    };
    let search = Search { scoring: Scoring::Custom(&score), ..Search::grid(candidates) };
    assert_eq!(run(search, Context { monitor: Some(&monitor), ..one }), (Ending::Cancelled, 2));
}

#[test]
fn a_setting_that_cannot_be_fitted_loses_and_says_why() {
    let table = table(Random::new(4).clouds((90, 2), 2));
    let classes = Vec::from_iter((0..90).map(|row| i64::from(row % 6 == 0)));
    let (y, nu_svc) =
        (Targets::Classes(&classes), Svc { margin: Margin::Nu(0.5), ..Svc::default() });
    let search = |nus| Search::grid(grid(Estimator::Svc(nu_svc.clone()), &[(Setting::Nu, nus)]));
    let findings = run(&search(&[0.9, 0.2]), &table, y);
    assert_eq!(findings.ranking(), [1]);
    assert!(findings.trials()[0].failure.as_ref().unwrap().contains("infeasible"));
    let error = search(&[0.9]).run(&table, y, &folds(&table, y), &FitOptions::default());
    assert!(matches!(error, Err(Error::NoScore(cause)) if cause.contains("infeasible")));
}
