//! Labels and targets in the caller's own types.

use std::fmt::Debug;

use widestreet::ndarray::{Array1, Array2, Axis, Slice, array};
use widestreet::*;

/// Three clusters of two rows, in an order that isn't that of any labels below.
fn rows() -> Array2<f64> {
    array![[0.0, 0.0], [0.1, 0.0], [5.0, 0.0], [5.1, 0.0], [0.0, 5.0], [0.1, 5.0]]
}

fn assert_predicted<L: Label + Debug>(names: [L; 3]) {
    let (x, y) = (rows(), Vec::from_iter((0..6).map(|row| names[row / 2].clone())));
    let mut sorted = names.to_vec();
    sorted.sort();
    sorted.dedup();
    let (kernel, linear) =
        (Svc::default().fit(&x, &y).unwrap(), LinearSvc::default().fit(&x, &y).unwrap());
    assert_eq!([kernel.labels(), linear.labels()], [&sorted[..]; 2]);
    assert_eq!(kernel.predict(&x).unwrap(), y);
    assert_eq!(linear.predict(&x).unwrap(), y);
}

#[test]
fn predictions_have_the_type_of_the_labels() {
    assert_predicted([7i32, -2, 3]);
    assert_predicted([7usize, 2, 3]);
    assert_predicted([u64::MAX, 0, 1 << 63]);
    assert_predicted([true, false, false]);
    assert_predicted(["dog", "cat", "ant"]);
    assert_predicted(["dog", "cat", "ant"].map(String::from));
}

#[test]
fn arrays_of_any_stride_fit_as_slices_do() {
    let (x, both) = (rows(), Array1::from_iter((0..12).map(|row| f64::from(row / 4))));
    let (view, values) =
        (both.slice_axis(Axis(0), Slice::new(0, None, 2)), [0.0, 0.0, 1.0, 1.0, 2.0, 2.0]);
    let expected = Svr::default().fit(&x, &values).unwrap().predict(&x).unwrap();
    assert_eq!(Svr::default().fit(&x, view).unwrap().predict(&x).unwrap(), expected);
    let labels = view.mapv(|value| value as u8);
    assert_eq!(Svc::default().fit(&x, &labels).unwrap().predict(&x).unwrap(), labels.to_vec());
}

#[test]
fn integers_keep_their_values_and_text_is_numbered_in_order() {
    let (x, context) = (rows(), Context::default());
    let model = Model::from(Svc::default().fit(&x, &[9u8, 9, 4, 4, 6, 6]).unwrap());
    assert_eq!(model.predict(&x, &context).unwrap().into_labels().unwrap(), [9, 9, 4, 4, 6, 6]);
    assert!(model.predict(&x, &context).unwrap().into_values().is_err());

    let svc = Svc { class_weight: ClassWeight::Given(vec![(1, 0.0)]), ..Svc::default() };
    let model = svc.fit(&x, &["dog", "dog", "cat", "cat", "ant", "ant"]).unwrap();
    assert_eq!(model.labels(), ["ant", "dog"]);
    assert_eq!(model.into_numbered().labels(), [0, 2]);
}
