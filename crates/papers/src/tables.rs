//! Text and table cells shared by the Markdown and HTML reports.

use std::collections::BTreeSet;

use reelsense::report::Column::{self, Name, Number};

use crate::results::{Layout, Results, Row, Statistic, Table};

pub(crate) const ROW_COLUMNS: [Column; 9] = [
    Name("Run"),
    Number("Published"),
    Number("Accuracy"),
    Number("Precision"),
    Number("Recall"),
    Number("F1"),
    Number("Validation"),
    Number("Epoch kept"),
    Number("Seconds"),
];
pub(crate) const EPOCH_COLUMNS: [Column; 5] =
    [Name("Run"), Number("Epochs"), Number("Training loss"), Number("Validation"), Number("Seconds")];

pub(crate) fn format_percent(fraction: f64) -> String {
    format!("{:.2}", 100.0 * fraction)
}

/// The paragraphs before the first table.
pub(crate) fn format_introduction(results: &Results) -> Vec<String> {
    let runs = results.tables.iter().flat_map(|table| &table.rows).flat_map(|row| &row.runs);
    let threads: BTreeSet<usize> = runs.map(|run| run.threads).collect();
    let threads: Vec<String> = threads.iter().map(usize::to_string).collect();
    let method = format!(
        "Figures are percentages on the test reviews, with the paper's in brackets; ± is the standard deviation \
         over seeds. Each run keeps the epoch that its validation reviews chose. Seconds are the wall-clock \
         time of one run's epochs (threads: {}).",
        threads.join(" or ")
    );
    let splits = results.splits.iter().map(|split| {
        format!(
            "Split “{}”: {} reviews for training, {} for validation, {} for the test, and {} without labels.",
            split.name, split.training, split.validation, split.test, split.unlabelled
        )
    });
    results.notes.iter().cloned().chain(splits).chain([method]).collect()
}

pub(crate) fn format_row_cells(table: &Table) -> Vec<[String; 9]> {
    let mut cells: Vec<_> = table.rows.iter().map(format_row).collect();
    if let Layout::RowsAndMean { published } = table.layout {
        let accuracies: Vec<f64> = table.rows.iter().map(|row| row.metrics.accuracy.mean).collect();
        let mut mean: [String; 9] = Default::default();
        mean[0] = "Mean".into();
        mean[1] = format_percent(published);
        mean[2] = format_percent(Statistic::compute(&accuracies).mean);
        cells.push(mean);
    }
    cells
}

pub(crate) fn format_epoch_cells(table: &Table) -> Vec<[String; 5]> {
    let mut cells = Vec::new();
    for row in &table.rows {
        let mut seconds = 0.0;
        for epoch in &row.runs[0].history.epochs {
            seconds += epoch.seconds;
            let validation = epoch.validation_accuracy.map(f64::from).map(format_percent).unwrap_or_default();
            let number = epoch.epoch.to_string();
            let loss = format!("{:.4}", epoch.loss);
            cells.push([row.name.clone(), number, loss, validation, format!("{seconds:.1}")]);
        }
    }
    cells
}

fn format_row(row: &Row) -> [String; 9] {
    let measured = row.metrics;
    let published = row.published.unwrap_or_default();
    let format_with_published = |measured: Statistic, published: Option<f64>| {
        format_percent(measured.mean)
            + &published.map(|published| format!(" ({})", format_percent(published))).unwrap_or_default()
    };
    let deviation = measured.accuracy.deviation.map(|deviation| format!(" ± {}", format_percent(deviation)));
    let best_epochs: Vec<String> = row.runs.iter().map(|run| run.history.best_epoch.to_string()).collect();
    let setting = row.setting.as_ref().map(|setting| format!(", {}", setting.name));
    [
        row.name.clone() + &setting.unwrap_or_default(),
        row.published.map_or("–".into(), |published| format_percent(published.accuracy)),
        format_percent(measured.accuracy.mean) + &deviation.unwrap_or_default(),
        format_with_published(measured.precision, published.precision),
        format_with_published(measured.recall, published.recall),
        format_with_published(measured.f1, published.f1),
        format_percent(measured.validation_accuracy.mean),
        format!("{} of {}", best_epochs.join(", "), row.runs[0].history.epochs.len()),
        format!("{:.1}", measured.seconds.mean),
    ]
}
