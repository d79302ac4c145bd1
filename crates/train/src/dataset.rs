//! Everything that is fixed before the first step: the vocabulary, the network's shape and the samples.

use reelsense_core::targets::Target;
use reelsense_core::tokenizer::{TokenBatch, Tokenizer, Vocabulary, extend_vocabulary};
use reelsense_core::{HeadConfig, build_architecture};
use reelsense_nn::Network;

use crate::data_split::{DataSplit, Subset};
use crate::error::{Result, TrainError};
use crate::options::TrainingOptions;
use crate::recipe::{Graph, Recipe, build_graph};
use crate::samples::SampleSet;
use crate::split::create_exclusion_filter;
use crate::weighting::{compute_weights, soften_targets};

pub(crate) struct PreparedDataset<'a> {
    pub name: &'a str,
    /// With the settings that are really used.
    pub recipe: Recipe,
    pub tokenizer: Tokenizer,
    /// With the calibration that fitting starts from.
    pub heads: Vec<HeadConfig>,
    /// For each head, whether it starts from the class-scoring weights of the base model.
    pub is_continued: Vec<bool>,
    /// For each head, whether the examples give distributions instead of classes.
    pub has_soft_targets: Vec<bool>,
    /// Before training, its parameters have no values.
    pub network: Network,
    pub training: SampleSet<'a>,
    /// The weight of each training row before class balancing, with a mean of 1. Indexed like the examples.
    pub unbalanced_weights: Vec<f32>,
    pub validation: SampleSet<'a>,
    /// For each validation sample, whether the model declines its text.
    pub is_declined: Vec<bool>,
    pub unlabelled: TokenBatch,
}

impl<'a> PreparedDataset<'a> {
    /// For training the recipe's branches.
    pub fn new(options: &TrainingOptions<'a>, split: &DataSplit<'a>) -> Result<Self> {
        let DataSplit { training, validation, base_heads, .. } = split;
        let examples = training.examples;
        let mut recipe = split.recipe.clone();
        let mut texts: Vec<&str> = training.texts().collect();
        let is_not_held_out = create_exclusion_filter(validation.texts());
        texts.extend(options.unlabelled.iter().map(String::as_str).filter(|text| is_not_held_out(text)));
        let tokenizer = build_tokenizer(options, &recipe, &texts);
        if tokenizer.vocabulary().word_count() == 0 {
            return Err(TrainError::no_words(examples.name));
        }
        if options.from.is_some() && recipe.text.english_only && !options.recipe.text.english_only {
            // The setting is inherited, not requested. The user's own rows define what the fine-tuned model is for, so
            // it must not decline them as foreign, and a head with labels of their own declines no language.
            let is_unaffected = |subset: &Subset| {
                subset.find_declined_rows(&tokenizer, true) == subset.find_declined_rows(&tokenizer, false)
            };
            recipe.text.english_only = base_heads.iter().all(Option::is_some)
                && is_unaffected(training)
                && is_unaffected(validation);
        }

        let Graph { nodes, mut heads } = build_graph(&recipe.branches, recipe.merge.as_ref(), &recipe.heads);
        for ((head, column), base_head) in heads.iter_mut().zip(examples.columns).zip(base_heads) {
            head.labels.clone_from(&column.labels);
            if let Some(base_head) = base_head.filter(|base_head| base_head.outputs == head.outputs) {
                head.calibration.clone_from(&base_head.calibration);
                head.thresholds.clone_from(&base_head.thresholds);
            }
        }
        if let Some(rule) =
            heads.iter().flat_map(|head| &head.no_opinion).find(|rule| rule.resolve(&heads).is_none())
        {
            let cause =
                format!("`no_opinion` names the label {:?}, which head {:?} lacks", rule.label, rule.head);
            return Err(TrainError::recipe(&recipe.name, cause));
        }
        let network = Network::new(build_architecture(nodes, &heads, &tokenizer))
            .map_err(|error| TrainError::recipe(&recipe.name, error))?;
        let unlabelled = tokenizer.encode_batch(&texts[training.rows.len()..]);
        Ok(Self { unlabelled, ..Self::with_network(split, recipe, tokenizer, heads, network) })
    }

    /// The rows of `split` as `network` reads them, without unlabelled text.
    pub fn with_network(
        split: &DataSplit<'a>,
        recipe: Recipe,
        tokenizer: Tokenizer,
        heads: Vec<HeadConfig>,
        network: Network,
    ) -> Self {
        let DataSplit { training, validation, base_heads, .. } = split;
        let examples = training.examples;
        let has_distribution =
            |targets: &[Target]| targets.iter().any(|target| matches!(target, Target::Distribution(_)));
        let has_soft_targets: Vec<bool> =
            examples.columns.iter().map(|column| has_distribution(&column.targets)).collect();
        let mut training_samples =
            training.create_samples(&tokenizer, recipe.training.balance, network.max_training_length());
        if let Some(targets) = soften_targets(&examples, &training.rows, recipe.training.rating_share) {
            training_samples.targets[0] = targets.into();
        }
        let mut unbalanced_weights = vec![0.0; examples.texts.len()];
        for (&row, weight) in training.rows.iter().zip(compute_weights(&examples, &training.rows, false)) {
            unbalanced_weights[row] = weight;
        }
        Self {
            name: examples.name,
            is_continued: base_heads.iter().map(Option::is_some).collect(),
            training: training_samples,
            validation: validation.create_samples(&tokenizer, false, usize::MAX),
            is_declined: validation.find_declined_rows(&tokenizer, recipe.text.english_only),
            unlabelled: TokenBatch::default(),
            recipe,
            tokenizer,
            heads,
            has_soft_targets,
            network,
            unbalanced_weights,
        }
    }
}

fn build_tokenizer(options: &TrainingOptions, recipe: &Recipe, texts: &[&str]) -> Tokenizer {
    let config = recipe.text.to_tokenizer_config();
    let empty = Vocabulary::default();
    let base = options.from.map_or(&empty, |model| model.parts().tokenizer.vocabulary());
    Tokenizer::new(config, extend_vocabulary(base, texts, &config, recipe.text.to_vocabulary_limits()))
}
