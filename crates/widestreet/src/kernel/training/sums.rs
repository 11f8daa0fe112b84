//! Σ summand(xᵢ, zᵢ) for every pair of rows: their products or their distances.
//!
//! On few rows with many features, these sums are nearly all the work of a fit. They give the
//! kernel matrix of any of the rows at any γ, so a search computes them once.

use ndarray::Array2;

use crate::data::{Features, Sample};
use crate::error::{Error, Result};
use crate::kernel::backend::{Backend, Embedding, Operand};
use crate::kernel::device::Device;
use crate::kernel::function::{Formula, Kernel, Outer, Summand};
use crate::kernel::tuning::STRIP_COLUMNS;
use crate::runtime::Job;

pub(crate) struct PairSums {
    summand: Summand,
    /// The lower triangle.
    sums: Array2<f64>,
    n_features: usize,
    /// The mean and the variance of each row's values.
    moments: Vec<(f64, f64)>,
}

impl PairSums {
    /// Those that a built-in `kernel` is a function of.
    pub fn new(kernel: &Kernel, x: &Features, job: &Job) -> Result<Self> {
        let summand = summand_of(kernel).ok_or(Error::Unsupported("it needs a built-in kernel"))?;
        let rows = Vec::from_iter(0..x.n_rows());
        let moments = job.map(&rows, x.reading_work(rows.len()), |&row| {
            kernel.check_domain(x, row)?;
            Sample::new(x.reborrow(), Some(&[row]), None)?.checked_moments(job)
        })?;
        let formula = Formula { outer: Outer::Identity, rate: 1.0, summand };
        let Embedding { backend, points, .. } =
            Device::embed::<f64>(formula, x, &rows, job)?.checked()?;
        let (len, all) = (rows.len(), Vec::from_iter(0..rows.len() as u32));
        let mut sums = Array2::zeros((len, len));
        let strips = sums.axis_chunks_iter_mut(ndarray::Axis(1), STRIP_COLUMNS);
        let work = (len * len) as f64 * backend.cost_model().value;
        job.map(strips.zip((0..).step_by(STRIP_COLUMNS)), work, |(mut strip, first)| {
            let columns = Operand::Prepared(&points, &all[first..][..strip.ncols()]);
            let (rest, packed) =
                (Operand::Prepared(&points, &all[first..]), backend.pack(&columns, job)?);
            backend.block::<f64>(&rest, &packed, Some(job), |patch| {
                for (row, values) in patch.numbered_rows() {
                    for (column, &value) in (patch.first_column..).zip(values) {
                        strip[(first + row, column)] = value;
                    }
                }
            })
        })?;
        Ok(Self { summand, sums, n_features: x.n_columns(), moments })
    }

    /// Whether two kernels are functions of the same sums.
    pub fn are_shared_by(kernels: [&Kernel; 2]) -> bool {
        summand_of(kernels[0]) == summand_of(kernels[1])
    }

    /// Whether `kernel` is a function of these sums.
    pub fn serves(&self, kernel: &Kernel) -> bool {
        summand_of(kernel) == Some(self.summand)
    }

    /// A matrix with a row for each of the data's.
    pub fn rows(&self) -> Features<'_> {
        Features::from(&self.sums)
    }

    /// The values of a `kernel` that they serve, with the γ that it takes on this `sample` of rows.
    pub fn kernel_matrix(&self, kernel: &Kernel, sample: &Sample) -> Result<Array2<f64>> {
        let gamma = kernel.resolve_gamma(self.n_features, self.variance(sample))?;
        let Formula { outer, rate, .. } = kernel.formula(gamma).expect("it has a summand");
        let mut matrix = self.sums.clone();
        for (row, column) in (0..matrix.nrows()).flat_map(|row| (0..=row).map(move |to| (row, to)))
        {
            let argument = rate * matrix[(row, column)];
            let value = match outer {
                Outer::Identity => argument,
                Outer::Power { coef0, degree } => (argument + coef0).powf(degree.into()),
                Outer::Tanh { coef0 } => (argument + coef0).tanh(),
                Outer::Exp if row == column => 1.0,
                Outer::Exp => argument.min(0.0).exp(),
            };
            (matrix[(row, column)], matrix[(column, row)]) = (value, value);
        }
        Ok(matrix)
    }

    /// That of all values of the sample's rows together.
    fn variance(&self, Sample { rows, weights, .. }: &Sample) -> f64 {
        let average = |of: &dyn Fn((f64, f64)) -> f64| {
            let terms =
                rows.iter().zip(weights).map(|(&row, weight)| weight * of(self.moments[row]));
            terms.sum::<f64>() / weights.iter().sum::<f64>()
        };
        // Differences from one row's mean are exactly zero on constant data.
        let shift = self.moments[rows[0]].0;
        let centre = average(&|(mean, _)| mean - shift);
        average(&|(mean, variance)| variance + (mean - shift - centre).powi(2))
    }
}

/// Differences aren't expanded, since whether that cancels depends on γ.
fn summand_of(kernel: &Kernel) -> Option<Summand> {
    kernel.formula(1.0).map(|Formula { summand, .. }| summand.unexpanded().unwrap_or(summand))
}
