//! The optimality conditions, recomputed from a model's coefficients.
//!
//! Every formulation minimises ½βᵀKβ − pᵀβ with lo ≤ β ≤ hi and one or two fixed sums. Among the
//! variables of one sum, the gap is the largest residual p − Kβ of those that can rise, less the
//! smallest of those that can fall. It is at most zero at the optimum.

use widestreet::{ClassWeight, Kernel, Model, Status};

use crate::case::{Case, Formulation};
use crate::reference::{Expansion, pairs, row};

/// The share of its bound by which rescaling or summing may have moved a coefficient.
const RESCALING_ERROR: f64 = 1e-10;

/// The model has converged, and its true gap is within the tolerance.
pub fn assert_optimal(case: &Case, model: &Model) {
    assert_honest(case, model);
    for report in model.machine().unwrap().reports() {
        // Where ν is too small for the classes' overlap, the optimum is a street of no width.
        // The objective is then no more than the gap times the weight, or beyond f64's reach.
        let unresolved = report.gap * case.weights.iter().sum::<f64>();
        let least = unresolved.max(1e-12 / case.stopping.kkt_tol()).max(1e-6);
        let has_no_street = case.formulation == Formulation::NuSvc && report.objective < least;
        let ended_well =
            report.status == Status::Converged || has_no_street && report.status == Status::Stalled;
        assert!(ended_well && report.gap <= case.stopping.kkt_tol(), "{case}: {report:?}");
    }
}

/// The model is feasible, and neither its true gap nor the error of its intercept is above the
/// gap that it reports.
pub fn assert_honest(case: &Case, model: &Model) {
    for (pair, expansion) in Expansion::all(case, model).iter().enumerate() {
        let dual = Dual::new(case, model, pair, expansion);
        let report = model.machine().unwrap().reports()[pair];
        let allowed = report.gap * dual.unit + dual.rounding;
        let ranges: Vec<_> = dual.sums.iter().map(|variables| residual_range(variables)).collect();
        for (highest, lowest) in &ranges {
            let gap = highest - lowest;
            assert!(
                gap <= allowed,
                "{case}, pair {pair}: the gap is {:e}, but {report:?}",
                gap / dual.unit
            );
        }
        // With two sums, the intercept lies midway between their multipliers.
        let highest = ranges.iter().map(|range| range.0).sum::<f64>() / ranges.len() as f64;
        let lowest = ranges.iter().map(|range| range.1).sum::<f64>() / ranges.len() as f64;
        let intercept = dual.sign * model.machine().unwrap().intercepts()[pair];
        // A frontier moves out by a rounding, to keep the rows that lie on it inside.
        let is_novelty = matches!(model, Model::NoveltyDetector(_));
        let allowance = if is_novelty { allowed + 4.0 * dual.rounding } else { 0.0 };
        let is_within = highest - allowed <= intercept && intercept <= lowest + allowed + allowance;
        assert!(
            is_within,
            "{case}, pair {pair}: intercept {intercept} is outside {highest}..{lowest}"
        );
    }
}

#[derive(Clone, Copy)]
struct Variable {
    value: f64,
    /// One bound; the other is zero.
    bound: f64,
    residual: f64,
}

/// The largest residual of the variables that can rise, and the smallest of those that can fall.
fn residual_range(variables: &[Variable]) -> (f64, f64) {
    let (mut highest, mut lowest) = (f64::NEG_INFINITY, f64::INFINITY);
    for &Variable { value, bound, residual } in variables {
        let (can_shrink, can_grow) = (value != 0.0, value / bound < 1.0 - RESCALING_ERROR);
        let (can_rise, can_fall) =
            if bound > 0.0 { (can_grow, can_shrink) } else { (can_shrink, can_grow) };
        highest = if can_rise { highest.max(residual) } else { highest };
        lowest = if can_fall { lowest.min(residual) } else { lowest };
    }
    (highest, lowest)
}

/// One solved problem, in the units of the model's coefficients.
struct Dual {
    sums: Vec<Vec<Variable>>,
    /// A gap of 1 as LIBSVM measures it.
    unit: f64,
    sign: f64,
    rounding: f64,
}

