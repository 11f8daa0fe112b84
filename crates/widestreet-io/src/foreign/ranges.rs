//! The range file of `svm-scale`.

use std::collections::BTreeMap;

use super::General;
use super::error::{Error, Result};
use super::header::{decode, numbered_lines, parse_value, parse_values, push, split_word};

/// The values from `low` to `high`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

/// Maps each listed feature, and perhaps the target, from one interval to another.
#[derive(Clone, Debug, PartialEq)]
pub struct Ranges {
    /// The target's own interval and its new one.
    pub target: Option<(Interval, Interval)>,
    /// The new interval of all features.
    pub scaled: Interval,
    /// The own interval of each index. Other features become 0.
    pub features: BTreeMap<usize, Interval>,
}

impl Interval {
    /// The place in `scaled` that `value` has in this interval. The ends map exactly.
    pub fn map(self, value: f64, scaled: Self) -> f64 {
        match value {
            _ if value == self.low => scaled.low,
            _ if value == self.high => scaled.high,
            _ => {
                scaled.low
                    + (scaled.high - scaled.low) * (value - self.low) / (self.high - self.low)
            }
        }
    }

    fn parse((line, text): (usize, &str)) -> Result<Self> {
        match parse_values::<f64>(text, 2, line)?[..] {
            [low, high] if low.is_finite() && high.is_finite() => Ok(Self { low, high }),
            _ => Err(Error::at(line, "the ends of a range must be finite")),
        }
    }

    fn push_to(self, text: &mut String) {
        push(text, format_args!("{} {}\n", General(self.low, 17), General(self.high, 17)));
    }
}

impl Ranges {
    /// Reads a range file.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let text = decode(bytes);
        let mut lines = numbered_lines(&text, 1).peekable();
        let mut target = None;
        if lines.next_if(|(_, line)| line.trim() == "y").is_some() {
            let mut next = || Interval::parse(lines.next().ok_or(Error::Missing("target range"))?);
            let scaled = next()?;
            target = Some((next()?, scaled));
        }
        lines.next_if(|(_, line)| line.trim() == "x").ok_or(Error::Missing("x"))?;
        let scaled = Interval::parse(lines.next().ok_or(Error::Missing("feature range"))?)?;
        let features = lines.map(|(line, text)| {
            let (index, ends) = split_word(text);
            Ok((parse_value(index, line)?, Interval::parse((line, ends))?))
        });
        // A number that is cut short would pass for a whole one.
        if !text.trim_end_matches([' ', '\t']).ends_with('\n') {
            return Err(Error::Unfinished);
        }
        Ok(Self { target, scaled, features: features.collect::<Result<_>>()? })
    }

    /// The content of the range file.
    pub fn to_text(&self) -> String {
        let mut text = String::new();
        if let Some((own, scaled)) = self.target {
            text.push_str("y\n");
            [scaled, own].iter().for_each(|interval| interval.push_to(&mut text));
        }
        text.push_str("x\n");
        self.scaled.push_to(&mut text);
        for (index, interval) in &self.features {
            push(&mut text, format_args!("{index} "));
            interval.push_to(&mut text);
        }
        text
    }
}
