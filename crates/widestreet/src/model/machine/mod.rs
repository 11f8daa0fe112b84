//! The decision functions of a fitted model.

mod values;
mod weights;

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use ndarray::{Array2, ArrayView2};

pub(super) use self::values::{RowValues, check_room_for_values};
use super::{coefficient_row, consecutive_ranges, pair_index};
use crate::data::Matrix;
use crate::error::{Result, require};
use crate::kernel::{Kernel, PackedVectors, WeightRun, WeightRuns};
use crate::runtime::Report;

/// The numbers that make up a [`Machine`], for storing and restoring it.
#[derive(Clone, Debug, PartialEq)]
pub struct MachineParts {
    /// The value that the kernel's γ took; 0 for a kernel without one.
    pub gamma: f64,
    /// The number of columns that the model takes.
    pub n_features: usize,
    /// Which of the caller's rows are support vectors. A classifier's are grouped by class.
    pub support: Vec<usize>,
    /// Those rows. For a precomputed kernel, the number of the column to read for each; a ball that
    /// reads K(x, x) has that column's number beside it.
    pub support_vectors: Matrix,
    /// One column for each support vector. A classifier has one row for each *other* class, in
    /// order: the vector's coefficient against that class. Other models have one row.
    pub coefficients: Array2<f64>,
    /// One for each decision function.
    pub intercepts: Vec<f64>,
    /// One for each decision function.
    pub reports: Vec<Report>,
    /// The w of each function as rows, if a linear kernel was solved for those. On unscaled data
    /// they are more accurate than any sum of support vectors.
    pub weights: Option<Array2<f64>>,
}

/// Decision functions f(x) = Σ coefficient·K(x, support vector) + intercept: one for each pair of
/// classes in a classifier, and a single one in other models. Clones share their memory.
#[derive(Clone)]
pub struct Machine {
    kernel: Kernel,
    parts: Arc<MachineParts>,
    /// The support vectors of each class; empty if the model has no classes.
    classes: Vec<Range<usize>>,
    packing: Arc<PackedVectors>,
    /// A linear kernel's weights, if they are summed from the support vectors.
    summed: Arc<OnceLock<Array2<f64>>>,
}

impl fmt::Debug for Machine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.parts.fmt(formatter)
    }
}

impl Machine {
    /// Takes parts that a fit made, or that [`check`](Self::check) is called on next.
    pub(crate) fn new(kernel: &Kernel, mut parts: MachineParts, support_counts: &[usize]) -> Self {
        if !parts.coefficients.is_standard_layout() {
            parts.coefficients = parts.coefficients.as_standard_layout().into_owned();
        }
        Self {
            kernel: kernel.clone(),
            parts: Arc::new(parts),
            classes: consecutive_ranges(support_counts),
            packing: Arc::default(),
            summed: Arc::default(),
        }
    }

    /// Refuses parts that don't fit together.
    pub(crate) fn check(self) -> Result<Self> {
        let (parts, k) = (&*self.parts, self.classes.len().max(2));
        let (vectors, n_support) = (parts.support_vectors.view(), parts.support.len());
        let precomputed = matches!(self.kernel, Kernel::Precomputed);
        self.kernel.check()?;
        require(
            parts.gamma >= 0.0 && parts.gamma.is_finite(),
            "its gamma is negative or not finite",
        )?;
        require(parts.n_features > 0 || precomputed, "it has no features")?;
        let shape = (
            n_support,
            if precomputed { vectors.n_columns().clamp(1, 2) } else { parts.n_features },
        );
        require(vectors.shape() == shape, "its support vectors have the wrong shape")?;
        require(
            self.classes.last().is_none_or(|last| last.end == n_support),
            "its support counts don't add up",
        )?;
        require(
            parts.coefficients.dim() == (k - 1, n_support),
            "its coefficients have the wrong shape",
        )?;
        let functions = [parts.intercepts.len(), parts.reports.len()];
        require(
            functions == [k * (k - 1) / 2; 2],
            "it has the wrong number of intercepts or reports",
        )?;
        let finite =
            parts.coefficients.iter().chain(&parts.intercepts).all(|value| value.is_finite());
        require(finite, "a coefficient or intercept is not finite")?;
        let fits = |weights: &Array2<f64>| {
            matches!(self.kernel, Kernel::Linear)
                && weights.dim() == (parts.intercepts.len(), parts.n_features)
                && weights.iter().all(|weight| weight.is_finite())
        };
        require(parts.weights.as_ref().is_none_or(fits), "its weights are invalid")?;
        let is_column =
            |value: f64| value >= 0.0 && value < parts.n_features as f64 && value.fract() == 0.0;
        let sound = |row| match precomputed {
            true => vectors.check_row(row, is_column, "").is_ok(),
            false => vectors
                .check_row_is_finite(row)
                .and(self.kernel.check_domain(&vectors, row))
                .is_ok(),
        };
        require(
            (0..n_support).all(sound) && (n_support == 0 || parts.n_features > 0),
            "a support vector is invalid",
        )?;
        Ok(self)
    }

