//! Splits cells such as `price; size` into lists of labels.

use foldhash::{HashMap, HashSet};

use super::cells::{is_map, parse_label_list};
use crate::data::labels::normalize::compute_key;
use crate::data::names::is_missing;

/// In ascending order of how often each is part of a label.
const LIST_SEPARATORS: [char; 8] = ['\n', '\t', '|', ';', '；', ',', '，', '、'];
/// These are usually part of a label, so they are tried only in a column that has no other form of list.
const FALLBACK_SEPARATORS: [char; 4] = ['/', '+', '&', ' '];
const BRACKETS: [(char, char); 3] = [('[', ']'), ('{', '}'), ('(', ')')];

/// Rewrites each delimited cell of one column as a JSON list.
///
/// The first of [`LIST_SEPARATORS`] that occurs always splits. Any other splits only if some of its pieces are labels
/// of their own, and the column then has no more distinct labels than before. So `Toys, Games|Books` is two labels.
/// One of `known_labels`, or an element of a JSON list in the column, is never split.
pub fn split_delimited_cells(cells: &mut [String], known_labels: &[String]) {
    let mut whole_keys: HashSet<String> = known_labels.iter().map(|label| compute_key(label)).collect();
    let mut has_lists = false;
    let mut delimited_cells = Vec::new();
    for cell in cells.iter().map(|cell| cell.trim()).collect::<HashSet<_>>() {
        match parse_label_list(cell) {
            Ok(Some(labels)) => {
                has_lists |= !labels.is_empty();
                whole_keys.extend(labels.iter().map(|label| compute_key(label)));
            }
            Ok(None) if !is_missing(cell) && !is_map(cell) => delimited_cells.push(cell),
            // The cell's row reports an error.
            Ok(None) | Err(_) => {}
        }
    }
    let mut splitter = Splitter { labels: Vec::new(), whole_keys };
    splitter.labels = delimited_cells.iter().map(|cell| vec![strip_brackets(cell)]).collect();
    let mut is_split = false;
    for separator in LIST_SEPARATORS {
        is_split |= splitter.try_separator(separator, !is_split);
    }
    for separator in FALLBACK_SEPARATORS {
        is_split = is_split || has_lists || splitter.try_separator(separator, false);
    }
    let lists: HashMap<String, String> = (delimited_cells.into_iter().zip(splitter.labels))
        .map(|(cell, labels)| (cell.to_owned(), serde_json::Value::from(labels).to_string()))
        .collect();
    for cell in cells {
        if let Some(list) = lists.get(cell.trim()) {
            cell.clone_from(list);
        }
    }
}

struct Splitter<'a> {
    /// The labels of each distinct cell so far.
    labels: Vec<Vec<&'a str>>,
    /// The keys of the labels that are never split.
    whole_keys: HashSet<String>,
}

impl<'a> Splitter<'a> {
    /// Returns whether it split any label at `separator`.
    fn try_separator(&mut self, separator: char, is_unconditional: bool) -> bool {
        let mut piece_keys = HashSet::default();
        let mut split_label = |&label: &&'a str| {
            if !label.contains(separator) || self.whole_keys.contains(&compute_key(label)) {
                return vec![label];
            }
            let pieces = label.split(separator).map(|piece| strip_quotes(piece.trim()));
            let pieces: Vec<&str> = pieces.filter(|piece| !piece.is_empty()).collect();
            piece_keys.extend(pieces.iter().map(|piece| compute_key(piece)));
            pieces
        };
        let split_labels: Vec<Vec<&str>> =
            self.labels.iter().map(|labels| labels.iter().flat_map(&mut split_label).collect()).collect();
        if piece_keys.is_empty() {
            return false;
        }
        let keys = self.collect_keys(&self.labels);
        let is_accepted = is_unconditional
            || (!keys.is_disjoint(&piece_keys) && self.collect_keys(&split_labels).len() <= keys.len());
        if is_accepted {
            self.labels = split_labels;
        }
        is_accepted
    }

    fn collect_keys(&self, labels: &[Vec<&str>]) -> HashSet<String> {
        labels
            .iter()
            .flatten()
            .map(|label| compute_key(label))
            .chain(self.whole_keys.iter().cloned())
            .collect()
    }
}

/// Removes the brackets of a list as Spark or PostgreSQL prints it, or of a Python set or tuple.
fn strip_brackets(cell: &str) -> &str {
    let strip_pair = |&(open, close): &(char, char)| {
        cell.strip_prefix(open)?.strip_suffix(close).filter(|content| !content.contains([open, close]))
    };
    BRACKETS.iter().find_map(strip_pair).map_or(cell, strip_quotes)
}

fn strip_quotes(label: &str) -> &str {
    let strip_pair = |quote: char| {
        label.strip_prefix(quote)?.strip_suffix(quote).filter(|content| !content.contains(quote))
    };
    strip_pair('\'').or_else(|| strip_pair('"')).unwrap_or(label)
}
