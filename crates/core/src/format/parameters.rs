//! A network's parameters as named tensors.

use std::sync::Arc;

use reelsense_nn::{Encoding, Network, Parameter, SharedBytes, SparseTable, StoredTensor};
use safetensors::Dtype;

use super::container::{Container, TensorData};
use super::error::FormatError;

fn get_scales_name(parameter: &Parameter) -> String {
    format!("{}.scales", parameter.name)
}

fn get_gaps_name(parameter: &Parameter) -> String {
    format!("{}.gaps", parameter.name)
}

/// Appends the parameter's values and, where it has them, its scales and gaps.
pub(super) fn write_parameter<'a>(parameter: &'a Parameter, tensors: &mut Vec<TensorData<'a>>) {
    let name = parameter.name.clone();
    let shape = parameter.shape.clone();
    let mut tensor = match parameter.stored() {
        Some(StoredTensor { bytes, range, encoding }) => {
            let dtype = match encoding {
                Encoding::F32 => Dtype::F32,
                Encoding::I8(scales) => {
                    tensors.push(TensorData::from_floats(
                        get_scales_name(parameter),
                        vec![scales.len()],
                        scales.into(),
                    ));
                    Dtype::I8
                }
            };
            TensorData { name, dtype, shape, bytes: (**bytes).as_ref()[range.clone()].into() }
        }
        None => TensorData::from_floats(name, shape, parameter.values()),
    };
    let row_size = tensor.bytes.len() / tensor.shape[0];
    if parameter.is_table()
        && let Some((gaps, stored_rows)) = SparseTable::compress_rows(&tensor.bytes, row_size)
    {
        tensors.push(TensorData::from_bytes(get_gaps_name(parameter), gaps.into()));
        tensor.shape[0] = stored_rows.len() / row_size;
        tensor.bytes = stored_rows.into();
    }
    tensors.push(tensor);
}

/// Loads the parameter from `container`, which was parsed from `file`.
pub(super) fn read_parameter(
    parameter: &mut Parameter,
    container: &Container,
    file: &SharedBytes,
) -> Result<(), FormatError> {
    let name = parameter.name.clone();
    let create_error = |cause: String| FormatError::corrupt(format!("tensor {name} {cause}"));
    let (dtype, shape, range) = container.locate_tensor(&name)?;
    let encoding = match dtype {
        Dtype::F32 => Encoding::F32,
        Dtype::I8 => {
            let scales = container.get_bytes(&get_scales_name(parameter))?.as_chunks().0;
            Encoding::I8(scales.iter().copied().map(f32::from_le_bytes).collect())
        }
        other => return Err(create_error(format!("has type {other}, expected F32 or I8"))),
    };
    let is_sparse = parameter.is_table() && container.has_tensor(&get_gaps_name(parameter));
    let first_checked_axis = usize::from(is_sparse);
    if shape.get(first_checked_axis..) != parameter.shape.get(first_checked_axis..) {
        return Err(create_error(format!("has shape {shape:?}, expected {:?}", parameter.shape)));
    }
    let result = if is_sparse {
        let (_, _, gaps) = container.locate_tensor(&get_gaps_name(parameter))?;
        let row_size = parameter.width() * dtype.bitsize() / 8;
        let table = SparseTable::new(file.clone(), gaps, range, parameter.shape[0], row_size)
            .ok_or_else(|| create_error("does not match its gaps".into()))?;
        parameter.load_sparse(table, encoding)
    } else {
        parameter.load(StoredTensor { bytes: file.clone(), range, encoding })
    };
    result.map_err(FormatError::corrupt)?;
    if !parameter.is_table() && !parameter.values().iter().all(|value| value.is_finite()) {
        return Err(create_error("holds NaN or infinity".into()));
    }
    Ok(())
}

/// Quantizes the tables to int8, so that the model in memory equals the one in its file.
/// A table that token ids index has a scale for each row, and an n-gram table one for all.
pub fn quantize_tables(network: &mut Network) {
    let token_tables = network.list_token_tables();
    for (index, parameter) in network.parameters_mut().iter_mut().enumerate() {
        let is_quantized =
            parameter.stored().is_some_and(|stored| matches!(stored.encoding, Encoding::I8(_)));
        if !parameter.is_table() || is_quantized {
            continue;
        }
        let group_size =
            if token_tables.contains(&index) { parameter.width() } else { parameter.element_count() };
        let mut bytes = Vec::with_capacity(parameter.element_count());
        let mut scales = Vec::new();
        for values in parameter.values().chunks_exact(group_size) {
            let scale = values.iter().fold(f32::MIN_POSITIVE, |scale, value| scale.max(value.abs() / 127.0));
            bytes.extend(values.iter().map(|value| (value / scale + 0.5f32.copysign(*value)) as i8 as u8));
            scales.push(scale);
        }
        let stored =
            StoredTensor { range: 0..bytes.len(), bytes: Arc::new(bytes), encoding: Encoding::I8(scales) };
        parameter.load(stored).expect("there is a byte for each element and a scale for each group");
    }
}
