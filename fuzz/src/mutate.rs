//! Changes to a model file that leave its container and its checksum right, so that the fuzzer
//! reaches the header and the arrays.

use std::ops::Range;

use fastrand::Rng;
use libfuzzer_sys::fuzzer_mutate;
use safetensors::tensor::{Dtype, SafeTensors, TensorView};

const HEADER_KEY: &str = "widestreet";
const COUNTS: [u64; 12] =
    [0, 1, 2, 3, 4, 5, 100, 1 << 20, 1 << 31, 1 << 40, i64::MAX as u64, u64::MAX];
const REALS: [f64; 9] = [0.0, -0.0, 1.0, -1.0, 0.5, 1e308, 5e-324, f64::INFINITY, f64::NAN];

struct Array {
    name: String,
    dtype: Dtype,
    shape: Vec<usize>,
    bytes: Vec<u8>,
}

/// A mutator for libFuzzer: changes the first `size` bytes of `data`, and returns their new size.
pub fn model_file(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut random = Rng::with_seed(seed.into());
    let changed = (random.u8(..10) > 0).then(|| change_inside(&data[..size], &mut random));
    let size = match changed.flatten().filter(|file| file.len() <= max_size) {
        Some(file) => {
            data[..file.len()].copy_from_slice(&file);
            file.len()
        }
        None => fuzzer_mutate(data, size, max_size),
    };
    if let Some((content, checksum)) = data[..size].split_last_chunk_mut() {
        *checksum = crc32fast::hash(content).to_le_bytes();
    }
    size
}

fn change_inside(file: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let (_, metadata) = SafeTensors::read_metadata(file).ok()?;
    let mut header = metadata.metadata().as_ref()?.get(HEADER_KEY)?.clone();
    let tensors = SafeTensors::deserialize(file).ok()?.tensors();
    let mut arrays = Vec::from_iter(tensors.into_iter().map(|(name, it)| Array {
        name,
        dtype: it.dtype(),
        shape: it.shape().to_vec(),
        bytes: it.data().to_vec(),
    }));
    arrays.sort_by(|a, b| a.name.cmp(&b.name));
    let (array, size) = (random.choice(&mut arrays)?.name.clone(), *random.choice(&COUNTS)?);
    let array = arrays.iter().position(|other| other.name == array)?;
    match random.u8(..8) {
        0 | 1 => header = changed_text(&header)?,
        2 | 3 => header.replace_range(random.choice(numbers_in(&header))?, &size.to_string()),
        4 | 5 => change_element(&mut arrays[array], random)?,
        // Most lengths must agree with others, so all that are alike change together.
        kind => {
            let old = *random.choice(&arrays[array].shape)?;
            let chosen = if kind == 6 { array..array + 1 } else { 0..arrays.len() };
            arrays[chosen].iter_mut().try_for_each(|it| resize(it, old, size as usize))?;
        }
    }
    let views = arrays.iter().map(|Array { name, dtype, shape, bytes }| {
        Some((name, TensorView::new(*dtype, shape.clone(), bytes).ok()?))
    });
    let metadata = [(HEADER_KEY.to_owned(), header)].into();
    safetensors::serialize(views.collect::<Option<Vec<_>>>()?, Some(metadata)).ok()
}

fn changed_text(text: &str) -> Option<String> {
    let (mut bytes, max_size) = (text.as_bytes().to_vec(), text.len() + 64);
    bytes.resize(max_size, 0);
    let size = fuzzer_mutate(&mut bytes, text.len(), max_size);
    bytes.truncate(size);
    String::from_utf8(bytes).ok()
}

fn numbers_in(text: &str) -> Vec<Range<usize>> {
    let is_numeric = |byte: &u8| byte.is_ascii_digit() || b".-".contains(byte);
    let (mut end, mut numbers) = (0, Vec::new());
    for run in text.as_bytes().chunk_by(|a, b| is_numeric(a) == is_numeric(b)) {
        end += run.len();
        numbers.extend(is_numeric(&run[0]).then_some(end - run.len()..end));
    }
    numbers
}

fn change_element(array: &mut Array, random: &mut Rng) -> Option<()> {
    *random.choice(array.bytes.as_chunks_mut().0)? = match array.dtype {
        Dtype::F64 => random.choice(REALS)?.to_le_bytes(),
        _ => random.choice(COUNTS)?.to_le_bytes(),
    };
    Some(())
}

fn resize(array: &mut Array, old: usize, new: usize) -> Option<()> {
    if array.dtype != Dtype::U8 {
        array.shape.iter_mut().filter(|length| **length == old).for_each(|length| *length = new);
        let size = array.shape.iter().try_fold(8usize, |size, &length| size.checked_mul(length));
        array.bytes.resize(size.filter(|&size| size < 1 << 14)?, 0);
    }
    Some(())
}
