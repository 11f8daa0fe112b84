//! LIBSVM's and LIBLINEAR's commands. The Python tests compare their models with the tools' own.

use crate::support::{Folder, kind, lines};

const ROWS: &str = "-1 1:0.5 3:7 4:2\n+1 1:-1.25 2:1e-7 3:7\n2.5 1:3 3:7 4:-1234567\n";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("rows", ROWS);
    let line = |row: usize, a, b: f64| format!("{} 1:{a} 2:{}", [5, -3, 4][row % 3], b / 512.0);
    folder.write("pets", lines(line));
    folder
}

fn text(folder: &Folder, name: &str) -> String {
    String::from_utf8(folder.read(name)).unwrap()
}

/// The expected text is what LIBSVM 3.37's `svm-scale` writes.
#[test]
fn scaling_gives_libsvms_bytes() {
    let folder = folder();
    let scaled = folder.outputs("svm-scale -l -1 -u 3 -y 0 1 -s ranges rows", 0);
    assert_eq!(
        scaled[0],
        "0 1:0.647059 2:-1 4:3 \n\
         0.5714285714285714 1:-1 2:3 4:2.99999 \n1 1:3 2:-1 4:-1 \n"
    );
    assert_eq!(
        text(&folder, "ranges"),
        "y\n0 1\n-1 2.5\nx\n-1 3\n1 -1.25 3\n2 0 9.9999999999999995e-08\n4 -1234567 2\n"
    );
    folder.write("new", "1 1:9 3:8 5:1\n0\n");
    let restored = folder.warns("svm-scale -r ranges new", "no range for \"3\", \"5\"");
    assert_eq!(
        restored,
        "0.5714285714285714 1:8.64706 2:-1 4:2.99999 \n0.2857142857142857 1:0.176471 2:-1 4:2.99999 \n"
    );
}

#[test]
fn the_model_goes_to_the_current_folder_and_lists_labels_as_they_came() {
    let folder = folder();
    std::fs::create_dir(folder.path("data")).unwrap();
    folder.write("data/pets.txt", folder.read("pets"));
    assert_eq!(folder.run("svm-train -q -h 0 -m 50 -c 1 -c 8 -w-3 2 data/pets.txt"), "");
    assert!(text(&folder, "pets.txt.model").contains("\nlabel 5 -3 4\n"));
    let result = folder.run("svm-predict pets pets.txt.model out");
    assert_eq!(result, "Accuracy = 100% (60/60) (classification)\n");
    assert!(text(&folder, "out").starts_with("5\n-3\n4\n5\n"));

    folder.write("signs", "-1 1:1\n+1 1:2\n");
    for command in ["svm-train", "liblinear-train"] {
        folder.run(&format!("{command} -q signs"));
        assert!(text(&folder, "signs.model").contains("\nlabel 1 -1\n"));
    }
}

#[test]
fn cross_validation_writes_its_lines_and_no_model() {
    let folder = folder();
    assert_eq!(folder.run("svm-train -c 8 -v 5 pets"), "Cross Validation Accuracy = 100%\n");
    let regression = folder.run("liblinear-train -s 11 -B 1 -v 1000 pets");
    assert!(regression.starts_with("Cross Validation Mean squared error = "), "{regression}");
    assert!(regression.contains("\nCross Validation Squared correlation coefficient = 0."));
    assert!(!folder.path("pets.model").exists());
}

#[cfg(unix)]
#[test]
fn a_link_runs_the_command_of_its_name() {
    let folder = folder();
    for (name, start) in [("svm-train", "svm_type c_svc\n"), ("train", "solver_type L2R_L2LOSS")] {
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_widestreet"), folder.path(name)).unwrap();
        let mut link = std::process::Command::new(folder.path(name));
        assert!(
            link.current_dir(folder.path(""))
                .args(["-q", "-w5", "2", "pets"])
                .status()
                .unwrap()
                .success()
        );
        assert!(text(&folder, "pets.model").starts_with(start));
    }
}

#[test]
fn one_class_gives_a_model_that_always_says_it() {
    let folder = folder();
    folder.write("same", "4 1:1\n4 2:1\n");
    for tool in ["svm", "liblinear"] {
        folder.warns(&format!("{tool}-train same"), "all training rows have the label 4");
        let result = folder.run(&format!("{tool}-predict pets same.model out"));
        assert!(result.starts_with("Accuracy = 33.3333% (20/60)"));
        folder.fails("predict same.model pets", "it always says 4");
    }
}

#[test]
fn an_index_of_zero_is_a_feature_like_any_other() {
    let folder = folder();
    folder.write("zero", "1 0:1 1:1\n2 0:-1 1:1\n");
    folder.run("svm-train -q zero");
    assert!(folder.run("svm-predict zero zero.model out").contains("(2/2)"));
    assert_eq!(folder.numbers("predict zero.model zero", 0), [1.0, 2.0]);
    folder.fails("liblinear-train zero", "line 1 has the index 0");
}

