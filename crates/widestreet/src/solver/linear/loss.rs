//! The losses, each as loss(r) = max a·r − loss*(a) over the duals a of one row.
//!
//! The methods take consecutive rows, with [`width`](Loss::width) residuals and duals for each.

use crate::data::add_scaled;

#[derive(Clone, Copy)]
pub(crate) enum Loss {
    /// One function.
    Band(Band),
    /// Crammer and Singer's, with a function for each of this many classes. A row's target is its
    /// class, whose function aims at 1 while the others aim at 0. Its duals sum to zero, and are
    /// at most those aims.
    Classes(usize),
}

/// The part of a residual beyond ±ε, or its square.
#[derive(Clone, Copy)]
pub(crate) struct Band {
    pub epsilon: f64,
    pub squared: bool,
    /// Whether only a residual with its target's sign counts, as in classification.
    pub one_sided: bool,
}

/// `value` within the bounds, by instructions that vectorise.
#[inline(always)]
fn clip(value: f64, lower: f64, upper: f64) -> f64 {
    let value = if value > lower { value } else { lower };
    if value < upper { value } else { upper }
}

impl Band {
    pub const fn hinge(squared: bool) -> Self {
        Self { epsilon: 0.0, squared, one_sided: true }
    }

    /// The intercept at which targets from `least` to `most` all lie in a two-sided band, if any.
    pub fn costless_level(self, least: f64, most: f64, has_free_intercept: bool) -> Option<f64> {
        let middle = if has_free_intercept { least.midpoint(most) } else { 0.0 };
        ((most - middle).max(middle - least) <= self.epsilon).then_some(middle)
    }

    /// The largest size of a dual.
    #[inline(always)]
    fn cap(self) -> f64 {
        if self.squared { f64::INFINITY } else { 1.0 }
    }

    /// The part of `value` beyond ±`width` that counts, up to `cap`.
    #[inline(always)]
    fn excess(self, target: f64, value: f64, width: f64, cap: f64) -> f64 {
        let wrong_side = if self.one_sided { 0.0 } else { cap };
        let (down, up) = if target > 0.0 { (wrong_side, cap) } else { (cap, wrong_side) };
        clip(value - clip(value, -width, width), -down, up)
    }

    /// What the dual objective gains as `dual` rises, and loses as it falls: −∞ and ∞ at a bound.
    #[inline(always)]
    pub fn rates(self, target: f64, residual: f64, dual: f64) -> (f64, f64) {
        let rate = if self.squared { residual - dual / 2.0 } else { residual };
        let is_blocked = |sign: f64| {
            sign * dual >= if self.one_sided && sign * target < 0.0 { 0.0 } else { self.cap() }
        };
        let rise = if dual < 0.0 { rate + self.epsilon } else { rate - self.epsilon };
        let fall = if dual > 0.0 { rate - self.epsilon } else { rate + self.epsilon };
        (
            if is_blocked(1.0) { f64::NEG_INFINITY } else { rise },
            if is_blocked(-1.0) { f64::INFINITY } else { fall },
        )
    }
}

impl Loss {
    /// The number of functions.
    #[inline(always)]
    pub fn width(self) -> usize {
        if let Self::Classes(k) = self { k } else { 1 }
    }

    #[inline(always)]
    pub fn is_smooth(self) -> bool {
        matches!(self, Self::Band(Band { squared: true, .. }))
    }

    /// What `function` aims at in a row with this target.
    #[inline(always)]
    pub fn aim(self, target: f64, function: usize) -> f64 {
        if let Self::Band(_) = self { target } else { f64::from(target as usize == function) }
    }

    /// Turns the functions' `values` at consecutive rows into residuals.
    pub fn subtract_from_aims(self, targets: &[f64], values: &mut [f64]) {
        match self {
            Self::Band(_) => values.iter_mut().zip(targets).for_each(|(v, y)| *v = y - *v),
            Self::Classes(k) => {
                values.iter_mut().for_each(|value| *value = -*value);
                values.chunks_exact_mut(k).zip(targets).for_each(|(v, &y)| v[y as usize] += 1.0);
            }
        }
    }

    /// Takes from a point what all classes' weights have in common. The loss doesn't see it, so the
    /// optimum has none, and along it a Newton step would be all rounding.
    pub fn centre(self, point: &mut [f64]) {
        let Self::Classes(k) = self else { return };
        let mut mean = vec![0.0; point.len() / k];
        point.chunks_exact(mean.len()).for_each(|w| add_scaled(&mut mean, 1.0 / k as f64, w));
        point.chunks_exact_mut(mean.len()).for_each(|w| add_scaled(w, -1.0, &mean));
    }

    /// The derivative of a free dual by its residual in [`respond`](Self::respond).
    #[inline(always)]
    pub fn gain(self, sigma: f64) -> f64 {
        if self.is_smooth() { 2.0 / (1.0 + 2.0 / sigma) } else { sigma }
    }

