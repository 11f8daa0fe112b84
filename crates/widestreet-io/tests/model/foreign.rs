//! LIBSVM's and LIBLINEAR's model files, whole and damaged.

use ndarray::array;
use widestreet::{Context, Predictions, SparseMatrix};
use widestreet_io::foreign::{Export, LiblinearModel, LibsvmModel, Ranges};
use widestreet_io::model::{from_bytes, to_bytes};

/// The pairs (9, 2), (9, 5) and (2, 5) have the functions x₁ − x₂ − 0.5, 2x₁ + x₃ and
/// 3x₂ + 4x₃ + 1.
const LIBSVM: &str = "svm_type c_svc\nkernel_type linear\nnr_class 3\ntotal_sv 3\n\
                      rho 0.5 0 -1\nlabel 9 2 5\nprobA -1 -2 -3\nprobB 0.25 0 -0.125\n\
                      nr_sv 1 1 1\nSV\n1 2 1:1 \n-1 3 2:1 \n-1 -4 3:-1 \n";
const LIBLINEAR: &str = "solver_type L2R_L2LOSS_SVC\nnr_class 3\nlabel 9 2 5\nnr_feature 2\n\
                         bias 2\nw\n1 0 -1 \n0 1.5 0 \n0 0 0.25 \n";

fn labels(text: &str, x: ndarray::Array2<f64>) -> Predictions {
    from_bytes(text.as_bytes()).unwrap().model().predict(&x, &Context::default()).unwrap()
}

#[test]
fn a_file_predicts_as_its_numbers_say_however_it_was_saved() {
    let as_on_windows = |text: &str| format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"));
    for text in [LIBSVM.to_owned(), as_on_windows(LIBSVM)] {
        // In the last row each class wins once, and the file's first takes the tie.
        let x = array![[2.0, 0.0, 0.0], [0.0, 2.0, 0.0], [0.0, 0.0, -2.0], [0.75, 0.5, -1.0]];
        assert_eq!(labels(&text, x), Predictions::Labels(vec![9, 2, 5, 9]));
    }
    for text in [LIBLINEAR.to_owned(), as_on_windows(LIBLINEAR)] {
        let x = array![[1.0, 0.0], [1.0, 1.0], [0.2, 0.0]];
        assert_eq!(labels(&text, x), Predictions::Labels(vec![9, 2, 5]));
    }
}

#[test]
fn a_file_is_written_as_it_was_read() {
    assert_eq!(LibsvmModel::parse(LIBSVM.as_bytes(), 1..1).unwrap().to_text().unwrap(), LIBSVM);
    assert_eq!(LiblinearModel::parse(LIBLINEAR.as_bytes()).unwrap().to_text().unwrap(), LIBLINEAR);
}

#[test]
fn a_feature_that_no_vector_has_is_kept() {
    let wide = LibsvmModel::parse(LIBSVM.as_bytes(), 1..8).unwrap().to_text().unwrap();
    let pipeline = from_bytes(wide.as_bytes()).unwrap();
    assert_eq!(pipeline.n_features(), 7);
    assert_eq!(Export::default().libsvm(&pipeline).unwrap().0.to_text().unwrap(), wide);
}

