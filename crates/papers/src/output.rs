//! Atomic reads and writes in the output directory.

use std::fs;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{ReproduceError, Result};

const SETUP_FILE_NAME: &str = "setup.json";

/// Creates `directory` and records `setup` in it. Fails if it holds results for a different setup.
pub(crate) fn initialize_directory(directory: &Path, setup: &Value) -> Result<()> {
    fs::create_dir_all(directory).map_err(ReproduceError::io(directory))?;
    let path = directory.join(SETUP_FILE_NAME);
    let has_results = fs::read_dir(directory).map_err(ReproduceError::io(directory))?.count() > 1;
    if let Some(saved_setup) = read_json::<Value>(&path)?.filter(|_| has_results) {
        let mut settings = setup.as_object().into_iter().flatten();
        if let Some((key, _)) = settings.find(|&(key, value)| saved_setup.get(key) != Some(value)) {
            return Err(ReproduceError::SettingMismatch {
                directory: directory.into(),
                setting: key.clone(),
            });
        }
    }
    write_json(&path, setup)
}

pub(crate) fn write(path: &Path, content: &str) -> Result<()> {
    reelsense::atomic::write(path, |file| writeln!(file, "{}", content.trim_end()))
        .map_err(ReproduceError::io(path))
}

pub(crate) fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write(path, &serde_json::to_string_pretty(value).map_err(|cause| ReproduceError::io(path)(cause.into()))?)
}

/// `None` if there is no such file.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let read = || Ok(serde_json::from_slice(&fs::read(path)?)?);
    path.exists().then(read).transpose().map_err(ReproduceError::io(path))
}
