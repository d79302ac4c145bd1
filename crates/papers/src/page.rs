//! The results as one HTML page.

use reelsense::report::{Axis, Figure, LineChart, Page, ReportError, Series, Stroke};
use reelsense::train::Epoch;

use crate::results::{Layout, Results, Row, Table};
use crate::tables::{
    EPOCH_COLUMNS, ROW_COLUMNS, format_epoch_cells, format_introduction, format_percent, format_row_cells,
};

pub(crate) fn render(results: &Results) -> Result<String, ReportError> {
    let mut page = Page::new(results.title);
    let headlines = &results.tables[0].rows;
    page.figures(&headlines.iter().map(create_figure).collect::<Vec<_>>());
    for paragraph in format_introduction(results) {
        page.paragraph(&paragraph);
    }
    for table in &results.tables {
        page.heading(table.title);
        if !table.note.is_empty() {
            page.paragraph(table.note);
        }
        match table.layout {
            Layout::Epochs => page.table(EPOCH_COLUMNS, format_epoch_cells(table)),
            _ => page.table(ROW_COLUMNS, format_row_cells(table)),
        };
        let charts = match table.layout {
            Layout::Sweep { of } => [
                plot_sweep(table, of, "Test accuracy", Axis::percent("Accuracy"), |row| {
                    row.metrics.accuracy.mean
                }),
                plot_sweep(table, of, "Training time", Axis::number("Seconds").covering(0.0, 1.0), |row| {
                    row.metrics.seconds.mean
                }),
            ],
            _ => [
                plot_learning_curves(table, "Validation accuracy", Axis::percent("Accuracy"), |epoch| {
                    epoch.validation_accuracy
                }),
                plot_learning_curves(table, "Training loss", Axis::number("Loss"), |epoch| Some(epoch.loss)),
            ],
        };
        page.line_chart(&charts[0]).line_chart(&charts[1]);
    }
    page.heading("Confusion matrices").paragraph("On the test reviews, with the first seed.");
    for row in headlines {
        page.confusion_matrix(&row.name, &row.runs[0].test);
    }
    page.render()
}

fn create_figure(row: &Row) -> Figure {
    Figure {
        name: row.name.clone(),
        value: format_percent(row.metrics.accuracy.mean) + "%",
        note: row
            .published
            .map(|paper| format!("published {}%", format_percent(paper.accuracy)))
            .unwrap_or_default(),
    }
}

/// One figure of each row's first run, by epoch.
fn plot_learning_curves(
    table: &Table,
    title: &str,
    y: Axis,
    get_metric: fn(&Epoch) -> Option<f32>,
) -> LineChart {
    let curve = |row: &Row| {
        let point = |epoch: &Epoch| Some([epoch.epoch as f64, get_metric(epoch)?.into()]);
        Series::new(&row.name, Stroke::Dotted, row.runs[0].history.epochs.iter().filter_map(point).collect())
    };
    LineChart {
        title: title.into(),
        x: Axis::number("Epoch"),
        y,
        series: table.rows.iter().map(curve).collect(),
    }
}

/// One figure of each row, against its setting, with a curve for each network.
fn plot_sweep(table: &Table, setting: &str, title: &str, y: Axis, get_metric: fn(&Row) -> f64) -> LineChart {
    let curve = |rows: &[Row]| {
        let point = |row: &Row| Some([row.setting.as_ref()?.value.into(), get_metric(row)]);
        Series::new(&rows[0].name, Stroke::Dotted, rows.iter().filter_map(point).collect())
    };
    let series = table.rows.chunk_by(|a, b| a.name == b.name).map(curve).collect();
    LineChart { title: title.into(), x: Axis::number(setting), y, series }
}
