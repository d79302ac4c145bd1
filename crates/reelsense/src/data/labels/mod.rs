//! Label normalization and matching: `pos`, `Positive`, `1`, `1.0` and `true` can all be one class.

pub(super) mod matching;
pub(super) mod normalize;
pub(super) mod order;
pub(super) mod polarity;
mod reindex;
mod row_classes;
pub(super) mod table;
mod typos;
mod validation;

pub use matching::{Matching, find_class, has_same_classes, match_labels};
pub use order::{LabelCount, count_classes, count_labels, list_classes};
pub use polarity::{Polarity, find_polarity_class, find_positive_class};
pub(super) use polarity::{is_sentiment, is_sentiment_word};
pub(crate) use reindex::reindex_column;
pub use row_classes::get_class_indices;
pub(crate) use row_classes::{create_mismatch_error, describe_mismatch};
pub use typos::find_probable_typos;
