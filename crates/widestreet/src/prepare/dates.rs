//! A column of dates or times as the hour, the weekday, the season and the trend.

use std::f64::consts::TAU;
use std::sync::LazyLock;

use chrono::{Datelike, NaiveDate};

use super::columns::median;
use crate::data::{DateOrder, Moment, SECONDS_PER_DAY, TextColumn, TimeFault};
use crate::error::{Result, require};

/// What the features of a date tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DatePart {
    /// The time of day on the local clock.
    Hour,
    /// The day of the week.
    Weekday,
    /// The day of the year.
    Season,
    /// Time itself.
    Trend,
}

impl DatePart {
    /// `hour`, `weekday`, `season` or `trend`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Hour => "hour",
            Self::Weekday => "weekday",
            Self::Season => "season",
            Self::Trend => "trend",
        }
    }

    /// Its value, and the period after which that repeats. A time alone has only an hour.
    fn measure(self, moment: Moment, middle: f64) -> Option<(f64, f64)> {
        Some(match self {
            Self::Hour => (moment.seconds / 3600.0, 24.0),
            Self::Weekday => (f64::from(moment.date?.weekday().num_days_from_monday()), 7.0),
            Self::Season => (day_of_year(moment.date?), 365.0),
            Self::Trend => {
                moment.date?;
                ((moment.timestamp() - middle) / SECONDS_PER_DAY, f64::INFINITY)
            }
        })
    }
}

/// From 0 to 364. 29 February lies between its neighbours, so that a date has one number in all years.
fn day_of_year(date: NaiveDate) -> f64 {
    f64::from(date.ordinal0())
        - match (date.month(), date.day()) {
            (2, 29) => 0.5,
            (3.., _) if date.leap_year() => 1.0,
            _ => 0.0,
        }
}

/// How a feature shows its part.
#[derive(Clone, Copy)]
enum Form {
    Plain,
    Sine,
    Cosine,
    /// 1 at this value, and otherwise 0.
    Is(f64),
    /// 1 in this hour of such a day. With these, a linear model has any daily profile, and it alone
    /// carries a trend on.
    Slot {
        hour: u8,
        is_weekend: bool,
    },
}

/// Every feature, by the name that a model file has for it. Those of a part are adjacent.
static FEATURES: LazyLock<Vec<(String, DatePart, Form)>> = LazyLock::new(|| {
    let cycle = |part: DatePart| {
        let forms = [("", Form::Plain), ("_sine", Form::Sine), ("_cosine", Form::Cosine)];
        forms.map(|(suffix, form)| (format!("{}{suffix}", part.name()), part, form))
    };
    let mut features = Vec::from(cycle(DatePart::Hour));
    for (days, is_weekend) in [("workday", false), ("weekend", true)] {
        let slot =
            |hour| (format!("{days}_{hour}h"), DatePart::Hour, Form::Slot { hour, is_weekend });
        features.extend((0..24).map(slot));
    }
    features.push(("weekday".to_owned(), DatePart::Weekday, Form::Plain));
    let days = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
    let flag = |(day, name): (u8, &str)| (name.to_owned(), DatePart::Weekday, Form::Is(day.into()));
    features.extend((0..).zip(days).map(flag));
    features.extend(cycle(DatePart::Season));
    features.push(("trend".to_owned(), DatePart::Trend, Form::Plain));
    features
});

/// A slot with less weight than this many rows would only tell those apart.
const MIN_SLOT_ROWS: f64 = 5.0;

fn feature_value(feature: usize, moment: Moment, middle: f64) -> Option<f64> {
    // Otherwise sin 0 and sin π would differ, and scaling would make a feature of the difference.
    let rounded = |value: f64| (value * 1e12).round() / 1e12;
    let (_, part, form) = FEATURES[feature];
    let (value, period) = part.measure(moment, middle)?;
    Some(match form {
        Form::Plain => value,
        Form::Sine => rounded((TAU * value / period).sin()),
        Form::Cosine => rounded((TAU * value / period).cos()),
        Form::Is(day) => f64::from(value == day),
        Form::Slot { hour, is_weekend } => {
            let day = moment.date?.weekday().num_days_from_monday();
            f64::from(value as u8 == hour && (day >= 5) == is_weekend)
        }
    })
}

