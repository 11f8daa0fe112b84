//! What a file writes for no value.

use widestreet::data::TextColumn;
pub use widestreet::prepare::is_missing;

/// The `cells`, with marks such as `NA` and `?` turned into missing ones.
pub fn without_marks(cells: TextColumn) -> TextColumn {
    let has_marks = cells.values().any(is_missing);
    match has_marks {
        true => cells.map(|cell| (!is_missing(cell)).then(|| cell.to_owned())),
        false => cells,
    }
}
