//! Trains models and word vectors from examples in memory.

mod adapt;
mod calibration;
mod checkpoint;
mod corpus;
mod data_split;
mod dataset;
mod error;
mod examples;
mod fine_tuning;
mod folds;
mod initialization;
mod naive_bayes;
mod options;
mod pipeline;
mod probe;
mod progress;
pub mod recipe;
mod samples;
mod split;
mod state;
mod thresholds;
mod training_loop;
mod transfer;
mod validation;
pub mod vectors;
mod weighting;
mod word_vectors;

pub use corpus::build_corpus;
pub use error::TrainError;
pub use examples::Examples;
pub use fine_tuning::{create_fine_tuning_recipe, recover_recipe};
pub use folds::assign_folds;
pub use options::TrainingOptions;
pub use pipeline::train_model;
pub use progress::{ClassRecall, Epoch, Event, HeadValidation, History, Observer};
