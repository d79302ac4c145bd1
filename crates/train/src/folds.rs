//! Partitions rows for cross-validation.

use std::cmp::Reverse;

use reelsense_core::targets::Target;

use crate::examples::Examples;
use crate::split::list_shuffled_units;

/// Partitions the rows that have a target and a positive weight into non-empty folds, each in ascending order.
///
/// The folds are stratified by the first head's class, or for a multi-label row by its rarest label. Copies of one
/// text share a fold, as do the rows of one group, so there may be fewer than `fold_count` folds.
pub fn assign_folds(examples: &Examples, fold_count: usize, seed: u64) -> Vec<Vec<usize>> {
    let rows = examples.find_usable_rows();
    let strata = compute_strata(examples, &rows);
    let mut units = list_shuffled_units(examples, &rows, seed);
    // Large units come first, so that the small ones can even out the folds.
    units.sort_by_key(|unit| Reverse(unit.len()));
    let mut folds = vec![Vec::new(); fold_count.min(units.len())];
    // `[fold][stratum]`.
    let mut stratum_counts = vec![vec![0; examples.columns[0].labels.len() + 1]; folds.len()];
    for unit in units {
        let compute_cost = |&fold: &usize| {
            let overlap: usize = unit.iter().map(|&row| stratum_counts[fold][strata[row]]).sum();
            (overlap, folds[fold].len())
        };
        let Some(fold) = (0..folds.len()).min_by_key(compute_cost) else { break };
        unit.iter().for_each(|&row| stratum_counts[fold][strata[row]] += 1);
        folds[fold].extend(unit);
    }
    folds.iter_mut().for_each(|fold| fold.sort_unstable());
    folds
}

/// The stratum of every row of `examples`. Label frequencies are counted over `rows`.
fn compute_strata(examples: &Examples, rows: &[usize]) -> Vec<usize> {
    let column = &examples.columns[0];
    let get_label_set = |row: usize| match &column.targets[row] {
        Target::Classes(classes) => &classes[..],
        _ => &[],
    };
    let mut label_counts = vec![0; column.labels.len()];
    rows.iter().flat_map(|&row| get_label_set(row)).for_each(|&label| label_counts[label] += 1);
    let get_stratum = |row: usize| {
        let rarest_label = get_label_set(row).iter().copied().min_by_key(|&label| label_counts[label]);
        rarest_label.unwrap_or_else(|| examples.get_stratum(row))
    };
    (0..examples.texts.len()).map(get_stratum).collect()
}

#[cfg(test)]
mod tests {
    use reelsense_core::targets::TargetColumn;

    use super::*;

    /// 103 rows, of which every tenth is in class 1.
    fn compute_folds(format_text: fn(usize) -> String, groups: Option<&[String]>) -> Vec<Vec<usize>> {
        let texts: Vec<String> = (0..103).map(format_text).collect();
        let targets = (0..103).map(|row| Target::Class(usize::from(row % 10 == 9))).collect();
        let columns = [TargetColumn { labels: vec!["a".into(), "b".into()], targets }];
        let examples =
            Examples { name: "", texts: &texts, columns: &columns, groups, ratings: None, weights: None };
        let folds = assign_folds(&examples, 5, 1);
        let mut rows = folds.concat();
        rows.sort_unstable();
        assert_eq!(rows, Vec::from_iter(0..103));
        folds
    }

    #[test]
    fn folds_are_even_and_stratified() {
        for fold in compute_folds(|row| row.to_string(), None) {
            assert!((20..=21).contains(&fold.len()));
            assert_eq!(fold.iter().filter(|&row| row % 10 == 9).count(), 2);
        }
    }

    #[test]
    fn duplicates_and_groups_share_a_fold() {
        for fold in compute_folds(|row| (row % 52).to_string(), None) {
            assert!(fold.iter().all(|row| fold.contains(&(row % 52))));
        }
        let groups: Vec<String> = (0..103).map(|row| (row % 3).to_string()).collect();
        let folds = compute_folds(|row| row.to_string(), Some(&groups));
        assert_eq!(folds.len(), 3);
        assert!(folds.iter().all(|fold| fold.iter().all(|row| row % 3 == fold[0] % 3)));
    }
}
