//! The usual names of text, label and title columns.

pub(super) use reelsense_table::values::is_missing;
use reelsense_table::values::{is_prose, normalize_name};

/// How strongly a name indicates a role; the strongest sorts first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum NameRank {
    Primary,
    Secondary,
    /// The name has a primary name as one of its words.
    Partial,
}

/// The normalized names of one role, separated by spaces.
struct RoleNames {
    primary: &'static str,
    secondary: &'static str,
    words: &'static str,
}

const TEXT_NAMES: RoleNames = RoleNames {
    primary: "review text comment body content reviewtext reviewbody reviewcontent",
    secondary: "reviews texts comments commenttext fulltext userreview moviereview sentence phrase tweet message \
                feedback opinion document",
    words: "review text comment body content",
};
const LABEL_NAMES: RoleNames = RoleNames {
    primary: "label sentiment class",
    secondary: "labels sentiments polarity target sentimentlabel classlabel",
    words: "label sentiment class",
};
const TITLE_NAMES: &str = "title summary headline subject reviewtitle reviewsummary reviewheadline";
/// Words that make a name one of metadata, as in `review_date`.
const METADATA_WORDS: &str = "id date time url link title author count length type score rating confidence";
const MAX_NAME_BYTES: usize = 64;

pub(super) fn rank_text_name(name: &str) -> Option<NameRank> {
    rank_name(name, &TEXT_NAMES)
}

pub(super) fn rank_label_name(name: &str) -> Option<NameRank> {
    rank_name(name, &LABEL_NAMES)
}

pub(super) fn is_title_name(name: &str) -> bool {
    contains_name(TITLE_NAMES, name)
}

/// Whether `cell` is, as a whole, the name of a text or label column.
pub(super) fn is_known_name(cell: &str) -> bool {
    let is_whole = |rank: Option<NameRank>| rank.is_some_and(|rank| rank < NameRank::Partial);
    !is_prose(cell) && (is_whole(rank_text_name(cell)) || is_whole(rank_label_name(cell)))
}

pub(super) fn contains_known_name(cell: &str) -> bool {
    rank_text_name(cell).or(rank_label_name(cell)).is_some()
}

fn contains_name(list: &str, name: &str) -> bool {
    let name = normalize_name(name);
    list.split(' ').any(|listed| listed == name)
}

fn rank_name(name: &str, names: &RoleNames) -> Option<NameRank> {
    let has_word = |list| name.split(|c: char| !c.is_alphanumeric()).any(|word| contains_name(list, word));
    match name {
        _ if name.len() > MAX_NAME_BYTES => None,
        _ if contains_name(names.primary, name) => Some(NameRank::Primary),
        _ if contains_name(names.secondary, name) => Some(NameRank::Secondary),
        _ => (has_word(names.words) && !has_word(METADATA_WORDS)).then_some(NameRank::Partial),
    }
}
