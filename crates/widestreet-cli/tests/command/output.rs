//! What `predict` and `evaluate` write.

use serde_json::json;

use crate::support::{Folder, assert_close, lines};

#[test]
fn labels_keep_their_first_spelling() {
    let folder = Folder::new();
    for (spellings, classes) in [
        (["10", "+1", "2.0", "1e1", "1.0", "2"], ["+1", "2.0", "10"]),
        (["10", "-.5", "2.0", "1e1", "-0.5", "2"], ["-.5", "2.0", "10"]),
    ] {
        folder.write("data", lines(|row, a, b| format!("{a},{b},{}", spellings[row % 6])));
        assert_eq!(folder.json("train data -o m --task classify")["classes"], json!(classes));
        let first_rows = format!("prediction\n{}\n", spellings[..3].join("\n"));
        assert!(folder.run("predict m data").starts_with(&first_rows));
        assert_eq!(folder.json("evaluate m data")["accuracy"], 1.0);
    }
}

#[test]
fn text_stays_text() {
    let folder = Folder::new();
    let cells = ["=A1", "\"a,\"\"b\"\"\"", "-1"];
    folder.write("data", lines(|row, a, b| format!("{a},{b},{}", cells[row % 3])));
    folder.run("train data -o m --class-weight =A1=2,a,\"b\"=3");
    assert!(
        folder.run("predict m data").starts_with(&format!("prediction\n'=A1\n{}\n-1\n", cells[1]))
    );
    let predictions = &folder.json("predict m data")["prediction"];
    assert_eq!(predictions.as_array().unwrap()[..2], ["=A1", "a,\"b\""]);
}

#[test]
fn scores_and_probabilities_have_a_column_for_each_class() {
    let folder = Folder::new();
    folder.run("train pets.csv -o m --probability");
    let columns = folder.json("predict m pets.csv --probabilities --decision-values");
    let dog = |name: &str| columns[name][1].as_f64().unwrap();
    assert!(dog("probability_dog") > 0.8 && dog("decision_dog") > dog("decision_cat"));
    assert_close(
        &[dog("probability_cat") + dog("probability_dog") + dog("probability_émeu")],
        &[1.0],
    );
}

#[test]
fn classification_scores() {
    let folder = Folder::new();
    folder.run("train pets.csv -o m");
    folder.write("new", "1,900,cat\n1,900,cat\n3,650,cat\n3,650,dog\n3,650,fox\n");
    let scores = folder.warns("evaluate m new --json", "in 1 row: \"fox\"");
    let scores: serde_json::Value = serde_json::from_str(&scores).unwrap();
    let found = ["rows", "correct", "accuracy", "balanced_accuracy", "unknown_labels"];
    let balanced = (2.0 / 3.0 + 1.0 + 0.0) / 3.0;
    assert_close(
        &found.map(|name| scores[name].as_f64().unwrap()),
        &[5.0, 3.0, 0.6, balanced, 1.0],
    );
    assert_eq!(scores["confusion"], json!([[2, 1, 0], [0, 1, 0], [0, 1, 0]]));
    let cat =
        ["label", "rows", "precision", "recall", "f1"].map(|name| &scores["classes"][0][name]);
    assert_eq!(json!(cat), json!(["cat", 3, 1.0, 2.0 / 3.0, 0.8]));
    // Wilson's interval for 2 of 3, from a table.
    let ends = [0, 1].map(|end| scores["classes"][0]["intervals"]["recall"][end].as_f64().unwrap());
    assert_eq!(ends.map(|end| (1e4 * end).round()), [2077.0, 9385.0]);
    // Cats outrank the others in 4 pairs of 6 and tie in 2; the dog in 2 of 4, and ties in 2.
    assert_close(&[scores["roc_auc"].as_f64().unwrap()], &[(5.0 / 6.0 + 3.0 / 4.0) / 2.0]);
    folder.write("new", "1,900,cats\n");
    folder.fails("evaluate m new", "\"cats\", are none of the model's: \"cat\", \"dog\"");
}

#[test]
fn regression_scores() {
    let folder = Folder::new();
    folder.write("line", "x,y\n0,0\n1,2\n2,4\n");
    folder.run("train line -o m --model svr --kernel linear --epsilon 0 -C 100 --tol 1e-11");
    folder.write("new", "x,y\n1,5\n2,0\n5,10\n");
    assert_close(&folder.numbers("predict m new", 0), &[2.0, 4.0, 10.0]);
    let scores = folder.json("evaluate m new");
    let found = ["rmse", "mae", "r2"].map(|name| scores[name].as_f64().unwrap());
    assert_close(&found, &[(25.0f64 / 3.0).sqrt(), 7.0 / 3.0, 0.5]);
    folder.write("new", "x,y\n1,3e200\n2,-4e200\n");
    let rmse = folder.json("evaluate m new")["rmse"].as_f64().unwrap();
    assert_close(&[rmse / 1e200], &[12.5f64.sqrt()]);
    folder.write("new", "x,y\n1,0.1\n2,0.1\n3,0.1\n");
    assert!(folder.json("evaluate m new")["r2"].is_null());
}

#[test]
fn novelty_scores() {
    let folder = Folder::new();
    folder.write("normal", "x\n1\n2\n3\n4\n5\n");
    folder.run("train normal -o m --model svdd --kernel linear --nu 0.1");
    folder.write("new", "x,state\n3,ok\n9,bad\n-9,bad\n4,bad\n");
    assert_eq!(folder.run("predict m new"), "prediction\n1\n-1\n-1\n1\n");
    let scores = folder.json("evaluate m new");
    let found = ["rows", "outliers", "outlier_fraction"].map(|name| &scores[name]);
    assert_eq!(json!(found), json!([4, 2, 0.5]));
    assert_eq!(folder.json("evaluate m new --inlier ok")["accuracy"], 0.75);
    folder.fails(
        "evaluate m new --target state",
        "line 2, column \"state\": \"ok\" is neither 1 nor -1",
    );
}
