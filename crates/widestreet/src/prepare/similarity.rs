//! Gaussian similarity features.

use ndarray::Array2;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::limits::{check_features, check_values, reserve};
use crate::data::{Features, Matrix, Sample};
use crate::error::{Error, Result, check_count, check_setting};
use crate::kernel::{Evaluator, Expansion, Gamma, Kernel, PackedVectors, WeightRun};
use crate::runtime::{Context, Job};

const NAME: &str = "similarity features";

/// Replaces a row x with its similarity exp(−γ ‖x − z‖²) to each landmark z.
///
/// The limits are a million landmarks, and a billion values in one output.
///
/// ```
/// use ndarray::array;
/// use widestreet::{Matrix, SimilarityFeatures};
///
/// let step = SimilarityFeatures::new(Matrix::Dense(array![[-2.0], [1.0]]), 0.3)?;
/// let features = step.apply(&array![[-1.0]])?;
/// let percent = features.as_dense().map(|all| all.map(|value| (100.0 * value).round()));
/// assert_eq!(percent, Some(array![[74.0, 30.0]]));
/// # Ok::<(), widestreet::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct SimilarityFeatures {
    landmarks: Matrix,
    gamma: f64,
}

impl SimilarityFeatures {
    /// One feature for each row of `landmarks`.
    pub fn new(landmarks: Matrix, gamma: f64) -> Result<Self> {
        check_setting("gamma", gamma, gamma > 0.0 && gamma.is_finite(), "positive and finite")?;
        let view = landmarks.view();
        if view.n_rows() == 0 || view.n_columns() == 0 {
            return Err(Error::Empty(if view.n_rows() == 0 { "landmarks" } else { "features" }));
        }
        check_features(NAME, view.n_rows() as f64)?;
        (0..view.n_rows()).try_for_each(|row| view.check_row_is_finite(row))?;
        Ok(Self { landmarks, gamma })
    }

    /// Takes `count` random rows of `x` as the landmarks, or all if it has no more.
    pub fn sample<'a>(
        x: impl Into<Features<'a>>,
        count: usize,
        gamma: Gamma,
        seed: u64,
    ) -> Result<Self> {
        Self::draw(Sample::new(x.into(), None, None)?, count, gamma, seed)
    }

    pub(super) fn draw(mut sample: Sample, count: usize, gamma: Gamma, seed: u64) -> Result<Self> {
        let x = sample.features;
        let variance = Job::run(&Context::default(), 0.0, |job| sample.checked_variance(job))?;
        let gamma = Kernel::Rbf { gamma }.resolve_gamma(x.n_columns(), variance)?;
        sample.rows.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
        sample.rows.truncate(count);
        sample.rows.sort_unstable();
        Self::new(x.select_rows(&sample.rows), gamma)
    }

    /// One row for each feature that the step gives.
    pub fn landmarks(&self) -> &Matrix {
        &self.landmarks
    }

    /// The value of γ.
    pub fn gamma(&self) -> f64 {
        self.gamma
    }

    /// The similarities of the rows of `x`, which are dense.
    pub fn apply<'a>(&self, x: impl Into<Features<'a>>) -> Result<Matrix> {
        let (x, (count, n_features)) = (x.into(), self.landmarks.view().shape());
        check_count("features", n_features, x.n_columns())?;
        check_values(NAME, x.n_rows() as f64 * count as f64)?;
        let sums = Expansion {
            kernel: &Kernel::Rbf { gamma: Gamma::Value(self.gamma) },
            gamma: self.gamma,
            support_vectors: &self.landmarks,
            runs: &Vec::from_iter((0..count).map(|at| WeightRun {
                start: at,
                weights: &[1.0],
                output: at,
            })),
            n_outputs: count,
        };
        let (rows, packing) = (Vec::from_iter(0..x.n_rows()), PackedVectors::default());
        let mut values = reserve(rows.len() * count)?;
        // Like the other steps, this stays on the calling thread.
        Job::run(&Context::default(), 0.0, |job| {
            let evaluator = Evaluator::new(&sums, &packing, &x, job);
            let mut runs = rows.chunks(sums.rows_per_task());
            runs.try_for_each(|run| evaluator.in_f64(run).map(|found| values.extend(found)))
        })?;
        let similarities = Array2::from_shape_vec((rows.len(), count), values);
        Ok(Matrix::Dense(similarities.expect("every row has all columns")))
    }
}
