//! The tile, written once for every instruction set that multiplies bytes.

/// Some columns of the right-hand matrix, with their epilogue.
pub(super) struct Panel<'a, const WIDTH: usize> {
    pub words: &'a [u32],
    pub scales: &'a [f32; WIDTH],
    pub column_sums: &'a [f32; WIDTH],
    /// The initial accumulators of the two rows of a Winograd pair.
    pub winograd_offsets: Option<&'a [[i32; WIDTH]; 2]>,
    /// With `None`, the products are added to the output.
    pub bias: Option<&'a [f32; WIDTH]>,
    pub slope: f32,
}

/// Defines the module `$name` for the variant `$kernel` of `Int8Kernel`. The module `$registers` names the
/// intrinsics, and `$dot` adds the products of the left-hand words `$a` and right-hand words `$b` to `$sum`.
macro_rules! define_tile {
    ($name:ident, $kernel:ident, $features:literal, $registers:ident, rows: $rows:literal,
     |$sum:ident, $a:ident, $b:ident| $dot:expr) => {
        pub(super) mod $name {
            use std::ops::Range;

            use super::$registers::*;
            use crate::kernels::cpu::{Int8Kernel, KernelDescriptor};
            use crate::kernels::epilogue::Epilogue;
            use crate::kernels::lhs::PackedRow;
            use crate::kernels::memory::PrefetchQueue;
            use crate::kernels::rhs::PackedRhs;
            use crate::kernels::tile::operand::LhsView;
            use crate::kernels::tile::template::Panel;

            const DESCRIPTOR: KernelDescriptor = Int8Kernel::$kernel.get_descriptor();
            const PANEL_WIDTH: usize = DESCRIPTOR.panel_width;
            /// Rows of a partial panel that are computed into a padded buffer at a time.
            const PADDED_ROW_COUNT: usize = 6;
            const STEP_WORDS: usize = DESCRIPTOR.step_word_count;
            const PANEL_VECTORS: usize = PANEL_WIDTH / LANES;

            /// # Safety
            /// The CPU has these features, and `rhs.word_count()` words of every row lie in `lhs.bytes`.
            #[target_feature(enable = $features)]
            pub(in crate::kernels) unsafe fn multiply<const WINOGRAD: bool>(
                lhs: LhsView,
                rhs: &PackedRhs,
                epilogue: Epilogue,
                queue: &mut PrefetchQueue,
                output: &mut [f32],
            ) {
                let width = rhs.column_count;
                for start in (0..width).step_by(PANEL_WIDTH) {
                    let columns = start..width.min(start + PANEL_WIDTH);
                    let mut panel_bias = [0.0; PANEL_WIDTH];
                    let mut panel_slope = 1.0;
                    if let Epilogue::Activate { bias, slope } = epilogue {
                        panel_bias[..columns.len()].copy_from_slice(&bias[columns.clone()]);
                        panel_slope = slope;
                    }
                    let panel = Panel {
                        words: &rhs.data[start * rhs.word_count()..][..PANEL_WIDTH * rhs.word_count()],
                        scales: rhs.scales[start..].first_chunk().expect("padded to whole panels"),
                        column_sums: rhs.column_sums[start..].first_chunk().expect("padded to whole panels"),
                        winograd_offsets: WINOGRAD
                            .then(|| rhs.winograd_offsets[2 * start..].as_chunks().0.first_chunk())
                            .flatten(),
                        bias: (!matches!(epilogue, Epilogue::Add)).then_some(&panel_bias),
                        slope: panel_slope,
                    };
                    // SAFETY: the caller's contract.
                    unsafe {
                        // A partial last panel skips the registers that hold only padding.
                        if !WINOGRAD && columns.len() <= LANES {
                            multiply_panel::<1, false>(lhs, &panel, columns, queue, output, width);
                        } else if !WINOGRAD && columns.len() <= 2 * LANES {
                            multiply_panel::<2, false>(lhs, &panel, columns, queue, output, width);
                        } else {
                            multiply_panel::<PANEL_VECTORS, WINOGRAD>(
                                lhs, &panel, columns, queue, output, width,
                            );
                        }
                    }
                }
            }

            /// Writes `columns` of `output`, `[row][width]`, from the first `VECTORS` registers of `panel`.
            #[target_feature(enable = $features)]
            unsafe fn multiply_panel<const VECTORS: usize, const WINOGRAD: bool>(
                lhs: LhsView,
                panel: &Panel<PANEL_WIDTH>,
                columns: Range<usize>,
                queue: &mut PrefetchQueue,
                output: &mut [f32],
                width: usize,
            ) {
                // SAFETY: the contract of `multiply`, for fewer rows.
                let mut run_tiles = |rows: &[PackedRow], output: &mut [f32], stride| unsafe {
                    let (whole_tiles, rest) = rows.split_at(rows.len() - rows.len() % $rows);
                    let lhs = LhsView { rows: whole_tiles, ..lhs };
                    compute_tiles::<$rows, VECTORS, WINOGRAD>(lhs, panel, queue, output, stride);
                    let compute_rest = match rest.len() {
                        0 => return,
                        // A Winograd product has an even number of rows.
                        1 if !WINOGRAD => compute_tiles::<1, VECTORS, WINOGRAD>,
                        2 if $rows > 2 => compute_tiles::<2, VECTORS, WINOGRAD>,
                        3 if $rows > 3 && !WINOGRAD => compute_tiles::<3, VECTORS, WINOGRAD>,
                        4 if $rows > 4 => compute_tiles::<4, VECTORS, WINOGRAD>,
                        5 if $rows > 5 && !WINOGRAD => compute_tiles::<5, VECTORS, WINOGRAD>,
                        row_count => unreachable!("{row_count} rows after the whole tiles"),
                    };
                    let output = &mut output[whole_tiles.len() * stride..];
                    compute_rest(LhsView { rows: rest, ..lhs }, panel, queue, output, stride);
                };
                if columns.len() == VECTORS * LANES {
                    return run_tiles(lhs.rows, &mut output[columns.start..], width);
                }
                let mut padded = [0.0; PADDED_ROW_COUNT * PANEL_WIDTH];
                let blocks = output.chunks_mut(PADDED_ROW_COUNT * width);
                for (rows, output) in lhs.rows.chunks(PADDED_ROW_COUNT).zip(blocks) {
                    if panel.bias.is_none() {
                        for (source, destination) in output.chunks(width).zip(padded.chunks_mut(PANEL_WIDTH))
                        {
                            destination[..columns.len()].copy_from_slice(&source[columns.clone()]);
                        }
                    }
                    run_tiles(rows, &mut padded, PANEL_WIDTH);
                    for (destination, source) in output.chunks_mut(width).zip(padded.chunks(PANEL_WIDTH)) {
                        destination[columns.clone()].copy_from_slice(&source[..columns.len()]);
                    }
                }
            }

            /// Runs [`compute_tile`] on every `ROWS` rows of `lhs`.
            #[target_feature(enable = $features)]
            #[inline(never)]
            unsafe fn compute_tiles<const ROWS: usize, const VECTORS: usize, const WINOGRAD: bool>(
                lhs: LhsView,
                panel: &Panel<PANEL_WIDTH>,
                queue: &mut PrefetchQueue,
                output: &mut [f32],
                stride: usize,
            ) {
                for (index, rows) in lhs.rows.as_chunks::<ROWS>().0.iter().enumerate() {
                    queue.issue_prefetches(panel.words.len() / 64);
                    let output = &mut output[index * ROWS * stride..];
                    // SAFETY: the contract of `multiply`, for fewer rows.
                    unsafe {
                        compute_tile::<ROWS, VECTORS, WINOGRAD>(
                            LhsView { rows, ..lhs },
                            panel,
                            output,
                            stride,
                        )
                    };
                }
            }

            /// Adds the words in `depth` to every `row_step`th row of `sums`, from `first_row`.
            #[inline(always)]
            unsafe fn accumulate_words<const ROWS: usize, const VECTORS: usize>(
                sums: &mut [[Words; VECTORS]; ROWS],
                first_row: usize,
                row_step: usize,
                lhs: LhsView,
                panel: &Panel<PANEL_WIDTH>,
                depth: Range<usize>,
            ) {
                let rows = &lhs.rows[..ROWS];
                let mut bytes = lhs.bytes.as_ptr().wrapping_add(depth.start * lhs.word_stride);
                let words = &panel.words[depth.start * PANEL_WIDTH..depth.end * PANEL_WIDTH];
                for words in words.as_chunks::<{ STEP_WORDS * PANEL_WIDTH }>().0 {
                    // The operands of the inner loop stay in registers, so it runs over the shorter side.
                    for outer in 0..ROWS.max(VECTORS) {
                        for inner in 0..ROWS.min(VECTORS) {
                            let (row, vector) = if ROWS < VECTORS { (inner, outer) } else { (outer, inner) };
                            if row % row_step != first_row {
                                continue;
                            }
                            // SAFETY: the contract of `multiply`. Each word of depth holds `VECTORS` registers.
                            unsafe {
                                let mut $a = [splat_word(0); STEP_WORDS];
                                let mut $b = $a;
                                for word in 0..STEP_WORDS {
                                    let address = bytes.add(rows[row].byte_offset + word * lhs.word_stride);
                                    $a[word] = splat_word(address.cast::<i32>().read_unaligned());
                                    $b[word] = load_words(
                                        words[word * PANEL_WIDTH + vector * LANES..].as_ptr().cast(),
                                    );
                                }
                                let $sum = sums[row][vector];
                                sums[row][vector] = $dot;
                            }
                        }
                    }
                    bytes = bytes.wrapping_add(STEP_WORDS * lhs.word_stride);
                }
            }

            /// Writes `ROWS` rows of `VECTORS` registers to `output`, `stride` apart.
            #[inline]
            #[target_feature(enable = $features)]
            unsafe fn compute_tile<const ROWS: usize, const VECTORS: usize, const WINOGRAD: bool>(
                lhs: LhsView,
                panel: &Panel<PANEL_WIDTH>,
                output: &mut [f32],
                stride: usize,
            ) {
                assert!((ROWS - 1) * stride + VECTORS * LANES <= output.len());
                let rows = &lhs.rows[..ROWS];
                let word_count = panel.words.len() / PANEL_WIDTH;
                let mut sums = [[splat_word(0); VECTORS]; ROWS];
                // SAFETY: the contract of `multiply`. Each array of offsets holds at least `VECTORS` registers.
                unsafe {
                    if WINOGRAD {
                        let offsets = panel.winograd_offsets.expect("packed for Winograd");
                        let quarter = word_count / 4;
                        for row in 0..ROWS {
                            for vector in 0..VECTORS {
                                sums[row][vector] =
                                    load_words(offsets[row % 2][vector * LANES..].as_ptr().cast());
                            }
                        }
                        accumulate_words(&mut sums, 0, 2, lhs, panel, 0..quarter);
                        accumulate_words(&mut sums, 1, 2, lhs, panel, quarter..2 * quarter);
                        for [first, second] in sums.as_chunks_mut().0 {
                            for vector in 0..VECTORS {
                                let p = first[vector];
                                let q = second[vector];
                                first[vector] = add_words(p, q);
                                second[vector] = subtract_words(p, q);
                            }
                        }
                        accumulate_words(&mut sums, 0, 2, lhs, panel, 2 * quarter..3 * quarter);
                        accumulate_words(&mut sums, 1, 2, lhs, panel, 3 * quarter..4 * quarter);
                    } else {
                        accumulate_words(&mut sums, 0, 1, lhs, panel, 0..word_count);
                    }
                }
                let output = output.as_mut_ptr();
                let (addend, addend_stride) =
                    panel.bias.map_or((output.cast_const(), stride), |bias| (bias.as_ptr(), 0));
                // Raw pointers leave no branches here, so the loops unroll and the sums stay in registers.
                // SAFETY: `output` was checked above, and the panel's arrays hold at least `VECTORS` registers.
                let dequantize = |row: usize, vector: usize| unsafe {
                    let read = |values: *const f32| load(values.add(vector * LANES));
                    let sum = to_floats(sums[row][vector]);
                    let zero_point = rows[row].zero_point - f32::from(DESCRIPTOR.lhs_shift);
                    let centered = subtract_product(splat(zero_point), read(panel.column_sums.as_ptr()), sum);
                    let scale = mul(splat(rows[row].scale), read(panel.scales.as_ptr()));
                    add_product(centered, scale, read(addend.add(row * addend_stride)))
                };
                let mut values = [[splat(0.0); VECTORS]; ROWS];
                for row in 0..ROWS {
                    for vector in 0..VECTORS {
                        values[row][vector] = dequantize(row, vector);
                    }
                }
                if panel.slope != 1.0 {
                    for value in values.as_flattened_mut() {
                        *value = max(*value, mul(*value, splat(panel.slope)));
                    }
                }
                for row in 0..ROWS {
                    for vector in 0..VECTORS {
                        // SAFETY: `output` was checked above.
                        unsafe { store(output.add(row * stride + vector * LANES), values[row][vector]) };
                    }
                }
            }
        }
    };
}

pub(super) use define_tile;
