//! Iterates over slices 16 floats at a time, for any slice length and register width.

pub(super) use fearless_simd::prelude::*;
pub(super) use fearless_simd::{f32x16, u32x16};

pub(super) const LANES: usize = 16;

/// 1.5 * 2^23. Adding it to a float leaves the nearest integer in the low bits of the mantissa.
pub(super) const ROUNDING_BIAS: f32 = 12_582_912.0;

/// Like `fearless_simd::dispatch`, without a copy for SSE4.2. It would take a long time to compile, and few CPUs have
/// SSE4.2 but not AVX2.
#[cfg(target_arch = "x86_64")]
macro_rules! dispatch_kernel {
    ($level:expr, $simd:ident => $call:expr) => {{
        use fearless_simd::{Level, Simd};
        match $level {
            Level::Avx512($simd) => Simd::vectorize(
                $simd,
                #[inline(always)]
                || $call,
            ),
            Level::Avx2($simd) => Simd::vectorize(
                $simd,
                #[inline(always)]
                || $call,
            ),
            level => {
                let $simd = level.as_sse2().expect("SSE2 is part of x86-64");
                Simd::vectorize(
                    $simd,
                    #[inline(always)]
                    || $call,
                )
            }
        }
    }};
}

#[cfg(not(target_arch = "x86_64"))]
macro_rules! dispatch_kernel {
    ($level:expr, $simd:ident => $call:expr) => {
        fearless_simd::dispatch!($level, $simd => $call)
    };
}

