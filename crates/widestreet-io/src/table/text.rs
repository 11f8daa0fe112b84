//! From a file's bytes to text in which every line ends with `\n`.

use std::borrow::Cow;
use std::io::Read;

use flate2::bufread::MultiGzDecoder;

use super::error::{Error, Result};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// About how much text one thread parses at a time.
const RUN_BYTES: usize = 1 << 17;

/// The text is UTF-8, or what a byte-order mark says.
pub(super) fn decode(mut bytes: Vec<u8>) -> Result<String> {
    if bytes.starts_with(&GZIP_MAGIC) {
        let packed = std::mem::take(&mut bytes);
        MultiGzDecoder::new(&packed[..]).read_to_end(&mut bytes).map_err(Error::Gzip)?;
    }
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    let mut text = match text {
        // Most files are plain UTF-8, and need no copy.
        Cow::Borrowed(text) if text.len() == bytes.len() => {
            String::from_utf8(bytes).expect("the decoder borrows only valid text")
        }
        text => text.into_owned(),
    };
    if memchr::memchr(b'\r', text.as_bytes()).is_some() {
        text = unify_line_ends(&text);
    }
    let fault = if is_malformed { "\u{fffd}" } else { "\0" };
    match memchr::memmem::find(text.as_bytes(), fault.as_bytes()) {
        Some(position) => Err(Error::NotText { line: 1 + count_line_ends(&text[..position]) }),
        None => Ok(text),
    }
}

pub(super) fn count_line_ends(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}

fn unify_line_ends(text: &str) -> String {
    let (mut unified, mut start) = (String::with_capacity(text.len()), 0);
    for end in memchr::memchr_iter(b'\r', text.as_bytes()) {
        unified.push_str(&text[start..end]);
        start = end + 1;
        if !text[start..].starts_with('\n') {
            unified.push('\n');
        }
    }
    unified + &text[start..]
}

/// Whole lines for one thread, without the end of the last.
#[derive(Clone, Copy)]
pub(super) struct Run<'a> {
    pub text: &'a str,
    pub first_line: usize,
    pub n_lines: usize,
}

pub(super) fn split_into_runs(mut rest: &str, mut first_line: usize) -> Vec<Run<'_>> {
    let mut runs = Vec::new();
    while !rest.is_empty() {
        let least = rest.ceil_char_boundary(RUN_BYTES);
        let text = rest[least..].find('\n').map_or(rest, |offset| &rest[..least + offset]);
        let n_lines = count_line_ends(text) + 1;
        runs.push(Run { text, first_line, n_lines });
        (rest, first_line) = (rest.get(text.len() + 1..).unwrap_or_default(), first_line + n_lines);
    }
    runs
}
