//! `--landmarks` and `--memory`.

use std::fmt::Write;

use serde_json::Value;

use crate::support::Folder;

/// A number from −1 to 1 that looks random.
fn noise(row: usize, column: usize) -> f64 {
    let bits = ((row * 64 + column) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((bits ^ bits >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 40) as f64 / 8_388_608.0 - 1.0
}

/// Several batches of rows, sorted so that the first shows neither all regions nor all grades.
fn sales() -> String {
    let mut text = "region,area,age,w,price,grade\n".to_owned();
    for row in 0..36_000 {
        let (region, area) = (row / 30_000, 900.0 + 400.0 * noise(row, 0));
        let age = if row % 50 == 0 { String::new() } else { (30.0 + noise(row, 1)).to_string() };
        let price = 1e3 * (area + 300.0 * region as f64 + 200.0 * noise(row, 2));
        let grade = ["low", "fair", "top"][usize::from(price > 9e5) + usize::from(price > 1.52e6)];
        let (region, weight) = (["north", "south"][region], row % 3);
        writeln!(text, "{region},{area},{age},{weight},{price:.0},{grade}").unwrap();
    }
    text
}

#[track_caller]
fn assert_same_objective(found: &Value, expected: &Value) {
    let [objective, reference] = [found, expected].map(|it| it["objective"].as_f64().unwrap());
    assert!((objective / reference - 1.0).abs() <= 1e-4, "{found}\n{expected}");
    for field in ["converged", "task", "classes", "rows", "missing_cells", "support_vectors"] {
        assert_eq!(found[field], expected[field], "{field}");
    }
}

#[test]
fn a_test_file_may_have_a_whole_batch_of_unknown_labels() {
    let folder = Folder::new();
    folder.write("test.csv", crate::support::pets() + &"1,900,yak\n".repeat(250_000));
    let line = "train pets.csv -o m --model linear-svc --memory 64 --test test.csv";
    let [_, messages] = folder.outputs(line, 0);
    assert_eq!(messages.matches("never saw").count(), 1, "{messages}");
    assert!(messages.contains("in 250000 rows"), "{messages}");
}

#[test]
fn an_approximate_model_says_so_wherever_it_is_described() {
    let folder = Folder::new();
    for line in ["train pets.csv --landmarks 12 -o m", "inspect m"] {
        let text = folder.run(line);
        assert!(text.contains("12 support vectors") && text.contains("approximate"), "{text}");
    }
    assert_eq!(folder.json("inspect m")["settings"]["landmarks"], 12);
    assert_eq!(folder.json("evaluate m pets.csv")["accuracy"], 1.0);
    folder.fails("train pets.csv --landmarks 12 --model nu-svc", "--landmarks doesn't apply");
    folder.fails("train pets.csv --landmarks 0", "from 1 to 16384");
}

#[test]
fn a_fit_of_hours_is_announced() {
    let folder = Folder::new();
    folder.write("rows", "1 1:1\n2 1:2\n".repeat(5000));
    // So many folds would take hours, were there the rows for them.
    let messages = |flags| {
        folder.outputs(&format!("train rows --threads 1 --folds 900000 {flags}"), 1)[1].clone()
    };
    assert!(messages("").contains("about 3 hours; --landmarks 1000"), "{}", messages(""));
    assert!(!messages("--landmarks 10").contains("hours"));
}

#[test]
fn a_spreadsheet_on_disk_gives_the_model_in_memory() {
    let folder = Folder::new();
    folder.write("sales.csv", sales());
    for (flags, score) in [
        ("--target grade --ignore price --model linear-svc --class-weight balanced", "accuracy"),
        ("--target price --ignore grade --model linear-svr --epsilon 5000 --poly-features 2", "r2"),
        ("--target grade --ignore price,age --landmarks 15 --test sales.csv", "accuracy"),
    ] {
        let line = format!("train sales.csv --weight w -o m {flags}");
        let [whole, parted] = ["", "--memory 40"].map(|it| folder.json(&format!("{line} {it}")));
        assert_same_objective(&parted, &whole);
        let [found, expected] = [parted, whole].map(|it| it["held_out"][score].as_f64().unwrap());
        assert!((found - expected).abs() < 0.02, "{flags}: {found} for {expected}");
    }
    let models = ["--memory 40 --threads 1", "--memory 4000"].map(|flags| {
        folder
            .run(&format!("train sales.csv --weight w --model linear-svc --no-score -o m {flags}"));
        folder.read("m")
    });
    assert!(models[0] == models[1]);
}

#[test]
fn sparse_rows_may_widen_after_the_first_batch() {
    let folder = Folder::new();
    let line = |row: usize| {
        let (index, value) = (2 + row / 1000, noise(row, 0));
        let label = if value + noise(row, 1) > 0.0 { "+1" } else { "-1" };
        format!("{label} 1:{value} {index}:{}\n", 5.0 + noise(row, 2))
    };
    folder.write("rows", String::from_iter((0..40_000).map(line)));
    let fit =
        |flags| folder.json(&format!("train rows --model linear-svc --no-score -o m {flags}"));
    assert_same_objective(&fit("--memory 80"), &fit(""));
}

#[test]
fn a_batch_of_many_short_rows_is_split_into_partitions() {
    let folder = Folder::new();
    let line = |row| {
        let class = ["a", "b", "c"][(1.5 + noise(row, 0) + 0.4 * noise(row, 1)) as usize];
        format!("{:.2},{},{class}\n", noise(row, 0), 1 + row % 2)
    };
    folder.write("short.csv", "x,w,y\n".to_owned() + &String::from_iter((0..25_000).map(line)));
    let line = "train short.csv --weight w --model linear-svc --loss crammer-singer --no-score";
    let [whole, parted] = ["", "--memory 40"].map(|it| folder.json(&format!("{line} -o m {it}")));
    assert_same_objective(&parted, &whole);
}

#[test]
fn the_weights_of_many_classes_count_against_the_memory() {
    let folder = Folder::new();
    folder.write("rows", String::from_iter((0..800).map(|row| format!("{} 200000:1\n", row % 40))));
    folder.fails(
        "train rows --model linear-svc --no-score --memory 200",
        "this model needs --memory",
    );
}

#[test]
fn copies_of_a_row_are_held_out_together() {
    let folder = Folder::new();
    let line = |row| format!("{},{},{}\n", noise(row, 0), noise(row, 1), noise(row, 2) > 0.0);
    folder.write(
        "noise.csv",
        "a,b,y\n".to_owned() + &String::from_iter((0..150).map(line)).repeat(5),
    );
    let flags = "--landmarks 150 --gamma 1000 --memory 40";
    let held_out = &folder.json(&format!("train noise.csv -o m {flags} --folds 3"))["held_out"];
    assert_eq!(held_out["rows"], 150);
    assert!(held_out["accuracy"].as_f64().unwrap() < 0.65, "{held_out}");
    assert!(folder.json("evaluate m noise.csv")["accuracy"].as_f64().unwrap() > 0.95);
}

#[test]
fn whole_groups_are_held_out_on_disk() {
    let folder = Folder::new();
    // A patient's rows lie close together in all batches, and share a label that is only noise.
    let line = |row: usize| {
        let (patient, jitter) = (row % 100, 1e-4 * noise(row, 3));
        let (a, b) = (noise(patient, 0) + jitter, noise(patient, 1));
        format!("p{patient},{a},{b},{}\n", noise(patient, 2) > 0.0)
    };
    let rows = (0..30_000).map(|row| line(if row < 15_000 { row } else { 60_000 - row }));
    folder.write("visits.csv", "patient,a,b,y\n".to_owned() + &String::from_iter(rows));
    let line = "train visits.csv -o m --landmarks 200 --gamma 100 --memory 64 --test-size 0.4";
    let [leaky, whole] = ["--ignore patient", "--group patient"]
        .map(|flag| folder.json(&format!("{line} {flag}"))["held_out"].clone());
    assert!(leaky["accuracy"].as_f64().unwrap() > 0.9, "{leaky}");
    assert!(whole["accuracy"].as_f64().unwrap() < 0.75, "{whole}");
    assert_eq!(whole["rows"], 12_000);
}

#[test]
fn the_latest_rows_are_held_out_on_disk_as_in_memory() {
    let folder = Folder::new();
    let line = |row: usize| {
        let day = row * 7 % 120;
        format!("{day},{},{}\n", noise(row, 0), noise(row, 0) + (day as f64 / 30.0).powi(2))
    };
    folder.write("days.csv", "day,x,y\n".to_owned() + &String::from_iter((0..600).map(line)));
    for flags in ["", "--folds 3"] {
        let line = format!("train days.csv -o m --model linear-svr --time day {flags}");
        let [whole, parted] =
            ["", "--memory 40"].map(|it| folder.json(&format!("{line} {it}"))["held_out"].clone());
        assert_eq!(parted["rows"], whole["rows"]);
        assert_eq!(parted["baseline"], whole["baseline"]);
        let [found, expected] = [parted, whole].map(|it| it["rmse"].as_f64().unwrap());
        assert!((found / expected - 1.0).abs() < 0.01, "{flags}: {found} for {expected}");
    }
}

#[test]
fn a_broken_test_file_is_found_before_the_fit() {
    let folder = Folder::new();
    folder.write("test.csv", crate::support::pets() + "1,heavy,cat\n");
    let overflowing = "train pets.csv --landmarks 9 --kernel poly --gamma 1e300 --memory 40";
    folder.fails(&format!("{overflowing} --no-score"), "not finite");
    folder.fails(&format!("{overflowing} --test test.csv"), "line 62");
}

#[test]
fn what_needs_all_rows_at_once_is_refused() {
    let folder = Folder::new();
    for (flags, cause) in [
        ("", "--memory needs --landmarks"),
        ("--model linear-svc --penalty l1", "--penalty l1"),
        ("--landmarks 9 --group size --time mass", "not by both"),
        ("--landmarks 9 --threshold auto", "--threshold auto"),
        ("--landmarks 2000", "this model needs --memory 366"),
    ] {
        folder.fails(&format!("train pets.csv --memory 40 {flags}"), cause);
    }
    folder.write("bad.csv", sales() + "south,1,1,1,cheap,low\n");
    let line = "train bad.csv --weight w --target price --model linear-svr --memory 40";
    folder.fails(line, "line 36002");
}

/// The system refuses the command any memory beyond the cap, of which the file is four times.
#[test]
#[cfg(target_os = "linux")]
fn a_file_larger_than_the_memory_is_fitted() {
    const MEGABYTES: usize = 32;
    let folder = Folder::new();
    let line = |row| {
        let cells = String::from_iter((0..20).map(|column| format!("{:.5},", noise(row, column))));
        format!("{cells}{}\n", u8::from(noise(row, 0) + noise(row, 1) > noise(row, 20)))
    };
    let rows = String::from_iter((0..50_000).map(line));
    folder.write("large.csv", rows.repeat((4 * (MEGABYTES << 20)).div_ceil(rows.len())));
    let line = "train large.csv --model linear-svc --no-score --threads 2 -o m";
    let capped = |flags: &str| {
        let script = format!("ulimit -d {}; exec \"$0\" {line} --json {flags}", MEGABYTES << 10);
        let mut command = std::process::Command::new("sh");
        command.args(["-c", &script, env!("CARGO_BIN_EXE_widestreet")]);
        command.current_dir(folder.path("")).output().unwrap()
    };
    assert!(!capped("").status.success());
    let output = capped(&format!("--memory {MEGABYTES}"));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_same_objective(&serde_json::from_slice(&output.stdout).unwrap(), &folder.json(line));
}
