//! A page as a list of parts, each rendered by the template of its kind.

use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, Value, context};
use reelsense_core::metrics::Evaluation;
use serde::Serialize;

use super::bar_chart::{Bar, build_bar_chart_context};
use super::confusion::{MAX_MATRIX_CLASS_COUNT, build_matrix_context, format_confused_pairs};
use super::error::ReportError;
use super::line_chart::{LineChart, build_line_chart_context};

const TEMPLATES: [(&str, &str); 12] = [
    ("page", include_str!("templates/page.html")),
    ("style", include_str!("templates/style.css")),
    ("heading", "<h2>{{ part }}</h2>"),
    ("paragraph", "<p>{{ part }}</p>"),
    ("figures", include_str!("templates/figures.html")),
    ("table", include_str!("templates/table.html")),
    ("line_chart", include_str!("templates/line_chart.html")),
    ("bar_chart", include_str!("templates/bar_chart.html")),
    ("aspect_chart", include_str!("templates/aspect_chart.html")),
    ("share_bar", include_str!("templates/share_bar.html")),
    ("group_card", include_str!("templates/group_card.html")),
    ("confusion", include_str!("templates/confusion.html")),
];

/// A page under construction. Every string is HTML-escaped.
/// Consecutive charts are laid out side by side if the viewport is wide enough.
#[derive(Clone, Debug)]
pub struct Page {
    title: String,
    parts: Vec<Value>,
}

/// A headline number.
#[derive(Clone, Debug, Serialize)]
pub struct Figure {
    /// What was measured.
    pub name: String,
    /// The number, with its unit.
    pub value: String,
    /// A caption under the value; may be empty.
    pub note: String,
}

/// The heading of a table's column, and what its cells hold.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(tag = "kind", content = "heading", rename_all = "lowercase")]
pub enum Column<'a> {
    /// A few words.
    Name(&'a str),
    /// A number, aligned right.
    Number(&'a str),
    /// Long text, which wraps to its own line on a narrow screen.
    Prose(&'a str),
}

impl Page {
    /// An empty page.
    pub fn new(title: &str) -> Self {
        Self { title: title.to_owned(), parts: Vec::new() }
    }

    /// Starts a section.
    pub fn heading(&mut self, text: &str) -> &mut Self {
        self.add_part("heading", text)
    }

    /// Adds a paragraph.
    pub fn paragraph(&mut self, text: &str) -> &mut Self {
        self.add_part("paragraph", text)
    }

    /// Adds a row of headline numbers.
    pub fn figures(&mut self, figures: &[Figure]) -> &mut Self {
        self.add_part("figures", Serde(figures))
    }

    /// Adds a table; each row has a cell for each column.
    pub fn table<const N: usize>(
        &mut self,
        columns: [Column; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> &mut Self {
        self.add_table(&columns, rows.into_iter().map(Vec::from).collect(), false)
    }

    /// Adds a table that is laid out like a chart.
    pub(super) fn narrow_table<const N: usize>(
        &mut self,
        columns: [Column; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> &mut Self {
        self.add_table(&columns, rows.into_iter().map(Vec::from).collect(), true)
    }

    fn add_table(&mut self, columns: &[Column], rows: Vec<Vec<String>>, is_narrow: bool) -> &mut Self {
        let has_prose = columns.iter().any(|column| matches!(column, Column::Prose(_)));
        self.add_part("table", context!(columns => Serde(columns), rows, has_prose, is_narrow))
    }

    /// Adds a bar chart.
    pub fn bar_chart(&mut self, title: &str, bars: impl IntoIterator<Item = Bar>) -> &mut Self {
        self.add_part("bar_chart", build_bar_chart_context(title, bars))
    }

    /// Adds a line chart with its legend.
    pub fn line_chart(&mut self, chart: &LineChart) -> &mut Self {
        self.add_part("line_chart", build_line_chart_context(chart))
    }

    /// Adds the confusion matrix of `evaluation`. Each cell is shaded by its share of its row, and declined rows get
    /// a last column. For more than 30 classes, adds the most confused pairs instead.
    pub fn confusion_matrix(&mut self, title: &str, evaluation: &Evaluation) -> &mut Self {
        if evaluation.labels.len() <= MAX_MATRIX_CLASS_COUNT {
            return self.add_part("confusion", build_matrix_context(title, evaluation));
        }
        self.confused_pairs(evaluation)
    }

    /// Adds the largest off-diagonal cells of the confusion matrix of `evaluation`.
    pub(super) fn confused_pairs(&mut self, evaluation: &Evaluation) -> &mut Self {
        use Column::{Name, Number};
        let (caption, rows) = format_confused_pairs(evaluation);
        let columns = [Name("True"), Name("Predicted"), Number("Texts"), Number("Share of the true class")];
        self.heading("Most confused pairs").paragraph(&caption).table(columns, rows)
    }

    /// Adds a part that `template` renders from its context, `part`.
    pub(super) fn add_part(&mut self, template: &str, part: impl Into<Value>) -> &mut Self {
        self.parts.push(context!(template, part => part.into()));
        self
    }

    /// The page as HTML.
    pub fn render(&self) -> Result<String, ReportError> {
        let mut environment = Environment::new();
        environment.set_auto_escape_callback(|_| AutoEscape::Html);
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        let values = context!(title => self.title.as_str(), parts => self.parts.clone());
        (TEMPLATES.into_iter().try_for_each(|(name, source)| environment.add_template(name, source)))
            .and_then(|()| environment.get_template("page")?.render(values))
            .map_err(|error| ReportError::Template(error.to_string()))
    }
}
