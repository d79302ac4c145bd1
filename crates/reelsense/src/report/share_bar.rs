//! Shares that sum to one, as the segments of one bar.

use minijinja::{Value, context};

use super::percent::{format_percent, format_percent_range};
use crate::summarize::Share;

/// `shares` are those of the four sentiments, whose labels are also CSS classes.
pub(super) fn build_share_bar_context(shares: &[Share]) -> Value {
    let build_context = |share: &Share| {
        Some(context!(
            label => share.label.as_str(),
            share => format_percent(share.share?),
            range => format_percent_range(share.interval?),
        ))
    };
    shares.iter().filter_map(build_context).collect()
}
