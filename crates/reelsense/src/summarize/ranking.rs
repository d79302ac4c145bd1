//! Selects the groups with the highest and the lowest shares.

/// The number of groups at each end.
pub(crate) const EXTREME_GROUP_COUNT: usize = 10;

/// The highest and the lowest of `items`, each the most extreme first. They are ranked by the conservative end of
/// their intervals, so that a small group does not lead by chance.
pub(crate) fn select_extremes<T>(mut items: Vec<(T, [f64; 2])>) -> [Vec<T>; 2] {
    let mut take_first = |get_key: fn([f64; 2]) -> f64| {
        items.sort_by(|a, b| get_key(a.1).total_cmp(&get_key(b.1)));
        items.drain(..EXTREME_GROUP_COUNT.min(items.len())).map(|(item, _)| item).collect()
    };
    [take_first(|[low, _]| -low), take_first(|[_, high]| high)]
}
