//! The safetensors container: a signature, the header's text, named arrays and a checksum.

use std::borrow::Cow;

use ndarray::{Array, Array1, Dimension, IxDyn};
use safetensors::tensor::{Dtype, Metadata, SafeTensors, View};
use serde::Deserialize;

use super::FORMAT_VERSION;
use super::error::{Error, Result};
use super::header::Header;

/// The only metadata entry. Several would be written in a random order.
const HEADER_KEY: &str = "widestreet";
/// What follows the eight bytes with which safetensors begins.
const SIGNATURE: &[u8] = br#"{"__metadata__":{"widestreet":"#;
pub(super) const SIGNATURE_END: usize = size_of::<u64>() + SIGNATURE.len();
const CHECKSUM_SIZE: usize = size_of::<u32>();

/// A number that an array stores in eight little-endian bytes.
pub(super) trait Element: Sized {
    const DTYPE: Dtype;
    fn encode(self) -> [u8; 8];
    fn decode(bytes: [u8; 8]) -> Option<Self>;
}

macro_rules! element {
    ($type:ty, $stored:ty, $dtype:ident) => {
        impl Element for $type {
            const DTYPE: Dtype = Dtype::$dtype;

            fn encode(self) -> [u8; 8] {
                (self as $stored).to_le_bytes()
            }

            fn decode(bytes: [u8; 8]) -> Option<Self> {
                <$stored>::from_le_bytes(bytes).try_into().ok()
            }
        }
    };
}
element!(f64, f64, F64);
element!(u64, u64, U64);
element!(usize, u64, U64);

struct Tensor {
    dtype: Dtype,
    shape: Vec<usize>,
    bytes: Vec<u8>,
}

impl View for Tensor {
    fn dtype(&self) -> Dtype {
        self.dtype
    }

    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn data(&self) -> Cow<'_, [u8]> {
        Cow::Borrowed(&self.bytes)
    }

    fn data_len(&self) -> usize {
        self.bytes.len()
    }
}

/// Collects the arrays of a file.
#[derive(Default)]
pub(super) struct Writer {
    tensors: Vec<(String, Tensor)>,
}

impl Writer {
    /// Adds an array whose `values` are in row-major order.
    pub fn array<T: Element>(
        &mut self,
        name: &str,
        shape: &[usize],
        values: impl Iterator<Item = T>,
    ) {
        let bytes = values.map(T::encode).collect::<Vec<_>>().into_flattened();
        self.tensors
            .push((name.to_owned(), Tensor { dtype: T::DTYPE, shape: shape.to_vec(), bytes }));
    }

    pub fn vector<T: Element>(&mut self, name: &str, values: impl ExactSizeIterator<Item = T>) {
        self.array(name, &[values.len()], values);
    }

    pub fn finish(mut self, header: &Header) -> Result<Vec<u8>> {
        // safetensors puts the narrowest type last, so this array is the end of the file.
        let checksum =
            Tensor { dtype: Dtype::U8, shape: vec![CHECKSUM_SIZE], bytes: vec![0; CHECKSUM_SIZE] };
        self.tensors.push(("checksum".to_owned(), checksum));
        let header = serde_json::to_string(header).map_err(Error::unstorable)?;
        let metadata = [(HEADER_KEY.to_owned(), header)].into();
        let mut bytes =
            safetensors::serialize(self.tensors, Some(metadata)).map_err(Error::unstorable)?;
        bytes.truncate(bytes.len() - CHECKSUM_SIZE);
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        Ok(bytes)
    }
}

/// The arrays of a file that is whole and of a known version.
pub(super) struct Reader<'a> {
    tensors: SafeTensors<'a>,
}

