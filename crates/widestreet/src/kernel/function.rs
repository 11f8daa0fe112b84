//! The kernels that a user can choose.

use std::fmt;
use std::sync::Arc;

use ndarray::Array2;

use crate::error::check_setting;
use crate::{Error, Features, Result};

/// The similarity K(x, z) of two rows.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "the formulas explain the fields")]
pub enum Kernel {
    /// x·z
    Linear,
    /// (γ x·z + coef0)^degree
    Polynomial { degree: u32, gamma: Gamma, coef0: f64 },
    /// exp(−γ ‖x − z‖²)
    Rbf { gamma: Gamma },
    /// tanh(γ x·z + coef0)
    Sigmoid { gamma: Gamma, coef0: f64 },
    /// exp(−γ Σ |xᵢ − zᵢ|)
    Laplacian { gamma: Gamma },
    /// exp(−γ Σ (xᵢ − zᵢ)² / (xᵢ + zᵢ)), for features that are not negative.
    ChiSquared { gamma: Gamma },
    /// The data is the kernel: column j holds the kernel value with training row j.
    Precomputed,
    /// The caller's own function.
    Custom(Arc<dyn CustomKernel>),
}

/// The γ of a kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Gamma {
    /// 1 / (features × variance), with the weighted variance of all training values together.
    /// The Laplacian and chi-squared kernels use the standard deviation, so that for every kernel
    /// the model is the same in any unit of measure.
    #[default]
    Scale,
    /// 1 / features.
    Auto,
    /// This value.
    Value(f64),
}

/// A kernel of your own. It is asked for blocks, perhaps from several threads at once, and never
/// for the whole matrix of a large problem.
///
/// ```
/// use std::sync::Arc;
/// use ndarray::{Array2, array};
/// use widestreet::{CustomKernel, Features, Kernel, Svc};
///
/// /// Counts the columns in which two rows agree.
/// struct Matches;
///
/// impl CustomKernel for Matches {
///     fn block(
///         &self,
///         left: Features,
///         right: Features,
///     ) -> Result<Array2<f64>, Box<dyn std::error::Error + Send + Sync>> {
///         let (Features::F64(left), Features::F64(right)) = (left, right) else {
///             return Err("needs dense rows".into());
///         };
///         Ok(Array2::from_shape_fn((left.nrows(), right.nrows()), |(i, j)| {
///             left.row(i).iter().zip(right.row(j)).filter(|(a, b)| a == b).count() as f64
///         }))
///     }
/// }
///
/// let x = array![[1.0, 7.0], [1.0, 8.0], [2.0, 7.0], [2.0, 8.0]];
/// let svc = Svc { kernel: Kernel::Custom(Arc::new(Matches)), ..Svc::default() };
/// assert_eq!(svc.fit(&x, &[0, 0, 1, 1])?.predict(&x)?, [0, 0, 1, 1]);
/// # Ok::<(), widestreet::Error>(())
/// ```
pub trait CustomKernel: Send + Sync {
    /// The kernel value of each row of `left` (down) with each row of `right` (across). Rows of
    /// dense data arrive as [`Features::F64`], and those of sparse data as [`Features::Sparse`].
    fn block(
        &self,
        left: Features<'_>,
        right: Features<'_>,
    ) -> Result<Array2<f64>, Box<dyn std::error::Error + Send + Sync>>;
}

impl fmt::Debug for dyn CustomKernel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("CustomKernel")
    }
}

/// A custom kernel is equal only to itself.
impl PartialEq for dyn CustomKernel {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::addr_eq(self, other)
    }
}

impl Default for Kernel {
    fn default() -> Self {
        Self::Rbf { gamma: Gamma::Scale }
    }
}

impl Kernel {
    /// Its name in Python and on the command line.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Linear => "linear",
            Self::Polynomial { .. } => "poly",
            Self::Rbf { .. } => "rbf",
            Self::Sigmoid { .. } => "sigmoid",
            Self::Laplacian { .. } => "laplacian",
            Self::ChiSquared { .. } => "chi2",
            Self::Precomputed => "precomputed",
            Self::Custom(_) => "custom",
        }
    }

    /// The kernel's γ, if it has one.
    pub fn gamma(&self) -> Option<Gamma> {
        match *self {
            Self::Polynomial { gamma, .. }
            | Self::Rbf { gamma }
            | Self::Sigmoid { gamma, .. }
            | Self::Laplacian { gamma }
            | Self::ChiSquared { gamma } => Some(gamma),
            Self::Linear | Self::Precomputed | Self::Custom(_) => None,
        }
    }

    /// The same kernel with this γ, if it has one.
    pub(crate) fn with_gamma(&self, value: f64) -> Self {
        let mut kernel = self.clone();
        if let Self::Polynomial { gamma, .. }
        | Self::Rbf { gamma }
        | Self::Sigmoid { gamma, .. }
        | Self::Laplacian { gamma }
        | Self::ChiSquared { gamma } = &mut kernel
        {
            *gamma = Gamma::Value(value);
        }
        kernel
    }

    pub(super) fn function(&self) -> Option<&dyn CustomKernel> {
        if let Self::Custom(function) = self { Some(&**function) } else { None }
    }

    pub(crate) fn check(&self) -> Result<()> {
        if let Some(Gamma::Value(gamma)) = self.gamma() {
            check_setting(
                "gamma",
                gamma,
                gamma >= 0.0 && gamma.is_finite(),
                "finite and not negative",
            )?;
        }
        if let Self::Polynomial { coef0, .. } | Self::Sigmoid { coef0, .. } = *self {
            check_setting("coef0", coef0, coef0.is_finite(), "finite")?;
        }
        Ok(())
    }

    /// Refuses a row on which the kernel isn't defined.
    #[inline]
    pub(crate) fn check_domain(&self, features: &Features, row: usize) -> Result<()> {
        match self {
            Self::ChiSquared { .. } => features.check_row(
                row,
                |value| value >= 0.0,
                "zero or positive for the chi-squared kernel",
            ),
            _ => Ok(()),
        }
    }

    /// The value of γ for training data with this `variance`; 0 for a kernel that has none.
    pub(crate) fn resolve_gamma(&self, n_features: usize, variance: f64) -> Result<f64> {
        let spread = match self {
            Self::Laplacian { .. } | Self::ChiSquared { .. } => variance.sqrt(),
            _ => variance,
        };
        match self.gamma() {
            None => Ok(0.0),
            Some(Gamma::Value(gamma)) => Ok(gamma),
            Some(Gamma::Auto) => Ok(1.0 / n_features as f64),
            Some(Gamma::Scale) if variance == 0.0 => Ok(1.0),
            Some(Gamma::Scale) => Some(1.0 / (n_features as f64 * spread))
                .filter(|gamma| gamma.is_normal())
                .ok_or(Error::Overflow),
        }
    }
}
