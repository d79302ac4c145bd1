//! Fetches an archive, verifies it and installs its file.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use ureq::Agent;

use super::error::DownloadError;

const BUFFER_BYTES: usize = 1 << 16;

/// A pinned file on a server.
pub(super) struct Archive<'a> {
    pub url: &'a str,
    pub byte_count: u64,
    pub sha256: &'a str,
}

pub(super) struct Download<'a> {
    pub file_name: &'a str,
    /// Whether the file is a member of the archive, not the archive itself.
    pub is_zip_member: bool,
    /// Alternative sources, in order of preference.
    pub archives: &'a [Archive<'a>],
}

impl Download<'_> {
    pub fn fetch(
        &self,
        agent: &Agent,
        directory: &Path,
        progress: &mut dyn FnMut(u64, u64),
    ) -> Result<PathBuf, DownloadError> {
        let path = directory.join(self.file_name);
        if self.is_installed(&path).map_err(DownloadError::file(&path))? {
            return Ok(path);
        }
        fs::create_dir_all(directory).map_err(DownloadError::file(directory))?;
        let mut errors = Vec::new();
        for archive in self.archives {
            match fetch_archive(agent, archive, directory, progress) {
                Ok(file) => {
                    self.install(file, &path).map_err(DownloadError::file(&path))?;
                    return Ok(path);
                }
                Err(error @ DownloadError::File { .. }) => return Err(error),
                Err(error) => errors.push(error),
            }
        }
        Err(if errors.len() == 1 { errors.remove(0) } else { DownloadError::EverySource(errors) })
    }

    /// An extracted member has no pinned checksum, so only its existence is checked.
    fn is_installed(&self, path: &Path) -> io::Result<bool> {
        if !path.is_file() || self.is_zip_member {
            return Ok(path.is_file());
        }
        let actual = compute_sha256(File::open(path)?)?;
        Ok(self.archives.iter().any(|archive| archive.sha256 == actual))
    }

    fn install(&self, mut archive: File, path: &Path) -> io::Result<()> {
        archive.rewind()?;
        reelsense::atomic::write(path, |output| {
            if self.is_zip_member {
                io::copy(&mut zip::ZipArchive::new(archive)?.by_name(self.file_name)?, output)?;
            } else {
                io::copy(&mut archive, output)?;
            }
            Ok(())
        })
    }
}

/// Returns the verified archive in an unnamed file, so that an interrupted download leaves nothing on disk.
fn fetch_archive(
    agent: &Agent,
    archive: &Archive,
    directory: &Path,
    progress: &mut dyn FnMut(u64, u64),
) -> Result<File, DownloadError> {
    let file_error = DownloadError::file(directory);
    let request_error = |error| {
        let cause = match error {
            ureq::Error::Timeout(_) => "timed out waiting for the server".to_owned(),
            error => error.to_string(),
        };
        DownloadError::Request { url: archive.url.into(), cause }
    };
    let mut file = tempfile::tempfile_in(directory).map_err(&file_error)?;
    let response = agent.get(archive.url).call().map_err(request_error)?;
    let mut body = response.into_body().into_reader().take(archive.byte_count);
    let mut buffer = vec![0; BUFFER_BYTES];
    while let length @ 1.. = body.read(&mut buffer).map_err(|error| request_error(error.into()))? {
        file.write_all(&buffer[..length]).map_err(&file_error)?;
        progress(archive.byte_count - body.limit(), archive.byte_count);
    }
    let actual = file.rewind().and_then(|()| compute_sha256(&file)).map_err(&file_error)?;
    if actual != archive.sha256 {
        return Err(DownloadError::Checksum {
            url: archive.url.into(),
            expected: archive.sha256.into(),
            actual,
        });
    }
    Ok(file)
}

/// Returns the digest in lowercase hexadecimal.
pub(super) fn compute_sha256(mut reader: impl Read) -> io::Result<String> {
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; BUFFER_BYTES];
    while let length @ 1.. = reader.read(&mut buffer)? {
        hasher.update(&buffer[..length]);
    }
    Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}
