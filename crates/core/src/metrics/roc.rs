//! The receiver operating characteristic of one class against the rest.

use super::counts::compute_ratio;

/// The corners of the curve from `[0, 0]` to `[1, 1]`, given each row's true class and scores. It is
/// empty unless rows lie both in and outside `class`.
pub(super) fn compute_curve(rows: &[(usize, &[f32])], class: usize) -> Vec<[f64; 2]> {
    let mut ranked: Vec<_> = rows.iter().map(|&(actual, scores)| (scores[class], actual == class)).collect();
    let positive_count = ranked.iter().filter(|row| row.1).count();
    let negative_count = ranked.len() - positive_count;
    if positive_count == 0 || negative_count == 0 {
        return Vec::new();
    }
    ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));

    let mut corners = vec![[0.0, 0.0]];
    let mut false_positives = 0;
    let mut true_positives = 0;
    // No threshold separates equal scores: they form one diagonal segment, so a tied pair counts half.
    for tied in ranked.chunk_by(|a, b| a.0 == b.0) {
        let tied_positives = tied.iter().filter(|row| row.1).count();
        true_positives += tied_positives;
        false_positives += tied.len() - tied_positives;
        let point =
            [compute_ratio(false_positives, negative_count), compute_ratio(true_positives, positive_count)];
        match corners.as_mut_slice() {
            [.., before, last] if before[0] == point[0] || before[1] == point[1] => *last = point,
            _ => corners.push(point),
        }
    }
    corners
}

/// The area under a curve, by the trapezoidal rule.
pub(super) fn compute_area(curve: &[[f64; 2]]) -> Option<f64> {
    let trapezoids = curve.array_windows().map(|[[x0, y0], [x1, y1]]| (x1 - x0) * (y0 + y1) / 2.0);
    trapezoids.reduce(|sum, trapezoid| sum + trapezoid)
}
