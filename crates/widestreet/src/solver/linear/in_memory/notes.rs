//! What blocks know, in a form in which they can go on elsewhere or later.

use serde::{Deserialize, Serialize};

use super::InMemoryBlocks;
use crate::data::Raw;
use crate::error::{Error, Result};

/// The Hessian is kept only if it has at most this many entries for each row.
const MAX_ENTRIES_PER_ROW: usize = 32;

/// The fields of [`InMemoryBlocks`] that change.
#[derive(Serialize, Deserialize)]
pub(crate) struct Checkpoint {
    sigma: f64,
    negative_gradient: Raw<f64>,
    peak_squared_duals: f64,
    curved: Raw<u32>,
    hessian: Raw<f64>,
    counted: Raw<u32>,
    peak_counted: usize,
    blocks: Vec<[Raw<f64>; 4]>,
}

impl InMemoryBlocks<'_> {
    pub fn into_checkpoint(mut self) -> Checkpoint {
        if self.hessian.len() > MAX_ENTRIES_PER_ROW * self.design.n_rows() {
            (self.hessian, self.counted) = Default::default();
        }
        let blocks = self.blocks.into_iter();
        Checkpoint {
            sigma: self.sigma,
            negative_gradient: Raw(self.negative_gradient),
            peak_squared_duals: self.peak_squared_duals,
            curved: Raw(self.curved),
            hessian: Raw(self.hessian),
            counted: Raw(self.counted),
            peak_counted: self.peak_counted,
            blocks: blocks
                .map(|it| [it.residuals, it.duals, it.multipliers, it.changes].map(Raw))
                .collect(),
        }
    }

    /// Goes on from the checkpoint of blocks with the same rows and problem.
    pub fn restore(&mut self, checkpoint: Checkpoint) -> Result<()> {
        let lengths = self.blocks.iter().map(|block| block.duals.len());
        if !lengths.eq(checkpoint.blocks.iter().map(|arrays| arrays[0].0.len())) {
            return Err(Error::Garbled);
        }
        (self.sigma, self.peak_squared_duals) = (checkpoint.sigma, checkpoint.peak_squared_duals);
        (self.negative_gradient, self.curved) =
            (checkpoint.negative_gradient.0, checkpoint.curved.0);
        self.hessian = checkpoint.hessian.0;
        (self.counted, self.peak_counted) = (checkpoint.counted.0, checkpoint.peak_counted);
        for (block, arrays) in self.blocks.iter_mut().zip(checkpoint.blocks) {
            [block.residuals, block.duals, block.multipliers, block.changes] =
                arrays.map(|raw| raw.0);
        }
        Ok(())
    }
}
