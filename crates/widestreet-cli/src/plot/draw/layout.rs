//! Sets a figure's title, axes, legend and notes around its frame.

use super::canvas::{Anchor, Canvas, Paint, Point, Shape, Text};
use super::{Axis, Colour, Figure, font, legend};

/// The size of the area between the axes, in pixels. The picture grows around it to fit its text.
pub const FRAME: Point = [480.0, 340.0];
const MARGIN: f64 = 14.0;
const TITLE_SIZE: f64 = 15.0;
const LABEL_SIZE: f64 = 13.0;
const TICK_SIZE: f64 = 12.0;
const NOTE_SIZE: f64 = 11.0;
const LONGEST_TICK: f64 = 130.0;

pub fn lay_out(mut figure: Figure) -> Canvas {
    let y_ticks = Ticks::new(&figure.y, FRAME[1], |_| 1.15 * TICK_SIZE);
    let left = (MARGIN + LABEL_SIZE + 16.0 + y_ticks.widest).round();
    let mut page = Page { shapes: Vec::new(), left, bottom: MARGIN - 4.0 };
    page.paragraph(&figure.title, TITLE_SIZE, Colour::INK);
    page.paragraph(&figure.subtitle, TICK_SIZE, Colour::GREY);

    let top = (page.bottom + 7.0).round();
    let frame = [[left, top], [left + FRAME[0], top + FRAME[1]]];
    page.shapes.push(Shape::rectangle(frame, Paint::line(Colour::GREY, 1.0)));
    page.bottom = frame[1][1];
    page.y_axis(&figure.y.title, &y_ticks);
    page.x_axis(&figure.x);

    page.bottom = legend::draw(&figure.legend, [left, frame[1][0]], page.bottom, &mut page.shapes);
    page.bottom += 3.0;
    page.paragraph(&figure.notes.join(" "), NOTE_SIZE, Colour::GREY);

    figure.shapes.iter_mut().for_each(|shape| shape.shift(frame[0]));
    let overhang = figure.x.ticks.last().filter(|_| !figure.x.has_names);
    let overhang = overhang.map_or(0.0, |(_, label)| font::width(label, TICK_SIZE) / 2.0);
    let size = [
        frame[1][0] + (overhang + 4.0).round().max(2.0 * MARGIN),
        (page.bottom + MARGIN - 6.0).round(),
    ];
    Canvas { size, frame, inside: figure.shapes, outside: page.shapes }
}

/// The ticks of an axis that have room for their labels.
struct Ticks {
    /// Each one's distance from the start of the axis, and its label.
    marks: Vec<(f64, String)>,
    widest: f64,
}

impl Ticks {
    /// Keeps every tick, or every second and so on. A label needs `room`, given its width.
    fn new(axis: &Axis, length: f64, room: fn(f64) -> f64) -> Self {
        let mark = |(value, label): &(f64, String)| {
            (axis.share(*value) * length, font::shorten(label, TICK_SIZE, LONGEST_TICK))
        };
        let all: Vec<_> = axis.ticks.iter().map(mark).collect();
        let widest = all.iter().map(|(_, label)| font::width(label, TICK_SIZE)).fold(0.0, f64::max);
        let is_roomy = |&stride: &usize| {
            let mut pairs = all.iter().zip(all.iter().skip(stride)).step_by(stride);
            pairs.all(|(first, next)| (next.0 - first.0).abs() >= room(widest))
        };
        let stride = (1..).find(is_roomy).unwrap_or(1);
        Self { marks: all.into_iter().step_by(stride).collect(), widest }
    }
}

/// All that surrounds the frame, set from the top down.
struct Page {
    shapes: Vec<Shape>,
    left: f64,
    bottom: f64,
}

impl Page {
    fn paragraph(&mut self, text: &str, size: f64, colour: Colour) {
        const MOST_LINES: usize = 12;
        for line in font::wrap(text, size, FRAME[0]).iter().take(MOST_LINES) {
            let at = [self.left, self.bottom + 0.7 * size];
            self.shapes
                .push(Shape::Text(Text { colour, ..Text::new(line, at, Anchor::Start, size) }));
            self.bottom += 1.35 * size;
        }
    }

    fn y_axis(&mut self, title: &str, ticks: &Ticks) {
        for (distance, label) in &ticks.marks {
            let (x, y) = (self.left, self.bottom - distance);
            self.tick(
                [[x - 4.0, y], [x, y]],
                Text::new(label, [x - 7.0, y], Anchor::End, TICK_SIZE),
            );
        }
        let title = font::shorten(title, LABEL_SIZE, FRAME[1]);
        let at = [MARGIN + LABEL_SIZE / 2.0, self.bottom - FRAME[1] / 2.0];
        let title = Text { turn: 90.0, ..Text::new(&title, at, Anchor::Middle, LABEL_SIZE) };
        self.shapes.push(Shape::Text(title));
    }

    fn x_axis(&mut self, axis: &Axis) {
        let mut ticks = Ticks::new(axis, FRAME[0], |width| width + 8.0);
        let (mut anchor, mut turn, mut height) = (Anchor::Middle, 0.0, TICK_SIZE);
        if axis.has_names && ticks.marks.len() < axis.ticks.len() {
            ticks = Ticks::new(axis, FRAME[0], |_| 1.5 * TICK_SIZE);
            (anchor, turn, height) = (Anchor::End, 45.0, TICK_SIZE + 0.71 * ticks.widest);
        }
        for (distance, label) in &ticks.marks {
            let (x, y) = (self.left + distance, self.bottom);
            let label = Text { turn, ..Text::new(label, [x, y + 13.0], anchor, TICK_SIZE) };
            self.tick([[x, y], [x, y + 4.0]], label);
        }
        let title = font::shorten(&axis.title, LABEL_SIZE, FRAME[0]);
        let at = [self.left + FRAME[0] / 2.0, self.bottom + height + 20.0];
        self.shapes.push(Shape::Text(Text::new(&title, at, Anchor::Middle, LABEL_SIZE)));
        self.bottom = (at[1] + 13.0).round() + 0.5;
    }

    fn tick(&mut self, line: [Point; 2], label: Text) {
        self.shapes.extend([Shape::line(line, Paint::line(Colour::GREY, 1.0)), Shape::Text(label)]);
    }
}
