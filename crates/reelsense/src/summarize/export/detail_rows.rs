//! The workbook's rows for aspects, findings and reviews.

use super::rows::{Row, Style};
use crate::summarize::types::{Aspect, Finding, Scope, ScoredReview, Side, Summary};

/// Appends the fields of `aspect` to `row`.
pub(super) fn build_aspect_row(mut row: Row, aspect: &Aspect) -> Row {
    row.push_text("aspect", &aspect.name)
        .push_count("mentions", aspect.mentions)
        .push_count("positive", aspect.positive)
        .push_count("negative", aspect.negative)
        .push_count("mixed", aspect.mixed)
        .push_number("share_negative", Style::Percent, Some(aspect.negative as f64 / aspect.mentions as f64))
        .push_styled_text("praised_as", Style::List, aspect.positive_words.join(", "))
        .push_styled_text("blamed_as", Style::List, aspect.negative_words.join(", "));
    let quote_headings =
        [(Side::Positive, "praise_row", "praise"), (Side::Negative, "complaint_row", "complaint")];
    for (side, row_heading, quote_heading) in quote_headings {
        let quote = aspect.find_quote(side);
        row.push_styled_text(quote_heading, Style::Prose, quote.map_or("", |quote| &quote.text));
        row.push_number(row_heading, Style::Integer, quote.map(|quote| quote.row as f64));
    }
    row.push_styled_text("terms", Style::List, aspect.terms.join(", "));
    row
}

pub(super) fn build_finding_row(finding: &Finding) -> Row {
    let is_group = finding.scope == Scope::Group;
    let mut row = Row::default();
    row.push_text("name", &finding.name)
        .push_text("aspect", &finding.aspect)
        .push_styled_text("finding", Style::List, finding.describe())
        .push_count("reviews", finding.count)
        .push_number("rate", Style::Percent, Some(finding.rate))
        .push_number("baseline_rate", Style::Percent, Some(finding.baseline_rate))
        .push_text("baseline", if is_group { "other groups" } else { "earlier periods" })
        .push_number("p-value", Style::Scientific, Some(finding.p_value));
    row
}

pub(super) fn build_review_row(summary: &Summary, group_columns: &[String], review: ScoredReview) -> Row {
    let list_aspects = |label: &str| {
        let mentions = review.aspects.iter().filter(|aspect| aspect.label == label);
        let mut names: Vec<&str> = mentions.map(|aspect| aspect.name).collect();
        names.sort_unstable();
        names.dedup();
        names.join(", ")
    };
    let mut row = Row::default();
    row.push_count("row", review.row as usize).push_group_values(group_columns, &review.values);
    if summary.period.is_some() {
        row.push_styled_text("date", Style::Date, review.date.unwrap_or_default());
        row.push_text("period", review.period.unwrap_or_default());
    }
    row.push_styled_text("text", Style::Prose, review.text)
        .push_text("prediction", review.classes.join(", "))
        .push_number("confidence", Style::Percent, review.confidence.map(f64::from))
        .push_text("reason", review.reason.unwrap_or_default());
    if !summary.overall.sentiments.is_empty() {
        row.push_text("sentiment", review.sentiment.unwrap_or_default());
    }
    if summary.overall.predicted_stars.is_some() {
        row.push_number("predicted_stars", Style::Decimal, review.predicted_stars.map(f64::from));
    }
    if summary.rating_scale.is_some() {
        row.push_number("rating", Style::Decimal, review.rating.map(f64::from));
        row.push_text("contradicts_rating", if review.contradicts_rating { "yes" } else { "no" });
    }
    row.push_styled_text("praised", Style::List, list_aspects("positive"));
    row.push_styled_text("blamed", Style::List, list_aspects("negative"));
    row
}
