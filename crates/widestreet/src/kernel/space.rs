//! A kernel formula fitted to the data that it will be evaluated on.

use fearless_simd::Level;

use super::Rounding;
use super::formula::{Extent, Formula, Metric};
use super::layout::Layout;
use super::points::Points;
use crate::runtime::Job;
use crate::runtime::simd::Real;
use crate::{Error, Features, Result};

/// With an exponent's parts larger than this, an expanded square would cost `f64` more than four
/// digits.
const MAX_EXPANDED_EXPONENT: f64 = 1e4;
/// `f32` is used only if it keeps this relative accuracy for every point…
const MAX_NARROW_ERROR: f64 = 0.02;
/// …and if the numbers that meet in its arithmetic lie within this factor of 1.
const MAX_NARROW_SCALE: f64 = 1e15;
/// The multiply-adds that finishing and using one kernel value is worth.
const FINISH_COST: f64 = 12.0;
/// A feature that is picked from a list is worth this many that are taken in turn.
const LISTED_COST: f64 = 1.3;
/// Making that list is worth this much for each feature of a point, whatever the point then meets.
const LISTING_COST: f64 = 12.0;
/// About as many points as are packed together.
const USUAL_LANES: usize = 256;

/// All that is needed to turn rows into points and points into kernel values.
pub(super) struct Space {
    pub formula: Formula,
    pub layout: Layout,
    /// Subtracted from heads where that changes no kernel value, to keep the numbers small.
    centre: Vec<f64>,
    origin: Vec<f64>,
    /// The head features that aren't zero in all the points of a tile, on average, if the others
    /// add nothing to the sums.
    features_in_use: Option<f64>,
    pub level: Level,
}

/// A space, and what it made of the rows that it was built from.
pub(super) struct Embedding<T> {
    pub space: Space,
    pub extents: Vec<Extent>,
    pub points: Points<T>,
}

impl<T: Real> Embedding<T> {
    pub fn new(
        formula: Formula,
        features: &Features,
        rows: &[usize],
        level: Level,
        job: &Job,
    ) -> Result<Self> {
        let expands = formula.metric == Metric::ExpandedSquare;
        let huge =
            if expands { (MAX_EXPANDED_EXPONENT / formula.rate()).sqrt() } else { f64::INFINITY };
        let layout = Layout::new(features, rows, huge, job)?;
        let origin = vec![0.0; layout.width];
        let centre = if formula.metric.ignores_shifts() {
            layout.centre(features, rows)
        } else {
            origin.clone()
        };
        let mut space = Space { formula, layout, centre, origin, features_in_use: None, level };

        let mut points = Points::<T>::in_parallel(&space, features, rows, job)?;
        if expands && points.extents.iter().any(|extent| extent.size > huge * huge) {
            space.formula.metric = Metric::Square;
            drop(points);
            points = Points::in_parallel(&space, features, rows, job)?;
        }
        let extents = std::mem::take(&mut points.extents);
        if matches!(space.formula.metric, Metric::Product | Metric::ExpandedSquare) {
            space.features_in_use = points.features_in_use();
        }
        Ok(Self { space, extents, points })
    }

    /// Refuses rows whose kernel values would overflow even `f64`.
    pub fn checked(self) -> Result<Self> {
        let widest = Extent::widest(&self.extents);
        let Rounding { as_target, as_source } = self.space.rounding::<f64>(widest);
        let finite = (widest.size + as_target + as_source * as_source).is_finite();
        if finite { Ok(self) } else { Err(Error::Overflow) }
    }
}

impl Space {
    /// What is subtracted from heads in precision `T`. Differences in `f64` are best taken from
    /// the data itself.
    pub fn centre<T: Real>(&self) -> &[f64] {
        if T::IS_NARROW || self.formula.metric == Metric::ExpandedSquare {
            &self.centre
        } else {
            &self.origin
        }
    }

    /// The multiply-adds that one kernel value is worth.
    pub fn cost(&self) -> f64 {
        let heads = self.listed_cost(USUAL_LANES).min(self.layout.width as f64);
        heads + self.layout.tail_cost() + FINISH_COST
    }

    /// Whether a tile that meets this many points gains by leaving out the features that are zero.
    pub fn skips_zeros(&self, lanes: usize) -> bool {
        self.listed_cost(lanes) < self.layout.width as f64
    }

    fn listed_cost(&self, lanes: usize) -> f64 {
        let listing = LISTING_COST * self.layout.width as f64 / lanes as f64;
        self.features_in_use.map_or(f64::INFINITY, |count| LISTED_COST * count + listing)
    }

    pub fn rounding<T: Real>(&self, extent: Extent) -> Rounding {
        self.formula.rounding::<T>(extent, self.layout.width as f64 + self.layout.tail_overlap)
    }

    /// Whether `f32` neither overflows nor underflows nor cancels on points of these extents.
    pub fn suits_f32(&self, extents: &[Extent]) -> bool {
        let widest = Extent::widest(extents);
        let Rounding { as_target, as_source } = self.rounding::<f32>(widest);
        [widest.size, self.formula.rate(), as_source * as_source].into_iter().all(is_moderate)
            && as_target < MAX_NARROW_ERROR * as_source
    }
}

/// Whether numbers of this scale are far from overflow and underflow in `f32`.
pub(super) fn is_moderate(scale: f64) -> bool {
    (1.0 / MAX_NARROW_SCALE..MAX_NARROW_SCALE).contains(&scale)
}
