use std::path::PathBuf;

use reelsense::LayerInfo;

use crate::console::{self, format_table};
use crate::options::open_model;

#[derive(clap::Args)]
pub struct Args {
    /// The model file [default: the built-in model]
    model: Option<PathBuf>,
    /// Print it all as JSON, the whole recipe included
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let model = open_model(self.model.as_deref())?;
        let info = model.info();
        if self.json {
            return console::print_json(&info);
        }
        let mut rows = vec![vec!["recipe".into(), info.recipe.name]];
        for head in &info.heads {
            let task: String = serde_json::from_value(serde_json::to_value(head.task)?)?;
            rows.push(vec![format!("head {}", head.name), format!("{task}: {}", head.labels.join(", "))]);
        }
        rows.extend([
            vec!["words".into(), info.vocabulary_size.to_string()],
            vec!["parameters".into(), info.parameter_count.to_string()],
            vec!["format version".into(), info.format_version.to_string()],
            vec!["instruction set".into(), info.instruction_set.into()],
        ]);
        console::print(format_args!("{}\n\n{}", format_table(&rows, 2), format_layers(&info.layers)))
    }
}

fn format_layers(layers: &[LayerInfo]) -> String {
    let mut rows = vec![["node", "layer", "output", "tensors", "parameters"].map(String::from).to_vec()];
    for node_layers in layers.chunk_by(|a, b| a.node == b.node) {
        let mut node = node_layers[0].node.clone();
        if let inputs @ [_, ..] = node_layers[0].inputs.as_slice() {
            rows.push(vec![std::mem::take(&mut node), format!("reads {}", inputs.join(", "))]);
        }
        for layer in node_layers {
            let tensors: Vec<String> =
                layer.tensors.iter().map(|tensor| format!("{:?}", tensor.shape)).collect();
            rows.push(vec![
                std::mem::take(&mut node),
                layer.format_settings(),
                layer.output_shape.clone(),
                tensors.join(" "),
                layer.parameter_count.to_string(),
            ]);
        }
    }
    format_table(&rows, 4)
}
