//! The widths and outlines of text in DejaVu Sans. kuva lays text out for that font, but keeps its
//! measurements to itself.

use std::sync::LazyLock;

use tiny_skia::{Path, PathBuilder, Transform};
use ttf_parser::{Face, OutlineBuilder};

const MOST_LINES: usize = 12;

static FACE: LazyLock<Face> =
    LazyLock::new(|| Face::parse(dejavu::sans::regular(), 0).expect("the built-in font is valid"));

pub fn covers(text: &str) -> bool {
    text.chars().all(|character| FACE.glyph_index(character).is_some())
}

/// In ems. An SVG viewer takes a missing letter from another font, where it is likely to be square.
fn advance(character: char) -> f64 {
    let units = FACE.glyph_index(character).and_then(|glyph| FACE.glyph_hor_advance(glyph));
    units.map_or(1.0, |units| f64::from(units) / f64::from(FACE.units_per_em()))
}

pub fn width(text: &str, size: f64) -> f64 {
    text.chars().map(advance).sum::<f64>() * size
}

/// The glyphs of a line whose baseline starts at the origin.
pub fn outlines(text: &str, size: f64) -> impl Iterator<Item = Path> {
    let (scale, mut pen) = (size as f32 / f32::from(FACE.units_per_em()), 0.0);
    text.chars().filter_map(move |character| {
        let place = Transform::from_row(scale, 0.0, 0.0, -scale, pen as f32, 0.0);
        pen += advance(character) * size;
        let mut outline = Outline(PathBuilder::new());
        FACE.outline_glyph(FACE.glyph_index(character).unwrap_or_default(), &mut outline);
        outline.0.finish()?.transform(place)
    })
}

/// The text with spaces for the characters that XML can't hold, or that would drive a terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}

/// The text, or as much as fits in `room` with an ellipsis.
pub fn shorten(text: &str, size: f64, room: f64) -> String {
    if width(text, size) <= room {
        return text.to_owned();
    }
    let mut left = room - width("…", size);
    let fits = |&character: &char| {
        left -= advance(character) * size;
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
    lines.truncate(MOST_LINES);
    lines
}

/// Takes a glyph's curves from the font.
struct Outline(PathBuilder);

impl OutlineBuilder for Outline {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.0.quad_to(x1, y1, x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0.cubic_to(x1, y1, x2, y2, x, y);
    }

    fn close(&mut self) {
        self.0.close();
    }
}
