//! Finds the aspects on which a group differs from the rest, or a period from those before it.
//!
//! Each comparison is Fisher's exact test on numbers of reviews. The Benjamini-Hochberg procedure limits the false
//! discoveries among all tests of the groups, and among all tests of the periods.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::types::{Scope, Side};

const FALSE_DISCOVERY_RATE: f64 = 0.05;
/// Smaller sets and rarer opinions can hardly reach significance, and testing them would cost the others power.
const MIN_REVIEW_COUNT: usize = 10;
const MIN_OPINION_COUNT: usize = 5;
const MAX_TESTED_OPINION_COUNT: usize = 400;
/// In a large file nearly every difference is significant, so a finding also needs this ratio of the odds.
const MIN_ODDS_RATIO: f64 = 1.5;

/// Praise or blame of one aspect.
pub(super) type Opinion = (u32, Side);

/// The number of tagged reviews in a set, and how many of them hold each opinion.
#[derive(Default)]
pub(super) struct OpinionCounts {
    pub review_count: usize,
    pub counts: HashMap<Opinion, usize>,
}

impl OpinionCounts {
    fn get_count(&self, opinion: Opinion) -> usize {
        self.counts.get(&opinion).copied().unwrap_or(0)
    }

    fn add_counts(&mut self, other: &Self) {
        self.review_count += other.review_count;
        other.counts.iter().for_each(|(&opinion, count)| *self.counts.entry(opinion).or_default() += count);
    }
}

pub(super) struct Difference {
    pub scope: Scope,
    /// The position of the group or period.
    pub index: usize,
    pub opinion: Opinion,
    pub count: usize,
    pub rate: f64,
    pub baseline_rate: f64,
    pub p_value: f64,
}

/// The significant differences of `sets`, which partition the reviews in `total` or, for periods, those with a date.
pub(super) fn find_differences(
    scope: Scope,
    total: &OpinionCounts,
    sets: impl Iterator<Item = OpinionCounts>,
) -> Vec<Difference> {
    let mut opinions: Vec<(Opinion, usize)> =
        total.counts.iter().map(|(&opinion, &count)| (opinion, count)).collect();
    opinions.retain(|&(_, count)| count >= MIN_OPINION_COUNT);
    opinions.sort_unstable_by_key(|&(opinion, count)| (Reverse(count), opinion));
    opinions.truncate(MAX_TESTED_OPINION_COUNT);

    let mut earlier = OpinionCounts::default();
    let mut test_count = 0;
    let mut differences = Vec::new();
    for (index, set) in sets.enumerate() {
        let size = set.review_count;
        let baseline_size =
            if scope == Scope::Group { total.review_count - size } else { earlier.review_count };
        let is_testable = size.min(baseline_size) >= MIN_REVIEW_COUNT;
        for &(opinion, total_count) in opinions.iter().take_while(|_| is_testable) {
            let count = set.get_count(opinion);
            let baseline_count =
                if scope == Scope::Group { total_count - count } else { earlier.get_count(opinion) };
            let excess = || compute_upper_tail([count, baseline_count], [size, baseline_size]);
            let deficit = || compute_upper_tail([baseline_count, count], [baseline_size, size]);
            // One group's excess makes a deficit in all others, so groups are tested on one side only.
            let p_value = if scope == Scope::Group { excess() } else { 2.0 * excess().min(deficit()) };
            test_count += 1;
            if p_value <= FALSE_DISCOVERY_RATE {
                let rate = count as f64 / size as f64;
                let baseline_rate = baseline_count as f64 / baseline_size as f64;
                differences.push(Difference { scope, index, opinion, count, rate, baseline_rate, p_value });
            }
        }
        if scope == Scope::Period {
            earlier.add_counts(&set);
        }
    }

    differences.sort_by(|a, b| a.p_value.total_cmp(&b.p_value));
    let is_discovery = |&rank: &usize| {
        differences[rank - 1].p_value * test_count as f64 <= FALSE_DISCOVERY_RATE * rank as f64
    };
    differences.truncate((1..=differences.len()).rfind(is_discovery).unwrap_or(0));
    differences.retain(|difference| {
        let odds = difference.rate * (1.0 - difference.baseline_rate);
        let baseline_odds = difference.baseline_rate * (1.0 - difference.rate);
        odds.max(baseline_odds) >= MIN_ODDS_RATIO * odds.min(baseline_odds)
    });
    differences
}

/// The hypergeometric probability that the first of two sets holds at least its count, given both margins.
/// Returns 1 if its rate is not the higher one.
fn compute_upper_tail(counts: [usize; 2], sizes: [usize; 2]) -> f64 {
    let [mut count, mut other_count] = counts.map(|count| count as f64);
    let [size, other_size] = sizes.map(|size| size as f64);
    if count * other_size <= other_count * size {
        return 1.0;
    }
    let log_binomial =
        |n: f64, k: f64| libm::lgamma(n + 1.0) - libm::lgamma(k + 1.0) - libm::lgamma(n - k + 1.0);
    let mut term = libm::exp(
        log_binomial(size, count) + log_binomial(other_size, other_count)
            - log_binomial(size + other_size, count + other_count),
    );
    let mut tail = 0.0;
    while term > tail * f64::EPSILON {
        tail += term;
        term *= (size - count) * other_count / ((count + 1.0) * (other_size - other_count + 1.0));
        count += 1.0;
        other_count -= 1.0;
    }
    tail
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn upper_tail_equals_exact_fractions() {
        // Fisher's tea tasting: 17 of the 70 selections have at least 3 of 4 cups right, and one has all.
        assert!((compute_upper_tail([3, 1], [4, 4]) - 17.0 / 70.0).abs() < 1e-12);
        assert!((compute_upper_tail([4, 0], [4, 4]) - 1.0 / 70.0).abs() < 1e-12);
        assert_eq!(compute_upper_tail([1, 3], [4, 4]), 1.0);
    }
}
