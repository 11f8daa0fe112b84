//! What each column and row of a training file is taken for.

use crate::support::{Folder, kind, lines, pets};

const SCORES: &str = "predict m pets.csv --decision-values";

/// The pets with one more column in front.
fn with_column(name: &str, cell: impl Fn(usize) -> String) -> String {
    format!("{name},size,mass,kind\n")
        + &lines(|row, a, b| format!("{},{a},{b},{}", cell(row), kind(row)))
}

fn notes(folder: &Folder, line: &str) -> String {
    let [_, messages] = folder.outputs(line, 0);
    messages
}

fn features(folder: &Folder) -> Vec<String> {
    folder.model("m").schema().feature_names.clone().unwrap()
}

#[test]
fn useless_columns_are_left_out_with_a_note() {
    let folder = Folder::new();
    folder.run("train pets.csv -o m --kernel rbf");
    let expected = folder.run(SCORES);
    type Cell = fn(usize) -> String;
    let columns: [(_, Cell, _); 8] = [
        ("n", |row| (row + 1).to_string(), "identifiers"),
        ("PetID", |row| (row * 37 % 101).to_string(), "identifiers"),
        ("name", |row| format!("pet-{row}"), "identifiers"),
        ("born", |row| format!("{}/03/2020", 1 + row % 5), "dates or times"),
        ("birth_date", |row| (20_200_301 + row % 5).to_string(), "dates or times"),
        ("story", |row| format!("\"found by\nthe road, number {row}\""), "free text"),
        ("later", |_| "NA".into(), "no values"),
        ("checked", |_| "yes".into(), "always the same text"),
    ];
    for (name, cell, reason) in columns {
        folder.write("data", with_column(name, cell));
        assert_eq!(
            notes(&folder, "train data -o m --kernel rbf"),
            format!("note: left out column {name:?}: {reason}\n")
        );
        assert_eq!(folder.run(SCORES), expected, "{name}");
    }
}

#[test]
fn flags_overrule_the_guesses() {
    let folder = Folder::new();
    folder.write("data", with_column("n", |row| row.to_string()));
    for (flags, expected) in [
        ("--features mass,n", ["n", "mass"]),
        ("--ignore 1", ["size", "mass"]),
        ("--group n", ["size", "mass"]),
        ("--time n", ["size", "mass"]),
        ("--categorical n --ignore size", ["n", "mass"]),
    ] {
        folder.run(&format!("train data -o m {flags}"));
        assert_eq!(features(&folder), expected, "{flags}");
    }
    assert!(folder.model("m").is_categorical(0));
    folder.fails(
        "train data -o m --features n,colour",
        "--features \"colour\" is none of its columns",
    );
    folder.fails("train data -o m --target n --ignore n", "--ignore and the target are the same");
    folder.fails("train data -o m --ignore size,mass,n", "no column is left as a feature");
}

#[test]
fn integers_with_few_values_may_be_codes() {
    let (folder, text) = (Folder::new(), with_column("zone", |row| (row % 4).to_string()));
    folder.write("data", text.clone() + text.split_once('\n').unwrap().1);
    let expected = "note: few integers in column \"zone\"; if they are codes, use --categorical\n";
    assert_eq!(notes(&folder, "train data -o m"), expected);
    folder.run("train data -o m --categorical zone");
}

#[test]
fn a_stray_word_names_the_flags_that_settle_it() {
    let folder = Folder::new();
    folder.write("data", with_column("doors", |row| ["2", "3", "4", "more"][row % 4].into()));
    folder.fails(
        "train data -o m",
        "line 5, column \"doors\": \"more\" is not a number; correct it, or use --missing \"more\" if it stands for no value, --categorical \"doors\"",
    );
    folder.run("train data -o m --categorical doors");
    folder.write("data", with_column("seat", |row| ["1", "2", "A", "B"][row % 4].into()));
    assert!(notes(&folder, "train data -o m").contains("numbers and words in column \"seat\""));
}

