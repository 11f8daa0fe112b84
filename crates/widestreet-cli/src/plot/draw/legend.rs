//! The key to a figure's symbols.
//!
//! kuva's legend has no hollow marker for the support vectors and no colour ramp. It also makes
//! every entry as wide as the widest, so that one long label gives each class a row of its own.

use kuva::render::render::{Primitive, TextAnchor};

use super::colour::Colour;
use super::font;
use super::shapes::{Marker, Paint, Point, text};

const TEXT_SIZE: f64 = 12.0;
const ROW_HEIGHT: f64 = 19.0;
const LONGEST_LABEL: f64 = 300.0;
const RAMP_STEPS: u32 = 30;

pub enum Key {
    Marker(Marker),
    /// A line or, if it has a fill, a patch.
    Sample(Paint),
    /// The shades of [`Colour::of_level`], after a label for the lightest.
    Ramp(String),
    /// The label stands alone.
    None,
}

impl Key {
    fn width(&self) -> f64 {
        match self {
            Self::Marker(_) => 17.0,
            Self::Sample(_) => 28.0,
            Self::Ramp(label) => font::width(label, TEXT_SIZE) + 3.0 * f64::from(RAMP_STEPS) + 13.0,
            Self::None => 0.0,
        }
    }

    fn draw(&self, [x, y]: Point, shapes: &mut Vec<Primitive>) {
        let patch = |left, width| [[left, y - 5.5], [left + width, y + 5.5]];
        match self {
            Self::Marker(marker) => shapes.push(marker.at([x + 6.0, y])),
            Self::Sample(paint) if paint.fill.is_some() => {
                shapes.extend(paint.rectangle(patch(x, 22.0)));
            }
            Self::Sample(paint) => shapes.extend(paint.lines(&[vec![[x, y], [x + 22.0, y]]])),
            Self::Ramp(label) => {
                shapes.push(text(label, [x, y], TextAnchor::Start, TEXT_SIZE, Colour::INK));
                let left = (x + font::width(label, TEXT_SIZE) + 6.0).round();
                for step in 0..RAMP_STEPS {
                    let shade = Colour::of_level(f64::from(step) / f64::from(RAMP_STEPS - 1));
                    let area = patch(left + 3.0 * f64::from(step), 3.0);
                    shapes.extend(Paint::fill(shade).rectangle(area));
                }
                let outline = Paint::line(Colour::GREY, 0.5);
                shapes.extend(outline.rectangle(patch(left, 3.0 * f64::from(RAMP_STEPS))));
            }
            Self::None => {}
        }
    }
}

/// Sets the entries in rows below `top`, between `left` and `right`. Returns where they end.
pub fn draw(
    entries: &[(Key, String)],
    [left, right]: [f64; 2],
    top: f64,
    shapes: &mut Vec<Primitive>,
) -> f64 {
    let (mut x, mut bottom) = (f64::INFINITY, top);
    for (key, label) in entries {
        let label = font::shorten(label, TEXT_SIZE, LONGEST_LABEL);
        let width = key.width() + font::width(&label, TEXT_SIZE);
        if x + width > right {
            (x, bottom) = (left, bottom + ROW_HEIGHT);
        }
        let y = bottom - ROW_HEIGHT / 2.0;
        key.draw([x, y], shapes);
        shapes.push(text(&label, [x + key.width(), y], TextAnchor::Start, TEXT_SIZE, Colour::INK));
        x += width + 14.0;
    }
    bottom
}
