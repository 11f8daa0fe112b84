//! A kernel function that the caller supplies.

use std::fmt;

use ndarray::Array2;

use crate::data::Features;
use crate::error::{Error, Result};
use crate::kernel::tuning::DIAGONAL_BLOCK;
use crate::runtime::Job;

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
///         let (left, right) = left.as_f64().zip(right.as_f64()).ok_or("needs dense rows")?;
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

impl dyn CustomKernel + '_ {
    /// Calls the function, and checks what it returns.
    pub(in crate::kernel) fn checked_block(
        &self,
        left: Features,
        right: Features,
    ) -> Result<Array2<f64>> {
        let wanted = (left.n_rows(), right.n_rows());
        let values = self.block(left, right).map_err(Error::CustomKernel)?;
        let fault = if values.dim() != wanted {
            format!("it returned a block of shape {:?} instead of {wanted:?}", values.dim())
        } else if let Some(value) = values.iter().find(|value| !value.is_finite()) {
            format!("it returned {value}")
        } else {
            return Ok(values);
        };
        Err(Error::CustomKernel(fault.into()))
    }

    /// K(x, x) for each of `rows`, from small square blocks.
    pub(in crate::kernel) fn diagonal(
        &self,
        features: &Features,
        rows: &[usize],
        job: &Job,
    ) -> Result<Vec<f64>> {
        let mut diagonal = Vec::with_capacity(rows.len());
        for rows in rows.chunks(DIAGONAL_BLOCK) {
            job.checkpoint()?;
            let block = features.select_rows(rows);
            diagonal.extend(self.checked_block(block.view(), block.view())?.diag());
        }
        Ok(diagonal)
    }
}