#[test]
fn rows_without_a_target_and_totals_are_skipped_with_a_note() {
    let folder = Folder::new();
    folder.run("train pets.csv -o clean");
    let sums = crate::support::features().sum_axis(ndarray::Axis(0));
    for (rows, note) in [
        ("1,2,\n3,4,?\n".to_owned(), "skipped 2 rows without a target"),
        (format!("{},{},Total\n", sums[0], sums[1]), "skipped line 62, which holds the totals"),
        (format!("3.4,{},Total\n", sums[1]), "skipped line 62"),
        (format!("{:.2},{:.1},Average\n", sums[0] / 60.0, sums[1] / 60.0), "skipped line 62"),
    ] {
        folder.write("data", pets() + &rows);
        assert!(notes(&folder, "train data -o m").contains(note));
        assert!(folder.read("m") == folder.read("clean"));
        assert!(notes(&folder, "evaluate m data").contains(note));
        assert_eq!(folder.run("predict m data").lines().count(), 61 + rows.lines().count());
    }
}

#[test]
fn categories_that_look_alike_get_a_warning() {
    let folder = Folder::new();
    folder.write("data", with_column("fur", |row| ["long", "short", "Long"][row % 3].into()));
    folder.warns("train data -o m", "are two categories: \"long\", \"Long\"");
}

#[test]
fn the_target_counts_among_the_totals_and_chance_does_not() {
    let folder = Folder::new();
    let rows = "1.5,10.5\n2.5,20.5\n3.5,30.5\n4.5,40.5\n";
    folder.write("data", format!("x,y\n{rows}12,102\n"));
    assert!(notes(&folder, "train data -o m --no-score").contains("skipped line 6"));
    folder.write("data", "a,b,y\n1,1,u\n-1,1,v\n1,-1,u\n1,1,v\n");
    assert_eq!(folder.json("train data -o m --no-score")["rows"], 4);
}

/// Rows of noise that are sorted by class, with a first column of this `name`.
fn sorted_noise(name: &str, cell: impl Fn(usize) -> usize) -> String {
    let noise = |row: usize, prime: usize| (row * row * prime % 1009) as f64 / 1009.0;
    let line = |row| format!("{},{},{},{}\n", cell(row), noise(row, 31), noise(row, 57), row / 200);
    format!("{name},a,b,y\n{}", String::from_iter((0..400).map(line)))
}

#[test]
fn a_counter_is_left_out_however_its_rows_were_shuffled_or_thinned() {
    let folder = Folder::new();
    let shuffled = |row: usize| row / 200 * 200 + row * 77 % 200;
    let tables = [
        sorted_noise("n", shuffled),
        sorted_noise("n", |row| 3 * row + row % 2),
        sorted_noise("customer", |row| 1001 + shuffled(row)),
        sorted_noise("Record No", |row| 50_000 + 1000 * shuffled(row)),
    ];
    for table in tables {
        // Without a telling name, a fifth of the numbers are too few to be sure of.
        let n_files = if table.starts_with("customer") { 2 } else { 3 };
        folder.write("data", table);
        folder.run("split data --train part --test rest");
        for file in ["data", "part", "rest"].into_iter().take(n_files) {
            assert!(notes(&folder, &format!("train {file} -o m")).contains(": identifiers"));
            assert_eq!(features(&folder), ["a", "b"]);
        }
    }
}

