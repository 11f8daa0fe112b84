//! A copy of a problem's rows by columns.

use bytemuck::{Pod, Zeroable};

use crate::error::Result;
use crate::runtime::{Buffer, Job};
use crate::solver::linear::design::Design;

/// A row's position and its value. Single precision will do, as only the Hessian is made of them.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ColumnEntry {
    pub position: u32,
    pub value: f32,
}

/// The entries of every feature and of the constant, without zeros.
pub(in crate::solver::linear) struct Columns {
    starts: Vec<usize>,
    entries: Buffer<ColumnEntry>,
}

impl Columns {
    pub fn new(design: &Design, job: &Job) -> Result<Self> {
        let mut next = vec![0; design.dim() + 1];
        for_each_entry(design, job, |column, _| next[column + 1] += 1)?;
        (0..design.dim()).for_each(|column| next[column + 1] += next[column]);
        let (starts, mut entries) = (next.clone(), Buffer::zeroed(next[design.dim()])?);
        let slots = &mut entries[..];
        for_each_entry(design, job, |column, entry| {
            slots[next[column]] = entry;
            next[column] += 1;
        })?;
        Ok(Self { starts, entries })
    }

    /// The `chosen` columns with a factor on each row.
    pub(super) fn scaled(&self, chosen: &[usize], factors: &[f32]) -> Result<Self> {
        let most = chosen.iter().map(|&column| self.get(column).len()).sum();
        let (mut starts, mut entries, mut length) = (vec![0], Buffer::zeroed(most)?, 0);
        let slots = &mut entries[..];
        for &column in chosen {
            // No branch depends on whether an entry is kept.
            for &ColumnEntry { position, value } in self.get(column) {
                let factor = factors[position as usize];
                slots[length] = ColumnEntry { position, value: factor * value };
                length += usize::from(factor != 0.0);
            }
            starts.push(length);
        }
        Ok(Self { starts, entries })
    }

    #[inline]
    pub(super) fn get(&self, column: usize) -> &[ColumnEntry] {
        &self.entries[self.starts[column]..self.starts[column + 1]]
    }

    /// The sum of what `term` makes of each position and value of a column, in several chains.
    #[inline]
    pub fn sum(&self, column: usize, term: impl Fn(usize, f64) -> f64) -> f64 {
        let term = |entry: &ColumnEntry| term(entry.position as usize, entry.value.into());
        let ((fours, rest), mut sum) = (self.get(column).as_chunks::<4>(), 0.0);
        for [a, b, c, d] in fours {
            sum += (term(a) + term(b)) + (term(c) + term(d));
        }
        sum + rest.iter().map(term).sum::<f64>()
    }
}

fn for_each_entry(
    design: &Design,
    job: &Job,
    mut visit: impl FnMut(usize, ColumnEntry),
) -> Result<()> {
    for position in 0..design.len() {
        let entry = |value: f64| ColumnEntry { position: position as u32, value: value as f32 };
        design.row(position).for_each(
            #[inline(always)]
            |column, value| {
                if value != 0.0 {
                    visit(column, entry(value));
                }
            },
        );
        visit(design.dim() - 1, entry(design.constant));
        if position % 1024 == 0 {
            job.checkpoint()?;
        }
    }
    Ok(())
}
