//! A table stored as a directory of part files, as Spark, Hive, Dask and Arrow write it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::file::{self, Origin};
use super::rows::{Properties, RowDecoder, Rows};
use super::signature::{get_extension, is_table_extension};
use crate::batch::{Batch, Column, Kind};
use crate::error::{DataError, Result, listed};
use crate::settings::ReadSettings;

/// Also ends any loop of symbolic links.
const MAX_PARTITION_DEPTH: usize = 12;
const NULL_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

#[derive(Clone)]
struct PartFile {
    path: PathBuf,
    /// The key and value of each `key=value` directory above the file.
    partitions: Vec<(String, String)>,
}

struct PartDecoder {
    remaining: std::vec::IntoIter<PartFile>,
    current: Option<(PartFile, Rows)>,
    settings: ReadSettings,
    /// Rows are numbered consecutively across the parts.
    row_offset: u64,
    last_row_number: u64,
}

/// Opens the part files under `root`. Returns `None` if the directory does not have that layout.
pub(super) fn open(root: &Path, settings: &ReadSettings) -> Result<Option<Rows>> {
    let name = root.display().to_string();
    let mut parts = Vec::new();
    list_files(root, &[], &mut parts).map_err(|cause| DataError::read(&name, cause))?;
    let is_dataset = root.join("_SUCCESS").exists() || is_table_extension(&get_extension(&name));
    parts.retain(|part| is_part_file(part, is_dataset));
    if parts.is_empty() {
        return Ok(None);
    }
    if root.join("_delta_log").exists() {
        let message = "this is a Delta table, whose files include deleted rows: export it as Parquet";
        return Err(DataError::file(&name, message));
    }
    // A job writes an empty file for a task that has no rows.
    parts.retain(|part| fs::metadata(&part.path).map_or(true, |metadata| metadata.len() > 0));
    parts.sort_by_cached_key(|part| {
        (part.path.parent().map(Path::to_owned), part.path.as_os_str().len(), part.path.clone())
    });

    let mut settings = settings.clone();
    let mut columns = Vec::new();
    let mut properties: Option<Properties> = None;
    for part in &parts {
        let rows = file::open(Origin::File(part.path.clone()), &settings)?;
        merge_columns(&mut columns, &rows.columns)
            .map_err(|message| DataError::file(&part.path.display().to_string(), message))?;
        // Every part has a header or none has, so the first decides for parts with too few rows to tell.
        if rows.columns.iter().any(|column| column.kind == Kind::Untyped) {
            settings.header = Some(!rows.properties.is_headerless);
        }
        #[cfg(feature = "parquet")]
        if let Some(first) = &mut properties {
            let get_schema = |metadata: &std::sync::Arc<parquet::file::metadata::ParquetMetaData>| {
                metadata.file_metadata().schema_descr_ptr()
            };
            let schema = rows.properties.parquet_metadata.as_ref().map(get_schema);
            first.parquet_metadata.take_if(|metadata| Some(get_schema(metadata)) != schema);
        }
        properties.get_or_insert(rows.properties);
    }
    for (key, _) in parts.iter().flat_map(|part| &part.partitions) {
        if columns.iter().all(|column| column.name != *key) {
            columns.push(Column::new(key, Kind::Untyped));
        }
    }
    let decoder = PartDecoder {
        remaining: parts.into_iter(),
        current: None,
        settings,
        row_offset: 0,
        last_row_number: 0,
    };
    let mut rows = Rows::new(columns, decoder);
    rows.properties = properties.unwrap_or_default();
    Ok(Some(rows))
}

/// Lists the files in `directory` and in its `key=value` subdirectories, except hidden ones and markers.
fn list_files(
    directory: &Path,
    partitions: &[(String, String)],
    parts: &mut Vec<PartFile>,
) -> io::Result<()> {
    for entry in fs::read_dir(directory)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let decode = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
        match name.split_once('=') {
            _ if name.starts_with('.') => {}
            Some((key, value)) if partitions.len() < MAX_PARTITION_DEPTH && path.is_dir() => {
                list_files(&path, &[partitions, &[(decode(key), decode(value))]].concat(), parts)?;
            }
            _ if name.starts_with('_') || path.is_dir() => {}
            _ => parts.push(PartFile { path, partitions: partitions.to_vec() }),
        }
    }
    Ok(())
}

