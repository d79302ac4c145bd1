//! A convolution over tokens whose products with the filters are already in a table, `[slot][tap][filter]`.

use super::max_pool::{ArgmaxIndex, RunningArgmax};
use super::memory::prefetch;
use super::simd::*;
use super::table::{BF16_WIDTH_MULTIPLE, TableElement, TableSlice};

/// How many rows ahead [`gather_conv`] prefetches. A network with few products cannot issue all that are queued.
const GATHER_PREFETCH_DISTANCE: usize = 16;
/// How many rows ahead [`scatter_add_rows`] prefetches.
const PREFETCH_DISTANCE: usize = 32;

/// The convolution's width, and what follows its sum over the taps: a bias, max pooling and the activation.
#[derive(Clone, Copy)]
pub struct GatherSettings<'a> {
    pub tap_count: usize,
    pub bias: &'a [f32],
    pub pool_size: usize,
    pub slope: f32,
}

kernel! {
    /// Convolves and pools one text. `slots` includes its padding: row `r` is the sum over the taps of
    /// `table[slots[r + tap]][tap]`. `indices` has the shape of `y`.
    pub fn gather_conv<simd>(
        table: TableSlice,
        slots: &[u32],
        settings: GatherSettings,
        y: &mut [f32],
        indices: Option<&mut [ArgmaxIndex]>,
    ) {
        // The common cases are inlined with constants, which unrolls the taps and removes unused indices.
        let three_taps = GatherSettings { tap_count: 3, ..settings };
        let five_taps = GatherSettings { tap_count: 5, ..settings };
        match (table, settings.tap_count, indices) {
            (TableSlice::Bf16(table), 3, None) => gather_conv_inline(simd, table, slots, three_taps, y, None),
            (TableSlice::Bf16(table), 5, None) => gather_conv_inline(simd, table, slots, five_taps, y, None),
            (TableSlice::Bf16(table), 3, indices) => gather_conv_inline(simd, table, slots, three_taps, y, indices),
            (TableSlice::Bf16(table), _, indices) => gather_conv_inline(simd, table, slots, settings, y, indices),
            (TableSlice::F32(table), 5, None) => gather_conv_inline(simd, table, slots, five_taps, y, None),
            (TableSlice::F32(table), _, indices) => gather_conv_inline(simd, table, slots, settings, y, indices),
        }
    }
}

#[inline(always)]
fn gather_conv_inline<S: Simd, E: TableElement>(
    simd: S,
    table: &[E],
    slots: &[u32],
    GatherSettings { tap_count, bias, pool_size, slope }: GatherSettings,
    y: &mut [f32],
    mut indices: Option<&mut [ArgmaxIndex]>,
) {
    let width = bias.len();
    let row_count = slots.len() + 1 - tap_count;
    let tap_size = width / E::VALUE_COUNT;
    let slot_size = tap_count * tap_size;
    assert!(E::VALUE_COUNT == 1 || width.is_multiple_of(BF16_WIDTH_MULTIPLE));
    assert!((slots.iter().fold(0, |last, &slot| slot.max(last)) as usize + 1) * slot_size <= table.len());
    // SAFETY: every slot is within the table, as just checked, and every call stays within its slot.
    let get_elements = |slot: u32, start: usize, len: usize| unsafe {
        table.get_unchecked(slot as usize * slot_size + start..).get_unchecked(..len)
    };
    for_each_group!(simd, width, |cursor, N| {
        let bias = cursor.load_group::<N>(bias);
        let lowest = [cursor.splat(f32::NEG_INFINITY); N];
        let mut argmax = RunningArgmax::new(simd, lowest);
        let mut output = cursor;
        let mut pooled_count = 0;
        for (row, window) in slots.windows(tap_count).enumerate() {
            let mut sums = bias;
            let later_slot = slots[(row + GATHER_PREFETCH_DISTANCE).min(slots.len() - 1)];
            for (tap, &slot) in window.iter().enumerate() {
                let start = tap * tap_size + cursor.start / E::VALUE_COUNT;
                let element_count = N * cursor.len / E::VALUE_COUNT;
                prefetch(get_elements(later_slot, start, element_count));
                let products = E::load_group::<S, N>(cursor, get_elements(slot, start, element_count));
                for index in 0..N {
                    sums[index] += products[index];
                }
            }
            argmax.update(simd, pooled_count, sums);
            pooled_count += 1;
            if pooled_count == pool_size || row + 1 == row_count {
                for maximum in &mut argmax.maxima {
                    *maximum = maximum.max(*maximum * slope);
                }
                output.store_group(y, argmax.maxima);
                if let Some(indices) = &mut indices {
                    argmax.store_indices(output, indices);
                }
                argmax.maxima = lowest;
                output = output.offset(width);
                pooled_count = 0;
            }
        }
    });
}

