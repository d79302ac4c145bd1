//! Shares as horizontal bars, one to a row.

use minijinja::value::Serde;
use minijinja::{Value, context};

use super::percent::{format_percent, format_percent_range};

/// A share from 0 to 1, with its uncertainty.
#[derive(Clone, Debug, Default)]
pub struct Bar {
    /// The bar's name.
    pub name: String,
    /// A caption beside the name.
    pub note: String,
    /// The length of the bar; `None` draws none.
    pub share: Option<f64>,
    /// The bounds of the error bar.
    pub interval: Option<[f64; 2]>,
    /// Lists with headings, in a collapsible section under the bar.
    pub details: Vec<(String, Vec<String>)>,
}

pub(super) fn build_bar_chart_context(title: &str, bars: impl IntoIterator<Item = Bar>) -> Value {
    let build_context = |bar: Bar| {
        context!(
            name => bar.name,
            note => bar.note,
            share => bar.share.map(format_percent),
            bounds => bar.interval.map(|interval| interval.map(format_percent).to_vec()),
            range => bar.interval.map(format_percent_range),
            details => Serde(&bar.details),
        )
    };
    let bars: Vec<Value> = bars.into_iter().map(build_context).collect();
    context!(title, bars)
}
