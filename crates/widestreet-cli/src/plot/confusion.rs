//! The confusion matrix.

use std::collections::BTreeMap;
use std::iter;

use anyhow::{Context, Result};

use super::draw::{Axis, Colour, Figure, Key, Paint};
use super::subject::Subject;

/// Beyond so many classes, cells are too small for borders, and those of no rows stay blank.
const MOST_WITH_BORDERS: usize = 30;

pub fn draw(subject: &Subject) -> Result<Figure> {
    let actual = subject.true_classes.as_deref().context("the data has no labels")?;
    let n_classes = subject.classes.len();
    let (mut counts, mut sizes) = (BTreeMap::<_, usize>::new(), vec![0_usize; n_classes]);
    for (&actual, predicted) in iter::zip(actual, subject.predicted_classes()?) {
        *counts.entry((actual, predicted)).or_default() += 1;
        sizes[actual] += 1;
    }
    let has_borders = n_classes <= MOST_WITH_BORDERS;
    if has_borders {
        for cell in (0..n_classes * n_classes).map(|cell| (cell / n_classes, cell % n_classes)) {
            counts.entry(cell).or_default();
        }
    }

    let right: usize = (0..n_classes).filter_map(|class| counts.get(&(class, class))).sum();
    let percent = 100.0 * right as f64 / actual.len() as f64;
    let title = format!("Confusion matrix: {right} of {} right ({percent:.1}%)", actual.len());
    let [x, y] = ["predicted", "actual"]
        .map(|side| Axis::of_names(&format!("{side} {}", subject.target_name()), &subject.classes));
    let mut figure = Figure::new(title, x, y.reversed());

    let widest = counts.values().max().map(usize::to_string).unwrap_or_default();
    for (&(actual, predicted), &count) in &counts {
        let cell = [-0.5, 0.5].map(|side| [predicted as f64 + side, actual as f64 + side]);
        let share = count as f64 / sizes[actual].max(1) as f64;
        // Where cells are too small for their counts, even the rarest error must show.
        let shade = Colour::of_level(if has_borders { share } else { share.max(0.3) });
        let stroke = has_borders.then_some((Colour::WHITE, 1.0));
        figure.rectangle(cell, Paint { stroke, ..Paint::fill(shade) });
        let ink = if count == 0 { Colour::GREY.tint(0.5) } else { shade.contrast() };
        figure.caption(cell, &count.to_string(), &widest, ink);
    }
    figure.key(Key::Ramp("share of the actual class: 0".to_owned()), "100%");
    Ok(figure)
}