kernel! {
    /// Adds to each slot's attribution its products less the `baseline`, `[tap][filter]`, times the gradients
    /// `dy`, `[row][width]`, of the rows that read it.
    pub fn accumulate_attributions<simd>(
        table: TableSlice,
        slots: &[u32],
        baseline: &[f32],
        dy: &[f32],
        width: usize,
        attributions: &mut [f32],
    ) {
        match table {
            TableSlice::F32(table) => accumulate_attributions_inline(simd, table, slots, baseline, dy, width, attributions),
            // A constant width removes the loop over vector groups, with its bounds checks.
            TableSlice::Bf16(table) if width == BF16_WIDTH_MULTIPLE => {
                accumulate_attributions_inline(simd, table, slots, baseline, dy, BF16_WIDTH_MULTIPLE, attributions)
            }
            TableSlice::Bf16(table) => accumulate_attributions_inline(simd, table, slots, baseline, dy, width, attributions),
        }
    }
}

#[inline(always)]
fn accumulate_attributions_inline<S: Simd, E: TableElement>(
    simd: S,
    table: &[E],
    slots: &[u32],
    baseline: &[f32],
    dy: &[f32],
    width: usize,
    attributions: &mut [f32],
) {
    let tap_count = baseline.len() / width;
    let row_count = dy.len() / width;
    for (position, (&slot, attribution)) in slots.iter().zip(attributions).enumerate() {
        let mut sum = f32x16::splat(simd, 0.0);
        for row in (position + 1).saturating_sub(tap_count)..row_count.min(position + 1) {
            let tap = position - row;
            let dy = &dy[row * width..][..width];
            let baseline = &baseline[tap * width..][..width];
            let products = &table[(slot as usize * tap_count + tap) * width / E::VALUE_COUNT..];
            for_each_group!(simd, width, |cursor, N| {
                let products = E::load_group::<S, N>(cursor, &products[cursor.start / E::VALUE_COUNT..]);
                let dy = cursor.load_group::<N>(dy);
                let baseline = cursor.load_group::<N>(baseline);
                let mut group_sum = (products[0] - baseline[0]) * dy[0];
                for index in (0..N).skip(1) {
                    group_sum = (products[index] - baseline[index]).mul_add(dy[index], group_sum);
                }
                sum += group_sum;
            });
        }
        *attribution += sum.reduce_sum();
    }
}

kernel! {
    /// For each `[source, destination]` of `row_pairs`, adds that row of `x` to that row of `y`.
    pub fn scatter_add_rows<simd>(row_pairs: &[[u32; 2]], width: usize, x: TableSlice, y: &mut [f32]) {
        match x {
            TableSlice::F32(x) => scatter_add_rows_inline(simd, row_pairs, width, x, y),
            TableSlice::Bf16(x) => scatter_add_rows_inline(simd, row_pairs, width, x, y),
        }
    }
}

#[inline(always)]
fn scatter_add_rows_inline<S: Simd, E: TableElement>(
    simd: S,
    row_pairs: &[[u32; 2]],
    width: usize,
    x: &[E],
    y: &mut [f32],
) {
    let row_size = width / E::VALUE_COUNT;
    let get_row = |row: u32| &x[row as usize * row_size..][..row_size];
    for (pair_index, &[source, destination]) in row_pairs.iter().enumerate() {
        if let Some(&[later_source, _]) = row_pairs.get(pair_index + PREFETCH_DISTANCE) {
            prefetch(get_row(later_source));
        }
        let x = get_row(source);
        let y = &mut y[destination as usize * width..][..width];
        for_each_group!(simd, width, |cursor, N| {
            let values = E::load_group::<S, N>(cursor, &x[cursor.start / E::VALUE_COUNT..]);
            let mut sums = cursor.load_group::<N>(y);
            for index in 0..N {
                sums[index] += values[index];
            }
            cursor.store_group(y, sums);
        });
    }
}
