//! Settings that turn cells into labels and targets.

use super::ratings::{RatingLabels, RatingScale};

/// Settings for [`Dataset::read_with`](super::Dataset::read_with).
#[derive(Debug, Default, Clone)]
pub struct LabelOptions {
    /// Pairs of a label in the file, in any spelling, and its replacement. Each must match a row.
    pub label_map: Vec<(String, String)>,
    /// The scale of the rating column; `None` infers it.
    pub rating_scale: Option<RatingScale>,
    /// The labels that ratings are converted to.
    pub rating_labels: RatingLabels,
    /// How many labels a cell of the label column may hold. Multi-label rows go to `Dataset::targets`.
    pub cardinality: LabelCardinality,
    /// Labels that are never split at a delimiter, such as those of the model that is evaluated.
    pub known_labels: Vec<String>,
    /// One for each of `ReadOptions::target_columns`. A column without one gets the default.
    pub target_specs: Vec<TargetSpec>,
    /// Whether these settings were made for another file, as they are for validation rows. The group, rating and
    /// weight columns may then be absent, and an entry of `label_map` may match no row.
    pub is_secondary_file: bool,
}

/// How many labels a row has.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum LabelCardinality {
    /// One. A cell with several is an error.
    #[default]
    Single,
    /// Any number if some cell is a list of several labels, and otherwise one.
    Detected,
    /// Any number, as a list or with a delimiter.
    Multiple,
}

/// How to parse one target column.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct TargetSpec {
    /// The task of the column's head.
    pub kind: TargetKind,
    /// The classes in order, of which every label must match one; `None` collects them from the cells.
    pub labels: Option<Vec<String>>,
    /// Whether `start` and `end` count characters, as in Python, and not bytes.
    pub has_character_offsets: bool,
}

/// What the cells of a target column hold. An empty or null cell is always a missing target.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum TargetKind {
    /// A label, or a JSON map from labels to probabilities that sum to 1. Also for ordinal heads.
    #[default]
    SingleLabel,
    /// A label, a JSON list of labels, or a JSON map from labels to independent probabilities. In a file, also labels
    /// with a delimiter.
    MultiLabel,
    /// A JSON list of `{start, end, label}` or `{term, label}`.
    TokenTags,
}
