//! The page of a summary.

use std::cmp::Reverse;

use super::aspect_chart::build_aspect_chart_context;
use super::bar_chart::Bar;
use super::error::ReportError;
use super::group_card::build_group_card_context;
use super::page::Column::{Name, Number, Prose};
use super::page::{Figure, Page};
use super::percent::{format_percent, format_percent_range};
use super::share_bar::build_share_bar_context;
use super::summary_trend::build_trend_charts;
use crate::formatting::{format_count, truncate_name};
use crate::summarize::ranking::{EXTREME_GROUP_COUNT, select_extremes};
use crate::summarize::{
    Contradiction, Finding, Group, Phrase, Scope, Share, Side, Summary, format_group_name,
};

/// The number of groups that [`render_summary`] lists.
pub const MAX_REPORT_GROUP_COUNT: usize = 300;
const MAX_CARD_COUNT: usize = 12;
const MAX_ASPECT_COUNT: usize = 15;
const MAX_CLASS_COUNT: usize = 30;
const MAX_PERIOD_COUNT: usize = 24;
const MAX_FINDING_COUNT: usize = 15;
const MAX_CONTRADICTION_COUNT: usize = 10;

/// Renders a page of bounded size: the file's shares and aspects, the findings, the trend, the 300 largest groups and
/// the reviews that contradict their ratings. With more than 30 groups, it also lists the highest and the lowest.
pub fn render_summary(title: &str, summary: &Summary) -> Result<String, ReportError> {
    let mut page = Page::new(title);
    add_overview(&mut page, summary);
    add_findings(&mut page, summary);
    let aspects = &summary.overall.aspects;
    if !aspects.is_empty() {
        let context = build_aspect_chart_context(&aspects[..aspects.len().min(MAX_ASPECT_COUNT)]);
        page.heading("What is praised and blamed").add_part("aspect_chart", context);
    }
    add_trend(&mut page, summary);
    add_groups(&mut page, summary);
    add_contradictions(&mut page, summary);
    page.heading("How to read this").paragraph(
        "Every figure is a model's prediction. Ranges and whiskers are 95% intervals for sampling error alone. \
         Reviews without a prediction, such as those that state no opinion, are excluded from the share. \
         Rows are numbered as in a spreadsheet of the input.",
    );
    page.render()
}

fn add_overview(page: &mut Page, summary: &Summary) {
    let overall = &summary.overall;
    let build_figure = |name: &str, value: String, note: String| Figure { name: name.into(), value, note };
    let mut figures = vec![build_figure(
        "Reviews",
        overall.count.to_string(),
        format!("{} without a prediction", overall.declined),
    )];
    if let Some((share, interval)) = overall.share.zip(overall.interval) {
        let name = format!("Share “{}”", truncate_name(&summary.label));
        figures.push(build_figure(&name, format_percent(share), format_percent_range(interval)));
    }
    if let Some((rating, [low, high])) = overall.mean_rating.zip(summary.rating_scale) {
        figures.push(build_figure(
            "Mean rating",
            format!("{rating:.2}"),
            format!("on a scale of {low} to {high}"),
        ));
    }
    if let Some(stars) = overall.predicted_stars {
        figures.push(build_figure("Predicted stars", format!("{stars:.2}"), "from the text alone".into()));
    }
    if !summary.by.is_empty() {
        figures.push(build_figure(
            "Groups",
            summary.group_count.to_string(),
            format!("by {}", truncate_name(&summary.by)),
        ));
    }
    page.figures(&figures);
    if !overall.sentiments.is_empty() {
        page.add_part("share_bar", build_share_bar_context(&overall.sentiments));
    }
    if summary.has_further_classes() {
        let mut classes: Vec<&Share> = overall.classes.iter().collect();
        let mut title = "Classes";
        if classes.len() > MAX_CLASS_COUNT {
            classes.sort_by_key(|class| Reverse(class.count));
            classes.truncate(MAX_CLASS_COUNT);
            title = "Most frequent classes";
        }
        let build_class_bar = |class: &Share| Bar {
            name: truncate_name(&class.label),
            note: format_count(class.count, "review"),
            share: class.share,
            interval: class.interval,
            details: Vec::new(),
        };
        page.bar_chart(title, classes.into_iter().map(build_class_bar));
    }
}

fn add_findings(page: &mut Page, summary: &Summary) {
    if summary.group_count < 2 && summary.periods.len() < 2 {
        return;
    }
    page.heading("What stands out");
    if summary.overall.distinctive.is_empty() {
        page.paragraph(
            "No group or period differs from the others, on any aspect, by more than chance explains.",
        );
    }
    let format_finding = |finding: &Finding| {
        let [rate, baseline_rate] = [finding.rate, finding.baseline_rate].map(format_percent);
        [format_group_name(&finding.name), finding.describe(), finding.count.to_string(), rate, baseline_rate]
    };
    for (scope, name, baseline) in
        [(Scope::Group, "Group", "Other groups"), (Scope::Period, "Period", "Earlier periods")]
    {
        let rows: Vec<_> =
            summary.list_top_findings(scope, MAX_FINDING_COUNT).into_iter().map(format_finding).collect();
        if !rows.is_empty() {
            page.table(
                [Name(name), Name("Finding"), Number("Reviews"), Number("Of its reviews"), Number(baseline)],
                rows,
            );
        }
    }
}

