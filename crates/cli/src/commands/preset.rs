use clap::builder::PossibleValuesParser;
use reelsense::Recipe;

use crate::console;

#[derive(clap::Args)]
pub struct Args {
    /// The preset to print
    #[arg(default_value = "default", value_parser = PossibleValuesParser::new(Recipe::presets()))]
    name: String,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        console::print(Recipe::get_preset_source(&self.name)?.trim_end())
    }
}
