use reelsense_papers::download::{self, Resource};

use crate::console::{self, Console};

#[derive(Clone, Copy, clap::ValueEnum)]
enum ResourceName {
    /// The Large Movie Review Dataset, 84 MB
    Imdb,
    /// GloVe 6B at 50 dimensions, from an archive of 862 MB
    Glove,
}

#[derive(clap::Args)]
pub struct Args {
    /// The resource to download into the cache directory; its path is printed
    #[arg(value_name = "WHAT")]
    resource: ResourceName,
}

impl Args {
    pub fn run(self, console: Console) -> anyhow::Result<()> {
        let resource = match self.resource {
            ResourceName::Imdb => Resource::Imdb,
            ResourceName::Glove => Resource::Glove,
        };
        let bar = console
            .create_progress_bar(0, "{bytes} of {total_bytes}, {bytes_per_sec},")
            .with_prefix("downloading");
        let path = download::fetch(resource, download::get_cache_directory()?, &mut |received, total| {
            bar.set_length(total);
            bar.set_position(received);
        })?;
        drop(bar);
        console::print(path.display())
    }
}
