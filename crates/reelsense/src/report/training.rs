//! The page of one training run.

use reelsense_core::Task;

use super::axis::Axis;
use super::error::ReportError;
use super::head_evaluation::{add_head_evaluation, capitalize};
use super::line_chart::{LineChart, Series, Stroke};
use super::page::Column::{Name, Number, Prose};
use super::page::{Figure, Page};
use super::percent::{format_percent, format_percent_range};
use crate::cross_validation::{CrossValidation, LearningCurves};
use crate::data::Dataset;
use crate::formatting::truncate_name;
use crate::info::LayerInfo;
use crate::train::{Epoch, HeadValidation, Trained};

/// What the page of a training run shows.
#[derive(Clone, Copy)]
pub struct TrainingReport<'a> {
    /// The rows that were trained on.
    pub data: &'a Dataset,
    /// The model and its history.
    pub trained: &'a Trained,
    /// The cross-validation on `data`, if there was one.
    pub cross_validation: Option<&'a CrossValidation>,
    /// The curves of that cross-validation.
    pub learning_curves: Option<&'a LearningCurves>,
}

/// Renders a page with the learning curves, the cross-validated evaluation and the layers.
pub fn render_training(title: &str, report: TrainingReport) -> Result<String, ReportError> {
    let mut page = Page::new(title);
    let info = report.trained.model.info();
    page.figures(&build_figures(report, info.parameter_count));
    add_learning_curves(&mut page, report);
    if let Some(result) = report.cross_validation {
        page.heading("Cross-validation").paragraph(&format!(
            "The rows were split into {} folds, and each fold was predicted by a model trained on the others. \
             A confident mistake is often a wrong label.",
            result.fold_count
        ));
        add_head_evaluation(&mut page, report.data, &result.evaluation);
    }
    let format_layer = |layer: &LayerInfo| {
        let parameter_count = layer.parameter_count.to_string();
        [truncate_name(&layer.node), layer.output_shape.clone(), parameter_count, layer.format_settings()]
    };
    page.heading("Layers").paragraph("Each layer's output is given for a text of n tokens.");
    let columns = [Name("Node"), Name("Output"), Number("Parameters"), Prose("Layer")];
    page.table(columns, info.layers.iter().map(format_layer));
    page.render()
}

fn build_figures(report: TrainingReport, parameter_count: usize) -> Vec<Figure> {
    let Trained { model, history } = report.trained;
    let build_count =
        |name: &str, count: usize, note: String| Figure { name: name.into(), value: count.to_string(), note };
    let build_validation = |head: &HeadValidation| {
        let metric = if head.accuracy_interval.is_some() { "accuracy" } else { "F1" };
        let suffix =
            if model.heads().len() > 1 { format!(": {}", truncate_name(&head.head)) } else { String::new() };
        let interval =
            head.accuracy_interval.map(|range| format!("95% interval {}", format_percent_range(range)));
        Figure {
            name: format!("Validation {metric}{suffix}"),
            value: format_percent(head.accuracy.into()),
            note: interval.unwrap_or_default(),
        }
    };
    let mut figures = Vec::from_iter(report.cross_validation.map(|result| {
        let (metric, value) = result.evaluation.get_main_metric();
        let note = format!("cross-validated in {} folds", result.fold_count);
        Figure { name: capitalize(metric), value: format_percent(value), note }
    }));
    figures.extend(history.validation.iter().map(build_validation));
    figures.extend([
        build_count(
            "Training rows",
            history.training_rows,
            format!("{} for validation", history.validation_rows),
        ),
        build_count("Labels", model.labels().len(), String::new()),
    ]);
    if !history.is_probe_only {
        figures.push(build_count("Saved epoch", history.best_epoch, format!("of {}", history.epochs.len())));
    }
    figures.push(build_count("Parameters", parameter_count, String::new()));
    figures
}

fn add_learning_curves(page: &mut Page, report: TrainingReport) {
    let history = &report.trained.history;
    let fold_epochs =
        report.learning_curves.filter(|_| history.validation_rows == 0).map(|curves| &curves.by_epoch);
    let epochs = fold_epochs.unwrap_or(&history.epochs);
    // One epoch makes no curve.
    let epochs = if epochs.len() > 1 { &epochs[..] } else { &[] };
    if epochs.is_empty() && report.learning_curves.is_none() {
        return;
    }
    page.heading("Learning curves");
    if fold_epochs.is_some() && !epochs.is_empty() {
        page.paragraph(
            "The model learned from all rows, so the curves by epoch are from a run that held out one fold.",
        );
    }
    if let Some((result, curves)) = report.cross_validation.zip(report.learning_curves) {
        let (metric, _) = result.evaluation.get_main_metric();
        let points =
            curves.by_row_count.iter().map(|&(row_count, value)| [row_count as f64, value]).collect();
        page.paragraph("If the curve by training rows still rises at its end, more labels will help.");
        page.line_chart(&LineChart {
            title: format!("{} by training rows", capitalize(metric)),
            x: Axis::number("Training rows").covering(0.0, 0.0),
            y: Axis::percent(&capitalize(metric)),
            series: vec![Series::new("cross-validated", Stroke::Dotted, points)],
        });
    }

    let build_series = |name: &str, get_value: fn(&Epoch) -> Option<f32>| {
        let points = epochs.iter().filter_map(|epoch| Some([epoch.epoch as f64, get_value(epoch)?.into()]));
        let points: Vec<_> = points.collect();
        (!points.is_empty()).then(|| Series::new(name, Stroke::Dotted, points))
    };
    let losses = [
        build_series("training", |epoch| Some(epoch.loss)),
        build_series("validation", |epoch| epoch.validation_loss),
    ];
    let has_only_classes = report
        .trained
        .model
        .heads()
        .iter()
        .all(|head| matches!(head.task, Task::SingleLabel | Task::Ordinal));
    let metric = if has_only_classes { "Accuracy" } else { "F1" };
    let accuracies = [build_series("validation", |epoch| epoch.validation_accuracy), None];
    let charts = [
        ("Loss", Axis::number("Loss").covering(0.0, 0.0), losses),
        (metric, Axis::percent(metric), accuracies),
    ];
    for (name, y, series) in charts {
        let series: Vec<Series> = series.into_iter().flatten().collect();
        if !series.is_empty() {
            let x = Axis::number("Epoch").covering(0.0, 1.0);
            page.line_chart(&LineChart { title: format!("{name} by epoch"), x, y, series });
        }
    }
}
