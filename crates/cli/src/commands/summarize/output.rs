//! A summary as text for a terminal.

use anstyle::Style;
use reelsense::data::terminal_safe;
use reelsense::formatting::{format_count, truncate_name, truncate_text};
use reelsense::summarize::{Aspect, Finding, Group, Phrase, Scope, Share, Side, Summary, format_group_name};

use crate::console::format_table;

pub const MAX_GROUP_COUNT: usize = 1000;
const MAX_PERIOD_COUNT: usize = 36;
const MAX_CLASS_COUNT: usize = 8;
const MAX_ASPECT_COUNT: usize = 10;
const MAX_FINDING_COUNT: usize = 10;
const MAX_QUOTE_COUNT: usize = 3;
/// The number of aspects, phrases or opinion words in one cell.
const CELL_ITEM_COUNT: usize = 2;
const MAX_TEXT_CHARACTER_COUNT: usize = 90;
const HEADING: Style = Style::new().bold();

/// The sections that have content. The groups come last, because they can be many.
pub fn format_summary(summary: &Summary) -> String {
    let overall = &summary.overall;
    let sections = [
        format_overview(summary),
        format_section(format_aspects(overall)),
        format_section(format_quotes(overall, Side::Negative, "most blamed")),
        format_section(format_quotes(overall, Side::Positive, "most praised")),
        format_section(format_findings(summary, Scope::Group, &summary.by, "elsewhere")),
        format_section(format_findings(summary, Scope::Period, get_period_name(summary), "before")),
        format_section(format_contradictions(summary)),
        format_periods(summary),
        format_groups(summary),
    ];
    sections.into_iter().filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n\n")
}

fn get_period_name(summary: &Summary) -> &'static str {
    summary.period.unwrap_or_default().as_str()
}

/// A table whose first row is its header; nothing if it has no other row.
fn format_section(rows: Vec<Vec<String>>) -> String {
    let table = format_table(&rows, usize::MAX);
    table
        .split_once('\n')
        .map_or_else(String::new, |(header, body)| format!("{HEADING}{header}{HEADING:#}\n{body}"))
}

fn build_header(headings: &[&str]) -> Vec<Vec<String>> {
    vec![headings.iter().map(|heading| truncate_name(heading)).collect()]
}

fn format_share(share: Option<f64>) -> String {
    share.map_or("-".into(), |share| format!("{:.0}%", 100.0 * share))
}

fn format_interval(interval: Option<[f64; 2]>) -> String {
    interval.map_or("-".into(), |[low, high]| format!("{:.0}% to {:.0}%", 100.0 * low, 100.0 * high))
}

fn format_overview(summary: &Summary) -> String {
    let overall = &summary.overall;
    let mut lines = vec![format_count(overall.count, "text")];
    if overall.share.is_some() {
        let label = truncate_name(&summary.label);
        lines[0] +=
            &format!(", {} {label} ({})", format_share(overall.share), format_interval(overall.interval));
    }
    if let Some((rating, [low, high])) = overall.mean_rating.zip(summary.rating_scale) {
        lines[0] += &format!(", mean rating {rating:.2} on the scale {low} to {high}");
    }
    if overall.sentiments.iter().any(|share| share.count > 0) {
        lines.push(format!("sentiments: {}", format_shares(&overall.sentiments)));
    }
    if summary.has_further_classes() {
        lines.push(format!("classes: {}", format_shares(&overall.classes)));
    }
    lines.iter().map(|line| terminal_safe(line)).collect::<Vec<_>>().join("\n")
}

/// The largest shares, in descending order.
fn format_shares(shares: &[Share]) -> String {
    let mut shares: Vec<&Share> = shares.iter().collect();
    shares.sort_by_key(|share| std::cmp::Reverse(share.count));
    let format_item =
        |share: &&Share| format!("{} {}", format_share(share.share), truncate_name(&share.label));
    shares.iter().take(MAX_CLASS_COUNT).map(format_item).collect::<Vec<_>>().join(", ")
}

fn format_aspects(group: &Group) -> Vec<Vec<String>> {
    let format_aspect = |aspect: &Aspect| {
        let counts = [aspect.mentions, aspect.positive, aspect.negative].map(|count| count.to_string());
        let words = Side::ALL
            .map(|side| aspect.get_words(side).iter().take(3).cloned().collect::<Vec<_>>().join(", "));
        [aspect.name.clone()].into_iter().chain(counts).chain(words).collect()
    };
    let mut rows = build_header(&["aspect", "texts", "praise", "blame", "praised as", "blamed as"]);
    rows.extend(group.aspects.iter().take(MAX_ASPECT_COUNT).map(format_aspect));
    rows
}

