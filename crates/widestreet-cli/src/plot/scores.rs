//! The street seen from its end: how each class's decision values are spread.

use std::iter;

use anyhow::{Result, ensure};
use widestreet::TaskKind;
use widestreet::pipeline::DecisionRule;

use super::draw::{Axis, Colour, Figure, Key, Paint};
use super::points::add_keys;
use super::regions::{BOUNDARY, EDGE};
use super::subject::Subject;
use super::surface::has_street;
use crate::console::count;

const BINS: usize = 60;

pub fn draw(subject: &Subject) -> Result<Figure> {
    let model = subject.model();
    let n_classes = model.labels().map_or(2, <[_]>::len);
    ensure!(n_classes == 2, "--kind scores is for two classes, and the model has {n_classes}");
    let scores = subject.scores()?.column(0).to_vec();
    let boundary = match subject.pipeline.rule() {
        // Probabilities decide, and have their own boundary.
        _ if model.has_probabilities() => None,
        DecisionRule::Threshold(threshold) => Some(threshold),
        _ => Some(0.0),
    };
    let edges = if has_street(model) { vec![-1.0, 1.0] } else { Vec::new() };
    let all = Axis::around("", &[&scores, &edges, boundary.as_slice()].concat());
    // A bin starts at the boundary, so that none holds rows of both sides.
    let (origin, width) =
        (boundary.unwrap_or(all.ends[0]), (all.ends[1] - all.ends[0]) / BINS as f64);
    let n_below = (all.share(origin) * BINS as f64).round();
    let ends = [-n_below, BINS as f64 - n_below].map(|bins| origin + bins * width);
    let x = Axis::between("decision value", ends);

    let classes = subject.true_classes.clone().unwrap_or(vec![0; scores.len()]);
    let mut histograms = vec![[0.0; BINS]; subject.classes.len()];
    for (score, class) in iter::zip(scores, classes) {
        let bin = ((score - origin) / width).floor() + n_below;
        histograms[class][(bin as usize).min(BINS - 1)] += 1.0;
    }
    let sizes: Vec<f64> = histograms.iter().map(|counts| counts.iter().sum()).collect();
    for (counts, size) in iter::zip(&mut histograms, &sizes) {
        *counts = counts.map(|count| 100.0 * count / size.max(1.0));
    }
    let top = 1.08 * histograms.iter().flatten().copied().fold(0.0, f64::max);
    let has_labels = subject.true_classes.is_some();
    let y = Axis::between(if has_labels { "% of the class" } else { "% of the rows" }, [0.0, top]);
    let mut figure =
        Figure::new(format!("Decision values of {}", count(subject.n_rows(), "row")), x, y);

    let mut keys = Vec::new();
    for (class, heights) in histograms.iter().enumerate().filter(|&(class, _)| sizes[class] > 0.0) {
        let at = |bin: usize| figure.x.value(bin as f64 / BINS as f64);
        let steps =
            heights.iter().enumerate().flat_map(|(bin, &y)| [[at(bin), y], [at(bin + 1), y]]);
        let outline = [iter::once([at(0), 0.0]).chain(steps).chain([[at(BINS), 0.0]]).collect()];
        let colour = Colour::of_class(class);
        figure.lines(&outline, Paint { opacity: 0.3, ..Paint::fill(colour) });
        figure.lines(&outline, Paint::line(colour, 1.2));
        let key = Key::Sample(Paint { fill: Some(colour.tint(0.7)), ..Paint::line(colour, 1.2) });
        keys.extend(has_labels.then(|| {
            (key, format!("{} ({})", subject.classes[class], count(sizes[class] as usize, "row")))
        }));
    }
    add_keys(&mut figure, keys);

    let border = if model.task() == TaskKind::NoveltyDetection { "frontier" } else { "boundary" };
    for (places, paint, label) in
        [(boundary.as_slice(), BOUNDARY, border), (&edges, EDGE, "street's edges")]
    {
        if !places.is_empty() {
            figure.lines(&Vec::from_iter(places.iter().map(|&x| vec![[x, 0.0], [x, top]])), paint);
            figure.key(Key::Sample(paint), label);
        }
    }
    Ok(figure)
}
