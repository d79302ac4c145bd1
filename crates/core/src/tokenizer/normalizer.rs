//! Normalizes a text, so that equivalent spellings are equal and the pre-tokenizer can classify single bytes.
//!
//! In the result, every byte from 0x80 up belongs to a token, and spaces surround symbols. Model files
//! depend on these rules: a change to them needs a new [`Cleaning`].

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x32};
use unicode_normalization::char::{decompose_compatible, is_combining_mark};

use super::config::Cleaning;

/// The number of spaces after the text, so that vector loads need no bounds checks.
pub(super) const PADDING: usize = 128;
const BLOCK_SIZE: usize = 32;
const CACHE_SIZE: usize = 4096;
const MAX_TAG_LENGTH: usize = 2048;
const MAX_ENTITY_LENGTH: usize = 34;

/// A range of the source that was replaced, and the range of its replacement.
struct Edit {
    normalized: Range<usize>,
    source: Range<usize>,
}

/// A cached normalization. Unicode's tables are slow, and a language uses few characters.
#[derive(Clone)]
struct CachedCharacter {
    key: (char, Cleaning),
    length: u8,
    bytes: [u8; 10],
}

#[derive(Default)]
pub(super) struct NormalizedText {
    bytes: Vec<u8>,
    cache: Vec<Option<CachedCharacter>>,
    edits: Vec<Edit>,
}

impl NormalizedText {
    /// The normalized text, followed by [`PADDING`] spaces.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn normalize(&mut self, text: &str, cleaning: Cleaning) {
        self.bytes.clear();
        self.edits.clear();
        dispatch!(Level::new(), simd => self.normalize_blocks(simd, text, cleaning));
        self.bytes.extend_from_slice(&[b' '; PADDING]);
    }

    /// Copies plain ASCII a vector at a time, in lower case, and hands other bytes to `replace_special`.
    #[inline(always)]
    fn normalize_blocks<S: Simd>(&mut self, simd: S, text: &str, cleaning: Cleaning) {
        let mut offset = 0;
        while offset < text.len() {
            let rest = &text.as_bytes()[offset..];
            let block = rest.first_chunk().copied().unwrap_or_else(|| {
                let mut last = [0x80; BLOCK_SIZE];
                last[..rest.len()].copy_from_slice(rest);
                last
            });
            let block = u8x32::load_array(simd, block);
            let special = block.simd_ge(0x80) | block.simd_eq(b'<') | block.simd_eq(b'&');
            let special = (special | block.simd_eq(b'\'') | block.simd_eq(b'`')).to_bitmask();
            self.bytes.extend_from_slice(&(block - b'A').simd_lt(26).select(block | 0x20, block).to_array());
            if special == 0 {
                offset += BLOCK_SIZE;
                continue;
            }
            let plain = special.trailing_zeros() as usize;
            self.bytes.truncate(self.bytes.len() - BLOCK_SIZE + plain);
            offset += plain;
            while offset < text.len() {
                offset = self.replace_special(text, offset, cleaning);
                if text.as_bytes().get(offset).is_some_and(u8::is_ascii) {
                    break;
                }
            }
        }
    }

    /// Replaces the tag, entity or character at `offset`, and returns its end offset.
    #[inline(never)]
    fn replace_special(&mut self, text: &str, offset: usize, cleaning: Cleaning) -> usize {
        let rest = &text[offset..];
        let start = self.bytes.len();
        let length = if let Some(length) = measure_tag(rest.as_bytes()) {
            self.bytes.push(b' ');
            length
        } else if let Some((length, decoded)) = decode_entity(rest) {
            decoded.chars().for_each(|character| self.push_character(character, &rest[length..], cleaning));
            length
        } else {
            let character = rest.chars().next().unwrap_or(' ');
            self.push_character(character, &rest[character.len_utf8()..], cleaning);
            character.len_utf8()
        };
        self.edits.push(Edit { normalized: start..self.bytes.len(), source: offset..offset + length });
        offset + length
    }

    fn push_character(&mut self, character: char, following: &str, cleaning: Cleaning) {
        match character {
            '\'' | '`' | '´' | '‘' | '’' | 'ʼ' | '′' | '＇' => {
                let in_word =
                    self.bytes.last().is_some_and(|&byte| byte.is_ascii_alphanumeric() || byte >= 0x80)
                        && following.starts_with(char::is_alphabetic);
                if !in_word || cleaning == Cleaning::Words {
                    self.bytes.push(b' ');
                }
            }
            '“' | '”' | '„' | '«' | '»' => self.bytes.push(b'"'),
            '‐'..='―' | '−' => self.bytes.push(b'-'),
            // Soft hyphens, joiners, direction marks, variation selectors and skin tones are ignored.
            '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' => {}
            '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{1f3fb}'..='\u{1f3ff}' => {}
            _ => self.push_normalized(character, cleaning),
        }
    }

    fn push_normalized(&mut self, character: char, cleaning: Cleaning) {
        let start = self.bytes.len();
        let slot = character as usize % CACHE_SIZE;
        if let Some(Some(cached)) = self.cache.get(slot)
            && cached.key == (character, cleaning)
        {
            self.bytes.extend_from_slice(&cached.bytes);
            return self.bytes.truncate(start + usize::from(cached.length));
        }
        decompose_compatible(character, |part| {
            part.to_lowercase().for_each(|part| self.push_decomposed(part, cleaning))
        });
        let output = &self.bytes[start..];
        let mut bytes = [0; 10];
        if let Some(prefix) = bytes.get_mut(..output.len()) {
            prefix.copy_from_slice(output);
            self.cache.resize(CACHE_SIZE, None);
            self.cache[slot] =
                Some(CachedCharacter { key: (character, cleaning), length: output.len() as u8, bytes });
        }
    }

    fn push_decomposed(&mut self, character: char, cleaning: Cleaning) {
        let mut buffer = [0; 4];
        let bytes = character.encode_utf8(&mut buffer).as_bytes();
        let letter = character.is_alphanumeric() || is_combining_mark(character);
        // Thai, Lao, kana and Han have no spaces between words, so each character is a token.
        let unspaced =
            matches!(character, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}');
        if character.is_ascii() || (letter && !unspaced) {
            return self.bytes.extend_from_slice(bytes);
        }
        self.bytes.push(b' ');
        if letter || (cleaning == Cleaning::Full && !character.is_whitespace() && !character.is_control()) {
            self.bytes.extend_from_slice(bytes);
            self.bytes.push(b' ');
        }
    }

    /// Maps a range of the normalized text to the source. Calls must be in text order: `edit_cursor` counts
    /// the edits that start before the end of the previous range.
    #[inline]
    pub fn find_source_range(&self, normalized: Range<usize>, edit_cursor: &mut usize) -> Range<usize> {
        // Most tokens lie between two edits.
        if self.edits.get(*edit_cursor).is_none_or(|next| next.normalized.start >= normalized.end) {
            let Some(last) = self.edits[..*edit_cursor].last() else { return normalized };
            if let Some(distance) = normalized.start.checked_sub(last.normalized.end) {
                let start = last.source.end + distance;
                return start..start + normalized.len();
            }
        }
        let mut find_last_edit = |before: usize| {
            *edit_cursor +=
                self.edits[*edit_cursor..].iter().take_while(|edit| edit.normalized.start < before).count();
            self.edits[..*edit_cursor].last()
        };
        let start = find_last_edit(normalized.start + 1).map_or(normalized.start, |edit| {
            normalized
                .start
                .checked_sub(edit.normalized.end)
                .map_or(edit.source.start, |distance| edit.source.end + distance)
        });
        let end = find_last_edit(normalized.end).map_or(normalized.end, |edit| {
            edit.source.end + normalized.end.saturating_sub(edit.normalized.end)
        });
        start..end
    }
}

