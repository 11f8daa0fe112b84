//! Every SIMD level that this processor has, against the kernels' textbook formulas.

use fearless_simd::{Level, dispatch};
use ndarray::{Array2, ArrayView1};

use super::computed::Computed;
use super::formula::{Finish, Formula};
use super::points::Source;
use super::space::Embedding;
use super::{Gamma, Kernel, KernelMatrix, Reuse};
use crate::runtime::Job;
use crate::runtime::simd::{Real, levels};
use crate::{Context, Features, SparseMatrix};

const ROWS: u32 = 150;

fn kernels() -> [Kernel; 6] {
    let gamma = Gamma::Scale;
    [
        Kernel::Linear,
        Kernel::Polynomial { gamma, coef0: 0.5, degree: 5 },
        Kernel::Sigmoid { gamma, coef0: -0.5 },
        Kernel::Rbf { gamma },
        Kernel::Laplacian { gamma },
        Kernel::ChiSquared { gamma },
    ]
}

fn textbook(kernel: &Kernel, gamma: f64, x: ArrayView1<f64>, z: ArrayView1<f64>) -> f64 {
    let sum = |term: fn(f64, f64) -> f64| x.iter().zip(z).map(|(&x, &z)| term(x, z)).sum::<f64>();
    let chi_squared = |x: f64, z: f64| if x + z > 0.0 { (x - z).powi(2) / (x + z) } else { 0.0 };
    match *kernel {
        Kernel::Linear => x.dot(&z),
        Kernel::Polynomial { coef0, degree, .. } => (gamma * x.dot(&z) + coef0).powi(degree as i32),
        Kernel::Sigmoid { coef0, .. } => (gamma * x.dot(&z) + coef0).tanh(),
        Kernel::Rbf { .. } => (-gamma * sum(|x, z| (x - z).powi(2))).exp(),
        Kernel::Laplacian { .. } => (-gamma * sum(|x, z| (x - z).abs())).exp(),
        Kernel::ChiSquared { .. } => (-gamma * sum(chi_squared)).exp(),
        Kernel::Precomputed | Kernel::Custom(_) => unreachable!("it has no formula"),
    }
}

/// Blocks and sums of every shape that takes a path of its own must be within their stated error.
fn assert_matches<T: Real>(matrix: &dyn KernelMatrix<T>, truth: &Array2<f64>, case: &str) {
    // The textbook values have been rounded too.
    let slack = if T::IS_NARROW { 1.0 } else { 2.0 };
    let bound = |i: u32, j: u32| {
        let (a, b) = (matrix.rounding(i), matrix.rounding(j));
        slack * (a.as_target * b.as_source).max(b.as_target * a.as_source)
    };
    let true_value = |i: u32, j: u32| truth[(i as usize, j as usize)];
    for (n_rows, n_columns) in [(ROWS, ROWS), (ROWS, 1), (1, ROWS), (37, 101), (55, 23)] {
        let (rows, columns) = (Vec::from_iter(ROWS - n_rows..ROWS), Vec::from_iter(0..n_columns));
        let mut values = vec![T::default(); rows.len() * columns.len()];
        let mut out = Vec::from_iter(values.chunks_mut(columns.len()));
        matrix.block(&rows, &columns, &mut out).unwrap();
        for (&i, values) in rows.iter().zip(out) {
            for (&j, value) in columns.iter().zip(values) {
                let error = (value.to_f64() - true_value(i, j)).abs();
                assert!(error <= bound(i, j), "{case}: K({i}, {j}) is off by {error:e}");
            }
        }
        let weights = Vec::from_iter(rows.iter().map(|&i| f64::from(i % 7) - 2.9));
        let sums = matrix.accumulate(&rows, &weights, &columns, Reuse::Unlikely).unwrap();
        for (&j, sum) in columns.iter().zip(sums) {
            let terms = rows.iter().zip(&weights);
            let wanted: f64 = terms.clone().map(|(&i, weight)| weight * true_value(i, j)).sum();
            let allowed: f64 = terms.map(|(&i, weight)| weight.abs() * bound(i, j)).sum();
            assert!((sum - wanted).abs() <= allowed, "{case}: sum {j} is {sum}, not {wanted}");
        }
    }
    assert!((matrix.diagonal(3) - true_value(3, 3)).abs() <= bound(3, 3), "{case}: the diagonal");
}

fn check(kernel: &Kernel, truth: &Array2<f64>, features: Features, (name, level): (&str, Level)) {
    let (columns, rows) = (features.n_columns(), Vec::from_iter(0..features.n_rows()));
    let gamma = 1.0 / columns as f64;
    let case = format!("{kernel:?} on {name}, {columns} columns, sparse {}", features.is_sparse());
    Job::run(&Context::default(), 0.0, |job| {
        let formula = Formula::new(kernel, gamma).unwrap();
        let embedding = Embedding::<f32>::new(formula, &features, &rows, level, job).unwrap();
        let Embedding { space, extents, points } = &embedding;
        let source = Source::Stored(points);
        assert_matches(&Computed { space, source, extents, classes: &[], job }, truth, &case);
        let source = Source::<f64>::Data(features.reborrow(), &rows);
        assert_matches(&Computed { space, source, extents, classes: &[], job }, truth, &case);
    });
}

#[test]
fn every_level_computes_every_kernel_within_its_error_bound() {
    let mut random = fastrand::Rng::with_seed(1);
    for columns in [1, 7, 70, 1030] {
        // Later columns are mostly zero, so that the tile skips them and the sparse form has a tail.
        let x = Array2::from_shape_fn((ROWS as usize, columns), |(_, column)| {
            if random.usize(..=column / 2) == 0 { 2.0 * random.f64() } else { 0.0 }
        });
        let mut sparse = SparseMatrix::with_columns(columns);
        for row in 0..x.nrows() {
            sparse.push_row(|push| Features::from(&x).for_each_nonzero(row, push));
        }
        for kernel in &kernels() {
            let truth = Array2::from_shape_fn((x.nrows(), x.nrows()), |(i, j)| {
                textbook(kernel, 1.0 / columns as f64, x.row(i), x.row(j))
            });
            for level in levels() {
                check(kernel, &truth, (&x).into(), level);
                check(kernel, &truth, (&sparse).into(), level);
            }
        }
    }
}

fn worst_exp_error<T: Real>(level: Level) -> f64 {
    let arguments = Vec::from_iter((0..16_016).map(|i| T::from_f64(f64::from(-i) / 997.0)));
    let mut values = arguments.clone();
    // With this rate the function is 2ˣ, so that no rounding of the argument is counted.
    let finish = Finish::Exp { rate: std::f64::consts::LN_2 };
    dispatch!(level, simd => finish.apply(simd, &mut values));
    let errors = arguments.iter().zip(values).map(|(x, y)| y.to_f64() / x.to_f64().exp2() - 1.0);
    errors.fold(0.0, |worst, error| error.abs().max(worst)) / T::ROUNDOFF
}

#[test]
fn the_exponential_is_within_a_few_roundings() {
    for (name, level) in levels() {
        let errors = [worst_exp_error::<f32>(level), worst_exp_error::<f64>(level)];
        assert!(errors.iter().all(|&roundings| roundings <= 5.0), "{name}: {errors:?}");
    }
}
