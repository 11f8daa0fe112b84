//! Dates and times of day.

use chrono::format::{Parsed, StrftimeItems, parse, parse_and_remainder};
use chrono::{NaiveDate, Timelike};

/// With the year first or the month as a word, a date can be read in one way only.
const CLEAR: [&str; 8] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d %B %Y",
    "%d-%B-%Y",
    "%d-%B-%y",
    "%B %d, %Y",
    "%B %d %Y",
];
const DAY_FIRST: [&str; 6] =
    ["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d/%m/%y", "%d.%m.%y", "%d-%m-%y"];
const MONTH_FIRST: [&str; 4] = ["%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y", "%m-%d-%y"];
const MONTHS: [&str; 3] = ["%Y-%m", "%Y/%m", "%B %Y"];
const TIMES: [&str; 6] =
    ["%H:%M:%S%.f", "%H:%M:%S%.f %#z", "%H:%M", "%H:%M %#z", "%I:%M:%S %p", "%I:%M %p"];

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
    let ordered: &[&str] = if order == DateOrder::DayFirst { &DAY_FIRST } else { &MONTH_FIRST };
    let mut formats = CLEAR.iter().chain(ordered).chain(&MONTHS);
    formats.find_map(|format| date_and_time(cell, format)).or_else(|| time_of_day(cell))
}

fn date_and_time(cell: &str, format: &str) -> Option<f64> {
    let mut fields = Parsed::new();
    let rest = parse_and_remainder(&mut fields, cell, StrftimeItems::new(format)).ok()?;
    // `%Y` would also take the day of `01-02-24`.
    if fields.year().is_some_and(|year| !(1000..=9999).contains(&year)) {
        return None;
    }
    if fields.day().is_none() {
        fields.set_day(1).ok()?;
    }
    let date: NaiveDate = fields.to_naive_date().ok()?;
    let time = match rest {
        "" => 0.0,
        _ => time_of_day(rest.strip_prefix(['T', ' ', ','])?.trim_start())?,
    };
    Some(date.and_hms_opt(0, 0, 0)?.and_utc().timestamp() as f64 + time)
}

fn time_of_day(text: &str) -> Option<f64> {
    let text = text.strip_suffix(" UTC").unwrap_or(text);
    TIMES.iter().find_map(|format| {
        let mut fields = Parsed::new();
        parse(&mut fields, text, StrftimeItems::new(format)).ok()?;
        let (time, offset) = (fields.to_naive_time().ok()?, fields.offset().unwrap_or(0));
        let seconds = f64::from(time.num_seconds_from_midnight()) - f64::from(offset);
        Some(seconds + f64::from(time.nanosecond()) / 1e9)
    })
}
