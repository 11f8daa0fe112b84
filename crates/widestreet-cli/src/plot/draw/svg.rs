//! A canvas as SVG.

use std::fmt::{self, Display, Formatter, Write};

use super::canvas::{Anchor, Canvas, DASHES, Marker, Paint, Point, Shape, Text};

pub struct Svg<'a>(pub &'a Canvas);

impl Display for Svg<'_> {
    fn fmt(&self, svg: &mut Formatter) -> fmt::Result {
        let Canvas { size, frame: [[left, top], [right, bottom]], inside, outside } = self.0;
        let [width, height] = size.map(tenths);
        writeln!(
            svg,
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="DejaVu Sans,Verdana,sans-serif" fill-rule="evenodd" stroke-linejoin="round">"#
        )?;
        writeln!(svg, r##"<rect width="{width}" height="{height}" fill="#ffffff"/>"##)?;
        let [x, y, width, height] = [*left, *top, right - left, bottom - top].map(tenths);
        writeln!(
            svg,
            r#"<clipPath id="frame"><rect x="{x}" y="{y}" width="{width}" height="{height}"/></clipPath>"#
        )?;
        writeln!(svg, r#"<g clip-path="url(#frame)">"#)?;
        inside.iter().try_for_each(|shape| write_shape(svg, shape))?;
        writeln!(svg, "</g>")?;
        outside.iter().try_for_each(|shape| write_shape(svg, shape))?;
        writeln!(svg, "</svg>")
    }
}

fn write_shape(svg: &mut Formatter, shape: &Shape) -> fmt::Result {
    match shape {
        Shape::Lines(lines, paint) => {
            write!(svg, r#"<path{paint} d=""#)?;
            lines.iter().try_for_each(|line| write_line(svg, line))?;
            writeln!(svg, r#""/>"#)
        }
        Shape::Markers(points, marker) => {
            write!(svg, "<g{}>", marker.paint)?;
            points.iter().try_for_each(|&point| write_marker(svg, point, marker))?;
            writeln!(svg, "</g>")
        }
        Shape::Text(text) => write_text(svg, text),
    }
}

/// Steps from point to point are shorter to write than the points.
fn write_line(svg: &mut Formatter, points: &[Point]) -> fmt::Result {
    let mut last = [0.0; 2];
    for (index, point) in points.iter().enumerate() {
        let point = point.map(tenths);
        let command = ['M', 'l', ' '][index.min(2)];
        write!(svg, "{command}{} {}", tenths(point[0] - last[0]), tenths(point[1] - last[1]))?;
        last = point;
    }
    Ok(())
}

fn write_marker(svg: &mut Formatter, point: Point, marker: &Marker) -> fmt::Result {
    let [x, y] = point.map(tenths);
    let Some(corners) = marker.corners() else {
        return write!(svg, r#"<circle cx="{x}" cy="{y}" r="{}"/>"#, tenths(marker.radius));
    };
    let corners: Vec<Point> = corners[1..].iter().map(|[dx, dy]| [x + dx, y + dy]).collect();
    write!(svg, r#"<path d=""#)?;
    write_line(svg, &corners)?;
    write!(svg, r#"z"/>"#)
}

fn write_text(svg: &mut Formatter, text: &Text) -> fmt::Result {
    let [x, y, baseline] = [text.at[0], text.at[1], text.at[1] + text.drop()].map(tenths);
    let (size, colour) = (tenths(text.size), text.colour);
    write!(svg, r#"<text x="{x}" y="{baseline}" font-size="{size}" fill="{colour}""#)?;
    match text.anchor {
        Anchor::Start => {}
        Anchor::Middle => write!(svg, r#" text-anchor="middle""#)?,
        Anchor::End => write!(svg, r#" text-anchor="end""#)?,
    }
    if text.turn != 0.0 {
        write!(svg, r#" transform="rotate({} {x} {y})""#, -text.turn)?;
    }
    svg.write_char('>')?;
    text.text.chars().try_for_each(|character| match character {
        '&' => svg.write_str("&amp;"),
        '<' => svg.write_str("&lt;"),
        '>' => svg.write_str("&gt;"),
        _ => svg.write_char(character),
    })?;
    writeln!(svg, "</text>")
}

/// As SVG attributes.
impl Display for Paint {
    fn fmt(&self, svg: &mut Formatter) -> fmt::Result {
        match self.fill {
            Some(colour) => write!(svg, r#" fill="{colour}""#)?,
            None => write!(svg, r#" fill="none""#)?,
        }
        if let Some((colour, width)) = self.stroke {
            write!(svg, r#" stroke="{colour}" stroke-width="{}""#, tenths(width))?;
        }
        if self.dashed {
            write!(svg, r#" stroke-dasharray="{} {}""#, DASHES[0], DASHES[1])?;
        }
        if self.opacity < 1.0 {
            write!(svg, r#" fill-opacity="{0:.2}" stroke-opacity="{0:.2}""#, self.opacity)?;
        }
        Ok(())
    }
}

/// Adding 0 turns −0 into 0.
fn tenths(pixels: f64) -> f64 {
    (pixels * 10.0).round() / 10.0 + 0.0
}
