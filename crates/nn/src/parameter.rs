//! Named weight tensors and their gradients.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use crate::buffer::{AlignedBuffer, SharedBytes, row_range};
use crate::kernels::vector;
use crate::sparse_table::SparseTable;
use crate::spec::shape::{Initializer, ParameterKind, ParameterSpec};

/// The number format of a [`StoredTensor`].
#[derive(Clone, Debug)]
pub enum Encoding {
    /// Little-endian floats.
    F32,
    /// Signed bytes, with one scale for each row or one for all.
    I8(Vec<f32>),
}

/// A tensor that is read in place, so that opening a model costs nothing for rows that are never used.
#[derive(Clone)]
pub struct StoredTensor {
    /// The buffer that holds it.
    pub bytes: SharedBytes,
    /// Its range in `bytes`.
    pub range: Range<usize>,
    /// Its number format.
    pub encoding: Encoding,
}

/// A stored tensor whose size does not match its parameter.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("tensor {name} has {actual} {unit}, expected {expected}")]
pub struct TensorSizeError {
    name: String,
    unit: &'static str,
    actual: usize,
    expected: usize,
}

/// A parameter's elements, in whichever format they are held.
#[derive(Clone, Copy)]
pub(crate) enum TensorView<'a> {
    F32(&'a [[u8; 4]]),
    I8 { integers: &'a [i8], scales: &'a [f32] },
}

impl<'a> TensorView<'a> {
    fn new(bytes: &'a [u8], encoding: &'a Encoding) -> Self {
        match encoding {
            Encoding::F32 => Self::F32(bytes.as_chunks().0),
            Encoding::I8(scales) => Self::I8 { integers: bytemuck::cast_slice(bytes), scales },
        }
    }

    #[inline]
    pub fn read_row(self, row: usize, output: &mut [f32]) {
        let range = row_range(row, output.len());
        match self {
            Self::F32(elements) => {
                output
                    .iter_mut()
                    .zip(&elements[range])
                    .for_each(|(value, &bytes)| *value = f32::from_le_bytes(bytes));
            }
            Self::I8 { integers, scales } => {
                let scale = scales[row.min(scales.len() - 1)];
                output
                    .iter_mut()
                    .zip(&integers[range])
                    .for_each(|(value, &integer)| *value = f32::from(integer) * scale);
            }
        }
    }

    /// Returns the tensor's bytes, and the number of bytes in a row of `width` elements.
    pub fn get_bytes(self, width: usize) -> (&'a [u8], usize) {
        match self {
            Self::F32(elements) => (elements.as_flattened(), 4 * width),
            Self::I8 { integers, .. } => (bytemuck::cast_slice(integers), width),
        }
    }

    /// Adds the listed rows to `sums`.
    pub fn add_rows(self, rows: &[u32], sums: &mut [f32]) {
        let indices = rows.iter().map(|&row| row as usize);
        match (self, sums) {
            (Self::F32(elements), [sum]) => {
                *sum += indices.map(|index| f32::from_le_bytes(elements[index])).sum::<f32>()
            }
            (Self::I8 { integers, scales: [scale] }, [sum]) => {
                *sum += indices.map(|index| i64::from(integers[index])).sum::<i64>() as f32 * scale;
            }
            (Self::F32(elements), sums) => vector::add_f32_table_rows(elements, rows, sums),
            (Self::I8 { integers, scales }, sums) => vector::add_i8_table_rows(integers, scales, rows, sums),
        }
    }

