//! Praise and blame of aspects, as diverging bars with opinion words and quotes.

use minijinja::value::Serde;
use minijinja::{Value, context};

use super::percent::format_percent;
use crate::summarize::{Aspect, Side};

/// The number of opinion words on each side.
const WORD_COUNT: usize = 3;

pub(super) fn build_aspect_chart_context(aspects: &[Aspect]) -> Value {
    let max_count =
        aspects.iter().map(|aspect| aspect.positive.max(aspect.negative)).max().unwrap_or(0).max(1);
    let build_side = |aspect: &Aspect, side: Side| {
        let words = aspect.get_words(side);
        context!(
            count => aspect.get_count(side),
            width => format_percent(aspect.get_count(side) as f64 / max_count as f64),
            words => words[..words.len().min(WORD_COUNT)].join(", "),
            quote => Serde(aspect.find_quote(side)),
        )
    };
    let build_context = |aspect: &Aspect| {
        context!(
            name => aspect.name.as_str(),
            mentions => aspect.mentions,
            negative => build_side(aspect, Side::Negative),
            positive => build_side(aspect, Side::Positive),
        )
    };
    aspects.iter().map(build_context).collect()
}
