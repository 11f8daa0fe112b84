//! Sequential minimal optimisation (SMO) on a block whose whole kernel matrix is in cache.
//!
//! A step takes the variable i that can rise with the largest gradient, and the partner j that
//! can fall and gains most: (gᵢ − gⱼ)² / a, with the curvature a = Kᵢᵢ + Kⱼⱼ − 2Kᵢⱼ (Fan, Chen and
//! Lin, 2005). It moves (gᵢ − gⱼ)/a from βⱼ to βᵢ, or as much as their bounds allow. Two groups
//! take turns. It stops when no group's gap exceeds the goal.

use fearless_simd::{dispatch, prelude::*};

use super::state::{State, gap};
use crate::Result;
use crate::kernel::KernelMatrix;
use crate::runtime::Buffer;
use crate::runtime::simd::{Real, Vector, padded_len};

/// A variable's number travels in the low bits of its score, so one `max` finds both.
const INDEX_BITS: u32 = 10;
pub(super) const MAX_BLOCK: usize = 1 << INDEX_BITS;
/// The arrays of an [`Smo`] that have an entry for each variable.
const ARRAYS: usize = 7;

/// Memory for blocks, which grows to the largest so far.
pub(super) struct Workspace<T> {
    kernel: Buffer<T>,
    arrays: Buffer<T>,
}

impl<T: Real> Workspace<T> {
    pub fn new() -> Result<Self> {
        Ok(Self { kernel: Buffer::zeroed(0)?, arrays: Buffer::zeroed(0)? })
    }

    /// Improves `block.beta`, where `block` holds the `variables` of `matrix`, until its gap is at
    /// most `goal` or for `max_steps`. Returns the steps taken. The gradient is left as it was.
    pub fn solve(
        &mut self,
        matrix: &dyn KernelMatrix<T>,
        variables: &[u32],
        block: &mut State,
        goal: f64,
        max_steps: u64,
    ) -> Result<u64> {
        let (len, stride) = (block.len(), padded_len::<T>(block.len()));
        assert!(len <= MAX_BLOCK);
        let extremes = block.extremes();
        let unit = gap(&extremes);
        if unit <= goal {
            return Ok(0);
        }
        // Blocks grow a little at a time, unless one is the whole problem.
        let room = if len == matrix.len() { stride } else { stride.next_multiple_of(64) };
        if self.arrays.len() < ARRAYS * stride {
            self.arrays = Buffer::zeroed(ARRAYS * room)?;
        }
        let kernel = match matrix.stored().filter(|_| len == matrix.len()) {
            Some(values) => values,
            None => {
                if self.kernel.len() < len * stride {
                    self.kernel = Buffer::zeroed(room * room)?;
                }
                let mut rows = Vec::with_capacity(len);
                for row in self.kernel.chunks_exact_mut(stride).take(len) {
                    row[len..].fill(T::default());
                    rows.push(&mut row[..len]);
                }
                matrix.block(variables, variables, &mut rows)?;
                &self.kernel[..]
            }
        };
        let mut arrays = self.arrays.chunks_exact_mut(stride);
        let mut array = |fill| {
            let array = arrays.next().expect("there is room for all");
            array.fill(fill);
            array
        };
        let mut smo = Smo {
            kernel,
            gradient: array(T::default()),
            diagonal: array(T::default()),
            numbers: array(T::default()),
            stuck_high: [array(T::HUGE), array(T::HUGE)],
            stuck_low: [array(T::HUGE), array(T::HUGE)],
            min_curvature: 1.0 / T::HUGE.to_f64().sqrt(),
            unit,
            block,
        };
        for (group, extremes) in smo.block.groups().zip(extremes.iter()) {
            group.for_each(|i| smo.admit(i, extremes.middle()));
        }
        Ok(dispatch!(smo.block.level, simd => smo.run(simd, goal / unit, max_steps)))
    }
}

