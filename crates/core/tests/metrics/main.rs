//! Metrics against values computed by hand and by scikit-learn.

use reelsense_core::metrics::{
    ConfusedPair, Evaluation, Outcome, compute_multi_label_metrics, compute_span_metrics, wilson_interval,
};
use reelsense_core::targets::LabelledSpan;

fn evaluate_rows(
    class_count: usize,
    positive: Option<usize>,
    rows: &[(usize, Option<usize>, &[f32])],
) -> Evaluation {
    let labels: Vec<_> = (0..class_count).map(|class| format!("class {class}")).collect();
    let (truth, outcomes): (Vec<_>, Vec<_>) =
        rows.iter().map(|&(truth, label, scores)| (truth, Outcome { label, scores })).unzip();
    Evaluation::new(&labels, positive, &truth, &outcomes)
}

#[track_caller]
fn assert_close(actual: &[f64], expected: &[f64]) {
    assert_eq!(actual.len(), expected.len());
    assert!(actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-7), "{actual:?} for {expected:?}");
}

const ROWS: [(usize, Option<usize>, &[f32]); 6] = [
    (1, Some(1), &[0.125, 0.875]),
    (1, Some(1), &[0.25, 0.75]),
    (0, Some(1), &[0.25, 0.75]),
    (0, Some(0), &[0.875, 0.125]),
    (1, None, &[0.4375, 0.5625]),
    (1, None, &[]),
];

#[test]
fn binary_metrics_match_manual_computation() {
    let actual = evaluate_rows(2, None, &ROWS);
    assert_eq!((actual.count, actual.declined), (6, 2));
    assert_eq!(actual.confusion, [[1, 1], [0, 2]]);
    assert_close(
        &[actual.accuracy, actual.precision, actual.recall, actual.f1],
        &[0.5, 2.0 / 3.0, 0.5, 4.0 / 7.0],
    );
    // Of six pairs of a scored positive and a negative, four are in order and one is tied.
    assert_close(&[actual.roc_auc.unwrap()], &[4.5 / 6.0]);
    assert_close(&[actual.ece.unwrap()], &[(2.0 * 0.125 + 2.0 * 0.25 + 0.4375) / 5.0]);
    assert_eq!(
        actual.per_class[1].roc_curve,
        [[0.0, 0.0], [0.0, 1.0 / 3.0], [0.5, 2.0 / 3.0], [0.5, 1.0], [1.0, 1.0]]
    );
}

#[test]
fn the_first_class_can_be_the_positive_one() {
    let actual = evaluate_rows(2, Some(0), &ROWS);
    assert_eq!(actual.positive.as_deref(), Some("class 0"));
    assert_close(&[actual.precision, actual.recall, actual.f1], &[1.0, 0.5, 2.0 / 3.0]);
}

#[test]
fn a_class_that_never_occurs_is_excluded_from_macro_averages() {
    let actual = evaluate_rows(3, None, &[(0, Some(0), &[0.8, 0.1, 0.1]), (2, Some(2), &[0.1, 0.1, 0.8])]);
    assert_close(&[actual.precision, actual.recall, actual.f1, actual.roc_auc.unwrap()], &[1.0; 4]);
}

#[test]
fn undefined_metrics_round_trip_through_json() {
    let nan: &[f32] = &[f32::NAN; 2];
    for rows in [&[][..], &[(0, None, &[][..])], &[(0, Some(0), nan), (1, Some(0), nan)]] {
        let actual = evaluate_rows(2, None, rows);
        assert_eq!((actual.precision, actual.recall, actual.f1), (0.0, 0.0, 0.0));
        assert_eq!((actual.roc_auc, actual.ece), (None, None));
        assert_eq!(
            serde_json::from_str::<Evaluation>(&serde_json::to_string(&actual).unwrap()).unwrap(),
            actual
        );
    }
    assert_eq!(evaluate_rows(2, None, &ROWS[..2]).roc_auc, None);
}

#[test]
fn wilson_interval_at_the_edges() {
    assert_eq!(wilson_interval(0, 0), [0.0, 1.0]);
    assert_close(&wilson_interval(0, 10), &[0.0, 0.277_532_8]);
    assert_close(&wilson_interval(10, 10), &[0.722_467_2, 1.0]);
}