    /// The duals that maximise a·r − loss*(a) − ‖a − anchor‖²/(2σ). A smooth loss allows σ = ∞.
    #[inline(always)]
    pub fn respond(
        self,
        sigma: f64,
        targets: &[f64],
        anchors: &[f64],
        residuals: &[f64],
        duals: &mut [f64],
    ) {
        let gain = self.gain(sigma);
        let keep = if self.is_smooth() { 1.0 - gain / 2.0 } else { 1.0 };
        let wishes = anchors.iter().zip(residuals).map(|(anchor, r)| keep * anchor + gain * r);
        match self {
            Self::Band(band) => {
                for ((dual, wish), &target) in duals.iter_mut().zip(wishes).zip(targets) {
                    *dual = band.excess(target, wish, gain * band.epsilon, band.cap());
                }
            }
            Self::Classes(k) => {
                duals.iter_mut().zip(wishes).for_each(|(dual, wish)| *dual = wish);
                for (duals, &class) in duals.chunks_exact_mut(k).zip(targets) {
                    project(duals, class as usize);
                }
            }
        }
    }

    /// Each row's loss, and its *slack*: how far its duals are from attaining that loss.
    #[inline(always)]
    pub fn assess(
        self,
        targets: &[f64],
        residuals: &[f64],
        duals: &[f64],
        losses: &mut [f64],
        slacks: &mut [f64],
    ) {
        let rows = targets.iter().zip(losses.iter_mut().zip(slacks));
        match self {
            Self::Band(band) => {
                for ((&target, (loss, slack)), (&r, &a)) in rows.zip(residuals.iter().zip(duals)) {
                    let excess = band.excess(target, r, band.epsilon, f64::INFINITY);
                    *loss = if band.squared { excess * excess } else { excess.abs() };
                    let curve = if band.squared { a * a / 4.0 } else { 0.0 };
                    *slack = *loss + band.epsilon * a.abs() + curve - a * r;
                }
            }
            Self::Classes(k) => {
                let values = residuals.chunks_exact(k).zip(duals.chunks_exact(k));
                for ((&class, (loss, slack)), (r, a)) in rows.zip(values) {
                    let own = r[class as usize];
                    *loss = own - r.iter().copied().fold(own, f64::min);
                    *slack = *loss - r.iter().zip(a).map(|(r, a)| a * (r - own)).sum::<f64>();
                }
            }
        }
    }

    /// Whether a function's dual is off its bounds, and so follows its residual.
    #[inline(always)]
    pub fn is_free(self, target: f64, function: usize, dual: f64) -> bool {
        match self {
            Self::Band(band) => {
                let rests_at_zero = band.one_sided | (band.epsilon > 0.0);
                (dual.abs() < band.cap()) & ((dual != 0.0) | !rests_at_zero)
            }
            Self::Classes(_) => dual < self.aim(target, function),
        }
    }

    /// How far one row's residuals are from suiting its duals. It is negative by as much as they
    /// may change before the duals leave their bounds.
    #[inline(always)]
    pub fn violation(self, target: f64, residuals: &[f64], duals: &[f64]) -> f64 {
        if let Self::Band(band) = self {
            let (rise, fall) = band.rates(target, residuals[0], duals[0]);
            return rise.max(-fall);
        }
        let all = 0..residuals.len();
        let can_rise = all.clone().filter(|&j| self.is_free(target, j, duals[j]));
        let best = can_rise.max_by(|&i, &j| residuals[i].total_cmp(&residuals[j])).unwrap_or(0);
        let others = all.filter(|&j| j != best).map(|j| residuals[j]);
        residuals[best] - others.fold(f64::INFINITY, f64::min)
    }
}

/// Moves `duals` to the nearest point that sums to zero, with at most 1 for `class` and at most 0
/// for the others: all drop by one shift, but for those that then stay at their bounds.
fn project(duals: &mut [f64], class: usize) {
    let bound = |j: usize| f64::from(j == class);
    let lower = |least: f64, (j, dual): (usize, &f64)| clip(dual - bound(j), f64::MIN, least);
    let least = duals.iter().enumerate().fold(f64::MAX, lower);
    // No dual ends more than 1 below its bound. Starting just above that settles most of them.
    let (mut shift, mut n_free) = (least + 1.0 + 1e-9 * (1.0 + least.abs()), duals.len() + 1);
    loop {
        let (mut sum, mut count) = (0.0, 0);
        for (j, &dual) in duals.iter().enumerate() {
            let is_free = dual - shift < bound(j);
            sum += if is_free { dual } else { bound(j) };
            count += usize::from(is_free);
        }
        if count >= n_free || count == 0 {
            break;
        }
        (shift, n_free) = (sum / count as f64, count);
        if count == 1 {
            break;
        }
    }
    if n_free > 1 {
        return (0..).zip(duals).for_each(|(j, dual)| *dual = bound(j).min(*dual - shift));
    }
    // A corner is set exactly, whatever the size of the wishes.
    let free = (0..duals.len()).find(|&j| duals[j] - bound(j) <= least);
    (0..).zip(duals).for_each(|(j, dual)| *dual = bound(j) - f64::from(Some(j) == free));
}
