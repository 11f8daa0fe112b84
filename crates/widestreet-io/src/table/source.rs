//! From a file's bytes to its text, a piece at a time.

use std::io::{self, BufRead, BufReader, Read};
use std::str::Utf8Error;

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};
use flate2::bufread::MultiGzDecoder;

use super::error::{Error, Result};
use super::room::check_expansion;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// Enough to tell any format that has a signature.
const START_BYTES: u64 = 8;

type ByteStream = Box<dyn Read + Send>;

/// A file's bytes, unpacked if they are gzipped.
pub(super) struct Bytes {
    /// The first few, which `input` gives again.
    pub start: Vec<u8>,
    pub is_packed: bool,
    pub input: ByteStream,
}

impl Bytes {
    pub fn new(input: ByteStream) -> Result<Self> {
        let bytes = Self::peek(input, false)?;
        if !bytes.start.starts_with(&GZIP_MAGIC) {
            return Ok(bytes);
        }
        let packed = BufReader::with_capacity(1 << 16, bytes.input).take(u64::MAX);
        Self::peek(Box::new(Unpacker { decoder: MultiGzDecoder::new(packed), unpacked: 0 }), true)
    }

    fn peek(mut input: ByteStream, is_packed: bool) -> Result<Self> {
        let mut start = Vec::new();
        read_piece(&mut input, START_BYTES, &mut start)?;
        let input = Box::new(io::Cursor::new(start.clone()).chain(input));
        Ok(Self { start, is_packed, input })
    }
}

/// Appends the next `length` bytes. Fewer come only at the end.
pub(super) fn read_piece(input: impl Read, length: u64, bytes: &mut Vec<u8>) -> Result<usize> {
    input
        .take(length)
        .read_to_end(bytes)
        .map_err(|error| error.downcast().unwrap_or_else(Error::Io))
}

struct Unpacker<R> {
    /// Its input's limit counts the packed bytes down.
    decoder: MultiGzDecoder<io::Take<R>>,
    unpacked: u64,
}

impl<R: BufRead> Read for Unpacker<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let length = self.decoder.read(bytes).map_err(|e| io::Error::other(Error::Gzip(e)))?;
        self.unpacked += length as u64;
        let packed = u64::MAX - self.decoder.get_ref().limit();
        check_expansion(packed, self.unpacked).map(|()| length).map_err(io::Error::other)
    }
}

/// The text of a file from some line on, as far as it has been read.
pub(super) struct Text {
    pub buffer: String,
    /// The line on which the buffer starts.
    pub line: usize,
    /// Whether the buffer holds all the rest.
    pub is_complete: bool,
    bytes: Bytes,
    decoder: Decoder,
    /// What the text is in unless it is UTF-8, for as long as it has been ASCII.
    other_encoding: Option<&'static Encoding>,
    undecoded: Vec<u8>,
}

impl Text {
    /// A byte-order mark overrules the `encoding`, which is UTF-8 by default.
    pub fn new(bytes: Bytes, encoding: Option<&'static Encoding>) -> Self {
        let decoder = encoding.unwrap_or(UTF_8).new_decoder();
        let (buffer, undecoded) = Default::default();
        Self {
            buffer,
            line: 1,
            is_complete: false,
            bytes,
            decoder,
            other_encoding: None,
            undecoded,
        }
    }

    /// Text that is in `encoding`, unless its first piece beyond ASCII is valid UTF-8. Reading that
    /// in an encoding of single bytes would garble it without an error.
    pub fn utf8_or(bytes: Bytes, encoding: Option<&'static Encoding>) -> Self {
        Self { other_encoding: encoding, ..Self::new(bytes, None) }
    }

    fn settle_encoding(&mut self) {
        let piece = &self.undecoded;
        if let Some(other) =
            self.other_encoding.take_if(|_| !piece.is_ascii() || piece.contains(&0))
        {
            let is_invalid = |error: Utf8Error| error.error_len().is_some() || self.is_complete;
            if piece.contains(&0) || str::from_utf8(piece).is_err_and(is_invalid) {
                self.decoder = other.new_decoder();
            }
        }
    }

    /// Adds the text of the next `length` bytes to the buffer.
    pub fn read(&mut self, length: usize) -> Result<()> {
        self.undecoded.clear();
        self.undecoded.reserve(length);
        self.is_complete =
            read_piece(&mut self.bytes.input, length as u64, &mut self.undecoded)? < length;
        self.settle_encoding();
        let (start, mut rest) = (self.buffer.len(), &self.undecoded[..]);
        let is_malformed = loop {
            // Most text keeps its size, and any character fits in four bytes.
            self.buffer.reserve(rest.len() + 4);
            let (decoder, is_last) = (&mut self.decoder, self.is_complete);
            match decoder.decode_to_string_without_replacement(rest, &mut self.buffer, is_last) {
                (DecoderResult::OutputFull, taken) => rest = &rest[taken..],
                (outcome, _) => break outcome != DecoderResult::InputEmpty,
            }
        };
        let line_at = |position: usize| self.line + count_line_ends(&self.buffer[..position]);
        if let Some(offset) = memchr::memchr(0, &self.buffer.as_bytes()[start..]) {
            return Err(Error::Nul { line: line_at(start + offset) });
        } else if is_malformed {
            let encoding = self.decoder.encoding().name();
            return Err(Error::NotText { line: line_at(self.buffer.len()), encoding });
        }
        Ok(())
    }

    /// Takes the first `length` bytes, which are whole lines, from the buffer.
    pub fn take(&mut self, length: usize) -> String {
        let rest = self.buffer.split_off(length);
        self.line += count_line_ends(&self.buffer);
        std::mem::replace(&mut self.buffer, rest)
    }
}

pub(super) fn last_line_end(text: &[u8]) -> Option<usize> {
    memchr::memrchr2(b'\n', b'\r', text)
}

/// Counts `\n`, `\r\n` and a lone `\r` once each.
pub(super) fn count_line_ends(text: &str) -> usize {
    let bytes = text.as_bytes();
    let is_lone = |&position: &usize| bytes.get(position + 1) != Some(&b'\n');
    memchr::memchr_iter(b'\n', bytes).count()
        + memchr::memchr_iter(b'\r', bytes).filter(is_lone).count()
}

/// The lines of `text`, each with its end: `\n`, `\r\n` or `\r`.
pub fn lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let length = match memchr::memchr2(b'\n', b'\r', text.as_bytes()) {
            Some(end) => end + if text[end..].starts_with("\r\n") { 2 } else { 1 },
            None => text.len(),
        };
        let line;
        (line, text) = text.split_at(length);
        (length > 0).then_some(line)
    })
}
