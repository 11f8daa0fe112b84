//! The key to a figure's symbols.

use super::canvas::{Anchor, Marker, Paint, Point, Shape, Text};
use super::{Colour, font};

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

    fn draw(&self, [x, y]: Point, shapes: &mut Vec<Shape>) {
        let patch = |left, width| [[left, y - 5.5], [left + width, y + 5.5]];
        match self {
            Self::Marker(marker) => shapes.push(Shape::Markers(vec![[x + 6.0, y]], *marker)),
            Self::Sample(paint) if paint.fill.is_some() => {
                shapes.push(Shape::rectangle(patch(x, 22.0), *paint));
            }
            Self::Sample(paint) => shapes.push(Shape::line([[x, y], [x + 22.0, y]], *paint)),
            Self::Ramp(label) => {
                shapes.push(Shape::Text(Text::new(label, [x, y], Anchor::Start, TEXT_SIZE)));
                let left = (x + font::width(label, TEXT_SIZE) + 6.0).round();
                for step in 0..RAMP_STEPS {
                    let shade = Colour::of_level(f64::from(step) / f64::from(RAMP_STEPS - 1));
                    let area = patch(left + 3.0 * f64::from(step), 3.0);
                    shapes.push(Shape::rectangle(area, Paint::fill(shade)));
                }
                let outline = Paint::line(Colour::GREY, 0.5);
                shapes.push(Shape::rectangle(patch(left, 3.0 * f64::from(RAMP_STEPS)), outline));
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
    shapes: &mut Vec<Shape>,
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
        shapes.push(Shape::Text(Text::new(&label, [x + key.width(), y], Anchor::Start, TEXT_SIZE)));
        x += width + 14.0;
    }
    bottom
}
