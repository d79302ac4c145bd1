//! One text a file, with a directory for each class, on disk or in an archive. IMDb has this layout.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs::Encoding;

use super::input::{describe_invalid_utf8, find_encoding};
use super::rows::{RowDecoder, Rows};
use crate::batch::{Batch, Column, Kind};
use crate::error::{DataError, Result, listed};
use crate::limits;
use crate::settings::{Part, ReadSettings};

/// Deep enough for `download/aclImdb/train/pos/0_9.txt`. It also ends any loop of symbolic links.
const MAX_DEPTH: usize = 5;
const SPLIT_NAMES: [&str; 2] = ["train", "test"];
const UNLABELLED_DIRECTORY: &str = "unsup";
/// Holds most texts, so that one read is enough.
const READ_BUFFER_BYTES: usize = 16 << 10;

/// A text file.
pub(super) struct Entry {
    /// The `/`-separated path below the root.
    pub path: String,
    /// Set for a file in an archive. A file on disk is read when its row is decoded.
    pub content: Option<Vec<u8>>,
}

struct FileDecoder {
    root: PathBuf,
    entries: std::vec::IntoIter<Entry>,
    encoding: &'static Encoding,
    has_classes: bool,
    /// For IMDb, each review's title id, by the path of its directory's URL list.
    title_ids: Option<HashMap<String, Vec<String>>>,
    row_number: u64,
}

pub(super) fn open(root: &Path, settings: &ReadSettings) -> Result<Rows> {
    let mut entries = Vec::new();
    list_entries(root, "", settings.part, &mut entries)
        .map_err(|cause| DataError::read(&root.display().to_string(), cause))?;
    open_entries(root, entries, settings)
}

fn list_entries(root: &Path, directory: &str, part: Part, entries: &mut Vec<Entry>) -> io::Result<()> {
    for entry in fs::read_dir(root.join(directory))? {
        let entry = entry?;
        let path = format!("{directory}{}", entry.file_name().to_string_lossy());
        let file_type = entry.file_type()?;
        if file_type.is_dir() || (file_type.is_symlink() && entry.path().is_dir()) {
            let subdirectory = path + "/";
            if subdirectory.matches('/').count() < MAX_DEPTH && is_in_part(&subdirectory, part) {
                list_entries(root, &subdirectory, part, entries)?;
            }
        } else if is_text_file(&path) {
            entries.push(Entry { path, content: None });
        }
    }
    Ok(())
}

/// Whether a file holds a text: it is not hidden, not a marker such as `_SUCCESS`, and not of another type.
pub(super) fn is_text_file(path: &str) -> bool {
    let name = SplitPath::new(path).file_name;
    match name.rsplit_once('.') {
        _ if name.starts_with('.') => false,
        Some((_, extension)) => {
            ["txt", "text", "md"].contains(&&*extension.to_lowercase()) || extension.parse::<u64>().is_ok()
        }
        None => !name.starts_with('_'),
    }
}

/// Whether `path` can belong to `part`.
pub(super) fn is_in_part(path: &str, part: Part) -> bool {
    let directories = || path.split('/').rev().skip(1);
    let split = directories().skip(1).find(|directory| SPLIT_NAMES.contains(directory));
    let is_unlabelled = SplitPath::new(path).class_name() == UNLABELLED_DIRECTORY;
    let is_selected = match part {
        Part::TrainAndUnsup => split != Some("test"),
        Part::Unsup => split.is_none() || is_unlabelled,
        Part::Train => split != Some("test") && !is_unlabelled,
        Part::Test => split != Some("train") && !is_unlabelled,
    };
    is_selected && !directories().any(|directory| directory.starts_with('.') || directory == "__MACOSX")
}

/// A path, split at its last `/`.
struct SplitPath<'a> {
    directory: &'a str,
    file_name: &'a str,
}

impl<'a> SplitPath<'a> {
    fn new(path: &'a str) -> Self {
        let (directory, file_name) = path.rsplit_once('/').unwrap_or(("", path));
        Self { directory, file_name }
    }

    fn class_name(&self) -> &'a str {
        SplitPath::new(self.directory).file_name
    }

    /// The id and rating in an IMDb file name such as `12_9.txt`.
    fn parse_imdb_name(&self) -> Option<(usize, u8)> {
        let (id, rating) = self.file_name.strip_suffix(".txt")?.split_once('_')?;
        let is_imdb = ["pos", "neg", UNLABELLED_DIRECTORY].contains(&self.class_name());
        Some((id.parse().ok()?, rating.parse().ok()?)).filter(|_| is_imdb)
    }

    /// The path of the file that lists the URL of each review in this IMDb directory.
    fn url_list_path(&self) -> String {
        let parent = &self.directory[..self.directory.len() - self.class_name().len()];
        format!("{parent}urls_{}.txt", self.class_name())
    }
}

