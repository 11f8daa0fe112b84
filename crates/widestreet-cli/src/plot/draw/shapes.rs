//! Lines, markers and text as kuva's primitives, in pixels from the top left.

use std::f64::consts::{FRAC_PI_4, TAU};

use kuva::render::color::Color;
use kuva::render::render::{PathData, Primitive, TextAnchor};

use super::colour::Colour;

pub type Point = [f64; 2];

/// The lengths of a dash and of the gap after it.
pub const DASHES: [f32; 2] = [5.0, 3.5];

#[derive(Clone, Copy)]
pub struct Paint {
    pub fill: Option<Colour>,
    /// A colour and a width.
    pub stroke: Option<(Colour, f64)>,
    pub dashed: bool,
    /// That of the fill.
    pub opacity: f64,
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

    /// A fill takes the lines for rings, of which a hole runs against the one around it.
    pub fn lines(self, lines: &[Vec<Point>]) -> Vec<Primitive> {
        let fill = self.fill.map(|_| Self { stroke: None, ..self }.polygon(lines));
        let strokes = self.stroke.into_iter().flat_map(|(colour, stroke_width)| {
            lines.iter().map(move |line| Primitive::PolyLine {
                points: line.iter().map(|&point| point.into()).collect(),
                stroke: colour.into(),
                stroke_width,
                stroke_dasharray: self.dashed.then(|| format!("{} {}", DASHES[0], DASHES[1])),
            })
        });
        fill.into_iter().chain(strokes).collect()
    }

    pub fn rectangle(self, [[left, top], [right, bottom]]: [Point; 2]) -> Vec<Primitive> {
        self.lines(&[vec![[left, top], [right, top], [right, bottom], [left, bottom], [left, top]]])
    }

    fn polygon(self, rings: &[Vec<Point>]) -> Primitive {
        let path_data = |ring: &Vec<Point>| {
            let corners = Vec::from_iter(ring.iter().map(|[x, y]| format!("{x:.1} {y:.1}")));
            format!("M{}Z", corners.join("L"))
        };
        Primitive::Path(Box::new(PathData {
            d: rings.iter().map(path_data).collect(),
            fill: self.fill.map(Color::from),
            stroke: self.stroke.map_or(Color::None, |(colour, _)| colour.into()),
            stroke_width: self.stroke.map_or(0.0, |(_, width)| width),
            opacity: (self.opacity < 1.0).then_some(self.opacity),
            stroke_dasharray: None,
        }))
    }
}

/// Ours, because kuva's markers other than the circle can't be translucent, as a crowd must be.
#[derive(Clone, Copy)]
pub struct Marker {
    /// Each of a few numbers has its own outline, and 0 is a circle.
    pub symbol: usize,
    pub radius: f64,
    pub paint: Paint,
}

impl Marker {
    pub fn at(self, [x, y]: Point) -> Primitive {
        // The sizes give the symbols about the same area.
        let (n_corners, size, first_angle) = match self.symbol % 7 {
            0 => return self.circle([x, y]),
            1 => (4, 1.25, FRAC_PI_4),
            2 => (3, 1.45, 0.0),
            3 => (4, 1.3, 0.0),
            4 => (3, 1.45, TAU / 2.0),
            5 => (5, 1.15, 0.0),
            _ => (3, 1.45, TAU / 4.0),
        };
        let corner = |number: u32| {
            let angle = first_angle + TAU * f64::from(number) / f64::from(n_corners);
            [x + angle.sin() * size * self.radius, y - angle.cos() * size * self.radius]
        };
        self.paint.polygon(&[(0..n_corners).map(corner).collect()])
    }

    fn circle(self, [cx, cy]: Point) -> Primitive {
        let Paint { fill, stroke, opacity, .. } = self.paint;
        Primitive::Circle {
            cx,
            cy,
            r: self.radius,
            fill: fill.map_or(Color::None, Color::from),
            fill_opacity: (opacity < 1.0).then_some(opacity),
            stroke: stroke.map(|(colour, _)| colour.into()),
            stroke_width: stroke.map(|(_, width)| width),
        }
    }
}

/// Level text, where `y` is the height of the middle of its letters.
pub fn text(text: &str, [x, y]: Point, anchor: TextAnchor, size: f64, colour: Colour) -> Primitive {
    Primitive::Text {
        x,
        y: y + 0.36 * size,
        content: text.to_owned(),
        size: size as u32,
        anchor,
        rotate: None,
        bold: false,
        color: Some(colour.into()),
    }
}
