//! The score that `train` reports is that of the saved model on new rows from the same source.

use serde_json::json;

use crate::made_up::{Random, Source, csv, draw, label, reported_and_real, train_and_evaluate};
use crate::support::Folder;

fn shop(random: &mut Random) -> String {
    let shop = random.below(150);
    format!("s{shop},{}", label(shop.is_multiple_of(2) != random.chance(0.05)))
}

fn categories(random: &mut Random) -> String {
    let (shop, day, size) = (random.below(20), random.below(7), random.below(3));
    let is_busy = shop.is_multiple_of(3) || (day > 4 && size > 0);
    format!("s{shop},d{day},z{size},{}", label(is_busy != random.chance(0.1)))
}

fn counts(random: &mut Random) -> String {
    let is_yes = random.chance(0.4);
    let mean = if is_yes { 2.2 } else { 0.8 };
    let [calls, visits, mails] = [mean, mean, 1.0].map(|mean| random.count(mean));
    format!("{calls},{visits},{mails},{}", label(is_yes))
}

/// Three in five customers are idle, and have only zeros.
fn idle(random: &mut Random, n_columns: usize) -> String {
    if random.chance(0.6) {
        return "0,".repeat(n_columns) + "no";
    }
    let (spent, others) = (10.0 * random.uniform(), random.cells(n_columns - 1, Random::uniform));
    format!("{spent},{others}{}", label(spent + 4.0 * random.normal() > 3.0))
}

fn continuous(random: &mut Random, share: f64) -> String {
    let is_yes = random.chance(share);
    let shift = 1.2 * f64::from(is_yes);
    random.cells(2, |it| it.normal() + shift) + &random.cells(2, Random::normal) + label(is_yes)
}

fn noise(random: &mut Random) -> String {
    random.cells(5, Random::normal) + label(random.chance(0.5))
}

/// Copies rows of the class `yes`, at random, until it is as large as the other.
fn oversampled(mut rows: Vec<String>) -> Vec<String> {
    let rare = Vec::from_iter(rows.iter().filter(|row| row.ends_with("yes")).cloned());
    let mut random = Random(1);
    rows.extend((2 * rare.len()..rows.len()).map(|_| rare[random.below(rare.len())].clone()));
    rows
}

fn thrice(rows: Vec<String>) -> Vec<String> {
    [&rows[..]; 3].concat()
}

#[track_caller]
fn assert_near(scores: [f64; 2], expected: f64, tolerance: f64) {
    assert!(scores.iter().all(|score| (score - expected).abs() <= tolerance), "{scores:?}");
}

fn assert_true_over_seeds(source: Source, alter: fn(Vec<String>) -> Vec<String>, flags: &str) {
    let (new, mut total_error, mut n_covered) = (draw(source, 4000, 1000), 0.0, 0);
    for seed in 0..30 {
        let [trained, real] = train_and_evaluate(&alter(draw(source, 800, seed)), flags, &new);
        let (reported, real) = (&trained["held_out"], real["accuracy"].as_f64().unwrap());
        let [low, high] =
            [0, 1].map(|end| reported["intervals"]["accuracy"][end].as_f64().unwrap());
        total_error += reported["accuracy"].as_f64().unwrap() - real;
        n_covered += usize::from((low..=high).contains(&real));
    }
    let error = total_error / 30.0;
    println!("off by {:.2} points, covered {n_covered} times", 100.0 * error);
    assert!(error.abs() <= 0.02 && n_covered >= 24);
}

macro_rules! over_seeds {
    ($($kind:ident: $source:expr, $alter:expr;)*) => {$(
        mod $kind {
            use super::*;

            #[test]
            fn default() {
                assert_true_over_seeds(&$source, $alter, "");
            }

            #[test]
            fn tuned() {
                assert_true_over_seeds(&$source, $alter, "--kernel rbf --tune");
            }
        }
    )*};
}

over_seeds! {
    only_categories: categories, |rows| rows;
    only_counts: counts, |rows| rows;
    mostly_zero_rows: |random| idle(random, 3), |rows| rows;
    continuous_columns: |random| continuous(random, 0.5), |rows| rows;
    oversampled_copies: |random| continuous(random, 0.2), oversampled;
    a_rare_class: |random| continuous(random, 0.04), |rows| rows;
}

#[test]
fn a_column_of_shops_is_scored_on_shops_that_training_saw() {
    for flags in ["", "--kernel rbf --tune", "--model linear-svc --memory 64"] {
        assert_near(reported_and_real(&draw(&shop, 3000, 0), flags, &shop, "accuracy"), 0.95, 0.03);
    }
    assert_near(
        reported_and_real(&thrice(draw(&shop, 2000, 0)), "", &shop, "accuracy"),
        0.95,
        0.03,
    );
}

