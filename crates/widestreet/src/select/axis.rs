//! The values that an automatic search may give each setting, which follow the data's own scale.

use std::ops::RangeInclusive;

use crate::data::{Sample, Targets};
use crate::error::{Error, Result};
use crate::estimator::{Estimator, FitOptions, Setting};
use crate::kernel::Kernel;
use crate::model::Svr;
use crate::pipeline::PreparedTable;
use crate::prepare::TargetScale;
use crate::runtime::Job;

/// The sizes of the prepared data.
pub(super) struct DataScale {
    n_features: usize,
    /// Of all feature values together.
    variance: f64,
    /// The target's standard deviation; 1 for classes.
    spread: f64,
    mean_weight: f64,
    /// The rows' variance in a precomputed kernel's space; 1 for other kernels.
    kernel_variance: f64,
}

/// The values of one setting in increasing order, and the positions of those to try first.
pub(super) struct GridAxis {
    pub setting: Setting,
    pub values: Vec<f64>,
    pub first: Vec<usize>,
}

impl DataScale {
    pub fn measure(
        fold: &PreparedTable,
        kernel: &Kernel,
        rows: &[usize],
        weights: Option<&[f64]>,
        job: &Job,
    ) -> Result<Self> {
        let sample = Sample::new(fold.features(), Some(rows), weights)?;
        let options = FitOptions { rows: Some(rows), weights, ..FitOptions::default() };
        let variance = sample.checked_variance(job);
        Ok(Self {
            n_features: sample.features.n_columns(),
            variance: variance.map_err(|error| fold.preprocessor().locate(error))?,
            spread: match fold.targets() {
                Targets::Values(values) => TargetScale::learn(values, &options)?.scale,
                _ => 1.0,
            },
            mean_weight: sample.weights.iter().sum::<f64>() / sample.len() as f64,
            kernel_variance: kernel_variance(kernel, &sample).unwrap_or(1.0),
        })
    }

    /// Sorts models from the simple to the complex.
    pub fn complexity(&self, estimator: &Estimator) -> [f64; 6] {
        let (kernel, value) = (estimator.kernel(), |it| estimator.get(it).unwrap_or(0.0));
        [
            f64::from(*kernel != Kernel::Linear),
            value(Setting::Degree),
            value(Setting::C),
            kernel.resolve_gamma(self.n_features, self.variance).unwrap_or(0.0),
            -value(Setting::Nu),
            -value(Setting::Epsilon),
        ]
    }

    /// The estimator with a kernel regressor's tolerance, which is in the target's units, as a
    /// share of the target's spread.
    pub fn adapt(&self, mut estimator: Estimator) -> Estimator {
        if let Estimator::Svr(svr @ Svr { landmarks: None, .. }) = &mut estimator {
            svr.stopping.tol = Some(svr.stopping.kkt_tol() * nearest_power(self.spread, 2.0));
        }
        estimator
    }

    /// The γ of [`Gamma::Scale`].
    fn natural_gamma(&self, kernel: &Kernel) -> Result<f64> {
        kernel.scale_gamma(self.n_features, self.variance)
    }

    /// The axis of a `setting` that the estimator has.
    pub fn axis(&self, estimator: &Estimator, setting: Setting) -> Result<GridAxis> {
        let kernel = estimator.kernel();
        let powers = |centre, powers, first| GridAxis::of_powers(setting, centre, powers, first);
        let listed = |values: &[f64], first: &[usize]| {
            Ok(GridAxis { setting, values: values.to_vec(), first: first.to_vec() })
        };
        let is_regressor = matches!(estimator, Estimator::Svr(_) | Estimator::LinearSvr(_));
        // A squared loss has the units of the penalty, whatever the target's.
        let is_squared =
            matches!(estimator, Estimator::LinearSvr(svr) if svr.loss != Default::default());
        // Modest weights are counts of rows, and so leave the axis as copies would.
        let weight = nearest_power(self.mean_weight, 16.0);
        let cost = if is_squared { 1.0 } else { self.spread } / weight / self.kernel_variance;
        match (setting, kernel) {
            (Setting::C, Kernel::Linear) => {
                powers(cost * self.natural_gamma(kernel)?, -16..=24, &[-4, -1, 2, 5, 8])
            }
            // Regression at a large C is slow, so it waits until the scores lead there.
            (Setting::C, _) if is_regressor => powers(cost, -12..=15, &[-2, 1, 4]),
            (Setting::C, _) => powers(cost, -12..=15, &[-1, 2, 5, 8]),
            // With a large γ, these kernels' values blow up or saturate.
            (Setting::Gamma, _) if kernel.is_dot_product() => {
                powers(self.natural_gamma(kernel)?, -16..=4, &[-4, -2, 0])
            }
            (Setting::Gamma, _) => {
                powers(self.natural_gamma(kernel)?, -16..=20, &[-4, -2, 0, 2, 4])
            }
            (Setting::Epsilon, _) => powers(self.spread, -12..=1, &[-3]),
            (Setting::Nu, _) => listed(NUS, if is_regressor { &[11] } else { &[3, 5, 7, 9, 11] }),
            (Setting::Degree, _) => listed(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], &[1, 2]),
            (Setting::Coef0, _) if kernel.degree().is_none() => listed(&[-2.0, -1.0, 0.0], &[1, 2]),
            (Setting::Coef0, _) => listed(&[0.0, 1.0], &[1]),
        }
    }
}

const NUS: &[f64] =
    &[0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9];

impl GridAxis {
    /// Powers of two, counted from the one nearest to `centre`.
    fn of_powers(
        setting: Setting,
        centre: f64,
        powers: RangeInclusive<i32>,
        first: &[i32],
    ) -> Result<Self> {
        let first = first.iter().map(|power| (power - powers.start()) as usize).collect();
        let values =
            Vec::from_iter(powers.map(|power| nearest_power(centre, 2.0) * 2f64.powi(power)));
        match values.iter().all(|value| value.is_normal()) {
            true => Ok(Self { setting, values, first }),
            false => Err(Error::Overflow),
        }
    }
}

/// The mean of Kᵢᵢ − Kᵢⱼ over the sample's pairs, if the kernel is precomputed and that is positive.
fn kernel_variance(kernel: &Kernel, sample: &Sample) -> Option<f64> {
    let (features, rows) = (&sample.features, &sample.rows);
    if *kernel != Kernel::Precomputed || features.n_rows() != features.n_columns() {
        return None;
    }
    let (mut scratch, mut sum) = (Vec::new(), 0.0);
    for &row in rows {
        let values = features.dense_row(row, &mut scratch);
        sum += rows.iter().map(|&other| values[row] - values[other]).sum::<f64>();
    }
    (sum > 0.0).then(|| sum / (rows.len() as f64).powi(2))
}

fn nearest_power(value: f64, base: f64) -> f64 {
    base.powi(value.log(base).round() as i32)
}
