//! Decision regions with the street, or a novelty frontier.

use std::iter;

use anyhow::Result;
use widestreet::{Model, TaskKind};

use super::draw::{Axis, Colour, Figure, Grid, Key, Paint, Point};
use super::field::{Field, has_street, margins};
use super::points;
use super::projection::Projection;
use super::slice::Slice;
use super::subject::Subject;

pub const BOUNDARY: Paint = Paint::line(Colour::INK, 1.5);
pub const EDGE: Paint = Paint::dashes(Colour::GREY, 1.0);
/// Cells of three pixels, or of six where a prediction takes more products than `COSTLY`.
const CELLS: [usize; 2] = [160, 114];
const COSTLY: usize = 1_000_000;
/// A solver leaves the rows on the street's edge about this far to either side of it.
pub const SLACK: f64 = 1e-3;

pub fn in_slice(subject: &Subject, names: [Option<&str>; 2]) -> Result<Figure> {
    let slice = Slice::new(subject, &names)?;
    let field = Field { subject, features_at: &|points| slice.features_at(points) };
    draw(&field, slice.columns(), slice.note())
}

pub fn in_projection(subject: &Subject) -> Result<Figure> {
    let projection = Projection::new(subject)?;
    let field = Field { subject, features_at: &|points| Ok(projection.features_at(points)) };
    let note = format!("A projection of the model's {} features.", subject.model().n_features());
    draw(&field, projection.columns.clone(), Some(note))
}

/// `cut` explains the picture, if that isn't the whole of the model's space.
fn draw(field: &Field, columns: Vec<(String, Vec<f64>)>, cut: Option<String>) -> Result<Figure> {
    let subject = field.subject;
    let (classes, colouring) = subject.shown_classes()?;
    let (x, xs) = (Axis::around(&columns[0].0, &columns[0].1), &columns[0].1);
    let (y, ys) = match columns.get(1) {
        Some((name, values)) => (Axis::around(name, values), values.clone()),
        None => (Axis::of_names(subject.target_name(), &subject.classes), lanes(&classes)),
    };
    let places: Vec<Point> = iter::zip(xs, ys).map(|(&x, y)| [x, y]).collect();
    let is_novelty = subject.model().task() == TaskKind::NoveltyDetection;
    let title = match is_novelty {
        true => "Novelty frontier".to_owned(),
        false => format!("Decision regions for {}", subject.target_name()),
    };

    let mut figure = Figure::new(title, x, y);
    if let Some(cut) = cut {
        figure.notes.extend([cut, agreement(field, &places)?]);
    }
    let has_edges = paint_regions(&mut figure, field, is_novelty)?;
    points::scatter(&mut figure, &places, &classes, &subject.classes);
    match subject.model() {
        Model::Linear(_) => {
            points::circle(&mut figure, &places, &in_street(subject)?, "margin ≤ 1");
        }
        _ => points::circle(
            &mut figure,
            &places,
            &points::support_vectors(subject)?,
            subject.support_name(),
        ),
    }
    figure.key(Key::Sample(BOUNDARY), if is_novelty { "frontier" } else { "boundary" });
    if has_edges {
        figure.key(Key::Sample(EDGE), "street's edges");
    }
    figure.notes.extend(colouring);
    Ok(figure)
}

/// Returns whether the edge of a street is in sight.
fn paint_regions(figure: &mut Figure, field: &Field, is_novelty: bool) -> Result<bool> {
    let model = field.subject.model();
    let cost =
        model.machine().map_or(1, |it| it.support().len()).saturating_mul(model.n_features());
    let grid =
        Grid::over([&figure.x, &figure.y], CELLS.map(|n| if cost > COSTLY { n / 2 } else { n }));
    let regions = grid.regions(&field.classes(&grid.nodes)?, &|points| field.classes(points))?;
    for (&class, rings) in regions.iter().filter(|&(&class, _)| !is_novelty || class == 0) {
        figure.lines(rings, Paint::fill(Colour::of_class(class).tint(0.82)));
    }

    let mut edges = Vec::new();
    if has_street(model) {
        let margins = field.margins(&grid.nodes)?;
        for class in 0..margins[0].len() {
            edges.extend(grid.above(&Vec::from_iter(margins.iter().map(|row| row[class])), 1.0));
        }
        let ([left, right], [bottom, top]) = (figure.x.ends, figure.y.ends);
        let all = vec![vec![[left, bottom], [right, bottom], [right, top], [left, top]]];
        let veil = Paint { opacity: 0.62, ..Paint::fill(Colour::WHITE) };
        figure.lines(&[all, edges.clone()].concat(), veil);
        figure.lines(&edges, EDGE);
    }
    // The last region's borders are all some other's too.
    let borders = regions.values().rev().skip(1).flatten().cloned();
    figure.lines(&Vec::from_iter(borders), BOUNDARY);
    Ok(!edges.is_empty())
}

/// With one column, each class has a lane, over which its rows are spread evenly.
fn lanes(classes: &[usize]) -> Vec<f64> {
    let offset = |row: usize| 0.5 * ((row as f64 * std::f64::consts::GOLDEN_RATIO).fract() - 0.5);
    classes.iter().enumerate().map(|(row, &class)| class as f64 + offset(row)).collect()
}

/// Rows lie off a slice or projection, so the colour behind one need not be its prediction.
fn agreement(field: &Field, places: &[Point]) -> Result<String> {
    let rows = iter::zip(places.iter().copied(), field.subject.predicted_classes()?);
    let (places, predicted): (Vec<_>, Vec<_>) =
        rows.filter(|(place, _)| !place[0].is_nan() && !place[1].is_nan()).unzip();
    let same = iter::zip(field.classes(&places)?, predicted).filter(|(a, b)| a == b).count();
    let percent = 100 * same / places.len().max(1);
    Ok(format!("The points lie off it; {percent}% are drawn in the region of their prediction."))
}

/// The rows that a linear model's loss acts on, which are support vectors if it trained on them.
fn in_street(subject: &Subject) -> Result<Vec<usize>> {
    let classes = subject.true_classes.as_ref().filter(|_| has_street(subject.model()));
    let Some(classes) = classes else { return Ok(Vec::new()) };
    let margins = subject.ask(|rows, context| margins(subject.model(), rows, context))?;
    let is_inside =
        |&row: &usize| margins[row].get(classes[row]).is_some_and(|&it| it <= 1.0 + SLACK);
    Ok((0..classes.len()).filter(is_inside).collect())
}
