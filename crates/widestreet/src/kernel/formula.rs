//! Every built-in kernel as a function of a sum over features: K(x, z) = finish(Σ term(xᵢ, zᵢ)).

use fearless_simd::{Level, dispatch, prelude::*};

use super::exp::{Decay, tanh};
use super::{Kernel, Rounding};
use crate::runtime::simd::{Real, Vector};

/// What one feature adds to the sum.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Metric {
    /// xz
    Product,
    /// −(x − z)²/2 as xz − x²/2 − z²/2: one multiply-add, but it cancels far from the centre.
    ExpandedSquare,
    /// −(x − z)²/2
    Square,
    /// −|x − z|
    Absolute,
    /// −(x − z)²/(x + z)
    ChiSquared,
}

impl Metric {
    /// The term of a feature that is `x` in one row and zero in the other.
    #[inline(always)]
    pub fn alone(self, x: f64) -> f64 {
        match self {
            Self::Product => 0.0,
            Self::ExpandedSquare | Self::Square => -0.5 * x * x,
            Self::Absolute | Self::ChiSquared => -x.abs(),
        }
    }

    /// What the term of `x` and `z` has beyond each of them [`alone`](Self::alone).
    #[inline(always)]
    pub fn overlap<T: Real>(self, x: T, z: T) -> T {
        match self {
            Self::Product | Self::ExpandedSquare | Self::Square => x * z,
            Self::Absolute => {
                let (x, z) = (x.to_f64(), z.to_f64());
                T::from_f64(x.abs() + z.abs() - (x - z).abs())
            }
            Self::ChiSquared => T::from(4u8) * (x * z) / (x + z + tiny::<T>()),
        }
    }

    /// Adds the terms of `x` and each lane of `z` to `sum`. An expanded square adds only the
    /// overlap.
    #[inline(always)]
    pub fn add<T: Real, S: Simd>(self, sum: Vector<T, S>, x: T, z: Vector<T, S>) -> Vector<T, S> {
        match self {
            Self::Product | Self::ExpandedSquare => z.mul_add(x, sum),
            Self::Square => ((z - x) * T::from_f64(-0.5)).mul_add(z - x, sum),
            Self::Absolute => sum - (z - x).abs(),
            Self::ChiSquared => sum - (z - x) * (z - x) / (z + x + tiny::<T>()),
        }
    }

    /// Whether the sum stays the same when both rows move by the same amount.
    pub fn ignores_shifts(self) -> bool {
        matches!(self, Self::ExpandedSquare | Self::Square | Self::Absolute)
    }
}

/// Turns 0/0 into 0 when added to the denominator.
#[inline(always)]
fn tiny<T: Real>() -> T {
    T::from(1u8) / T::HUGE
}

/// The function of the sum s.
#[derive(Clone, Copy, Debug)]
pub(super) enum Finish {
    /// s
    Identity,
    /// (γs + coef0)^degree
    Power { gamma: f64, coef0: f64, degree: u32 },
    /// tanh(γs + coef0)
    Tanh { gamma: f64, coef0: f64 },
    /// exp(rate·s)
    Exp { rate: f64 },
}

impl Finish {
    /// Turns sums into kernel values, in place. Their number is a multiple of the lanes.
    #[inline(always)]
    pub fn apply<T: Real, S: Simd>(self, simd: S, values: &mut [T]) {
        let vectors = values.chunks_exact_mut(Vector::<T, S>::LEN);
        match self {
            Self::Identity => {}
            Self::Power { gamma, coef0, degree } => {
                for vector in vectors {
                    let sum = Vector::<T, S>::from_slice(simd, vector);
                    let base = sum.mul_add(T::from_f64(gamma), T::from_f64(coef0));
                    power::<T, S>(simd, base, degree).store_slice(vector);
                }
            }
            Self::Tanh { gamma, coef0 } => {
                for vector in vectors {
                    let sum = Vector::<T, S>::from_slice(simd, vector);
                    tanh::<T, S>(simd, sum.mul_add(T::from_f64(gamma), T::from_f64(coef0)))
                        .store_slice(vector);
                }
            }
            Self::Exp { rate } => {
                let decay = Decay::<T>::new(rate);
                let rest = decay.apply::<S, 4>(simd, values);
                decay.apply::<S, 1>(simd, rest);
            }
        }
    }
}

