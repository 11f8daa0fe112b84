//! Anything as a list of numbers, which any transport can carry without knowing what they mean.

use bytemuck::cast_slice;

use crate::{Error, Result};

/// A list of numbers being written.
#[derive(Default)]
pub(crate) struct Message(pub Vec<f64>);

/// What is left to read of one.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a>(pub &'a [f64]);

impl Message {
    pub fn reserve(&mut self, additional: usize) {
        self.0.reserve(additional);
    }

    pub fn put(&mut self, number: f64) -> &mut Self {
        self.0.push(number);
        self
    }

    /// In two halves, which a float holds exactly.
    pub fn put_bits(&mut self, bits: u64) -> &mut Self {
        self.put(f64::from((bits >> 32) as u32)).put(f64::from(bits as u32))
    }

    /// Numbers whose count the reader knows.
    pub fn extend(&mut self, numbers: &[f64]) {
        self.0.extend_from_slice(numbers);
    }

    /// Numbers with their count.
    pub fn put_all(&mut self, numbers: &[f64]) -> &mut Self {
        self.put(numbers.len() as f64).extend(numbers);
        self
    }

    /// Two to a number.
    pub fn put_positions(&mut self, positions: &[u32]) -> &mut Self {
        let start = self.put(positions.len() as f64).0.len();
        self.0.resize(start + positions.len().div_ceil(2), 0.0);
        bytemuck::cast_slice_mut(&mut self.0[start..])[..positions.len()]
            .copy_from_slice(positions);
        self
    }
}

impl<'a> Reader<'a> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn take(&mut self, count: usize) -> Result<&'a [f64]> {
        self.0.split_off(..count).ok_or(Error::Garbled)
    }

    pub fn number(&mut self) -> Result<f64> {
        Ok(self.take(1)?[0])
    }

    pub fn count(&mut self) -> Result<usize> {
        Ok(self.number()? as usize)
    }

    pub fn flag(&mut self) -> Result<bool> {
        Ok(self.number()? != 0.0)
    }

    pub fn bits(&mut self) -> Result<u64> {
        Ok((self.number()? as u64) << 32 | self.number()? as u64)
    }

    pub fn all(&mut self) -> Result<&'a [f64]> {
        let count = self.count()?;
        self.take(count)
    }

    pub fn positions(&mut self) -> Result<Vec<u32>> {
        let count = self.count()?;
        Ok(cast_slice(self.take(count.div_ceil(2))?)[..count].to_vec())
    }

    /// A count, and that many items.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.count()?).map(|_| item(self)).collect()
    }
}
