//! The section on accuracy against coverage.

use super::axis::Axis;
use super::line_chart::{LineChart, Series, Stroke};
use super::page::Column::Number;
use super::page::Page;
use super::percent::format_percent;
use crate::evaluate::CoveragePoint;

/// `metric` names the points' accuracy. With fewer than two points there is no choice to show.
pub(super) fn add_coverage(page: &mut Page, metric: &str, points: &[CoveragePoint]) {
    if points.len() < 2 {
        return;
    }
    page.heading(&format!("{metric} against coverage"));
    page.paragraph(
        "A minimum confidence declines the least certain texts. Coverage is the share that is left.",
    );
    let curve = points.iter().map(|point| [point.coverage, point.accuracy]).collect();
    page.line_chart(&LineChart {
        title: format!("{metric} on the texts that are left"),
        x: Axis::percent("Coverage"),
        y: Axis::percent(metric),
        series: vec![Series::new("", Stroke::Dotted, curve)],
    });
    let format_row = |point: &CoveragePoint| {
        let [coverage, accuracy] = [point.coverage, point.accuracy].map(format_percent);
        [point.min_confidence.to_string(), point.count.to_string(), coverage, accuracy]
    };
    let columns = [Number("Minimum confidence"), Number("Texts"), Number("Coverage"), Number(metric)];
    page.narrow_table(columns, points.iter().map(format_row));
}
