//! A parameter's value, and the set that it comes from.

use std::fmt;
use std::ops::Bound::{self, Excluded, Included};
use std::ops::{RangeBounds, RangeInclusive};

use crate::data::ClassWeight;
use crate::kernel::{Gamma, Kernel};

/// A parameter's value.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// Off, or no limit.
    None,
    /// Yes or no.
    Switch(bool),
    /// A whole number.
    Count(u64),
    /// A real number.
    Number(f64),
    /// One of [`Domain::names`].
    Name(&'static str),
    /// Factors on the classes' weights.
    ClassWeight(ClassWeight),
    /// A whole kernel, which may be a custom one.
    Kernel(Kernel),
}

/// The values that a parameter takes.
#[derive(Clone, Debug, PartialEq)]
pub enum Domain {
    /// [`Value::Switch`].
    Switch,
    /// A [`Value::Count`] in this range.
    Count(RangeInclusive<u64>),
    /// A [`Value::Number`] in this interval.
    Number(Interval),
    /// Such a number, or one of these names.
    NumberOrName(Interval, &'static [&'static str]),
    /// A [`Value::Number`] of seconds.
    Seconds,
    /// One of these names.
    Choice(Vec<&'static str>),
    /// [`Value::ClassWeight`].
    ClassWeight,
}

/// An interval of real numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// Its lower and upper end.
    pub ends: (Bound<f64>, Bound<f64>),
    /// How it ends the phrase "it must be".
    pub words: &'static str,
}

const INFINITY: f64 = f64::INFINITY;

impl Interval {
    pub(super) const FINITE: Self = Self::new(Excluded(-INFINITY), Excluded(INFINITY), "finite");
    pub(super) const POSITIVE: Self =
        Self::new(Excluded(0.0), Excluded(INFINITY), "positive and finite");
    pub(super) const POSITIVE_OR_INFINITE: Self =
        Self::new(Excluded(0.0), Included(INFINITY), "positive");
    pub(super) const NOT_NEGATIVE: Self =
        Self::new(Included(0.0), Excluded(INFINITY), "finite and not negative");
    pub(super) const SHARE: Self = Self::new(Included(0.0), Included(1.0), "from 0 to 1");
    pub(super) const POSITIVE_SHARE: Self =
        Self::new(Excluded(0.0), Included(1.0), "above 0 and at most 1");
    pub(super) const PROPER_SHARE: Self =
        Self::new(Excluded(0.0), Excluded(1.0), "above 0 and below 1");

    const fn new(low: Bound<f64>, high: Bound<f64>, words: &'static str) -> Self {
        Self { ends: (low, high), words }
    }
}

impl Value {
    /// The number, whole or not.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Number(number) => Some(number),
            Self::Count(count) => Some(count as f64),
            _ => None,
        }
    }

    /// The γ that it stands for.
    pub fn gamma(&self) -> Option<Gamma> {
        match self {
            Self::Name("scale") => Some(Gamma::Scale),
            Self::Name("auto") => Some(Gamma::Auto),
            _ => self.number().map(Gamma::Value),
        }
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<Gamma> for Value {
    fn from(gamma: Gamma) -> Self {
        match gamma {
            Gamma::Scale => Self::Name("scale"),
            Gamma::Auto => Self::Name("auto"),
            Gamma::Value(gamma) => Self::Number(gamma),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::None => formatter.write_str("none"),
            Self::Switch(is_on) => is_on.fmt(formatter),
            Self::Count(count) => count.fmt(formatter),
            // `Debug` has an exponent where that is shorter.
            Self::Number(number) => {
                formatter.write_str(format!("{number:?}").trim_end_matches(".0"))
            }
            Self::Name(name) => name.fmt(formatter),
            Self::ClassWeight(weights) => write!(formatter, "{weights:?}"),
            Self::Kernel(kernel) => kernel.name().fmt(formatter),
        }
    }
}

impl Domain {
    /// The names among its values.
    pub fn names(&self) -> &[&'static str] {
        match self {
            Self::Choice(names) => names,
            Self::NumberOrName(_, names) => names,
            _ => &[],
        }
    }

    /// The value that `text` spells, be it in range or not.
    pub fn parse(&self, text: &str) -> Option<Value> {
        let name = self.names().iter().find(|&&name| name == text);
        name.map(|name| Value::Name(name)).or_else(|| match self {
            Self::Count(_) => text.parse().ok().map(Value::Count),
            Self::Number(_) | Self::NumberOrName(..) => text.parse().ok().map(Value::Number),
            Self::Seconds => text.parse().ok().map(Value::Number).filter(|it| self.contains(it)),
            Self::Switch | Self::Choice(_) | Self::ClassWeight => None,
        })
    }

    /// Whether it has this `value`.
    pub fn contains(&self, value: &Value) -> bool {
        match (self, value) {
            (Self::Switch, Value::Switch(_)) | (Self::ClassWeight, Value::ClassWeight(_)) => true,
            (Self::Count(range), Value::Count(count)) => range.contains(count),
            (Self::Number(interval) | Self::NumberOrName(interval, _), Value::Number(number)) => {
                interval.ends.contains(number)
            }
            (Self::Seconds, Value::Number(seconds)) => *seconds >= 0.0,
            (_, Value::Name(name)) => self.names().contains(name),
            // The fit finds out what a custom kernel suits.
            (Self::Choice(names), Value::Kernel(_)) => names.contains(&Kernel::default().name()),
            _ => false,
        }
    }
}

/// Ends the phrase "it must be".
impl fmt::Display for Domain {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Switch => formatter.write_str("true or false"),
            Self::Count(range) => match range.clone().into_inner() {
                (low, u64::MAX) => write!(formatter, "a whole number from {low}"),
                (low, high) => write!(formatter, "a whole number from {low} to {high}"),
            },
            Self::Number(interval) => formatter.write_str(interval.words),
            Self::NumberOrName(interval, names) => {
                write!(formatter, "{} or a number that is {}", names.join(", "), interval.words)
            }
            Self::Seconds => formatter.write_str("a number of seconds"),
            Self::Choice(names) => write!(formatter, "one of {}", names.join(", ")),
            Self::ClassWeight => formatter.write_str("class weights"),
        }
    }
}