#[inline(always)]
fn power<T: Real, S: Simd>(simd: S, base: Vector<T, S>, degree: u32) -> Vector<T, S> {
    let Some(top_bit) = degree.checked_ilog2() else {
        return Vector::<T, S>::splat(simd, T::from(1u8));
    };
    let mut result = base;
    for bit in (0..top_bit).rev() {
        result *= result;
        if degree >> bit & 1 == 1 {
            result *= base;
        }
    }
    result
}

/// How far a point lies from the origin of its space, which decides its rounding errors.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Extent {
    /// ‖x‖²
    pub size: f64,
    /// The part of every sum that comes from this point alone.
    pub offset: f64,
}

impl Extent {
    /// One that is at least as far out as each of `extents`.
    pub fn widest(extents: &[Self]) -> Self {
        extents.iter().fold(Self::default(), |widest, extent| Self {
            size: widest.size.max(extent.size),
            offset: widest.offset.min(extent.offset),
        })
    }
}

/// A built-in kernel with its γ resolved.
#[derive(Clone, Copy, Debug)]
pub(super) struct Formula {
    pub metric: Metric,
    pub finish: Finish,
}

impl Formula {
    /// The formula of `kernel`, unless the caller supplies its values.
    pub fn new(kernel: &Kernel, gamma: f64) -> Option<Self> {
        let (metric, finish) = match *kernel {
            Kernel::Linear => (Metric::Product, Finish::Identity),
            Kernel::Polynomial { degree, coef0, .. } => {
                (Metric::Product, Finish::Power { gamma, coef0, degree })
            }
            Kernel::Sigmoid { coef0, .. } => (Metric::Product, Finish::Tanh { gamma, coef0 }),
            Kernel::Rbf { .. } => (Metric::ExpandedSquare, Finish::Exp { rate: 2.0 * gamma }),
            Kernel::Laplacian { .. } => (Metric::Absolute, Finish::Exp { rate: gamma }),
            Kernel::ChiSquared { .. } => (Metric::ChiSquared, Finish::Exp { rate: gamma }),
            Kernel::Precomputed | Kernel::Custom(_) => return None,
        };
        Some(Self { metric, finish })
    }

    /// The factor between the sum and the argument of the finishing function.
    pub fn rate(&self) -> f64 {
        match self.finish {
            Finish::Identity => 1.0,
            Finish::Power { gamma, .. } | Finish::Tanh { gamma, .. } => gamma,
            Finish::Exp { rate } => rate,
        }
    }

    /// K(x, x).
    pub fn diagonal(&self, extent: Extent) -> f64 {
        if self.metric != Metric::Product {
            return 1.0;
        }
        let mut values = [extent.size; 8];
        dispatch!(Level::baseline(), simd => self.finish.apply(simd, &mut values));
        values[0]
    }

    /// The rounding error of a point's kernel values in precision `T`, where a sum has about
    /// `terms` terms. Roundings are taken as independent, so they grow with the root of their
    /// number; the factors put the bound several standard deviations out.
    pub fn rounding<T: Real>(&self, extent: Extent, terms: f64) -> Rounding {
        let summing = 3.0 + 0.9 * terms.sqrt();
        let magnitude = |gamma: f64, coef0: f64| gamma * extent.size + coef0.abs();
        let (roundings, reach) = match self.finish {
            Finish::Identity => (3.0 + summing, extent.size.sqrt()),
            Finish::Power { gamma, coef0, degree } => (
                3.0 + summing * f64::from(degree),
                magnitude(gamma, coef0).powf(f64::from(degree) / 2.0),
            ),
            Finish::Tanh { gamma, coef0 } => {
                (3.0 + summing, (1.0 + magnitude(gamma, coef0)).sqrt())
            }
            // Only points about as far out as this one have a kernel value with it that matters.
            Finish::Exp { rate } => {
                let narrowed_features = match self.metric {
                    _ if !T::IS_NARROW => 0.0,
                    Metric::Square => (rate * extent.size).sqrt(),
                    Metric::Absolute | Metric::ChiSquared => rate * extent.size.sqrt(),
                    Metric::Product | Metric::ExpandedSquare => 0.0,
                };
                (5.0 + summing * (0.3 + rate * extent.offset.abs()) + 4.0 * narrowed_features, 1.0)
            }
        };
        Rounding { as_target: T::ROUNDOFF * roundings * reach, as_source: reach }
    }
}
