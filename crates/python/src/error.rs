//! Converts the library's errors into Python exceptions.

use std::io;
use std::num::NonZeroUsize;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use reelsense::Error;
use reelsense::data::DataError;
use reelsense::vectors::VectorsError;

/// The matching subclass of `OSError` for an I/O error, and otherwise a `ValueError`.
pub fn convert_error(error: impl Into<Error>) -> PyErr {
    let error = error.into();
    let message = match &error {
        Error::Io { cause, .. } | Error::Vectors(VectorsError::Read { cause, .. }) => {
            return io::Error::new(cause.kind(), error.to_string()).into();
        }
        // The library numbers rows from 1. Its remedies are settings for files, which Python does not have.
        Error::Data(DataError::Row { row, cause, .. }) => format!("position {}: {}", row - 1, cause.message),
        Error::Data(DataError::File { cause, .. }) => cause.message.clone(),
        _ => error.to_string(),
    };
    PyValueError::new_err(message)
}

/// Returns an error unless the optional argument `name` is 1 or more.
pub fn check_positive(name: &str, count: Option<i64>) -> PyResult<Option<NonZeroUsize>> {
    let convert = |count| {
        let positive = usize::try_from(count).ok().and_then(NonZeroUsize::new);
        positive.ok_or_else(|| PyValueError::new_err(format!("{name} must be 1 or more, not {count}")))
    };
    count.map(convert).transpose()
}