#[test]
fn shops_repeat_by_nature_in_any_form() {
    let with_town_and_area = |random: &mut Random| {
        let row = shop(random);
        let shop: usize = row[1..row.find(',').unwrap()].parse().unwrap();
        format!("t{},{}.5,k{},{row}", shop % 11, shop * 37 % 150, shop % 7)
    };
    let without_noise = |random: &mut Random| {
        let shop = random.below(150);
        format!("t{},{}.5,s{shop},{}", shop % 11, shop * 37 % 150, label(shop.is_multiple_of(2)))
    };
    let one_hot = |random: &mut Random| {
        let shop = random.below(60);
        let cells = (0..60).map(|other| if other == shop { "1," } else { "0," });
        String::from_iter(cells) + label(shop.is_multiple_of(2))
    };
    let sources: [(Source, f64); 3] =
        [(&with_town_and_area, 0.95), (&without_noise, 1.0), (&one_hot, 1.0)];
    for (source, expected) in sources {
        let scores = reported_and_real(&draw(source, 3000, 0), "-C 10", source, "accuracy");
        assert_near(scores, expected, 0.03);
    }
}

#[test]
fn idle_rows_are_on_both_sides() {
    for n_columns in [2, 25] {
        let source = |random: &mut Random| idle(random, n_columns);
        let rows = draw(&source, 1000, 0);
        let [reported, real] = reported_and_real(&rows, "", &source, "accuracy");
        assert!(real > 0.85 && (reported - real).abs() < 0.05, "{reported} and {real}");

        let folder = Folder::new();
        folder.write("data", csv(&rows));
        folder.outputs("split data --train a --test b", 0);
        let test = String::from_utf8(folder.read("b")).unwrap();
        assert!((100..140).contains(&test.lines().filter(|row| row.starts_with("0,0,")).count()));
    }
}

#[test]
fn amounts_that_are_mostly_zero_and_otherwise_few_are_split_like_any_rows() {
    let source = |random: &mut Random| {
        let (gain, loss) = match random.below(100) {
            0..8 => (700 * (1 + random.below(20)), 0),
            8..13 => (0, 1500 + 50 * random.below(15)),
            _ => (0, 0),
        };
        format!("{gain},{loss},{}", label(random.chance(if gain > 5000 { 0.95 } else { 0.19 })))
    };
    assert_near(reported_and_real(&draw(&source, 5000, 0), "", &source, "accuracy"), 0.82, 0.025);
}

#[test]
fn copies_of_noise_score_as_chance() {
    let letters = |random: &mut Random| {
        let cells = (0..3).map(|_| format!("c{},", random.below(9)));
        String::from_iter(cells) + label(random.chance(0.5))
    };
    let unbalanced =
        |random: &mut Random| random.cells(5, Random::normal) + label(random.chance(0.1));
    let flags = |n_columns, share| {
        move |random: &mut Random| {
            random.cells(n_columns, |it| f64::from(it.chance(0.2))) + label(random.chance(share))
        }
    };
    let (pool, mut random) = (draw(&flags(25, 0.5), 800, 0), Random(2));
    let bootstrap = Vec::from_iter((0..800).map(|_| pool[random.below(800)].clone()));
    let mut relabelled = [draw(&noise, 400, 0), draw(&noise, 400, 0)].concat();
    relabelled[..40].iter_mut().for_each(|row| *row = row.replace("no", "yes"));
    let five = |(number, row): (usize, String)| row.replace("yes", label(number < 12));
    let five_positives = draw(&noise, 600, 0).into_iter().enumerate().map(five).collect();
    let few = draw(&noise, 300, 0);
    let all_oversampled = draw(&|random: &mut Random| few[random.below(300)].clone(), 1800, 1);
    let memorise = "--gamma 5 -C 100 --folds 5";
    for (rows, flags) in [
        (thrice(draw(&noise, 400, 0)), "--folds 5"),
        (thrice(draw(&noise, 400, 0)), "--tune --test-size 0.5"),
        (thrice(draw(&noise, 400, 0)), &format!("{memorise} --landmarks 200 --memory 64")),
        (thrice(draw(&letters, 400, 0)), memorise),
        (oversampled(draw(&unbalanced, 600, 0)), memorise),
        (oversampled(draw(&flags(25, 0.08), 800, 0)), "--folds 5"),
        (oversampled(draw(&flags(15, 0.08), 800, 0)), "--folds 5"),
        (oversampled(five_positives), memorise),
        (bootstrap, memorise),
        (all_oversampled, memorise),
        (relabelled, memorise),
        (thrice(draw(&noise, 400, 0))[1..].to_vec(), memorise),
        (thrice(draw(&letters, 400, 0)), &format!("{memorise} --landmarks 300 --memory 64")),
    ] {
        let [reported, _] =
            reported_and_real(&rows, flags, &|_| rows[0].clone(), "balanced_accuracy");
        assert!((reported - 0.5).abs() < 0.08, "{flags} on {}: {reported}", rows[0]);
    }
}