#[test]
fn agrees_with_scikit_learn() {
    #[derive(serde::Deserialize)]
    struct Case {
        truth: Vec<usize>,
        predicted: Vec<usize>,
        scores: Vec<Vec<f32>>,
        confusion: Vec<Vec<usize>>,
        metrics: Vec<f64>,
    }
    for case in serde_json::from_str::<[Case; 3]>(include_str!("sklearn_cases.json")).unwrap() {
        let get_row = |row: usize| (case.truth[row], Some(case.predicted[row]), &case.scores[row][..]);
        let actual = evaluate_rows(
            case.confusion.len(),
            None,
            &(0..case.truth.len()).map(get_row).collect::<Vec<_>>(),
        );
        assert_eq!(actual.confusion, case.confusion);
        let [low, high] = actual.accuracy_interval;
        let Evaluation { accuracy, precision, recall, f1, roc_auc, .. } = actual;
        assert_close(&[accuracy, precision, recall, f1, roc_auc.unwrap(), low, high], &case.metrics);
    }
}

#[test]
fn declined_rows_with_scores_count_only_by_likelier_side() {
    let actual = evaluate_rows(2, None, &ROWS);
    assert_close(&[actual.accuracy, actual.accuracy_by_likelier_side], &[3.0 / 6.0, 4.0 / 6.0]);
    assert_eq!(actual.per_class[1].declined, 2);
}

#[test]
fn a_class_that_the_model_lacks_counts_as_wrong() {
    let actual = evaluate_rows(2, None, &[(1, Some(1), &[0.25, 0.75]), (2, Some(1), &[0.125, 0.875])]);
    assert_close(&[actual.accuracy, actual.precision, actual.recall], &[0.5, 0.5, 1.0]);
    assert_eq!(actual.confusion, [[0, 0], [0, 1]]);
    let actual = evaluate_rows(3, None, &[(0, Some(0), &[]), (7, Some(0), &[])]);
    assert_close(&[actual.precision, actual.recall, actual.f1], &[0.25, 0.5, 1.0 / 3.0]);
}

#[test]
fn confused_pairs_are_sorted_by_count() {
    let rows = [(0, Some(1), &[][..]), (2, Some(0), &[]), (2, Some(0), &[]), (1, Some(1), &[])];
    assert_eq!(
        evaluate_rows(3, None, &rows).list_confused_pairs(),
        [
            ConfusedPair { actual: 2, predicted: 0, count: 2 },
            ConfusedPair { actual: 0, predicted: 1, count: 1 }
        ]
    );
}

#[test]
fn multi_label_metrics_match_manual_computation() {
    let truth = [vec![0, 1], vec![0], vec![], vec![2]];
    let predictions = [vec![1, 0], vec![0, 1], vec![], vec![]];
    let actual = compute_multi_label_metrics(4, &truth, &predictions);
    let f1_scores: Vec<f64> = actual.per_class.iter().map(|class| class.f1()).collect();
    assert_close(&f1_scores, &[1.0, 2.0 / 3.0, 0.0, 0.0]);
    assert_close(&[actual.exact_match, actual.micro_f1, actual.macro_f1], &[0.5, 0.75, 5.0 / 9.0]);
}

#[test]
fn span_metrics_require_exact_offsets() {
    let build_span = |start, end, class| LabelledSpan { start, end, class };
    let truth = [vec![build_span(0, 4, 0), build_span(6, 9, 1)], vec![build_span(2, 5, 1)]];
    let predictions =
        [vec![build_span(0, 4, 0), build_span(6, 9, 0)], vec![build_span(0, 1, 1), build_span(2, 6, 1)]];
    let actual = compute_span_metrics(2, &truth, &predictions);
    let labelled = actual.labelled;
    assert_close(&[labelled.precision(), labelled.recall(), labelled.f1()], &[0.25, 1.0 / 3.0, 2.0 / 7.0]);
    assert_close(&[actual.unlabelled.f1(), actual.per_class[0].precision()], &[4.0 / 7.0, 0.5]);
}
