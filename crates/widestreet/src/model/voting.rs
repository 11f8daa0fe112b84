//! From the decision values of all pairs to a class, or to a score for each.

use super::{class_pairs, pair_index};
use crate::data::first_largest;

/// The class with most votes, the first of them in a tie. `vote` says whether a pair favours its
/// later class. There is no winner if the pairs of which it isn't sure could change the outcome.
pub(super) fn elect(k: usize, vote: impl Fn(usize) -> Option<bool>) -> Option<usize> {
    // Nearly always one class beats all others, and a knock-out finds it from few of the values.
    let beats = |class: usize, other: usize| {
        vote(pair_index(class.min(other), class.max(other), k)) == Some(class > other)
    };
    let champion = (1..k).fold(0, |best, class| if beats(class, best) { class } else { best });
    if (0..k).all(|other| other == champion || beats(champion, other)) {
        return Some(champion);
    }
    let (mut sure, mut open) = (vec![0; k], vec![0; k]);
    for (pair, (first, second)) in class_pairs(k).enumerate() {
        match vote(pair) {
            Some(later) => sure[if later { second } else { first }] += 1,
            None => (open[first], open[second]) = (open[first] + 1, open[second] + 1),
        }
    }
    let winner = first_largest(sure.iter());
    let safe_from =
        |other: usize| sure[winner] + usize::from(winner < other) > sure[other] + open[other];
    (0..k).all(|other| other == winner || safe_from(other)).then_some(winner)
}

/// The pairs that each class wins, plus its total decision value squashed into (−⅓, ⅓).
pub(super) fn vote_scores(values: &[f64], k: usize) -> Vec<f64> {
    let (mut votes, mut totals) = (vec![0.0; k], vec![0.0; k]);
    for ((first, second), &value) in class_pairs(k).zip(values) {
        votes[if value > 0.0 { second } else { first }] += 1.0;
        totals[first] -= value;
        totals[second] += value;
    }
    votes
        .iter()
        .zip(totals)
        .map(|(votes, total)| votes + total / (3.0 * (total.abs() + 1.0)))
        .collect()
}

/// For each pair of the classes in `order`, its number among the sorted classes' pairs, and the
/// sign that turns that pair's decision value into its own.
pub(super) fn reordered_pairs(order: &[usize]) -> Vec<(usize, f64)> {
    let locate = |(first, second): (usize, usize)| {
        let (first, second) = (order[first], order[second]);
        let sign = if first < second { 1.0 } else { -1.0 };
        (pair_index(first.min(second), first.max(second), order.len()), sign)
    };
    class_pairs(order.len()).map(locate).collect()
}
