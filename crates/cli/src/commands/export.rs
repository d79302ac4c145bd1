use std::path::PathBuf;

use crate::console::Console;
use crate::options::{HeadsOption, check_output, open_model};

#[derive(clap::Args)]
pub struct Args {
    /// The model file [default: the built-in model]
    #[arg(long, short, value_name = "MODEL")]
    model: Option<PathBuf>,
    #[command(flatten)]
    heads: HeadsOption,
    /// Write the ONNX file here
    #[arg(long, short, value_name = "FILE.onnx")]
    output: PathBuf,
}

impl Args {
    pub fn run(self, console: Console) -> anyhow::Result<()> {
        check_output(&self.output, &self.model)?;
        self.heads.select(&open_model(self.model.as_deref())?)?.export_onnx(&self.output)?;
        console.note(format_args!("saved {}", self.output.display()));
        Ok(())
    }
}
