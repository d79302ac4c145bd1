//! Arrow arrays as cells.

use std::fmt::Write;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, LargeBinaryArray, LargeStringArray};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_cast::{CastOptions, cast, cast_with_options};
use arrow_json::writer::{EncoderOptions, make_encoder};
use arrow_schema::{ArrowError, DataType, FieldRef};

use crate::batch::{Batch, Kind};

/// One column of a record batch, converted for [`ColumnCells::push_cell`].
pub(super) enum ColumnCells {
    Text { texts: LargeStringArray, kind: Kind, is_decimal: bool },
    Bytes(LargeBinaryArray),
}

pub(super) fn classify_type(data_type: &DataType) -> Kind {
    match data_type {
        DataType::Null => Kind::Null,
        DataType::Boolean => Kind::Bool,
        DataType::Date32 => Kind::Date,
        DataType::Timestamp(_, None) | DataType::Date64 => Kind::DateTime,
        DataType::Time32(_) | DataType::Time64(_) => Kind::Time,
        _ if data_type.is_integer() => Kind::LongInteger,
        _ if data_type.is_numeric() => Kind::Float,
        _ if data_type.is_nested() => Kind::Json,
        _ => Kind::Text,
    }
}

impl ColumnCells {
    pub fn new(field: &FieldRef, array: &ArrayRef) -> Result<Self, ArrowError> {
        let data_type = array.data_type();
        if matches!(data_type, DataType::Binary | DataType::LargeBinary | DataType::BinaryView) {
            return Ok(Self::Bytes(cast(array, &DataType::LargeBinary)?.as_binary().clone()));
        }
        let mut kind = classify_type(data_type);
        let texts = match kind {
            Kind::Json => encode_json(field, array),
            _ => cast_with_options(
                array,
                &DataType::LargeUtf8,
                &CastOptions { safe: false, ..Default::default() },
            )
            .map(|texts| texts.as_string().clone()),
        };
        // Fixed-size bytes have no cast to text, and a map with other keys than strings has no JSON form.
        let texts = texts.or_else(|_| {
            kind = Kind::Text;
            format_values(array)
        })?;
        Ok(Self::Text { texts, kind, is_decimal: !data_type.is_floating() })
    }

    pub fn push_cell(&self, row: usize, batch: &mut Batch) {
        match self {
            Self::Text { texts, .. } if texts.is_null(row) => batch.push("", Kind::Null),
            Self::Text { texts, kind, is_decimal } => {
                let text = texts.value(row);
                let kind = match kind {
                    // JSON has no NaN or infinity, and a spreadsheet would round a long decimal.
                    Kind::Float if !text.parse().is_ok_and(f64::is_finite) => Kind::Text,
                    Kind::Float if *is_decimal && text.len() > 16 => Kind::Json,
                    Kind::LongInteger => Kind::of_number(text),
                    _ => *kind,
                };
                batch.push(text, kind);
            }
            Self::Bytes(values) if values.is_null(row) => batch.push("", Kind::Null),
            Self::Bytes(values) => match str::from_utf8(values.value(row)) {
                Ok(text) => batch.push(text, Kind::Text),
                Err(_) => batch.push(&encode_hex(values.value(row)), Kind::Binary),
            },
        }
    }
}

fn encode_json(field: &FieldRef, array: &ArrayRef) -> Result<LargeStringArray, ArrowError> {
    let options = EncoderOptions::default().with_explicit_nulls(true);
    let mut encoder = make_encoder(field, array, &options)?;
    let encode_row = |row| {
        array.is_valid(row).then(|| {
            let mut json = Vec::new();
            encoder.encode(row, &mut json);
            String::from_utf8_lossy(&json).into_owned()
        })
    };
    Ok((0..array.len()).map(encode_row).collect())
}

fn format_values(array: &ArrayRef) -> Result<LargeStringArray, ArrowError> {
    let formatter = ArrayFormatter::try_new(array, &FormatOptions::default())?;
    Ok((0..array.len()).map(|row| array.is_valid(row).then(|| formatter.value(row).to_string())).collect())
}

fn encode_hex(bytes: &[u8]) -> String {
    let mut hex = String::with_capacity(2 * bytes.len());
    bytes.iter().for_each(|byte| write!(hex, "{byte:02x}").expect("writing to a string cannot fail"));
    hex
}
