//! The column that puts the rows in order.

use widestreet::data::TextColumn;

use super::error::{Error, Fault, Result};
use crate::table::{DateOrder, parse_number, parse_time};

/// Numbers that put the rows in order, from `cells` that are all numbers or all dates.
pub(super) fn read_times(
    cells: &TextColumn,
    order: Option<DateOrder>,
    place: impl Fn(usize) -> String,
) -> Result<Vec<f64>> {
    let read = |parse: &dyn Fn(&str) -> Option<f64>| -> Result<Vec<f64>, usize> {
        let values = Vec::from_iter(cells.values().map_while(parse));
        let time = |row| cells.code(row).and_then(|code| values.get(code).copied()).ok_or(row);
        (0..cells.len()).map(time).collect()
    };
    let as_dates = |given| read(&|cell| parse_time(cell, order.unwrap_or(given)));
    let readings = [
        read(&|cell| parse_number(cell).ok()),
        as_dates(DateOrder::DayFirst),
        as_dates(DateOrder::MonthFirst),
    ];
    match readings {
        [_, Ok(day_first), Ok(month_first)] if day_first != month_first => {
            let row = day_first.iter().zip(&month_first).take_while(|(a, b)| a == b).count();
            let cell = cells.get(row).unwrap_or_default().to_owned();
            Err(Error::from(Fault::AmbiguousDate(cell)).at(place(row)))
        }
        [Ok(times), ..] | [_, Ok(times), _] | [.., Ok(times)] => Ok(times),
        // The reading that got furthest is the one that was meant.
        [Err(a), Err(b), Err(c)] => {
            let row = a.max(b).max(c);
            let error = match cells.get(row) {
                None => Error::invalid("the time is missing"),
                Some(cell) => Fault::NotATime(cell.to_owned()).into(),
            };
            Err(error.at(place(row)))
        }
    }
}
