//! From the decision values of all pairs to a class, or to a score for each.

use super::{class_pairs, pair_index};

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
    // Otherwise the winner has the fewest losses, and a weak class soon has too many.
    let rivals = |class: usize| (0..k).filter(move |&other| other != class);
    let possible_losses =
        |class, limit| rivals(class).filter(|&it| !beats(class, it)).take(limit).count();
    let sure_losses =
        |class, limit| rivals(class).filter(|&it| beats(it, class)).take(limit).count();
    let to_rule_out =
        |class, (losses, leader): (usize, usize)| losses + usize::from(class < leader);
    let best = rivals(champion).fold((possible_losses(champion, k), champion), |best, class| {
        best.min((possible_losses(class, to_rule_out(class, best)), class))
    });
    let is_out = |class| sure_losses(class, to_rule_out(class, best)) == to_rule_out(class, best);
    rivals(best.1).all(is_out).then_some(best.1)
}

/// How far each of `k` classes is ahead in its worst pair.
pub(super) fn least_leads(mut values: &[f64], k: usize) -> Vec<f64> {
    let mut leads = vec![f64::INFINITY; k];
    for first in 0..k {
        let against_later;
        (against_later, values) = values.split_at(k - 1 - first);
        for (lead, &value) in leads[first + 1..].iter_mut().zip(against_later) {
            *lead = lead.min(value);
        }
        leads[first] = against_later.iter().fold(leads[first], |lead, value| lead.min(-value));
    }
    leads
}

/// The pairs that each class wins, plus its total decision value squashed into (−⅓, ⅓). A value
/// of 0 counts for the earlier class, as in scikit-learn's scores and unlike in LIBSVM's election.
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::{first_largest, scramble};

    fn count_votes(k: usize, votes: impl Iterator<Item = bool>) -> usize {
        let mut counts = vec![0; k];
        for ((first, second), is_later) in class_pairs(k).zip(votes) {
            counts[if is_later { second } else { first }] += 1;
        }
        first_largest(counts.iter())
    }

    #[test]
    fn each_class_gets_the_lead_of_its_worst_pair() {
        assert_eq!(least_leads(&[2.0, -1.0, -0.5], 3), [-2.0, 0.5, -1.0]);
        assert_eq!(least_leads(&[0.25], 2), [-0.25, 0.25]);
    }

    #[test]
    fn an_election_agrees_with_a_full_count_however_its_unsure_votes_fall() {
        let mut n_settled_despite_doubt = 0;
        for seed in 0..3000 {
            let k = 3 + seed % 7;
            let n_pairs = k * (k - 1) / 2;
            let vote = |pair: usize| scramble((100 * seed + pair) as u64).is_multiple_of(2);
            let winner = count_votes(k, (0..n_pairs).map(vote));
            assert_eq!(elect(k, |pair| Some(vote(pair))), Some(winner));

            let unsure = seed % n_pairs;
            if let Some(elected) = elect(k, |pair| (pair != unsure).then(|| vote(pair))) {
                let flipped = (0..n_pairs).map(|pair| vote(pair) != (pair == unsure));
                assert_eq!([elected; 2], [winner, count_votes(k, flipped)]);
                n_settled_despite_doubt += 1;
            }
        }
        assert!(n_settled_despite_doubt > 1000);
    }
}
