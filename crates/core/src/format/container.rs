//! A safetensors file with a JSON header and a checksum. Models and checkpoints both use it.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::io::{self, Write};
use std::ops::Range;

use safetensors::tensor::{Metadata, TensorInfo};
use safetensors::{Dtype, SafeTensorError, SafeTensors};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::error::FormatError;

const HEADER_KEY: &str = "reelsense";
/// The last tensor. It holds the XXH3-64 hash, little-endian, of all the bytes before it.
const CHECKSUM_TENSOR: &str = "checksum";

/// A tensor to write.
pub struct TensorData<'a> {
    /// Unique within the file.
    pub name: String,
    /// The element type.
    pub dtype: Dtype,
    /// Row-major.
    pub shape: Vec<usize>,
    /// Little-endian elements.
    pub bytes: Cow<'a, [u8]>,
}

impl<'a> TensorData<'a> {
    /// An `F32` tensor.
    pub fn from_floats(name: String, shape: Vec<usize>, values: Cow<'a, [f32]>) -> Self {
        let bytes = match values {
            Cow::Borrowed(values) => bytemuck::cast_slice(values).into(),
            Cow::Owned(values) => bytemuck::cast_slice(&values).to_vec().into(),
        };
        Self { name, dtype: Dtype::F32, shape, bytes }
    }

    pub(super) fn from_bytes(name: impl Into<String>, bytes: Cow<'a, [u8]>) -> Self {
        Self { name: name.into(), dtype: Dtype::U8, shape: vec![bytes.len()], bytes }
    }
}

/// Writes a file with this JSON `header`, these `tensors` and their checksum, without copying the tensors.
pub fn write_container(
    output: &mut (dyn Write + Send),
    header: String,
    mut tensors: Vec<TensorData>,
) -> io::Result<()> {
    // Wider elements come first, so that every tensor is aligned.
    tensors.sort_by_key(|tensor| Reverse(tensor.dtype.bitsize()));
    let checksum_placeholder = TensorData::from_bytes(CHECKSUM_TENSOR, Cow::Borrowed(&[0; 8]));
    let mut end = 0;
    let describe_tensor = |tensor: &TensorData| {
        let data_offsets = (end, end + tensor.bytes.len());
        end = data_offsets.1;
        (tensor.name.clone(), TensorInfo { dtype: tensor.dtype, shape: tensor.shape.clone(), data_offsets })
    };
    let infos = tensors.iter().chain([&checksum_placeholder]).map(describe_tensor).collect();
    let index =
        Metadata::new(Some([(HEADER_KEY.to_owned(), header)].into()), infos).map_err(io::Error::other)?;
    let mut index = serde_json::to_vec(&index)?;
    index.resize(index.len().next_multiple_of(8), b' ');
    let index_length = (index.len() as u64).to_le_bytes();
    let sections =
        || [&index_length[..], &index].into_iter().chain(tensors.iter().map(|tensor| &*tensor.bytes));
    let mut hasher = Xxh3::new();
    let mut write_sections = || sections().try_for_each(|section| output.write_all(section));
    let mut hash_sections = || sections().for_each(|section| hasher.update(section));
    // Outside a pool, `join` would use the global one, which has no threads in a forked process.
    if rayon::current_thread_index().is_some() {
        rayon::join(write_sections, hash_sections).0?;
    } else {
        write_sections()?;
        hash_sections();
    }
    output.write_all(&hasher.digest().to_le_bytes())
}

/// A parsed file, whose tensor ranges are known to lie within its bytes.
pub struct Container<'a> {
    bytes: &'a [u8],
    data_offset: usize,
    index: Metadata,
}

impl<'a> Container<'a> {
    /// Parses the index of the file. It does not verify the checksum.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, FormatError> {
        let (index_length, index) = SafeTensors::read_metadata(bytes).map_err(|error| match error {
            _ if bytes.get(8) != Some(&b'{') => FormatError::NotSafetensors,
            SafeTensorError::MetadataIncompleteBuffer | SafeTensorError::InvalidHeaderLength => {
                FormatError::SizeMismatch
            }
            error => FormatError::corrupt(error),
        })?;
        Ok(Self { bytes, data_offset: 8 + index_length, index })
    }

    /// The JSON header.
    pub fn get_header(&self) -> Result<&str, FormatError> {
        let header = self.index.metadata().as_ref().and_then(|metadata| metadata.get(HEADER_KEY));
        header.map(String::as_str).ok_or(FormatError::ForeignFile)
    }

    /// The names of the tensors, in file order.
    pub fn list_tensor_names(&self) -> Vec<String> {
        self.index.offset_keys()
    }

    /// Whether the file has this tensor.
    pub fn has_tensor(&self, name: &str) -> bool {
        self.index.info(name).is_some()
    }

    /// A tensor's element type, shape and byte range in the file.
    pub fn locate_tensor(&self, name: &str) -> Result<(Dtype, &[usize], Range<usize>), FormatError> {
        let info =
            self.index.info(name).ok_or_else(|| FormatError::corrupt(format!("it has no tensor {name}")))?;
        let (start, end) = info.data_offsets;
        Ok((info.dtype, &info.shape, self.data_offset + start..self.data_offset + end))
    }

    /// A tensor's bytes.
    pub fn get_bytes(&self, name: &str) -> Result<&'a [u8], FormatError> {
        Ok(&self.bytes[self.locate_tensor(name)?.2])
    }

    /// Returns an error unless the stored checksum is that of the file.
    pub fn verify_checksum(&self) -> Result<(), FormatError> {
        match self.bytes.split_last_chunk() {
            Some((contents, checksum)) if xxh3_64(contents).to_le_bytes() == *checksum => Ok(()),
            _ => Err(FormatError::corrupt("its checksum does not match its contents")),
        }
    }
}
