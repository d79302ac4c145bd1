//! Borrows texts from Python objects or Arrow arrays. A missing value reads as an empty text.

use std::borrow::Cow;

use arrow_array::cast::AsArray;
use arrow_array::ffi_stream::RecordBatchStreamReader;
use arrow_array::{Array, ArrayRef, RecordBatchReader};
use arrow_pyarrow::FromPyArrow;
use arrow_schema::DataType;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};

/// Holds a reference to each text, because other threads may mutate the container while the GIL is released.
pub enum Texts<'py> {
    Objects(Vec<Bound<'py, PyAny>>),
    Arrow(Vec<ArrayRef>),
}

impl<'py> Texts<'py> {
    /// Takes a list, or an Arrow table of one column.
    pub fn new(source: &Bound<'py, PyAny>) -> PyResult<Self> {
        if let Ok(list) = source.cast::<PyList>() {
            return Ok(Self::Objects(list.iter().collect()));
        }
        let table = RecordBatchStreamReader::from_pyarrow_bound(source)?;
        let column_count = table.schema().fields().len();
        if column_count != 1 {
            return Err(PyValueError::new_err(format!(
                "expected one column of texts, not {column_count} columns"
            )));
        }
        let chunks = table.map(|batch| batch.map(|batch| batch.column(0).clone()));
        let chunks = chunks.collect::<Result<_, _>>();
        chunks.map(Self::Arrow).map_err(|error| PyValueError::new_err(error.to_string()))
    }

    /// One text for each row.
    pub fn list_rows(&self) -> PyResult<Vec<Cow<'_, str>>> {
        match self {
            Self::Objects(objects) => {
                objects.iter().enumerate().map(|(row, object)| read_object(object, row)).collect()
            }
            Self::Arrow(chunks) => {
                let mut rows = Vec::with_capacity(chunks.iter().map(Array::len).sum());
                for chunk in chunks {
                    rows.extend(read_arrow_array(chunk)?.into_iter().map(Cow::Borrowed));
                }
                Ok(rows)
            }
        }
    }
}

/// A string as UTF-8. A lone surrogate becomes one `?`, which preserves character offsets.
pub fn read_string<'a>(string: &'a Bound<'_, PyString>) -> PyResult<Cow<'a, str>> {
    string.to_cow().or_else(|_| {
        let replaced = string.call_method1("encode", ("utf-8", "replace"))?.call_method0("decode")?;
        replaced.extract().map(Cow::Owned)
    })
}

fn read_object<'a>(object: &'a Bound<'_, PyAny>, row: usize) -> PyResult<Cow<'a, str>> {
    if let Ok(string) = object.cast::<PyString>() {
        return read_string(string);
    }
    let type_name = object.get_type().name()?;
    if object.is_none() || type_name == "NAType" || object.extract().is_ok_and(f64::is_nan) {
        return Ok(Cow::Borrowed(""));
    }
    Err(PyTypeError::new_err(format!("the text at position {row} has type {type_name}, not str")))
}

fn read_arrow_array(array: &dyn Array) -> PyResult<Vec<&str>> {
    Ok(match array.data_type() {
        _ if array.logical_null_count() == array.len() => vec![""; array.len()],
        DataType::Utf8 => array.as_string::<i32>().iter().map(Option::unwrap_or_default).collect(),
        DataType::LargeUtf8 => array.as_string::<i64>().iter().map(Option::unwrap_or_default).collect(),
        DataType::Utf8View => array.as_string_view().iter().map(Option::unwrap_or_default).collect(),
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            let values = read_arrow_array(dictionary.values())?;
            let keys = dictionary.normalized_keys().into_iter().enumerate();
            keys.map(|(row, key)| if array.is_null(row) { "" } else { values[key] }).collect()
        }
        other => return Err(PyTypeError::new_err(format!("the column has type {other}, not text"))),
    })
}
