//! Axes that end on round numbers.

use std::ops::RangeInclusive;

/// An axis of a chart.
#[derive(Clone, Debug)]
pub struct Axis {
    pub(super) title: String,
    is_percent: bool,
    required_values: Vec<f64>,
    /// A scale that does not depend on the data.
    fixed_scale: Option<Scale>,
}

impl Axis {
    /// An axis of plain numbers, fitted to the data.
    pub fn number(title: &str) -> Self {
        Self { title: title.to_owned(), is_percent: false, required_values: Vec::new(), fixed_scale: None }
    }

    /// An axis of fractions, shown as percentages.
    pub fn percent(title: &str) -> Self {
        Self { is_percent: true, ..Self::number(title) }
    }

    /// An axis of consecutive integers, such as the numbers of months, that `format_label` names.
    pub fn labelled(title: &str, range: RangeInclusive<i32>, format_label: impl Fn(i32) -> String) -> Self {
        let (first, last) = range.into_inner();
        let length = last.abs_diff(first).max(1);
        // The number of steps that overshoots the range least. More than four labels of a day would overlap.
        let measure_overshoot = |step_count: &u32| length.next_multiple_of(*step_count);
        let step_count = [3, 2].into_iter().min_by_key(measure_overshoot).unwrap_or(1).min(length);
        let step = length.div_ceil(step_count) as i32;
        let ticks = (0..=step_count as i32).map(|tick| format_label(first + tick * step)).collect();
        let scale = Scale { low: first.into(), high: (first + step_count as i32 * step).into(), ticks };
        Self { fixed_scale: Some(scale), ..Self::number(title) }
    }

    /// Extends the axis to cover `low` and `high` as well as the data.
    pub fn covering(self, low: f64, high: f64) -> Self {
        Self { required_values: vec![low, high], ..self }
    }

    /// Fits the axis to finite `values`.
    pub(super) fn fit_scale(&self, values: impl Iterator<Item = f64>) -> Scale {
        if let Some(scale) = &self.fixed_scale {
            return scale.clone();
        }
        let factor = if self.is_percent { 100.0 } else { 1.0 };
        let unit = if self.is_percent { "%" } else { "" };
        let values: Vec<f64> =
            values.chain(self.required_values.iter().copied()).map(|value| value * factor).collect();
        let low = values.iter().copied().reduce(f64::min).unwrap_or(0.0);
        let high = values.iter().copied().reduce(f64::max).unwrap_or(1.0);
        let margin = if high - low > 1e-9 * high.abs() { 0.0 } else { (high.abs() / 10.0).max(1.0) };
        let low = low - margin;
        let high = high + margin;

        // Integer data, such as epochs, get integer ticks.
        let is_integer = values.iter().all(|value| value.fract() == 0.0);
        let min_step = ((high - low) / 6.0).max(if is_integer { 1.0 } else { 0.0 });
        let power = 10f64.powf(min_step.log10().floor());
        let step = power * [1.0, 2.0, 5.0].into_iter().find(|n| n * power >= min_step).unwrap_or(10.0);
        let decimals = (-step.log10() - 1e-9).ceil().max(0.0) as usize;
        let first = (low / step + 1e-9).floor() as i64;
        let last = (high / step - 1e-9).ceil() as i64;
        Scale {
            low: first as f64 * step / factor,
            high: last as f64 * step / factor,
            ticks: (first..=last).map(|tick| format!("{:.decimals$}{unit}", tick as f64 * step)).collect(),
        }
    }
}

/// An axis fitted to its data.
#[derive(Clone, Debug)]
pub(super) struct Scale {
    low: f64,
    high: f64,
    /// Labels at even distances, from one end to the other.
    pub ticks: Vec<String>,
}

impl Scale {
    /// Maps `value` to 0..=1 along the axis.
    pub fn normalize(&self, value: f64) -> f64 {
        (value - self.low) / (self.high - self.low)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_cover_the_data() {
        let format_ticks =
            |axis: Axis, values: &[f64]| axis.fit_scale(values.iter().copied()).ticks.join(" ");
        assert_eq!(format_ticks(Axis::percent(""), &[0.0, 1.0]), "0% 20% 40% 60% 80% 100%");
        assert_eq!(format_ticks(Axis::percent(""), &[0.897, 0.912]), "89.5% 90.0% 90.5% 91.0% 91.5%");
        assert_eq!(format_ticks(Axis::number(""), &[1.0, 3.0]), "1 2 3");
        assert_eq!(format_ticks(Axis::number(""), &[0.1, 0.6]), "0.1 0.2 0.3 0.4 0.5 0.6");
        assert_eq!(format_ticks(Axis::number("").covering(0.0, 1.0), &[-7.0, 12.0]), "-10 -5 0 5 10 15");
        assert_eq!(format_ticks(Axis::number(""), &[4.0]), "3 4 5");
        assert_eq!(format_ticks(Axis::number(""), &[]), "0 1");
        assert_eq!(
            format_ticks(Axis::labelled("", 10..=16, |index| format!("d{index}")), &[]),
            "d10 d12 d14 d16"
        );
    }
}
