//! A kernel formula fitted to the data that it will be evaluated on.

use fearless_simd::Level;

use super::layout::ColumnLayout;
use super::tuning::{LISTED_COST, LISTING_COST, OUTER_COST, TAIL_UPDATE_COST, TYPICAL_BATCH};
use crate::kernel::function::{Formula, Summand};
use crate::runtime::simd::Real;

/// All that is needed to turn rows into points and points into kernel values.
pub(in crate::kernel) struct Cpu {
    pub(super) formula: Formula,
    pub(super) layout: ColumnLayout,
    /// Subtracted from heads where that changes no kernel value, to keep the numbers small.
    centre: Vec<f64>,
    origin: Vec<f64>,
    /// The head features that aren't zero in all the points of a tile, on average, if the others
    /// add nothing to the sums.
    pub(super) features_in_use: Option<f64>,
    pub(super) level: Level,
}

impl Cpu {
    pub(super) fn new(
        formula: Formula,
        layout: ColumnLayout,
        centre: Vec<f64>,
        level: Level,
    ) -> Self {
        let origin = vec![0.0; layout.width];
        Self { formula, layout, centre, origin, features_in_use: None, level }
    }

    /// What is subtracted from heads in precision `T`. Differences in `f64` are best taken from
    /// the data itself.
    pub(super) fn centre<T: Real>(&self) -> &[f64] {
        if T::IS_F32 || self.formula.summand == Summand::ExpandedSquare {
            &self.centre
        } else {
            &self.origin
        }
    }

    /// The multiply-adds that one kernel value is worth.
    pub(super) fn value_cost(&self) -> f64 {
        let heads = self.listed_cost(TYPICAL_BATCH).min(self.layout.width as f64);
        heads + TAIL_UPDATE_COST * self.layout.tail_overlap + OUTER_COST
    }

    /// Whether a tile that meets this many points gains by leaving out the features that are zero.
    pub(super) fn skips_zeros(&self, lanes: usize) -> bool {
        self.listed_cost(lanes) < self.layout.width as f64
    }

    fn listed_cost(&self, lanes: usize) -> f64 {
        let listing = LISTING_COST * self.layout.width as f64 / lanes as f64;
        self.features_in_use.map_or(f64::INFINITY, |count| LISTED_COST * count + listing)
    }
}
