//! What an optimizer stores for each parameter.

use crate::buffer::AlignedBuffer;

/// The element type of a [`StateTensor`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ElementType {
    /// 32-bit floats.
    F32,
    /// 32-bit unsigned integers.
    U32,
}

/// One tensor of an optimizer's state, for a checkpoint.
#[derive(Debug)]
pub struct StateTensor<Bytes> {
    /// The parameter's name, followed by `.first_moment`, `.second_moment` or `.last_update_step`.
    pub name: String,
    /// The type of the elements.
    pub element_type: ElementType,
    /// Row-major.
    pub shape: Vec<usize>,
    /// The elements, little-endian.
    pub bytes: Bytes,
}

pub(super) struct ParameterState {
    pub name: String,
    pub shape: Vec<usize>,
    pub first_moments: Option<AlignedBuffer>,
    pub second_moments: Option<AlignedBuffer>,
    /// For a table under RMSProp: the step at which each row was last updated.
    pub last_update_steps: Option<Vec<u32>>,
    /// For n-gram weights: a factor on each element's rate. It is a setting, and not part of a checkpoint.
    pub element_rates: Option<Vec<f32>>,
}

impl ParameterState {
    pub fn get_tensors(&self) -> impl Iterator<Item = StateTensor<&[u8]>> {
        let buffers = [
            self.first_moments.as_deref().map(bytemuck::cast_slice),
            self.second_moments.as_deref().map(bytemuck::cast_slice),
            self.last_update_steps.as_deref().map(bytemuck::cast_slice),
        ];
        describe_buffers(&self.name, &self.shape, buffers)
    }

    pub fn get_tensors_mut(&mut self) -> impl Iterator<Item = StateTensor<&mut [u8]>> {
        let buffers = [
            self.first_moments.as_deref_mut().map(bytemuck::cast_slice_mut),
            self.second_moments.as_deref_mut().map(bytemuck::cast_slice_mut),
            self.last_update_steps.as_deref_mut().map(bytemuck::cast_slice_mut),
        ];
        describe_buffers(&self.name, &self.shape, buffers)
    }
}

fn describe_buffers<Bytes>(
    name: &str,
    shape: &[usize],
    buffers: [Option<Bytes>; 3],
) -> impl Iterator<Item = StateTensor<Bytes>> {
    let descriptions = [
        ("first_moment", ElementType::F32, shape),
        ("second_moment", ElementType::F32, shape),
        ("last_update_step", ElementType::U32, &shape[..1]),
    ];
    buffers.into_iter().zip(descriptions).filter_map(move |(bytes, (role, element_type, shape))| {
        bytes.map(|bytes| StateTensor {
            name: format!("{name}.{role}"),
            element_type,
            shape: shape.into(),
            bytes,
        })
    })
}
