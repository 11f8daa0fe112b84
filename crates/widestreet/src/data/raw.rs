//! Bulk arrays in messages.

use bytemuck::{Pod, cast_slice, pod_collect_to_vec};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// An array that is serialised as its bytes, in one copy instead of element by element.
#[derive(Clone, Debug, Default)]
pub(crate) struct Raw<T>(pub Vec<T>);

impl<T: Pod> Serialize for Raw<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(cast_slice(&self.0))
    }
}

impl<'de, T: Pod> Deserialize<'de> for Raw<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&[u8]>::deserialize(deserializer).map(|bytes| Self(pod_collect_to_vec(bytes)))
    }
}
