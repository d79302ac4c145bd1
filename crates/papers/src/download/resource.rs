//! The downloadable resources and their cache.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::agent::{create_agent, find_proxy};
use super::error::DownloadError;
use super::transfer::{Archive, Download};

const TIMEOUT: Duration = Duration::from_secs(30);

/// A downloadable file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    /// The Large Movie Review Dataset (Maas et al., 2011), as the archive `aclImdb_v1.tar.gz`.
    Imdb,
    /// The 50-dimensional GloVe vectors (Pennington et al., 2014), as `glove.6B.50d.txt`.
    Glove,
}

impl Resource {
    fn get_download(self) -> Download<'static> {
        match self {
            Self::Imdb => Download {
                file_name: "aclImdb_v1.tar.gz",
                is_zip_member: false,
                archives: &[Archive {
                    url: "https://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz",
                    byte_count: 84_125_825,
                    sha256: "c40f74a18d3b61f90feba1e17730e0d38e8b97c05fde7008942e91923d1658fe",
                }],
            },
            Self::Glove => Download {
                file_name: "glove.6B.50d.txt",
                is_zip_member: true,
                archives: &[
                    Archive {
                        url: "https://downloads.cs.stanford.edu/nlp/data/glove.6B.zip",
                        byte_count: 862_182_613,
                        sha256: "617afb2fe6cbd085c235baf7a465b96f4112bd7f7ccb2b2cbd649fed9cbcf2fb",
                    },
                    Archive {
                        url: "https://huggingface.co/stanfordnlp/glove/resolve/\
                              1db2080b2d94def6e5b0386a523102f9d8849e9d/glove.6B.zip",
                        byte_count: 862_182_753,
                        sha256: "6471382cdd837544bf3ac72497a38715e845897d265b2b424b4761832009c837",
                    },
                ],
            },
        }
    }
}

/// Returns the directory `reelsense` in the user's cache directory. It may not exist yet.
pub fn get_cache_directory() -> Result<PathBuf, DownloadError> {
    dirs::cache_dir().map(|cache| cache.join("reelsense")).ok_or(DownloadError::NoCacheDirectory)
}

/// Returns the path of `resource` if it is in the cache directory.
pub fn find_cached(resource: Resource) -> Option<PathBuf> {
    Some(get_cache_directory().ok()?.join(resource.get_download().file_name)).filter(|path| path.is_file())
}

/// Downloads `resource` into `directory`, unless it is already there, and returns its path.
///
/// `progress` receives the received and total byte counts. They restart with each source.
pub fn fetch(
    resource: Resource,
    directory: impl AsRef<Path>,
    progress: &mut dyn FnMut(u64, u64),
) -> Result<PathBuf, DownloadError> {
    let agent = create_agent(TIMEOUT, find_proxy(|name| std::env::var(name).ok())?);
    resource.get_download().fetch(&agent, directory.as_ref(), progress)
}
