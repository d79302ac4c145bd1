//! Training, prediction and model files, through the public API.

mod builtin;
mod files;
mod fine_tuning;
mod heads;
mod prediction;
mod probe;
mod recipes;
mod support;
mod training;
