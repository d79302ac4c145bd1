//! The page of one evaluation.

use std::cmp::Reverse;

use super::axis::Axis;
use super::confusion::MAX_MATRIX_CLASS_COUNT;
use super::coverage::add_coverage;
use super::error::ReportError;
use super::line_chart::{COLOR_COUNT, LineChart, Series, Stroke};
use super::mistakes::{Mistake, add_mistakes};
use super::page::Column::{Name, Number};
use super::page::{Figure, Page};
use super::percent::{format_percent, format_percent_range};
use crate::data::Dataset;
use crate::evaluate::{ClassMetrics, Evaluated, Evaluation, Outcome};
use crate::formatting::{format_count, truncate_name};

pub(super) const MAX_CLASS_COUNT: usize = 200;

/// Renders a page with the metrics of `evaluation`, its confusion matrix, its ROC and calibration curves, and the
/// most confident mistakes. `texts`, `truth` and `outcomes` are the evaluated rows, numbered from 1.
pub fn render_predictions(
    title: &str,
    evaluation: &Evaluation,
    texts: &[impl AsRef<str>],
    truth: &[usize],
    outcomes: &[Outcome],
) -> Result<String, ReportError> {
    if [texts.len(), truth.len(), outcomes.len()] != [evaluation.count; 3] {
        return Err(ReportError::RowCount(evaluation.count));
    }
    let rows = (0..texts.len()).map(|index| Row {
        number: index as u64 + 1,
        text: texts[index].as_ref(),
        true_class: truth[index],
        true_label: evaluation.labels.get(truth[index]).map_or("(unknown)", String::as_str),
        outcome: outcomes[index],
    });
    let mut page = Page::new(title);
    add_metrics(&mut page, evaluation, &[]);
    add_class_table(&mut page, evaluation);
    add_mistakes(&mut page, list_mistakes(evaluation, rows));
    page.render()
}

/// Adds every section of `result`, whose row indices refer to `data`.
pub(super) fn add_evaluation(page: &mut Page, data: &Dataset, result: &Evaluated) {
    let rows = result.row_indices.iter().zip(&result.truth).zip(result.outcomes());
    let rows = rows.map(|((&index, &true_class), outcome)| Row {
        number: data.rows[index],
        text: &data.texts[index],
        true_class,
        true_label: result.get_label(true_class),
        outcome,
    });
    let mut notes =
        result.describe_label_differences().into_iter().map(|note| note.message).collect::<Vec<_>>();
    if result.no_opinion > 0 {
        notes.push(format!("{} with no opinion", format_count(result.no_opinion, "text")));
    }
    add_metrics(page, &result.evaluation, &notes);
    add_coverage(page, "Accuracy", &result.coverage);
    add_class_table(page, &result.evaluation);
    add_mistakes(page, list_mistakes(&result.evaluation, rows));
}

/// One evaluated row.
struct Row<'a> {
    number: u64,
    text: &'a str,
    true_class: usize,
    true_label: &'a str,
    outcome: Outcome<'a>,
}

fn add_metrics(page: &mut Page, evaluation: &Evaluation, notes: &[String]) {
    page.paragraph(&format_introduction(evaluation));
    for note in notes {
        page.paragraph(&format!("Note: {note}."));
    }
    page.figures(&build_figures(evaluation));
    // With more classes, the pairs replace the matrix.
    if (3..=MAX_MATRIX_CLASS_COUNT).contains(&evaluation.labels.len())
        && !evaluation.list_confused_pairs().is_empty()
    {
        page.confused_pairs(evaluation);
    }
    page.confusion_matrix("Confusion matrix", evaluation);
    if evaluation.roc_auc.is_some() {
        page.line_chart(&build_roc_chart(evaluation));
    }
    if evaluation.ece.is_some() {
        page.line_chart(&build_calibration_chart(evaluation));
    }
}

fn add_class_table(page: &mut Page, evaluation: &Evaluation) {
    page.heading("By class");
    let mut classes: Vec<&ClassMetrics> = evaluation.per_class.iter().collect();
    if classes.len() > MAX_CLASS_COUNT {
        classes = evaluation.list_classes_by_f1();
        classes.truncate(MAX_CLASS_COUNT);
        let omitted = format_count(evaluation.labels.len() - classes.len(), "class");
        page.paragraph(&format!("Lowest F1 first. Omitted: {omitted}. The JSON output has every class."));
    }
    page.table(
        [Name("Class"), Number("Texts"), Number("Precision"), Number("Recall"), Number("F1"), Number("AUC")],
        classes.into_iter().map(format_class_row),
    );
}