impl Dual {
    /// Also checks the constraints.
    fn new(case: &Case, model: &Model, pair: usize, expansion: &Expansion) -> Self {
        use Formulation::*;
        let rows = weighted_rows(case, model, pair);
        // A negative width, which an indefinite kernel can give, turns ν-SVC's function round.
        let along: f64 = rows.iter().map(|&(i, weight)| weight * expansion.coefficients[i]).sum();
        let is_sigmoid = matches!(case.kernel, Kernel::Sigmoid { .. });
        let sign = if case.formulation == NuSvc && is_sigmoid && along < 0.0 { -1.0 } else { 1.0 };
        let beta = Vec::from_iter(expansion.coefficients.iter().map(|beta| sign * beta));
        let budget = case.nu * rows.iter().map(|(_, weight)| weight.abs()).sum::<f64>();
        let mass: f64 = beta.iter().map(|beta| beta.abs()).sum();
        let unit = if matches!(case.formulation, NuSvc | Ball) { mass / budget } else { 1.0 };
        // A tube of no width can hold a row on both sides, which the net coefficients don't show.
        let is_collapsed =
            case.formulation == NuSvr && mass < case.c * budget * (1.0 - RESCALING_ERROR);

        let (mut variables, mut rounding) = (vec![], 0.0_f64);
        for &(i, weight) in &rows {
            let z = row(&case.x, i);
            let (fitted, error) = expansion.at(z);
            let mut add = |value, bound, p: f64| {
                rounding = rounding.max(error + 8.0 * f64::EPSILON * p.abs());
                variables.push(Variable { value, bound, residual: p - sign * fitted });
            };
            match case.formulation {
                CSvc => add(beta[i], case.c * weight, weight.signum()),
                NuSvc | OneClass => add(beta[i], unit * weight, 0.0),
                Ball => add(beta[i], unit * weight, expansion.kernel(z, z) / 2.0),
                EpsilonSvr | NuSvr => {
                    let epsilon = if case.formulation == NuSvr { 0.0 } else { case.epsilon };
                    add(beta[i].max(0.0), case.c * weight, case.targets[i] - epsilon);
                    add(beta[i].min(0.0), -case.c * weight, case.targets[i] + epsilon);
                }
            }
        }

        let (sum, most_mass) = match case.formulation {
            OneClass => (budget, budget),
            Ball => (1.0, 1.0),
            NuSvr => (0.0, case.c * budget),
            _ => (0.0, mass),
        };
        let found: f64 = variables.iter().map(|variable| variable.value).sum();
        assert!(
            (found - sum).abs() <= RESCALING_ERROR * most_mass,
            "{case}: the sum is {found}, not {sum}"
        );
        assert!(mass <= most_mass * (1.0 + RESCALING_ERROR), "{case}: {mass} is above {most_mass}");
        for Variable { value, bound, .. } in &variables {
            assert!(
                (0.0..=1.0 + RESCALING_ERROR).contains(&(value / bound)),
                "{case}: {value} for {bound}"
            );
        }

        let sums = if matches!(case.formulation, NuSvc | NuSvr) && !is_collapsed {
            let (positive, negative) =
                variables.into_iter().partition(|variable| variable.bound > 0.0);
            vec![positive, negative]
        } else {
            vec![variables]
        };
        // Merging two sums adds up their gaps.
        Self { sums, sign, unit: if is_collapsed { 2.0 } else { unit }, rounding: 2.0 * rounding }
    }
}

/// The rows of one problem with their weights, which are negative for the earlier class of a pair.
fn weighted_rows(case: &Case, model: &Model, pair: usize) -> Vec<(usize, f64)> {
    let rows = case.weights.iter().copied().enumerate().filter(|&(_, weight)| weight > 0.0);
    let Model::Classifier(classifier) = model else { return rows.collect() };
    let labels = &classifier.classes().labels;
    let class_weight = |label| match &case.class_weight {
        ClassWeight::Uniform => 1.0,
        ClassWeight::Balanced => {
            case.weights.iter().sum::<f64>() / labels.len() as f64 / case.class_total(label)
        }
        ClassWeight::Given(given) => {
            given.iter().find(|entry| entry.0 == label).map_or(1.0, |entry| entry.1)
        }
    };
    let (i, j) = pairs(labels.len()).nth(pair).unwrap();
    let sides = [(labels[i], -class_weight(labels[i])), (labels[j], class_weight(labels[j]))];
    let signed = |(row, weight): (usize, f64)| {
        sides.iter().find(|side| side.0 == case.labels[row]).map(|side| (row, weight * side.1))
    };
    rows.filter_map(signed).collect()
}
