//! The steps that prepare the features.

use anyhow::bail;
use clap::ValueEnum;
use widestreet::{Kernel, Matrix, Result, Scaling, Step};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Scale {
    Standard,
    None,
}

impl Scale {
    pub fn choose(given: Option<Self>, kernel: &Kernel) -> anyhow::Result<Self> {
        match (kernel, given) {
            (Kernel::Precomputed, None | Some(Self::None)) => Ok(Self::None),
            (Kernel::Precomputed, Some(_)) => bail!("a precomputed kernel can't be scaled"),
            _ => Ok(given.unwrap_or(Self::Standard)),
        }
    }

    pub fn fit(self, x: &Matrix, kernel: &Kernel) -> Result<Vec<Step>> {
        let scaling = match (self, kernel) {
            (Self::None, _) => return Ok(Vec::new()),
            (Self::Standard, Kernel::ChiSquared { .. }) => Scaling::standardize(x)?.uncentered(),
            (Self::Standard, _) => Scaling::standardize(x)?,
        };
        Ok(if scaling.columns().is_empty() { Vec::new() } else { vec![Step::Scale(scaling)] })
    }
}
