//! Axes: their ranges, and round numbers to mark on them.

/// The share of the data's range that is left free at each end.
const PADDING: f64 = 0.06;
const MOST_STEPS: f64 = 9.0;

#[derive(Clone)]
pub struct Axis {
    pub title: String,
    /// The values at the left or bottom end, and at the other.
    pub ends: [f64; 2],
    pub ticks: Vec<(f64, String)>,
    /// Whether the ticks are names, which are turned rather than left out when room is short.
    pub has_names: bool,
}

impl Axis {
    /// An axis that shows all the finite `values`.
    pub fn around(title: &str, values: &[f64]) -> Self {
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
        Self::between(title, [low - padding, high + padding])
    }

    pub fn between(title: &str, ends: [f64; 2]) -> Self {
        Self { title: title.to_owned(), ends, ticks: round_ticks(ends), has_names: false }
    }

    /// A unit of length for each name, around the name's number.
    pub fn of_names(title: &str, names: &[String]) -> Self {
        let ticks = names.iter().enumerate().map(|(number, name)| (number as f64, name.clone()));
        let ends = [-0.5, names.len() as f64 - 0.5];
        Self { title: title.to_owned(), ends, ticks: ticks.collect(), has_names: true }
    }

    pub fn reversed(self) -> Self {
        Self { ends: [self.ends[1], self.ends[0]], ..self }
    }

    /// How far along the axis a value is, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        (value - self.ends[0]) / (self.ends[1] - self.ends[0])
    }

    /// The inverse of [`share`](Self::share).
    pub fn value(&self, share: f64) -> f64 {
        self.ends[0] + share * (self.ends[1] - self.ends[0])
    }
}

/// The multiples of 1, 2 or 5 times a power of ten, with just the digits that tell them apart.
fn round_ticks([low, high]: [f64; 2]) -> Vec<(f64, String)> {
    let least_step = (high - low) / MOST_STEPS;
    let power = least_step.log10().floor() as i32;
    let steps = [(1.0, power), (2.0, power), (5.0, power), (1.0, power + 1)];
    let steps = steps.map(|(digit, power)| (digit * 10_f64.powi(power), power));
    let (step, power) = steps.into_iter().find(|&(step, _)| step >= least_step).unwrap_or(steps[3]);

    let top_power = low.abs().max(high.abs()).log10().floor() as i32;
    let label = |value: f64| match value {
        0.0 => "0".to_owned(),
        _ if (-4..8).contains(&top_power) => format!("{value:.*}", (-power).max(0) as usize),
        _ => format!("{value:.*e}", (top_power - power).max(0) as usize),
    };
    let values =
        ((low / step).ceil() as i64..=(high / step).floor() as i64).map(|n| n as f64 * step);
    values.map(|value| (value, label(value).replace('-', "−"))).collect()
}

/// A number to three significant digits, or to its whole part, without trailing zeros.
pub fn short(value: f64) -> String {
    let rounded: f64 = format!("{value:.2e}").parse().unwrap_or(value);
    let text = match rounded.abs() {
        0.0 => "0".to_owned(),
        f64::INFINITY => format!("{}∞", if value < 0.0 { "-" } else { "" }),
        1e-3..1e3 => rounded.to_string(),
        1e3..1e7 => format!("{value:.0}"),
        _ => format!("{rounded:e}"),
    };
    text.replace('-', "−")
}
