//! A whole recipe, and reading one.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::constraints::{Violation, check_settings, check_stacks};
use super::settings::{ProbeSettings, Storage, Text, Training, VectorInitialization};
use super::source_location::{find_invalid_layer_offset, find_value_offset, get_line_number};
use super::stacks::{Branch, HeadRecipe, MergeStack};
use crate::error::{Result, TrainError};

macro_rules! presets {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../recipes/", $name, ".toml")))),*] };
}

const PRESETS: [(&str, &str); 4] = presets!("default", "cnn-blstm", "cnn7", "cnn7-tuned");

/// How to tokenize text, which layers read it, and how to train them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Recipe {
    /// What `info` calls it. By default, its file's name.
    pub name: String,
    /// How the model file stores embeddings and n-gram weights.
    pub storage: Storage,
    /// From text to tokens.
    pub text: Text,
    /// The encoder. A recipe for fine-tuning needs none.
    #[serde(rename = "branch")]
    pub branches: Vec<Branch>,
    /// Layers that read the branches' concatenated outputs.
    #[serde(rename = "head", skip_serializing_if = "Option::is_none")]
    pub merge: Option<MergeStack>,
    /// With none, the model has one single-label head, which the merge stack or else each branch scores.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub heads: Vec<HeadRecipe>,
    /// Linear classifiers over fixed features, beside the branches or in their place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probe: Option<ProbeSettings>,
    /// How to train.
    pub training: Training,
    /// How word vectors initialize the embeddings.
    pub vectors: VectorInitialization,
}

impl Recipe {
    /// The names that [`Recipe::preset`] accepts.
    pub fn presets() -> impl Iterator<Item = &'static str> {
        PRESETS.iter().map(|(name, _)| *name)
    }

    /// One of the recipes that come with the library.
    pub fn preset(name: &str) -> Result<Self> {
        Self::parse(name, Self::get_preset_source(name)?)
    }

    /// The TOML of a preset, with its comments.
    pub fn get_preset_source(name: &str) -> Result<&'static str> {
        PRESETS.iter().find_map(|&(preset, source)| (preset == name).then_some(source)).ok_or_else(|| {
            let names = Self::presets().collect::<Vec<_>>().join(", ");
            TrainError::recipe(name, format!("no such preset; there are {names}"))
        })
    }

    /// Reads a TOML file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::parse(
            &path.display().to_string(),
            &std::fs::read_to_string(path).map_err(TrainError::io(path))?,
        )
    }

    /// Parses TOML. `name` is what error messages call it.
    pub fn parse(name: &str, source: &str) -> Result<Self> {
        let create_error = |offset: Option<usize>, cause: String| TrainError::Recipe {
            name: name.into(),
            line: offset.map(|offset| get_line_number(source, offset)),
            cause,
        };
        let mut recipe: Self = toml::from_str(source).map_err(|error: toml::de::Error| {
            let offset = find_invalid_layer_offset(source).or(error.span().map(|span| span.start));
            create_error(offset, error.message().into())
        })?;
        if let Err(Violation { path, cause }) = recipe.check_constraints() {
            return Err(create_error(find_value_offset(source, &path), cause));
        }
        if recipe.name.is_empty() {
            recipe.name = Path::new(name).file_stem().unwrap_or_default().to_string_lossy().into();
        }
        Ok(recipe)
    }

    /// Returns an error unless the settings are in range and each layer accepts its input's shape.
    pub fn check(&self) -> Result<()> {
        self.check_constraints().map_err(|violation| TrainError::recipe(&self.name, violation.cause))
    }

    fn check_constraints(&self) -> std::result::Result<(), Violation> {
        check_settings(&self.text, &self.training, &self.vectors)?;
        check_stacks(&self.text, &self.branches, self.merge.as_ref(), &self.heads)
    }
}