#[test]
fn sparse_numbers_that_rise_down_a_sorted_file_are_asked_about() {
    let (folder, rising) = (Folder::new(), |row: usize| 100_000 + 977 * row + row * row % 941);
    let table = sorted_noise("customer", rising);
    let (header, rows) = table.split_once('\n').unwrap();
    for table in [
        format!("{table}{rows}"),
        format!("{table}999999,0.5,0.5,0\n"),
        format!("{header}\n{}", Vec::from_iter(rows.lines().rev()).join("\n")),
        sorted_noise("customer", |row| rising(399 - row)),
        sorted_noise("customer", |row| rising(if row == 10 { 9 } else { row })),
        sorted_noise("customer", |row| rising(if row / 2 == 5 { row ^ 1 } else { row })),
        table.clone(),
    ] {
        folder.write("data", table);
        folder.fails("train data -o m", "--ignore \"customer\"");
    }
    folder.write("data", sorted_noise("income", |row| rising(row * 77 % 400)));
    folder.run("train data -o m");
    assert_eq!(features(&folder), ["income", "a", "b"]);
}

#[test]
fn a_few_slips_hide_no_counter() {
    let (folder, table) = (Folder::new(), sorted_noise("customer_no", |row| 1001 + row));
    for slip in ["\n-999,", "\n1001,"] {
        folder.write("data", table.replace("\n1100,", slip).replace("\n1300,", slip));
        assert!(notes(&folder, "train data -o m").contains(": identifiers"));
    }
}

#[test]
fn whole_numbers_that_the_target_follows_are_asked_about() {
    let folder = Folder::new();
    let line = |row: usize| {
        let angle = row * 77 % 360;
        format!("{angle},{},{}\n", row % 7, (angle as f64).to_radians().sin())
    };
    folder.write("data", format!("angle,a,y\n{}", String::from_iter((0..360).map(line))));
    folder.fails("train data -o m", "--numeric \"angle\"");
}

#[test]
fn copied_rows_hide_no_counter() {
    let (folder, table) = (Folder::new(), sorted_noise("n", |row| 1 + row));
    let rows = table.split_once('\n').unwrap().1;
    for (copies, n_copies) in [(rows.lines().next().unwrap(), 1), (rows, 400)] {
        folder.write("data", table.clone() + copies);
        let [summary, _] = folder.outputs("train data -o m --json", 0);
        assert_eq!(features(&folder), ["a", "b"]);
        let summary: serde_json::Value = serde_json::from_str(&summary).unwrap();
        assert!(summary["held_out"]["copied_rows"].as_u64().unwrap() >= n_copies);
    }
}

#[test]
fn pasted_rows_hide_no_names_and_no_counter_of_any_name() {
    let folder = Folder::new();
    for (name, prefix) in [("pet", "pet-"), ("owner", "7")] {
        let table = with_column(name, |row| format!("{prefix}{row:03}"));
        for n_pastes in [1, 2] {
            let rows = table.split_once('\n').unwrap().1;
            folder.write("data", table.clone() + &rows.repeat(n_pastes));
            assert!(notes(&folder, "train data -o m --kernel rbf").contains(": identifiers"));
        }
    }
}

#[test]
fn a_target_of_minus_999_is_missing_unless_others_come_near_or_it_is_kept() {
    let folder = Folder::new();
    let n_rows = |rows: &str, flags: &str| {
        let table = lines(|row, a, b| format!("{a},{b},{}", row % 3));
        folder.write("data", format!("a,b,y\n{table}{rows}"));
        let summary = &folder.outputs(&format!("train data -o m --no-score --json {flags}"), 0)[0];
        let trained = serde_json::from_str::<serde_json::Value>(summary).unwrap()["rows"].clone();
        let is_skipped = notes(&folder, "evaluate m data").contains("without a target");
        assert_eq!(is_skipped, trained != 60 + rows.lines().count(), "{rows}");
        trained
    };
    assert_eq!(n_rows("1,2,-999\n3,4,-9999.0\n", ""), 60);
    assert_eq!(n_rows("1,2,-9.990000000000000000e+02\n", ""), 60);
    assert_eq!(n_rows("1,2,-999\n1,3,-999\n3,4,-140.5\n", ""), 61);
    assert_eq!(n_rows("1,2,-999\n3,4,-640.5\n", ""), 62);
    assert_eq!(n_rows("1,2,-99999\n3,4,-640.5\n", ""), 61);
    let piled = String::from_iter((0..6).map(|row| format!("{row},2,-999\n")));
    assert_eq!(n_rows(&format!("{piled}3,4,-640.5\n"), ""), 61);
    assert_eq!(n_rows("1,2,-999\n", "--keep-label=-999"), 61);
}

