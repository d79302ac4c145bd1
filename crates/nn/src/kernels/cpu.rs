//! Run-time detection of the CPU's instruction sets.

use std::sync::LazyLock;

use fearless_simd::Level;

/// The number format of matrix products. Sums, and everything else, are always `f32`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    /// 32-bit floats.
    #[default]
    F32,
    /// 8-bit integers, at up to four times the speed.
    Int8,
}

impl Precision {
    /// The fastest format on this CPU.
    pub fn fastest() -> Self {
        if Cpu::get().int8_kernel == Int8Kernel::Portable { Self::F32 } else { Self::Int8 }
    }

    pub(super) fn element_size(self) -> usize {
        if self == Self::F32 { 4 } else { 1 }
    }
}

/// The implementation of int8 matrix products.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(dead_code, reason = "each architecture detects only its own kernels")]
pub(super) enum Int8Kernel {
    Avx512Vnni,
    AvxVnni,
    Avx2,
    NeonDot,
    Simd128,
    /// Scalar code for any CPU. It is slower than `f32`.
    Portable,
}

/// What packing needs to know of a kernel.
#[derive(Clone, Copy)]
pub(super) struct KernelDescriptor {
    /// Columns in a panel of the right-hand matrix. A power of two, from 16 to 64.
    pub panel_width: usize,
    /// Words of depth in one step of the tile. Columns are padded to a multiple of it.
    pub step_word_count: usize,
    /// Whether the products of one step are summed in 16 bits, which limits the right-hand integers.
    pub has_16_bit_sums: bool,
    /// What the tile subtracts from each unsigned left-hand byte: 128 where the instruction takes signed bytes.
    pub lhs_shift: u8,
}

impl Int8Kernel {
    pub const fn get_descriptor(self) -> KernelDescriptor {
        let default =
            KernelDescriptor { panel_width: 16, step_word_count: 1, has_16_bit_sums: false, lhs_shift: 0 };
        match self {
            Self::Avx512Vnni => KernelDescriptor { panel_width: 64, ..default },
            Self::Avx2 => {
                KernelDescriptor { panel_width: 32, step_word_count: 2, has_16_bit_sums: true, ..default }
            }
            Self::NeonDot => KernelDescriptor { lhs_shift: 128, ..default },
            Self::AvxVnni | Self::Simd128 | Self::Portable => default,
        }
    }
}

/// Constructed only by run-time detection, on which the kernels' safety depends.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cpu {
    pub level: Level,
    pub int8_kernel: Int8Kernel,
}

#[cfg(test)]
thread_local!(pub(super) static CPU_OVERRIDE: std::cell::Cell<Option<Cpu>> = const { std::cell::Cell::new(None) });

impl Cpu {
    #[inline]
    pub fn get() -> Self {
        static SELECTED: LazyLock<Cpu> = LazyLock::new(|| {
            let forces_avx2 = std::env::var_os("REELSENSE_SIMD").is_some_and(|name| name == "avx2");
            let supported = Cpu::detect_supported();
            let forced = supported.iter().find(|cpu| forces_avx2 && cpu.int8_kernel == Int8Kernel::Avx2);
            *forced.unwrap_or(&supported[0])
        });
        #[cfg(test)]
        if let Some(cpu) = CPU_OVERRIDE.get() {
            return cpu;
        }
        *SELECTED
    }

    /// Returns every instruction set that this machine runs, fastest first.
    pub fn detect_supported() -> Vec<Self> {
        let mut supported = Vec::new();
        let best = Level::new();
        #[cfg(target_arch = "x86_64")]
        {
            if best.as_avx512().is_some() {
                supported.push(Self { level: best, int8_kernel: Int8Kernel::Avx512Vnni });
            }
            if let Some(level) = best.as_avx2().map(Level::Avx2) {
                // Cascade Lake has VNNI, but not all of the AVX-512 extensions that `best` requires.
                if is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512vnni") {
                    supported.push(Self { level, int8_kernel: Int8Kernel::Avx512Vnni });
                }
                if is_x86_feature_detected!("avxvnni") {
                    supported.push(Self { level, int8_kernel: Int8Kernel::AvxVnni });
                }
                supported.push(Self { level, int8_kernel: Int8Kernel::Avx2 });
            }
        }
        #[cfg(target_arch = "aarch64")]
        if std::arch::is_aarch64_feature_detected!("dotprod") {
            supported.push(Self { level: best, int8_kernel: Int8Kernel::NeonDot });
        }
        #[cfg(target_feature = "simd128")]
        supported.push(Self { level: best, int8_kernel: Int8Kernel::Simd128 });
        let level = if supported.is_empty() { best } else { Level::baseline() };
        supported.push(Self { level, int8_kernel: Int8Kernel::Portable });
        supported
    }
}

/// The name of the vector instructions in use.
pub fn instruction_set() -> &'static str {
    match Cpu::get().int8_kernel {
        Int8Kernel::Avx512Vnni => "AVX-512 with VNNI",
        Int8Kernel::AvxVnni => "AVX2 with VNNI",
        Int8Kernel::Avx2 => "AVX2",
        Int8Kernel::NeonDot => "NEON with dot products",
        Int8Kernel::Simd128 => "WebAssembly SIMD128",
        Int8Kernel::Portable if cfg!(target_arch = "aarch64") => "NEON",
        Int8Kernel::Portable => "baseline",
    }
}
