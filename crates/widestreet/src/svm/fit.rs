//! What all fits share.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView1, Axis};

use super::{MachineParts, Model};
use crate::data::Sample;
use crate::error::{check_memory, check_setting};
use crate::kernel::{Gram, Matrices};
use crate::linear::Origin;
use crate::runtime::Job;
use crate::{Context, Error, Features, Kernel, Matrix, Report, Result, Stopping};

/// Everything about a fit other than the data and the model's settings.
///
/// ```
/// use widestreet::{FitOptions, Svc};
///
/// let (x, y) = (ndarray::array![[0.0], [1.0], [9.0]], [0, 1, 0]);
/// let options = FitOptions { weights: Some(&[1.0, 1.0, 0.0]), ..FitOptions::default() };
/// let model = Svc::default().fit_with(&x, &y, &options)?;
/// assert_eq!(model.machine().support(), [0, 1]);
/// # Ok::<(), widestreet::Error>(())
/// ```
#[derive(Clone, Copy, Default)]
pub struct FitOptions<'a> {
    /// A weight for each row of the data. A weight of 2 counts like two copies of the row, and a
    /// weight of 0 like none.
    pub weights: Option<&'a [f64]>,
    /// The rows to use, instead of all. They aren't copied.
    pub rows: Option<&'a [usize]>,
    /// A model to start from, best one fitted on the same rows with similar settings. It changes
    /// only the time that the fit takes to reach the tolerance.
    pub start: Option<&'a Model>,
    /// Threads, memory, progress and cancellation.
    pub context: Context<'a>,
}

/// One of several fits that have the same rows and kernel, and the model that it starts from.
pub(crate) struct Stage<'a, S> {
    pub settings: &'a S,
    pub start: Option<&'a Model>,
}

/// One solved decision function: Σ coefficient·K(x, row) + intercept.
pub(super) struct Function {
    /// Positions in the sample, with their coefficients. Zeros are left out.
    pub terms: Vec<(u32, f64)>,
    pub intercept: f64,
    pub report: Report,
    /// The w of a linear kernel, if that is what was solved for.
    pub weights: Option<Vec<f64>>,
}

impl Function {
    pub fn new(
        coefficients: impl IntoIterator<Item = (u32, f64)>,
        intercept: f64,
        report: Report,
    ) -> Self {
        let mut terms = Vec::from_iter(coefficients);
        terms.retain(|&(_, value)| value != 0.0);
        if terms.capacity() > 2 * terms.len() {
            terms.shrink_to_fit();
        }
        Self { terms, intercept, report, weights: None }
    }

    /// The machine that has only this function.
    pub fn into_parts(
        self,
        kernel: (&Kernel, f64),
        sample: &Sample,
        job: &Job,
    ) -> Result<MachineParts> {
        let (positions, coefficients): (Vec<u32>, Vec<f64>) = self.terms.iter().copied().unzip();
        let coefficients = Array1::from(coefficients).insert_axis(Axis(0));
        assemble(kernel, sample, &positions, coefficients, &[self], job)
    }
}

pub(super) fn check_nu(nu: f64) -> Result<()> {
    check_setting("nu", nu, nu > 0.0 && nu <= 1.0, "above 0 and at most 1")
}

/// Refuses to fit `n_models` to the pairs of `k` classes if their functions wouldn't fit in memory.
pub(crate) fn check_room_for_pairs(k: usize, n_rows: usize, n_models: usize) -> Result<()> {
    /// A function is moved from list to list on its way into the model.
    const BYTES_PER_PAIR: usize = 400;
    /// Each is a term, a coefficient and perhaps a held-out value.
    const BYTES_PER_SUPPORT_VECTOR: usize = 32;
    /// A pair is taken to have this many support vectors, unless it has fewer rows.
    const SUPPORT_VECTORS: usize = 64;
    let each = BYTES_PER_PAIR + BYTES_PER_SUPPORT_VECTOR * SUPPORT_VECTORS.min(2 * n_rows / k);
    check_memory((k * (k - 1) / 2 * n_models).saturating_mul(each))
}

