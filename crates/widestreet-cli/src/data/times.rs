//! The column of `--time`.

use anyhow::{Result, bail};
use widestreet::data::TextColumn;
use widestreet_io::table::{DateOrder, Quoted, parse_number, parse_time};

use super::dataset::Origin;

/// Numbers that put the rows in order, from `cells` that are all numbers or all dates.
pub(super) fn read_times(
    cells: &TextColumn,
    order: Option<DateOrder>,
    origin: &Origin,
    column: &str,
) -> Result<Vec<f64>> {
    let place = |row: usize| format!("{}, column {column}", origin.row_name(row));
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
            bail!(
                "{}: {} can be read in two ways; say which with --dates day-first or --dates \
                 month-first",
                place(row),
                Quoted(cells.get(row).unwrap_or_default())
            )
        }
        [Ok(times), ..] | [_, Ok(times), _] | [.., Ok(times)] => Ok(times),
        // The reading that got furthest is the one that was meant.
        [Err(a), Err(b), Err(c)] => {
            let row = a.max(b).max(c);
            match cells.get(row) {
                None => bail!("{}: the time is missing", place(row)),
                Some(cell) => bail!(
                    "{}: {} doesn't fit; --time takes all numbers, or all dates such as 2024-01-31",
                    place(row),
                    Quoted(cell)
                ),
            }
        }
    }
}
