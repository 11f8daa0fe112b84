//! Reading dates and times of day.

use std::sync::LazyLock;

use chrono::format::{Item, Parsed, StrftimeItems, parse, parse_and_remainder};
use chrono::{NaiveDate, Timelike};

use super::TextColumn;

pub(crate) const SECONDS_PER_DAY: f64 = 86_400.0;

type Formats = LazyLock<Vec<Vec<Item<'static>>>>;

/// With the year first or the month as a word, a date can be read in one way only.
static CLEAR: Formats = LazyLock::new(|| {
    let numeric = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d"];
    compile(numeric.into_iter().chain([
        "%d %B %Y",
        "%d-%B-%Y",
        "%d-%B-%y",
        "%B %d, %Y",
        "%B %d %Y",
    ]))
});
static DAY_FIRST: Formats = LazyLock::new(|| {
    compile(["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d/%m/%y", "%d.%m.%y", "%d-%m-%y"])
});
static MONTH_FIRST: Formats =
    LazyLock::new(|| compile(["%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y", "%m-%d-%y"]));
static MONTHS: Formats = LazyLock::new(|| compile(["%Y-%m", "%Y/%m", "%B %Y"]));
static TIMES: Formats = LazyLock::new(|| {
    compile(["%H:%M:%S%.f", "%H:%M:%S%.f %#z", "%H:%M", "%H:%M %#z", "%I:%M:%S %p", "%I:%M %p"])
});

fn compile(formats: impl IntoIterator<Item = &'static str>) -> Vec<Vec<Item<'static>>> {
    formats.into_iter().map(|format| StrftimeItems::new(format).collect()).collect()
}

/// How to read a date such as `01/02/2024`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// As 1 February.
    DayFirst,
    /// As 2 January.
    MonthFirst,
}

/// The seconds since 1970 of a date or a month, with or without a time and an offset from UTC; or
/// those since midnight of a time alone.
pub fn parse_time(cell: &str, order: DateOrder) -> Option<f64> {
    Moment::parse(cell, order).map(Moment::timestamp)
}

/// What the local calendar and clock showed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Moment {
    /// None for a time alone.
    pub date: Option<NaiveDate>,
    /// Since midnight.
    pub seconds: f64,
    /// The seconds by which the clock was ahead of UTC.
    offset: i32,
}

/// Why a column can't be read, with the code of the first value that shows it.
pub(crate) enum TimeFault {
    NotADate(usize),
    Ambiguous(usize),
}

impl Moment {
    fn parse(cell: &str, order: DateOrder) -> Option<Self> {
        let ordered = if order == DateOrder::DayFirst { &DAY_FIRST } else { &MONTH_FIRST };
        let mut formats = CLEAR.iter().chain(ordered.iter()).chain(MONTHS.iter());
        formats.find_map(|format| date_and_time(cell, format)).or_else(|| time_of_day(cell))
    }

    /// The moment of each of the column's values, and the order that was given or that they show.
    pub fn parse_column(
        cells: &TextColumn,
        order: Option<DateOrder>,
    ) -> Result<(Vec<Self>, Option<DateOrder>), TimeFault> {
        let read = |order| -> Result<Vec<Self>, usize> {
            let values = cells.values().enumerate();
            values.map(|(code, cell)| Self::parse(cell, order).ok_or(code)).collect()
        };
        if let Some(given) = order {
            return Ok((read(given).map_err(TimeFault::NotADate)?, order));
        }
        match (read(DateOrder::DayFirst), read(DateOrder::MonthFirst)) {
            (Ok(one), Ok(other)) => match one.iter().zip(&other).position(|(a, b)| a != b) {
                Some(code) => Err(TimeFault::Ambiguous(code)),
                None => Ok((one, None)),
            },
            (Ok(moments), Err(_)) => Ok((moments, Some(DateOrder::DayFirst))),
            (Err(_), Ok(moments)) => Ok((moments, Some(DateOrder::MonthFirst))),
            // The reading that got furthest is the one that was meant.
            (Err(one), Err(other)) => Err(TimeFault::NotADate(one.max(other))),
        }
    }

    /// See [`parse_time`].
    pub fn timestamp(self) -> f64 {
        let days = self.date.map_or(0, |date| date.to_epoch_days());
        f64::from(days) * SECONDS_PER_DAY + (self.seconds - f64::from(self.offset))
    }
}

fn date_and_time(cell: &str, format: &[Item]) -> Option<Moment> {
    let mut fields = Parsed::new();
    let rest = parse_and_remainder(&mut fields, cell, format.iter()).ok()?;
    // `%Y` would also take the day of `01-02-24`.
    if fields.year().is_some_and(|year| !(1000..=9999).contains(&year)) {
        return None;
    }
    if fields.day().is_none() {
        fields.set_day(1).ok()?;
    }
    let date = Some(fields.to_naive_date().ok()?);
    let time = match rest {
        "" => Moment::default(),
        _ => time_of_day(rest.strip_prefix(['T', ' ', ','])?.trim_start())?,
    };
    Some(Moment { date, ..time })
}

fn time_of_day(text: &str) -> Option<Moment> {
    let text = text.strip_suffix(" UTC").unwrap_or(text);
    TIMES.iter().find_map(|format| {
        let mut fields = Parsed::new();
        parse(&mut fields, text, format.iter()).ok()?;
        let (time, offset) = (fields.to_naive_time().ok()?, fields.offset().unwrap_or(0));
        let fraction = f64::from(time.nanosecond()) / 1e9;
        let seconds = f64::from(time.num_seconds_from_midnight()) + fraction;
        Some(Moment { date: None, seconds, offset })
    })
}
