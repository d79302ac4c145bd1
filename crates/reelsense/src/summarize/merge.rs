//! Merges the terms that name one aspect.
//!
//! Each step moves a cluster of terms into a more frequent one, so an aspect is named by a frequent term.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use foldhash::{HashMap, HashSet};
use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;

use super::containers::Interner;
use super::store::{ReviewStore, StoredMention};
use super::word_vectors::WordVectors;

/// Only this many of the most frequent clusters attract misspellings and near-synonyms.
const FREQUENT_CLUSTER_COUNT: usize = 300;
/// Words with one stem that are not singular and plural, such as "animal" and "animation", need this similarity.
const MIN_DERIVATION_SIMILARITY: f32 = 0.6;
const MIN_SYNONYM_SIMILARITY: f32 = 0.88;
/// Applies from [`MIN_EVIDENCE_MENTION_COUNT`] mentions of the rarer word.
const MIN_FREQUENT_SYNONYM_SIMILARITY: f32 = 0.8;
const MIN_EVIDENCE_MENTION_COUNT: usize = 100;
/// Any third word must be less similar by this much.
const SYNONYM_MARGIN: f32 = 0.03;
/// Synonyms are listed together less than once in this many mentions of the rarer one.
const MENTIONS_PER_LISTED_PAIR: usize = 100;
/// The bytes between two terms of a list, from `, ` to ` and `.
const LIST_SEPARATOR_BYTES: RangeInclusive<usize> = 2..=5;
/// A compound joins its head noun if that is this many times as frequent, so that "battery life" stays apart.
const MIN_HEAD_NOUN_RATIO: usize = 2;
/// A compound's modifier is an aspect of its own unless the head is more than this many times as frequent.
const MAX_HEAD_TO_MODIFIER_RATIO: usize = 4;
/// The subject of the reviews modifies at least this many aspects.
const MIN_SUBJECT_HEAD_COUNT: usize = 3;
/// Among shorter words, one edit too often gives another word.
const MIN_MISSPELLING_BYTES: usize = 6;

/// For each term id, the id of the term that names its aspect.
pub(super) fn merge_terms(store: &ReviewStore, vectors: &WordVectors) -> Vec<u32> {
    let terms = &store.terms;
    let mut counts = vec![0; terms.len()];
    store.mentions.values.iter().for_each(|mention| counts[mention.term as usize] += 1);
    let is_listed = |pair: &&[StoredMention]| {
        LIST_SEPARATOR_BYTES.contains(&pair[1].get_span().start.saturating_sub(pair[0].get_span().end))
    };
    let neighbors = (0..store.mentions.len()).flat_map(|review| store.mentions.get(review).windows(2));
    let listed_pairs = neighbors.filter(is_listed).map(|pair| [pair[0].term, pair[1].term]);

    let parents = (0..terms.len() as u32).collect();
    let mut clusters = Clusters { terms, parents, counts, stemmer: Stemmer::create(Algorithm::English) };
    let by_stem = clusters.merge_inflections(vectors);
    clusters.merge_misspellings(vectors);
    clusters.merge_compounds(&by_stem);
    clusters.merge_synonyms(vectors, listed_pairs);
    (0..terms.len() as u32).map(|term| clusters.find_root(term)).collect()
}

struct Clusters<'a> {
    terms: &'a Interner,
    parents: Vec<u32>,
    /// For a root, the frequency of its whole cluster.
    counts: Vec<usize>,
    stemmer: Stemmer,
}

/// A term that ends in an aspect. The fields are roots.
struct Compound {
    root: u32,
    head: u32,
    /// The words before `head`, if they name an aspect too.
    modifier: Option<u32>,
}

/// The terms that head a set of inflections, by stem.
type StemIndex = HashMap<String, Vec<u32>>;