fn format_text(text: &str) -> String {
    truncate_text(&text.split_whitespace().collect::<Vec<_>>().join(" "), MAX_TEXT_CHARACTER_COUNT)
}

fn format_quotes(group: &Group, side: Side, heading: &str) -> Vec<Vec<String>> {
    let format_quote = |aspect: &Aspect| {
        let quote = aspect.find_quote(side)?;
        Some(vec![aspect.name.clone(), quote.row.to_string(), format_text(&quote.text)])
    };
    let mut rows = build_header(&[heading, "row", "quote"]);
    rows.extend(group.list_top_aspects(side, MAX_QUOTE_COUNT).into_iter().filter_map(format_quote));
    rows
}

fn format_findings(summary: &Summary, scope: Scope, heading: &str, baseline: &str) -> Vec<Vec<String>> {
    let format_finding = |finding: &Finding| {
        let [rate, baseline_rate] = [finding.rate, finding.baseline_rate].map(Some).map(format_share);
        vec![format_group_name(&finding.name), finding.describe(), rate, baseline_rate]
    };

    let mut rows = build_header(&[heading, "stands out for", "of its texts", baseline]);
    rows.extend(summary.list_top_findings(scope, MAX_FINDING_COUNT).into_iter().map(format_finding));
    rows
}

fn format_contradictions(summary: &Summary) -> Vec<Vec<String>> {
    let heading = format!("text that contradicts its rating ({} in all)", summary.overall.contradicting);
    let mut rows = build_header(&["row", "rating", &heading]);
    for review in summary.contradictions.iter().take(MAX_QUOTE_COUNT) {
        rows.push(vec![review.row.to_string(), review.rating.to_string(), format_text(&review.text)]);
    }
    rows
}

fn format_periods(summary: &Summary) -> String {
    let omitted_count = summary.periods.len().saturating_sub(MAX_PERIOD_COUNT);
    let table = format_subsets(summary, get_period_name(summary), &summary.periods[omitted_count..]);
    table + &describe_omitted(omitted_count, "earlier period")
}

fn format_groups(summary: &Summary) -> String {
    let groups = &summary.groups[..summary.groups.len().min(MAX_GROUP_COUNT)];
    format_subsets(summary, &summary.by, groups)
        + &describe_omitted(summary.group_count - groups.len(), "group")
}

fn describe_omitted(count: usize, noun: &str) -> String {
    if count == 0 {
        String::new()
    } else {
        format!("\nomitted: {}; --json has all", format_count(count, noun))
    }
}

fn format_subsets(summary: &Summary, heading: &str, subsets: &[Group]) -> String {
    let has_ratings = summary.rating_scale.is_some();
    let has_classes = summary.has_further_classes();
    let mut headings = vec![heading, "texts", &summary.label, "95% interval"];
    headings.extend(has_ratings.then_some("rating"));
    headings.extend(has_classes.then_some("classes"));
    headings.extend(["for", "against"]);
    let format_subset = |group: &Group| {
        let name = format_group_name(&group.name);
        let mut row =
            vec![name, group.count.to_string(), format_share(group.share), format_interval(group.interval)];
        row.extend(
            has_ratings.then(|| group.mean_rating.map_or("-".into(), |rating| format!("{rating:.2}"))),
        );
        row.extend(has_classes.then(|| format_shares(&group.classes)));
        row.push(format_side(group, Side::Positive, &group.phrases_for));
        row.push(format_side(group, Side::Negative, &group.phrases_against));
        row
    };
    let mut rows = build_header(&headings);
    rows.extend(subsets.iter().map(format_subset));
    format_section(rows)
}

/// The top aspects of one side or, if the group has no aspects, its top phrases.
fn format_side(group: &Group, side: Side, phrases: &[Phrase]) -> String {
    if !group.aspects.is_empty() {
        return group.format_top_aspects(side, CELL_ITEM_COUNT);
    }
    phrases
        .iter()
        .take(CELL_ITEM_COUNT)
        .map(|phrase| truncate_name(&phrase.text))
        .collect::<Vec<_>>()
        .join("; ")
}
