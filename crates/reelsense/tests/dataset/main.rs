//! Labels, ratings, targets and evaluation, through the public API.

mod evaluation;
mod labels;
mod multi_label;
mod ratings;
mod support;
mod targets;
