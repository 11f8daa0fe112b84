//! The few terms of free text that tell much by themselves, and so get scales of their own.
//!
//! Under one scale for all text, the other words of a cell would drown them. They are found by
//! forward stagewise regression on whether a row has a term, which passes over the n-grams that
//! only repeat a word. It stops once chance could explain the best of the rest.

use std::collections::{BTreeMap, BTreeSet};

use super::trials::Trials;
use super::tuning::MAX_TELLING_TERMS;
use crate::data::{Features, Targets, pick};
use crate::error::Result;
use crate::prepare::Encoding;

/// A term in fewer rows can't stand out from chance.
const MIN_ROWS_OF_TERM: usize = 5;

/// Each term's feature, and the positions of the training rows that have it.
type Occurrences = BTreeMap<usize, Vec<usize>>;

/// The telling features of each fold's training rows among the encoded rows `x`. Where text isn't
/// beside other columns, it is one empty set for all folds.
pub(super) fn telling_terms(
    encoding: &Encoding,
    x: Features,
    trials: &Trials,
) -> Result<Vec<BTreeSet<usize>>> {
    let text = encoding.text_features();
    if text.is_empty() || encoding.is_text_alone() {
        return Ok(vec![BTreeSet::new()]);
    }
    let of_fold = |rows: &[usize]| {
        let mut holders = vec![Vec::new(); x.n_columns()];
        for (at, &row) in rows.iter().enumerate() {
            x.for_each_nonzero(row, |feature, _| holders[feature].push(at));
        }
        let terms = text.iter().cloned().flatten();
        let mut terms: Occurrences =
            terms.map(|term| (term, std::mem::take(&mut holders[term]))).collect();
        terms.retain(|_, it| it.len().min(rows.len() - it.len()) >= MIN_ROWS_OF_TERM);

        let (responses, mut found) = (responses(trials.y, rows), BTreeSet::new());
        let (n_tests, n_responses) = (terms.len() * responses.len(), responses.len());
        for response in responses {
            trials.run.job.checkpoint()?;
            let steps = MAX_TELLING_TERMS.div_ceil(n_responses);
            found.extend(stagewise(&terms, response, n_tests).take(steps));
        }
        Ok(found)
    };
    trials.splits.iter().map(|split| of_fold(&split.train)).collect()
}

/// What the terms are to explain in these `rows`: the target's ranks, or each class's indicator.
fn responses(y: Targets, rows: &[usize]) -> Vec<Vec<f64>> {
    if let Some(values) = y.values() {
        let mut sorted = pick(values, rows);
        sorted.sort_unstable_by(f64::total_cmp);
        let rank = |&row: &usize| sorted.partition_point(|&it| it < values[row]) as f64;
        return vec![rows.iter().map(rank).collect()];
    }
    let labels = pick(y.classes().unwrap_or_default(), rows);
    let classes = BTreeSet::from_iter(&labels);
    let indicator = |class| labels.iter().map(|label| f64::from(label == class)).collect();
    // Of two classes, one says it all.
    classes.iter().copied().skip(usize::from(classes.len() == 2)).map(indicator).collect()
}

/// The term that explains most of the `residuals`, then of what is left, and so on.
fn stagewise(
    terms: &Occurrences,
    mut residuals: Vec<f64>,
    n_tests: usize,
) -> impl Iterator<Item = usize> {
    let n = residuals.len() as f64;
    std::iter::from_fn(move || {
        let mean = residuals.iter().sum::<f64>() / n;
        residuals.iter_mut().for_each(|residual| *residual -= mean);
        let variance = residuals.iter().map(|it| it * it).sum::<f64>() / n;
        let largest = residuals.iter().fold(0.0, |largest, it| it.abs().max(largest));
        let judged = terms.iter().map(|(&term, rows)| {
            let sum: f64 = rows.iter().map(|&row| residuals[row]).sum();
            let spread = rows.len() as f64 * (1.0 - rows.len() as f64 / n);
            // Bernstein's bound on −ln(the chance of such a sum), which holds for a rare class too.
            let surprise = sum * sum / (2.0 * (variance * spread + largest * sum.abs() / 3.0));
            (surprise, term, sum / spread)
        });
        // Of equals the first wins, which is a word and not one of its n-grams.
        let (_, term, effect) =
            judged.filter(|it| it.0 > (n_tests as f64).ln()).min_by(|a, b| b.0.total_cmp(&a.0))?;
        terms[&term].iter().for_each(|&row| residuals[row] -= effect);
        Some(term)
    })
}