    /// Writes the dot product of each listed row with `factors` to `products`.
    pub fn multiply_rows(self, rows: &[u32], factors: &[f32], products: &mut [f32]) {
        let width = factors.len();
        let pairs = products.iter_mut().zip(rows).map(|(product, &row)| (product, row as usize));
        match (self, factors) {
            (Self::I8 { integers, scales: [scale] }, [factor]) => {
                pairs.for_each(|(product, row)| *product = f32::from(integers[row]) * scale * factor);
            }
            (Self::I8 { integers, scales }, _) => pairs.for_each(|(product, row)| {
                let terms = integers[row_range(row, width)].iter().zip(factors);
                let sum: f32 = terms.map(|(&integer, factor)| f32::from(integer) * factor).sum();
                *product = sum * scales[row.min(scales.len() - 1)];
            }),
            (Self::F32(elements), _) => pairs.for_each(|(product, row)| {
                let terms = elements[row_range(row, width)].iter().zip(factors);
                *product = terms.map(|(&bytes, factor)| f32::from_le_bytes(bytes) * factor).sum();
            }),
        }
    }
}

/// Holds the rows that [`Parameter::select_rows`] copies out of a sparse table.
#[derive(Default)]
pub(crate) struct RowBuffer {
    bytes: Vec<u8>,
    indices: Vec<u32>,
}

/// One named tensor of a network.
#[derive(Clone)]
pub struct Parameter {
    /// `{node}.{layer index}.{role}`, such as `branch0.1.weight`.
    pub name: String,
    /// Row-major.
    pub shape: Vec<usize>,
    /// How it is trained.
    pub kind: ParameterKind,
    /// Multiplies the optimizer's rate; 0 freezes the parameter. For [`ParameterKind::NgramWeights`] it is the
    /// rate itself.
    pub rate: f32,
    initializer: Initializer,
    pub(crate) values: AlignedBuffer,
    stored: Option<StoredTensor>,
    /// The buffer of `stored`, if that is a sparse table whose rows can be read one at a time.
    sparse_table: Option<Arc<SparseTable>>,
}

impl Parameter {
    /// A parameter that has no values yet.
    pub(crate) fn new(spec: &ParameterSpec) -> Self {
        let ParameterSpec { name, shape, kind, rate, initializer } = spec.clone();
        let values = AlignedBuffer::default();
        Self { name, shape, kind, rate, initializer, values, stored: None, sparse_table: None }
    }

    /// The number of elements.
    pub fn element_count(&self) -> usize {
        self.shape.iter().product()
    }

    /// The size of the last dimension.
    pub fn width(&self) -> usize {
        self.shape[self.shape.len() - 1]
    }

    /// Whether this is a table that is read a row at a time.
    pub fn is_table(&self) -> bool {
        self.kind.is_table()
    }

    pub(crate) fn is_trainable(&self) -> bool {
        self.rate > 0.0
    }

    /// The stored tensor, if the parameter is still read in place.
    pub fn stored(&self) -> Option<&StoredTensor> {
        self.stored.as_ref()
    }

    /// Takes the values from `stored`. On an error, nothing is changed.
    pub fn load(&mut self, stored: StoredTensor) -> Result<(), TensorSizeError> {
        let check_size = |unit, actual, expected| {
            if actual == expected {
                Ok(())
            } else {
                Err(TensorSizeError { name: self.name.clone(), unit, actual, expected })
            }
        };
        match &stored.encoding {
            Encoding::F32 => check_size("bytes", stored.range.len(), self.element_count().saturating_mul(4))?,
            Encoding::I8(scales) => {
                check_size("bytes", stored.range.len(), self.element_count())?;
                if scales.len() != 1 {
                    check_size("scales", scales.len(), self.element_count() / self.width())?;
                }
            }
        }
        self.stored = Some(stored);
        self.sparse_table = None;
        self.values = AlignedBuffer::default();
        if !self.is_table() {
            self.values_mut();
        }
        Ok(())
    }

    /// [`Parameter::load`] for a sparse table.
    pub fn load_sparse(&mut self, table: SparseTable, encoding: Encoding) -> Result<(), TensorSizeError> {
        let has_row_scales = matches!(&encoding, Encoding::I8(scales) if scales.len() > 1);
        let table = Arc::new(table);
        self.load(StoredTensor { range: 0..table.byte_count(), bytes: table.clone(), encoding })?;
        self.sparse_table = (self.is_table() && !has_row_scales).then_some(table);
        Ok(())
    }

