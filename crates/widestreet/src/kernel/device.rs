//! The back end in use. Training and prediction name it only through these types.

use super::backend::{Backend, Operand};
use crate::data::Features;
use crate::runtime::simd::Real;

pub(super) type Device = super::cpu::Cpu;
pub(super) type DevicePoints<T> = <Device as Backend>::Points<T>;
pub(super) type Packed<T> = <Device as Backend>::Packed<T>;
pub(super) type PackedWeights<T> = <Device as Backend>::Weights<T>;

/// Where the numbered points of a training sample come from.
#[derive(Clone, Copy)]
pub(super) enum PointSource<'a, T: Real> {
    Prepared(&'a DevicePoints<T>),
    /// The data, and each point's row in it.
    Raw(Features<'a>, &'a [usize]),
}

impl<T: Real> PointSource<'_, T> {
    pub fn select<'s>(&'s self, points: &'s [u32]) -> Operand<'s, DevicePoints<T>> {
        match self {
            Self::Prepared(prepared) => Operand::Prepared(prepared, points),
            Self::Raw(x, rows) => {
                Operand::Raw(x.reborrow(), points.iter().map(|&at| rows[at as usize]).collect())
            }
        }
    }
}
