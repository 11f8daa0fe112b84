//! The ends of a column's range.

/// The range of the values of one column that aren't zero.
#[derive(Clone, Copy)]
pub(super) struct Extremes {
    pub nonzeros: usize,
    pub min: f64,
    pub max: f64,
    weight: f64,
    weight_at_min: f64,
    weight_at_max: f64,
}

impl Default for Extremes {
    fn default() -> Self {
        let (min, max) = (f64::INFINITY, f64::NEG_INFINITY);
        Self { nonzeros: 0, min, max, weight: 0.0, weight_at_min: 0.0, weight_at_max: 0.0 }
    }
}

impl Extremes {
    #[inline]
    pub fn add(&mut self, value: f64, weight: f64) {
        if value < self.min {
            (self.min, self.weight_at_min) = (value, 0.0);
        }
        if value > self.max {
            (self.max, self.weight_at_max) = (value, 0.0);
        }
        self.nonzeros += 1;
        self.weight += weight;
        self.weight_at_min += if value == self.min { weight } else { 0.0 };
        self.weight_at_max += if value == self.max { weight } else { 0.0 };
    }

    /// The share of the `total` weight in which the column isn't at rest. It rests at 0 or at one
    /// end of its range, whichever is commonest: a pixel rests at the colour of the background.
    pub fn activity(&self, total: f64) -> f64 {
        let at_rest = (total - self.weight).max(self.weight_at_min).max(self.weight_at_max);
        (1.0 - at_rest / total).max(f64::EPSILON)
    }
}
