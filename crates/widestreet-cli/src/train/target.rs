//! What a fit is to learn.

use anyhow::{Context, Result, ensure};
use widestreet::{ClassWeight, Labels};
use widestreet_io::table::{Quoted, parse_number};

use crate::console::{list, warn};
use crate::data::{Dataset, look_alikes};
use crate::labels::{ClassNames, Classes};

/// A target with more values than this may be a quantity or an identifier.
const MANY_CLASSES: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Task {
    Classify,
    Regress,
    Novelty,
}

/// The target in the form that the task takes. The other tasks' fields are empty.
#[derive(Default)]
pub(super) struct Target {
    pub values: Vec<f64>,
    pub labels: Vec<i64>,
    pub class_weight: ClassWeight,
    pub names: Option<Labels>,
    pub spellings: Vec<String>,
}

impl Target {
    pub fn read(data: &Dataset, task: Task, class_weight: Option<&str>) -> Result<Self> {
        match task {
            Task::Novelty => Ok(Self::default()),
            Task::Regress => Ok(Self { values: data.values()?, ..Self::default() }),
            Task::Classify => {
                let Classes { names, spellings, lookup, labels } = Classes::learn(data.labels()?);
                check_classes(&lookup, names.as_ref(), data)?;
                let class_weight = match class_weight {
                    None => ClassWeight::Uniform,
                    Some("balanced") => ClassWeight::Balanced,
                    Some(pairs) => parse_class_weights(pairs, &lookup).context("--class-weight")?,
                };
                Ok(Self { labels, class_weight, names, spellings, ..Self::default() })
            }
        }
    }
}

/// Looks for signs of the wrong column, the wrong model or mistyped labels.
fn check_classes(classes: &ClassNames, names: Option<&Labels>, data: &Dataset) -> Result<()> {
    let (spelled, target) = (classes.spelled(), data.target_name());
    let n = spelled.len();
    ensure!(
        n > 1,
        "a classifier needs two classes, but {target} is always {}",
        list(spelled.values())
    );
    let advice = "for a quantity use --model svr, or choose another column with --target";
    if n > MANY_CLASSES {
        let has_fractions = matches!(names, Some(Labels::Floats(_)));
        ensure!(
            !has_fractions,
            "{target} has {n} values with fractions, which are no classes; {advice}"
        );
        if 5 * n > data.n_rows() {
            warn(format!("{target} has {n} classes in {} rows; {advice}", data.n_rows()));
        }
    }
    if matches!(names, Some(Labels::Text(_))) {
        if let Some(twins) = look_alikes(spelled.values().map(String::as_str)) {
            warn(format!("these labels look alike, but are separate classes: {}", list(twins)));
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