/// The length of the HTML tag that starts `text`. Prose between angle brackets is no tag: after a tag's name
/// there is nothing, or attributes.
fn measure_tag(text: &[u8]) -> Option<usize> {
    let rest = text.strip_prefix(b"<")?;
    let close = memchr::memchr2(b'<', b'>', &rest[..rest.len().min(MAX_TAG_LENGTH)])
        .filter(|&offset| rest[offset] == b'>')?;
    let inside = rest[..close].strip_prefix(b"/").unwrap_or(&rest[..close]);
    let name = inside.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b":-".contains(byte)).count();
    let element = inside.first()?.is_ascii_alphabetic()
        && (inside[name..].iter().all(|byte| b" /".contains(byte)) || inside.contains(&b'='));
    let declaration = inside.starts_with(b"!--")
        || inside.get(..8).is_some_and(|start| start.eq_ignore_ascii_case(b"!doctype"));
    (element || declaration).then_some(close + 2)
}

/// The length and the decoded value of the HTML entity that starts `text`.
fn decode_entity(text: &str) -> Option<(usize, std::borrow::Cow<'_, str>)> {
    let name = text
        .strip_prefix('&')?
        .bytes()
        .take(MAX_ENTITY_LENGTH)
        .take_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'#');
    let entity = text.get(..name.count() + 2).filter(|entity| entity.ends_with(';'))?;
    let decoded = htmlize::unescape(entity);
    (decoded.chars().count() <= 2 && decoded != entity).then_some((entity.len(), decoded))
}