impl FitOptions<'_> {
    /// Checks the settings that all models have, and returns the rows to fit.
    pub(super) fn sample<'x>(
        &self,
        x: Features<'x>,
        kernel: &Kernel,
        stopping: &Stopping,
    ) -> Result<Sample<'x>> {
        kernel.check()?;
        stopping.check()?;
        Sample::new(x, self.rows, self.weights)
    }

    /// If the kernel is linear and the rows lie far from zero, has `fit` fit `n_functions` to the
    /// rows as seen from an origin among them.
    pub(super) fn fit_around_origin<M>(
        &self,
        (kernel, sample, n_functions): (&Kernel, &Sample, usize),
        fit: impl FnOnce(Features, &FitOptions) -> Result<M>,
    ) -> Result<Option<(M, Origin)>> {
        let origin = matches!(kernel, Kernel::Linear).then(|| Origin::find(sample, n_functions));
        let Some(origin) = origin.flatten() else { return Ok(None) };
        let moved = origin.subtract_from(&sample.features)?;
        Ok(Some((fit(moved.view(), &FitOptions { start: None, ..*self })?, origin)))
    }

    /// Runs `task` on the context's threads with the sample's kernel matrix.
    pub(super) fn run<R: Send>(
        &self,
        kernel: &Kernel,
        sample: &Sample,
        classes: &[Range<usize>],
        task: impl FnOnce(&Gram, &Job) -> Result<R> + Send,
    ) -> Result<R> {
        let work = (sample.len() as f64).powi(2) * (sample.features.row_size() + 12) as f64;
        Job::run(&self.context, work, |job| {
            task(&Gram::new(kernel, sample, classes, &self.context, job)?, job)
        })
    }

    /// Fits models that each have one decision function.
    pub(super) fn fit_functions<R: Send>(
        &self,
        kernel: &Kernel,
        sample: &Sample,
        solve: impl FnOnce(Matrices) -> Result<Vec<(Function, R)>> + Send,
    ) -> Result<Vec<(MachineParts, R)>> {
        self.run(kernel, sample, &[], |gram, job| {
            let assemble = |(function, extra): (Function, R)| {
                Ok((function.into_parts((kernel, gram.gamma), sample, job)?, extra))
            };
            let everything = Vec::from_iter(0..sample.len() as u32);
            gram.with_submatrix(&everything, None, solve)?.into_iter().map(assemble).collect()
        })
    }
}

/// The coefficient of each of the sample's rows in the first function of the model to `start` from.
pub(super) fn starting_coefficients(start: Option<&Model>, sample: &Sample) -> Vec<f64> {
    let mut by_row = vec![0.0; sample.features.n_rows()];
    if let Some(machine) = start.and_then(Model::machine) {
        machine.scatter(0, 0..machine.support().len(), &mut by_row);
    }
    sample.rows.iter().map(|&row| by_row[row]).collect()
}

/// The machine whose support vectors are at these `positions` of the sample.
pub(super) fn assemble(
    (kernel, gamma): (&Kernel, f64),
    sample: &Sample,
    positions: &[u32],
    coefficients: Array2<f64>,
    functions: &[Function],
    job: &Job,
) -> Result<MachineParts> {
    let intercepts: Vec<f64> = functions.iter().map(|function| function.intercept).collect();
    if !coefficients.iter().chain(&intercepts).all(|value| value.is_finite()) {
        return Err(Error::Overflow);
    }
    let support: Vec<usize> =
        positions.iter().map(|&position| sample.rows[position as usize]).collect();
    let support_vectors = match kernel {
        Kernel::Precomputed => {
            Matrix::Dense(Array2::from_shape_fn((support.len(), 1), |(row, _)| support[row] as f64))
        }
        _ => copy_rows(&sample.features, &support, job)?,
    };
    let reports = functions.iter().map(|function| function.report).collect();
    let n_features = sample.features.n_columns();
    let weights: Option<Vec<&[f64]>> =
        functions.iter().map(|function| function.weights.as_deref()).collect();
    let weights =
        weights.map(|rows| Array2::from_shape_fn((rows.len(), n_features), |(i, j)| rows[i][j]));
    Ok(MachineParts {
        gamma,
        n_features,
        support,
        support_vectors,
        coefficients,
        intercepts,
        reports,
        weights,
    })
}

/// [`Features::select_rows`] on all threads, since touching new memory is slow.
fn copy_rows(x: &Features, rows: &[usize], job: &Job) -> Result<Matrix> {
    if x.is_sparse() {
        return Ok(x.select_rows(rows));
    }
    let mut copy = Array2::zeros((rows.len(), x.n_columns()));
    let runs = rows.chunks(x.run_length()).zip(copy.axis_chunks_iter_mut(Axis(0), x.run_length()));
    job.map(runs, x.reading_work(rows.len()), |(rows, mut run)| {
        let mut scratch = Vec::new();
        for (&row, mut out) in rows.iter().zip(run.outer_iter_mut()) {
            out.assign(&ArrayView1::from(x.dense_row(row, &mut scratch)));
        }
        Ok(())
    })?;
    Ok(Matrix::Dense(copy))
}
