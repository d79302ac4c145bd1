//! Holds rows out for validation.

use foldhash::{HashMap, HashSet};

use crate::examples::Examples;

/// Splits `rows` into training and validation rows. At most `share` of each class is held out, or with groups, of
/// all the rows. Copies of one text stay together, as do the rows of one group.
pub(crate) fn split_rows(
    examples: &Examples,
    rows: &[usize],
    share: f32,
    seed: u64,
) -> (Vec<usize>, Vec<usize>) {
    let units = list_shuffled_units(examples, rows, seed);

    let compute_quota = |count: usize, share: f32| (count as f64 * f64::from(share) + 1e-3) as usize;
    // A group's classes are seldom in the overall proportions, so with groups a class may give twice its share.
    let class_share = if examples.groups.is_some() { 2.0 * share } else { share };
    let mut class_quotas: Vec<usize> =
        examples.count_strata(rows).into_iter().map(|count| compute_quota(count, class_share)).collect();
    let mut total_quota = compute_quota(rows.len(), share).min(rows.len() / 10);
    let mut is_held_out = vec![false; examples.texts.len()];
    for unit in units {
        if unit.len() > total_quota {
            continue;
        }
        let counts = examples.count_strata(&unit);
        if counts.iter().zip(&class_quotas).all(|(count, quota)| count <= quota) {
            class_quotas.iter_mut().zip(counts).for_each(|(quota, count)| *quota -= count);
            total_quota -= unit.len();
            unit.into_iter().for_each(|row| is_held_out[row] = true);
        }
    }
    rows.iter().partition(|&&row| !is_held_out[row])
}

/// Partitions `rows` into the units that no split may divide: copies of one text, and the rows of one group.
pub(crate) fn list_shuffled_units(examples: &Examples, rows: &[usize], seed: u64) -> Vec<Vec<usize>> {
    let mut sets = DisjointSets((0..rows.len()).collect());
    sets.merge_equal_keys(rows.iter().map(|&row| examples.texts[row].trim()));
    if let Some(groups) = examples.groups {
        sets.merge_equal_keys(rows.iter().map(|&row| groups[row].as_str()));
    }
    let mut units: Vec<Vec<usize>> = vec![Vec::new(); rows.len()];
    rows.iter().enumerate().for_each(|(index, &row)| units[sets.find_root(index)].push(row));
    units.retain(|unit| !unit.is_empty());
    fastrand::Rng::with_seed(seed).shuffle(&mut units);
    units
}

/// A predicate that is true for the texts that are not among `excluded`.
pub(crate) fn create_exclusion_filter<'a>(excluded: impl Iterator<Item = &'a str>) -> impl Fn(&str) -> bool {
    let excluded: HashSet<&str> = excluded.map(str::trim).collect();
    move |text| !excluded.contains(text.trim())
}

/// A union-find forest: each element's parent.
struct DisjointSets(Vec<usize>);

impl DisjointSets {
    fn find_root(&mut self, mut element: usize) -> usize {
        while self.0[element] != element {
            self.0[element] = self.0[self.0[element]];
            element = self.0[element];
        }
        element
    }

    /// Merges the elements that have the same non-empty key.
    fn merge_equal_keys<'a>(&mut self, keys: impl Iterator<Item = &'a str>) {
        let mut first_elements = HashMap::default();
        for (element, key) in keys.enumerate().filter(|(_, key)| !key.is_empty()) {
            let first_root = self.find_root(*first_elements.entry(key).or_insert(element));
            let root = self.find_root(element);
            self.0[root] = first_root;
        }
    }
}