    /// The elements, decoded if they are stored.
    pub fn values(&self) -> Cow<'_, [f32]> {
        if self.stored.is_none() {
            return self.values[..].into();
        }
        let mut values = vec![0.0; self.element_count()];
        self.decode_values(&mut values);
        values.into()
    }

    /// The elements, which from now on are held as floats. They are zero if there were none yet.
    pub fn values_mut(&mut self) -> &mut [f32] {
        if self.values.len() != self.element_count() {
            let mut values = AlignedBuffer::zeros(self.element_count());
            if self.stored.is_some() {
                self.decode_values(&mut values);
            }
            self.values = values;
            self.stored = None;
            self.sparse_table = None;
        }
        &mut self.values
    }

    fn decode_values(&self, values: &mut [f32]) {
        let view = self.view();
        values
            .chunks_exact_mut(self.width())
            .enumerate()
            .for_each(|(row, output)| view.read_row(row, output));
    }

    pub(crate) fn view(&self) -> TensorView<'_> {
        const { assert!(cfg!(target_endian = "little")) };
        let Some(stored) = &self.stored else { return TensorView::F32(bytemuck::cast_slice(&self.values)) };
        TensorView::new(&(*stored.bytes).as_ref()[stored.range.clone()], &stored.encoding)
    }

    /// [`Parameter::view`], unless that would expand a sparse table.
    pub(crate) fn try_view(&self) -> Option<TensorView<'_>> {
        self.sparse_table.as_ref().is_none_or(|table| table.is_expanded()).then(|| self.view())
    }

    /// Returns a view that holds the listed `rows` of a table, and their indices in it.
    pub(crate) fn select_rows<'a>(
        &'a self,
        rows: &'a [u32],
        buffer: &'a mut RowBuffer,
    ) -> (TensorView<'a>, &'a [u32]) {
        match (&self.sparse_table, &self.stored) {
            (Some(table), Some(stored)) if table.search_rows(rows, &mut buffer.bytes) => {
                buffer.indices.clear();
                buffer.indices.extend(0..rows.len() as u32);
                (TensorView::new(&buffer.bytes, &stored.encoding), &buffer.indices)
            }
            _ => (self.view(), rows),
        }
    }

    pub(crate) fn initialize(&mut self, rng: &mut fastrand::Rng) {
        const TASK_SIZE: usize = 1 << 19;
        let width = self.width();
        self.stored = None;
        self.sparse_table = None;
        self.values = AlignedBuffer::zeros(self.element_count());
        match self.initializer {
            Initializer::Zeros => {}
            Initializer::Uniform(limit) => {
                let generators: Vec<_> = self.values.chunks(TASK_SIZE).map(|_| rng.fork()).collect();
                self.values.par_chunks_mut(TASK_SIZE).zip(generators).for_each(|(values, mut rng)| {
                    values.fill_with(|| rng.i32(..) as f32 * (limit / i32::MAX as f32));
                });
            }
            Initializer::ForgetGateBias => self.values[width / 4..width / 2].fill(1.0),
        }
        if self.kind == ParameterKind::Embedding {
            // Row 0 is by convention the unknown token, which may not occur in training.
            self.values[..width].fill(0.0);
        }
    }
}

/// A row of a table that has a gradient.
#[derive(Clone, Copy)]
pub(crate) struct GradientRow {
    pub table_row: u32,
    /// The row of [`Gradient::values`].
    pub value_row: u32,
}

/// One thread's part of the gradient of one [`Parameter`]. It is empty for a frozen parameter.
#[derive(Default)]
pub(crate) struct Gradient {
    /// Only for a table. An embedding's rows are sorted, and no two threads have the same; n-gram rows repeat.
    pub rows: Vec<GradientRow>,
    pub values: AlignedBuffer,
}
