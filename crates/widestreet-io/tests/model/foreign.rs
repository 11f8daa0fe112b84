//! LIBSVM's and LIBLINEAR's model files, whole and damaged.

use ndarray::array;
use widestreet::{Context, Predictions};
use widestreet_io::foreign::{Export, LiblinearModel, LibsvmModel};
use widestreet_io::model::from_bytes;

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