/// `is_dataset` is set if the directory's name or its `_SUCCESS` marker shows that it is one table.
fn is_part_file(part: &PartFile, is_dataset: bool) -> bool {
    let name = part.path.file_name().unwrap_or_default().to_string_lossy();
    let is_table = is_table_extension(&get_extension(&name));
    let count_digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    let number = name.strip_prefix("part").map(|rest| rest.trim_start_matches(['-', '.', '_', 'r', 'm']));
    let digit_count = number.map_or(0, count_digits);
    // Hive names its files `000000_0`.
    let is_hive_file = name.starts_with("000") && count_digits(&name) == 6 && name[6..].starts_with('_');
    digit_count >= 5
        || (is_hive_file && !name.ends_with(".txt"))
        || (is_table && (digit_count > 0 || is_dataset || !part.partitions.is_empty()))
}

/// Adds a part's columns to `columns`. Typed formats may omit columns; delimited text may not.
fn merge_columns(columns: &mut Vec<Column>, part_columns: &[Column]) -> Result<(), String> {
    if columns.is_empty() || columns == part_columns {
        *columns = part_columns.to_vec();
        return Ok(());
    }
    if columns.iter().chain(part_columns).any(|column| column.kind == Kind::Untyped) {
        let list_names = |columns: &[Column]| listed(columns.iter().map(|column| &column.name));
        let expected = list_names(columns);
        return Err(format!(
            "its columns are {}, but earlier parts have {expected}",
            list_names(part_columns)
        ));
    }
    for added in part_columns {
        match columns.iter_mut().find(|column| column.name == added.name) {
            Some(column) => column.kind = column.kind.merge(added.kind),
            None => columns.push(added.clone()),
        }
    }
    Ok(())
}

impl RowDecoder for PartDecoder {
    fn fill(&mut self, batch: &mut Batch) -> Result<()> {
        loop {
            if let Some((part, rows)) = &mut self.current {
                let part_batch = rows.next_batch()?;
                if !part_batch.is_empty() {
                    *batch = align_columns(&part_batch, part, batch);
                    batch.offset_row_numbers(self.row_offset);
                    self.last_row_number = batch.rows()[batch.len() - 1];
                    return Ok(());
                }
            }
            let Some(part) = self.remaining.next() else { return Ok(()) };
            let rows = file::open(Origin::File(part.path.clone()), &self.settings)?;
            self.current = Some((part, rows));
            self.row_offset = self.last_row_number;
        }
    }
}

/// Returns the rows of `part_batch` with the columns of `template`, which include the partition keys.
fn align_columns(part_batch: &Batch, part: &PartFile, template: &Batch) -> Batch {
    let find_index = |(index, column): (usize, &Column)| {
        let has_name = |other: &Column| other.name == column.name;
        // Repeated names are matched by position.
        match part_batch.columns.get(index).is_some_and(has_name) {
            true => Some(index),
            false => part_batch.columns.iter().position(has_name),
        }
    };
    let indices: Vec<Option<usize>> = template.columns.iter().enumerate().map(find_index).collect();
    part_batch.map_rows(template.columns.clone(), |row, output| {
        for (index, column) in indices.iter().zip(template.columns()) {
            if let Some(index) = *index {
                let cell = part_batch.cell(row, index);
                output.push(cell.text, cell.kind);
            } else {
                let value = part.partitions.iter().find(|(key, _)| *key == column.name);
                let value = value.map(|(_, value)| value.as_str()).filter(|&value| value != NULL_PARTITION);
                output.push_or_null(value, Kind::Untyped);
            }
        }
    })
}