    /// All the numbers.
    pub fn parts(&self) -> &MachineParts {
        &self.parts
    }

    /// The number of columns that the model takes.
    pub fn n_features(&self) -> usize {
        self.parts.n_features
    }

    /// The value that the kernel's γ took; 0 for a kernel without one.
    pub fn gamma(&self) -> f64 {
        self.parts.gamma
    }

    /// Which of the caller's rows are support vectors.
    pub fn support(&self) -> &[usize] {
        &self.parts.support
    }

    /// See [`MachineParts::support_vectors`].
    pub fn support_vectors(&self) -> &Matrix {
        &self.parts.support_vectors
    }

    /// See [`MachineParts::coefficients`].
    pub fn coefficients(&self) -> ArrayView2<'_, f64> {
        self.parts.coefficients.view()
    }

    /// The intercept of each decision function.
    pub fn intercepts(&self) -> &[f64] {
        &self.parts.intercepts
    }

    /// How the solve of each decision function ended.
    pub fn reports(&self) -> &[Report] {
        &self.parts.reports
    }

    /// All reports as one: the worst status and gap, and the sums of the rest.
    pub fn report(&self) -> Report {
        self.reports().iter().copied().fold(Report::EMPTY, Report::and)
    }

    /// The coefficient of each of `n_rows` training rows in the function of two classes. Without
    /// a `pair`, those in the first row of the coefficients.
    pub(crate) fn coefficients_by_row(&self, pair: Option<[usize; 2]>, n_rows: usize) -> Vec<f64> {
        let mut by_row = vec![0.0; n_rows];
        let mut scatter = |row: usize, vectors: Range<usize>| {
            for vector in vectors {
                if let Some(entry) = by_row.get_mut(self.parts.support[vector]) {
                    *entry = self.parts.coefficients[(row, vector)];
                }
            }
        };
        match pair {
            Some([first, second]) => {
                scatter(coefficient_row(first, second), self.vectors_of_class(first));
                scatter(coefficient_row(second, first), self.vectors_of_class(second));
            }
            None => scatter(0, 0..self.support().len()),
        }
        by_row
    }

    pub(super) fn vectors_of_class(&self, class: usize) -> Range<usize> {
        self.classes[class].clone()
    }

    /// The same functions on a precomputed kernel with a column for each support vector, and
    /// one after those for K(x, x) if `with_diagonal`.
    pub(super) fn precomputed(&self, with_diagonal: bool) -> Self {
        let (n_support, extra_columns) = (self.support().len(), usize::from(with_diagonal));
        let numbers = Array2::from_shape_fn((n_support, 1 + extra_columns), |(row, which)| {
            [row, n_support][which] as f64
        });
        let support_vectors = Matrix::Dense(numbers);
        let parts = MachineParts {
            support_vectors,
            n_features: n_support + extra_columns,
            weights: None,
            ..self.parts().clone()
        };
        Self {
            kernel: Kernel::Precomputed,
            parts: Arc::new(parts),
            classes: self.classes.clone(),
            packing: Arc::default(),
            summed: Arc::default(),
        }
    }

    /// Whether K(x, x) can be had for new rows. A precomputed kernel has it if its support vectors
    /// name a second column.
    pub(super) fn reads_diagonal(&self) -> bool {
        !matches!(self.kernel, Kernel::Precomputed)
            || self.support_vectors().view().n_columns() == 2
    }
}

impl WeightRuns for Machine {
    fn list(&self) -> Vec<WeightRun<'_>> {
        let all = self.parts.coefficients.as_slice().expect("`new` made it row-major");
        let (k, n_support) = (self.classes.len(), self.support().len());
        if k <= 2 {
            return vec![WeightRun { start: 0, weights: all, output: 0 }];
        }
        let terms = self.classes.iter().enumerate().flat_map(|(class, vectors)| {
            (0..k).filter(move |&other| other != class).enumerate().map(move |(row, other)| {
                WeightRun {
                    start: vectors.start,
                    weights: &all[row * n_support..][vectors.clone()],
                    output: pair_index(class.min(other), class.max(other), k),
                }
            })
        });
        terms.collect()
    }
}
