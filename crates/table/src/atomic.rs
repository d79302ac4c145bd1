//! Atomic file replacement.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

/// The number of symbolic links that Linux follows before it reports a loop.
const MAX_LINK_COUNT: usize = 40;

/// Writes a file through `fill`. If anything fails, or the process dies, an existing file is left intact.
///
/// Symbolic links are followed and permissions are preserved. A device or a pipe is written directly.
pub fn write(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut file = AtomicFile::create(path)?;
    fill(file.writer())?;
    file.commit()
}

/// Returns the error that [`write`] would give on opening `path`, and changes nothing.
pub fn check_writable(path: &Path) -> io::Result<()> {
    // Opening a pipe would block until it has a reader, and closing it would end that reader's input.
    if is_stream(&follow_links(path)?) { Ok(()) } else { AtomicFile::create(path).map(drop) }
}

/// Whether two paths lead to the same regular file, through hard or symbolic links.
pub fn same_file(first: &Path, second: &Path) -> bool {
    // The comparison opens both paths, which would block on a pipe.
    first.is_file() && second.is_file() && same_file::is_same_file(first, second).unwrap_or(false)
}

/// A file being written. Dropped without [`AtomicFile::commit`], it leaves no temporary file.
pub(crate) enum AtomicFile {
    Regular(BufWriter<AtomicWriteFile>),
    /// A device or a pipe, which cannot be replaced.
    Stream(BufWriter<File>),
}

impl AtomicFile {
    pub fn create(path: &Path) -> io::Result<Self> {
        let target = follow_links(path)?;
        if is_stream(&target) {
            return Ok(Self::Stream(BufWriter::new(File::options().append(true).open(path)?)));
        }
        // A rename ignores the permissions of the file that it replaces.
        if let Ok(metadata) = fs::metadata(&target) {
            if metadata.permissions().readonly() {
                return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
            }
            File::options().append(true).open(&target)?;
        }
        Ok(Self::Regular(BufWriter::new(AtomicWriteFile::open(target)?)))
    }

    pub fn writer(&mut self) -> &mut (dyn Write + Send) {
        match self {
            Self::Regular(file) => file,
            Self::Stream(file) => file,
        }
    }

    pub fn commit(self) -> io::Result<()> {
        match self {
            Self::Regular(file) => file.into_inner().map_err(io::IntoInnerError::into_error)?.commit(),
            Self::Stream(mut file) => file.flush(),
        }
    }
}

fn is_stream(path: &Path) -> bool {
    is_descriptor(path) || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// Whether `path` names an open file descriptor, as the target of `/dev/stdout` does.
fn is_descriptor(path: &Path) -> bool {
    path.starts_with("/dev/fd") || path.starts_with("/proc/self/fd")
}

/// Unlike `canonicalize`, this also follows a link to a file that does not exist yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINK_COUNT {
        match fs::read_link(&path) {
            Ok(target) if !is_descriptor(&path) => path = path.parent().unwrap_or(&path).join(target),
            _ => return Ok(path),
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}