pub(super) fn open_entries(root: &Path, entries: Vec<Entry>, settings: &ReadSettings) -> Result<Rows> {
    let name = root.display().to_string();
    // All texts are at the greatest depth. Shallower files, such as a README, are metadata.
    let get_depth = |entry: &Entry| entry.path.matches('/').count();
    let max_depth = entries.iter().map(get_depth).max().unwrap_or(0);
    let (mut texts, shallower): (Vec<_>, Vec<_>) =
        entries.into_iter().partition(|entry| get_depth(entry) == max_depth);
    if texts.is_empty() {
        let message = "there are no .txt files and no part files here; to read a table, name its file";
        return Err(DataError::file(&name, message));
    }
    let is_unlabelled = |entry: &Entry| SplitPath::new(&entry.path).class_name() == UNLABELLED_DIRECTORY;
    if settings.part == Part::Unsup && texts.iter().any(is_unlabelled) {
        texts.retain(is_unlabelled);
    }
    texts.sort_by_cached_key(|entry| {
        let path = SplitPath::new(&entry.path);
        (path.directory.to_owned(), path.parse_imdb_name(), path.file_name.to_owned())
    });
    check_depths(&texts, &shallower).map_err(|message| DataError::file(&name, message))?;
    let is_imdb = texts.iter().all(|entry| SplitPath::new(&entry.path).parse_imdb_name().is_some());
    let mut decoder = FileDecoder {
        root: root.to_owned(),
        entries: texts.into_iter(),
        encoding: find_encoding(&name, settings.encoding.as_deref())?,
        has_classes: max_depth > 0,
        title_ids: None,
        row_number: 0,
    };
    let text = |name| Column::new(name, Kind::Text);
    let columns = if is_imdb {
        let lists =
            shallower.iter().filter(|entry| SplitPath::new(&entry.path).file_name.starts_with("urls_"));
        let title_ids =
            lists.map(|entry| Ok((entry.path.clone(), parse_title_ids(&decoder.read_text(entry)?))));
        decoder.title_ids = Some(title_ids.collect::<Result<_>>()?);
        let integer = |name| Column::new(name, Kind::Integer);
        vec![integer("id"), text("movie"), integer("rating"), text("label"), text("text")]
    } else if decoder.has_classes {
        vec![text("file"), text("label"), text("text")]
    } else {
        vec![text("file"), text("text")]
    };
    Ok(Rows::new(columns, decoder))
}

/// Refuses a layout in which skipping the shallower files would lose texts.
fn check_depths(texts: &[Entry], shallower: &[Entry]) -> Result<(), String> {
    let get_directory = |entry: &Entry| SplitPath::new(&entry.path).directory.to_owned();
    let has_classes = texts.first().map(get_directory) != texts.last().map(get_directory);
    let is_metadata = |entry: &Entry| {
        let name = SplitPath::new(&entry.path).file_name.to_lowercase();
        (has_classes && !entry.path.contains('/'))
            || ["urls_", "readme", "licen", "imdb"].iter().any(|prefix| name.starts_with(prefix))
    };
    match shallower.iter().find(|entry| !is_metadata(entry)) {
        Some(entry) => Err(format!(
            "texts are at different depths ({}): put them in one directory, or in one for each class",
            listed([&entry.path, &texts[0].path])
        )),
        None => Ok(()),
    }
}

/// The title id in each line, such as `http://www.imdb.com/title/tt0453418/usercomments`.
fn parse_title_ids(urls: &str) -> Vec<String> {
    let parse_id = |url: &str| url.split('/').find(|part| part.starts_with("tt")).unwrap_or("").to_owned();
    urls.lines().map(parse_id).collect()
}

impl FileDecoder {
    fn read_text(&self, entry: &Entry) -> Result<String> {
        let path = self.root.join(&entry.path);
        let name = || path.display().to_string();
        let mut buffer = Vec::with_capacity(READ_BUFFER_BYTES);
        if entry.content.is_none() {
            File::open(&path)
                .and_then(|file| file.take(limits::TEXT_BYTES as u64 + 1).read_to_end(&mut buffer))
                .map_err(|cause| DataError::read(&name(), cause))?;
        }
        let bytes = entry.content.as_ref().unwrap_or(&buffer);
        if bytes.len() > limits::TEXT_BYTES {
            return Err(DataError::file(&name(), limits::describe_excess("the text", limits::TEXT_BYTES)));
        }
        match self.encoding.decode(bytes) {
            (text, _, false) => Ok(text.trim_end_matches(['\r', '\n']).to_owned()),
            _ => Err(DataError::file(&name(), describe_invalid_utf8())),
        }
    }
}

impl RowDecoder for FileDecoder {
    fn fill(&mut self, batch: &mut Batch) -> Result<()> {
        while !batch.is_full()
            && let Some(entry) = self.entries.next()
        {
            let path = SplitPath::new(&entry.path);
            let mut label = Some(path.class_name()).filter(|&name| name != UNLABELLED_DIRECTORY);
            if let Some((title_ids, (id, rating))) = self.title_ids.as_ref().zip(path.parse_imdb_name()) {
                let title_id = title_ids.get(&path.url_list_path()).and_then(|ids| ids.get(id));
                batch.push(&id.to_string(), Kind::Integer);
                batch.push_or_null(title_id.map(String::as_str), Kind::Text);
                batch.push_or_null(label.map(|_| rating.to_string()).as_deref(), Kind::Integer);
                label = label.map(|name| if name == "pos" { "positive" } else { "negative" });
            } else {
                batch.push(&entry.path, Kind::Text);
            }
            if self.has_classes {
                batch.push_or_null(label, Kind::Text);
            }
            batch.push(&self.read_text(&entry)?, Kind::Text);
            self.row_number += 1;
            batch.end_row(self.row_number);
        }
        Ok(())
    }
}
