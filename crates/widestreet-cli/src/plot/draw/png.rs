//! A canvas as PNG.

use anyhow::{Context, Result};
use tiny_skia::{
    FillRule, LineJoin, Mask, PathBuilder, Pixmap, Rect, Stroke, StrokeDash, Transform,
};

use super::canvas::{Anchor, Canvas, DASHES, Marker, Paint, Point, Shape, Text};
use super::{Colour, font};
use crate::console;

/// Dots to a pixel of the canvas, which keeps the picture sharp in print and on dense screens.
const ZOOM: f32 = 2.0;

pub fn encode(canvas: &Canvas) -> Result<Vec<u8>> {
    let [width, height] = canvas.size.map(|pixels| (pixels as f32 * ZOOM).ceil() as u32);
    let mut pixmap = Pixmap::new(width, height).context("the picture is too large")?;
    pixmap.fill(tiny_skia::Color::WHITE);

    let zoom = Transform::from_scale(ZOOM, ZOOM);
    let mut mask = Mask::new(width, height).context("the picture is too large")?;
    let [[left, top], [right, bottom]] = canvas.frame.map(single);
    let frame = Rect::from_ltrb(left, top, right, bottom).context("the picture has no area")?;
    mask.fill_path(&PathBuilder::from_rect(frame), FillRule::Winding, false, zoom);

    for (shapes, mask) in [(&canvas.inside, Some(&mask)), (&canvas.outside, None)] {
        let mut painter = Painter { pixmap: &mut pixmap, mask, zoom };
        shapes.iter().for_each(|shape| painter.draw(shape));
    }
    warn_of_missing_glyphs(canvas);
    Ok(pixmap.encode_png()?)
}

fn warn_of_missing_glyphs(canvas: &Canvas) {
    let is_missing = |character| font::FACE.glyph_index(character).is_none();
    let spoilt = canvas.inside.iter().chain(&canvas.outside).filter_map(|shape| match shape {
        Shape::Text(Text { text, .. }) if text.contains(is_missing) => Some(text),
        _ => None,
    });
    let spoilt: Vec<_> = spoilt.collect();
    if !spoilt.is_empty() {
        let names = console::list(spoilt);
        console::warn(format_args!("the PNG's font lacks letters of {names}; an SVG shows them"));
    }
}

struct Painter<'a> {
    pixmap: &'a mut Pixmap,
    mask: Option<&'a Mask>,
    zoom: Transform,
}

impl Painter<'_> {
    fn draw(&mut self, shape: &Shape) {
        match shape {
            Shape::Lines(lines, paint) => self.paint(path_through(lines), paint, self.zoom),
            Shape::Markers(points, marker) => {
                let outline = outline_of(marker);
                for [x, y] in points.iter().copied().map(single) {
                    self.paint(outline.clone(), &marker.paint, self.zoom.pre_translate(x, y));
                }
            }
            Shape::Text(text) => self.write(text),
        }
    }

    fn paint(&mut self, path: PathBuilder, paint: &Paint, place: Transform) {
        let Some(path) = path.finish() else { return };
        if let Some(colour) = paint.fill {
            let brush = brush(colour, paint.opacity);
            self.pixmap.fill_path(&path, &brush, FillRule::EvenOdd, place, self.mask);
        }
        if let Some((colour, width)) = paint.stroke {
            let dash = StrokeDash::new(DASHES.to_vec(), 0.0).filter(|_| paint.dashed);
            let line_join = LineJoin::Round;
            let stroke = Stroke { width: width as f32, dash, line_join, ..Stroke::default() };
            self.pixmap.stroke_path(
                &path,
                &brush(colour, paint.opacity),
                &stroke,
                place,
                self.mask,
            );
        }
    }

    fn write(&mut self, text: &Text) {
        let [x, y] = single(text.at);
        let origin = self.zoom.pre_translate(x, y).pre_rotate(-text.turn as f32);
        let scale = font::scale(text.size);
        let mut pen = match text.anchor {
            Anchor::Start => 0.0,
            Anchor::Middle => -font::width(&text.text, text.size) / 2.0,
            Anchor::End => -font::width(&text.text, text.size),
        };
        for (glyph, advance) in text.text.chars().map(font::glyph) {
            let mut outline = Outline(PathBuilder::new());
            font::FACE.outline_glyph(glyph, &mut outline);
            if let Some(path) = outline.0.finish() {
                let place = origin.pre_translate(pen as f32, text.drop() as f32);
                let place = place.pre_scale(scale as f32, -scale as f32);
                let brush = brush(text.colour, 1.0);
                self.pixmap.fill_path(&path, &brush, FillRule::Winding, place, self.mask);
            }
            pen += advance * scale;
        }
    }
}

fn brush(Colour([red, green, blue]): Colour, opacity: f64) -> tiny_skia::Paint<'static> {
    let mut brush = tiny_skia::Paint::default();
    brush.set_color_rgba8(red, green, blue, (opacity * 255.0).round() as u8);
    brush
}

fn path_through(lines: &[Vec<Point>]) -> PathBuilder {
    let mut path = PathBuilder::new();
    for line in lines {
        for (index, [x, y]) in line.iter().copied().map(single).enumerate() {
            if index == 0 { path.move_to(x, y) } else { path.line_to(x, y) }
        }
    }
    path
}

fn outline_of(marker: &Marker) -> PathBuilder {
    let Some(corners) = marker.corners() else {
        let mut circle = PathBuilder::new();
        circle.push_circle(0.0, 0.0, marker.radius as f32);
        return circle;
    };
    path_through(&[corners])
}

fn single(point: Point) -> [f32; 2] {
    point.map(|value| value as f32)
}

/// Takes a glyph's curves from the font.
struct Outline(PathBuilder);

impl ttf_parser::OutlineBuilder for Outline {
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
