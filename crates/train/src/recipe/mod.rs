//! Recipes: a network and its training settings, as data. `docs/recipes.md` is the reference.

mod constraints;
mod graph;
mod schema;
mod settings;
mod source_location;
mod stacks;

pub(crate) use graph::{Graph, build_graph};
pub use reelsense_nn::{OptimizerMethod as Optimizer, Task, layers};
pub use schema::Recipe;
pub use settings::{ProbeSettings, Schedule, Storage, Text, Training, VectorInitialization};
pub use stacks::{Branch, HeadRecipe, MergeStack};
