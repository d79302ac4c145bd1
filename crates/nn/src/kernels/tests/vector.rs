//! Element-wise operations, reductions and the optimizers' arithmetic.

use super::support::*;
use crate::kernels::update::{UpdateRule, apply_update};
use crate::kernels::vector;

#[test]
fn sums() {
    run_on_each_cpu(&SIZES, |size, random| {
        let x = random.generate_values(size);
        let y = random.generate_values(size);
        assert_close(&[vector::dot(&x, &y)], [x.iter().zip(&y).map(|(x, y)| x * y).sum()]);
        let mut actual = y.clone();
        vector::add_scaled(&mut actual, 0.3, &x);
        assert_close(&actual, x.iter().zip(&y).map(|(x, y)| y + 0.3 * x));
        vector::add_vectors(&x, &y, &mut actual);
        assert_close(&actual, x.iter().zip(&y).map(|(x, y)| x + y));
    });
    run_on_each_cpu(WIDTHS, |width, random| {
        for row_count in [0, 1, 3] {
            let mut x = random.generate_values(row_count * width);
            let initial = random.generate_values(width);
            let mut actual = initial.clone();
            vector::add_rows(&mut actual, &x);
            assert_close(
                &actual,
                (0..width).map(|column| initial[column] + x.iter().skip(column).step_by(width).sum::<f32>()),
            );
            vector::broadcast_scaled(&mut x, 0.5, &initial);
            assert_close(&x, initial.repeat(row_count).iter().map(|value| 0.5 * value));
        }
    });
}

#[test]
fn table_rows_are_decoded_and_added() {
    run_on_each_cpu(WIDTHS, |width, random| {
        let rows = [2, 0, 2];
        let integers: Vec<i8> = (0..3 * width).map(|_| random.0.i8(..)).collect();
        for scales in [&[0.01][..], &[0.01, 0.02, 0.03]] {
            let decode = |index: usize| f32::from(integers[index]) * scales[index / width % scales.len()];
            let expected = (0..width).map(|column| 1.0 + decode(column) + 2.0 * decode(2 * width + column));
            let mut actual = vec![1.0; width];
            vector::add_i8_table_rows(&integers, scales, &rows, &mut actual);
            assert_close(&actual, expected.clone());
            let floats: Vec<_> = (0..integers.len()).map(|index| decode(index).to_le_bytes()).collect();
            actual.fill(1.0);
            vector::add_f32_table_rows(&floats, &rows, &mut actual);
            assert_close(&actual, expected);
        }
    });
}

#[test]
fn activations() {
    run_on_each_cpu(&SIZES, |size, random| {
        for slope in [0.0, 0.3, 1.0] {
            let x = random.generate_values(size);
            let dy = random.generate_values(size);
            let mut y = x.clone();
            vector::activate(&mut y, slope);
            assert_close(&y, x.iter().map(|&x| leaky_relu(x, slope)));
            let mut dx = dy.clone();
            vector::activate_backward(&mut dx, &y, slope);
            assert_close(&dx, x.iter().zip(&dy).map(|(&x, &dy)| if x > 0.0 { dy } else { dy * slope }));
        }
    });
}

#[test]
fn dropout_masks_have_the_given_probability_and_depend_on_the_seed() {
    let generate_mask = |size, seed| {
        let mut y = vec![f32::NAN; size];
        vector::apply_dropout(&vec![3.0; size], 0.25, seed, &mut y);
        y
    };
    let mask = generate_mask(20_000, 1);
    let other_mask = generate_mask(20_000, 0x5EED_5EED);
    assert!(mask.iter().all(|&value| value == 0.0 || (value - 4.0).abs() < 1e-6));
    let dropped_count = mask.iter().filter(|&&value| value == 0.0).count();
    let dropped_in_both_count = mask.iter().zip(&other_mask).filter(|&(a, b)| a + b == 0.0).count();
    assert_within(&[dropped_count as f32, dropped_in_both_count as f32], [5000.0, 1250.0], 200.0);
    run_on_each_cpu(&SIZES, |size, _| assert_eq!(generate_mask(size, 1), mask[..size]));
}

