//! The order in which an LSTM reads a batch.
//!
//! Texts are sorted by length, longest first, and laid out step by step. The texts that are active at a step are
//! then the first rows of the previous step, and the batch shrinks as texts end.

use std::ops::Range;

use crate::runtime::ragged::Ragged;

/// The input and output row of one text at one step.
pub(super) struct StepRows {
    pub input: usize,
    /// `None` if this step has no output.
    pub output: Option<usize>,
}

#[derive(Default)]
pub(super) struct Schedule {
    /// The indices of the texts, longest first.
    order: Vec<usize>,
    /// Each step's rows in the step-major layout.
    pub steps: Vec<Range<usize>>,
}

impl Schedule {
    pub fn rebuild(&mut self, x: &Ragged) {
        self.order.clear();
        self.order.extend(0..x.texts.len());
        self.order.sort_unstable_by_key(|&text| (std::cmp::Reverse(x.texts[text].len()), text));
        let mut end = 0;
        self.steps.clear();
        self.steps.extend((0..x.lengths().max().unwrap_or(0)).map(|step| {
            let active_count = self.order.partition_point(|&text| x.texts[text].len() > step);
            end += active_count;
            end - active_count..end
        }));
    }

    /// Returns the rows of each text that is active at `step`.
    pub fn get_rows<'a>(
        &'a self,
        x: &'a Ragged,
        step: usize,
        is_reversed: bool,
        outputs_sequence: bool,
    ) -> impl Iterator<Item = StepRows> + 'a {
        self.order[..self.steps[step].len()].iter().map(move |&text| {
            let rows = &x.texts[text];
            let input = if is_reversed { rows.end - 1 - step } else { rows.start + step };
            let output =
                if outputs_sequence { Some(input) } else { (step + 1 == rows.len()).then_some(text) };
            StepRows { input, output }
        })
    }
}