impl<'a> Reader<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<(Header, Self)> {
        check_signature(bytes)?;
        let metadata = read_metadata(bytes)?;
        let header = metadata.metadata().as_ref().and_then(|entries| entries.get(HEADER_KEY));
        let header = header.ok_or(Error::Foreign)?;
        check_version(header)?;
        check_checksum(bytes)?;
        let tensors = SafeTensors::deserialize(bytes).map_err(Error::damaged)?;
        Ok((serde_json::from_str(header).map_err(Error::damaged)?, Self { tensors }))
    }

    pub fn array<T: Element, D: Dimension>(&self, name: &str) -> Result<Array<T, D>> {
        let tensor = self.tensors.tensor(name).map_err(Error::damaged)?;
        let unexpected = || {
            let (dtype, shape) = (tensor.dtype(), tensor.shape());
            Error::Damaged(format!(
                "`{name}` can't be an array of {dtype} with the shape {shape:?}"
            ))
        };
        if tensor.dtype() != T::DTYPE {
            return Err(unexpected());
        }
        let values: Option<_> =
            tensor.data().as_chunks().0.iter().map(|&bytes| T::decode(bytes)).collect();
        let values = values
            .ok_or_else(|| Error::Damaged(format!("`{name}` holds an index that is too large")))?;
        let array = Array::from_shape_vec(IxDyn(tensor.shape()), values);
        array.and_then(Array::into_dimensionality).map_err(|_| unexpected())
    }

    pub fn vector<T: Element>(&self, name: &str) -> Result<Vec<T>> {
        self.array(name).map(|array: Array1<T>| array.into_raw_vec_and_offset().0)
    }

    /// A vector that must be as long as another one.
    pub fn vector_of<T: Element>(&self, name: &str, length: usize) -> Result<Vec<T>> {
        let values = self.vector(name)?;
        if values.len() != length {
            return Err(Error::Damaged(format!(
                "`{name}` has {} values instead of {length}",
                values.len()
            )));
        }
        Ok(values)
    }
}

/// Refuses `bytes` unless a model file could begin with them.
pub(super) fn check_signature(bytes: &[u8]) -> Result<()> {
    // The header's size comes first, and is always below 2³².
    let fits = bytes.iter().take(size_of::<u64>()).skip(size_of::<u32>()).all(|&byte| byte == 0);
    let is_signed = bytes.iter().skip(size_of::<u64>()).zip(SIGNATURE).all(|(a, b)| a == b);
    match bytes {
        [] => Err(Error::Empty),
        _ if fits && is_signed => Ok(()),
        _ => Err(Error::Foreign),
    }
}

/// Reads the table of contents, and checks that the file is as long as that says.
fn read_metadata(bytes: &[u8]) -> Result<Metadata> {
    let truncated = || Error::Truncated { length: bytes.len() };
    // `SafeTensors::read_metadata` gives one error for too few bytes and for too many.
    let (&size, rest) = bytes.split_first_chunk().ok_or_else(truncated)?;
    let parts = usize::decode(size).and_then(|size| rest.split_at_checked(size));
    let (json, data) = parts.ok_or_else(truncated)?;
    let metadata: Metadata = serde_json::from_slice(json).map_err(Error::damaged)?;
    match data.len().checked_sub(metadata.data_len()) {
        Some(0) => Ok(metadata),
        Some(extra) => Err(Error::Damaged(format!("{extra} bytes follow the end of the model"))),
        None => Err(truncated()),
    }
}

/// Reads nothing but the version, since a newer format may change all else.
fn check_version(header: &str) -> Result<()> {
    #[derive(Deserialize)]
    struct Versioned {
        format_version: u64,
    }
    match serde_json::from_str::<Versioned>(header).map_err(Error::damaged)?.format_version {
        0 => Err(Error::damaged("there is no format version 0")),
        1..=FORMAT_VERSION => Ok(()),
        version => Err(Error::Newer { version }),
    }
}

fn check_checksum(bytes: &[u8]) -> Result<()> {
    match bytes.split_last_chunk() {
        Some((content, &checksum)) if crc32fast::hash(content) == u32::from_le_bytes(checksum) => {
            Ok(())
        }
        _ => Err(Error::damaged("its checksum doesn't match its content")),
    }
}