fn add_trend(page: &mut Page, summary: &Summary) {
    let Some(period) = summary.period else { return };
    page.heading(&format!("Trend by {}", period.as_str()));
    if summary.undated > 0 {
        page.paragraph(&format!("Omitted: {} without a date.", format_count(summary.undated, "review")));
    }
    for chart in build_trend_charts(summary) {
        page.line_chart(&chart);
    }
    let omitted_count = summary.periods.len().saturating_sub(MAX_PERIOD_COUNT);
    let format_period = |period: &Group| {
        let [praised, blamed] = Side::ALL.map(|side| period.format_top_aspects(side, 3));
        [
            period.name.clone(),
            period.count.to_string(),
            period.share.map_or("–".into(), format_percent),
            blamed,
            praised,
        ]
    };
    let heading = if omitted_count > 0 { "Latest periods" } else { "Period" };
    let columns =
        [Name(heading), Number("Reviews"), Number("Share"), Name("Most blamed"), Name("Most praised")];
    page.table(columns, summary.periods[omitted_count..].iter().map(format_period));
}

fn add_groups(page: &mut Page, summary: &Summary) {
    if summary.groups.is_empty() {
        return;
    }
    let label = truncate_name(&summary.label);
    let to_bar = |group| build_bar(group, &label);
    let ranked: Vec<_> = summary.groups.iter().filter_map(|group| Some((group, group.interval?))).collect();
    if ranked.len() > 3 * EXTREME_GROUP_COUNT {
        page.heading("Highest and lowest").paragraph(
            "Ranked by the conservative end of the interval, so that a small group does not lead by chance.",
        );
        let [highest, lowest] = select_extremes(ranked);
        page.bar_chart("Highest", highest.into_iter().map(to_bar))
            .bar_chart("Lowest", lowest.into_iter().map(to_bar));
    }
    let mut listed: Vec<&Group> = summary.groups.iter().collect();
    listed.sort_by_key(|group| Reverse(group.count));
    listed.truncate(MAX_REPORT_GROUP_COUNT);
    if listed.len() < summary.group_count {
        let listed_review_count: usize = listed.iter().map(|group| group.count).sum();
        page.heading("Largest groups").paragraph(&format!(
            "Omitted: {} with {}. The JSON output has every group.",
            format_count(summary.group_count - listed.len(), "group"),
            format_count(summary.overall.count.saturating_sub(listed_review_count), "text")
        ));
    } else {
        page.heading("All groups");
    }
    let title = format!("Share “{label}” by {}", truncate_name(&summary.by));
    page.bar_chart(&title, listed.iter().copied().map(to_bar));

    listed.retain(|group| !group.aspects.is_empty());
    if !listed.is_empty() {
        page.heading(if listed.len() > MAX_CARD_COUNT {
            "The largest groups in detail"
        } else {
            "Groups in detail"
        });
    }
    for group in listed.into_iter().take(MAX_CARD_COUNT) {
        let rating = group.mean_rating.map(|rating| format!(" · mean rating {rating:.2}"));
        let caption = format_count(group.count, "review") + &rating.unwrap_or_default();
        page.add_part("group_card", build_group_card_context(group, &caption));
    }
}

fn add_contradictions(page: &mut Page, summary: &Summary) {
    if summary.contradictions.is_empty() {
        return;
    }
    let format_contradiction = |review: &Contradiction| {
        [
            review.row.to_string(),
            review.rating.to_string(),
            truncate_name(&review.prediction),
            review.text.clone(),
        ]
    };
    let rows: Vec<_> =
        summary.contradictions.iter().take(MAX_CONTRADICTION_COUNT).map(format_contradiction).collect();
    page.heading("Reviews that contradict their rating")
        .paragraph(&format!(
            "The clearest {} of {}. Either the rating or the prediction is wrong.",
            rows.len(),
            summary.overall.contradicting
        ))
        .table([Number("Row"), Number("Rating"), Name("Predicted"), Prose("Text")], rows);
}

fn build_bar(group: &Group, label: &str) -> Bar {
    let format_phrase = |phrase: &Phrase| match phrase.count {
        0..=1 => truncate_name(&phrase.text),
        count => format!("{} ×{count}", truncate_name(&phrase.text)),
    };
    let details = [("For", &group.phrases_for), ("Against", &group.phrases_against)]
        .into_iter()
        .filter(|(_, phrases)| !phrases.is_empty())
        .map(|(side, phrases)| (format!("{side} “{label}”"), phrases.iter().map(format_phrase).collect()));
    let mut note = format_count(group.count, "review");
    if group.declined > 0 {
        note += &format!(", {} excluded", group.declined);
    }
    Bar {
        name: format_group_name(&group.name),
        note,
        share: group.share,
        interval: group.interval,
        details: details.collect(),
    }
}
