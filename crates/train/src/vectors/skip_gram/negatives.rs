//! Negative samples: words drawn in proportion to their count to the power ¾, by Walker's alias method.

pub(super) struct AliasTable {
    /// For each row: the probability, scaled by 2³², of sampling the row itself, and its alias.
    slots: Vec<(u32, u32)>,
    /// The probability that two samples are equal.
    pub collision_probability: f32,
}

impl AliasTable {
    pub fn new<'a>(counts: impl Iterator<Item = &'a usize>) -> Self {
        let mut weights: Vec<f64> = counts.map(|&count| (count as f64).powf(0.75)).collect();
        let mean = weights.iter().sum::<f64>() / weights.len() as f64;
        let collision_probability =
            weights.iter().map(|weight| (weight / mean / weights.len() as f64).powi(2)).sum::<f64>() as f32;
        let mut slots: Vec<_> = (0..weights.len() as u32).map(|row| (u32::MAX, row)).collect();
        let (mut small, mut large): (Vec<_>, Vec<_>) =
            (0..weights.len()).partition(|&row| weights[row] < mean);
        while let (Some(small_index), Some(large_index)) = (small.pop(), large.pop()) {
            slots[small_index] =
                ((weights[small_index] / mean * f64::from(u32::MAX)) as u32, large_index as u32);
            weights[large_index] -= mean - weights[small_index];
            if weights[large_index] < mean { &mut small } else { &mut large }.push(large_index);
        }
        Self { slots, collision_probability }
    }

    #[inline(always)]
    pub fn sample_negative(&self, rng: &mut fastrand::Rng) -> u32 {
        let bits = rng.u64(..);
        let row = ((bits >> 32) * self.slots.len() as u64) >> 32;
        let (threshold, alias) = self.slots[row as usize];
        std::hint::select_unpredictable((bits as u32) < threshold, row as u32, alias)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn samples_follow_smoothed_unigram_distribution() {
        let table = AliasTable::new([256, 81, 16, 0, 1].iter());
        let mut rng = fastrand::Rng::with_seed(3);
        let mut sample_counts = [0i32; 5];
        (0..100_000).for_each(|_| sample_counts[table.sample_negative(&mut rng) as usize] += 1);
        for (actual, expected) in sample_counts.into_iter().zip([64_000, 27_000, 8_000, 0, 1_000]) {
            assert!(f64::from(actual - expected).abs() <= 4.0 * f64::from(expected).sqrt());
        }
    }
}
