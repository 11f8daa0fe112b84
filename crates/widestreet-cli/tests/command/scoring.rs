//! `train` finds its task, and scores on rows from which nothing was learned.

use serde_json::{Value, json};
use widestreet::pipeline::DecisionRule;

use crate::support::{Folder, assert_close, kind, lines};

/// A number in [0, 1) that has nothing to do with its neighbours'.
fn noise(seed: usize) -> f64 {
    let mixed =
        (0..3).fold(seed as u64 + 1, |x, _| (x ^ x >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    (mixed >> 40) as f64 / (1 << 24) as f64
}

fn table(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    (0..rows).map(row).fold(format!("{header}\n"), |text, line| text + &line + "\n")
}

/// A hundred subjects with a random class, each seen four times, `jitter` apart.
fn subjects(jitter: f64) -> String {
    table("subject,a,b,y", 400, |row| {
        let (subject, shift) = (row % 100, jitter * (row / 100) as f64);
        let (a, b) = (noise(subject) + shift, noise(subject + 1000));
        format!("s{subject},{a},{b},{}", noise(subject + 2000) < 0.5)
    })
}

fn score(folder: &Folder, flags: &str, name: &str) -> f64 {
    let output = &folder.outputs(&format!("train data -o m --json {flags}"), 0)[0];
    serde_json::from_str::<Value>(output).unwrap()["held_out"][name].as_f64().unwrap()
}

#[test]
fn the_task_comes_from_the_target() {
    let folder = Folder::new();
    let csv = |target: fn(usize) -> String| lines(|row, a, b| format!("{a},{b},{}", target(row)));
    let libsvm = |classes: usize| lines(|row, a, _| format!("{} 1:{a}", row % classes));
    for (data, task) in [
        (csv(|row| format!("{}.0", row % 20)), "classify"),
        (csv(|row| (row % 21).to_string()), "regress"),
        (csv(|row| format!("{}.5", row % 2)), "regress"),
        (csv(|row| ["1", "2", "many"][row % 3].to_owned()), "classify"),
        (libsvm(30), "classify"),
        (libsvm(31), "regress"),
    ] {
        folder.write("data", &data);
        let output = &folder.outputs("train data -o m --json", 0)[0];
        assert!(output.contains(&format!(r#""task":"{task}""#)), "{data}");
    }
    folder.write("data", csv(|row| (row % 3).to_string()));
    assert_eq!(folder.json("train data -o m --kernel rbf --task regress")["model"], "svr");
    assert_eq!(folder.json("train data -o m --task novelty --target 3")["settings"]["nu"], 0.05);
    folder.fails("train data -o m --epsilon 1", "did you mean --task regress?");
    folder.fails("train data -o m --task regress --model svc", "doesn't do --task regress");
    folder.write("data", csv(|row| if row == 7 { "two".into() } else { (row % 3).to_string() }));
    folder.fails("train data -o m", "line 8, target: \"two\" is not a number");
}

#[test]
fn a_class_for_every_row_is_refused() {
    let folder = Folder::new();
    folder.write("data", table("x,y", 50_000, |row| format!("{},c{row}", noise(row))));
    folder.fails("train data -o m", "50000 different values in 50000 rows");
    folder.fails("train data -o m --solver sgd --task classify", "the limit is 2000");
}

#[test]
fn copies_and_groups_stay_on_one_side() {
    let (folder, memorise) = (Folder::new(), "--gamma 300 -C 100 --folds 4");
    folder.write("data", subjects(0.0));
    assert!(score(&folder, &format!("{memorise} --ignore subject"), "accuracy") < 0.65);
    folder.write("data", subjects(1e-6));
    assert!(score(&folder, &format!("{memorise} --ignore subject"), "accuracy") > 0.9);
    assert!(score(&folder, &format!("{memorise} --group subject"), "accuracy") < 0.65);
}

#[test]
fn the_latest_rows_are_scored_as_a_file_of_their_own_would_be() {
    let folder = Folder::new();
    // Whatever was learned from the latest rows would change the score.
    let row = |day: usize| {
        let late = usize::from(day >= 80);
        let x = if day % 9 == 4 { String::new() } else { (noise(day) + late as f64).to_string() };
        let (town, y) = (["a", "b", "c"][day % 2 + late], noise(day) * (1 + 9 * late) as f64);
        format!("{day},{x},{town},{y}")
    };
    folder.write("data", table("day,x,town,y", 100, |at| row(at * 37 % 100)));
    folder.write("early", table("day,x,town,y", 80, row));
    folder.write("late", table("day,x,town,y", 20, |at| row(80 + at)));
    let flags = "--epsilon 0.05 --tol 1e-11 --time day";
    let held_out = score(&folder, flags, "rmse");
    let by_file = folder.outputs(&format!("train early -o m --json --test late {flags}"), 0);
    assert!(by_file[1].contains("never saw, in 10 rows"));
    let by_file: Value = serde_json::from_str(&by_file[0]).unwrap();
    let evaluated = folder.warns("evaluate m late --json", "never saw, in 10 rows: \"c\"");
    let evaluated: Value = serde_json::from_str(&evaluated).unwrap();
    let others = [&by_file["held_out"], &evaluated].map(|scores| scores["rmse"].as_f64().unwrap());
    assert_close(&others, &[held_out; 2]);
    assert_close(&[by_file["settings"]["epsilon"].as_f64().unwrap()], &[0.05]);
}

#[test]
fn scoring_does_not_change_the_model() {
    let folder = Folder::new();
    // The pets repeat after 39 rows, and copies would count once.
    folder.write(
        "pets.csv",
        lines(|row, a, b| format!("{},{b},{}", a + row as f64 / 1e3, kind(row))),
    );
    let summary = folder.json("train pets.csv -o first");
    assert_eq!(
        (&summary["held_out"]["rows"], &summary["held_out"]["accuracy"]),
        (&json!(12), &json!(1.0))
    );
    assert_close(&[summary["held_out"]["baseline"]["accuracy"].as_f64().unwrap()], &[1.0 / 3.0]);
    for (flags, rows) in
        [("--folds 3", json!(60)), ("--test-size 0.5", json!(30)), ("--no-score", json!(null))]
    {
        assert_eq!(folder.json(&format!("train pets.csv -o m {flags}"))["held_out"]["rows"], rows);
        assert!(folder.read("m") == folder.read("first"));
    }
}

#[test]
fn too_few_rows_to_score_still_give_a_model() {
    let folder = Folder::new();
    folder.write("data", "x,y\n1.5,a\n2.5,b\n");
    assert!(folder.run("train data -o m").contains("No score"));
    folder.fails("train data -o m --folds 3", "rows");
}

#[test]
fn a_rare_class_is_pointed_out_and_a_threshold_finds_it() {
    let folder = Folder::new();
    let row = |row: usize| {
        let is_rare = row.is_multiple_of(10);
        format!(
            "{},{}",
            noise(row) + noise(row + 999) + 0.6 * f64::from(is_rare),
            ["no", "yes"][is_rare as usize]
        )
    };
    folder.write("data", table("x,y", 800, row));
    let train = "train data -o m --model linear-svc --folds 3";
    let summary = folder.run(train);
    assert!(summary.contains("yes is 10.0% of the rows: recall") && summary.contains("ROC AUC"));
    assert!(summary.contains("--class-weight balanced or --threshold auto"));
    assert!(summary.lines().all(|line| line.chars().count() <= 80));
    let recall = |flags| {
        folder.json(&format!("{train} {flags}"))["held_out"]["rare_class"]["recall"]
            .as_f64()
            .unwrap()
    };
    assert!(recall("") < 0.4 && recall("--threshold auto") > 0.6);

    folder.run("train data -o m --probability --threshold 0.2 --no-score");
    assert_eq!(folder.model("m").rule(), DecisionRule::Threshold(0.2));
    let columns = folder.json("predict m data --probabilities");
    for (row, label) in columns["prediction"].as_array().unwrap().iter().enumerate() {
        assert_eq!(label == "yes", columns["probability_yes"][row].as_f64().unwrap() > 0.2);
    }
    folder.fails("train pets.csv -o m --threshold 0", "needs two classes");
}

#[test]
fn a_mistyped_label_does_not_hide_the_rare_class() {
    let folder = Folder::new();
    let label = |row| match row {
        1 => "yse",
        _ if usize::is_multiple_of(row, 10) => "yes",
        _ => "no",
    };
    folder.write("data", table("x,y", 200, |row| format!("{},{}", noise(row), label(row))));
    assert_eq!(folder.json("train data -o m")["held_out"]["rare_class"]["label"], "yes");
}

#[test]
fn a_score_that_says_little_comes_with_a_caution() {
    let folder = Folder::new();
    assert!(!folder.run("train pets.csv -o m").contains("Caution"));
    assert!(folder.run("train pets.csv -o m --test ./pets.csv").contains("the training rows"));
    folder.fails("train - -o m --test -", "can't both be standard input");
}

#[test]
fn a_test_file_is_read_before_the_fit() {
    let folder = Folder::new();
    folder.write("data", "x,y\n1.5,a\n2.5,b\n3.5,a\n");
    let train = "train data -o m --kernel linear -C inf";
    folder.fails(&format!("{train} --no-score"), "not separable");
    for (test, cause) in [
        ("x,y\n1.5,a\n2.5,b,c\n", "line 3 has 3 cells"),
        ("z,y\n1.5,a\n", "columns that it lacks: \"x\""),
        ("x,y\n1.5,c\n", "are none of the model's"),
    ] {
        folder.write("test", test);
        folder.fails(&format!("{train} --test test"), cause);
    }
}

#[test]
fn the_default_output_replaces_nothing() {
    let folder = Folder::new();
    assert_eq!(folder.json("train pets.csv")["output"], "pets.model");
    let first = folder.read("pets.model");
    assert_eq!(folder.json("train pets.csv -C 5")["output"], "pets-2.model");
    assert!(folder.read("pets.model") == first && folder.read("pets-2.model") != first);
    folder.write("test.csv", folder.read("pets.csv"));
    folder.fails("train pets.csv --test test.csv -o test.csv", "would replace test.csv");
}
