//! What a fit is to learn.

use anyhow::{Context, Result, bail, ensure};
use widestreet::data::MAX_CLASSES;
use widestreet::{ClassWeight, Labels, Targets, TaskKind};
use widestreet_io::table::{Quoted, parse_number};

use crate::console::{count, list, warn};
use crate::data::{Dataset, words};
use crate::labels::{ClassNames, Classes, Tally};

/// A target with more values than this may be a quantity or an identifier.
const MANY_CLASSES: usize = 20;
/// Text in less than this share of a target's rows is taken for a slip among numbers.
const STRAY_SHARE: f64 = 0.05;
const ADVICE: &str = "for a quantity use --task regress, or choose another column with --target";

/// The target in the form that the task takes.
pub(super) enum Target {
    Classes(Classes),
    Values(Vec<f64>),
    None,
}

/// The task that the target's cells call for, and the reason.
pub(super) fn infer_task(data: &Dataset) -> Result<(TaskKind, String)> {
    let (cells, n_rows) = (data.labels()?, data.n_rows());
    let numbers = Vec::from_iter(cells.values().map(|text| parse_number(text).ok()));
    let is_text = |code: Option<usize>| code.is_some_and(|code| numbers[code].is_none());
    if let Some(row) = cells.codes().position(is_text) {
        let n_text = cells.codes().filter(|&code| is_text(code)).count();
        let n_numbers = numbers.iter().flatten().count();
        if (n_text as f64) < STRAY_SHARE * n_rows as f64
            || (n_numbers > MANY_CLASSES && n_text < n_numbers)
        {
            let (place, text) = (data.place(row, &data.target_name()), cells.get(row));
            let text = Quoted(text.unwrap_or_default());
            bail!(
                "{place}: {text} is not a number like the others; if it is a class, use --task classify"
            );
        }
        let (target, n) = (data.target_name(), numbers.len());
        ensure!(
            n <= MANY_CLASSES || 2 * n <= n_rows,
            "{target} has {n} different values in {n_rows} rows, like an identifier; choose \
             another column with --target, or insist with --task classify"
        );
        return Ok((TaskKind::Classification, "the target is text".to_owned()));
    }
    let mut counts = Vec::from_iter(numbers.into_iter().flatten().zip(cells.counts()));
    if counts.iter().any(|(value, _)| value.fract() != 0.0) {
        return Ok((TaskKind::Regression, "the target has fractions".to_owned()));
    }
    counts.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let spellings = counts.chunk_by(|a, b| a.0 == b.0);
    let counts = Vec::from_iter(spellings.map(|all| (all[0].0, all.iter().map(|it| it.1).sum())));
    let n = counts.len();
    let task = match data.schema.first_index {
        Some(_) if n <= 2 || 2 * n <= n_rows => Some(TaskKind::Classification),
        Some(_) => Some(TaskKind::Regression),
        None => task_of_integers(&counts, data.schema.target_name.as_deref().unwrap_or_default()),
    };
    let task = task.with_context(|| {
        format!(
            "{} has {n} different integers, which may be classes or a quantity; say which with \
             --task classify or --task regress",
            data.target_name()
        )
    })?;
    Ok((task, format!("the target has {}", count(n, "different integer"))))
}

/// The task for a target of this `name`, unless it could be either. The `counts` are its different
/// values in increasing order, each with its number of rows.
fn task_of_integers(counts: &[(f64, usize)], name: &str) -> Option<TaskKind> {
    const CLASS_WORDS: [&str; 8] =
        ["label", "labels", "class", "classes", "category", "letter", "type", "code"];
    /// Classes that were collected on purpose have at least this many rows each, and no more than
    /// three times as many as each other. A quantity thins out toward its ends.
    const MIN_CLASS_ROWS: usize = 5;
    let (n, sizes) = (counts.len(), counts.iter().map(|&(_, size)| size));
    let (n_rows, fewest, most) = (sizes.clone().sum::<usize>(), sizes.clone().min()?, sizes.max()?);
    let (low, high) = (counts[0].0, counts[n - 1].0);
    // As codes do, they count from 0 or 1. One may be absent here and there.
    let are_numbered = (-1.0..=1.0).contains(&low) && high - low <= 1.1 * n as f64;
    let do_repeat = 2 * n <= n_rows;
    let is_named_so = words(name).iter().any(|word| CLASS_WORDS.contains(&&**word));
    let are_even = are_numbered && fewest >= MIN_CLASS_ROWS && most <= 3 * fewest;
    match (is_named_so, are_even) {
        _ if n <= 2 || (n <= MANY_CLASSES && (do_repeat || are_numbered)) => {
            Some(TaskKind::Classification)
        }
        _ if !do_repeat => Some(TaskKind::Regression),
        (true, true) => Some(TaskKind::Classification),
        (false, false) => Some(TaskKind::Regression),
        _ => None,
    }
}

