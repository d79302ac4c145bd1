//! Max pooling, with and without recorded argmax indices.

use super::simd::*;

/// The index of the first row that held a maximum.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(transparent)]
pub struct ArgmaxIndex(pub u32);

// SAFETY: a transparent wrapper of `u32`.
unsafe impl bytemuck::Zeroable for ArgmaxIndex {}
// SAFETY: a transparent wrapper of `u32`.
unsafe impl bytemuck::Pod for ArgmaxIndex {}

/// The maxima so far of `N` vectors of channels, and their row indices.
pub(super) struct RunningArgmax<S: Simd, const N: usize> {
    pub maxima: [f32x16<S>; N],
    pub indices: [u32x16<S>; N],
}

impl<S: Simd, const N: usize> RunningArgmax<S, N> {
    #[inline(always)]
    pub fn new(simd: S, maxima: [f32x16<S>; N]) -> Self {
        Self { maxima, indices: [u32x16::splat(simd, 0); N] }
    }

    #[inline(always)]
    pub fn update(&mut self, simd: S, row: usize, values: [f32x16<S>; N]) {
        let row = u32x16::splat(simd, row as u32);
        for (index, &value) in values.iter().enumerate() {
            self.indices[index] = value.simd_gt(self.maxima[index]).select(row, self.indices[index]);
            self.maxima[index] = self.maxima[index].max(value);
        }
    }

    #[inline(always)]
    pub fn store_indices(&self, cursor: Cursor<S>, indices: &mut [ArgmaxIndex]) {
        for (index, &vector) in self.indices.iter().enumerate() {
            cursor.offset(index * LANES).store_u32(bytemuck::cast_slice_mut(indices), vector);
        }
    }
}

#[inline(always)]
fn load_indices<S: Simd, const N: usize>(cursor: Cursor<S>, indices: &[ArgmaxIndex]) -> [u32x16<S>; N] {
    let mut group = [u32x16::splat(cursor.simd, 0); N];
    for (index, vector) in group.iter_mut().enumerate() {
        *vector = cursor.offset(index * LANES).load_u32(bytemuck::cast_slice(indices));
    }
    group
}

kernel! {
    /// Updates `maxima`, and their `indices` if given, with the rows of `x`, which are numbered from `first_row`.
    pub fn update_maxima<simd>(x: &[f32], first_row: usize, maxima: &mut [f32], indices: Option<&mut [ArgmaxIndex]>) {
        // Two inlined copies, so that the one without indices does not compute them.
        match indices {
            Some(indices) => update_maxima_inline(simd, x, first_row, maxima, Some(indices)),
            None => update_maxima_inline(simd, x, first_row, maxima, None),
        }
    }
}

#[inline(always)]
fn update_maxima_inline<S: Simd>(
    simd: S,
    x: &[f32],
    first_row: usize,
    maxima: &mut [f32],
    mut indices: Option<&mut [ArgmaxIndex]>,
) {
    for_each_group!(simd, maxima.len(), |cursor, N| {
        let mut argmax = RunningArgmax::<S, N>::new(simd, cursor.load_group(maxima));
        if let Some(indices) = &indices {
            argmax.indices = load_indices(cursor, indices);
        }
        for (row, values) in x.chunks_exact(maxima.len()).enumerate() {
            argmax.update(simd, first_row + row, cursor.load_group(values));
        }
        cursor.store_group(maxima, argmax.maxima);
        if let Some(indices) = &mut indices {
            argmax.store_indices(cursor, indices);
        }
    });
}

kernel! {
    /// Each row of `dy` pooled `window` rows of `dx`. Writes each gradient to the row of its index, and zero to
    /// the others.
    pub fn unpool_by_indices<simd>(dy: &[f32], indices: &[ArgmaxIndex], width: usize, window: usize, dx: &mut [f32]) {
        let pooled_rows = dy.chunks_exact(width).zip(indices.chunks_exact(width));
        for ((dy, indices), dx) in pooled_rows.zip(dx.chunks_mut(window.saturating_mul(width))) {
            for_each_group!(simd, width, |cursor, N| {
                let dy = cursor.load_group::<N>(dy);
                let indices = load_indices::<_, N>(cursor, indices);
                for (row, dx) in dx.chunks_exact_mut(width).enumerate() {
                    let mut selected = dy;
                    for index in 0..N {
                        selected[index] = indices[index].simd_eq(row as u32).select(dy[index], cursor.splat(0.0));
                    }
                    cursor.store_group(dx, selected);
                }
            });
        }
    }
}

kernel! {
    /// Each row of `y` becomes the maximum of the next `window` rows of `x`, or of as many as remain.
    pub fn max_pool_forward<simd>(x: &[f32], width: usize, window: usize, y: &mut [f32]) {
        for (rows, y) in x.chunks(window * width).zip(y.chunks_exact_mut(width)) {
            for_each_group!(simd, width, |cursor, N| {
                let mut maxima = cursor.load_group::<N>(rows);
                for row in rows[width..].chunks_exact(width) {
                    let values = cursor.load_group::<N>(row);
                    for index in 0..N {
                        maxima[index] = maxima[index].max(values[index]);
                    }
                }
                cursor.store_group(y, maxima);
            });
        }
    }
}

kernel! {
    /// Writes each gradient to the first row that equals the maximum in `y`, and zero to the others.
    pub fn max_pool_backward<simd>(x: &[f32], width: usize, window: usize, y: &[f32], dy: &[f32], dx: &mut [f32]) {
        let windows = x.chunks(window * width).zip(dx.chunks_mut(window * width));
        for ((rows, dx), (y, dy)) in windows.zip(y.chunks_exact(width).zip(dy.chunks_exact(width))) {
            for_each_group!(simd, width, |cursor, N| {
                let maxima = cursor.load_group::<N>(y);
                let mut remaining = cursor.load_group::<N>(dy);
                for (row, dx) in rows.chunks_exact(width).zip(dx.chunks_exact_mut(width)) {
                    let mut values = cursor.load_group::<N>(row);
                    for index in 0..N {
                        let is_maximum = values[index].simd_eq(maxima[index]);
                        values[index] = is_maximum.select(remaining[index], cursor.splat(0.0));
                        remaining[index] = is_maximum.select(cursor.splat(0.0), remaining[index]);
                    }
                    cursor.store_group(dx, values);
                }
            });
        }
    }
}
