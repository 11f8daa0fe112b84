//! How far a sum of kernel values in `f32` may be off: a row's `scale` times the sum's `reach`.

use rustc_hash::FxHashMap;

use super::Sums;
use super::formula::{Extent, Finish, Metric};
use super::panels::Panels;
use super::space::Space;
use crate::runtime::simd::{self, Real};

/// Independent errors are bounded at this many times their root sum of squares.
const SAFETY: f64 = 4.0;
/// Kernel values that differ by less than about this may all round the same way.
const MIN_SPREAD: f64 = 1e-2;

/// The error that one term brings, per unit of its reach: that of its kernel value, and that of
/// adding it to a partial sum which may hold a whole lane's terms of the same sign.
pub(super) fn scale(space: &Space, extent: Extent) -> f64 {
    let terms_per_lane = Panels::<f32>::capacity(space) / simd::lanes::<f32>(space.level);
    let summing = f32::ROUNDOFF * (terms_per_lane as f64 / 2.0 + 8.0);
    let rounding = space.rounding::<f32>(extent);
    rounding.as_target + summing * rounding.as_source
}

/// The reach of each of `sums`, whose support vectors have these `extents`.
pub(super) fn reach(sums: &Sums, space: &Space, extents: &[Extent]) -> Vec<f64> {
    // Copies of a vector err alike.
    let mut copies = FxHashMap::<u64, f64>::default();
    extents.iter().for_each(|extent| *copies.entry(extent.size.to_bits()).or_default() += 1.0);
    let describe = |&extent: &Extent| {
        (space.rounding::<f32>(extent).as_source, copies[&extent.size.to_bits()])
    };
    let sources: Vec<(f64, f64)> = extents.iter().map(describe).collect();

    let mut totals = vec![[0.0; 3]; sums.n_outputs];
    for term in sums.terms.list() {
        let [signed, sizes, squares] = &mut totals[term.output];
        for (weight, (source, copies)) in term.weights.iter().zip(&sources[term.start..]) {
            *signed += weight * source;
            *sizes += weight.abs() * source;
            *squares += copies * (weight * source).powi(2);
        }
    }
    let independent = values_vary(space, extents);
    // The row's own error scales all terms together, which the signed sum stands for.
    let reach = |[signed, sizes, squares]: [f64; 3]| {
        if independent { sizes.min(signed.abs() + SAFETY * squares.sqrt()) } else { sizes }
    };
    totals.into_iter().map(reach).collect()
}

/// Whether most support vectors are known to lie far enough apart to round independently.
fn values_vary(space: &Space, extents: &[Extent]) -> bool {
    let (Finish::Exp { rate }, Metric::ExpandedSquare) =
        (space.formula.finish, space.formula.metric)
    else {
        return false;
    };
    let far_out = extents.iter().filter(|extent| rate * extent.size >= MIN_SPREAD);
    10 * far_out.count() >= 9 * extents.len()
}
