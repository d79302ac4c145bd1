use std::path::PathBuf;

use anyhow::Result;
use reelsense::data::{Dataset, LabelCardinality, LabelOptions, Part, RatingLabels, ReadOptions};
use reelsense::train::create_target_spec;
use reelsense::{Model, Task, report};

use crate::console::{self, Console};
use crate::errors_file::{check_errors_format, write_errors};
use crate::evaluation_output::format_evaluation;
use crate::label_flags::LabelFlags;
use crate::options::{
    HeadOption, ModelOptions, ReportOption, check_outputs, format_title, usage_error, write_file,
};
use crate::reading::ReadFlags;

#[derive(clap::Args)]
pub struct Args {
    /// A file or directory of labelled texts, or - for standard input
    data: PathBuf,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    head: HeadOption,
    /// A column of ratings, which give the labels if there is no label column
    #[arg(long, value_name = "NAME")]
    rating_column: Option<String>,
    #[command(flatten)]
    labels: LabelFlags,
    /// Print the metrics as JSON
    #[arg(long)]
    json: bool,
    /// Also write every mistake here, with its row number, in the format of the extension
    #[arg(long, value_name = "FILE")]
    errors: Option<PathBuf>,
    #[command(flatten)]
    report: ReportOption,
    #[command(flatten)]
    reading: ReadFlags,
}

impl Args {
    pub fn run(self, console: Console) -> Result<()> {
        let outputs = Vec::from_iter(self.errors.iter().chain(&self.report.path));
        check_outputs(&outputs, &Vec::from_iter(self.model.model.iter().chain([&self.data])))?;
        check_errors_format(&self.errors)?;
        let model = self.head.select(&self.model.open()?)?;
        let data = self.read_data(&model)?;
        let result = model.evaluate_head(&data)?;
        if let Some(path) = &self.report.path {
            let page =
                report::render_head_evaluation(&format_title("Evaluation on", &self.data), &data, &result)?;
            write_file(path, |file| file.write_all(page.as_bytes()))?;
        }
        if let Some(path) = &self.errors {
            write_errors(path, &result.list_mistakes(&data), model.head().task, "mistake", console)?;
        }
        if self.json {
            console::print_json(&result)?;
        } else {
            console::print(format_evaluation(&result))?;
        }
        // Last, so that an error or a closed pipe ends the command without the note.
        console.note_dataset(&data, &result.describe_label_differences());
        Ok(())
    }

    /// Label sets and spans are in the label column, or else in the column that the model's recipe names.
    fn read_data(&self, model: &Model) -> Result<Dataset> {
        let head = model.head();
        let mut read_options = ReadOptions {
            part: Part::Test,
            rating_column: self.rating_column.clone(),
            ..self.reading.to_options()
        };
        let mut label_options = LabelOptions {
            rating_labels: RatingLabels::for_classes(&head.labels),
            ..self.labels.to_options()
        };
        let declared = model.recipe().heads.iter().find(|declared| declared.name == head.name);
        let recipe_column = declared.and_then(|declared| declared.column.as_ref()).unwrap_or(&head.name);
        match head.task {
            Task::MultiLabel => {
                // `label` is the name of a head that no recipe declared.
                if recipe_column != "label" {
                    read_options.label_column.get_or_insert_with(|| recipe_column.clone());
                }
                label_options.cardinality = LabelCardinality::Multiple;
                label_options.known_labels.clone_from(&head.labels);
            }
            _ if self.labels.multi_label => {
                return Err(usage_error(format_args!(
                    "--multi-label: the head {:?} is not multi-label",
                    head.name
                )));
            }
            Task::TokenTags => {
                let column = read_options.label_column.take().unwrap_or_else(|| recipe_column.clone());
                read_options.target_columns = vec![column];
                label_options.target_specs = vec![create_target_spec(head.task, Some(head.labels.clone()))];
            }
            Task::SingleLabel | Task::Ordinal => {}
        }
        Ok(Dataset::read_with(&self.data, &read_options, &label_options)?)
    }
}
