//! The rows that CSV and workbooks share.

use std::borrow::Cow;

use crate::summarize::types::{Finding, Group, Share, Side, Summary};

/// The number of aspects or findings that one cell lists.
const LIST_LENGTH: usize = 5;

/// How a spreadsheet shows a cell.
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(feature = "excel"), expect(dead_code))]
pub(super) enum Style {
    Name,
    /// A name under a heading that comes from the user's file.
    GroupValue,
    List,
    Prose,
    Date,
    Integer,
    Decimal,
    Percent,
    Scientific,
}

pub(super) enum Value {
    Missing,
    Text(String),
    Number(f64),
}

pub(super) struct Field {
    /// In snake case, unless the style is [`Style::GroupValue`].
    pub heading: Cow<'static, str>,
    pub style: Style,
    pub value: Value,
}

/// All rows of one table have the same headings.
#[derive(Default)]
pub(super) struct Row {
    pub fields: Vec<Field>,
}

impl Row {
    pub fn push_styled_text(
        &mut self,
        heading: impl Into<Cow<'static, str>>,
        style: Style,
        text: impl Into<String>,
    ) -> &mut Self {
        self.fields.push(Field { heading: heading.into(), style, value: Value::Text(text.into()) });
        self
    }

    pub fn push_text(&mut self, heading: &'static str, text: impl Into<String>) -> &mut Self {
        self.push_styled_text(heading, Style::Name, text)
    }

    pub fn push_number(
        &mut self,
        heading: impl Into<Cow<'static, str>>,
        style: Style,
        number: Option<f64>,
    ) -> &mut Self {
        self.fields.push(Field {
            heading: heading.into(),
            style,
            value: number.map_or(Value::Missing, Value::Number),
        });
        self
    }

    pub fn push_count(&mut self, heading: &'static str, count: usize) -> &mut Self {
        self.push_number(heading, Style::Integer, Some(count as f64))
    }

    /// Adds a field for each of `columns`. Missing values are empty.
    pub fn push_group_values(&mut self, columns: &[String], values: &[impl AsRef<str>]) -> &mut Self {
        for (index, column) in columns.iter().enumerate() {
            self.push_styled_text(
                column.clone(),
                Style::GroupValue,
                values.get(index).map_or("", AsRef::as_ref),
            );
        }
        self
    }

    /// One JSON object. A group column whose name is taken gets the prefix `input_`.
    pub fn to_json(&self) -> String {
        let mut object = serde_json::Map::new();
        let is_reserved = |key: &str| {
            self.fields.iter().any(|field| field.style != Style::GroupValue && field.heading == key)
        };
        for field in &self.fields {
            let mut key = field.heading.to_string();
            while object.contains_key(&key) || (field.style == Style::GroupValue && is_reserved(&key)) {
                key.insert_str(0, "input_");
            }
            let value = match &field.value {
                Value::Missing => serde_json::Value::Null,
                Value::Text(text) => text.as_str().into(),
                &Value::Number(number) if field.style == Style::Integer => (number as u64).into(),
                Value::Number(number) => ((number * 1e4).round() / 1e4).into(),
            };
            object.insert(key, value);
        }
        serde_json::Value::Object(object).to_string()
    }
}

/// Appends the figures of the file, a group or a period to `row`.
pub(super) fn build_figure_row(mut row: Row, summary: &Summary, group: &Group) -> Row {
    row.push_count("count", group.count)
        .push_count("declined", group.declined)
        .push_number("share", Style::Percent, group.share)
        .push_number("share_low", Style::Percent, group.interval.map(|[low, _]| low))
        .push_number("share_high", Style::Percent, group.interval.map(|[_, high]| high));
    let mut push_shares = |prefix: &str, shares: &[Share]| {
        for share in shares {
            row.push_number(format!("{prefix}_{}", share.label), Style::Percent, share.share);
        }
    };
    push_shares("sentiment", &group.sentiments);
    if summary.has_further_classes() {
        push_shares("class", &group.classes);
    }
    if summary.overall.predicted_stars.is_some() {
        row.push_number("predicted_stars", Style::Decimal, group.predicted_stars);
    }
    if summary.rating_scale.is_some() {
        row.push_number("mean_rating", Style::Decimal, group.mean_rating)
            .push_count("contradicting", group.contradicting);
    }
    let findings: Vec<String> = group.distinctive.iter().take(LIST_LENGTH).map(Finding::describe).collect();
    // The file's findings are those of its groups and periods.
    let is_file = std::ptr::eq(group, &summary.overall);
    row.push_styled_text("most_praised", Style::List, group.format_top_aspects(Side::Positive, LIST_LENGTH))
        .push_styled_text("most_blamed", Style::List, group.format_top_aspects(Side::Negative, LIST_LENGTH))
        .push_styled_text(
            "distinctive",
            Style::Prose,
            if is_file { String::new() } else { findings.join("; ") },
        );
    row
}
