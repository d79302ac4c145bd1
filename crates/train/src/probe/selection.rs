//! Chooses the members of the stack.

use super::members::{Member, MemberKind};
use super::problem::Problem;
use super::stacking::{Stack, Term, fit_stack};

/// An optional member is kept if it lowers the held-out loss by its minimum gain, plus this share of the loss.
const MIN_RELATIVE_GAIN: f64 = 0.005;

/// In nats. Few tasks depend on the leading words, so they need more evidence than sentiment does.
fn get_min_gain(kind: MemberKind) -> f64 {
    if kind == MemberKind::LeadingWords { 2.0 } else { 0.25 }
}

/// Adds each optional member in turn, and keeps it if it helps on the held-out `rows`. Returns the members that are
/// kept, and their stack, whose first factor is that of the label frequencies.
pub(super) fn select_members(
    problem: &Problem,
    rows: &[usize],
    members: Vec<Member>,
) -> (Vec<Member>, Stack) {
    let frequency_logits = problem.frequency_logits.repeat(rows.len());
    let stack_members =
        |members: &[Member]| fit_stack(problem, rows, &list_terms(problem, &frequency_logits, members));
    let (optional_members, mut members): (Vec<_>, Vec<_>) =
        members.into_iter().partition(|member| member.kind.is_optional());
    let mut stack = stack_members(&members);
    for member in optional_members {
        let min_gain = get_min_gain(member.kind);
        members.push(member);
        let extended = stack_members(&members);
        if stack.loss - extended.loss >= min_gain + MIN_RELATIVE_GAIN * extended.loss {
            stack = extended;
        } else {
            members.pop();
        }
    }
    (members, stack)
}

/// The term of the label frequencies, and then one for each member.
fn list_terms<'a>(problem: &Problem, frequency_logits: &'a [f32], members: &'a [Member]) -> Vec<Term<'a>> {
    let prior_mean = if problem.is_multi_label { 1.0 } else { 0.5 };
    let mut terms =
        vec![Term { logits: frequency_logits, prior_mean, prior_deviation: 0.5, min_factor: 0.0 }];
    let kinds: Vec<MemberKind> = members.iter().map(|member| member.kind).collect();
    for Member { kind, held_out_logits: logits, .. } in members {
        let prior_mean = kind.get_prior_factor(&kinds);
        terms.push(Term { logits, prior_mean, prior_deviation: 0.4, min_factor: 0.1 * prior_mean });
    }
    terms
}
