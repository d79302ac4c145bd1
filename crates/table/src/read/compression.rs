//! gzip and zstd.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::GzDecoder;

use super::input::Input;
use super::signature::Signature;
use crate::error::Result;

/// Returns `input` decompressed, or unchanged if it is not compressed.
pub(super) fn decompress(mut input: Input) -> Result<Input> {
    match Signature::detect(input.read_signature()?) {
        Signature::Gzip => input.map_stream(|stream| {
            Ok(ErrorContext(GzipMembers(Some(GzDecoder::new(BufReader::with_capacity(32 << 10, stream))))))
        }),
        Signature::Zstd => input.map_stream(|stream| zstd::Decoder::new(stream).map(ErrorContext)),
        _ => Ok(input),
    }
}

/// Concatenated gzip members. Unlike `MultiGzDecoder`, it accepts zero padding after a member, as gzip does.
struct GzipMembers<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for GzipMembers<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(decoder) = &mut self.0 {
            let byte_count = decoder.read(buffer)?;
            if byte_count > 0 || buffer.is_empty() {
                return Ok(byte_count);
            }
            let has_next_member = skip_zeros(decoder.get_mut())?;
            self.0 =
                self.0.take().filter(|_| has_next_member).map(|decoder| GzDecoder::new(decoder.into_inner()));
        }
        Ok(0)
    }
}

/// Consumes leading zero bytes and returns whether other bytes follow.
fn skip_zeros(stream: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let buffered = stream.fill_buf()?;
        match buffered.iter().take_while(|&&byte| byte == 0).count() {
            0 => return Ok(!buffered.is_empty()),
            zero_count => stream.consume(zero_count),
        }
    }
}

/// Adds the probable cause to a decoder's errors.
struct ErrorContext<R>(R);

impl<R: Read> Read for ErrorContext<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|cause| {
            io::Error::new(cause.kind(), format!("the compressed file is truncated or corrupt ({cause})"))
        })
    }
}
