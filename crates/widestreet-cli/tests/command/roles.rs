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
    folder.run("train pets.csv -o m");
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
            notes(&folder, "train data -o m"),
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
    folder.fails("train data -o m --target n --ignore n", "the target and --ignore are the same");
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
        "line 5, column \"doors\": \"more\" is not a number; correct it, or use --categorical \"doors\"",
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
        ("1,2,\n3,4,NA\n".to_owned(), "skipped 2 rows without a target"),
        (format!("{},{},Total\n", sums[0], sums[1]), "skipped line 62, which holds the totals"),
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
