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

    /// Each step depends on the one before, so `N` vectors are interleaved to hide the latency.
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

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;
    use crate::runtime::simd::levels;

    fn worst_exp_error<T: Real>(level: Level) -> f64 {
        let arguments = Vec::from_iter((0..16_016).map(|i| T::from_f64(f64::from(-i) / 997.0)));
        let mut values = arguments.clone();
        // With this rate the function is 2ˣ, so that no rounding of the argument is counted.
        let decay = Decay::<T>::new(std::f64::consts::LN_2);
        dispatch!(level, simd => {
            let rest = decay.apply::<_, 4>(simd, &mut values);
            decay.apply::<_, 1>(simd, rest);
        });
        let errors =
            arguments.iter().zip(values).map(|(x, y)| y.to_f64() / x.to_f64().exp2() - 1.0);
        errors.fold(0.0, |worst, error| error.abs().max(worst)) / T::ROUNDOFF
    }

    #[test]
    fn the_exponential_is_within_a_few_roundings() {
        for (name, level) in levels() {
            let errors = [worst_exp_error::<f32>(level), worst_exp_error::<f64>(level)];
            assert!(errors.iter().all(|&roundings| roundings <= 5.0), "{name}: {errors:?}");
        }
    }
}
