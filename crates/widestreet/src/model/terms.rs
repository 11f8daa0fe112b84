//! The terms βᵢ·K(row, vectorᵢ) of a kernel model's decision function, from which its slopes follow.

use std::cmp::Ordering;

use super::voting::least_leads;
use super::{Model, coefficient_row, consecutive_ranges, pair_index};
use crate::data::{Features, first_largest};
use crate::error::{Error, Result};
use crate::kernel::Landmarks;
use crate::runtime::{Context, Job};

/// For each support vector, a run of its terms at all `probed` rows. With several classes, a row's
/// function is that of its two likeliest.
pub(crate) fn kernel_terms(
    model: &Model,
    probed: Features,
    context: &Context,
    job: &Job,
) -> Result<Vec<f32>> {
    let machine = model.machine().ok_or(Error::Unsupported("only a kernel model has terms"))?;
    let (vectors, coefficients) = (machine.support_vectors().view(), machine.coefficients());
    let (n_probed, n_vectors) = (probed.n_rows(), vectors.n_rows());
    let mut terms = vec![0.0; n_vectors * n_probed];
    match model.as_classifier().filter(|model| model.labels().len() > 2) {
        Some(model) => {
            let of_class = consecutive_ranges(&model.classes().support_counts);
            let pairs = machine.map_values(probed.reborrow(), context, |values| {
                let rows = values.chunks_exact(machine.intercepts().len());
                rows.map(|row| closest_pair(row, of_class.len())).collect()
            })?;
            for (probe, [a, b]) in pairs.into_iter().enumerate() {
                for (class, other) in [(a, b), (b, a)] {
                    let own = coefficients.row(coefficient_row(class, other));
                    of_class[class]
                        .clone()
                        .for_each(|at| terms[at * n_probed + probe] = own[at] as f32);
                }
            }
        }
        None => {
            let runs = terms.chunks_exact_mut(n_probed).zip(coefficients.row(0));
            runs.for_each(|(run, &coefficient)| run.fill(coefficient as f32));
        }
    }
    let packed = Landmarks::new(model.kernel(), machine.gamma(), &probed, job)?;
    packed.stream(&vectors, &Vec::from_iter(0..n_vectors), &mut |patch| {
        for (vector, values) in patch.numbered_rows() {
            let run = &mut terms[vector * n_probed + patch.first_column..];
            run.iter_mut().zip(values).for_each(|(term, &value)| *term *= value as f32);
        }
    })?;
    Ok(terms)
}

/// From one row's `values` for all pairs: the class whose worst pair is best, and its rival there.
fn closest_pair(values: &[f64], k: usize) -> [usize; 2] {
    let winner = first_largest(least_leads(values, k).into_iter());
    let threat = |other: usize| match other.cmp(&winner) {
        Ordering::Less => -values[pair_index(other, winner, k)],
        Ordering::Equal => f64::NEG_INFINITY,
        Ordering::Greater => values[pair_index(winner, other, k)],
    };
    [winner, first_largest((0..k).map(threat))]
}
