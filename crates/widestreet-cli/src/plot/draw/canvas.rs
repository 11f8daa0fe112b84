//! A picture as a list of shapes, in pixels from the top left. SVG and PNG are both made from it.

use std::f64::consts::{FRAC_PI_4, TAU};

use super::Colour;

pub type Point = [f64; 2];

/// The lengths of a dash and of the gap after it.
pub const DASHES: [f32; 2] = [5.0, 3.5];

pub struct Canvas {
    pub size: Point,
    /// The top left and bottom right corners of the area that shows the data.
    pub frame: [Point; 2],
    /// Drawn first, and cut off at the frame.
    pub inside: Vec<Shape>,
    pub outside: Vec<Shape>,
}

pub enum Shape {
    /// Lines through points. A fill takes them for rings, by the even-odd rule.
    Lines(Vec<Vec<Point>>, Paint),
    Markers(Vec<Point>, Marker),
    Text(Text),
}

#[derive(Clone, Copy)]
pub struct Paint {
    pub fill: Option<Colour>,
    /// A colour and a width.
    pub stroke: Option<(Colour, f64)>,
    pub dashed: bool,
    pub opacity: f64,
}

#[derive(Clone, Copy)]
pub struct Marker {
    /// Each of a few numbers has its own outline, and 0 is a circle.
    pub symbol: usize,
    pub radius: f64,
    pub paint: Paint,
}

pub struct Text {
    pub text: String,
    /// A point of the line through the middle of the letters.
    pub at: Point,
    pub anchor: Anchor,
    pub size: f64,
    pub colour: Colour,
    /// Degrees anticlockwise.
    pub turn: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

impl Shape {
    pub fn line(points: impl Into<Vec<Point>>, paint: Paint) -> Self {
        Self::Lines(vec![points.into()], paint)
    }

    pub fn rectangle([[left, top], [right, bottom]]: [Point; 2], paint: Paint) -> Self {
        Self::line([[left, top], [right, top], [right, bottom], [left, bottom], [left, top]], paint)
    }

    pub fn shift(&mut self, [right, down]: Point) {
        let shift = |[x, y]: &mut Point| (*x, *y) = (*x + right, *y + down);
        match self {
            Self::Lines(lines, _) => lines.iter_mut().flatten().for_each(shift),
            Self::Markers(points, _) => points.iter_mut().for_each(shift),
            Self::Text(text) => shift(&mut text.at),
        }
    }
}

impl Paint {
    pub const fn fill(colour: Colour) -> Self {
        Self { fill: Some(colour), stroke: None, dashed: false, opacity: 1.0 }
    }

    pub const fn line(colour: Colour, width: f64) -> Self {
        Self { fill: None, stroke: Some((colour, width)), dashed: false, opacity: 1.0 }
    }

    pub const fn dashes(colour: Colour, width: f64) -> Self {
        Self { dashed: true, ..Self::line(colour, width) }
    }
}

impl Marker {
    /// The closed outline around the origin, unless it is a circle.
    pub fn corners(&self) -> Option<Vec<Point>> {
        // The sizes give the symbols about the same area.
        let (n_corners, size, first_angle) = match self.symbol % 7 {
            0 => return None,
            1 => (4, 1.25, FRAC_PI_4),
            2 => (3, 1.45, 0.0),
            3 => (4, 1.3, 0.0),
            4 => (3, 1.45, TAU / 2.0),
            5 => (5, 1.15, 0.0),
            _ => (3, 1.45, TAU / 4.0),
        };
        let corner = |number: u32| {
            let angle = first_angle + TAU * f64::from(number % n_corners) / f64::from(n_corners);
            [angle.sin(), -angle.cos()].map(|share| share * size * self.radius)
        };
        Some((0..=n_corners).map(corner).collect())
    }
}

impl Text {
    /// Level text in ink.
    pub fn new(text: &str, at: Point, anchor: Anchor, size: f64) -> Self {
        Self { text: printable(text), at, anchor, size, colour: Colour::INK, turn: 0.0 }
    }

    /// How far the baseline lies below [`at`](Self::at).
    pub fn drop(&self) -> f64 {
        0.36 * self.size
    }
}

/// The text with spaces for the characters that XML can't hold, or that would drive a terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}
