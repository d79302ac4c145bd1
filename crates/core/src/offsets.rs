//! Converts byte offsets into the string indices of other languages.

/// What a language's string indices count.
#[derive(Clone, Copy, Debug)]
pub enum OffsetUnit {
    /// Unicode code points, as in Python.
    Character,
    /// UTF-16 code units, as in JavaScript.
    Utf16,
}

/// Counts units from the previous offset, so a sequence of nearly sorted offsets takes linear time.
pub struct OffsetConverter<'a> {
    text: &'a str,
    unit: OffsetUnit,
    is_ascii: bool,
    byte_offset: usize,
    unit_offset: usize,
}

impl<'a> OffsetConverter<'a> {
    /// A converter for offsets into `text`.
    pub fn new(text: &'a str, unit: OffsetUnit) -> Self {
        Self { text, unit, is_ascii: text.is_ascii(), byte_offset: 0, unit_offset: 0 }
    }

    /// `byte_offset` must be on a character boundary.
    #[inline]
    pub fn convert(&mut self, byte_offset: usize) -> usize {
        if self.is_ascii {
            return byte_offset;
        }
        if byte_offset >= self.byte_offset {
            self.unit_offset += self.count_units(&self.text[self.byte_offset..byte_offset]);
        } else {
            self.unit_offset -= self.count_units(&self.text[byte_offset..self.byte_offset]);
        }
        self.byte_offset = byte_offset;
        self.unit_offset
    }

    fn count_units(&self, text: &str) -> usize {
        match self.unit {
            OffsetUnit::Character => text.chars().count(),
            OffsetUnit::Utf16 => text.encode_utf16().count(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_are_converted_in_any_order() {
        for (unit, expected) in [(OffsetUnit::Character, [2, 4, 1, 3]), (OffsetUnit::Utf16, [2, 5, 1, 4])] {
            let mut converter = OffsetConverter::new("aé😀b", unit);
            assert_eq!([3, 8, 1, 7].map(|byte_offset| converter.convert(byte_offset)), expected);
        }
    }
}
