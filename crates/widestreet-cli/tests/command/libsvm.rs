//! What is particular to LIBSVM text.

use ndarray::Array2;
use widestreet::{Frontier, Gamma, Kernel, OneClass};

use crate::support::{Folder, ROWS, assert_close, features, lines};

#[test]
fn the_model_remembers_where_indices_start() {
    let folder = Folder::new();
    let predictions = [0, 1].map(|first| {
        folder.write(
            "train",
            lines(|row, a, b| format!("{} {first}:{a} {}:{b}", row % 3, first + 1)),
        );
        folder.write("new", lines(|_, _, b| format!("{}:{b}", first + 1)));
        folder.run("train train -o m");
        folder.fails("evaluate m new", "new has no labels");
        folder.run("predict m new --decision-values")
    });
    assert_eq!(predictions[0], predictions[1]);
}

#[test]
fn the_largest_index_costs_no_memory() {
    let folder = Folder::new();
    folder.write("data", lines(|row, a, b| format!("{} 0:{a} {}:{b}", row % 3, i64::MAX)));
    assert_eq!(folder.json("train data -o m")["features"], 1u64 << 63);
    assert_eq!(folder.json("evaluate m data")["accuracy"], 1.0);
}

/// A ball's decision value has both K(x, support vector) and K(x, x).
#[test]
fn features_that_training_lacked_are_zero_in_the_support_vectors() {
    let (folder, gamma) = (Folder::new(), Gamma::Value(0.1));
    folder.write("train", lines(|_, a, _| format!("1 1:{a}")));
    folder.write("new", lines(|row, a, _| format!("1 1:{a} 5:{} 900:0.5", row % 4)));
    let new = Array2::from_shape_fn((ROWS, 3), |(row, column)| {
        [features()[(row, 0)], (row % 4) as f64, 0.5][column]
    });
    let padded = &new * &ndarray::array![1.0, 0.0, 0.0];
    for (name, kernel) in [
        ("rbf", Kernel::Rbf { gamma }),
        ("laplacian", Kernel::Laplacian { gamma }),
        ("chi2", Kernel::ChiSquared { gamma }),
        ("poly", Kernel::Polynomial { degree: 3, gamma, coef0: 0.0 }),
    ] {
        folder.run(&format!(
            "train train -o m --model svdd --nu 0.5 --scale none --kernel {name} --gamma 0.1 --tol 1e-11"
        ));
        let mut ball = OneClass { frontier: Frontier::Ball, kernel, ..OneClass::default() };
        ball.stopping.tol = Some(1e-11);
        let expected = ball.fit(&padded).unwrap().decision_values(&new).unwrap();
        assert_close(&folder.numbers("predict m new --decision-values", 1), &expected);
    }
    folder.warns("predict m new", "new has 120 values outside the model's indices, 1 to 1");
}

#[test]
fn a_precomputed_kernel_may_have_serial_numbers() {
    let (folder, x) = (Folder::new(), features());
    let entries =
        |a: f64| (0..ROWS).map(|j| format!(" {}:{}", j + 1, a * x[(j, 0)])).collect::<String>();
    let label = |row: usize| usize::from(row.is_multiple_of(3));
    folder.write("plain", lines(|row, a, _| format!("{} 1:{a}", label(row))));
    folder.run("train plain -o m --kernel linear --scale none --tol 1e-11");
    let expected = folder.numbers("predict m plain --decision-values", 1);

    folder.write("bare", lines(|row, a, _| format!("{}{}", label(row), entries(a))));
    folder
        .write("serial", lines(|row, a, _| format!("{} 0:{}{}", label(row), row + 1, entries(a))));
    for (train, new) in [("bare", "serial"), ("serial", "bare")] {
        folder.run(&format!("train {train} -o m --kernel precomputed --tol 1e-11"));
        assert_close(&folder.numbers(&format!("predict m {new} --decision-values"), 1), &expected);
    }
    folder.write("serial", lines(|row, a, _| format!("{} 0:1{}", label(row), entries(a))));
    folder.fails(
        "train serial -o m --kernel precomputed",
        "line 2 must start with its serial number",
    );
}
