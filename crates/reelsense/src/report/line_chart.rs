//! Curves on two axes.

use minijinja::value::Serde;
use minijinja::{Value, context};
use serde::Serialize;

use super::axis::Axis;

/// The plot without its labels, in SVG units. With them it is as wide as a phone, so its text stays legible.
const WIDTH: f64 = 290.0;
const HEIGHT: f64 = 220.0;

/// The number of series colors in `style.css`.
pub(super) const COLOR_COUNT: usize = 8;

/// Curves that share their axes.
#[derive(Clone, Debug)]
pub struct LineChart {
    /// The caption.
    pub title: String,
    /// The horizontal axis.
    pub x: Axis,
    /// The vertical axis.
    pub y: Axis,
    /// The curves, each in its own color.
    pub series: Vec<Series>,
}

/// How a curve is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stroke {
    /// A plain line.
    Solid,
    /// A line with a dot at each point.
    Dotted,
    /// A grey, dashed line to compare with, such as chance or a published figure.
    Guide,
}

/// One curve.
#[derive(Clone, Debug)]
pub struct Series {
    name: String,
    stroke: Stroke,
    points: Vec<[f64; 2]>,
}

impl Series {
    /// A curve through `[x, y]` points, without those that are not finite.
    pub fn new(name: &str, stroke: Stroke, mut points: Vec<[f64; 2]>) -> Self {
        points.retain(|point| point.iter().all(|value| value.is_finite()));
        Self { name: name.to_owned(), stroke, points }
    }
}

pub(super) fn build_line_chart_context(chart: &LineChart) -> Value {
    let points = || chart.series.iter().flat_map(|series| &series.points);
    let x = chart.x.fit_scale(points().map(|point| point[0]));
    let y = chart.y.fit_scale(points().map(|point| point[1]));
    let build_context = |(index, series): (usize, &Series)| {
        let to_position =
            |point: &[f64; 2]| [WIDTH * x.normalize(point[0]), HEIGHT * (1.0 - y.normalize(point[1]))];
        let mut positions: Vec<_> = series.points.iter().map(to_position).collect();
        // At most two points to an SVG unit, which bounds the size of a long curve.
        positions.dedup_by(|next, previous| (next[0] - previous[0]).hypot(next[1] - previous[1]) < 0.5);
        let points: Vec<_> = positions
            .iter()
            .map(|position| position.map(|coordinate| format!("{coordinate:.1}")).to_vec())
            .collect();
        context!(name => series.name.as_str(), stroke => Serde(series.stroke), color => index % COLOR_COUNT, points)
    };
    let series: Vec<Value> = chart.series.iter().enumerate().map(build_context).collect();
    let x = context!(title => chart.x.title.as_str(), ticks => x.ticks);
    let y = context!(title => chart.y.title.as_str(), ticks => y.ticks);
    context!(title => chart.title.as_str(), width => WIDTH, height => HEIGHT, x, y, series)
}