#[test]
fn the_intervals_of_a_regression_cover_its_real_scores() {
    let plain = |random: &mut Random| {
        let x = random.normal();
        format!("{x},{}", x.sin() + 0.3 * random.normal())
    };
    let skewed = |random: &mut Random| {
        let x = random.normal();
        format!("{x},{}", (0.7 * x + 0.4 * random.normal()).exp())
    };
    for source in [&plain as Source, &skewed] {
        let (new, mut n_covered) = (draw(source, 8000, 1000), [0; 3]);
        for seed in 0..30 {
            let [trained, real] = train_and_evaluate(&draw(source, 500, seed), "", &new);
            for (name, count) in ["rmse", "mae", "r2"].into_iter().zip(&mut n_covered) {
                let ends = [0, 1].map(|end| trained["held_out"]["intervals"][name][end].as_f64());
                *count += usize::from((ends[0]..=ends[1]).contains(&real[name].as_f64()));
            }
        }
        assert!(n_covered.iter().all(|&count| count >= 24), "{n_covered:?}");
    }
}

#[test]
fn copies_do_not_narrow_an_interval() {
    let source = |random: &mut Random| continuous(random, 0.5);
    let (rows, new) = (draw(&source, 200, 0), draw(&source, 100, 1));
    let [once, often] = [new.clone(), thrice(new)].map(|new| {
        let [_, scores] = train_and_evaluate(&rows, "", &new);
        let width = |name: &str| {
            let ends = &scores["intervals"][name];
            ends[1].as_f64().unwrap() - ends[0].as_f64().unwrap()
        };
        [width("accuracy"), width("roc_auc")]
    });
    assert!((once[0] - often[0]).abs() < 1e-9 && often[1] > 0.85 * once[1], "{once:?} {often:?}");
}

#[test]
fn two_classes_always_get_the_auc_and_each_recall() {
    let folder = Folder::new();
    folder.write("data", csv(&draw(&|random| continuous(random, 0.3), 300, 0)));
    let summary = folder.run("train data -o m");
    for title in ["Accuracy", "ROC AUC", "of no:", "of yes:"] {
        let line = summary.lines().find(|line| line.contains(title)).expect(title);
        assert!(line.contains(" to "), "{line}");
    }
    let summary = folder.run("evaluate m data");
    assert!(summary.contains("ROC AUC") && summary.contains("Recall") && summary.contains(" to "));
}

#[test]
fn columns_that_give_the_target_away_are_named() {
    let revealing = |target: fn([f64; 5]) -> String| {
        let source = |random: &mut Random| {
            let mut x = [(); 5].map(|()| 10.0 + random.below(500) as f64);
            // The difference of two columns that go together shows in neither alone.
            x[4] = 10.0 * x[0] + x[4] / 10.0;
            format!("{},{},{},{},{},{}", x[0], x[1], x[2], x[3], x[4], target(x))
        };
        let rows = draw(&source, 300, 0);
        let [trained, _] = train_and_evaluate(&rows, "", &rows);
        trained["revealing_columns"].clone()
    };
    let columns = |numbers: &[u8]| json!(Vec::from_iter(numbers.iter().map(|it| format!("x{it}"))));
    assert_eq!(revealing(|x| (x[1] + x[3]).to_string()), columns(&[2, 4]));
    assert_eq!(revealing(|x| (x[4] - 10.0 * x[0]).to_string()), columns(&[1, 5]));
    assert_eq!(revealing(|x| (x[1] * x[2]).to_string()), columns(&[2, 3]));
    assert_eq!(revealing(|x| (-x[3] / 99.0).exp2().sin().to_string()), columns(&[4]));
    assert_eq!(revealing(|x| label(x[2] > 200.0).into()), columns(&[3]));
    assert_eq!(revealing(|x| (x[1] + x[3] + 20.0 * x[2].sin()).to_string()), columns(&[]));
    assert_eq!(revealing(|x| label(x[1] + x[2] > 500.0).into()), columns(&[]));
}

#[test]
fn an_automatic_threshold_finds_a_class_of_two_percent() {
    let source = |random: &mut Random| continuous(random, 0.02);
    for model in [
        "--kernel linear",
        "--kernel rbf",
        "--model linear-svc --loss hinge",
        "--kernel rbf --tune",
        "",
    ] {
        let flags = format!("--threshold auto {model} --no-score");
        let [_, real] =
            train_and_evaluate(&draw(&source, 2500, 3), &flags, &draw(&source, 9000, 4));
        assert!(real["balanced_accuracy"].as_f64().unwrap() >= 0.7, "{model}: {real}");
    }
}

#[test]
fn a_search_that_is_cut_short_names_the_rows_that_it_used() {
    let folder = Folder::new();
    folder.write("data", csv(&draw(&noise, 2000, 0)));
    let train = "train data -o m --kernel rbf --tune --no-score";
    let summary = folder.run(&format!("{train} --budget 0"));
    assert!(summary.contains("5 folds of 534 training rows each"), "{summary}");
    assert!(folder.run(&format!("{train} --gamma 1 -C 1,2")).contains("5 folds of 2000 rows"));
}
