//! A buffered byte stream for parsers that take whole records.

use std::io::{self, Cursor, Read};

use encoding_rs::{Encoding, UTF_8};

use crate::batch::Batch;
use crate::error::{Cause, DataError, Result, Setting, quoted};
use crate::limits;

const BUFFER_BYTES: usize = 256 << 10;
/// A tar header, the longest signature, has this size.
const SIGNATURE_BYTES: usize = 512;
const SAMPLE_BYTES: usize = 128 << 10;
const MIN_SAMPLE_LINE_COUNT: usize = 9;

pub(super) struct Input {
    pub name: String,
    /// A read may block indefinitely, so decoded rows must be returned before the next read.
    pub is_interactive: bool,
    /// The stream has no bytes beyond the buffered ones.
    pub is_at_eof: bool,
    stream: Box<dyn Read + Send>,
    buffer: Vec<u8>,
    start: usize,
    end: usize,
}

impl Input {
    pub fn new(name: String, stream: impl Read + Send + 'static, is_interactive: bool) -> Self {
        let stream = Box::new(stream);
        Self {
            name,
            is_interactive,
            is_at_eof: false,
            stream,
            buffer: vec![0; BUFFER_BYTES],
            start: 0,
            end: 0,
        }
    }

    /// The bytes that have been read and not yet consumed.
    pub fn buffered(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    pub fn consume(&mut self, byte_count: usize) {
        self.start += byte_count;
    }

    /// Blocks until more bytes or the end of the stream arrive.
    pub fn read_more(&mut self) -> Result<()> {
        self.buffer.copy_within(self.start..self.end, 0);
        self.end -= self.start;
        self.start = 0;
        if self.buffer.len() < 2 * self.end {
            self.buffer.resize(2 * self.end, 0);
        }
        // Parsers restart an incomplete record, so the buffer must grow geometrically to keep the time linear.
        let target_length = self.end + self.end / 4;
        while !self.is_at_eof {
            match self.stream.read(&mut self.buffer[self.end..]) {
                Ok(0) => self.is_at_eof = true,
                Ok(byte_count) => self.end += byte_count,
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => continue,
                Err(cause) => return Err(DataError::read(&self.name, cause)),
            }
            let may_end_record = self.end < BUFFER_BYTES || self.buffered().ends_with(b"\n");
            if self.end > target_length || (self.is_interactive && may_end_record) {
                break;
            }
        }
        Ok(())
    }

    /// Reads more of the incomplete record `row_number`. Returns false if `batch` must be returned first.
    pub fn continue_row(&mut self, row_number: u64, batch: &Batch) -> Result<bool> {
        if self.is_interactive && !batch.is_empty() {
            return Ok(false);
        }
        self.check_row_size(self.buffered().len(), row_number)?;
        self.read_more()?;
        Ok(true)
    }

    pub fn check_row_size(&self, byte_count: usize, row_number: u64) -> Result<()> {
        if byte_count <= limits::ROW_BYTES {
            return Ok(());
        }
        let message = limits::describe_excess("the row", limits::ROW_BYTES);
        Err(DataError::row(&self.name, row_number, message + ", or a quote or a bracket is not closed"))
    }

    /// Returns the first bytes, for detecting a binary format.
    pub fn read_signature(&mut self) -> Result<&[u8]> {
        while !self.is_at_eof && self.buffered().len() < SIGNATURE_BYTES {
            if self.is_interactive && self.buffered().contains(&b'\n') && !self.buffered().contains(&0) {
                break;
            }
            self.read_more()?;
        }
        Ok(&self.buffered()[..self.buffered().len().min(SIGNATURE_BYTES)])
    }

    /// Reads the first lines and returns their length, which is independent of the size of each read.
    /// From an interactive source, it waits for one line that is not blank and takes all that have arrived.
    pub fn read_sample(&mut self) -> Result<usize> {
        loop {
            let buffered = self.buffered();
            let blank_length = buffered.len() - buffered.trim_ascii_start().len();
            let mut line_ends =
                memchr::memchr2_iter(b'\n', b'\r', buffered).filter(|&end| end >= blank_length);
            let last_end = match self.is_interactive && !self.is_at_eof {
                true => line_ends.next_back(),
                false => line_ends.skip(MIN_SAMPLE_LINE_COUNT).find(|&end| end >= SAMPLE_BYTES),
            };
            match last_end {
                Some(end) => return Ok(end + 1),
                None if self.is_at_eof || buffered.len() > limits::ROW_BYTES => return Ok(buffered.len()),
                None => self.read_more()?,
            }
        }
    }

    /// Returns the stream as UTF-8 without a byte-order mark, and whether it had one.
    pub fn decode(mut self, encoding_label: Option<&str>) -> Result<(Self, bool)> {
        let bom = Encoding::for_bom(self.read_signature()?);
        self.consume(bom.map_or(0, |(_, length)| length));
        let encoding =
            bom.map(|(encoding, _)| encoding).unwrap_or(find_encoding(&self.name, encoding_label)?);
        if encoding == UTF_8 {
            return Ok((self, bom.is_some()));
        }
        let mut builder = encoding_rs_io::DecodeReaderBytesBuilder::new();
        let input = self.map_stream(|stream| Ok(builder.encoding(Some(encoding)).build(stream)))?;
        Ok((input, bom.is_some()))
    }

    /// Passes the unconsumed bytes through a decoder.
    pub fn map_stream<R: Read + Send + 'static>(
        self,
        create_decoder: impl FnOnce(Box<dyn Read + Send>) -> io::Result<R>,
    ) -> Result<Self> {
        let name = self.name.clone();
        let is_interactive = self.is_interactive;
        let decoder = create_decoder(self.into_stream()).map_err(|cause| DataError::read(&name, cause))?;
        Ok(Self::new(name, decoder, is_interactive))
    }

