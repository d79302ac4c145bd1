//! One group's figures and its most praised and blamed aspects.

use minijinja::value::Serde;
use minijinja::{Value, context};

use super::share_bar::build_share_bar_context;
use crate::summarize::{Aspect, Group, Side, format_group_name};

/// The number of aspects on each side, and of opinion words for each.
const LIST_LENGTH: usize = 3;

pub(super) fn build_group_card_context(group: &Group, caption: &str) -> Value {
    let build_side = |(side, heading): (Side, &str)| {
        let build_aspect = |aspect: &Aspect| {
            let words = aspect.get_words(side);
            context!(
                name => aspect.name.as_str(),
                count => aspect.get_count(side),
                words => words[..words.len().min(LIST_LENGTH)].join(", "),
                quote => Serde(aspect.find_quote(side)),
            )
        };
        let aspects: Vec<Value> =
            group.list_top_aspects(side, LIST_LENGTH).into_iter().map(build_aspect).collect();
        context!(heading, class => Serde(side), aspects)
    };
    let sides = [(Side::Negative, "Most blamed"), (Side::Positive, "Most praised")].map(build_side).to_vec();
    let shares = build_share_bar_context(&group.sentiments);
    context!(name => format_group_name(&group.name), caption, shares, sides)
}
