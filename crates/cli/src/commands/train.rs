use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::Instant;

use anyhow::{Result, bail};
use clap::builder::PossibleValuesParser;
use reelsense::cross_validation::{CrossValidation, CrossValidator, DEFAULT_FOLD_COUNT};
use reelsense::data::{
    Dataset, LabelCardinality, LabelOptions, Part, ReadOptions, TargetKind, TargetSpec, read_texts,
    terminal_safe,
};
use reelsense::report::{TrainingReport, render_training};
use reelsense::train::{Event, History, Trained};
use reelsense::{Model, Recipe, Trainer};

use crate::console::{self, Console};
use crate::errors_file::{check_errors_format, write_errors};
use crate::label_flags::LabelFlags;
use crate::options::{
    PrecisionFlag, ReportOption, check_outputs, format_title, open_model, usage_error, write_file,
};
use crate::progress::{create_fraction_hook, create_progress_observer};
use crate::reading::ReadFlags;
use crate::training_output::format_outcome;

#[derive(clap::Args)]
pub struct Args {
    /// A file or directory of labelled texts, or - for standard input
    data: PathBuf,
    /// Write the model here
    #[arg(long, short, value_name = "MODEL")]
    output: PathBuf,
    /// A recipe that comes with reelsense; `reelsense preset NAME` prints it
    #[arg(long, value_name = "NAME", default_value = "default", value_parser = PossibleValuesParser::new(Recipe::presets()))]
    preset: String,
    /// A recipe of your own, in TOML; with --from, its layers apply only if it declares heads
    #[arg(long, value_name = "FILE", conflicts_with = "preset")]
    recipe: Option<PathBuf>,
    /// Fine-tune this model file, or the built-in model with `builtin`
    #[arg(long, value_name = "MODEL", conflicts_with_all = ["preset", "vectors"])]
    from: Option<PathBuf>,
    /// With --from, a factor on the learning rate of the model's encoder; 0 freezes it [default: 1]
    #[arg(long, value_name = "FACTOR", requires = "from")]
    encoder_rate: Option<f32>,
    /// Run exactly this many epochs
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    epochs: Option<u32>,
    /// Seeds the split, the weights, the order and dropout
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Start the embedding from word vectors in GloVe's or word2vec's text format
    #[arg(long, value_name = "FILE")]
    vectors: Option<PathBuf>,
    /// Also learn from these texts, which need no labels
    #[arg(long, value_name = "FILE")]
    unlabelled: Option<PathBuf>,
    /// Validate on these rows [default: a held-out part of DATA]
    #[arg(long, value_name = "FILE", conflicts_with = "group_column")]
    validation: Option<PathBuf>,
    /// Hold out whole groups of this column, such as movies
    #[arg(long, value_name = "NAME")]
    group_column: Option<String>,
    /// A column of stars: a soft target beside the label, or the label if there is none
    #[arg(long, value_name = "NAME")]
    rating_column: Option<String>,
    /// A column of maps from label to probability, as predict writes `scores`, to train toward instead of labels
    #[arg(long, value_name = "NAME", conflicts_with_all = ["label_column", "rating_column"])]
    scores_column: Option<String>,
    #[command(flatten)]
    labels: LabelFlags,
    /// A column of factors on each row's loss; a row of weight 0 is ignored
    #[arg(long, value_name = "NAME")]
    weight_column: Option<String>,
    /// Measure the model by K-fold cross-validation; 0 turns that off [default: 5 below 2,500 rows]
    #[arg(long, value_name = "K", value_parser = parse_fold_count)]
    cross_validate: Option<usize>,
    /// Also write the rows here, ranked by how much cross-validation disagrees with their labels
    #[arg(long, value_name = "FILE")]
    errors: Option<PathBuf>,
    #[command(flatten)]
    report: ReportOption,
    /// Continue from the last finished epoch of the same command, which is kept in MODEL.checkpoint
    #[arg(long)]
    resume: bool,
    /// The number format of matrix products
    #[arg(long, value_enum, default_value_t)]
    precision: PrecisionFlag,
    /// Print the metrics as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: ReadFlags,
}

#[derive(serde::Serialize)]
struct Report<'a> {
    model: String,
    labels: &'a [String],
    skipped_rows: usize,
    seconds: f32,
    #[serde(flatten)]
    history: &'a History,
    cross_validation: Option<&'a CrossValidation>,
}

