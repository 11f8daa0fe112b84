//! The lines in which `svm-train` describes each solve.

use anyhow::Result;
use widestreet::{Classifier, Margin, Model, Regressor, Tube};
use widestreet_io::foreign::Listing;

use super::problem::Problem;

/// A coefficient within this share of its bound is at it.
const ROUNDING: f64 = 1e-9;

pub fn describe(model: &Model, problem: &Problem) -> Result<String> {
    let (Some(listing), Some(machine)) = (Listing::of(model), model.machine()) else {
        return Ok(String::new());
    };
    let sizes = |bound| machine.coefficients().into_iter().map(move |it| (it.abs(), bound));
    let lines = match model {
        Model::Classifier(model) => return Ok(describe_pairs(model, &listing, problem)),
        Model::Regressor(model) => {
            let c = model.settings().c;
            let total: f64 = sizes(c).map(|(size, _)| size).sum();
            let counterpart = match model.settings().tube {
                Tube::Epsilon(_) => format!("nu = {:.6}\n", total / (c * problem.y.len() as f64)),
                Tube::Nu(_) => format!("epsilon = {:.6}\n", half_width(model, problem)?),
            };
            describe_solve(&listing, (0, 1.0), &counterpart, &Vec::from_iter(sizes(c)))
        }
        _ => describe_solve(&listing, (0, 1.0), "", &Vec::from_iter(sizes(1.0))),
    };
    Ok(lines.trim_end().to_owned())
}

fn describe_pairs(model: &Classifier, listing: &Listing, problem: &Problem) -> String {
    let classes = model.classes();
    let count = |&label: &i64| problem.y.iter().filter(|&&it| it == label as f64).count();
    let counts = Vec::from_iter(listing.labels.iter().map(count));
    let factor =
        |class| classes.weights[classes.labels.partition_point(|&it| it < listing.labels[class])];
    let mut lines = String::new();
    for (pair, (first, second)) in listing.pairs().enumerate() {
        let sides = [(first, second), (second, first)].map(|(a, b)| listing.coefficients(a, b));
        let total: f64 = sides.iter().flatten().map(|coefficient| coefficient.abs()).sum();
        let mean = total / (counts[first] + counts[second]) as f64;
        // The coefficients add up to C·ν·rows, so each of C and ν gives the other.
        let (c, counterpart) = match model.settings().margin {
            Margin::Nu(nu) => (mean / nu, format!("C = {:.6}\n", mean / nu)),
            Margin::C(c) if factor(first) != factor(second) => (c, String::new()),
            Margin::C(c) => (c, format!("nu = {:.6}\n", mean / (c * factor(first)))),
        };
        let bounds = [first, second].map(|class| c * factor(class));
        let sizes = sides.iter().zip(bounds).flat_map(|(side, bound)| {
            side.iter().map(move |coefficient| (coefficient.abs(), bound))
        });
        // LIBSVM gives the ν form's objective for the coefficients as they are in the model.
        let unit = if matches!(model.settings().margin, Margin::Nu(_)) { c * c } else { 1.0 };
        lines += &describe_solve(listing, (pair, unit), &counterpart, &Vec::from_iter(sizes));
    }
    lines + &format!("Total nSV = {}", model.machine().support().len())
}

/// Takes a function with a factor on its objective, and the size and the bound of each coefficient.
fn describe_solve(
    listing: &Listing,
    (function, unit): (usize, f64),
    setting: &str,
    sizes: &[(f64, f64)],
) -> String {
    let (report, rho) = (listing.reports[function], listing.rho[function]);
    let n_support = sizes.iter().filter(|(size, _)| *size > 0.0).count();
    let n_bound = sizes.iter().filter(|&&(size, bound)| is_at(size, bound)).count();
    format!(
        "*\noptimization finished, #iter = {}\n{setting}obj = {:.6}, rho = {rho:.6}\n\
         nSV = {n_support}, nBSV = {n_bound}\n",
        report.iterations,
        unit * report.objective
    )
}

fn is_at(size: f64, bound: f64) -> bool {
    size >= bound * (1.0 - ROUNDING)
}

/// The ε that ν came to. Free support vectors lie on the tube, and the others beyond it.
fn half_width(model: &Regressor, problem: &Problem) -> Result<f64> {
    let (rows, coefficients) = (model.machine().support(), model.machine().coefficients());
    let predicted = model.predict(&problem.x.view().select_rows(rows))?;
    let (mut free, mut nearest) = (Vec::new(), None::<f64>);
    for ((&row, predicted), coefficient) in rows.iter().zip(predicted).zip(coefficients) {
        let distance = coefficient.signum() * (problem.y[row] - predicted);
        nearest = Some(nearest.map_or(distance, |nearest| nearest.min(distance)));
        free.extend((!is_at(coefficient.abs(), model.settings().c)).then_some(distance));
    }
    let mean = (!free.is_empty()).then(|| free.iter().sum::<f64>() / free.len() as f64);
    Ok(mean.or(nearest).unwrap_or(0.0))
}
