//! The scores that a search found: a heat map over two settings, or a curve over one.

use std::path::Path;

use anyhow::Result;

use super::draw::{Axis, Colour, Figure, Key, Marker, Paint, short};

/// The values of two settings, and their score.
type ScoredPoint = ([f64; 2], f64);

/// Scores over one or two settings.
pub struct ScoreMap<'a> {
    pub title: &'a str,
    pub subtitle: &'a str,
    /// What the scores are, such as "accuracy".
    pub metric: &'a str,
    /// The names of the settings across and up. With one setting, the second is empty.
    pub settings: [&'a str; 2],
    /// Pairs of values that are absent or have no finite score stay blank.
    pub trials: &'a [ScoredPoint],
    /// The number of the trial to mark. Cells are darker the nearer they come to its score.
    pub best: usize,
}

impl ScoreMap<'_> {
    /// Writes a PNG or SVG file, by the ending of `path`.
    pub fn save(&self, path: &Path) -> Result<()> {
        let [across, up] = [0, 1].map(|axis| Steps::new(self.trials.iter().map(|t| t.0[axis])));
        let (mut figure, best_key) = match self.settings[1] {
            "" => self.curve(&across),
            _ => self.cells(&across, &up),
        };
        figure.subtitle = self.subtitle.to_owned();
        let best = self.settings.iter().zip(self.trials[self.best].0);
        let best = best.filter(|(name, _)| !name.is_empty());
        let best = Vec::from_iter(best.map(|(name, value)| format!("{name} = {}", short(value))));
        figure.key(best_key, format!("best: {}", best.join(", ")));
        figure.save(path)
    }

    fn curve(&self, across: &Steps) -> (Figure, Key) {
        let point = |&([value, _], score): &ScoredPoint| [across.place(value), score];
        let mut points = Vec::from_iter(self.scored().iter().map(point));
        points.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let y = Axis::around(self.metric, &Vec::from_iter(points.iter().map(|point| point[1])));
        let mut figure = Figure::new(self.title, across.axis(self.settings[0]), y);
        figure.grid_lines();
        let colour = Colour::of_class(0);
        figure.lines(&[points.clone()], Paint::line(colour, 1.8));
        figure.markers(&points, Marker { symbol: 0, radius: 3.5, paint: Paint::fill(colour) });
        let ring = Marker { symbol: 0, radius: 6.5, paint: best_mark() };
        figure.markers(&[point(&self.trials[self.best])], ring);
        (figure, Key::Marker(ring))
    }

    fn cells(&self, across: &Steps, up: &Steps) -> (Figure, Key) {
        let cell =
            |[x, y]: [f64; 2]| [-0.5, 0.5].map(|side| [across.place(x) + side, up.place(y) + side]);
        let (x, y) = (across.axis(self.settings[0]), up.axis(self.settings[1]));
        let mut figure = Figure::new(self.title, x, y);

        let (best_values, best) = self.trials[self.best];
        let mut scored = self.scored();
        scored.sort_by(|a, b| (a.1 - best).abs().total_cmp(&(b.1 - best).abs()));
        // A few hopeless settings would otherwise take all the shades.
        let palest = scored.get(scored.len() * 3 / 4).map_or(best, |trial| trial.1);
        let text = |score: f64| match score.abs() {
            ..10.0 if best.abs() >= 0.1 => format!("{score:.3}").replace('-', "−"),
            _ => short(score),
        };
        let texts = Vec::from_iter(scored.iter().map(|trial| text(trial.1)));
        let widest = texts.iter().max_by_key(|text| text.chars().count());
        for (&(values, score), text) in scored.iter().zip(&texts) {
            let shortfall = (score - best).abs() / (palest - best).abs().max(f64::MIN_POSITIVE);
            let shade = Colour::of_level((1.0 - shortfall).max(0.07));
            let stroke = Some((Colour::WHITE, 1.0));
            figure.rectangle(cell(values), Paint { stroke, ..Paint::fill(shade) });
            figure.caption(cell(values), text, widest.unwrap_or(text), shade.contrast());
        }
        figure.rectangle(cell(best_values), best_mark());

        figure.key(Key::Ramp(format!("{}: {} or worse", self.metric, text(palest))), text(best));
        if scored.len() < across.0.len() * up.0.len() {
            figure.notes.push("Blank cells were not scored.".to_owned());
        }
        (figure, Key::Sample(Paint { fill: Some(Colour::of_level(1.0)), ..best_mark() }))
    }

    fn scored(&self) -> Vec<ScoredPoint> {
        self.trials.iter().copied().filter(|trial| trial.1.is_finite()).collect()
    }
}

fn best_mark() -> Paint {
    Paint::line(Colour::of_class(4), 3.0)
}

/// The values that one setting took, in increasing order. They are drawn evenly spaced.
struct Steps(Vec<f64>);

impl Steps {
    fn new(values: impl Iterator<Item = f64>) -> Self {
        let mut values: Vec<f64> = values.collect();
        values.sort_by(f64::total_cmp);
        values.dedup();
        Self(values)
    }

    fn place(&self, value: f64) -> f64 {
        self.0.partition_point(|&other| other < value) as f64
    }

    fn axis(&self, name: &str) -> Axis {
        Axis::of_names(name, &Vec::from_iter(self.0.iter().map(|&value| short(value))))
    }
}
