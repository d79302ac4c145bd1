//! What one thread's backward passes record for one projection: the gradient of each row of the convolution, and
//! which slots those rows read.

use super::layout::Projection;
use crate::kernels::cpu::Precision;
use crate::kernels::memory::PrefetchQueue;
use crate::kernels::table::TableBuffer;

#[derive(Default)]
pub(crate) struct SparseRowGradients {
    tap_count: usize,
    width: usize,
    /// The nonzero gradients, `[row][filter]`, in the format of the projection's table. Row 0 is unused.
    pub(super) rows: TableBuffer,
    /// The row count at the last [`SparseRowGradients::enqueue_prefetches`].
    previous_row_count: usize,
    /// The slot at each position of the texts, each text with its padding.
    slots: Vec<u32>,
    /// For the convolution's row that starts at each position: its index in `rows`, or 0.
    row_indices: Vec<u32>,
    /// The positions that some row reads, grouped by slot, and the start of each slot's group.
    positions: Vec<u32>,
    slot_starts: Vec<u32>,
}

impl SparseRowGradients {
    /// Removes all texts.
    pub fn reset(&mut self, projection: &Projection, precision: Precision) {
        self.tap_count = projection.tap_count;
        self.width = projection.width;
        self.rows.reset(projection.select_format(precision), projection.width);
        self.previous_row_count = 1;
        for list in [&mut self.slots, &mut self.row_indices] {
            list.clear();
            // Padding, so that the first text's positions can look back for the rows that read them.
            list.resize(projection.tap_count - 1, 0);
        }
    }

    /// Appends a text, and returns the position of its first row.
    pub fn add_text(&mut self, slots: &[u32]) -> usize {
        self.slots.extend_from_slice(slots);
        self.row_indices.resize(self.slots.len(), 0);
        self.slots.len() - slots.len()
    }

    /// Records the gradients of consecutive rows, from the one at `position`.
    pub fn add_rows(&mut self, position: usize, dy: &[f32]) {
        let first_row = self.rows.row_count();
        let row_count = dy.len() / self.width;
        for (index, row) in self.row_indices[position..][..row_count].iter_mut().zip(first_row..) {
            *index = row as u32;
        }
        self.rows.resize_rows(first_row, first_row + row_count).write_values(dy);
    }

    /// Prefetches for writing about as many rows as the last pass added. Other threads have read that memory since
    /// this thread last wrote it.
    pub fn enqueue_prefetches(&mut self, queue: &mut PrefetchQueue) {
        let added_count = self.rows.row_count() - self.previous_row_count;
        self.rows.enqueue_spare_rows(added_count + added_count / 4, queue);
        self.previous_row_count = self.rows.row_count();
    }

    /// Groups the positions by slot, with a counting sort. Slots are less than `slot_count`.
    pub fn sort_by_slot(&mut self, slot_count: usize) {
        self.slot_starts.clear();
        self.slot_starts.resize(slot_count + 2, 0);
        let starts = &mut self.slot_starts[..];
        let tap_count = self.tap_count;
        let mut distance_to_row = tap_count;
        for (slot, &row) in self.slots.iter_mut().zip(&self.row_indices) {
            // A position that no recorded row reads is moved to slot 0.
            distance_to_row = std::hint::select_unpredictable(row == 0, distance_to_row + 1, 0);
            *slot = std::hint::select_unpredictable(distance_to_row < tap_count, *slot, 0);
            starts[*slot as usize + 2] += 1;
        }
        let mut total = 0;
        for start in &mut *starts {
            total += *start;
            *start = total;
        }
        self.positions.resize(self.slots.len(), 0);
        for (position, &slot) in self.slots.iter().enumerate() {
            let next = &mut starts[slot as usize + 1];
            self.positions[*next as usize] = position as u32;
            *next += 1;
        }
    }

    pub(super) fn get_positions(&self, slot: u32) -> &[u32] {
        &self.positions
            [self.slot_starts[slot as usize] as usize..self.slot_starts[slot as usize + 1] as usize]
    }

    /// Lists `[index in rows, destination]` for each time that a row read one of `slots`. The destination is a row
    /// of a matrix `[index in slots][tap]`.
    pub(super) fn list_row_pairs(&self, slots: &[u32], row_pairs: &mut Vec<[u32; 2]>) {
        let tap_count = self.tap_count;
        let position_count: usize = slots.iter().map(|&slot| self.get_positions(slot).len()).sum();
        row_pairs.resize(position_count * tap_count, [0; 2]);
        let mut count = 0;
        for (index, &slot) in slots.iter().enumerate() {
            for &position in self.get_positions(slot) {
                for (tap, &row) in
                    self.row_indices[..=position as usize].iter().rev().take(tap_count).enumerate()
                {
                    row_pairs[count] = [row, (index * tap_count + tap) as u32];
                    count += usize::from(row != 0);
                }
            }
        }
        row_pairs.truncate(count);
    }
}
