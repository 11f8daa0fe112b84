//! What a file writes for no value.

use widestreet::TextColumn;

/// What spreadsheets, databases, R and pandas write.
const USUAL: [&str; 11] =
    ["", "?", "NA", "N/A", "#N/A", "#NV", "#N/D", "<NA>", "NaN", "null", "\\N"];

/// Whether `cell` is empty, a usual mark for no value such as `NA` or `?`, or a spreadsheet's error.
pub fn is_missing(cell: &str) -> bool {
    USUAL.iter().any(|mark| mark.eq_ignore_ascii_case(cell)) || is_formula_error(cell)
}

/// `#DIV/0!`, `#NAME?` and the like, which Excel translates, or LibreOffice's `Err:502`.
fn is_formula_error(cell: &str) -> bool {
    let is_name = |name: &str| {
        name.contains(char::is_uppercase) && !name.contains(|c: char| c.is_lowercase() || c == ' ')
    };
    let is_code = |code: &str| code.len() == 3 && code.parse::<u16>().is_ok();
    cell.strip_prefix('#').and_then(|rest| rest.strip_suffix(['!', '?'])).is_some_and(is_name)
        || cell.strip_prefix("Err:").is_some_and(is_code)
}

/// The `cells`, with marks such as `NA` and `?` turned into missing ones.
pub fn without_marks(cells: TextColumn) -> TextColumn {
    let has_marks = cells.values().any(is_missing);
    match has_marks {
        true => cells.map(|cell| (!is_missing(cell)).then(|| cell.to_owned())),
        false => cells,
    }
}