#[test]
fn bad_arguments_and_rows_are_named() {
    let folder = folder();
    folder.fails("svm-train rows", "line 3 has the label 2.5");
    folder.fails("svm-train -c -1 pets", "C must be positive");
    folder.fails("svm-train -t 4 pets", "line 1: a precomputed kernel's rows start with 0:n");
    folder.fails("svm-train pets pets", "would replace");
    folder.fails("liblinear-train -s 9 pets", "no solver -s 9");
    folder.fails("liblinear-train -R pets", "-R needs -B 1");
    folder.fails("svm-scale -l 1 pets", "lower end below its upper");
    folder.fails("svm-scale -r pets pets", "it has no x line");
    folder.run("svm-train -q pets");
    folder.fails("svm-predict -b 1 pets pets.model out", "trained with -b 1");
    folder.fails("svm-predict pets pets.model pets.model", "would replace");
    folder.fails("liblinear-predict pets pets.model out", "not a LIBLINEAR model file");
    assert!(!folder.path("out").exists());
}

#[test]
fn export_says_what_a_format_lacks() {
    let folder = folder();
    let refused = |train: &str, format: &str, cause: &str| {
        folder.outputs(&format!("train {train} -o model"), 0);
        folder.fails(&format!("export model --format {format}"), cause);
    };
    refused("pets --kernel laplacian --scale none", "libsvm", "no Laplacian kernel");
    refused("pets", "liblinear", "no kernels");
    refused("pets --kernel linear", "liblinear", "a function for each pair");
    folder
        .write("coats.csv", lines(|row, size, _| format!("{size},{},{}", kind(row / 2), row % 3)));
    refused("coats.csv --no-header", "libsvm", "it encodes categories");
    refused("pets.csv --scale none", "libsvm", "such as \"cat\"");
    assert!(folder.run("export model --format libsvm --number-classes").contains("label 0 1 2\n"));
}

#[test]
fn two_names_of_one_file_cant_take_a_model_and_its_ranges() {
    let folder = folder();
    folder.run("svm-train -q pets");
    folder.fails("export pets.model --format libsvm -o ./both --range-file both", "two files");
    assert!(!folder.path("both").exists());
}

#[test]
fn too_many_features_for_dense_weights_are_refused() {
    let folder = folder();
    folder.write("wide", "1 1:1 2000000000:1\n2 1:2\n");
    folder.run("svm-train -q -t 0 wide");
    folder.fails("export wide.model --format liblinear", "number them consecutively");
    folder.fails("liblinear-train -q -s 21 wide", "number them consecutively");
}

#[test]
fn broken_terms_beside_the_model_are_named() {
    let folder = folder();
    let refused = |tool: &str, flags: &str, (old, new): (&str, &str), cause: &str| {
        folder.run(&format!("{tool}-train -q {flags} pets"));
        folder.write("broken", text(&folder, "pets.model").replace(old, new));
        folder.fails(&format!("{tool}-predict pets broken out"), cause);
    };
    refused("liblinear", "-s 2", ("bias -1", "bias nan"), "no valid bias");
    refused("svm", "-s 3", ("SV\n", "probA inf\nSV\n"), "no valid probA");
    refused("svm", "-s 0", ("SV\n", "probA -1 -1 -1\nSV\n"), "no probB line");
}

#[test]
fn a_whole_number_may_have_a_decimal_point() {
    let folder = folder();
    for (command, flags) in [
        ("svm-train", "-s 1.0 -t 1.0 -d 2.0 -h 0.0 -b 1.0"),
        ("svm-train", "-t 2.0 -v 3.0"),
        ("liblinear-train", "-s 3.0"),
    ] {
        let run = |flags: &str| folder.run(&format!("{command} {flags} pets"));
        assert_eq!(run(flags), run(&flags.replace(".0", "")));
    }
    assert!(folder.outputs("svm-train -t 2.5 pets", 2)[1].contains("whole number from 0 to 4"));
}

/// With so small a C, every vote goes to the larger class, and only the probabilities tell.
#[test]
fn with_probabilities_the_likeliest_class_is_the_answer() {
    let folder = Folder::new();
    let row =
        |row: i32| format!("{} 1:{}\n", i32::from(row >= 60), row + 200 * i32::from(row >= 60));
    folder.write("rows", String::from_iter((0..90).map(row)));
    let train = |flags| folder.run(&format!("svm-train -q -c 0.001 -g 0.0001 {flags} rows"));
    assert_eq!(train("-v 3"), "Cross Validation Accuracy = 66.6667%\n");
    assert_eq!(train("-v 3 -b 1"), "Cross Validation Accuracy = 100%\n");
    train("-b 1");
    assert!(folder.run("svm-predict rows rows.model out").contains("(60/90)"));
    assert!(folder.run("svm-predict -b 1 rows rows.model out").contains("(90/90)"));
}
