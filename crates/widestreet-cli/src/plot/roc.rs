//! ROC curves.

use std::iter;

use anyhow::{Context, Result};
use widestreet::TaskKind;
use widestreet::select::Roc;

use super::draw::{Axis, Colour, Figure, Key, Marker, Paint};
use super::points::add_keys;
use super::regions::EDGE;
use super::subject::Subject;

pub fn draw(subject: &Subject) -> Result<Figure> {
    let actual = subject.true_classes.as_deref().context("the data has no labels")?;
    let mut scores = subject.scores()?;
    if subject.model().task() == TaskKind::NoveltyDetection {
        // The curve is that of the outliers, whose scores are low.
        scores.mapv_inplace(|score| -score);
    }
    let known = Vec::from_iter(0..scores.ncols().max(2) as i64);
    let labels = Vec::from_iter(actual.iter().map(|&class| class as i64));
    let curves = Roc::of_classes(&labels, &known, scores.view(), None)?;
    let auc =
        Roc::mean_auc(&curves).context("a ROC curve needs rows of two of the model's classes")?;

    let title = match known.len() {
        2 => format!("ROC curve: AUC {auc:.3}"),
        _ => format!("ROC curves of each class against the rest: mean AUC {auc:.3}"),
    };
    let [x, y] = ["false positive rate", "true positive rate (recall)"]
        .map(|title| Axis::between(title, [-0.02, 1.02]));
    let mut figure = Figure::new(title, x, y);
    figure.grid_lines();
    figure.lines(&[vec![[0.0, 0.0], [1.0, 1.0]]], EDGE);

    let mut keys = Vec::new();
    for (class, curve) in curves.iter().map(|(label, curve)| (*label as usize, curve)) {
        let name = &subject.classes[class];
        let (colour, label) = match known.len() {
            2 => (Colour::of_class(0), format!("positive class: {name}")),
            _ => (Colour::of_class(class), format!("{name} ({:.3})", curve.auc())),
        };
        // The colours come round again after ten classes.
        let paint = Paint { dashed: class / 10 % 2 == 1, ..Paint::line(colour, 1.8) };
        figure.lines(&[curve.rates().map(<[f64; 2]>::from).collect()], paint);
        keys.push((Key::Sample(paint), label));
    }
    add_keys(&mut figure, keys);
    if known.len() == 2 {
        mark_the_models_choice(&mut figure, actual, &subject.predicted_classes()?);
    }
    figure.key(Key::Sample(EDGE), "chance");
    Ok(figure)
}

fn mark_the_models_choice(figure: &mut Figure, actual: &[usize], predicted: &[usize]) {
    let rate = |is_positive: bool| {
        let rows = iter::zip(actual, predicted).filter(|&(&class, _)| (class == 1) == is_positive);
        rows.clone().filter(|&(_, &class)| class == 1).count() as f64 / rows.count() as f64
    };
    let paint = Paint { stroke: Some((Colour::WHITE, 1.0)), ..Paint::fill(Colour::of_class(1)) };
    let marker = Marker { symbol: 0, radius: 5.0, paint };
    figure.markers(&[[rate(false), rate(true)]], marker);
    figure.key(Key::Marker(marker), "the model's threshold");
}