#[test]
fn damage_is_named() {
    for (text, old, new, cause) in [
        (LIBSVM, "nr_sv 1 1 1", "nr_sv 1 1 2", "line 9: \"1 1 2\" is no valid nr_sv"),
        (LIBSVM, "total_sv 3", "total_sv 4", "it has 3 support vectors, but its header says 4"),
        (LIBSVM, "linear", "rbf", "it has no gamma line"),
        (LIBSVM, "rho 0.5 0 -1", "rho 0.5", "line 5: it needs 3 values, not 1"),
        (LIBSVM, "label 9 2 5", "label 9 2 2", "its labels are out of order"),
        (LIBSVM, "3 2:1", "3 2:x", "line 12"),
        (LIBSVM, "3 2:1", "2:1", "line 12"),
        (LIBLINEAR, "nr_feature 2", "nr_feature 3", "3 lines of weights, but its header says 4"),
        (LIBLINEAR, "1.5", "nan", "not finite"),
        (LIBLINEAR, "bias", "bais", "line 5: \"bais\" is unknown"),
    ] {
        let error = from_bytes(text.replace(old, new).as_bytes()).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn no_cut_passes_and_no_change_panics() {
    for text in [LIBSVM, LIBLINEAR] {
        for end in 0..text.trim_end().len() {
            assert!(from_bytes(&text.as_bytes()[..end]).is_err(), "{}", &text[..end]);
        }
        for word in ["0", "1", "-1", "2", "nan", "1e308", "18446744073709551615", "", "\n", "#"] {
            for (start, digit) in text.match_indices(|letter: char| letter.is_ascii_digit()) {
                let changed = [&text[..start], word, &text[start + digit.len()..]].concat();
                let _ = from_bytes(changed.as_bytes());
            }
        }
    }
}

#[test]
fn probability_terms_survive_saving_and_export() {
    let marks = "prob_density_marks -5 -4 -3 -2 -1 1 2 3 4 5";
    for (kind, terms) in [("epsilon_svr", "probA 0.25"), ("one_class", marks)] {
        let text = format!(
            "svm_type {kind}\nkernel_type linear\nnr_class 2\ntotal_sv 1\nrho 0.5\n{terms}\nSV\n1 1:2 \n"
        );
        let saved = to_bytes(&from_bytes(text.as_bytes()).unwrap()).unwrap();
        let pipeline = from_bytes(&saved).unwrap();
        assert_eq!(Export::default().libsvm(&pipeline).unwrap().0.to_text().unwrap(), text);
        let refusal = Export::default().liblinear(&pipeline).unwrap_err().to_string();
        assert!(refusal.contains("no probabilities"), "{refusal}");
    }
}

#[test]
fn a_range_file_that_is_cut_within_a_line_is_refused() {
    let text = "x\n-1 1\n1 0 125\n2 -3 17.5\n";
    for end in 0..=text.len() {
        let is_whole = end > 2 && text[..end].ends_with('\n');
        assert_eq!(Ranges::parse(&text.as_bytes()[..end]).is_ok(), is_whole, "{}", &text[..end]);
    }
}

#[test]
fn numbers_that_overflow_are_not_exported() {
    let text =
        "svm_type nu_svr\nkernel_type linear\nnr_class 2\ntotal_sv 1\nrho 0\nSV\n1e308 1:9\n";
    let export = Export::default().liblinear(&from_bytes(text.as_bytes()).unwrap());
    assert!(export.and_then(|it| it.0.to_text()).unwrap_err().to_string().contains("overflow"));
}

#[test]
fn too_many_classes_for_pairs_are_refused_before_the_pairs_are_made() {
    let labels = String::from_iter((0..50_000).map(|label| format!(" {label}")));
    let text = format!(
        "solver_type MCSVM_CS\nnr_class 50000\nlabel{labels}\nnr_feature 1\nbias -1\nw\n{labels}\n"
    );
    let export = Export::default().libsvm(&from_bytes(text.as_bytes()).unwrap());
    assert!(
        export.and_then(|it| it.0.to_text()).unwrap_err().to_string().contains("50000 classes")
    );
}

#[test]
fn a_huge_serial_number_takes_no_memory() {
    let text = "svm_type nu_svr\nkernel_type precomputed\nnr_class 2\ntotal_sv 2\nrho 0\nSV\n2 0:7\n3 0:9\n";
    let model = LibsvmModel::parse(text.as_bytes(), 1..1 + (1 << 60)).unwrap().into_pipeline();
    let x = SparseMatrix::new(1 << 60, vec![0, 2], vec![6, 1 << 50], vec![0.25, 9.0]).unwrap();
    let found = model.unwrap().model().predict(&x, &Context::default()).unwrap();
    assert_eq!(found, Predictions::Values(vec![0.5]));
}
