//! Tokenized rows with their targets, as the network reads them.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use rayon::prelude::*;
use reelsense_core::tags::encode_spans;
use reelsense_core::targets::Target;
use reelsense_core::tokenizer::{Encoding, TokenBatch, Tokenizer};
use reelsense_nn as nn;

use crate::examples::Examples;

/// A row's text, or one chunk of a text that is too long to train on whole.
pub(crate) struct Sample {
    /// An index into the examples.
    pub row: usize,
    /// A range of the concatenated token ids.
    tokens: Range<usize>,
    /// The sample's share of its row: 1, unless the text was split.
    pub row_share: f32,
    /// The factor on the row's loss.
    pub row_weight: f32,
}

pub(crate) struct SampleSet<'a> {
    pub samples: Vec<Sample>,
    /// One text for each row in the set.
    pub tokens: TokenBatch,
    /// `[head][row]`, over all the examples' rows.
    pub targets: Vec<Cow<'a, [Target]>>,
    /// For each token-tag head, a tag for each token id.
    tags: Vec<Option<Vec<Option<u16>>>>,
}

impl<'a> SampleSet<'a> {
    /// `weights` has one entry for each of `rows`. Texts are split into samples of at most `max_length` tokens.
    pub fn new(
        examples: &Examples<'a>,
        rows: &[usize],
        weights: &[f32],
        tokenizer: &Tokenizer,
        max_length: usize,
    ) -> Self {
        let texts: Vec<&str> = rows.iter().map(|&row| examples.texts[row].as_str()).collect();
        let tokens = tokenizer.encode_batch(&texts);
        let mut samples = Vec::with_capacity(rows.len());
        let mut start = 0;
        for ((&row, &row_weight), &end) in rows.iter().zip(weights).zip(tokens.ends()) {
            let length = end - start;
            let chunk_count = length.div_ceil(max_length).max(1);
            let get_offset = |chunk: usize| start + length * chunk / chunk_count;
            let row_share = 1.0 / chunk_count as f32;
            let create_sample = |chunk| Sample {
                row,
                tokens: get_offset(chunk)..get_offset(chunk + 1),
                row_share,
                row_weight,
            };
            samples.extend((0..chunk_count).map(create_sample));
            start = end;
        }
        let targets: Vec<Cow<[Target]>> =
            examples.columns.iter().map(|column| column.targets[..].into()).collect();
        let tags = targets.iter().map(|targets| encode_tags(targets, rows, &texts, tokenizer)).collect();
        Self { samples, tokens, targets, tags }
    }

    pub fn get_tokens(&self, sample: &Sample) -> &[u32] {
        &self.tokens.ids()[sample.tokens.clone()]
    }

    pub fn get_target(&self, sample: &Sample, head_index: usize) -> Option<nn::WeightedTarget<'_>> {
        let (target, share) = match &self.targets[head_index][sample.row] {
            Target::Missing => return None,
            Target::Class(class) => (nn::Target::Class(*class), sample.row_share),
            Target::Classes(classes) => (nn::Target::Classes(classes), sample.row_share),
            Target::Distribution(probabilities) => {
                (nn::Target::Distribution(probabilities), sample.row_share)
            }
            // The loss of tags is a sum over tokens, so chunks already add up to their row.
            Target::Spans(_) => {
                (nn::Target::Tags(&self.tags[head_index].as_ref()?[sample.tokens.clone()]), 1.0)
            }
        };
        Some(nn::WeightedTarget { target, weight: sample.row_weight * share })
    }
}

impl Hash for SampleSet<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.tokens.hash(hasher);
        for sample in &self.samples {
            sample.row_weight.to_bits().hash(hasher);
            for targets in &self.targets {
                let target = &targets[sample.row];
                std::mem::discriminant(target).hash(hasher);
                match target {
                    Target::Missing => {}
                    Target::Class(class) => class.hash(hasher),
                    Target::Classes(classes) => classes.hash(hasher),
                    Target::Distribution(probabilities) => hasher.write(bytemuck::cast_slice(probabilities)),
                    Target::Spans(spans) => spans.hash(hasher),
                }
            }
        }
    }
}

/// The tags of all tokens of `texts`, which are those of `rows`; `None` if no target has spans.
fn encode_tags(
    targets: &[Target],
    rows: &[usize],
    texts: &[&str],
    tokenizer: &Tokenizer,
) -> Option<Vec<Option<u16>>> {
    let encode_row = |encoding: &mut Encoding, (&row, text): (&usize, &&str)| {
        tokenizer.encode(text, encoding);
        match &targets[row] {
            Target::Spans(spans) => encode_spans(spans, encoding.spans()),
            _ => vec![None; encoding.ids().len()],
        }
    };
    let has_spans = rows.iter().any(|&row| matches!(targets[row], Target::Spans(_)));
    has_spans
        .then(|| rows.par_iter().zip(texts).map_init(Encoding::default, encode_row).flatten_iter().collect())
}