/// Defines a function whose body is compiled for each instruction set and selected at run time.
macro_rules! kernel {
    ($(#[$meta:meta])* $vis:vis fn $name:ident<$simd:ident>($($arg:ident: $type:ty),* $(,)?) $(-> $result:ty)? $body:block) => {
        $(#[$meta])*
        $vis fn $name($($arg: $type),*) $(-> $result)? {
            #[inline(always)]
            #[allow(clippy::too_many_arguments, reason = "the SIMD token is added to the kernel's arguments")]
            fn body<S: fearless_simd::Simd>($simd: S, $($arg: $type),*) $(-> $result)? $body
            dispatch_kernel!($crate::kernels::cpu::Cpu::get().level, simd => body(simd, $($arg),*))
        }
    };
}

/// Runs the body on each full vector of `0..len`, then on the remainder. It is a macro so that the full case
/// is compiled with a constant length.
macro_rules! for_each_vector {
    ($simd:ident, $len:expr, |$cursor:ident| $body:block) => {{
        let len = $len;
        let mut start = 0;
        while start + LANES <= len {
            let $cursor = Cursor { simd: $simd, start, len: LANES };
            $body
            start += LANES;
        }
        if start < len {
            let $cursor = Cursor { simd: $simd, start, len: len - start };
            $body
        }
    }};
}

/// Whether a vector of [`LANES`] floats fits one register.
#[inline(always)]
pub(super) fn has_wide_registers<S: Simd>(_: S) -> bool {
    S::f32s::LEN >= LANES
}

/// Like [`for_each_vector`], but takes several vectors at a time so that their dependency chains overlap: four,
/// or two where four would spill. The body's constant is the number of vectors.
macro_rules! for_each_group {
    ($simd:ident, $len:expr, |$cursor:ident, $vector_count:ident| $body:block) => {{
        let len = $len;
        let mut start = 0;
        while has_wide_registers($simd) && start + 4 * LANES <= len {
            const $vector_count: usize = 4;
            let $cursor = Cursor { simd: $simd, start, len: LANES };
            $body
            start += 4 * LANES;
        }
        while start + 2 * LANES <= len {
            const $vector_count: usize = 2;
            let $cursor = Cursor { simd: $simd, start, len: LANES };
            $body
            start += 2 * LANES;
        }
        for_each_vector!($simd, len - start, |remainder| {
            const $vector_count: usize = 1;
            let $cursor = remainder.offset(start);
            $body
        });
    }};
}

/// The position and length of one vector in a slice.
#[derive(Clone, Copy)]
pub(super) struct Cursor<S> {
    pub simd: S,
    pub start: usize,
    pub len: usize,
}

impl<S: Simd> Cursor<S> {
    /// Lanes past `len` are zero.
    #[inline(always)]
    pub fn load(self, values: &[f32]) -> f32x16<S> {
        let mut lanes = [0.0; LANES];
        lanes[..self.len].copy_from_slice(&values[self.start..self.start + self.len]);
        f32x16::load_array(self.simd, lanes)
    }

    #[inline(always)]
    pub fn store(self, values: &mut [f32], vector: f32x16<S>) {
        values[self.start..self.start + self.len].copy_from_slice(&vector.to_array()[..self.len]);
    }

    #[inline(always)]
    pub fn load_u32(self, values: &[u32]) -> u32x16<S> {
        let mut lanes = [0; LANES];
        lanes[..self.len].copy_from_slice(&values[self.start..self.start + self.len]);
        u32x16::load_array(self.simd, lanes)
    }

    #[inline(always)]
    pub fn store_u32(self, values: &mut [u32], vector: u32x16<S>) {
        values[self.start..self.start + self.len].copy_from_slice(&vector.to_array()[..self.len]);
    }

    /// Loads `N` consecutive vectors.
    #[inline(always)]
    pub fn load_group<const N: usize>(self, values: &[f32]) -> [f32x16<S>; N] {
        let values = &values[self.start..self.start + N * self.len];
        let mut group = [self.splat(0.0); N];
        for (index, vector) in group.iter_mut().enumerate() {
            *vector = Self { start: index * self.len, ..self }.load(values);
        }
        group
    }

    #[inline(always)]
    pub fn store_group<const N: usize>(self, values: &mut [f32], group: [f32x16<S>; N]) {
        let values = &mut values[self.start..self.start + N * self.len];
        for (index, &vector) in group.iter().enumerate() {
            Self { start: index * self.len, ..self }.store(values, vector);
        }
    }

    #[inline(always)]
    pub fn accumulate(self, values: &mut [f32], vector: f32x16<S>) {
        self.store(values, self.load(values) + vector);
    }

    #[inline(always)]
    pub fn offset(self, offset: usize) -> Self {
        Self { start: self.start + offset, ..self }
    }

    #[inline(always)]
    pub fn splat(self, value: f32) -> f32x16<S> {
        f32x16::splat(self.simd, value)
    }

    /// Zeroes the lanes whose magnitude is below `threshold`; NaN is kept. Many x86 CPUs take over 100 cycles
    /// for an operation on a subnormal float, so values that decay geometrically are flushed before that range.
    #[inline(always)]
    pub fn flush_to_zero(self, vector: f32x16<S>, threshold: f32) -> f32x16<S> {
        vector.abs().simd_lt(threshold).select(self.splat(0.0), vector)
    }

    /// `2^exponent`, with `exponent` clamped to -60..=60. The relative error is about 2e-7.
    #[inline(always)]
    pub fn exp2(self, exponent: f32x16<S>) -> f32x16<S> {
        // The Taylor series of 2^x, highest power first.
        const SERIES: [f32; 7] = [
            1.540_353e-4,
            1.333_355_8e-3,
            9.618_129e-3,
            5.550_411e-2,
            0.240_226_5,
            std::f32::consts::LN_2,
            1.0,
        ];
        let exponent = exponent.max(-60.0).min(60.0);
        let rounded = exponent + ROUNDING_BIAS;
        let fraction = exponent - (rounded - ROUNDING_BIAS);
        let mut value = self.splat(SERIES[0]);
        for &coefficient in &SERIES[1..] {
            value = value.mul_add(fraction, coefficient);
        }
        let bits: u32x16<S> = value.to_bits() + (rounded.to_bits() << 23);
        f32x16::from_bits(bits)
    }
}
