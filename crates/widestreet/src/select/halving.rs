//! A search that needs no ranges.
//!
//! Each open setting has an axis of values, and a *point* picks one from each. The search goes
//! through *rounds*, each on three times the rows of the last. The first tries a coarse grid, and
//! each later one the best third of the round before. Every round then climbs: it tries the best
//! point's neighbours, inside the grid or beyond its edge, until they bring no gain worth having.

use super::axis::{DataScale, GridAxis};
use super::findings::rank;
use super::validation::Validator;
use super::{Ending, Search, Split, Splitter, Trial};
use crate::error::Result;
use crate::estimator::{Estimator, Setting};

/// Each round has this many times the rows of the last, and as many times fewer candidates.
const GROWTH: usize = 3;
/// A round has at least this many training rows, and this many for each class.
const MIN_ROWS: usize = 400;
const MIN_CLASS_ROWS: usize = 20;
/// A round on a subset is scored on at least this many rows of each split, if it has them.
const MIN_TEST_ROWS: usize = 2000;
const MIN_SURVIVORS: usize = 4;
/// A gain is worth having if it is this share of the scores' standard deviation over the splits.
const MIN_GAIN: f64 = 0.02;

/// A candidate, and the position of each of its open settings on their axes.
#[derive(Clone, PartialEq)]
struct Point {
    candidate: usize,
    indices: Vec<usize>,
}

/// Each candidate with the axes of its open settings.
struct Space(Vec<(Estimator, Vec<GridAxis>)>);

struct Round<'a, 'v> {
    space: &'a Space,
    scale: &'a DataScale,
    validator: &'a Validator<'v>,
    splits: Vec<Split>,
    points: Vec<Point>,
    /// One for each of `points`.
    trials: Vec<Trial>,
    /// The share of the progress that it has yet to report.
    share: f64,
}

pub(super) fn search(
    search: &Search,
    scale: &DataScale,
    validator: &Validator,
) -> Result<Vec<Trial>> {
    let space = Space::new(search, scale)?;
    let shares = shares_of_rows(validator);
    let all_work: f64 = shares.iter().map(|share| share.powf(1.5)).sum();
    let (mut points, mut trials) = (space.coarse_grid(), Vec::new());
    let mut unreported = 0.0;
    for share in shares {
        let mut round = Round {
            space: &space,
            scale,
            validator,
            splits: subsets(validator, share)?,
            points: Vec::new(),
            trials: Vec::new(),
            share: unreported + share.powf(1.5) / all_work,
        };
        let leader = points[0].clone();
        round.try_out(points)?;
        // Trials on more rows outrank the others, so they count only beside the best of those.
        if !round.points.contains(&leader) && !rank(&trials, scale).is_empty() {
            break;
        }
        round.climb(2)?;
        if share == 1.0 {
            round.climb(1)?;
        }
        (points, unreported) = (round.survivors(), round.share);
        trials.extend(round.trials);
        if validator.ending() != Ending::Finished {
            break;
        }
    }
    Ok(trials)
}

/// The share of the training rows that each round takes.
fn shares_of_rows(validator: &Validator) -> Vec<f64> {
    let rows = validator.splits().iter().map(|split| &split.train).min_by_key(|rows| rows.len());
    let rows = rows.expect("a search has splits");
    let mut labels = validator.y.classes().map_or_else(Vec::new, <[_]>::to_vec);
    labels.sort_unstable();
    labels.dedup();
    let least = MIN_ROWS.max(MIN_CLASS_ROWS * labels.len());
    let earlier_rounds = (rows.len() / least).max(1).ilog(GROWTH);
    (0..=earlier_rounds).rev().map(|round| 1.0 / GROWTH.pow(round) as f64).collect()
}

/// The splits with this share of their training rows, and enough of their test rows.
fn subsets(validator: &Validator, share: f64) -> Result<Vec<Split>> {
    let (classes, seed) = (validator.y.classes(), validator.options.context.seed);
    let draw = |rows: &[usize], share: f64| match share < 1.0 {
        true => Ok(Splitter { classes, seed, ..Splitter::default() }.holdout(rows, share)?.test),
        false => Ok(rows.to_vec()),
    };
    let subset = |Split { train, test }: &Split| {
        let test_share = share.max(MIN_TEST_ROWS as f64 / test.len() as f64);
        Ok(Split { train: draw(train, share)?, test: draw(test, test_share)? })
    };
    validator.splits().iter().map(subset).collect()
}

