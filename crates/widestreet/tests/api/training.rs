//! From a table to a pipeline and a true score.

use std::ops::ControlFlow;
use std::sync::Mutex;

use widestreet::pipeline::{Dataset, Hints};
use widestreet::prepare::{DataError, Exclusion, LookAlikes, Remark, TargetFault};
use widestreet::select::{Ending, Phase, Scores, Search, Training, Validation};
use widestreet::{Cells, Context, Error, Estimator, Recipe, Svc, Table};

const ROWS: usize = 120;

fn numbers(cell: impl FnMut(usize) -> f64) -> Cells {
    Cells::Numbers((0..ROWS).map(cell).collect())
}

fn text(cell: impl Fn(usize) -> &'static str) -> Cells {
    Cells::Text((0..ROWS).map(cell).collect())
}

/// Noise that is sorted by class, so that its counter gives the class away.
fn sorted_noise(label: impl Fn(usize) -> &'static str) -> Table {
    let mut random = fastrand::Rng::with_seed(1);
    let columns =
        [("n", numbers(|row| row as f64)), ("x", numbers(|_| random.f64())), ("y", text(label))];
    Table::from_columns(columns).unwrap()
}

fn half(row: usize) -> &'static str {
    ["no", "yes"][2 * row / ROWS]
}

#[test]
fn noise_scores_as_chance_and_each_row_is_tested_once() {
    let table = sorted_noise(|row| if row == 7 { "?" } else { half(row) });
    let (data, notes) = Dataset::from_table(table, "y").unwrap();
    assert_eq!(notes.n_unlabelled, 1);
    assert_eq!(notes.columns[0].remark, Remark::LeftOut(Exclusion::Identifier));

    let recipe = Recipe::new(Estimator::Svc(Svc::default()));
    let training = Training { validation: Validation::Folds(4), ..Training::new(recipe) };
    let trained = training.run(&data, &Context::default()).unwrap();
    let answers = trained.score.measured().unwrap();
    assert_eq!((answers.n_folds, answers.n_rows()), (4, ROWS - 1));
    let chance = |it: widestreet::select::Estimate| it.low < 0.5 && 0.5 < it.high;
    assert!(
        matches!(answers.scores(), Ok(Scores::Classes { scores, .. }) if chance(scores.accuracy))
    );
}

#[test]
fn an_unclear_label_is_asked_about_in_the_row_where_it_stood() {
    let table = sorted_noise(|row| {
        [(3, "?"), (90, "Yes")].iter().find(|it| it.0 == row).map_or(half(row), |it| it.1)
    });
    let error = Dataset::from_table(table.clone(), "y").unwrap_err();
    assert!(matches!(error, DataError::Target { row: 90, fault: TargetFault::LookAlike(..) }));

    let (mut hints, (table, cells)) = (Hints::default(), table.take_column("y").unwrap());
    hints.labels.look_alikes = Some(LookAlikes::Merge);
    let (data, _) = Dataset::new(table).interpret(Some(cells), &hints).unwrap();
    assert!(data.target.class_names().unwrap().spelled().values().eq(["no", "yes"]));
}

#[test]
fn a_cancelled_search_leaves_the_settings_of_an_earlier_one() {
    let (data, _) = Dataset::from_table(sorted_noise(half), "y").unwrap();
    let run = |cancelled: usize| {
        let phases = Mutex::new(Vec::new());
        let on_phase = |phase| phases.lock().unwrap().push(phase);
        let monitor = |_| match phases.lock().unwrap().last() {
            Some(&Phase::Searching { number, .. }) if number == cancelled => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        };
        let search = Search::grid(vec![Estimator::Svc(Svc::default())]);
        let training = Training {
            validation: Validation::Folds(3),
            on_phase: Some(&on_phase),
            ..Training::new(search)
        };
        training.run(&data, &Context { monitor: Some(&monitor), ..Context::default() })
    };
    assert!(matches!(run(1), Err(Error::Cancelled)));
    let trained = run(2).unwrap();
    assert_eq!(trained.score.measured().unwrap().n_folds, 1);
    let tuning = trained.tuning.unwrap();
    assert_eq!((tuning.ending, tuning.n_rows), (Ending::Cancelled, 80));
}
