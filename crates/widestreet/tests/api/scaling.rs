//! Standardising columns.

use ndarray::{Array2, Axis, array};
use widestreet::prepare::ColumnScale;
use widestreet::{Error, Matrix, Scaling, SparseMatrix};

use crate::data::{Random, to_dense, to_sparse};

fn standardized(x: &Array2<f64>) -> Array2<f64> {
    to_dense(Scaling::standardize(x).unwrap().apply(x).unwrap().view())
}

fn assert_close(found: &Array2<f64>, expected: &Array2<f64>, tolerance: f64) {
    assert!((found - expected).iter().all(|error| error.abs() <= tolerance), "{found}\n{expected}");
}

/// About the given share of the values are not zero.
fn scattered(seed: u64, shape: (usize, usize), share: f64) -> Array2<f64> {
    let mut random = Random::new(seed);
    Array2::from_shape_simple_fn(shape, || {
        if random.chance(share) { 3.0 * random.normal() + 1.0 } else { 0.0 }
    })
}

#[test]
fn matches_the_textbook_formula() {
    let x = scattered(1, (200, 9), 0.7);
    let expected = (&x - x.mean_axis(Axis(0)).unwrap()) / x.std_axis(Axis(0), 0.0);
    assert_close(&standardized(&x), &expected, 1e-13);
}

#[test]
fn columns_of_zeros_and_ones_are_left_alone() {
    let x = array![[0.0, 1.0, 0.0, -1.0], [1.0, 1.0, 0.0, 0.0]];
    assert_eq!(standardized(&x), array![[0.0, 1.0, 0.0, -1.0], [1.0, 1.0, 0.0, 1.0]]);
}

#[test]
fn constant_columns_are_only_centred() {
    let x = array![[0.1, 1e300, 0.3], [0.1, 1e300, 0.1 + 0.2], [0.1, 1e300, 0.3]];
    assert_close(&standardized(&x), &Array2::zeros((3, 3)), 1e-16);
    assert!(Scaling::standardize(&x).unwrap().columns().iter().all(|column| column.scale == 1.0));
}

#[test]
fn offsets_and_units_change_nothing() {
    let x = array![[1.0], [2.0], [4.0], [-3.0], [0.0], [8.0]];
    for moved in [&x + 1e14, &x - 1e9, &x * 1e307, &x * 1e-300] {
        assert_close(&standardized(&moved), &standardized(&x), 1e-14);
    }
}

#[test]
fn every_form_of_the_same_data_gives_the_same_result() {
    let single = scattered(2, (60, 12), 0.3).mapv(|value| value as f32);
    let dense = single.mapv(f64::from);
    let (sparse, transposed) = (to_sparse(&dense), dense.t().as_standard_layout().into_owned());
    let scaling = Scaling::standardize(&dense).unwrap();
    for x in [(&single).into(), transposed.t().into(), widestreet::Features::from(&sparse)] {
        assert_eq!(Scaling::standardize(x).unwrap(), scaling);
        assert_eq!(scaling.apply(x).unwrap(), scaling.apply(&dense).unwrap());
    }
}

#[test]
fn really_sparse_data_keeps_its_zeros_and_the_scaling_applies_to_dense_data_too() {
    let dense = scattered(3, (300, 40), 0.05);
    let sparse = to_sparse(&dense);
    let scaling = Scaling::standardize(&sparse).unwrap();
    let Matrix::Sparse(scaled) = scaling.apply(&sparse).unwrap() else { panic!("densified") };
    assert_eq!(scaled.columns(), sparse.columns());
    assert_close(&to_dense((&scaled).into()), &(&dense / dense.std_axis(Axis(0), 0.0)), 1e-12);
    assert_eq!(scaling.apply(&dense).unwrap(), Matrix::Dense(to_dense((&scaled).into())));
}

#[test]
fn a_full_column_of_sparse_data_loses_its_offset() {
    let mut dense = scattered(4, (50, 100), 0.02);
    dense.column_mut(7).indexed_iter_mut().for_each(|(row, time)| *time = 1.7e9 + row as f64);
    let scaling = Scaling::standardize(&to_sparse(&dense)).unwrap();
    let scaled = scaling.apply(&to_sparse(&dense)).unwrap();
    assert!(scaled.view().is_sparse());
    assert_eq!(to_dense(scaled.view()).column(7), standardized(&dense).column(7));

    let zeros = Array2::zeros((1, 100));
    assert_eq!(
        Matrix::Dense(to_dense(scaling.apply(&to_sparse(&zeros)).unwrap().view())),
        scaling.apply(&zeros).unwrap()
    );
}

#[test]
fn a_huge_column_index_costs_nothing() {
    let x = |values| {
        SparseMatrix::new(usize::MAX, vec![0, 1, 2], vec![5, usize::MAX - 1], values).unwrap()
    };
    let scaling = Scaling::standardize(&x(vec![4.0, -6.0])).unwrap();
    assert_eq!(scaling.apply(&x(vec![4.0, -6.0])).unwrap(), Matrix::Sparse(x(vec![2.0, -2.0])));
}

#[test]
fn a_value_that_is_not_finite_is_located() {
    let good = scattered(5, (30, 50), 0.05);
    let scaling = Scaling::standardize(&to_sparse(&good)).unwrap();
    for value in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        let mut bad = good.clone();
        (bad[[4, 9]], bad[[5, 2]]) = (value, value);
        for x in [Matrix::Sparse(to_sparse(&bad)), Matrix::Dense(bad)] {
            assert!(matches!(
                Scaling::standardize(&x),
                Err(Error::Feature { row: 4, column: 9, .. })
            ));
            assert!(matches!(scaling.apply(&x), Err(Error::Feature { row: 4, column: 9, .. })));
        }
    }
}

#[test]
fn other_bad_input_is_refused() {
    let x = array![[1e-200, 2.0], [3e-200, 5.0]];
    let scaling = Scaling::standardize(&x).unwrap();
    assert!(matches!(
        scaling.apply(&array![[1e200, 0.0]]),
        Err(Error::Feature { row: 0, column: 0, .. })
    ));
    assert!(matches!(
        scaling.apply(&array![[1.0]]),
        Err(Error::Shape { expected: 2, found: 1, .. })
    ));
    assert!(matches!(
        Scaling::standardize(&Array2::<f64>::zeros((0, 2))),
        Err(Error::Empty("rows"))
    ));

    let at = |column, scale| ColumnScale { column, center: 0.0, scale };
    for columns in
        [vec![at(2, 1.0)], vec![at(1, 1.0), at(1, 1.0)], vec![at(0, 0.0)], vec![at(0, f64::NAN)]]
    {
        assert!(matches!(Scaling::new(2, columns), Err(Error::Model(_))));
    }
}
