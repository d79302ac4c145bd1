//! A tar archive of text files, such as IMDb's, and a zip archive that holds a table.

use std::io::{self, Cursor, Read};
use std::path::Path;

use zip::ZipArchive;

use super::input::Input;
use super::rows::Rows;
use super::signature::{self, Signature};
use super::text_files::{self, Entry};
use crate::error::{Cause, DataError, Result, Setting, listed};
use crate::settings::{Part, ReadSettings};
use crate::{limits, values};

/// The memory that an entry takes besides its path and content.
const ENTRY_OVERHEAD_BYTES: usize = 128;

pub(super) fn open_tar(input: Input, settings: &ReadSettings) -> Result<Rows> {
    let name = input.name.clone();
    let entries = read_tar_entries(input, settings.part).map_err(|cause| DataError::read(&name, cause))?;
    text_files::open_entries(Path::new(&name), entries, settings)
}

/// Reads the text files of `part` into memory, because an archive stores them in arbitrary order.
fn read_tar_entries(input: Input, part: Part) -> io::Result<Vec<Entry>> {
    let mut archive = tar::Archive::new(input.into_stream());
    let mut entries = Vec::new();
    let mut total_bytes = 0_u64;
    for file in archive.entries()? {
        let mut file = file?;
        let path = String::from_utf8_lossy(&file.path_bytes()).trim_start_matches("./").to_owned();
        let is_text_file = file.header().entry_type().is_file() && text_files::is_text_file(&path);
        if !is_text_file || !text_files::is_in_part(&path, part) {
            continue;
        }
        total_bytes = total_bytes
            .saturating_add(file.size())
            .saturating_add((path.len() + ENTRY_OVERHEAD_BYTES) as u64);
        if total_bytes > limits::UNPACKED_BYTES as u64 {
            let message = limits::describe_excess("the archive's text", limits::UNPACKED_BYTES);
            return Err(io::Error::other(message + "; unpack it and give the directory"));
        }
        let mut content = Vec::with_capacity(file.size() as usize);
        file.read_to_end(&mut content)?;
        entries.push(Entry { path, content: Some(content) });
    }
    // The compression's checksum follows the last entry.
    io::copy(&mut archive.into_inner(), &mut io::sink())?;
    Ok(entries)
}

/// A file extracted from a zip archive.
pub(super) struct Member {
    pub path: String,
    pub bytes: Vec<u8>,
    /// The `sheet` setting named this member, and so does not name a sheet inside it.
    pub is_selected_by_sheet: bool,
}

/// Extracts the table in a zip archive. Returns `None` if `bytes` are a workbook.
pub(super) fn extract_table(bytes: &[u8], settings: &ReadSettings) -> Result<Option<Member>, Cause> {
    if Signature::detect(bytes) != Signature::Zip {
        return Ok(None);
    }
    let mut archive = open_zip(bytes)?;
    if is_workbook(&archive) {
        return Ok(None);
    }
    if archive.index_for_name("[Content_Types].xml").is_some() {
        return Err(signature::describe_unsupported("an Office document"));
    }
    let is_hidden = |path: &str| path.split('/').any(|name| name.starts_with(['.', '_']));
    let paths: Vec<String> = (0..archive.len())
        .filter_map(|index| Some(archive.by_index_raw(index).ok()?.name().ok()?.into_owned()))
        .filter(|path| !path.ends_with('/') && !is_hidden(path))
        .collect();
    let selected = settings.sheet.as_ref().and_then(|sheet| {
        let matches = |path: &&String| values::matches_name(path.rsplit('/').next().unwrap_or(path), sheet);
        paths.iter().find(|path| *path == sheet).or_else(|| paths.iter().find(matches))
    });
    let tables: Vec<_> =
        paths.iter().filter(|path| signature::is_table_extension(&signature::get_extension(path))).collect();
    let path = match (selected, &tables[..], &paths[..]) {
        (Some(path), ..) | (None, &[path], _) | (None, [], [path]) => path,
        (None, _, []) => return Err("the zip archive has no files".into()),
        (None, ..) => {
            let message = format!("the zip archive has several files ({}): unpack it", listed(&paths));
            return Err(Cause::new(message + " or name one").with_setting(Setting::Sheet));
        }
    };
    // The zip library reads no more of a member than its declared size.
    let mut file = archive.by_name(path).map_err(describe_corruption)?;
    if file.size() > limits::UNPACKED_BYTES as u64 {
        let message = limits::describe_excess("the zip archive's table", limits::UNPACKED_BYTES);
        return Err((message + "; unpack it").into());
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map_err(describe_corruption)?;
    // Nested archives and compression would multiply the size limit, or recurse without end.
    match Signature::detect(&bytes) {
        Signature::Zip if is_workbook(&open_zip(&bytes)?) => {}
        Signature::Zip | Signature::Gzip | Signature::Zstd => {
            return Err("the zip archive holds another archive: unpack it".into());
        }
        _ => {}
    }
    Ok(Some(Member { path: path.clone(), bytes, is_selected_by_sheet: selected.is_some() }))
}

fn open_zip(bytes: &[u8]) -> Result<ZipArchive<Cursor<&[u8]>>, Cause> {
    ZipArchive::new(Cursor::new(bytes)).map_err(describe_corruption)
}

fn is_workbook(archive: &ZipArchive<Cursor<&[u8]>>) -> bool {
    let paths = ["xl/workbook.xml", "xl/workbook.bin", "xl\\workbook.xml", "content.xml"];
    paths.iter().any(|path| archive.index_for_name(path).is_some())
}

fn describe_corruption(cause: impl std::fmt::Display) -> Cause {
    format!("the zip archive or workbook is truncated, corrupt or encrypted ({cause})").into()
}
