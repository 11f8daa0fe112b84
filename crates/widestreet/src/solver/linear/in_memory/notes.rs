//! The state of the blocks, saved so that they can go on elsewhere or later.

use super::{InMemoryBlocks, RowBlock};
use crate::data::{Message, Reader};
use crate::error::Result;

/// The Hessian is saved only if it has at most this many entries for each row.
const MAX_ENTRIES_PER_ROW: usize = 32;

impl InMemoryBlocks<'_> {
    pub fn write_notes(&self, notes: &mut Message) {
        let is_noted = self.hessian.len() <= MAX_ENTRIES_PER_ROW * self.design.n_rows();
        let (hessian, counted) =
            if is_noted { (&self.hessian[..], &self.counted[..]) } else { (&[][..], &[][..]) };
        let n_values = self.design.n_rows() * self.problem.loss.n_functions();
        notes.reserve(
            5 * n_values
                + 2 * self.blocks.len()
                + self.negative_gradient.len()
                + hessian.len()
                + 64,
        );
        notes.put(self.sigma).put(self.peak_squared_duals).put(self.peak_counted as f64);
        notes.put_all(&self.negative_gradient).put_all(hessian);
        notes.put_positions(&self.curved).put_positions(counted);
        for RowBlock { residuals, duals, multipliers, changes, .. } in &self.blocks {
            [residuals, duals, multipliers, changes].iter().for_each(|values| notes.extend(values));
        }
    }

    /// Goes on from the notes of blocks with the same rows and problem.
    pub fn read_notes(&mut self, notes: &mut Reader) -> Result<()> {
        [self.sigma, self.peak_squared_duals] = [notes.number()?, notes.number()?];
        self.peak_counted = notes.count()?;
        (self.negative_gradient, self.hessian) = (notes.all()?.to_vec(), notes.all()?.to_vec());
        (self.curved, self.counted) = (notes.positions()?, notes.positions()?);
        for RowBlock { residuals, duals, multipliers, changes, .. } in &mut self.blocks {
            for values in [residuals, duals, multipliers, changes] {
                let length = values.len();
                values.copy_from_slice(notes.take(length)?);
            }
        }
        Ok(())
    }
}
