//! Splits keep their promises, and metrics have their textbook values.

use std::collections::HashSet;

use ndarray::array;
use widestreet::select::{Confusion, Residuals, Roc, Split, Splitter};
use widestreet::{Context, Error, Features};

use crate::data::{Random, to_sparse};

fn rows(count: usize) -> Vec<usize> {
    (0..count).collect()
}

fn assert_apart(split: &Split, numbers: &[usize]) {
    let trained: HashSet<_> = split.train.iter().map(|&row| numbers[row]).collect();
    assert!(split.test.iter().all(|&row| !trained.contains(&numbers[row])));
}

#[test]
fn folds_test_each_row_once_and_keep_groups_and_copies_together() {
    for seed in 0..200 {
        let mut random = Random::new(seed);
        let (n_rows, n_folds) = (60 + random.below(100), 2 + random.below(4));
        let classes = Vec::from_iter((0..n_rows).map(|_| random.below(3) as i64));
        let groups = Vec::from_iter((0..n_rows).map(|row| row / 3));
        let copy = |row| if random.chance(0.05) { random.below(n_rows) } else { row };
        let copies = Vec::from_iter((0..n_rows).map(copy));
        let splitter = Splitter {
            classes: Some(&classes),
            groups: Some(&groups),
            copies: Some(&copies),
            times: None,
            seed,
        };
        let folds = splitter.folds(&rows(n_rows), n_folds).unwrap();
        let mut tested = Vec::from_iter(folds.iter().flat_map(|fold| fold.test.clone()));
        tested.sort_unstable();
        assert_eq!((folds.len(), tested), (n_folds, rows(n_rows)));
        for split in folds.iter().chain([&splitter.holdout(&rows(n_rows), 0.2).unwrap()]) {
            assert!(!split.test.is_empty() && split.train.len() + split.test.len() == n_rows);
            assert_apart(split, &groups);
            assert_apart(split, &copies);
        }
    }
}

#[test]
fn each_class_is_held_out_in_proportion_and_the_seed_picks_the_rows() {
    let classes = [vec![0; 900], vec![1; 90], vec![2; 10], vec![3]].concat();
    let holdout = |seed| {
        let splitter = Splitter { classes: Some(&classes), seed, ..Splitter::default() };
        splitter.holdout(&rows(classes.len()), 0.2).unwrap()
    };
    let test = holdout(0).test;
    let count = |class| test.iter().filter(|&&row| classes[row] == class).count();
    assert_eq!([0, 1, 2, 3].map(count), [180, 18, 2, 0]);
    assert_eq!(holdout(0).test, test);
    assert_ne!(holdout(1).test, test);
}

#[test]
fn in_time_order_the_test_rows_are_later_and_their_groups_new() {
    let mut random = Random::new(0);
    let times = Vec::from_iter((0..300).map(|_| random.below(40) as f64));
    let groups = Vec::from_iter(times.iter().map(|&time| time as usize / 3));
    let splitter = Splitter { times: Some(&times), ..Splitter::default() };
    let holdout = splitter.holdout(&rows(300), 0.25).unwrap();
    assert!(holdout.test.len().abs_diff(75) <= 8);
    let grouped = Splitter { groups: Some(&groups), ..splitter }.folds(&rows(300), 4).unwrap();
    grouped.iter().for_each(|split| assert_apart(split, &groups));
    for Split { train, test } in grouped.into_iter().chain([holdout]) {
        let latest = train.iter().map(|&row| times[row]).fold(0.0, f64::max);
        assert!(test.iter().all(|&row| times[row] > latest));
    }
}

#[test]
fn too_few_groups_are_refused_but_too_few_different_rows_are_split() {
    let two = Vec::from_iter((0..50).map(|row| row % 2));
    let error = Splitter { groups: Some(&two), ..Splitter::default() }.folds(&rows(50), 5);
    assert!(matches!(error, Err(Error::TooFewToSplit { what: "groups", found: 2, parts: 5 })));
    let folds = Splitter { copies: Some(&two), ..Splitter::default() }.folds(&rows(50), 5);
    assert!(folds.unwrap().iter().all(|fold| fold.test.len() == 10));
    assert!(Splitter::default().folds(&rows(3), usize::MAX).is_err());
}

#[test]
fn identical_rows_are_found_in_either_form() {
    let x = array![[0.0, 1.0], [1.0, 0.0], [-0.0, 1.0], [1.0, 1e-300], [1.0, 0.0]];
    for x in [Features::from(&x), Features::from(&to_sparse(&x))] {
        assert_eq!(x.originals(&Context::default()).unwrap(), [0, 1, 0, 3, 1]);
    }
}

#[test]
fn class_metrics_have_the_values_worked_out_by_hand() {
    let weights = [3.0, 1.0, 1.0, 1.0, 2.0];
    let confusion = Confusion::new(&[5, 5, 7, 7, 7], &[5, 7, 7, 9, 7], Some(&weights)).unwrap();
    assert_eq!(confusion.labels(), [5, 7, 9]);
    assert_eq!((confusion.accuracy(), confusion.balanced_accuracy()), (0.75, 0.75));
    assert_eq!([0, 1, 2].map(|class| confusion.precision(class)), [1.0, 0.75, 0.0]);
    assert!((confusion.macro_f1() - (6.0 / 7.0 + 0.75) / 3.0).abs() < 1e-15);
}

#[test]
fn the_auc_is_the_share_of_pairs_in_order() {
    let mut random = Random::new(0);
    let positive = Vec::from_iter((0..200).map(|_| random.chance(0.3)));
    let scores =
        Vec::from_iter(positive.iter().map(|&it| (random.below(9) + usize::from(it)) as f64));
    let side = |side| (0..200).filter(|&row| positive[row] == side).collect::<Vec<_>>();
    let (ones, zeros) = (side(true), side(false));
    let order = |a: f64, b: f64| f64::from(a > b) + f64::from(a == b) / 2.0;
    let pairs = ones.iter().flat_map(|&a| zeros.iter().map(move |&b| (a, b)));
    let in_order: f64 = pairs.map(|(a, b)| order(scores[a], scores[b])).sum();
    let auc = Roc::new(&positive, &scores, None).unwrap().unwrap().auc();
    assert!((auc - in_order / (ones.len() * zeros.len()) as f64).abs() < 1e-12);
    assert!(Roc::new(&[true, true], &[0.0, 1.0], None).unwrap().is_none());
}

#[test]
fn residuals_have_the_values_worked_out_by_hand() {
    let residuals = Residuals::new(&[1.0, 3.0, 5.0, 7.0], &[1.0, 3.0, 5.0, 5.0], None).unwrap();
    assert_eq!((residuals.rmse(), residuals.mae, residuals.r2), (1.0, 0.5, 0.8));
    assert_eq!(Residuals::new(&[0.1; 3], &[0.2; 3], None).unwrap().r2, 0.0);
}

#[test]
fn a_stretch_of_time_without_a_new_group_is_not_tested() {
    let (times, groups) = ([0.0, 1.0, 2.0, 3.0, 4.0, 5.0], [0, 1, 0, 1, 0, 2]);
    let splitter = Splitter { times: Some(&times), groups: Some(&groups), ..Splitter::default() };
    let folds = splitter.folds(&[0, 1, 2, 3, 4, 5], 2).unwrap();
    assert_eq!(Vec::from_iter(folds.into_iter().map(|fold| fold.test)), [[5]]);
    assert!(splitter.folds(&[0, 1, 2, 3, 4], 2).is_err());
}