impl Space {
    fn new(search: &Search, scale: &DataScale) -> Result<Self> {
        let with_axes = |candidate: &Estimator| {
            let is_open = |it: &Setting| search.open.contains(it) && candidate.has(*it);
            let open = Setting::ALL.into_iter().filter(is_open);
            let axes: Result<_> = open.map(|it| scale.axis(candidate, it)).collect();
            let adapts = [Setting::C, Setting::Epsilon].iter().any(is_open);
            Ok((if adapts { scale.adapt(candidate.clone()) } else { candidate.clone() }, axes?))
        };
        search.candidates.iter().map(with_axes).collect::<Result<_>>().map(Self)
    }

    fn estimator(&self, point: &Point) -> Estimator {
        let (candidate, axes) = &self.0[point.candidate];
        axes.iter().zip(&point.indices).fold(candidate.clone(), |estimator, (axis, &index)| {
            estimator.with(axis.setting, axis.values[index])
        })
    }

    fn coarse_grid(&self) -> Vec<Point> {
        let mut grid = Vec::new();
        for (candidate, (_, axes)) in self.0.iter().enumerate() {
            let all = axes.iter().fold(vec![Vec::new()], |so_far, axis| {
                let longer = |indices: Vec<usize>| {
                    axis.first.iter().map(move |&index| [&indices[..], &[index]].concat())
                };
                so_far.into_iter().flat_map(longer).collect()
            });
            grid.extend(all.into_iter().map(|indices| Point { candidate, indices }));
        }
        grid
    }

    /// The points a `step` away on one axis, and those along the ridge on which a larger C makes
    /// up for a smaller γ.
    fn neighbours(&self, point: &Point, step: isize) -> Vec<Point> {
        let axes = &self.0[point.candidate].1;
        let moved = |mut point: Point, axis: usize, step: isize| {
            let GridAxis { values, setting, .. } = &axes[axis];
            let is_short = matches!(setting, Setting::Degree | Setting::Coef0);
            let step = if is_short { step.signum() } else { step };
            point.indices[axis] =
                point.indices[axis].saturating_add_signed(step).min(values.len() - 1);
            point
        };
        let axis_of = |setting| axes.iter().position(|axis| axis.setting == setting);
        let mut neighbours = Vec::new();
        for step in [-step, step] {
            neighbours.extend((0..axes.len()).map(|axis| moved(point.clone(), axis, step)));
            if let (Some(c), Some(gamma)) = (axis_of(Setting::C), axis_of(Setting::Gamma)) {
                neighbours.push(moved(moved(point.clone(), c, step), gamma, -step));
            }
        }
        neighbours
    }
}

impl Round<'_, '_> {
    /// Scores those of the points that are new to this round.
    fn try_out(&mut self, points: Vec<Point>) -> Result<()> {
        let mut new = Vec::new();
        for point in points {
            if !self.points.contains(&point) && !new.contains(&point) {
                new.push(point);
            }
        }
        let estimators = Vec::from_iter(new.iter().map(|point| self.space.estimator(point)));
        // How many more batches will follow is unknown, so each takes a part of what is left.
        let share = if new.is_empty() { 0.0 } else { self.share / 2.0 };
        self.share -= share;
        let trials = self.validator.score(&estimators, &self.splits, share)?;
        for (point, trial) in new.into_iter().zip(trials) {
            if let Some(trial) = trial {
                self.trials.push(Trial { candidate: point.candidate, ..trial });
                self.points.push(point);
            }
        }
        Ok(())
    }

    fn best(&self) -> Option<usize> {
        rank(&self.trials, self.scale).first().copied()
    }

    fn climb(&mut self, step: isize) -> Result<()> {
        while let Some(old) = self.best() {
            self.try_out(self.space.neighbours(&self.points[old], step))?;
            let (old, new) = (&self.trials[old], &self.trials[self.best().unwrap_or(old)]);
            if new.ties_with(old) || new.mean() - old.mean() <= MIN_GAIN * old.deviation() {
                break;
            }
        }
        Ok(())
    }

    /// The best points, and any that tie with the very best: with a rare class, a subset may be
    /// too small to tell any from the rest. If none has a score, all go on.
    fn survivors(&self) -> Vec<Point> {
        let ranking = rank(&self.trials, self.scale);
        let Some(&best) = ranking.first() else { return self.points.clone() };
        let tied = ranking.iter().filter(|&&i| self.trials[i].ties_with(&self.trials[best]));
        let count = (ranking.len() / GROWTH).max(MIN_SURVIVORS).max(tied.count());
        ranking.into_iter().take(count).map(|i| self.points[i].clone()).collect()
    }
}
