//! What the cells of the target are taken for.

use serde_json::json;

use crate::support::{Folder, lines, pets};

fn labelled(labels: [&str; 3]) -> String {
    "a,b,y\n".to_owned() + &lines(|row, a, b| format!("{a},{b},{}", labels[row % 3]))
}

#[test]
fn a_label_that_is_also_a_missing_mark_is_asked_about() {
    let folder = Folder::new();
    for labels @ [mark, ..] in [["NA", "EU", "APAC"], ["Na", "K", "Ca"], ["null", "low", "high"]] {
        folder.write("data", labelled(labels));
        folder.fails("train data -o m", &format!("line 2, column \"y\": {mark:?} may be a class"));
        let summary = folder.json(&format!("train data -o m --keep-label {mark} --test data"));
        assert_eq!(summary["classes"].as_array().unwrap().len(), 3);
        assert_eq!(folder.json("evaluate m data")["correct"], 60);
        let [_, notes] = folder.outputs(&format!("train data -o m --missing {mark}"), 0);
        assert_eq!(notes, "note: skipped 20 rows without a target\n");
    }
    for labels in [["NA", "1", "2"], ["NA", "TRUE", "FALSE"], ["?", "u", "v"]] {
        folder.write("data", labelled(labels));
        assert!(folder.outputs("train data -o m", 0)[1].contains("skipped 20 rows"));
    }
}

#[test]
fn labels_that_look_alike_are_asked_about() {
    let folder = Folder::new();
    for label in ["Cat", "cat.", "ｃat"] {
        folder.write("data", format!("{}1,900,{label}\n", pets()));
        folder.fails("train data -o m", "--look-alikes merge or --look-alikes keep");
        folder.outputs("train data -o m --look-alikes keep --no-score", 0);
        assert_eq!(folder.model("m").labels().unwrap().len(), 4);
        let summary = folder.json("train data -o m --look-alikes merge");
        assert_eq!(summary["classes"], json!(["cat", "dog", "émeu"]));
        assert_eq!(folder.json("evaluate m data")["correct"], 61);
    }
}

#[test]
fn evaluate_reads_what_predict_wrote() {
    let folder = Folder::new();
    for labels in [["+", "-", "0"], ["=a", "@b", "-c"]] {
        let row = |row: usize, a, b| format!("{a},{b},{},{}", labels[row % 2], labels[row % 3]);
        folder.write("data", "a,b,sign,y\n".to_owned() + &lines(row));
        folder.outputs("train data -o m --categorical sign --task classify", 0);
        folder.run("predict m data --keep a,b,sign -o out");
        assert!(folder.read("out").contains(&b'\''));
        assert_eq!(folder.json("evaluate m out --target prediction")["correct"], 60);
    }
}

/// Whether a target of this `name` and these `cells` trains a classifier, or else the error.
fn are_classes(name: &str, cells: impl IntoIterator<Item = String>) -> Result<bool, String> {
    let folder = Folder::new();
    let rows = cells.into_iter().enumerate().map(|(row, cell)| format!("{}.5,{cell}\n", row % 26));
    folder.write("data", format!("x,{name}\n{}", String::from_iter(rows)));
    let output = folder.command("train data -o m --no-score").output().unwrap();
    match output.status.success() {
        true => Ok(folder.model("m").model().labels().is_some()),
        false => Err(String::from_utf8(output.stderr).unwrap()),
    }
}

#[test]
fn a_few_values_that_all_differ_are_a_quantity() {
    for cells in [
        ["39343", "46205", "37731", "43525", "39891", "56642"],
        ["47%", "52%", "61%", "38%", "55%", "49%"],
        ["$120", "$95", "$310", "$120", "$88", "$240"],
    ] {
        assert_eq!(are_classes("y", cells.map(String::from)), Ok(false), "{cells:?}");
    }
    assert_eq!(are_classes("y", ["0", "1", "2", "1"].map(String::from)), Ok(true));
}

#[test]
fn many_integers_are_classes_if_both_their_name_and_their_counts_say_so() {
    let even = |first: usize, n: usize| (0..10 * n).map(move |row| (first + row % n).to_string());
    assert_eq!(are_classes("label", even(0, 26)), Ok(true));
    assert_eq!(are_classes("ClassId", even(1, 43)), Ok(true));
    assert!(are_classes("hour", even(0, 24)).unwrap_err().contains("--task classify or --task"));
    let bell = (0..400).map(|row| (1 + row % 20 + row / 20).to_string());
    assert_eq!(are_classes("rings", bell), Ok(false));
}
