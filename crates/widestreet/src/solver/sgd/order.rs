//! The order in which an epoch takes the rows.

/// Items that are permuted once more for each epoch.
///
/// The permutation is a Fisher-Yates shuffle on Marsaglia's 32-bit xorshift. scikit-learn visits
/// rows in the same order, so that one seed gives both libraries the same model.
pub(super) struct EpochOrder<T> {
    permutation: Option<Vec<u32>>,
    items: Vec<T>,
    spare: Vec<T>,
}

impl<T: Copy> EpochOrder<T> {
    /// Without a seed, the items stay in order.
    pub fn new(items: Vec<T>, seed: Option<u32>) -> Self {
        let n = items.len();
        let permutation = seed.map(|seed| {
            let (mut permutation, mut state) = (Vec::from_iter(0..n as u32), seed.max(1));
            for first in 0..n {
                state ^= state << 13;
                state ^= state >> 17;
                state ^= state << 5;
                let offset = (state & (u32::MAX >> 1)) % (n - first) as u32;
                permutation.swap(first, first + offset as usize);
            }
            permutation
        });
        Self { permutation, items, spare: Vec::new() }
    }

    pub fn next_epoch(&mut self) -> &[T] {
        if let Some(permutation) = &self.permutation {
            self.spare.clear();
            self.spare.extend(permutation.iter().map(|&from| self.items[from as usize]));
            std::mem::swap(&mut self.items, &mut self.spare);
        }
        &self.items
    }
}
