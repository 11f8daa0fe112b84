//! `predict` gives one row for each row, however many there are.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::support::{Folder, kind, lines};

fn train_with_fur(folder: &Folder) {
    let fur = |row: usize| ["long", "short"][row % 2];
    let rows = lines(|row, size, mass| format!("{size},{},{mass},{}", fur(row), kind(row)));
    folder.write("data", format!("size,fur,body_mass,kind\n{rows}"));
    folder.run("train data -o m");
}

#[test]
fn kept_columns_stay_as_they_are_but_never_run_as_formulas() {
    let folder = Folder::new();
    train_with_fur(&folder);
    let ids = ["007", "NA", "12345678901234567890", "\"a,\"\"b\"\"\"", "", "-1.50", "=1+1", "@x"];
    let rows = String::from_iter(ids.map(|id| format!("900,{id},long,1.0,?\n")));
    folder.write("new", format!("Body Mass,=id,FUR,size,kind\n{rows}"));
    let written = ids
        .map(|id| format!("{}{id},1.0,cat\n", if id.starts_with(['=', '@']) { "'" } else { "" }));
    let expected = format!("'=id,size,prediction\n{}", written.concat());
    assert_eq!(folder.run("predict m new --keep =id,size"), expected);
    assert_eq!(folder.json("predict m new --keep =id")["=id"][6], "=1+1");
    folder.fails("predict m new --keep size,size", "two columns named \"size\"");
}

#[test]
fn unseen_categories_are_reported_once_for_all_batches() {
    let folder = Folder::new();
    train_with_fur(&folder);
    let padding = " ".repeat(1000);
    let rows = format!("1,curly,900{padding}\n3,,650\n").repeat(5000);
    folder.write("new", format!("size,fur,body_mass\n{rows}1,none,900"));
    let [output, messages] = folder.outputs("predict m new", 0);
    assert!(output == format!("prediction\n{}cat\n", "cat\ndog\n".repeat(5000)));
    let warning = "column \"fur\" has categories that the model never saw, in 5001 rows";
    assert_eq!(messages, format!("warning: {warning}: \"curly\", \"none\"\n"));
}

#[test]
fn a_category_is_known_in_another_letter_case() {
    let folder = Folder::new();
    train_with_fur(&folder);
    let [usual, shouted] = ["short", "SHORT"].map(|fur| {
        folder.write("new", format!("size,fur,body_mass\n2,{fur},800\n"));
        folder.run("predict m new --scores")
    });
    assert_eq!(usual, shouted);
}

#[test]
fn a_row_of_empty_cells_is_predicted_like_one_of_missing_values() {
    let folder = Folder::new();
    folder.run("train pets.csv -o both");
    folder.run("train pets.csv -o one --features size");
    for (model, empty, marked) in [
        ("both", "size,mass\n,\n1,900\n\n\"\",\"\"\n", "size,mass\nNA,NA\n1,900\nNA,NA\n"),
        ("both", ",\r\n1,900\r\n,", "size,mass\nNA,NA\n1,900\nNA,NA\n"),
        ("one", "size\n1\n\n5\n\"\"\n", "size\n1\nNA\n5\nNA\n"),
    ] {
        folder.write("empty", empty);
        folder.write("marked", marked);
        let [output, notes] = folder.outputs(&format!("predict {model} empty --scores"), 0);
        assert_eq!(output, folder.run(&format!("predict {model} marked --scores")), "{empty:?}");
        assert_eq!(notes, "note: 2 rows with every cell empty, taken as missing values\n");
    }
}

#[test]
fn json_has_every_row_of_many_batches() {
    let folder = Folder::new();
    folder.run("train pets.csv -o m");
    let ids = Vec::from_iter((0..5000).map(|row| format!("{}{row}", "é".repeat(500))));
    let rows = String::from_iter(ids.iter().map(|id| format!("{id},1,900\n")));
    folder.write("new", format!("id,size,mass\n{rows}"));
    let expected = serde_json::json!({"id": ids, "prediction": vec!["cat"; 5000]});
    assert!(folder.json("predict m new --keep id") == expected);
}

#[test]
fn answers_come_before_the_input_ends() {
    let folder = Folder::new();
    folder.run("train pets.csv -o m");
    let mut command = folder.command("predict m -");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let rows = format!("1,900{}\n", " ".repeat(100)).repeat(1000);
    // The input ends only when the command has left.
    let feeder = std::thread::spawn(move || while input.write_all(rows.as_bytes()).is_ok() {});
    let answers = BufReader::new(child.stdout.take().unwrap()).lines().take(2);
    assert!(answers.map(Result::unwrap).eq(["prediction", "cat"]));
    assert!(child.wait().unwrap().success());
    feeder.join().unwrap();
}

#[test]
fn an_output_file_is_replaced_only_by_all_the_predictions() {
    let folder = Folder::new();
    folder.run("train pets.csv -o m");
    assert_eq!(folder.run("predict m pets.csv -o out"), "");
    let expected = folder.run("predict m pets.csv");
    folder.write("new", format!("1,900{}\n", " ".repeat(1000)).repeat(5000) + "1,heavy\n");
    folder.fails("predict m new -o out", "line 5001, column 2: \"heavy\" is not a number");
    assert_eq!(folder.read("out"), expected.as_bytes());
    for input in ["m", "./pets.csv"] {
        folder.fails(&format!("predict m pets.csv -o {input}"), "would replace");
    }
}
