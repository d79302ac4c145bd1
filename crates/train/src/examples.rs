//! The input of training.

use reelsense_core::targets::{Target, TargetColumn};
use reelsense_nn::argmax;

/// Texts with their targets. Every slice has one entry for each row.
#[derive(Clone, Copy)]
pub struct Examples<'a> {
    /// What error messages call the source.
    pub name: &'a str,
    /// The texts.
    pub texts: &'a [String],
    /// One column for each head of the recipe, or one if it declares none.
    pub columns: &'a [TargetColumn],
    /// Rows with the same non-empty group stay on one side of the validation split.
    pub groups: Option<&'a [String]>,
    /// Ratings on one scale, which soften the targets of a first head with two classes.
    pub ratings: Option<&'a [Option<f32>]>,
    /// Factors on each row's loss. A row of weight 0 is ignored altogether.
    pub weights: Option<&'a [f32]>,
}

impl Examples<'_> {
    pub(crate) fn get_weight(&self, row: usize) -> f32 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    /// The rows with a positive weight and a target for some head.
    pub(crate) fn find_usable_rows(&self) -> Vec<usize> {
        let has_target =
            |row: usize| self.columns.iter().any(|column| column.targets[row] != Target::Missing);
        (0..self.texts.len()).filter(|&row| self.get_weight(row) > 0.0 && has_target(row)).collect()
    }

    /// The row's class for the first head, by which rows are stratified and balanced.
    pub(crate) fn get_class(&self, row: usize) -> Option<usize> {
        get_likeliest_class(&self.columns[0].targets[row])
    }

    /// The number of `rows` in each class of the first head. The last entry counts those without one class.
    pub(crate) fn count_strata(&self, rows: &[usize]) -> Vec<usize> {
        let mut counts = vec![0; self.columns[0].labels.len() + 1];
        rows.iter().for_each(|&row| counts[self.get_stratum(row)] += 1);
        counts
    }

    /// The row's index in [`Examples::count_strata`].
    pub(crate) fn get_stratum(&self, row: usize) -> usize {
        self.get_class(row).unwrap_or(self.columns[0].labels.len())
    }
}

pub(crate) fn get_likeliest_class(target: &Target) -> Option<usize> {
    match target {
        Target::Class(class) => Some(*class),
        Target::Distribution(probabilities) => Some(argmax(probabilities)),
        Target::Missing | Target::Classes(_) | Target::Spans(_) => None,
    }
}
