//! The flags that say how cells become labels.

use reelsense::data::{LabelCardinality, LabelOptions, RatingScale};

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct LabelFlags {
    /// A row may have several labels, separated by commas, semicolons or bars; lists need no flag
    #[arg(long, conflicts_with = "rating_column")]
    pub multi_label: bool,
    /// Read the file's label FROM as TO; repeat it for several labels
    #[arg(long, value_name = "FROM=TO", value_parser = parse_label_mapping, allow_hyphen_values = true)]
    label_map: Vec<(String, String)>,
    /// The range of the rating column, such as 1-7 [default: inferred from the ratings]
    #[arg(long, value_name = "LOW-HIGH", requires = "rating_column", allow_hyphen_values = true)]
    rating_scale: Option<RatingScale>,
}

impl LabelFlags {
    pub fn to_options(&self) -> LabelOptions {
        LabelOptions {
            label_map: self.label_map.clone(),
            rating_scale: self.rating_scale,
            cardinality: if self.multi_label { LabelCardinality::Multiple } else { LabelCardinality::Single },
            ..LabelOptions::default()
        }
    }
}

/// Splits at the last `=`, so that a file's label such as `<=2` can be mapped.
fn parse_label_mapping(argument: &str) -> Result<(String, String), &'static str> {
    match argument.rsplit_once('=').map(|(from, to)| (from.trim(), to.trim())) {
        Some((from, to)) if !from.is_empty() && !to.is_empty() => Ok((from.to_owned(), to.to_owned())),
        _ => Err("expected FROM=TO, such as Recommended=positive"),
    }
}