/// The rows with a wrong label, most confident first.
fn list_mistakes<'a>(evaluation: &'a Evaluation, rows: impl Iterator<Item = Row<'a>>) -> Vec<Mistake<'a>> {
    let find_mistake = |row: Row<'a>| {
        let predicted = row.outcome.label.filter(|&class| class != row.true_class)?;
        Some(Mistake {
            row: row.number,
            text: row.text,
            label: truncate_name(row.true_label),
            prediction: truncate_name(&evaluation.labels[predicted]),
            confidence: *row.outcome.scores.get(predicted)?,
        })
    };
    let mut mistakes: Vec<Mistake> = rows.filter_map(find_mistake).collect();
    mistakes.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
    mistakes
}

fn format_introduction(evaluation: &Evaluation) -> String {
    let declined = match evaluation.declined {
        0 => String::new(),
        declined => format!(
            "; {declined} without a prediction, counted as wrong ({} accuracy by the likelier side)",
            format_percent(evaluation.accuracy_by_likelier_side)
        ),
    };
    let subject = match &evaluation.positive {
        Some(label) => format!("those of the class “{}”", truncate_name(label)),
        None => "means over the classes".to_owned(),
    };
    format!(
        "{}{declined}. Precision, recall, F1 and ROC AUC are {subject}.",
        format_count(evaluation.count, "text")
    )
}

fn build_figures(evaluation: &Evaluation) -> [Figure; 6] {
    let build_figure = |name: &str, value, note: &str| Figure { name: name.into(), value, note: note.into() };
    let interval = format!("95% interval {}", format_percent_range(evaluation.accuracy_interval));
    [
        build_figure("Accuracy", format_percent(evaluation.accuracy), &interval),
        build_figure("Precision", format_percent(evaluation.precision), ""),
        build_figure("Recall", format_percent(evaluation.recall), ""),
        build_figure("F1", format_percent(evaluation.f1), ""),
        build_figure("ROC AUC", format_auc(evaluation.roc_auc), ""),
        build_figure("Calibration error", evaluation.ece.map_or("–".into(), format_percent), ""),
    ]
}

fn format_auc(roc_auc: Option<f64>) -> String {
    roc_auc.map_or("–".into(), |area| format!("{area:.3}"))
}

fn format_class_row(class: &ClassMetrics) -> [String; 6] {
    let [precision, recall, f1] = [class.precision, class.recall, class.f1].map(format_percent);
    [truncate_name(&class.label), class.count.to_string(), precision, recall, f1, format_auc(class.roc_auc)]
}

fn build_roc_chart(evaluation: &Evaluation) -> LineChart {
    let is_reported =
        |class: &&ClassMetrics| evaluation.positive.as_ref().is_none_or(|label| *label == class.label);
    let mut classes: Vec<_> =
        evaluation.per_class.iter().filter(is_reported).filter(|class| class.roc_auc.is_some()).collect();
    classes.sort_by_key(|class| Reverse(class.count));
    let title = match classes.len() {
        0..=1 => "ROC curve".to_owned(),
        2..=COLOR_COUNT => "ROC curves, each class against the rest".to_owned(),
        _ => format!("ROC curves of the {COLOR_COUNT} largest classes"),
    };
    let build_series = |class: &&ClassMetrics| {
        Series::new(&truncate_name(&class.label), Stroke::Solid, class.roc_curve.clone())
    };
    LineChart {
        title,
        x: Axis::percent("False positive rate"),
        y: Axis::percent("True positive rate"),
        series: classes
            .iter()
            .take(COLOR_COUNT)
            .map(build_series)
            .chain([build_diagonal("chance", 0.0)])
            .collect(),
    }
}

fn build_calibration_chart(evaluation: &Evaluation) -> LineChart {
    let points = evaluation.calibration.iter().map(|bin| [bin.confidence, bin.accuracy]).collect();
    let min_confidence = 1.0 / evaluation.labels.len() as f64;
    LineChart {
        title: "Calibration".into(),
        x: Axis::percent("Confidence"),
        y: Axis::percent("Accuracy"),
        series: vec![Series::new("model", Stroke::Dotted, points), build_diagonal("perfect", min_confidence)],
    }
}

fn build_diagonal(name: &str, from: f64) -> Series {
    Series::new(name, Stroke::Guide, vec![[from, from], [1.0, 1.0]])
}