impl Args {
    pub fn run(self, console: Console) -> Result<()> {
        let start_time = Instant::now();
        self.check_flags()?;
        let base_model = self.from.as_deref().map(|path| open_model(Some(path))).transpose()?;
        let trainer = self.create_trainer(base_model.as_ref())?;
        let (read_options, label_options) = self.create_read_options(&trainer)?;
        let mut data = Dataset::read_with(&self.data, &read_options, &label_options)?;
        if data.weights.iter().flatten().any(|&weight| weight > 0.0) {
            data.drop_zero_weight_rows();
        }
        let validation = self
            .validation
            .as_deref()
            .map(|path| read_validation(path, &read_options, &label_options, &data))
            .transpose()?;
        let unlabelled_options =
            ReadOptions { label_column: None, sheet: None, part: Part::Unsup, ..self.reading.to_options() };
        let unlabelled =
            self.unlabelled.as_ref().map(|path| read_texts(path, &unlabelled_options)).transpose()?;

        let checkpoint = self.output.with_added_extension("checkpoint");
        let trainer = Trainer {
            unlabelled: unlabelled.as_deref().unwrap_or_default(),
            validation: validation.as_ref(),
            // A device or a pipe has no directory to keep a checkpoint in.
            checkpoint: (self.output.is_file() || !self.output.exists()).then_some(&checkpoint),
            ..trainer
        };
        // Before training, so that a request that cannot be met is refused at once.
        let validator = self.plan_cross_validation(&trainer, &data)?;
        let mut show_progress = create_progress_observer(console);
        let dataset_notes = Once::new();
        let trained = trainer.train(&data, &mut |event: Event| {
            // By the first event the data have passed the checks, so a refusal is never preceded by a note.
            dataset_notes.call_once(|| {
                [&data].into_iter().chain(&validation).for_each(|data| console.note_dataset(data, &[]))
            });
            show_progress(event)
        });
        // Resuming a run that diverged would only diverge again.
        if matches!(trained, Err(reelsense::Error::Diverged { .. })) {
            std::fs::remove_file(&checkpoint).ok();
        }
        drop(show_progress);
        let trained = trained?;
        trained.model.save(&self.output)?;
        std::fs::remove_file(&checkpoint).ok();

        let cross_validation = self.diagnose(validator.as_ref(), &data, &trained, console)?;
        let report = Report {
            model: self.output.display().to_string(),
            labels: trained.model.labels(),
            skipped_rows: data.skipped.total(),
            seconds: start_time.elapsed().as_secs_f32(),
            history: &trained.history,
            cross_validation: cross_validation.as_ref(),
        };
        if self.json {
            return console::print_json(&report);
        }
        console::print(format_args!(
            "saved {} after {:.1} s {}",
            report.model,
            report.seconds,
            format_outcome(report.history, report.cross_validation)
        ))
    }

    fn check_flags(&self) -> Result<()> {
        if self.errors.is_some() && self.cross_validate == Some(0) {
            return Err(usage_error("--errors needs cross-validation, which --cross-validate 0 turns off"));
        }
        let other_inputs = [&self.recipe, &self.vectors, &self.unlabelled, &self.validation];
        let mut inputs = Vec::from_iter(other_inputs.into_iter().flatten().chain([&self.data]));
        let outputs = Vec::from_iter([&self.output].into_iter().chain(&self.errors).chain(&self.report.path));
        check_outputs(&outputs, &inputs)?;
        // Only the new model may replace the model that it is fine-tuned from.
        inputs.extend(&self.from);
        check_outputs(&outputs[1..], &inputs)?;
        check_errors_format(&self.errors)
    }

    fn is_cross_validation_requested(&self) -> bool {
        self.cross_validate.is_some() || self.errors.is_some()
    }

