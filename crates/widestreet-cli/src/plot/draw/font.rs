//! The one font, which is built in so that a picture is the same on every machine.

use std::sync::LazyLock;

use ttf_parser::{Face, GlyphId};

use super::printable;

pub static FACE: LazyLock<Face> =
    LazyLock::new(|| Face::parse(dejavu::sans::regular(), 0).expect("the built-in font is valid"));

/// The glyph of a character, and its width in the font's units.
pub fn glyph(character: char) -> (GlyphId, f64) {
    match FACE.glyph_index(character) {
        Some(glyph) => (glyph, FACE.glyph_hor_advance(glyph).map_or(0.0, f64::from)),
        // An SVG viewer takes it from another font, where it is likely to be a full square.
        None => (GlyphId(0), f64::from(FACE.units_per_em())),
    }
}

/// Pixels to the font's unit, at a `size` in pixels.
pub fn scale(size: f64) -> f64 {
    size / f64::from(FACE.units_per_em())
}

pub fn width(text: &str, size: f64) -> f64 {
    text.chars().map(|character| glyph(character).1).sum::<f64>() * scale(size)
}

/// The text, or as much as fits in `room` with an ellipsis.
pub fn shorten(text: &str, size: f64, room: f64) -> String {
    if width(text, size) <= room {
        return text.to_owned();
    }
    let mut left = room - width("…", size);
    let fits = |&character: &char| {
        left -= glyph(character).1 * scale(size);
        left >= 0.0
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// The words of `text` as lines that fit in `room`.
pub fn wrap(text: &str, size: f64, room: f64) -> Vec<String> {
    let (text, mut lines) = (printable(text), Vec::<String>::new());
    // An equation stays on one line.
    for word in text.replace(" = ", "\0").split(' ').filter(|word| !word.is_empty()) {
        let word = &word.replace('\0', " = ");
        match lines.last_mut() {
            Some(line) if width(&format!("{line} {word}"), size) <= room => {
                line.extend([" ", word]);
            }
            _ => lines.push(shorten(word, size, room)),
        }
    }
    lines
}
