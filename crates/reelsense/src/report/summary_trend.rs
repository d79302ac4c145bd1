//! The line charts of a summary's periods.

use super::axis::Axis;
use super::line_chart::{LineChart, Series, Stroke};
use crate::formatting::truncate_name;
use crate::summarize::{Group, Summary, TrendPoint, format_group_name};

/// With more points, the dots of a curve would overlap.
const MAX_DOT_COUNT: usize = 36;
const MAX_GROUP_SERIES_COUNT: usize = 5;

/// The share and the volume of each period and, where they apply, the stars and the shares of the largest groups.
pub(super) fn build_trend_charts(summary: &Summary) -> Vec<LineChart> {
    let indices = || summary.periods.iter().filter_map(|period| period.period_index);
    let (Some(period), Some(first), Some(last)) = (summary.period, indices().min(), indices().max()) else {
        return Vec::new();
    };
    let stroke = if summary.periods.len() <= MAX_DOT_COUNT { Stroke::Dotted } else { Stroke::Solid };
    let build_chart = |title: String, y: Axis, series: Vec<Series>| LineChart {
        title,
        x: Axis::labelled("", first..=last, |index| period.format_index(index)),
        y,
        series,
    };
    let build_series = |name: &str, stroke: Stroke, get_value: &dyn Fn(&Group) -> Option<f64>| {
        let get_point = |period: &Group| Some([period.period_index?.into(), get_value(period)?]);
        Series::new(name, stroke, summary.periods.iter().filter_map(get_point).collect())
    };
    let label = truncate_name(&summary.label);
    let share_axis = || Axis::percent("").covering(0.0, 1.0);

    let mut share_series = vec![build_series(&label, stroke, &|period| period.share)];
    for (name, end) in [("95% interval", 0), ("", 1)] {
        share_series.push(build_series(name, Stroke::Guide, &|period| Some(period.interval?[end])));
    }
    let mut charts = vec![build_chart(format!("Share “{label}”"), share_axis(), share_series)];
    if summary.group_count > 1 {
        let build_group_series = |group: &Group| {
            let get_point = |point: &TrendPoint| Some([point.period_index.into(), point.share?]);
            Series::new(
                &format_group_name(&group.name),
                stroke,
                group.trend.iter().filter_map(get_point).collect(),
            )
        };
        let series =
            summary.groups.iter().take(MAX_GROUP_SERIES_COUNT).map(build_group_series).collect::<Vec<_>>();
        let scope = if series.len() < summary.group_count { "in the largest groups" } else { "by group" };
        charts.push(build_chart(format!("Share “{label}” {scope}"), share_axis(), series));
    }
    if let Some([low, high]) = summary.rating_scale {
        let series = vec![build_series("mean rating", stroke, &|period| period.mean_rating)];
        charts.push(build_chart(
            "Mean rating".into(),
            Axis::number("").covering(low.into(), high.into()),
            series,
        ));
    }
    let series = vec![build_series("reviews", stroke, &|period| Some(period.count as f64))];
    charts.push(build_chart("Reviews".into(), Axis::number("").covering(0.0, 1.0), series));
    charts
}