    fn plan_cross_validation<'a>(
        &self,
        trainer: &'a Trainer,
        data: &Dataset,
    ) -> Result<Option<CrossValidator<'a>>> {
        let create_validator = |fold_count| CrossValidator::new(trainer, data, fold_count);
        Ok(match self.cross_validate.unwrap_or(DEFAULT_FOLD_COUNT) {
            0 => None,
            fold_count if self.is_cross_validation_requested() => Some(create_validator(fold_count)?),
            fold_count if trainer.needs_cross_validation(data) => create_validator(fold_count).ok(),
            _ => None,
        })
    }

    /// Runs the cross-validation, if any, and writes the files of `--errors` and `--report`.
    fn diagnose(
        &self,
        validator: Option<&CrossValidator>,
        data: &Dataset,
        trained: &Trained,
        console: Console,
    ) -> Result<Option<CrossValidation>> {
        let result =
            validator.map(|validator| validator.run(&create_fraction_hook(console, "cross-validation")));
        let result = match result.transpose() {
            Err(error @ reelsense::Error::Untrainable { .. }) if !self.is_cross_validation_requested() => {
                console.note(format_args!("cannot cross-validate {}", terminal_safe(&error.to_string())));
                None
            }
            Err(error) => bail!("saved {}, but cannot cross-validate: {error}", self.output.display()),
            Ok(result) => result,
        };
        if let Some((path, result)) = self.errors.as_ref().zip(result.as_ref()) {
            write_errors(
                path,
                &result.evaluation.rank_rows(data),
                trained.model.head().task,
                "row",
                console,
            )?;
        }
        if let Some(path) = &self.report.path {
            let hook = create_fraction_hook(console, "learning curves");
            let curves = validator
                .zip(result.as_ref())
                .map(|(validator, result)| validator.compute_learning_curves(result, &hook));
            let curves = curves.transpose()?;
            let content = TrainingReport {
                data,
                trained,
                cross_validation: result.as_ref(),
                learning_curves: curves.as_ref(),
            };
            let page = render_training(&format_title("Training on", &self.data), content)?;
            write_file(path, |file| file.write_all(page.as_bytes()))?;
        }
        Ok(result)
    }

    fn create_trainer<'a>(&'a self, base_model: Option<&'a Model>) -> Result<Trainer<'a>> {
        let mut trainer = match (&self.recipe, base_model) {
            (Some(path), _) => Trainer::new(Recipe::read(path)?),
            (None, Some(model)) => Trainer::fine_tuning(model),
            (None, None) => Trainer::new(Recipe::preset(&self.preset)?),
        };
        let training = &mut trainer.recipe.training;
        training.encoder_rate = self.encoder_rate.unwrap_or(training.encoder_rate);
        Ok(Trainer {
            seed: self.seed,
            epochs: self.epochs.map(|epochs| epochs as usize),
            precision: self.precision.into(),
            vectors: self.vectors.as_deref(),
            from: base_model,
            resume: self.resume,
            ..trainer
        })
    }

    /// A recipe's heads name their own target columns. For a single head, a flag overrides that.
    fn create_read_options(&self, trainer: &Trainer) -> Result<(ReadOptions, LabelOptions)> {
        let (mut target_columns, mut target_specs) = trainer.list_target_columns();
        let mut read_options = self.reading.to_options();
        let named_column = self
            .scores_column
            .clone()
            .or_else(|| read_options.label_column.take_if(|_| !target_columns.is_empty()));
        if let Some(column) = named_column {
            if target_columns.len() > 1 {
                return Err(usage_error(
                    "the recipe has several heads: give each its `column` there, instead of a flag",
                ));
            }
            target_columns = vec![column];
            target_specs.resize_with(1, TargetSpec::default);
        }
        let mut label_options = self.labels.to_options();
        if !self.labels.multi_label {
            label_options.cardinality = LabelCardinality::Detected;
        } else if trainer.recipe.heads.is_empty() {
            target_specs.iter_mut().for_each(|spec| spec.kind = TargetKind::MultiLabel);
        } else if target_specs.iter().all(|spec| spec.kind != TargetKind::MultiLabel) {
            return Err(usage_error("--multi-label: no head of the recipe has task = \"multi-label\""));
        }
        let read_options = ReadOptions {
            target_columns,
            group_column: self.group_column.clone(),
            rating_column: self.rating_column.clone(),
            weight_column: self.weight_column.clone(),
            ..read_options
        };
        Ok((read_options, LabelOptions { target_specs, ..label_options }))
    }
}

/// Reads validation rows as the training rows were read, except that the file need not have every named column or
/// mapped label.
fn read_validation(
    path: &Path,
    options: &ReadOptions,
    label_options: &LabelOptions,
    training: &Dataset,
) -> Result<Dataset> {
    let is_multi_label = training.labels.is_empty();
    let label_options = LabelOptions {
        cardinality: if is_multi_label { LabelCardinality::Multiple } else { LabelCardinality::Single },
        known_labels: training.targets.iter().flat_map(|column| column.labels.clone()).collect(),
        rating_scale: label_options.rating_scale.or(training.rating_scale),
        is_secondary_file: true,
        ..label_options.clone()
    };
    Ok(Dataset::read_with(path, options, &label_options)?)
}

fn parse_fold_count(text: &str) -> Result<usize, &'static str> {
    let fold_count = text.parse().ok().filter(|count| matches!(count, 0 | 2..=1000));
    fold_count.ok_or("it must be from 2 to 1000, or 0 for no cross-validation")
}
