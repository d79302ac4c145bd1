//! Row weights, and targets softened by ratings.

use reelsense_core::targets::Target;

use crate::examples::Examples;

/// The weight of each of `rows`, with a mean of 1.
pub(crate) fn compute_weights(examples: &Examples, rows: &[usize], balance: bool) -> Vec<f32> {
    let counts = examples.count_strata(rows);
    let compute_weight = |&row: &usize| {
        // The square root raises the recall of rare classes without letting a few rows dominate the gradient.
        let divisor = if balance { (counts[examples.get_stratum(row)] as f64).sqrt() } else { 1.0 };
        f64::from(examples.get_weight(row)) / divisor
    };
    let mean = rows.iter().map(compute_weight).sum::<f64>() / rows.len() as f64;
    rows.iter().map(|row| (compute_weight(row) / mean) as f32).collect()
}

/// The first head's targets, if it has two classes and both have ratings. In each of `rows`, `share` of the target
/// comes from the rating's position between the lowest and the highest.
pub(crate) fn soften_targets(examples: &Examples, rows: &[usize], share: f32) -> Option<Vec<Target>> {
    let column = &examples.columns[0];
    let ratings = examples.ratings.filter(|_| column.labels.len() == 2)?;
    let get_rated_row = |&row: &usize| match column.targets[row] {
        Target::Class(class) => Some((row, ratings[row]?, class)),
        _ => None,
    };
    let rated_rows = || rows.iter().filter_map(get_rated_row);
    let lowest = rated_rows().map(|(_, rating, _)| rating).reduce(f32::min)?;
    let highest =
        rated_rows().map(|(_, rating, _)| rating).reduce(f32::max).filter(|&highest| highest > lowest)?;
    let compute_mean_rating = |class: usize| {
        let class_ratings = || rated_rows().filter(|rated| rated.2 == class).map(|rated| f64::from(rated.1));
        class_ratings().sum::<f64>() / class_ratings().count() as f64
    };
    // The data, not the class names, determine which class the high ratings belong to. The mean of a class
    // without ratings is NaN, which has no order.
    let high_class = usize::from(compute_mean_rating(1).partial_cmp(&compute_mean_rating(0))?.is_gt());
    let mut targets = column.targets.clone();
    for (row, rating, class) in rated_rows() {
        let hard_target = f32::from(class == high_class);
        let soft_target = hard_target + share * ((rating - lowest) / (highest - lowest) - hard_target);
        let mut probabilities = [1.0 - soft_target; 2];
        probabilities[high_class] = soft_target;
        targets[row] = Target::Distribution(probabilities.into());
    }
    Some(targets)
}

#[cfg(test)]
mod tests {
    use reelsense_core::targets::TargetColumn;

    use super::*;

    #[test]
    fn targets_are_softened_only_if_both_classes_have_ratings() {
        let texts = vec![String::new(); 3];
        let targets = [0, 1, 1].map(Target::Class).into();
        let columns = [TargetColumn { labels: vec!["negative".into(), "positive".into()], targets }];
        let soften_last_target = |ratings: [Option<f32>; 3]| {
            let ratings = Some(&ratings[..]);
            let examples =
                Examples { name: "", texts: &texts, columns: &columns, groups: None, ratings, weights: None };
            soften_targets(&examples, &[0, 1, 2], 0.5)?.pop()
        };
        let expected = Target::Distribution([0.125, 0.875].into());
        assert_eq!(soften_last_target([Some(1.0), Some(5.0), Some(4.0)]), Some(expected));
        assert_eq!(soften_last_target([None, Some(5.0), Some(4.0)]), None);
    }
}