/// The features of a column of dates or times: those that varied in training.
#[derive(Clone, Debug, PartialEq)]
pub struct Calendar {
    order: Option<DateOrder>,
    middle: f64,
    /// Increasing positions in [`FEATURES`], each with its value for a missing cell.
    features: Vec<(usize, f64)>,
}

impl Calendar {
    /// Takes what the methods of the same names give, and refuses what no training could have.
    pub fn new(order: Option<DateOrder>, middle: f64, features: &[(String, f64)]) -> Result<Self> {
        let find = |(name, fill): &(String, f64)| {
            let feature = FEATURES.iter().position(|known| known.0 == *name)?;
            fill.is_finite().then_some((feature, *fill))
        };
        let found = Vec::from_iter(features.iter().map_while(find));
        let is_valid = found.len() == features.len() && found.is_sorted_by(|a, b| a.0 < b.0);
        require(is_valid && middle.is_finite(), "the features of a date column are invalid")?;
        Ok(Self { order, middle, features: found })
    }

    /// The order of day and month, unless training's dates read the same in both.
    pub fn order(&self) -> Option<DateOrder> {
        self.order
    }

    /// Where the trend is 0: the median of the training rows, in seconds since 1970.
    pub fn middle(&self) -> f64 {
        self.middle
    }

    /// The name of each feature, and what a missing cell counts as: its median in training.
    pub fn features(&self) -> impl ExactSizeIterator<Item = (&'static str, f64)> {
        self.features.iter().map(|&(feature, fill)| (FEATURES[feature].0.as_str(), fill))
    }

    /// The parts that it has, in order, each with its number of features.
    pub fn parts(&self) -> impl Iterator<Item = (DatePart, usize)> {
        let runs = self.features.chunk_by(|a, b| FEATURES[a.0].1 == FEATURES[b.0].1);
        runs.map(|run| (FEATURES[run[0].0].1, run.len()))
    }

    /// Learns from the values of `cells` that have one of these `weights`. The order of day and
    /// month is how the column is written, so any cell may show it.
    pub(super) fn learn(
        cells: &TextColumn,
        weights: &[f64],
        order: Option<DateOrder>,
    ) -> Result<Self, TimeFault> {
        let (moments, order) = Moment::parse_column(cells, order)?;
        if let Some(code) = moments.iter().position(|moment| moment.date.is_none())
            && moments.iter().any(|moment| moment.date.is_some())
        {
            return Err(TimeFault::NotADate(code));
        }
        let seen = moments.iter().zip(weights).filter(|&(_, &weight)| weight > 0.0);
        let weighted = |measure: &dyn Fn(Moment) -> Option<f64>| {
            Vec::from_iter(seen.clone().filter_map(|(&it, &weight)| Some((measure(it)?, weight))))
        };
        let middle = median(weighted(&|moment| Some(moment.timestamp()))).unwrap_or(0.0);
        let hours = weighted(&|moment| Some((moment.seconds / 3600.0).floor()));
        let has_hours = hours.iter().any(|hour| hour.0 != hours[0].0);
        let features = (0..FEATURES.len()).filter_map(|feature| {
            let values = weighted(&|moment| feature_value(feature, moment, middle));
            let varies = values.iter().any(|value| value.0 != values[0].0);
            let is_rare_slot = matches!(FEATURES[feature].2, Form::Slot { .. })
                && (!has_hours || values.iter().map(|it| it.0 * it.1).sum::<f64>() < MIN_SLOT_ROWS);
            Some((feature, (varies && !is_rare_slot).then(|| median(values))??))
        });
        Ok(Self { order, middle, features: features.collect() })
    }

    /// The features of each value of `cells`, one after the other, and then those of a missing cell.
    pub(super) fn apply(&self, cells: &TextColumn) -> Result<Vec<f64>, TimeFault> {
        let (moments, _) = Moment::parse_column(cells, self.order)?;
        let mut values = Vec::with_capacity((moments.len() + 1) * self.features.len());
        for (code, moment) in moments.into_iter().enumerate() {
            for &(feature, _) in &self.features {
                let value = feature_value(feature, moment, self.middle);
                values.push(value.ok_or(TimeFault::NotADate(code))?);
            }
        }
        values.extend(self.features.iter().map(|&(_, fill)| fill));
        Ok(values)
    }
}