impl Clusters<'_> {
    fn find_root(&self, mut term: u32) -> u32 {
        while self.parents[term as usize] != term {
            term = self.parents[term as usize];
        }
        term
    }

    fn merge_into(&mut self, root: u32, target: u32) {
        let target = self.find_root(target);
        if target != root {
            self.parents[root as usize] = target;
            self.counts[target as usize] += self.counts[root as usize];
        }
    }

    /// The roots, most frequent first.
    fn list_roots(&self) -> Vec<u32> {
        let mut roots: Vec<u32> =
            (0..self.parents.len() as u32).filter(|&term| self.find_root(term) == term).collect();
        roots.sort_unstable_by_key(|&root| (Reverse(self.counts[root as usize]), self.terms.get(root)));
        roots
    }

    fn compute_stem(&self, term: &str) -> String {
        self.stemmer.stem(&fold_term(term)).into_owned()
    }

    /// Merges "wi-fi" with "wifi", and "rooms" with "room".
    fn merge_inflections(&mut self, vectors: &WordVectors) -> StemIndex {
        let mut by_stem = StemIndex::default();
        for term in self.list_roots() {
            let text = self.terms.get(term);
            let is_same_aspect = |other: &&u32| {
                let other = self.terms.get(**other);
                is_inflection(text, other)
                    || vectors
                        .compute_similarity(text, other)
                        .is_some_and(|value| value >= MIN_DERIVATION_SIMILARITY)
            };
            let candidates = by_stem.entry(self.compute_stem(text)).or_default();
            match candidates.iter().find(is_same_aspect) {
                Some(&target) => self.merge_into(term, target),
                None => candidates.push(term),
            }
        }
        by_stem
    }

    /// Merges an unknown word with a known, more frequent one that is one edit away.
    fn merge_misspellings(&mut self, vectors: &WordVectors) {
        let roots = self.list_roots();
        let is_known = |root: &u32| vectors.contains(self.terms.get(*root));
        let targets: Vec<u32> = roots.iter().copied().take(FREQUENT_CLUSTER_COUNT).filter(is_known).collect();
        for root in roots {
            let text = self.terms.get(root);
            if text.len() < MIN_MISSPELLING_BYTES || text.contains(' ') || vectors.contains(text) {
                continue;
            }
            let is_correction = |target: &&u32| {
                let other = self.terms.get(**target);
                other.len().abs_diff(text.len()) <= 1
                    && other.as_bytes()[0] == text.as_bytes()[0]
                    && self.counts[**target as usize] > self.counts[root as usize]
                    && strsim::osa_distance(text, other) == 1
            };
            if let Some(&target) = targets.iter().find(is_correction) {
                self.merge_into(root, target);
            }
        }
    }

    /// Merges "double room" with "room".
    ///
    /// A compound of two frequent aspects, such as "room service", is a kind of neither and stays apart. The exception
    /// is a modifier that names the subject of the reviews, as in "hotel room", and so adds nothing.
    fn merge_compounds(&mut self, by_stem: &StemIndex) {
        let compounds: Vec<Compound> =
            self.list_roots().into_iter().filter_map(|root| self.parse_compound(root, by_stem)).collect();
        let subject = self.find_subject(&compounds);
        let is_kind_of_head = |compound: &&Compound| {
            compound.modifier.is_none_or(|modifier| {
                let modifier_count = self.counts[modifier as usize];
                Some(modifier) == subject
                    || modifier_count < MIN_HEAD_NOUN_RATIO * self.counts[compound.root as usize]
                    || MAX_HEAD_TO_MODIFIER_RATIO * modifier_count < self.counts[compound.head as usize]
            })
        };
        // All are decided before any is merged: an aspect must be frequent by itself, not through its compounds.
        for compound in Vec::from_iter(compounds.iter().filter(is_kind_of_head)) {
            self.merge_into(compound.root, compound.head);
        }
    }

    /// Splits a term before its longest suffix that is a much more frequent aspect.
    fn parse_compound(&self, root: u32, by_stem: &StemIndex) -> Option<Compound> {
        let text = self.terms.get(root);
        let find_aspect = |part: &str| {
            let mut candidates = by_stem.get(&self.compute_stem(part))?.iter();
            Some(self.find_root(*candidates.find(|other| is_inflection(part, self.terms.get(**other)))?))
        };
        // The head of "view from the room" is not its last word.
        if text.split(' ').skip(1).any(|word| PREPOSITIONS.contains(&word)) {
            return None;
        }
        text.match_indices(' ').find_map(|(index, _)| {
            let head = find_aspect(&text[index + 1..])?;
            (self.counts[head as usize] >= MIN_HEAD_NOUN_RATIO * self.counts[root as usize])
                .then(|| Compound { root, head, modifier: find_aspect(&text[..index]) })
        })
    }

    /// The subject of the reviews modifies their main aspects: it is the modifier whose heads are most mentioned.
    fn find_subject(&self, compounds: &[Compound]) -> Option<u32> {
        let mut heads = HashMap::<u32, HashSet<u32>>::default();
        for compound in compounds {
            if let Some(modifier) = compound.modifier {
                heads.entry(modifier).or_default().insert(compound.head);
            }
        }
        let count_mentions =
            |heads: &HashSet<u32>| heads.iter().map(|&head| self.counts[head as usize]).sum::<usize>();
        let candidates = heads.iter().filter(|(_, heads)| heads.len() >= MIN_SUBJECT_HEAD_COUNT);
        candidates
            .max_by_key(|(modifier, heads)| (count_mentions(heads), **modifier))
            .map(|(modifier, _)| *modifier)
    }

    /// Merges two words that are much closer to each other than to any other word, inflections aside.
    ///
    /// Vectors alone do not tell synonyms from siblings such as "tea" and "coffee". Reviews list siblings together,
    /// so `listed_pairs` rule a merge out, and their absence among many mentions allows a lower similarity.
    fn merge_synonyms(&mut self, vectors: &WordVectors, listed_pairs: impl Iterator<Item = [u32; 2]>) {
        let mut pair_counts = HashMap::<[u32; 2], usize>::default();
        let mut roots = self.list_roots();
        roots.truncate(FREQUENT_CLUSTER_COUNT);
        let frequent_roots: HashSet<u32> = roots.iter().copied().collect();
        for pair in listed_pairs.map(|pair| pair.map(|term| self.find_root(term))) {
            if pair.iter().all(|root| frequent_roots.contains(root)) {
                *pair_counts.entry([pair[0].min(pair[1]), pair[0].max(pair[1])]).or_default() += 1;
            }
        }
        for (rank, &root) in roots.iter().enumerate() {
            let mention_count = self.counts[root as usize];
            let has_evidence = mention_count >= MIN_EVIDENCE_MENTION_COUNT;
            let min_similarity =
                if has_evidence { MIN_FREQUENT_SYNONYM_SIMILARITY } else { MIN_SYNONYM_SIMILARITY };
            let is_synonym = |&&target: &&u32| {
                let words = [root, target].map(|term| self.terms.get(term));
                let listed_count =
                    pair_counts.get(&[root.min(target), root.max(target)]).copied().unwrap_or(0);
                let is_variant =
                    |word: &&str| words.iter().any(|own| self.compute_stem(own) == self.compute_stem(word));
                vectors.compute_similarity(words[0], words[1]).is_some_and(|similarity| {
                    let is_isolated = |word: &&str| {
                        vectors.find_neighbors(word, similarity - SYNONYM_MARGIN).iter().all(is_variant)
                    };
                    similarity >= min_similarity
                        && listed_count * MENTIONS_PER_LISTED_PAIR < mention_count
                        && words.iter().all(is_isolated)
                })
            };
            if let Some(&target) = roots[..rank].iter().find(is_synonym) {
                self.merge_into(root, target);
            }
        }
    }
}

const PREPOSITIONS: [&str; 10] = ["of", "in", "on", "at", "for", "from", "to", "with", "and", "&"];

/// Removes accents, spaces and punctuation. `+` and `#` stay, as in "c++".
fn fold_term(term: &str) -> String {
    let is_kept = |c: &char| c.is_alphanumeric() || matches!(c, '+' | '#');
    term.nfd().filter(is_kept).collect()
}

/// Whether two terms with one stem differ at most in punctuation and a plural ending.
fn is_inflection(first: &str, second: &str) -> bool {
    let mut pair = [fold_term(first), fold_term(second)];
    pair.sort_by_key(String::len);
    let [shorter, longer] = pair;
    shorter == longer || (longer.ends_with('s') && longer.len() - shorter.len() <= 2)
}
