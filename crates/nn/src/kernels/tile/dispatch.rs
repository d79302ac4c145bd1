//! Selects the tile for an int8 product.

#[cfg(target_arch = "aarch64")]
use super::aarch64::neon_dot;
use super::operand::LhsView;
use super::portable;
#[cfg(target_feature = "simd128")]
use super::wasm32::simd128;
#[cfg(target_arch = "x86_64")]
use super::x86::{avx_vnni, avx2, avx512_vnni};
use crate::kernels::cpu::Int8Kernel;
use crate::kernels::epilogue::Epilogue;
use crate::kernels::memory::PrefetchQueue;
use crate::kernels::rhs::PackedRhs;

type MultiplyFn = unsafe fn(LhsView, &PackedRhs, Epilogue, &mut PrefetchQueue, &mut [f32]);

/// `output = epilogue(lhs * rhs)`, where `rhs` was packed for `kernel`.
pub(in crate::kernels) fn multiply_int8(
    kernel: Int8Kernel,
    lhs: LhsView,
    rhs: &PackedRhs,
    epilogue: Epilogue,
    output: &mut [f32],
) {
    let row_extent = (rhs.word_count() - 1) * lhs.word_stride + 4;
    assert!(rhs.int8_kernel == Some(kernel));
    assert!(lhs.rows.iter().all(|row| row.byte_offset + row_extent <= lhs.bytes.len()));
    let [direct, winograd]: [MultiplyFn; 2] = match kernel {
        #[cfg(target_arch = "x86_64")]
        Int8Kernel::Avx512Vnni => [avx512_vnni::multiply::<false>, avx512_vnni::multiply::<true>],
        #[cfg(target_arch = "x86_64")]
        Int8Kernel::AvxVnni => [avx_vnni::multiply::<false>, avx_vnni::multiply::<true>],
        #[cfg(target_arch = "x86_64")]
        Int8Kernel::Avx2 => [avx2::multiply::<false>, avx2::multiply::<true>],
        #[cfg(target_arch = "aarch64")]
        Int8Kernel::NeonDot => [neon_dot::multiply::<false>, neon_dot::multiply::<true>],
        #[cfg(target_feature = "simd128")]
        Int8Kernel::Simd128 => [simd128::multiply::<false>, simd128::multiply::<true>],
        Int8Kernel::Portable => [portable::multiply; 2],
        _ => unreachable!("{kernel:?} is never detected on this architecture"),
    };
    let multiply = if rhs.is_winograd { winograd } else { direct };
    // SAFETY: `rhs` is only packed for a kernel that was detected, and every row is in bounds.
    PrefetchQueue::with(|queue| unsafe { multiply(lhs, rhs, epilogue, queue, output) });
}
