//! Checks a recipe's values, and names the key of the first that is invalid.

use reelsense_core::build_architecture;
use reelsense_core::tokenizer::{Tokenizer, Vocabulary};
use reelsense_nn::{ArchitectureError, Network, Task};

use super::graph::{MERGE_NODE_NAME, build_graph};
use super::settings::{Text, Training, VectorInitialization};
use super::stacks::{Branch, HeadRecipe, MergeStack};

/// An invalid value.
pub(super) struct Violation {
    /// The TOML keys and indices that lead to it, joined by dots.
    pub path: String,
    pub cause: String,
}

fn is_positive(value: f32) -> bool {
    value > 0.0 && value.is_finite()
}

fn is_non_negative(value: f32) -> bool {
    value >= 0.0 && value.is_finite()
}

fn require(is_valid: bool, path: &str, range: &str) -> Result<(), Violation> {
    let key = path.rsplit('.').next().unwrap_or(path);
    if is_valid {
        Ok(())
    } else {
        Err(Violation { path: path.into(), cause: format!("`{key}` must be {range}") })
    }
}

pub(super) fn check_settings(
    text: &Text,
    training: &Training,
    vectors: &VectorInitialization,
) -> Result<(), Violation> {
    require(text.max_words > 0, "text.max_words", "at least 1")?;
    require(text.max_tokens != Some(0), "text.max_tokens", "at least 1")?;
    require(
        text.max_corrected_tokens.is_none_or(|count| count <= 10_000),
        "text.max_corrected_tokens",
        "at most 10000",
    )?;
    require(is_positive(training.rate), "training.rate", "more than 0")?;
    require(is_non_negative(training.encoder_rate), "training.encoder_rate", "0 or more")?;
    require(training.batch > 0, "training.batch", "at least 1")?;
    require((1..=100_000).contains(&training.epochs), "training.epochs", "from 1 to 100000")?;
    require(is_non_negative(training.l2), "training.l2", "0 or more")?;
    require(training.clip.is_none_or(is_positive), "training.clip", "more than 0")?;
    require((0.0..=0.1).contains(&training.validation), "training.validation", "from 0 to 0.1")?;
    require((0.0..=1.0).contains(&training.rating_share), "training.rating_share", "from 0 to 1")?;
    require(vectors.standard_deviation.is_none_or(is_positive), "vectors.spread", "more than 0")?;
    require(is_non_negative(vectors.rate), "vectors.rate", "0 or more")
}

pub(super) fn check_stacks(
    text: &Text,
    branches: &[Branch],
    merge: Option<&MergeStack>,
    heads: &[HeadRecipe],
) -> Result<(), Violation> {
    for (index, branch) in branches.iter().enumerate() {
        require(is_positive(branch.weight), &format!("branch.{index}.weight"), "more than 0")?;
    }
    for (index, head) in heads.iter().enumerate() {
        require(is_positive(head.weight), &format!("heads.{index}.weight"), "more than 0")?;
        if let Some(rule) = &head.no_opinion {
            let path = format!("heads.{index}.no_opinion");
            let has_source =
                heads.iter().any(|source| source.name == rule.head && source.task == Task::SingleLabel);
            require(has_source, &format!("{path}.head"), "the name of a single-label head")?;
            require((0.0..=1.0).contains(&rule.threshold), &format!("{path}.threshold"), "from 0 to 1")?;
        }
    }
    // A recipe without branches takes them from the model that it fine-tunes.
    if branches.is_empty() {
        return Ok(());
    }
    let mut graph = build_graph(branches, merge, heads);
    graph.heads.iter_mut().for_each(|head| head.labels = vec![String::new(); 2]);
    let branch_names: Vec<String> =
        graph.nodes[..branches.len()].iter().map(|node| node.name.clone()).collect();
    let tokenizer = Tokenizer::new(text.to_tokenizer_config(), Vocabulary::default());
    let locate_error = |error: ArchitectureError| {
        let find_table = |name: &String| {
            let branch =
                branch_names.iter().rposition(|branch| branch == name).map(|index| format!("branch.{index}"));
            let head =
                heads.iter().rposition(|head| head.name == *name).map(|index| format!("heads.{index}"));
            head.or(branch).or_else(|| (name == MERGE_NODE_NAME).then(|| "head".into()))
        };
        let table =
            error.node.iter().chain(&error.head).find_map(find_table).unwrap_or_else(|| "branch".into());
        let path = error.layer.map_or_else(|| table.clone(), |layer| format!("{table}.layers.{layer}"));
        Violation { path, cause: error.cause }
    };
    Network::new(build_architecture(graph.nodes, &graph.heads, &tokenizer)).map(drop).map_err(locate_error)
}
