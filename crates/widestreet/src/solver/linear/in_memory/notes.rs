//! What blocks know, written down so that they can go on elsewhere or later.

use super::{Block, InMemory};
use crate::Result;
use crate::data::{Message, Reader};

/// The curvature is noted only if it has at most this many entries for each row.
const MAX_ENTRIES_PER_ROW: usize = 32;

impl InMemory<'_> {
    pub fn write_notes(&self, notes: &mut Message) {
        let is_noted = self.curvature.len() <= MAX_ENTRIES_PER_ROW * self.design.n_rows();
        let (curvature, counted) =
            if is_noted { (&self.curvature[..], &self.counted.0[..]) } else { (&[][..], &[][..]) };
        let n_values = self.design.n_rows() * self.problem.loss.width();
        notes
            .reserve(5 * n_values + 2 * self.blocks.len() + self.pull.len() + curvature.len() + 64);
        notes.put(self.sigma).put(self.peak_energy).put(self.counted.1 as f64);
        notes.put_all(&self.pull).put_all(curvature);
        notes.put_positions(&self.curved).put_positions(counted);
        for Block { residuals, duals, anchors, changes, .. } in &self.blocks {
            [residuals, duals, anchors, changes].iter().for_each(|values| notes.extend(values));
        }
    }

    /// Goes on from the notes of blocks with the same rows and problem.
    pub fn read_notes(&mut self, notes: &mut Reader) -> Result<()> {
        [self.sigma, self.peak_energy] = [notes.number()?, notes.number()?];
        self.counted.1 = notes.count()?;
        (self.pull, self.curvature) = (notes.all()?.to_vec(), notes.all()?.to_vec());
        (self.curved, self.counted.0) = (notes.positions()?, notes.positions()?);
        for Block { residuals, duals, anchors, changes, .. } in &mut self.blocks {
            for values in [residuals, duals, anchors, changes] {
                let length = values.len();
                values.copy_from_slice(notes.take(length)?);
            }
        }
        Ok(())
    }
}