impl Target {
    pub fn read(data: &Dataset, task: TaskKind) -> Result<Self> {
        Ok(match task {
            TaskKind::NoveltyDetection => Self::None,
            TaskKind::Regression => Self::Values(data.values()?),
            TaskKind::Classification => {
                let classes = Classes::learn(data.labels()?);
                check_classes(&classes.lookup, classes.names.as_ref(), data)?;
                Self::Classes(classes)
            }
        })
    }

    pub fn targets(&self) -> Targets<'_> {
        match self {
            Self::Classes(classes) => Targets::Classes(&classes.labels),
            Self::Values(values) => Targets::Values(values),
            Self::None => Targets::None,
        }
    }

    pub fn classes(&self) -> Option<&Classes> {
        if let Self::Classes(classes) = self { Some(classes) } else { None }
    }

    /// Warns of the labels in `tally` that aren't among the classes, and refuses if all are such.
    pub fn report(&self, tally: &Tally) -> Result<()> {
        self.classes().map_or(Ok(()), |classes| classes.lookup.report(tally))
    }

    /// What `--class-weight` means for these classes.
    pub fn class_weight(&self, flag: Option<&str>) -> Result<ClassWeight> {
        match (flag, self.classes()) {
            (Some("balanced"), _) => Ok(ClassWeight::Balanced),
            (Some(pairs), Some(classes)) => {
                parse_class_weights(pairs, &classes.lookup).context("--class-weight")
            }
            _ => Ok(ClassWeight::Uniform),
        }
    }
}

/// Looks for signs of the wrong column or the wrong task.
fn check_classes(classes: &ClassNames, names: Option<&Labels>, data: &Dataset) -> Result<()> {
    let (spelled, target) = (classes.spelled(), data.target_name());
    let n = spelled.len();
    ensure!(
        n > 1,
        "a classifier needs two classes, but {target} is always {}",
        list(spelled.values())
    );
    ensure!(n <= MAX_CLASSES, "{target} has {n} classes, and the limit is {MAX_CLASSES}; {ADVICE}");
    if n > MANY_CLASSES {
        let has_fractions = matches!(names, Some(Labels::Floats(_)));
        ensure!(
            !has_fractions,
            "{target} has {n} values with fractions, which are no classes; {ADVICE}"
        );
        if 5 * n > data.n_rows() {
            warn(format!("{target} has {n} classes in {} rows; {ADVICE}", data.n_rows()));
        }
    }
    Ok(())
}

fn parse_class_weights(pairs: &str, classes: &ClassNames) -> Result<ClassWeight> {
    let (mut weights, mut rest) = (Vec::new(), pairs);
    while !rest.is_empty() {
        // Labels may hold commas and equals signs, as `<=50K` does.
        let mut ends = rest.match_indices(',').map(|(end, _)| end).chain([rest.len()]);
        let pair = ends.find_map(|end| {
            let (name, weight) = rest[..end].rsplit_once('=')?;
            Some((name.trim(), parse_number(weight.trim()).ok()?, end))
        });
        let (name, weight, end) = pair.with_context(|| {
            format!("{} is neither `balanced` nor a list such as spam=5,ham=1", Quoted(rest))
        })?;
        let label = classes.find(name).with_context(|| {
            format!("{} is none of the classes: {}", Quoted(name), list(classes.spelled().values()))
        })?;
        weights.push((label, weight));
        rest = rest.get(end + 1..).unwrap_or_default();
    }
    Ok(ClassWeight::Given(weights))
}
