//! From a file's bytes to text in which every line ends with `\n`.

use std::borrow::Cow;
use std::io::Read;

use flate2::bufread::MultiGzDecoder;

use super::error::{Error, Result};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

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
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    let fault = if is_malformed { char::REPLACEMENT_CHARACTER } else { '\0' };
    match text.find(fault) {
        Some(position) => Err(Error::NotText { line: 1 + count_line_ends(&text[..position]) }),
        None => Ok(text),
    }
}

pub(super) fn count_line_ends(text: &str) -> usize {
    text.bytes().filter(|&byte| byte == b'\n').count()
}
