//! The range that a picture shows.

/// The share of the data's range that is left free at each end.
const PADDING: f64 = 0.06;

/// The ends of an axis that shows all the finite `values`. They are finite, and differ.
pub fn axis_range(values: &[f64]) -> [f64; 2] {
    // Quarters of the largest number leave room for the padding and for the range's length.
    let finite = values.iter().filter(|value| value.is_finite());
    let finite = finite.map(|value| value.clamp(f64::MIN / 4.0, f64::MAX / 4.0));
    let low = finite.clone().reduce(f64::min).unwrap_or(0.0);
    let high = finite.reduce(f64::max).unwrap_or(0.0);
    let size = low.abs().max(high.abs());
    let padding = match high - low {
        range if range > (1e-13 * size).max(1e-290) => PADDING * range,
        _ => (PADDING * size).max(0.5),
    };
    [low - padding, high + padding]
}
