//! `train --tune`.

use serde_json::{Value, json};

use crate::support::Folder;

/// A number in [0, 1) that has nothing to do with its neighbours'.
fn scatter(row: usize, column: usize) -> f64 {
    (((row * 131 + column) as f64 * 12.9898).sin() * 43758.5453).rem_euclid(1.0)
}

fn write(folder: &Folder, name: &str, rows: usize, line: impl Fn(usize) -> String) {
    folder.write(name, (0..rows).map(|row| line(row) + "\n").collect::<String>());
}

/// A checkerboard, whose squares are too small for the default gamma.
fn board(folder: &Folder, rows: usize) {
    write(folder, "board.csv", rows, |row| {
        let [x, y] = [0, 1].map(|column| 4.0 * scatter(row, column));
        format!("{x},{},{}", 1000.0 * y, (x as usize + y as usize) % 2)
    });
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn tuning_beats_the_defaults_on_rows_that_the_search_never_saw() {
    let folder = Folder::new();
    board(&folder, 800);
    let plain = folder.json("train board.csv -o m --kernel rbf");
    let tuned = folder.json("train board.csv -o m --kernel rbf --tune --heat-map map.svg");
    assert!(number(&plain["held_out"]["accuracy"]) < 0.75);
    assert!(number(&tuned["held_out"]["accuracy"]) > 0.88);
    assert_eq!([&tuned["search"]["rows"], &tuned["held_out"]["rows"]], [800, 160]);
    assert!(
        String::from_utf8(folder.read("map.svg")).unwrap().contains("Cross-validated accuracy")
    );

    let best = &tuned["search"]["best"]["settings"];
    folder.run(&format!("train board.csv -o again -C {} --gamma {}", best["C"], best["gamma"]));
    assert_eq!(folder.read("m"), folder.read("again"));
}

#[test]
fn with_shuffled_labels_the_reported_score_is_chance() {
    let folder = Folder::new();
    // Each row comes three times, and there are enough features to memorise them all.
    write(&folder, "noise.csv", 900, |row| {
        let cells = (0..30).map(|column| format!("{:.3},", scatter(row % 300, column)));
        format!("{}{}", cells.collect::<String>(), row % 2)
    });
    let summary = folder.json("train noise.csv -o m --kernel rbf --tune --folds 3");
    assert_eq!(summary["held_out"]["rows"], 300);
    assert!((number(&summary["held_out"]["accuracy"]) - 0.5).abs() < 0.08, "{summary}");
}

#[test]
fn held_out_labels_have_no_say_in_the_search() {
    let folder = Folder::new();
    let searches = [0, 1].map(|flip| {
        write(&folder, "days.csv", 200, |row| {
            let (x, flip) = (scatter(row, 0), if row < 160 { 0 } else { flip });
            format!("{row},{x},{}", ((6.0 * x) as usize + flip) % 2)
        });
        folder.json("train days.csv -o m --time 1 --tune")
    });
    // The scores add up to 1 only if both runs gave the held-out rows the same answers.
    let accuracies = searches.map(|summary| number(&summary["held_out"]["accuracy"]));
    assert!(accuracies[0] > 0.85 && (accuracies[0] + accuracies[1] - 1.0).abs() < 1e-9);
}

#[test]
fn lists_make_a_grid_in_which_each_kernel_takes_its_own_flags() {
    let folder = Folder::new();
    let lists = "--kernel linear,poly -C 1,10 --gamma scale --degree 2 --coef0 -0.5,1";
    let summary = folder.json(&format!("train pets.csv -o m --tune {lists} --metric f1"));
    let trials = summary["search"]["trials"].as_array().unwrap();
    assert_eq!(trials.len(), 6);
    assert_eq!(
        trials[2]["settings"],
        json!({"kernel": "poly", "C": 1.0, "gamma": "scale", "degree": 2.0, "coef0": -0.5})
    );
    assert_eq!(summary["search"]["best"]["settings"], json!({"kernel": "linear", "C": 1.0}));
    assert_eq!(summary["held_out_metric"], 1.0);
}

#[test]
fn a_regression_is_tuned_and_reported_in_the_targets_units() {
    let folder = Folder::new();
    write(&folder, "wave.csv", 300, |row| {
        let x = 20.0 * scatter(row, 0);
        format!("{x},{}", 5e4 * x.sin() + 3e3 * scatter(row, 1))
    });
    let summary = folder.json("train wave.csv -o m --tune --metric rmse --epsilon 500,20000");
    let best = &summary["search"]["best"];
    assert!((number(&best["settings"]["epsilon"]) - 500.0).abs() < 1e-9);
    assert!((number(&summary["settings"]["epsilon"]) - 500.0).abs() < 1e-9);
    for rmse in [&best["score"], &summary["held_out"]["rmse"]] {
        assert!((700.0..1300.0).contains(&number(rmse)), "{rmse}");
    }
}

#[test]
fn a_budget_keeps_the_best_so_far() {
    let folder = Folder::new();
    let summary = folder.json("train pets.csv -o m --tune --budget 0 --threads 1");
    assert_eq!(summary["search"]["ending"], "out_of_time");
    assert_eq!(summary["settings"]["C"], summary["search"]["best"]["settings"]["C"]);
}

#[test]
fn a_handful_of_values_is_scored_on_folds_of_several_rows() {
    let folder = Folder::new();
    write(&folder, "few.csv", 5, |row| format!("{row},{row}.5"));
    let summary = folder.json("train few.csv -o m --kernel rbf --tune --task regress --no-score");
    assert_eq!(summary["search"]["folds"], 2);
}

/// Tunes gamma on noise, which would take a long time, until Ctrl-C.
#[cfg(target_os = "linux")]
fn interrupted_search(n_gammas: usize, flags: &str) -> Value {
    use std::process::{Command, Stdio};

    let folder = Folder::new();
    write(&folder, "noise.csv", 3000, |row| {
        format!("{},{},{}", scatter(row, 0), scatter(row, 1), row % 2)
    });
    let gammas = Vec::from_iter((0..n_gammas).map(|gamma| gamma.to_string())).join(",");
    let line = format!("train noise.csv -o m --tune -C 1 --gamma {gammas} --json {flags}");
    let child = folder.command(&line).stdout(Stdio::piped()).spawn().unwrap();
    let ticks_of_work = || {
        let status = std::fs::read_to_string(format!("/proc/{}/stat", child.id())).unwrap();
        status.split(' ').nth(13).unwrap().parse::<u64>().unwrap()
    };
    while ticks_of_work() < 60 {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    let summary: Value = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(folder.model("m").n_features(), 2);
    summary["search"].clone()
}

#[cfg(target_os = "linux")]
#[test]
fn ctrl_c_keeps_the_best_so_far() {
    assert_eq!(interrupted_search(3000, "--threads 1")["ending"], "interrupted");
}

#[cfg(target_os = "linux")]
#[test]
fn a_finished_search_is_kept_over_a_later_one_that_ctrl_c_cut_short() {
    // The first search has so few rows that it is over at once.
    let search = interrupted_search(200, "--threads 1 --test-size 0.99");
    assert_eq!(search["ending"], "interrupted");
    assert_eq!(search["trials"].as_array().unwrap().len(), 200);
    assert!(number(&search["rows"]) < 40.0);
}

#[test]
fn what_cannot_be_tuned_is_refused() {
    let folder = Folder::new();
    for (flags, cause) in [
        ("-C 1,10", "needs --tune"),
        ("--tune --metric rmse", "--metric rmse is for regression"),
        ("--tune --task novelty --ignore kind", "needs a target"),
        ("--tune --solver sgd", "--solver exact"),
        ("--tune --kernel rbf,linear --degree 2", "--degree doesn't apply"),
        ("--tune --kernel rbf,chi2", "search them apart"),
        ("--tune -C 1,-1", "C must be positive"),
        ("--tune --heat-map map.gif", "map.gif"),
    ] {
        folder.fails(&format!("train pets.csv -o m {flags}"), cause);
    }
    assert!(!folder.path("m").exists());
}
