//! Random inputs and assertions.

use crate::kernels::cpu::{CPU_OVERRIDE, Cpu};

/// Both sides of one, two and four vectors.
pub const SIZES: [usize; 13] = [0, 1, 2, 7, 15, 16, 17, 32, 63, 64, 65, 96, 130];
pub const WIDTHS: &[usize] = SIZES.split_at(1).1;

pub struct Random(pub fastrand::Rng);

impl Random {
    /// Uniform from -1 to 1.
    pub fn generate_values(&mut self, count: usize) -> Vec<f32> {
        (0..count).map(|_| 2.0 * self.0.f32() - 1.0).collect()
    }

    /// The same, with about three in four set to zero.
    pub fn generate_sparse_values(&mut self, count: usize) -> Vec<f32> {
        self.generate_values(count)
            .into_iter()
            .map(|value| if self.0.u8(..4) == 0 { value } else { 0.0 })
            .collect()
    }
}

/// Runs `test` for each size on each instruction set that this machine has.
pub fn run_on_each_cpu(sizes: &[usize], test: impl Fn(usize, &mut Random)) {
    for cpu in Cpu::detect_supported() {
        CPU_OVERRIDE.set(Some(cpu));
        sizes.iter().for_each(|&size| test(size, &mut Random(fastrand::Rng::with_seed(size as u64))));
    }
}

#[track_caller]
pub fn assert_within(actual: &[f32], expected: impl IntoIterator<Item = f32>, tolerance: f32) {
    let expected: Vec<f32> = expected.into_iter().collect();
    assert_eq!(actual.len(), expected.len());
    for (index, (a, b)) in actual.iter().zip(&expected).enumerate() {
        assert!(
            (a - b).abs() <= tolerance,
            "value {index} of {} is {a}, expected {b}, on {:?}",
            actual.len(),
            Cpu::get()
        );
    }
}

#[track_caller]
pub fn assert_close(actual: &[f32], expected: impl IntoIterator<Item = f32>) {
    assert_within(actual, expected, 1e-5);
}

pub fn leaky_relu(value: f32, slope: f32) -> f32 {
    if value > 0.0 { value } else { value * slope }
}
