//! Every formulation reaches its optimum on seeded random problems, and reports its gap honestly.

use widestreet::{Gamma, Kernel};

use crate::case::{Case, FORMULATIONS, Form, Formulation, builtin_kernels};
use crate::data::Random;
use crate::kkt::assert_optimal;

fn check(case: &Case) {
    assert_optimal(case, &case.fit());
}

/// Checks `count` problems of each formulation, with shapes drawn from those given.
fn check_random(count: u64, rows: &[usize], features: &[usize]) {
    for (formulation, number) in FORMULATIONS.into_iter().zip(0..) {
        for seed in (1000 * number..).take(count as usize) {
            let mut random = Random::new(seed);
            check(&Case::random(formulation, seed, (random.pick(rows), random.pick(features))));
        }
    }
}

#[test]
fn tiny_problems() {
    check_random(150, &[2, 3, 4, 7, 16, 17, 33], &[1, 2, 5, 101]);
}

#[test]
fn small_problems() {
    check_random(30, &[64, 129, 257, 400], &[2, 7, 20, 120]);
}

#[test]
fn large_problems_with_few_features() {
    check_random(5, &[513, 1100, 2500], &[5, 9, 30]);
}

#[test]
fn large_problems_with_many_features() {
    check_random(3, &[700, 1300], &[105, 160]);
}

#[test]
fn very_wide_rows_and_text_in_few_and_many_classes() {
    for (formulation, n_classes) in
        [(Formulation::CSvc, 2), (Formulation::CSvc, 30), (Formulation::EpsilonSvr, 2)]
    {
        let mut case = Case::plain(formulation, 6, (300, 1100), n_classes);
        check(&case);
        case.x.mapv_inplace(|value| if value.abs() > 2.2 { value } else { 0.0 });
        check(&Case { form: Form::Sparse, ..case });
    }
}

#[test]
fn every_kernel_in_every_form() {
    for formulation in FORMULATIONS {
        for kernel in builtin_kernels(Gamma::Scale) {
            for form in [Form::Dense, Form::Single, Form::Sparse] {
                let plain = Case::plain(formulation, 1, (300, 12), 2);
                let mut case = Case { kernel: kernel.clone(), form, nu: 0.7, ..plain };
                case.x.mapv_inplace(|value| if value.abs() > 0.8 { value } else { 0.0 });
                case.conform();
                check(&case);
            }
        }
    }
}

#[test]
fn nu_with_the_linear_kernel_on_unscaled_features() {
    for (seed, formulation) in (0..12).zip([Formulation::NuSvc, Formulation::NuSvr].repeat(6)) {
        let plain = Case::plain(formulation, seed, (300, 5), 2);
        let mut case = Case { kernel: Kernel::Linear, nu: 0.53 + seed as f64 / 40.0, ..plain };
        case.weights.iter_mut().step_by(3).for_each(|weight| *weight = 1.5);
        case.x *= &ndarray::array![1.0, 10.0, 100.0, 1e3, 1e4];
        check(&case);
    }
}

#[test]
fn a_large_c_where_single_precision_is_not_enough() {
    for formulation in [Formulation::CSvc, Formulation::EpsilonSvr, Formulation::NuSvr] {
        for (c, shape) in [(1e4, (40, 2)), (1e4, (400, 6)), (1e3, (1500, 8)), (1e4, (900, 110))] {
            check(&Case { c, ..Case::plain(formulation, 2, shape, 2) });
        }
    }
    check(&Case {
        c: 1e4,
        kernel: Kernel::Linear,
        ..Case::plain(Formulation::CSvc, 3, (100, 3), 2)
    });
}

#[test]
fn targets_with_a_huge_offset() {
    for formulation in [Formulation::EpsilonSvr, Formulation::NuSvr] {
        let mut case = Case::plain(formulation, 4, (800, 4), 2);
        case.targets.iter_mut().for_each(|target| *target += 1e8);
        check(&case);
    }
}

#[test]
fn the_ends_of_the_range_of_nu() {
    for formulation in
        [Formulation::NuSvc, Formulation::NuSvr, Formulation::OneClass, Formulation::Ball]
    {
        for (nu, n_rows) in [(1.0, 20), (1.0, 700), (1e-3, 20), (1e-3, 700)] {
            check(&Case { nu, ..Case::plain(formulation, 5, (n_rows, 30), 2) });
        }
    }
}
