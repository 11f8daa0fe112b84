//! A new CSV file is matched with the training file.

use crate::support::{Folder, kind, lines, pets};

#[test]
fn columns_are_matched_by_name_or_else_by_position() {
    let folder = Folder::new();
    let rows = lines(|row, size, mass| format!("{row},{size},{},2,{mass}", kind(row)));
    folder.write("train", format!(",size,kind,w,mass\n{rows}"));
    let [_, notes] = folder.outputs("train train --target kind --weight w -o m", 0);
    assert_eq!(notes, "note: left out column 1: no name\n");
    let expected = folder.run("predict m pets.csv --decision-values");
    assert!(expected.lines().skip(1).enumerate().all(|(row, line)| line.starts_with(kind(row))));

    for new in [
        "note,mass,size\n".to_owned() + &lines(|_, size, mass| format!("\"a,\nb\",{mass},{size}")),
        "size,kind,mass\n".to_owned() + &lines(|_, size, mass| format!("{size},,{mass}")),
        lines(|_, size, mass| format!("{size},{mass}")),
        lines(|row, size, mass| format!("{row},{size},2,{mass}")),
        rows,
    ] {
        folder.write("new", new);
        assert_eq!(folder.run("predict m new --decision-values"), expected);
    }
    assert_eq!(folder.json("evaluate m new")["accuracy"], 1.0);
    folder.write("new", "1,\n");
    assert_eq!(folder.run("predict m new").lines().count(), 2, "the empty cell is a column");
}

#[test]
fn files_that_do_not_match_are_refused() {
    let folder = Folder::new();
    folder.run("train pets.csv -o m");
    folder.write("new", "size,weight\n1,2\n");
    folder.fails("predict m new", "columns that it lacks: \"mass\"");
    folder.write("new", "1,2,3,4\n");
    folder.fails("predict m new", "it has 4 columns, but the model takes 2 features");
    folder.write("new", "size,mass,truth\n1,900,cat\n");
    folder.fails("evaluate m new", "no target column \"kind\"; name one with --target");
    assert_eq!(folder.json("evaluate m new --target truth")["correct"], 1);
}

#[test]
fn a_weight_counts_like_copies_of_the_row() {
    let folder = Folder::new();
    folder.write("weighted", lines(|row, a, b| format!("{a},{b},{},{}", row % 2, 1 + row % 3)));
    let copies = |row, a, b| format!("{a},{b},{}\n", row % 2).repeat(1 + row % 3);
    folder.write("copied", lines(copies));
    let objective = |data| {
        let summary = folder.json(&format!("train {data} --scale none --tol 1e-9 -o m"));
        summary["objective"].as_f64().unwrap()
    };
    assert!((objective("weighted --weight 4") - objective("copied")).abs() < 1e-6);
}

#[test]
fn slips_are_named() {
    let folder = Folder::new();
    folder.fails("train pets.csv --target knid", "did you mean \"kind\"?");
    folder.write("twice", pets().repeat(2));
    folder
        .fails("train twice", "line 62, column \"size\": \"size\" is not a number; if the header");

    let words = ["-", "tbd", "unknown", "none"];
    let income = |row: usize| match row % 5 {
        4 => words[row % 4].to_owned(),
        _ => format!("{row}.5"),
    };
    let rows = lines(|row, size, _| format!("{size},{},{}", income(row), kind(row)));
    folder.write("worded", format!("size,income,kind\n{rows}"));
    folder.fails("train worded --header", "line 6, column \"income\": \"-\" is not a number");
}

#[test]
fn a_plot_finds_its_columns_in_any_letter_case() {
    let folder = Folder::new();
    folder.run("train pets.csv -o m");
    folder.run("plot m pets.csv -o exact.svg -x mass");
    folder.run("plot m pets.csv -o loose.svg -x Mass");
    assert!(folder.read("exact.svg") == folder.read("loose.svg"));
}
