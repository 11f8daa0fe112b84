//! The exponential and the hyperbolic tangent on vectors.

use std::f64::consts::LOG2_E;

use fearless_simd::prelude::*;

use crate::runtime::simd::{Real, Vector, load};

/// Computes exp(−rate·|x|), within a few roundings. A kernel's x is positive only by rounding.
#[derive(Clone, Copy)]
pub(super) struct Decay<T> {
    /// The rate for powers of two, negated.
    rate: T,
}

impl<T: Real> Decay<T> {
    pub fn new(rate: f64) -> Self {
        Self { rate: T::from_f64(-(rate * LOG2_E).min(T::HUGE.to_f64())) }
    }

    /// Replaces whole groups of `N` vectors, and returns the rest.
    #[inline(always)]
    pub fn apply<S: Simd, const N: usize>(self, simd: S, values: &mut [T]) -> &mut [T] {
        let lanes = Vector::<T, S>::LEN;
        let mut groups = values.chunks_exact_mut(N * lanes);
        for group in &mut groups {
            let results = self.at(simd, load::<T, S, N>(simd, group));
            for n in 0..N {
                results[n].store_slice(&mut group[n * lanes..][..lanes]);
            }
        }
        groups.into_remainder()
    }

    /// One vector's steps each wait for the last, so `N` vectors take them side by side.
    #[inline(always)]
    pub fn at<S: Simd, const N: usize>(self, simd: S, x: [Vector<T, S>; N]) -> [Vector<T, S>; N] {
        // Adding this rounds to a whole number, and leaves that in the lowest bits.
        let rounder =
            Vector::<T, S>::splat(simd, T::from_f64((3u64 << (T::MANTISSA_BITS - 1)) as f64));
        let (mut whole, mut fraction) = (x, x);
        for n in 0..N {
            // The multipliers are the bottleneck, so the adders do what they can.
            let exponent = (x[n].abs() * self.rate).max(T::from_f64(T::MIN_EXPONENT));
            whole[n] = exponent + rounder;
            fraction[n] = exponent + (rounder - whole[n]);
        }
        let mut series = [Vector::<T, S>::splat(simd, T::from_f64(T::EXP2_SERIES[0])); N];
        for &coefficient in &T::EXP2_SERIES[1..] {
            for n in 0..N {
                series[n] = series[n].mul_add(fraction[n], T::from_f64(coefficient));
            }
        }
        for n in 0..N {
            let power = whole[n].to_bits() << T::MANTISSA_BITS;
            series[n] = Vector::<T, S>::from_bits(series[n].to_bits() + power);
        }
        series
    }
}

/// tanh(x), with an absolute error of a few roundings.
#[inline(always)]
pub(super) fn tanh<T: Real, S: Simd>(simd: S, x: Vector<T, S>) -> Vector<T, S> {
    let [decayed] = Decay::<T>::new(2.0).at(simd, [x]);
    let one = Vector::<T, S>::splat(simd, T::from(1u8));
    ((one - decayed) / (one + decayed)).copysign(x)
}