    /// The unconsumed bytes.
    pub fn into_stream(self) -> Box<dyn Read + Send> {
        Box::new(Cursor::new(self.buffered().to_vec()).chain(self.stream))
    }

    /// The unconsumed bytes, in memory.
    #[cfg(any(feature = "compression", feature = "excel"))]
    pub fn into_bytes(self) -> Result<Vec<u8>> {
        let name = self.name.clone();
        let mut bytes = Vec::new();
        let mut stream = self.into_stream().take(limits::UNPACKED_BYTES as u64 + 1);
        stream.read_to_end(&mut bytes).map_err(|cause| DataError::read(&name, cause))?;
        if bytes.len() > limits::UNPACKED_BYTES {
            return Err(DataError::file(&name, limits::describe_excess("the file", limits::UNPACKED_BYTES)));
        }
        Ok(bytes)
    }

    /// Validates bytes of the row `row_number` as UTF-8.
    pub fn check_utf8<'a>(&self, bytes: &'a [u8], row_number: u64) -> Result<&'a str> {
        str::from_utf8(bytes).map_err(|_| DataError::row(&self.name, row_number, describe_invalid_utf8()))
    }
}

pub(super) fn describe_invalid_utf8() -> Cause {
    Cause::new("the text is not UTF-8, and its encoding (such as windows-1252) is not guessed")
        .with_setting(Setting::Encoding)
}

/// The encoding with this label, or UTF-8 without one. `name` is the file, for the error.
pub(super) fn find_encoding(name: &str, label: Option<&str>) -> Result<&'static Encoding> {
    let Some(label) = label else { return Ok(UTF_8) };
    // Python's spellings, which the Encoding Standard does not list.
    let standard = label.to_lowercase().replace('_', "-").replace("latin-", "latin").replace("-sig", "");
    let standard = standard.replace("16-", "16").replace("mac-roman", "mac");
    Encoding::for_label_no_replacement(standard.as_bytes()).ok_or_else(|| {
        let message = format!(
            "the encoding {} is unknown (windows-1252, utf-16le and shift_jis are known)",
            quoted(label)
        );
        DataError::file(name, Cause::new(message).with_setting(Setting::Encoding))
    })
}