#[test]
fn nonzero_indices_are_listed_up_to_the_limit() {
    run_on_each_cpu(&SIZES, |size, random| {
        let x = random.generate_sparse_values(size);
        let expected: Vec<usize> = (0..size).filter(|&index| x[index] != 0.0).collect();
        let mut indices = vec![9];
        assert!(vector::find_nonzero(&x, expected.len(), &mut indices));
        assert_eq!(indices, expected);
        assert!(expected.is_empty() || !vector::find_nonzero(&x, expected.len() - 1, &mut indices));
    });
}

#[test]
fn transposition() {
    run_on_each_cpu(&SIZES, |row_count, random| {
        for column_count in SIZES {
            let x = random.generate_values(row_count * column_count);
            let mut y = vec![f32::NAN; x.len()];
            vector::transpose(&x, row_count, column_count, &mut y);
            assert_close(
                &y,
                (0..x.len()).map(|index| x[index % row_count * column_count + index / row_count]),
            );
        }
    });
}

/// Saved models depend on this arithmetic.
#[test]
fn ngram_hashes() {
    run_on_each_cpu(&SIZES, |size, random| {
        let [initial, tokens]: [Vec<u32>; 2] =
            [(); 2].map(|()| (0..size).map(|_| random.0.u32(..)).collect());
        let mut hashes = initial.clone();
        let mut buckets = vec![0; size];
        vector::extend_hashes(&mut hashes, &tokens, 20, &mut buckets);
        for index in 0..size {
            let truncate = |value: u128| value % (1 << 32);
            let mixed = truncate((u128::from(initial[index]) + u128::from(tokens[index]) + 1) * 0x9E37_79B1);
            let hash = truncate((mixed ^ (mixed >> 15)) * 0x85EB_CA6B) as u32;
            assert_eq!((hashes[index], buckets[index]), (hash, hash >> 12));
        }
    });
}

const RULE: UpdateRule = UpdateRule {
    rate: 0.1,
    gradient_scale: 0.5,
    l2: 0.2,
    first_moment_decay: 0.9,
    second_moment_decay: 0.8,
    accumulated_decay: 0.6,
    epsilon: 0.01,
};

#[test]
fn updates() {
    run_on_each_cpu(&SIZES, |size, random| {
        for (has_first_moments, has_second_moments) in [(false, false), (false, true), (true, true)] {
            let gradients = random.generate_values(size);
            let squares = random.generate_values(size).iter().map(|x| x * x).collect();
            let mut actual = [random.generate_values(size), random.generate_values(size), squares];
            let [mut weights, mut first_moments, mut second_moments] = actual.clone();
            for index in 0..size {
                let gradient = 0.5 * gradients[index] + 0.2 * weights[index];
                let mut step = gradient;
                if has_first_moments {
                    first_moments[index] = 0.9 * first_moments[index] + 0.1 * gradient;
                    step = first_moments[index];
                }
                if has_second_moments {
                    second_moments[index] = 0.6 * second_moments[index] + 0.2 * gradient * gradient;
                    step /= second_moments[index].sqrt() + 0.01;
                }
                weights[index] -= 0.1 * step;
            }
            let [actual_weights, first, second] = &mut actual;
            apply_update(
                &RULE,
                &gradients,
                actual_weights,
                has_first_moments.then_some(first),
                has_second_moments.then_some(second),
            );
            assert_close(&actual.concat(), [weights, first_moments, second_moments].concat());
        }
    });
}

#[test]
fn moments_decay_to_zero_without_becoming_subnormal() {
    run_on_each_cpu(&[17], |size, random| {
        let mut weights = random.generate_values(size);
        let mut first_moments = vec![1.0; size];
        let mut second_moments = vec![1.0; size];
        for _ in 0..1000 {
            let rule = UpdateRule { l2: 0.0, ..RULE };
            apply_update(
                &rule,
                &vec![1e-20; size],
                &mut weights,
                Some(&mut first_moments),
                Some(&mut second_moments),
            );
            assert!(!first_moments.iter().chain(&second_moments).any(|moment| moment.is_subnormal()));
        }
        assert_eq!([first_moments, second_moments].concat(), vec![0.0; 2 * size]);
    });
}
