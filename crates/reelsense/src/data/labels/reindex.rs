//! Converts targets to another list of labels.

use reelsense_core::targets::{Target, TargetColumn};

/// `column` with the label list `labels`, in which its own label `i` has the index `indices[i]`.
pub fn reindex_column(column: &TargetColumn, labels: &[String], indices: &[usize]) -> TargetColumn {
    let reindex_target = |target: &Target| {
        let mut target = target.clone();
        match &mut target {
            Target::Missing => {}
            Target::Class(class) => *class = indices[*class],
            Target::Classes(classes) => {
                let mut reindexed: Vec<usize> = classes.iter().map(|&class| indices[class]).collect();
                reindexed.sort_unstable();
                reindexed.dedup();
                *classes = reindexed.into();
            }
            Target::Spans(spans) => spans.iter_mut().for_each(|span| span.class = indices[span.class]),
            Target::Distribution(probabilities) => {
                let original = std::mem::replace(probabilities, vec![0.0; labels.len()].into());
                indices
                    .iter()
                    .zip(original)
                    .for_each(|(&index, probability)| probabilities[index] += probability);
            }
        }
        target
    };
    TargetColumn { labels: labels.to_vec(), targets: column.targets.iter().map(reindex_target).collect() }
}
