//! The extension module `reelsense._native`. The package in `python/` is the public API.

mod dataset;
mod error;
mod evaluation;
mod explanations;
mod model;
mod predictions;
mod summary;
mod texts;
mod threads;
mod train;

use std::ffi::OsString;
use std::io::Write;

use pyo3::prelude::*;

/// Runs the `reelsense` command and returns its exit status.
#[pyfunction]
fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| {
        let status = reelsense_cli::run(arguments);
        // Only a Rust `main` flushes on exit. The command has ended, so a failure cannot be reported.
        std::io::stdout().flush().ok();
        status
    })
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<model::NativeModel>()?;
    module.add_function(wrap_pyfunction!(run_command, module)?)?;
    module.add_function(wrap_pyfunction!(train::get_preset, module)?)?;
    module.add_function(wrap_pyfunction!(train::train_classifier, module)?)?;
    module.add_function(wrap_pyfunction!(train::train_heads, module)?)
}