struct Smo<'a, T> {
    block: &'a mut State,
    kernel: &'a [T],
    /// Centred, and in units of the first gap, so that `T` resolves any part of that.
    gradient: &'a mut [T],
    unit: f64,
    diagonal: &'a mut [T],
    /// Each variable's number, as a bit pattern.
    numbers: &'a mut [T],
    /// For each group: zero for its variables that can rise, and huge for all others.
    stuck_high: [&'a mut [T]; 2],
    /// The same for those that can fall.
    stuck_low: [&'a mut [T]; 2],
    /// Stands in for a curvature that is lost in rounding, or negative.
    min_curvature: f64,
}

impl<'a, T: Real> Smo<'a, T> {
    fn admit(&mut self, i: usize, centre: f64) {
        let limit = T::HUGE.to_f64().powf(0.25);
        self.gradient[i] =
            T::from_f64(((self.block.gradient[i] - centre) / self.unit).clamp(-limit, limit));
        self.diagonal[i] = self.row(i)[i];
        self.numbers[i] = T::from_low_bits(i as u32);
        self.note_bounds(i);
    }

    #[inline(always)]
    fn row(&self, i: usize) -> &'a [T] {
        &self.kernel[i * self.gradient.len()..][..self.gradient.len()]
    }

    #[inline(always)]
    fn note_bounds(&mut self, i: usize) {
        let group = usize::from(i >= self.block.split && self.block.split > 0);
        let stuck = |can_move| if can_move { T::default() } else { T::HUGE };
        self.stuck_high[group][i] = stuck(self.block.can_rise(i));
        self.stuck_low[group][i] = stuck(self.block.can_fall(i));
    }

    #[inline(always)]
    fn run<S: Simd>(&mut self, simd: S, goal: f64, max_steps: u64) -> u64 {
        let n_groups = self.block.groups().count();
        let (mut steps, mut group, mut finished_groups) = (0, 0, 0);
        let mut i = self.update_and_pick(simd, (0, 0, 0.0), group);
        while steps < max_steps && finished_groups < n_groups {
            let mut step = (0, 0, 0.0);
            match self.partner(simd, i, group) {
                (j, gap) if gap > goal && self.stuck_high[group][i] == T::default() => {
                    step = (i, j, self.transfer(i, j));
                    (steps, finished_groups) = (steps + 1, 0);
                }
                _ => finished_groups += 1,
            }
            group = (group + 1) & (n_groups - 1);
            i = self.update_and_pick(simd, step, group);
        }
        steps
    }

    /// Accounts for `amount` having moved from j to i, and returns the variable of `group` that
    /// can rise with the largest gradient.
    #[inline(always)]
    fn update_and_pick<S: Simd>(
        &mut self,
        simd: S,
        (i, j, amount): (usize, usize, f64),
        group: usize,
    ) -> usize {
        let lanes = Vector::<T, S>::LEN;
        let amount = T::from_f64(amount / self.unit);
        let rows = self.row(i).chunks_exact(lanes).zip(self.row(j).chunks_exact(lanes));
        let marks =
            self.stuck_high[group].chunks_exact(lanes).zip(self.numbers.chunks_exact(lanes));
        let mut best = Vector::<T, S>::splat(simd, -T::HUGE);
        for ((gradient, (row_i, row_j)), (stuck, numbers)) in
            self.gradient.chunks_exact_mut(lanes).zip(rows).zip(marks)
        {
            let change =
                Vector::<T, S>::from_slice(simd, row_j) - Vector::<T, S>::from_slice(simd, row_i);
            let updated = change.mul_add(amount, Vector::<T, S>::from_slice(simd, gradient));
            updated.store_slice(gradient);
            best = best.max(numbered::<T, S>(
                simd,
                updated - Vector::<T, S>::from_slice(simd, stuck),
                numbers,
            ));
        }
        self.number_of(best.reduce_max())
    }

    /// The best partner of i, and the gap of `group`.
    #[inline(always)]
    fn partner<S: Simd>(&self, simd: S, i: usize, group: usize) -> (usize, f64) {
        let lanes = Vector::<T, S>::LEN;
        let zero = Vector::<T, S>::splat(simd, T::default());
        let (top, min_curvature) = (zero + self.gradient[i], T::from_f64(self.min_curvature_at(i)));
        let kernel = self.row(i).chunks_exact(lanes).zip(self.diagonal.chunks_exact(lanes));
        let marks = self.stuck_low[group].chunks_exact(lanes).zip(self.numbers.chunks_exact(lanes));
        let (mut best, mut gap) = (zero, zero);
        for ((gradient, (row, diagonal)), (stuck, numbers)) in
            self.gradient.chunks_exact(lanes).zip(kernel).zip(marks)
        {
            let slope = (top
                - Vector::<T, S>::from_slice(simd, gradient)
                - Vector::<T, S>::from_slice(simd, stuck))
            .max(zero);
            let ends = Vector::<T, S>::from_slice(simd, diagonal) + self.diagonal[i];
            let curvature = Vector::<T, S>::from_slice(simd, row)
                .mul_add(T::from(-2i8), ends)
                .max(min_curvature);
            best = best.max(numbered::<T, S>(simd, slope * slope / curvature, numbers));
            gap = gap.max(slope);
        }
        (self.number_of(best.reduce_max()), gap.reduce_max().to_f64())
    }

    #[inline(always)]
    fn min_curvature_at(&self, i: usize) -> f64 {
        self.min_curvature + 4.0 * T::ROUNDOFF * self.diagonal[i].to_f64().abs()
    }

    /// Moves the best amount from βⱼ to βᵢ, and returns it.
    #[inline(always)]
    fn transfer(&mut self, i: usize, j: usize) -> f64 {
        let curvature =
            self.diagonal[i].to_f64() + self.diagonal[j].to_f64() - 2.0 * self.row(i)[j].to_f64();
        let slope = (self.gradient[i] - self.gradient[j]).to_f64() * self.unit;
        let best = slope / curvature.max(self.min_curvature_at(i));
        let State { beta, lower, upper, .. } = self.block;
        let (room_i, room_j) = (upper[i] - beta[i], beta[j] - lower[j]);
        let amount = best.max(0.0).min(room_i).min(room_j);
        // A variable that comes within rounding of its bound lands on it exactly.
        let reach = amount * (1.0 + 8.0 * f64::EPSILON);
        beta[i] = if room_i <= reach { upper[i] } else { beta[i] + amount };
        beta[j] = if room_j <= reach { lower[j] } else { beta[j] - amount };
        self.note_bounds(i);
        self.note_bounds(j);
        amount
    }

    #[inline(always)]
    fn number_of(&self, score: T) -> usize {
        (score.low_bits() as usize % MAX_BLOCK).min(self.block.len() - 1)
    }
}

#[inline(always)]
fn numbered<T: Real, S: Simd>(simd: S, scores: Vector<T, S>, numbers: &[T]) -> Vector<T, S> {
    let low_bits = Vector::<T, S>::splat(simd, T::from_low_bits(MAX_BLOCK as u32 - 1)).to_bits();
    Vector::<T, S>::from_bits(
        (scores.to_bits() & !low_bits) | Vector::<T, S>::from_slice(simd, numbers).to_bits(),
    )
}
