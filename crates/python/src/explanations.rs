//! Explains texts, and converts the explanations into Python dicts.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::ops::Range;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyInt, PyList, PyString};
use rayon::ThreadPool;
use rayon::prelude::*;
use reelsense::{Explanation, Model};
use reelsense_core::{OffsetConverter, OffsetUnit};

use crate::predictions::widen_float;
use crate::threads::{Interrupt, run_pipelined};

/// The explanations that are computed while the previous ones are converted.
const BATCH_SIZE: usize = 256;
/// Offsets up to this share their `int` objects.
const MAX_CACHED_OFFSET: usize = 1 << 16;
/// The most slots for shared `str` objects. Frequent words fit, and the slots stay in the CPU's cache.
const MAX_STRING_SLOT_COUNT: usize = 1 << 13;

/// One dict for each of `texts`. Without a `pool`, they are computed on the calling thread.
pub fn explain_texts<'py>(
    model: &Model,
    pool: Option<&ThreadPool>,
    texts: &[Cow<str>],
    word_template: &Bound<'py, PyDict>,
) -> PyResult<Bound<'py, PyList>> {
    let py = word_template.py();
    let byte_count: usize = texts.iter().map(|text| text.len()).sum();
    let strings = vec![None; (byte_count / 8).min(MAX_STRING_SLOT_COUNT).next_power_of_two()];
    // Created together, so that they lie on few pages.
    let max_offset = texts.iter().map(|text| text.len().min(MAX_CACHED_OFFSET)).max().unwrap_or(0);
    let offsets = (0..=max_offset).map(|offset| PyInt::new(py, offset)).collect();
    let mut converter = DictConverter { word_template, strings, offsets };
    let list = PyList::empty(py);
    let mut append_batch = |explanations: Vec<_>| {
        py.check_signals()?;
        run_without_collection(py, || {
            explanations.iter().try_for_each(|explanation| list.append(converter.convert(explanation)?))
        })
    };
    let Some(pool) = pool else {
        append_batch(py.detach(|| texts.iter().map(|text| PreparedExplanation::new(model, text)).collect()))?;
        return Ok(list);
    };
    let explain_batch = |index: usize, interrupt: &Interrupt| {
        let batch = texts[index * BATCH_SIZE..].par_iter().take(BATCH_SIZE);
        batch.filter(|_| !interrupt.is_set()).map(|text| PreparedExplanation::new(model, text)).collect()
    };
    run_pipelined(py, pool, texts.len().div_ceil(BATCH_SIZE), explain_batch, append_batch)?;
    Ok(list)
}

/// Runs `allocate`, which must hold the GIL throughout, with the cycle collector paused. Millions of new dicts would
/// otherwise start it again and again, although they form no cycle.
fn run_without_collection(py: Python, allocate: impl FnOnce() -> PyResult<()>) -> PyResult<()> {
    let collector = py.import(intern!(py, "gc"))?;
    if !collector.call_method0(intern!(py, "isenabled"))?.is_truthy()? {
        return allocate();
    }
    collector.call_method0(intern!(py, "disable"))?;
    let result = allocate();
    collector.call_method0(intern!(py, "enable"))?;
    result
}

/// An explanation after the conversions that need no GIL.
struct PreparedExplanation<'a> {
    /// Without words.
    explanation: Explanation,
    words: Vec<PreparedWord<'a>>,
}

struct PreparedWord<'a> {
    text: &'a str,
    /// The text's bytes and length, if they fit.
    key: Option<u128>,
    /// In characters.
    offsets: Range<usize>,
    contribution: f64,
}

impl<'a> PreparedExplanation<'a> {
    fn new(model: &Model, text: &'a str) -> Self {
        let (prediction, attributions) = model.compute_attributions(text, None);
        let mut converter = OffsetConverter::new(text, OffsetUnit::Character);
        let prepare_word = |(span, contribution): (Range<usize>, f32)| PreparedWord {
            offsets: converter.convert(span.start)..converter.convert(span.end),
            key: compute_inline_key(&text.as_bytes()[span.start..], span.len()),
            text: &text[span],
            contribution: widen_float(contribution),
        };
        let words = attributions.iter_tokens().map(prepare_word).collect();
        Self { explanation: model.create_explanation(prediction, Vec::new()), words }
    }
}

/// Packs the first `length` of `bytes` and that length. `None` if they do not fit, or `bytes` has fewer than 16.
fn compute_inline_key(bytes: &[u8], length: usize) -> Option<u128> {
    let chunk = bytes.first_chunk().filter(|_| (1..16).contains(&length))?;
    Some(u128::from_le_bytes(*chunk) << (128 - 8 * length) | length as u128)
}

/// There is a dict for every token, so allocation is most of the time. The dicts therefore share their immutable values.
struct DictConverter<'a, 'py> {
    /// A dict with a word's keys. Copying it is faster than inserting them.
    word_template: &'a Bound<'py, PyDict>,
    /// A direct-mapped cache, by inline key.
    strings: Vec<Option<(u128, Bound<'py, PyString>)>>,
    offsets: Vec<Bound<'py, PyInt>>,
}

impl<'a, 'py> DictConverter<'a, 'py> {
    /// The object that `reelsense explain --json` prints.
    fn convert(&mut self, prepared: &PreparedExplanation<'a>) -> PyResult<Bound<'py, PyDict>> {
        let py = self.word_template.py();
        let Explanation { prediction, confidence, reason, scores, toward, .. } = &prepared.explanation;
        let words: Vec<_> =
            prepared.words.iter().map(|word| self.convert_word(word)).collect::<PyResult<_>>()?;
        let scores = scores.iter().map(|(label, score)| (label, widen_float(*score))).into_py_dict(py)?;
        let dict = PyDict::new(py);
        dict.set_item(intern!(py, "prediction"), prediction)?;
        dict.set_item(intern!(py, "confidence"), confidence.map(widen_float))?;
        dict.set_item(intern!(py, "reason"), reason)?;
        dict.set_item(intern!(py, "scores"), scores)?;
        dict.set_item(intern!(py, "toward"), toward)?;
        dict.set_item(intern!(py, "words"), words)?;
        Ok(dict)
    }

    fn convert_word(&mut self, word: &PreparedWord<'a>) -> PyResult<Bound<'py, PyDict>> {
        let py = self.word_template.py();
        let dict = self.word_template.copy()?;
        let text_key = intern!(py, "text");
        match word.key {
            Some(key) => dict.set_item(text_key, self.get_shared_string(key, word.text))?,
            None => dict.set_item(text_key, word.text)?,
        }
        for (name, offset) in
            [(intern!(py, "start"), word.offsets.start), (intern!(py, "end"), word.offsets.end)]
        {
            match self.offsets.get(offset) {
                Some(shared) => dict.set_item(name, shared)?,
                None => dict.set_item(name, offset)?,
            }
        }
        dict.set_item(intern!(py, "contribution"), word.contribution)?;
        Ok(dict)
    }

    fn get_shared_string(&mut self, key: u128, text: &str) -> &Bound<'py, PyString> {
        let index = foldhash::fast::FixedState::default().hash_one(key) as usize & (self.strings.len() - 1);
        let slot = &mut self.strings[index];
        slot.take_if(|(cached_key, _)| *cached_key != key);
        &slot.get_or_insert_with(|| (key, PyString::new(self.word_template.py(), text))).1
    }
}