#[test]
fn a_time_that_counts_the_rows_is_asked_about() {
    let folder = Folder::new();
    folder.write("data", sorted_noise("day", |row| 1 + row));
    folder.fails("train data -o m", "or use --time \"day\"");
}

#[test]
fn a_few_amounts_are_classes_that_keep_their_spelling() {
    let folder = Folder::new();
    for labels in [["(1)", "(2)", "(3)"], ["$9.99", "$19.99", "$19.99"], ["0", "50%", "100%"]] {
        folder.write(
            "data",
            "a,b,y\n".to_owned() + &lines(|row, a, b| format!("{a},{b},{}", labels[row % 3])),
        );
        for flags in ["", "--model linear-svc --memory 64"] {
            folder.run(&format!("train data -o m {flags}"));
            assert_eq!(folder.run("predict m data").lines().nth(2), Some(labels[1]));
        }
    }
    let summary = folder.json("train data -o m --task regress --test data");
    assert!((summary["held_out"]["baseline"]["mae"].as_f64().unwrap() - 1.0 / 3.0).abs() < 1e-9);
}

#[test]
fn training_from_disk_skips_the_totals_of_all_batches() {
    let (folder, n_rows) = (Folder::new(), 25_000);
    // Long rows make the file more than one batch.
    let line = |row| format!("{:.40},{}.5\n", f64::from(row % 10) + 0.5, row % 10 + row % 3);
    let table = "x,y\n".to_owned() + &String::from_iter((0..n_rows).map(line));
    let sum = |term: fn(i32) -> i32| f64::from((0..n_rows).map(term).sum::<i32>() + n_rows / 2);
    folder.write("clean.csv", &table);
    folder.write(
        "data",
        format!("{table}{},{}\n", sum(|row| row % 10), sum(|row| row % 10 + row % 3)),
    );
    let flags = "--model linear-svr --memory 64 --no-score";
    folder.run(&format!("train clean.csv -o clean {flags}"));
    assert!(notes(&folder, &format!("train data -o m {flags}")).contains("skipped line 25002"));
    assert!(folder.read("m") == folder.read("clean"));
}

#[test]
fn integers_that_all_differ_may_be_a_quantity() {
    let folder = Folder::new();
    for table in [
        sorted_noise("year", |row| 1600 + row),
        sorted_noise("age_in_days", |row| 30 + row),
        sorted_noise("wavelength", |row| 400 + row),
        sorted_noise("area", |row| 5000 + (row * 77 % 400).pow(2)),
    ] {
        folder.write("data", table);
        folder.run("train data -o m");
        assert_eq!(features(&folder).len(), 3);
    }
    folder.write("data", sorted_noise("lot", |row| 1000 + 5 * row));
    folder.fails("train data -o m", "say which with --ignore \"lot\" or --numeric \"lot\"");
    folder.run("train data -o m --numeric lot");
    assert_eq!(features(&folder), ["lot", "a", "b"]);
}

#[test]
fn a_repeated_value_far_from_the_rest_may_be_missing() {
    let folder = Folder::new();
    for mark in ["-999", "9999"] {
        let level = |row: usize| if row % 14 == 3 { mark.into() } else { format!("{}.5", row % 2) };
        folder.write("data", with_column("level", level));
        assert!(notes(&folder, "train data -o m").contains(&format!("use --missing {mark}\n")));
        folder.run(&format!("train data -o m --missing {mark}"));
    }
    folder.write("data", with_column("spent", |row| (row % 2 * (5000 + row)).to_string()));
    folder.run("train data -o m");
}
