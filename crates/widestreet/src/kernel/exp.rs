//! The exponential and the hyperbolic tangent on vectors.

use std::f64::consts::LOG2_E;

use fearless_simd::prelude::*;

use crate::runtime::simd::{Real, Vector};

/// Computes exp(rate·x) for x ≤ 0, within a few roundings. Positive x, which only rounding
/// produces, counts as 0.
#[derive(Clone, Copy)]
pub(super) struct Decay<T> {
    /// The rate for powers of two.
    rate: T,
    lowest: T,
}

impl<T: Real> Decay<T> {
    pub fn new(rate: f64) -> Self {
        let rate = rate * LOG2_E;
        let lowest = (T::MIN_EXPONENT / rate).max(-T::HUGE.to_f64());
        Self { rate: T::from_f64(rate), lowest: T::from_f64(lowest) }
    }

    #[inline(always)]
    pub fn at<S: Simd>(self, simd: S, x: Vector<T, S>) -> Vector<T, S> {
        let x = x.max(self.lowest).min(T::from(0u8));
        // Adding this rounds to a whole number, and leaves that in the lowest bits.
        let rounder =
            Vector::<T, S>::splat(simd, T::from_f64((3u64 << (T::MANTISSA_BITS - 1)) as f64));
        let whole = x.mul_add(self.rate, rounder);
        let fraction = x.mul_add(self.rate, rounder - whole);

        let mut series = Vector::<T, S>::splat(simd, T::from_f64(T::EXP2_SERIES[0]));
        for &coefficient in &T::EXP2_SERIES[1..] {
            series = series.mul_add(fraction, T::from_f64(coefficient));
        }
        let power = series.mul_add(fraction, T::from(1u8));
        Vector::<T, S>::from_bits(power.to_bits() + (whole.to_bits() << T::MANTISSA_BITS))
    }
}

/// tanh(x), with an absolute error of a few roundings.
#[inline(always)]
pub(super) fn tanh<T: Real, S: Simd>(simd: S, x: Vector<T, S>) -> Vector<T, S> {
    let decayed = Decay::<T>::new(2.0).at(simd, -x.abs());
    let one = Vector::<T, S>::splat(simd, T::from(1u8));
    ((one - decayed) / (one + decayed)).copysign(x)
}
