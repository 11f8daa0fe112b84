//! LIBSVM's probability terms for regression (Lin and Weng, 2004) and for novelty detection (Que
//! and Lin, 2025). A classifier's come from the library.

use anyhow::Result;
use widestreet::{Context, Estimator, Model};
use widestreet_io::foreign::LibsvmModel;

use super::problem::Problem;
use crate::console;

/// What comes before the value of a regressor's term.
pub const ERROR_LINES: &str = "Prob. model for test data: target value = predicted value + z,\n\
                               z: Laplace distribution e^(-|z|/sigma)/(2sigma),sigma=";
const BANDS_PER_SIDE: usize = LibsvmModel::N_MARKS / 2;

/// The mean size of the errors in five folds, without those beyond five standard deviations.
pub fn error_scale(estimator: &Estimator, problem: &Problem) -> Result<f64> {
    let predicted = problem.predict_held_out(estimator, &problem.folds(5)?, &mut [])?;
    let mut errors = Vec::from_iter(problem.y.iter().zip(predicted).map(|(y, it)| (y - it).abs()));
    let mean = |errors: &[f64]| errors.iter().sum::<f64>() / errors.len() as f64;
    let deviation = std::f64::consts::SQRT_2 * mean(&errors);
    errors.retain(|&error| error <= 5.0 * deviation);
    Ok(mean(&errors))
}

/// The middles of five bands of decision values on each side of the frontier. Those on one side
/// hold equally many training rows.
pub fn density_marks(model: &Model, problem: &Problem) -> Result<Option<Vec<f64>>> {
    let mut values = Vec::from_iter(model.scores(&problem.x, &Context::default())?);
    values.sort_unstable_by(f64::total_cmp);
    let (outside, inside) = values.split_at(values.partition_point(|&value| value < 0.0));
    if outside.len().min(inside.len()) < BANDS_PER_SIDE {
        console::warn(format_args!(
            "the model has no probabilities: they need {BANDS_PER_SIDE} rows on each side of the frontier"
        ));
        return Ok(None);
    }
    let lower = (0..BANDS_PER_SIDE).map(|band| outside[band * outside.len() / BANDS_PER_SIDE]);
    let upper = (1..=BANDS_PER_SIDE).map(|band| inside[band * inside.len() / BANDS_PER_SIDE - 1]);
    let edges = Vec::from_iter(lower.chain([0.0]).chain(upper));
    Ok(Some(edges.array_windows().map(|[low, high]| (low + high) / 2.0).collect()))
}

/// The probability that a row with this decision value is normal.
pub fn normality(marks: &[f64], value: f64) -> f64 {
    let passed = marks.iter().take_while(|&&mark| mark <= value).count();
    (passed as f64 / marks.len() as f64).clamp(0.001, 0.999)
}
