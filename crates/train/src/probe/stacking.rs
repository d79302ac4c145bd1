//! Fits the factors on the members' out-of-fold logits (Wolpert, 1992), by a projected Newton method.

use reelsense_nn::{Target, Task};

use super::problem::Problem;

const MAX_ITERATION_COUNT: usize = 8;
const MAX_STEP_HALVING_COUNT: usize = 6;
/// Coordinate descent sweeps that solve one Newton step under the bounds.
const SWEEP_COUNT: usize = 200;
/// Iteration stops when the objective falls by fewer nats.
const TOLERANCE: f64 = 0.02;

/// One summand of the stacked logits.
#[derive(Clone, Copy)]
pub(super) struct Term<'a> {
    /// `[row][column]`, for the held-out rows.
    pub logits: &'a [f32],
    /// The normal prior of its factor, which is all that a handful of rows leave to go by.
    pub prior_mean: f32,
    pub prior_deviation: f32,
    pub min_factor: f32,
}

pub(super) struct Stack {
    /// One for each term.
    pub factors: Vec<f32>,
    /// `[row][column]`: the sum of the terms' logits under `factors`.
    pub logits: Vec<f32>,
    /// The negative log-likelihood of the held-out rows, in nats.
    pub loss: f64,
}

/// The sum of the terms' logits under `factors`.
fn combine_logits(terms: &[Term], factors: &[f32]) -> Vec<f32> {
    let mut sums = vec![0.0; terms[0].logits.len()];
    for (term, factor) in terms.iter().zip(factors) {
        sums.iter_mut().zip(term.logits).for_each(|(sum, logit)| *sum += factor * logit);
    }
    sums
}

/// The objective at one point, with its derivatives.
struct Expansion {
    loss: f64,
    objective: f64,
    gradient: Vec<f64>,
    hessian: Vec<Vec<f64>>,
}

/// The most probable factors, given the held-out `rows` of `problem`.
pub(super) fn fit_stack(problem: &Problem, rows: &[usize], terms: &[Term]) -> Stack {
    let mut factors: Vec<f32> = terms.iter().map(|term| term.prior_mean).collect();
    let mut current = expand_objective(problem, rows, terms, &factors);
    for _ in 0..MAX_ITERATION_COUNT {
        let step = solve_newton_step(&current, terms, &factors);
        let try_step = |halving_count: usize| {
            let scale = 0.5f64.powi(halving_count as i32);
            let trial: Vec<f32> =
                factors.iter().zip(&step).map(|(factor, step)| factor + (scale * step) as f32).collect();
            let expansion = expand_objective(problem, rows, terms, &trial);
            (expansion.objective < current.objective + TOLERANCE).then_some((trial, expansion))
        };
        let Some((trial, expansion)) = (0..=MAX_STEP_HALVING_COUNT).find_map(try_step) else { break };
        let has_converged = current.objective - expansion.objective < TOLERANCE;
        factors = trial;
        current = expansion;
        if has_converged {
            break;
        }
    }
    Stack { logits: combine_logits(terms, &factors), factors, loss: current.loss }
}

fn solve_newton_step(expansion: &Expansion, terms: &[Term], factors: &[f32]) -> Vec<f64> {
    let mut step = vec![0.0; terms.len()];
    for index in (0..SWEEP_COUNT).flat_map(|_| 0..terms.len()) {
        let curvatures = &expansion.hessian[index];
        let slope = expansion.gradient[index]
            + curvatures.iter().zip(&step).map(|(curvature, step)| curvature * step).sum::<f64>();
        step[index] = (step[index] - slope / curvatures[index])
            .max(f64::from(terms[index].min_factor - factors[index]));
    }
    step
}

fn expand_objective(problem: &Problem, rows: &[usize], terms: &[Term], factors: &[f32]) -> Expansion {
    let column_count = problem.column_count;
    let mut loss = 0.0;
    let mut gradient = vec![0.0; terms.len()];
    let mut hessian = vec![vec![0.0; terms.len()]; terms.len()];
    // Uneven weights carry the evidence of fewer rows: Kish's effective sample size.
    let sum_weights =
        |power| rows.iter().map(|&row| f64::from(problem.row_weights[row]).powi(power)).sum::<f64>();
    let weight_scale = sum_weights(1) / sum_weights(2);
    let mut residuals = vec![0.0; column_count];
    // One term's logits times the Hessian of the row's loss.
    let mut curved_logits = vec![0.0; column_count];
    let dot =
        |left: &[f32], right: &[f32]| left.iter().zip(right).map(|(left, right)| left * right).sum::<f32>();
    for (index, (&row, logits)) in
        rows.iter().zip(combine_logits(terms, factors).chunks_exact_mut(column_count)).enumerate()
    {
        let weight = weight_scale * f64::from(problem.row_weights[row]);
        let targets = problem.get_targets(row);
        loss += weight
            * f64::from(problem.link.compute_loss_and_gradient(
                logits,
                column_count,
                Target::Distribution(targets),
                &mut residuals,
            ));
        let probabilities = logits;
        probabilities
            .iter_mut()
            .zip(&residuals)
            .zip(targets)
            .for_each(|((probability, residual), target)| *probability = residual + target);
        let get_logits = |term: usize| &terms[term].logits[index * column_count..][..column_count];
        for term in 0..terms.len() {
            gradient[term] += weight * f64::from(dot(&residuals, get_logits(term)));
            let mean_logit =
                (problem.link == Task::SingleLabel).then(|| dot(probabilities, get_logits(term)));
            for ((curved, probability), logit) in
                curved_logits.iter_mut().zip(&*probabilities).zip(get_logits(term))
            {
                *curved = probability * (logit - mean_logit.unwrap_or(probability * logit));
            }
            for (other, curvature) in hessian[term].iter_mut().enumerate() {
                *curvature += weight * f64::from(dot(&curved_logits, get_logits(other)));
            }
        }
    }
    let mut objective = loss;
    for (index, (term, factor)) in terms.iter().zip(factors).enumerate() {
        let precision = f64::from(term.prior_deviation).powi(-2);
        let distance = f64::from(factor - term.prior_mean);
        objective += precision * distance * distance / 2.0;
        gradient[index] += precision * distance;
        hessian[index][index] += precision;
    }
    Expansion { loss, objective, gradient, hessian }
}
